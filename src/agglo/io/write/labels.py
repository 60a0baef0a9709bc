"""The table of labels: every input row and column, in order, and then the results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from agglo.analysis.assign import Placement
from agglo.analysis.describe.digests import description, representatives
from agglo.analysis.taxonomy import level_column
from agglo.core.records import Array
from agglo.prepare.tables.frames import distinct_names
from agglo.tree.clusters import Clusters


def label_table(cuts: Sequence[Clusters], more: Sequence[tuple[str, Any]] = ()) -> Any:
    """A column `cluster` or, for several cuts, one for each: `cluster_3`, `cluster_5`."""
    basis, origin, columns = cuts[0].basis, cuts[0].origin, []
    absent = np.zeros(basis.n_rows, bool) if basis.leaf_of_row is None else basis.leaf_of_row < 0
    for cut in cuts:
        title = "cluster" if len(cuts) == 1 else level_column(cut)
        columns += _label_columns(title, cut, cut.labels, absent)
        if origin and origin.recipe.transposed and origin.source and cut.tree:
            columns.append((title.replace("cluster", "keep"), representatives(cut)))
    return extended(origin and origin.table, basis.names, basis.n_rows, [*columns, *more])


def placement_table(placement: Placement, clusters: Clusters) -> Any:
    """`cluster` is by the first of the saved cuts. If there are several, each has a column too."""
    absent, far = placement.nearest < 0, placement.far
    titled = [] if clusters.nested and clusters.further else [("cluster", clusters)]
    titled += [
        (level_column(cut), cut) for cut in (clusters, *clusters.further) if clusters.further
    ]
    columns = [
        column
        for title, cut in titled
        for column in _label_columns(title, cut, placement.labels(cut), absent)
    ]
    columns += [
        ("distance", placement.distances),
        ("far", pd.arrays.BooleanArray(far, absent & ~far)),
    ]
    return extended(placement.table, None, len(far), columns)


def profile_sheets(cuts: Sequence[Clusters]) -> dict[str, Any]:
    """For a workbook: what `describe` says of each cut that has its data."""
    if cuts[0].origin is None or cuts[0].origin.source is None:
        return {}
    titles = distinct_names(level_column(cut).replace("cluster", "profiles") for cut in cuts)
    return {
        title if len(cuts) > 1 else "profiles": flat(description(cut, True))
        for title, cut in zip(titles, cuts, strict=True)
        if cut.k
    }


def flat(groups: Any) -> Any:
    """A table of groups as a sheet holds it: with no index, and no lists in its cells."""
    table = pd.DataFrame(groups).reset_index(drop=not groups.index.name, allow_duplicates=True)
    table.columns = distinct_names(table.columns)
    for name in ("typical", "titles"):
        if name in table and isinstance(table[name].iloc[0], list):
            table[name] = [" | ".join(map(str, names)) for names in table[name]]
    return table


def _label_columns(
    title: str, cut: Clusters, labels: Array, absent: Array
) -> list[tuple[str, Any]]:
    """Rows that were left out get an empty cell."""
    columns = [(title, pd.arrays.IntegerArray(labels.astype(np.int64), absent))]
    return columns + ([(f"{title}_name", cut.names_for(labels))] if cut.given_names else [])


def extended(
    table: Any, names: Sequence[str] | None, n: int, columns: Sequence[tuple[str, Any]]
) -> Any:
    """The input with more columns. Without a table, the rows go by name or else by number."""
    if table is None:
        table = pd.DataFrame({"name": names} if names else {"row": np.arange(n)})
    titles = distinct_names([*table.columns, *(title for title, _ in columns)])[table.shape[1] :]
    added = {title: values for title, (_, values) in zip(titles, columns, strict=True)}
    return pd.concat([table.reset_index(drop=True), pd.DataFrame(added)], axis=1)

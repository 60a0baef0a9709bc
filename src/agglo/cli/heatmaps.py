"""`agglo heatmap`."""

import functools
import os
from typing import Any

import agglo
from agglo.cli import delivery
from agglo.cli.checks import check_work
from agglo.cli.findings import made, running, say
from agglo.cli.inputs import prepared_input
from agglo.cli.options import Given, column_names, named_cuts
from agglo.cli.steps import built
from agglo.core.errors import InputError, option
from agglo.prepare.tables.frames import annotations_of, find_columns
from agglo.views import summary
from agglo.views.plots.heatmap.settings import checked_settings
from agglo.views.plots.heatmap.values import check_drawable

AS_GIVEN = "z_score column_k split row_tree column_tree cmap vmin vmax"


def heatmap(given: Given) -> None:
    cuts, size = named_cuts(given), _figsize(given.figsize)
    settings = checked_settings(given.z_score, given.top, given.cmap, given.vmin, given.vmax, size)
    delivery.check(given, delivery.PICTURES)
    is_matrix = given.distances or given.similarities
    prepared = prepared_input(given, adjusted=None if is_matrix else settings.applied)
    check_work(given, prepared, cuts)
    check_drawable(prepared.origin.rows)
    table = prepared.origin.table
    keywords: dict[str, Any] = {name: getattr(given, name) for name in AS_GIVEN.split()}
    # Rows of features have been narrowed already. For a matrix, this is refused.
    keywords |= {"figsize": size, "top": None if prepared.origin.recipe.metric else given.top}
    keywords["annotations"] = _strips(given.annotations, table, "annotations")
    described = {} if table is None else annotations_of(table)
    keywords["column_annotations"] = _strips(
        given.column_annotations, list(described), "column_annotations"
    )
    tree = built(given, prepared)
    is_cut = given.k is not None or cuts[0].k is None
    result = made(given, tree, cuts)[0] if is_cut else tree
    keywords["support"] = agglo.support(tree, **running(given)) if given.support else None
    writer = delivery.picture_writer(functools.partial(agglo.plot.heatmap, result, **keywords))
    say(summary.preamble(tree), delivery.write(dict.fromkeys(given.output or [], writer)))


def _strips(asked: list[str] | None, known: Any, keyword: str) -> Any:
    """Names among those that are known; or a file, with a row for each item."""
    if not asked:
        return None
    columns = [] if known is None else list(known)
    if len(asked) == 1 and asked[0] not in columns and os.path.isfile(asked[0]):
        return agglo.read(asked[0])
    names = find_columns(columns, column_names(asked, known), option(keyword))
    return names if isinstance(known, list) else known[names]


def _figsize(text: str | None) -> tuple[float, ...] | None:
    try:
        return (
            None if text is None else tuple(map(float, text.lower().replace("x", ",").split(",")))
        )
    except ValueError:
        raise InputError(f"{option('figsize')} takes a width and a height, such as 8,6.") from None

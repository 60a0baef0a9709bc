"""What is known of a heatmap's rows and columns, as tables with a row for each of them."""

import contextlib
from typing import Any

import pandas as pd

from agglo.core.errors import InputError, option
from agglo.prepare.tables import frames
from agglo.prepare.tables.columns import Kind, survey
from agglo.tree.origin import table_of
from agglo.tree.tree import Tree

MOST_CATEGORIES, MOST_STRIPS = 20, 4


class Annotations:
    """Of one side. `known` is what the input itself says of it; `strips` is what is drawn."""

    def __init__(
        self, asked: Any, known: Any, aside: Any, names: tuple[str, ...] | None, item: str
    ) -> None:
        """`aside` is the part of `known` that was not clustered."""
        self._known, self._names, self._item = known, names, item
        if asked is None:
            texts = [name for name, kind in survey(aside).items() if kind == Kind.TEXT]
            few = [name for name in texts if 1 < aside[name].nunique() <= MOST_CATEGORIES]
            self.strips = aside[few[:MOST_STRIPS]]
        else:
            keyword = "annotations" if item == "row" else "column_annotations"
            self.strips = known.iloc[:, :0] if asked is False else self._joined(asked, keyword)

    def named(self, name: str) -> Any:
        """The annotation of this name, drawn or not; or None."""
        for table in (self.strips, self._known):
            with contextlib.suppress(InputError):
                return table[frames.find_columns(table, name, "")[0]]
        return None

    def offered(self) -> list[str]:
        return list(self.strips.columns)

    def joined(self, values: Any, keyword: str) -> Any:
        known = self._known
        return frames.by_names(values, self._names, len(known), option(keyword), known, self._item)

    def _joined(self, asked: Any, keyword: str) -> Any:
        known, listed = self._known, [asked] if isinstance(asked, str) else asked
        if isinstance(listed, list | tuple):
            are_names = all(str(name) in known for name in listed) and len(listed) != len(known)
            if are_names or isinstance(asked, str):
                return known[frames.find_columns(known, listed, option(keyword))]
        table = self.joined(listed, keyword)
        return frames.as_frame(
            table.rename(table.name or "annotation") if table.ndim == 1 else table
        )


def of_rows(tree: Tree, asked: Any) -> Annotations:
    table = table_of(tree.origin) if tree.origin else None
    table = pd.DataFrame(index=range(tree.n_rows)) if table is None else table
    used = tree.origin.recipe.columns if tree.origin else None
    aside = table.drop(columns=list(used or ()), errors="ignore")
    return Annotations(asked, table, aside.select_dtypes(exclude="number"), tree.names, "row")


def of_columns(tree: Tree, names: tuple[str, ...], asked: Any) -> Annotations:
    """The input knows of them through the rows under its header, or what `transpose=` set aside."""
    table = tree.origin.table if tree.origin else None
    known = pd.DataFrame({} if table is None else frames.annotations_of(table), list(names))
    known = known.mask(known == "")
    for name, kind in survey(known).items():
        with contextlib.suppress(InputError):
            if kind == Kind.NUMBER:
                known[name] = frames.numbers_of(known, [name])[:, 0]
    is_named = tree.metric is None or bool(tree.origin and tree.origin.recipe.columns)
    return Annotations(asked, known, known, names if is_named else None, "column")

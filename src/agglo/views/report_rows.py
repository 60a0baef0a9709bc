"""What a report holds of single rows: their names, their places in a scatter, and their values."""

from typing import Any

import numpy as np
import pandas as pd

from agglo.analysis.describe.columns import WIDEST_ARRAY
from agglo.analysis.describe.typical import evenly
from agglo.core.errors import InputError, for_command
from agglo.prepare.tables.frames import dtypes_of, holds_numbers, texts_of
from agglo.prepare.tables.vectors import vector_width
from agglo.tree.origin import Origin, table_of
from agglo.tree.tree import Tree
from agglo.views.projection import projected

MOST_ROWS, MOST_CELLS, MOST_LETTERS = 100_000, 4_000_000, 50_000_000
LONGEST_TITLE, MOST_DOTS, STEPS = 500, 20_000, 1000


def rows_option() -> str:
    """The command's --data is about .agglo files, so it has another word for this."""
    return "--with-rows" if for_command.get() else "data=True"


def table_to_show(origin: Origin | None, rows: int) -> Any:
    """The input without its embeddings. It refuses one that a page cannot hold."""
    asked, table = rows_option(), table_of(origin) if origin else None
    if origin is not None and table is None and isinstance(origin.rows, np.ndarray):
        table = pd.DataFrame(origin.rows).add_prefix("column ")
    if table is None:
        raise InputError(
            f"{asked} needs the rows as a table, and this result has none: it was built from pairs "
            "or sparse rows, or was saved without them. Drop it, or cluster the file again."
        )
    texts = [name for name, dtype in dtypes_of(table).items() if not holds_numbers(dtype)]
    table = table.drop(columns=[name for name in texts if vector_width(table[name])])
    is_small = rows <= MOST_ROWS and table.size <= MOST_CELLS
    words = (texts_of(table[name]) for name in texts if name in table)
    if not is_small or sum(sum(map(len, column)) for column in words) > MOST_LETTERS:
        raise InputError(
            f"With {asked}, a page holds up to {MOST_ROWS:,} rows, {MOST_CELLS:,} cells and "
            f"{MOST_LETTERS:,} characters of text. Drop it, or use a part of the data."
        )
    return table


def value_data(table: Any) -> list[tuple[str, list[Any]]]:
    """Each column's name and cells: numbers, or else text; and null for a gap."""
    return [(name, _cells(column)) for name, column in table.items()]


def _cells(column: Any) -> list[Any]:
    if holds_numbers(column.dtype) and column.dtype.kind != "b":
        values = column.to_numpy(np.float64, na_value=np.nan)
        values = (
            values.astype(np.float32).astype(str).astype(float) if column.dtype == "f4" else values
        )
        # JavaScript would round a long id, and JSON has no infinity.
        if not np.any(np.abs(values) >= (np.inf if column.dtype.kind == "f" else 1e15)):
            return list(np.where(np.isnan(values), None, values))
    return [text or None for text in texts_of(column)]


def name_data(tree: Tree) -> dict[str, Any]:
    """The rows' names, with the name of their column; and the numbers that they go by."""
    origin, names = tree.origin, tree.names
    if origin is None:
        return {"names": names, "id": "name", "unit": "row", "steps": None}
    recipe, lines = origin.recipe, origin.places.labels
    title = None if recipe.transposed else recipe.id or getattr(origin.index, "name", None)
    if names and recipe.text and not (recipe.id or recipe.named_by_text):
        title = recipe.text[0]
        if origin.table is not None:  # Elsewhere a title is shortened, but a search needs it whole.
            whole = texts_of(origin.table[title])
            names = tuple(" ".join(text[:LONGEST_TITLE].split()) for text in whole)
    steps = None if lines is None else np.diff(lines, prepend=0).tolist()
    return {"names": names, "id": str(title or "name"), "unit": origin.places.unit, "steps": steps}


def scatter_data(tree: Tree, has_rows: bool) -> dict[str, Any] | None:
    """Of a few columns, a dot is much the same as its row's values. Of many, it tells none."""
    origin = tree.origin
    if origin is None or origin.source is None or tree.n < 3:
        return None
    if origin.source.width <= WIDEST_ARRAY and not has_rows:
        return None
    rows, places, titles, aspect = projected(origin, tree.kept_rows)
    known = np.flatnonzero(np.isfinite(places).all(axis=1))
    if not len(some := known[evenly(len(known), MOST_DOTS)]):
        return None
    low, high = places[some].min(axis=0), places[some].max(axis=0)
    shares = (places[some] / 2 - low / 2) / np.where(high > low, high / 2 - low / 2, 1)
    return {
        "steps": np.diff(rows[some], prepend=0).tolist(),
        "places": np.round(STEPS * shares).astype(int).T.tolist(),
        "ends": [[float(f"{end:.4g}") for end in ends] for ends in zip(low, high, strict=True)],
        "titles": titles,
        "aspect": aspect,
    }

"""A table, to rows of numbers: which columns count, what names the rows, and what was set aside."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agglo.core.errors import CellError, InputError, listed, quoted
from agglo.core.records import Array, Metric
from agglo.prepare.columns import Kind, survey
from agglo.prepare.frames import (
    by_names,
    cells_of,
    distinct_names,
    find_columns,
    index_names,
    numbers_of,
    texts_of,
)
from agglo.prepare.numerals import flags, tidied
from agglo.prepare.options import Options, Selection
from agglo.rules import metrics

LISTED_COLUMNS, CODED_ROWS = 16, 30
NO_CATEGORY = ("NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null")
"""Fewer words mean a missing category than a missing number: "None" may well be a category."""


class Table(NamedTuple):
    frame: Any
    rows: Array
    names: tuple[str, ...] | None
    metric: Metric | None
    parts: dict[str, Any]
    """The recipe's `id`, `columns` and `levels`."""
    nominal: Array
    """Whether each column holds categories that have no order."""
    weights: Any


def read_table(frame: Any, options: Options, selection: Selection, notes: list[str]) -> Table:
    if not len(frame):
        raise InputError("The table is empty: it has no rows. Give at least one.")
    chosen = find_columns(frame, selection.columns, "columns=")
    categories = find_columns(frame, selection.categories, "categories=")
    weighing = find_columns(frame, selection.weights_column, "weights=")
    kinds = survey(frame)
    for name in find_columns(frame, selection.ignore, "ignore=") + weighing:
        kinds.pop(name, None)
    categories = [name for name in categories if name in kinds]
    kinds.update(dict.fromkeys(categories, Kind.TEXT))
    id_column, names = _row_names(frame, kinds, selection.id, chosen + categories, notes)
    offered = [name for name in chosen or kinds if name in kinds and (chosen or name != id_column)]
    _refuse_only_vectors({name: kinds[name] for name in offered}, bool(chosen))
    metric = _metric(options, [kinds[name] for name in offered], bool(categories), notes)
    wanted = (Kind.NUMBER, Kind.TEXT) if metric == "gower" else (Kind.NUMBER,)
    used = [name for name in offered if chosen or kinds[name] in wanted]
    texts = [name for name in used if metric == "gower" and kinds[name] == Kind.TEXT]
    levels = {name: _levels(frame[name]) for name in texts}
    rows = encoded(frame, used, levels)
    if not selection.transpose:
        rows, used = _informative(rows, used, kinds, options._replace(metric=metric), notes)
    aside = {name: kinds[name] for name in offered}
    _note_aside({name: aside[name] for name in aside.keys() - set(used)}, frame, notes)
    if not used or np.isnan(rows).all():
        raise InputError(
            f"The table has nothing to cluster by. Its columns are {listed(list(frame.columns))}: "
            "name those to use with columns=."
        )
    if not chosen and not selection.transpose and 1 < len(used) <= LISTED_COLUMNS:
        notes.append(f"Clustered by {listed(used, LISTED_COLUMNS)}. Leave any out with ignore=.")
    if not chosen and not selection.transpose and not levels:
        _note_codes(rows, used, notes)
    parts = {"id": id_column, "columns": tuple(used), "levels": levels}
    nominal = np.array([name in levels and not _is_ordered(frame[name]) for name in used])
    weights = (
        row_weights(frame, weighing[0], np.isnan(rows).all(axis=1))
        if weighing
        else selection.weights
    )
    if isinstance(weights, pd.Series) and not selection.transpose:
        weights = by_names(weights, names, len(frame), "weights=", frame)
    table = Table(frame, rows, names, metric, parts, nominal, weights)
    return _transposed(table, bool(weighing)) if selection.transpose else table


def encoded(
    frame: Any, names: list[str], levels: dict[str, tuple[str, ...]], leave_out: bool = True
) -> Array:
    """The named columns as numbers. A category is its place in `levels`, or -1 if it has none."""
    if not levels:
        return numbers_of(frame, names, leave_out)
    rows = np.empty((len(frame), len(names)))
    measured = [name for name in names if name not in levels]
    rows[:, [name not in levels for name in names]] = numbers_of(frame, measured, leave_out)
    for place, name in enumerate(names):
        if name in levels:
            cells = _categories(frame[name])
            codes = pc.index_in(cells, pa.array(levels[name], cells.type)).fill_null(-1)
            rows[:, place] = np.where(flags(pc.is_null(cells)), np.nan, codes.to_numpy())
    return rows


def turned(frame: Any, rows: Array, names: tuple[str, ...] | None, columns: Any) -> Any:
    """The table whose rows are these columns, with their names in front."""
    labels = distinct_names(["name", *(names or map(str, range(len(frame))))])
    table = pd.DataFrame(rows.T, columns=labels[1:])
    table.insert(0, labels[0], list(columns))
    return table


def _row_names(
    frame: Any, kinds: dict[str, Kind], named: Any, kept: list[str], notes: list[str]
) -> tuple[str | None, tuple[str, ...] | None]:
    for name in find_columns(frame, named, "id="):
        return name, texts_of(frame[name])
    ids = [name for name, kind in kinds.items() if kind == Kind.ID and name not in kept]
    if not ids or not pd.api.types.is_integer_dtype(frame.index):
        return None, index_names(frame)
    # Of several ids, the first that repeats least.
    cells = {name: cells_of(frame[name]) for name in ids}
    best = max(ids, key=lambda name: pc.count_distinct(cells[name]).as_py())
    notes.append(f"Column {quoted(best)} names the rows. Change it with id=.")
    return best, texts_of(frame[best])


def _refuse_only_vectors(kinds: dict[str, Kind], chosen: bool) -> None:
    """They are then likely what the user means, and the categories beside them are not."""
    vectors = [name for name, kind in kinds.items() if kind == Kind.VECTORS]
    if vectors and (chosen or Kind.NUMBER not in kinds.values()):
        raise InputError(
            f"Column {quoted(vectors[0])} holds a list of numbers in each cell. To cluster those, "
            "stack them into an array or a .npy file, or give each number a column. Otherwise "
            f"leave it out with ignore=[{quoted(vectors[0])}]."
        )


def _metric(options: Options, kinds: list[Kind], has_categories: bool, notes: list[str]) -> Any:
    if has_categories and options.metric not in (None, "gower"):
        raise InputError('categories= belongs to metric="gower". Name that metric, or drop it.')
    if options.metric is None and (
        has_categories or (Kind.TEXT in kinds and Kind.NUMBER not in kinds)
    ):
        notes.append(
            "Gower distance, which counts categories. Change it with metric=, or name any columns "
            "of prose with text=."
        )
        return "gower"
    return options.metric


def _categories(column: Any) -> Any:
    cells = cells_of(column)
    return pc.if_else(pc.is_in(cells, pa.array(NO_CATEGORY)), None, cells)


def _is_ordered(column: Any) -> bool:
    return bool(getattr(column.dtype, "ordered", False))


def _levels(column: Any) -> tuple[str, ...]:
    if _is_ordered(column):
        return tuple(tidied(cells_of(column.dtype.categories.to_series())).to_pylist())
    return tuple(_categories(column).drop_null().unique().to_pylist())


def _informative(
    rows: Array, used: list[str], kinds: dict[str, Kind], options: Options, notes: list[str]
) -> tuple[Array, list[str]]:
    """Without the empty columns, and the constant ones if the metric is blind to them."""
    low, high = np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)
    empty, constant = np.isnan(low), low == high
    formula = metrics.formula_of(options.metric or "euclidean")
    if not np.any(low < high):
        constant[:] = False
    elif constant.any() and (formula not in metrics.NORMS or options.scale == "unit"):
        names = [name for name, is_constant in zip(used, constant, strict=True) if is_constant]
        notes.append(
            f"Constant columns count under this metric: {listed(names)}. Drop them with ignore=."
        )
        constant[:] = False
    kinds.update({used[place]: Kind.CONSTANT for place in np.flatnonzero(constant)})
    kinds.update({used[place]: Kind.EMPTY for place in np.flatnonzero(empty)})
    keep = np.flatnonzero(~(empty | constant))
    return rows if len(keep) == len(used) else rows.take(keep, axis=1), [used[k] for k in keep]


def _note_codes(rows: Array, used: list[str], notes: list[str]) -> None:
    """A few columns of 1, 2, 3 among measurements. Where most are like that, they are ratings."""
    small = np.flatnonzero(np.isin(rows[:CODED_ROWS], range(1, 10)).all(axis=0))
    coded = [used[k] for k in small if len(np.unique(rows[:, k])) == np.nanmax(rows[:, k])]
    if len(rows) >= CODED_ROWS and 0 < 2 * len(coded) < len(used):
        notes.append(
            f"Taken for amounts, though they run 1, 2, ... as codes do: {listed(coded)}. If they "
            "are codes, leave them out with ignore=, or name them in categories=."
        )


def _note_aside(aside: dict[str, Kind], frame: Any, notes: list[str]) -> None:
    groups = {kind: [name for name in frame.columns if aside.get(name) == kind] for kind in Kind}
    parts = [f"{listed(names, 12)} ({kind.value})" for kind, names in groups.items() if names]
    if parts:
        gower = ', name the rows with id=, or count categories with metric="gower"' * bool(
            groups[Kind.TEXT]
        )
        notes.append(f"Set aside: {'; '.join(parts)}. Choose with columns={gower}.")


def row_weights(frame: Any, name: str, absent: Any) -> Array:
    weights = numbers_of(frame, [name], leave_out=False)[:, 0]
    weights[absent] = 1
    for row in np.flatnonzero(~(weights > 0))[:1]:
        found = "an empty cell" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise CellError(
            int(row), name, f"{found} cannot be a weight. Give a positive number, or drop the row."
        )
    return weights


def _transposed(table: Table, weighs: bool) -> Table:
    if table.parts["levels"] or weighs:
        raise InputError(
            "transpose= turns numbers only, and no categories or weights. Leave those out."
        )
    frame = turned(table.frame, table.rows, table.names, names := table.parts["columns"])
    rows = np.ascontiguousarray(table.rows.T)
    keep = np.flatnonzero(~np.isnan(rows).all(axis=0))
    parts = {**table.parts, "columns": tuple(frame.columns[1:][keep])}
    rows = rows.take(keep, axis=1)
    return Table(frame, rows, names, table.metric, parts, np.zeros(len(keep), bool), table.weights)

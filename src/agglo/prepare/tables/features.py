"""A table, to rows of numbers: which columns count, what names the rows, and what was set aside."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from agglo.core.errors import InputError, listed, option, quoted
from agglo.core.places import cell
from agglo.core.records import Array
from agglo.prepare.options import Options, Selection
from agglo.prepare.tables.columns import Kind, coded_columns, is_unique_text
from agglo.prepare.tables.coordinates import coordinate_columns
from agglo.prepare.tables.frames import (
    ANNOTATIONS,
    FILE,
    MISSING,
    annotations_of,
    by_names,
    cells_of,
    distinct_names,
    find_columns,
    holds_numbers,
    index_names,
    numbers_of,
    texts_of,
)
from agglo.prepare.tables.numerals import flags, tidied
from agglo.rules import metrics
from agglo.rules.metrics import MetricArgument

LISTED_COLUMNS, ID_ROWS, MOST_ANNOTATED = 16, 20, 1 << 20
NO_CATEGORY = ("NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "null")
"""Fewer words mean a missing category than a missing number: "None" may well be a category."""


class Table(NamedTuple):
    frame: Any
    rows: Array
    names: tuple[str, ...] | None
    metric: MetricArgument | None
    parts: dict[str, Any]
    """The recipe's `id`, `columns` and `levels`."""
    nominal: Array
    """Whether each column holds categories that have no order."""
    weights: Any


def left_out(frame: Any, selection: Selection) -> list[str]:
    """The columns that are ignored, or hold the weights."""
    ignore = selection.ignore
    if selection.transpose and isinstance(ignore, list | tuple):
        ignore = [name for name in ignore if name not in annotations_of(frame)]
    weighing = find_columns(frame, selection.weights_column, option("weights"))
    return find_columns(frame, ignore, option("ignore")) + weighing


def read_table(
    frame: Any, kinds: dict[str, Kind], options: Options, selection: Selection, notes: list[str]
) -> Table:
    """`kinds` has the columns that are on offer."""
    chosen = find_columns(frame, selection.columns, option("columns"))
    categories = find_columns(frame, selection.categories, option("categories"))
    categories = [name for name in categories if name in kinds]
    kinds = kinds | {name: Kind.TEXT for name in chosen if kinds.get(name) == Kind.PROSE}
    kinds |= dict.fromkeys(categories, Kind.TEXT)
    id_column, names = row_names(frame, kinds, selection.id, chosen + categories, notes)
    offered = [name for name in chosen or kinds if name in kinds and (chosen or name != id_column)]
    metric = _metric(options, [kinds[name] for name in offered], bool(categories), notes)
    traits = metrics.traits_of(metric)
    wanted = (Kind.NUMBER, Kind.TEXT) if traits.categories else (Kind.NUMBER,)
    used = [name for name in offered if chosen or kinds[name] in wanted]
    if traits.on_earth and not selection.transpose:
        used = coordinate_columns(frame, used, bool(chosen), notes)
    texts = [name for name in used if traits.categories and kinds[name] == Kind.TEXT]
    levels = {name: _levels(frame[name]) for name in texts}
    rows = encoded(frame, used, levels)
    if not selection.transpose:
        rows, used = _informative(rows, used, kinds, options._replace(metric=metric), notes)
    note_aside({name: kinds[name] for name in set(offered) - set(used)}, frame, notes)
    if not used or np.isnan(rows).all():
        raise InputError(
            f"The table has nothing to cluster by. Its columns are {listed(list(frame.columns))}: "
            f"name those to use with {option('columns')}, or those that hold documents with "
            f"{option('text')}; or compare a column of names with "
            f"{option('metric', 'levenshtein')}."
        )
    if not chosen and not selection.transpose and 1 < len(used) <= LISTED_COLUMNS:
        notes.append(
            f"Clustered by {listed(used, LISTED_COLUMNS)}. Leave any out with {option('ignore')}."
        )
    if not chosen and not selection.transpose and not levels:
        _note_codes(rows, used, notes)
        _note_possible_id(rows, used, frame, names, notes)
    parts: dict[str, Any] = {"id": id_column, "columns": tuple(used), "levels": levels}
    parts["missing"] = tuple(frame.attrs.get(MISSING, ()))
    parts["named_by_text"] = named_by_prose(kinds, id_column, selection) and not selection.transpose
    nominal = np.array([name in levels and not _is_ordered(frame[name]) for name in used])
    table = Table(frame, rows, names, metric, parts, nominal, selection.weights)
    if selection.transpose:
        return _transposed(table, selection.weights_column is not None)
    return table._replace(weights=weights_in(frame, names, selection, np.isnan(rows).all(axis=1)))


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
    for name, cells in annotations_of(frame).items():
        table[distinct_names([*table.columns, name])[-1]] = [cells.get(own) for own in columns]
    # What was set aside described the rows, and so now describes the columns.
    aside = frame.columns.difference(columns, sort=False)[: MOST_ANNOTATED // len(frame)]
    known = {name: dict(zip(labels[1:], texts_of(frame[name]), strict=True)) for name in aside}
    table.attrs = {ANNOTATIONS: json.dumps(known), FILE: frame.attrs.get(FILE)}
    return table


def row_names(
    frame: Any, kinds: dict[str, Kind], named: Any, kept: list[str], notes: list[str]
) -> tuple[str | None, tuple[str, ...] | None]:
    for name in find_columns(frame, named, option("id")):
        return name, texts_of(frame[name])
    ids = [name for name, kind in kinds.items() if kind == Kind.ID and name not in kept]
    first = frame.columns[0]
    if not ids and kinds.get(first) == Kind.PROSE and is_unique_text(frame[first], True):
        ids = [first]
    if not ids or not pd.api.types.is_integer_dtype(frame.index):
        return None, index_names(frame)
    # Of several ids, the first that repeats least.
    cells = {name: cells_of(frame[name]) for name in ids}
    best = max(ids, key=lambda name: pc.count_distinct(cells[name]).as_py())
    undo = f", or cluster by it too with {option('columns')}" * holds_numbers(frame[best].dtype)
    notes.append(f"Column {quoted(best)} names the rows. Change it with {option('id')}{undo}.")
    return best, texts_of(frame[best])


def named_by_prose(kinds: dict[str, Kind], id_column: str | None, selection: Selection) -> bool:
    return selection.id is None and kinds.get(id_column or "") == Kind.PROSE


def _metric(options: Options, kinds: list[Kind], has_categories: bool, notes: list[str]) -> Any:
    if has_categories and options.metric and not metrics.traits_of(options.metric).categories:
        raise InputError(
            f"{option('categories')} belongs to {option('metric', 'gower')}. Name that metric, or "
            "drop it."
        )
    if options.metric is None and (
        has_categories or (Kind.TEXT in kinds and Kind.NUMBER not in kinds)
    ):
        notes.append(f"Gower distance, which counts categories. Change it with {option('metric')}.")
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
    formula = metrics.FORMULAS[metrics.traits_of(options.metric or "euclidean").formula]
    if not np.any(low < high):
        constant[:] = False
    elif constant.any() and (not formula.norm or options.scale == "unit"):
        names = [name for name, is_constant in zip(used, constant, strict=True) if is_constant]
        notes.append(
            f"Constant columns count under this metric: {listed(names)}. Drop them with "
            f"{option('ignore')}."
        )
        constant[:] = False
    kinds.update({used[place]: Kind.CONSTANT for place in np.flatnonzero(constant)})
    kinds.update({used[place]: Kind.EMPTY for place in np.flatnonzero(empty)})
    keep = np.flatnonzero(~(empty | constant))
    return rows if len(keep) == len(used) else rows.take(keep, axis=1), [used[k] for k in keep]


def _note_codes(rows: Array, used: list[str], notes: list[str]) -> None:
    if coded := [used[k] for k in coded_columns(rows)]:
        notes.append(
            f"Taken for amounts, though they run 1, 2, ... as codes do: {listed(coded)}. If they "
            f"are codes, leave them out with {option('ignore')}, or name them in "
            f"{option('categories')}."
        )


def _note_possible_id(
    rows: Array, used: list[str], frame: Any, names: Any, notes: list[str]
) -> None:
    first = rows[:, 0]
    leads = names is None and len(used) > 1 and used[0] == frame.columns[0]
    whole = leads and len(first) >= ID_ROWS and np.all(first == np.floor(first))
    if whole and pd.Index(first).is_unique:
        notes.append(
            f"Column {quoted(used[0])} was taken for amounts, though no two of its whole numbers "
            f"are alike. If they are ids, say so with {option('id', used[0])}."
        )


def note_aside(aside: dict[str, Kind], frame: Any, notes: list[str]) -> None:
    in_order = [name for name in frame.columns.tolist() if name in aside]
    groups = {kind: [name for name in in_order if aside[name] == kind] for kind in Kind}
    parts = [f"{listed(names, 12)} ({kind.value})" for kind, names in groups.items() if names]
    uses = {
        Kind.TEXT: f"name the rows with {option('id')}, or count categories with "
        + option("metric", "gower"),
        Kind.PROSE: f"use the prose with {option('text')}",
        Kind.LISTS: f"cluster the lists with {option('vectors')}",
    }
    ways = [
        f"Choose with {option('columns')}",
        *(way for kind, way in uses.items() if groups[kind]),
    ]
    if parts:
        notes.append(f"Set aside: {'; '.join(parts)}. {'; '.join(ways)}.")


def weights_in(frame: Any, names: tuple[str, ...] | None, selection: Selection, absent: Any) -> Any:
    """Those that `weights=` gives, in the table's order. `absent` rows need none."""
    if isinstance(selection.weights, pd.Series):
        return by_names(selection.weights, names, len(frame), option("weights"), frame)
    if selection.weights_column is None:
        return selection.weights
    (name,) = find_columns(frame, selection.weights_column, option("weights"))
    weights = numbers_of(frame, [name], leave_out=False)[:, 0]
    weights[absent] = 1
    for row in np.flatnonzero(~(weights > 0))[:1]:
        found = "an empty cell" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(
            f"{cell('The table', row, name)}: {found} cannot be a weight. Give a positive number, "
            "or drop the row."
        )
    return weights


def _transposed(table: Table, weighs: bool) -> Table:
    if table.parts["levels"] or weighs:
        raise InputError(
            f"{option('transpose')} turns numbers only, and no categories or weights. Leave those "
            "out."
        )
    frame = turned(table.frame, table.rows, table.names, names := table.parts["columns"])
    rows = np.ascontiguousarray(table.rows.T)
    keep = np.flatnonzero(~np.isnan(rows).all(axis=0))
    parts = {**table.parts, "columns": tuple(frame.columns[1 + keep])}
    rows = rows.take(keep, axis=1)
    return Table(frame, rows, names, table.metric, parts, np.zeros(len(keep), bool), table.weights)

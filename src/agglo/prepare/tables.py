"""A DataFrame, to rows of numbers and their names."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agglo.core.errors import CellError, InputError, listed, quoted
from agglo.core.records import Array
from agglo.prepare.columns import Kind, is_id, kind_of, numbers_in


class Table(NamedTuple):
    rows: Array
    names: tuple[str, ...] | None
    columns: tuple[Hashable, ...]
    weights: Any


def read_table(data: Any, columns: Any, ignore: Any, weights: Any, notes: list[str]) -> Table:
    frame = pd.DataFrame(data)
    chosen = _known(frame, columns, "columns")
    skipped = _known(frame, ignore, "ignore")
    if isinstance(weights, str):
        skipped += _known(frame, weights, "weights")
        weights = numbers_in(frame[weights], weights)
    kinds = {name: kind_of(frame[name]) for name in frame.columns if name not in skipped}
    numeric = sum(kind == Kind.NUMBER for kind in kinds.values())
    for name, kind in kinds.items():
        if name not in chosen and is_id(
            frame[name], name, kind, name == frame.columns[0], numeric - 1
        ):
            kinds[name] = Kind.ID
    used = [
        name for name in chosen or kinds if name in kinds and (chosen or kinds[name] == Kind.NUMBER)
    ]
    if not used or not len(frame):
        raise InputError("The table has no numbers to cluster.")
    rows = np.column_stack([numbers_in(frame[name], name) for name in used])
    for row, column in np.argwhere(np.isnan(rows))[:1]:
        raise CellError(int(row), used[column], "the cell is empty. Fill it in.")
    ids = [name for name, kind in kinds.items() if kind == Kind.ID]
    names = None
    if ids:
        names = tuple(frame[ids[0]].astype(str))
        notes.append(f"Column {quoted(ids[0])} names the rows.")
    elif not isinstance(frame.index, pd.RangeIndex):
        names = tuple(map(str, frame.index))
    if aside := [name for name in kinds if name not in used and name not in ids[:1]]:
        notes.append(f"Set aside: {listed(aside)}. Choose with columns=.")
    return Table(rows, names, tuple(used), weights)


def read_matrix(frame: Any) -> tuple[Array, tuple[str, ...] | None]:
    names = None if isinstance(frame.index, pd.RangeIndex) else tuple(map(str, frame.index))
    return frame.to_numpy(), names


def _known(frame: Any, names: Any, option: str) -> list[Hashable]:
    names = [] if names is None else [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in frame.columns:
            raise InputError(
                f"{option}= names {quoted(name)}. The columns are {listed(list(frame))}."
            )
    return names

"""The columns that describe clusters, and what kind of thing each one holds."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from agglo.analysis.describe.typical import evenly
from agglo.core.errors import InputError
from agglo.core.records import Array
from agglo.prepare.tables.columns import Kind, coded_columns, survey, words_of
from agglo.prepare.tables.frames import cells_of, dtypes_of, holds_numbers, numbers_of
from agglo.tree.origin import Origin, table_of

WIDEST_ARRAY = 32
"""The columns of a wider array are taken to mean nothing one by one, as an embedding's do not."""
ALIKE, FEWEST_ROWS, SAMPLE = 0.9, 12, 500
"""Columns say the same if their ranks correlate so well, in a sample of the rows."""


class Columns:
    """The measured columns come first, and then those of categories. Codes are among both."""

    def __init__(self, origin: Origin) -> None:
        self._table = table = table_of(origin)
        self.rows: Any = origin.rows
        self.texts: dict[str, Any] = {}
        self.codes: list[int] = []
        """The measured columns of three codes or more, whose means tell nothing."""
        if table is None:
            narrow = isinstance(self.rows, np.ndarray) and self.rows.shape[1] <= WIDEST_ARRAY
            narrow &= not (origin.recipe.vectors or origin.recipe.text)
            self.measured = [f"column {k}" for k in range(self.rows.shape[1] if narrow else 0)]
            used = set(self.measured)
        else:
            used = set(origin.recipe.columns or ())
            self.measured, categories = _described(origin, table, used)
            self.rows = numbers_of(table, self.measured)
            coded = coded_columns(self.rows, np.array([name not in used for name in self.measured]))
            self.codes = [k for k in coded if self.two_values(k) is None]
            self.texts = {name: cells_of(table[name]) for name in categories}
            self.texts |= {
                self.measured[k]: cells_of(pd.Series(self.rows[:, k])) for k in self.codes
            }
        self.names = [*self.measured, *self.texts]
        self.aside = np.array([name not in used for name in self.names], bool)
        for name in ("two_values", "holds_years", "decimals", "_ranks"):  # Each is asked often.
            setattr(self, name, functools.cache(getattr(self, name)))

    def two_values(self, k: int) -> tuple[int, str, str] | None:
        """For a column of 0 and 1, of 1 and 2, or of true and false: the lower, and both names."""
        values = self.rows[:, k]
        low = np.fmin.reduce(values)
        if low not in (0, 1) or not np.all(
            (values == low) | (values == low + 1) | np.isnan(values)
        ):
            return None
        is_flag = self._table is not None and self._table[self.measured[k]].dtype.kind == "b"
        return (0, "false", "true") if is_flag else (int(low), f"{low:.0f}", f"{low + 1:.0f}")

    def holds_years(self, k: int) -> bool:
        values = self.rows[:, k][~np.isnan(self.rows[:, k])]
        is_named = not {"year", "yr", "jahr"}.isdisjoint(words_of(self.measured[k]))
        low, high = (1000, 2999) if is_named else (1800, 2100)
        return bool(np.all((values >= low) & (values <= high) & (is_named | (values % 1 == 0))))

    def decimals(self, k: int) -> int:
        """Those that matter, beside the spread of the column's middle half."""
        low, high = np.nanquantile(self.rows[:, k], [0.25, 0.75])
        return max(2 - math.floor(math.log10(high / 2 - low / 2)), 0) if high > low else 300

    def are_alike(self, a: int, b: int) -> bool:
        if max(a, b) >= len(self.measured) or len(self.rows) < FEWEST_ROWS:
            return False
        return bool(self._ranks(a) @ self._ranks(b) >= ALIKE)

    def _ranks(self, k: int) -> Array:
        """Centred, and of length 1."""
        values = self.rows[evenly(len(self.rows), SAMPLE), k]
        known = np.sort(values[~np.isnan(values)])
        ranks = (
            np.searchsorted(known, values) + np.searchsorted(known, values, "right") - len(known)
        )
        ranks = np.where(np.isnan(values), 0.0, ranks)
        return np.asarray(ranks / (np.linalg.norm(ranks) or 1), np.float32)


def _described(origin: Origin, table: Any, used: set[str]) -> tuple[list[str], list[str]]:
    """The names of the measured columns, and of the categories."""
    recipe, dtypes = origin.recipe, dtypes_of(table)
    kinds = survey(table) | dict.fromkeys(recipe.columns or (), Kind.NUMBER)
    kinds |= dict.fromkeys(recipe.levels, Kind.TEXT)
    for name in recipe.text:
        kinds.pop(name, None)
    if recipe.id not in used:
        kinds.pop(recipe.id or "", None)
    measured = [
        name
        for name, kind in kinds.items()
        if kind == Kind.NUMBER and (name in used or _is_clean(table, name, dtypes[name]))
    ]
    return measured, [name for name, kind in kinds.items() if kind == Kind.TEXT]


def _is_clean(table: Any, name: str, dtype: Any) -> bool:
    """A column may have been ignored because it has a stray word."""
    if holds_numbers(dtype) and dtype.kind != "f":
        return True
    try:
        numbers_of(table, [name])
    except InputError:
        return False
    return True

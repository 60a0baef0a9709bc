"""Correlations over the columns that two rows share, from matrix products."""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.rules import missing


class Gapped:
    """Rows with NaN for their gaps. Each is centred and of length 1, over the cells that it has."""

    def __init__(self, rows: Array, signless: bool) -> None:
        self.rows, self.signless, self._absent = rows, signless, np.isnan(rows)
        counts = np.maximum(np.sum(~self._absent, axis=1, keepdims=True), 1)
        units = np.nan_to_num(rows - np.nansum(rows, axis=1, keepdims=True) / counts)
        lengths = np.sqrt(np.vecdot(units, units))[:, None]
        self.units = units / (lengths + (lengths == 0))
        self.is_odd = self._absent.any(axis=1) | (lengths[:, 0] == 0)
        """Between two rows that are not, r is the plain product."""

    def estimates(self, rows: Array, columns: Array | slice) -> Array:
        """1 - r, but for pairs under CANCELLED."""
        dots = self.units[rows] @ self.units[columns].T
        odd_rows, odd_columns = (np.flatnonzero(self.is_odd[side]) for side in (rows, columns))
        if 4 * len(odd_rows) > len(dots) or 4 * len(odd_columns) > dots.shape[1]:
            return np.asarray(missing.from_sums(dots, *self._sums(rows, columns)))
        down, across = dots[odd_rows], dots.take(odd_columns, 1)
        tile = np.subtract(1, dots, out=dots)
        if len(odd_rows):
            tile[odd_rows] = missing.from_sums(down, *self._sums(rows[odd_rows], columns))
        if len(odd_columns):
            sums = self._sums(rows, np.r_[columns][odd_columns])
            tile[:, odd_columns] = missing.from_sums(across, *sums)
        return np.asarray(tile)

    def between(self, rows: Array, columns: Array) -> Array:
        tile = self.estimates(rows, columns)
        tile = missing.without_sign(tile) if self.signless else tile
        i, j = np.divmod(np.flatnonzero(tile < missing.CANCELLED), len(columns))
        for part in spans(len(i), 1 + (1 << 20) // self.rows.shape[1]):
            sides = [self.rows[rows[i[part]]].T], [self.rows[columns[j[part]]].T]
            tile[i[part], j[part]] = missing.correlation(*sides, self.signless)
        return tile

    def _sums(self, rows: Array, columns: Array | slice) -> tuple[Array, ...]:
        """Over each pair's shared columns: their number, and each side's sum and sum of squares."""
        x, y = self.units[rows], self.units[columns]
        has_x, has_y = 1.0 - self._absent[rows], 1.0 - self._absent[columns]
        count = (has_x.astype(np.float32) @ has_y.astype(np.float32).T).astype(np.float64)
        return count, x @ has_y.T, (x * x) @ has_y.T, has_x @ y.T, has_x @ (y * y).T

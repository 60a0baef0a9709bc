"""Spearman's correlation. Where cells are missing, each pair is ranked on the columns it shares."""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.distances.gapped import Gapped
from agglo.rules import metrics

CELLS_PER_STEP = 1 << 17


def ranked(rows: Array, ties: str = "average") -> Array:
    """Each cell's rank in its row, from 1. A missing cell stays NaN."""
    import pandas as pd

    return np.array(pd.DataFrame(rows).rank(axis=1, method=ties), order="C")


class Reranked:
    """Rows of ranks, with NaN for their gaps."""

    def __init__(self, plain: Gapped) -> None:
        self._plain, rows = plain, plain.rows
        self._present = (~np.isnan(rows)).astype(np.int32)
        self._order = np.argsort(rows, axis=1)
        # How many of a row's cells are under each one, and how many are at or under it.
        self._under = np.nan_to_num(ranked(rows, "min") - 1).astype(np.int32)
        self._up_to = np.nan_to_num(ranked(rows, "max")).astype(np.int32)

    def between(self, rows: Array, columns: Array) -> Array:
        tile = self._plain.between(rows, columns)
        odd_rows, odd_columns = self._plain.is_odd[rows], self._plain.is_odd[columns]
        for down, across in ((odd_rows, np.ones_like(odd_columns)), (~odd_rows, odd_columns)):
            i, j = np.flatnonzero(down), np.flatnonzero(across)
            side = 1 + int((CELLS_PER_STEP / self._order.shape[1]) ** 0.5)
            for ours in spans(len(i), side):
                for theirs in spans(len(j), side):
                    found = self._afresh(rows[i[ours]], columns[j[theirs]])
                    tile[np.ix_(i[ours], j[theirs])] = found
        return tile

    def _afresh(self, rows: Array, columns: Array) -> Array:
        x, y = self._centred(rows, columns), self._centred(columns, rows)
        lengths = np.sqrt(np.einsum("ikj,ikj->ij", x, x) * np.einsum("jki,jki->ij", y, y))
        r = np.einsum("ikj,jki->ij", x, y) / np.maximum(lengths, 1)
        values = 1 - (np.abs(r) if self._plain.signless else r)
        return np.asarray(values * (values >= metrics.COSINE_ZERO))

    def _centred(self, rows: Array, others: Array) -> Array:
        """By row, column and other row: the shared cells under this one, less those over it.

        That is twice the cell's centred rank: a whole number, so sums of products are exact.
        """
        shared = self._present[rows][:, :, None] * self._present[others].T
        each = np.arange(len(rows))[:, None]
        counts = np.zeros((len(rows), shared.shape[1] + 1, len(others)), np.int32)
        np.cumsum(shared[each, self._order[rows]], axis=1, out=counts[:, 1:])
        under, up_to = counts[each, self._under[rows]], counts[each, self._up_to[rows]]
        return np.asarray((under + up_to - counts[:, -1:]) * shared, np.float64)

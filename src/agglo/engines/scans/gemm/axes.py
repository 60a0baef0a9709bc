"""The leading principal axes, along which the sieve codes a centroid. They only affect its speed.

Real vectors have most of their variance in few directions. A short code, with the length of what it
leaves out, then rules out nearly as many pairs as a full one does.
"""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.engines.plan import Sizes

NO_AXES = np.empty((0, 0), np.float32)
SHRINK = 1 - 2.0**-16
"""This covers their rounding to float32, so that no vector is longer along them than it is."""
ROWS_PER_COLUMN, NARROWEST, WIDEST = 48, 48, 4096
"""With fewer rows, or outside these widths, finding the axes costs more than they save."""
STEP, QUERIES, OTHERS = 16, 64, 2048
ALLOWANCE = 0.025
"""The sieve takes about this share off a squared norm."""
WORTHWHILE = 0.8
"""Axes must cost less than this share of what the columns do."""
PASS_COST, PASS_OVERHEAD = 5, 1500
"""A pair that passes costs as much as so many products of bytes for each column, and besides."""


def leading_axes(rows: Array, sizes: Sizes, cap: float = np.inf) -> Array:
    """As many as make the sieve quickest, a row for each; or NO_AXES.

    The rows are in no order, and no squared distance over the cap is sought.
    """
    n, width = rows.shape
    pays = NARROWEST <= width <= min(WIDEST, n / ROWS_PER_COLUMN)
    if sizes.axes == 0 or (sizes.axes is None and not pays):
        return NO_AXES
    sample = rows[-min(max(4 * width, n // 16), 1 << 13) :]
    axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))[1].T[::-1]
    count = sizes.axes
    if count is None:
        floors = np.minimum(_floors(rows, sizes.list_length), cap)
        count = _quickest_count(rows, axes.astype(np.float32), floors)
    if not 0 < count < width:
        return NO_AXES
    # Bytes are coarse beside one large coordinate, so turn the axes until all are of like size.
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(count, count)))[0]
    return np.asarray(turn @ axes[:count] * SHRINK, np.float32)


def _quickest_count(rows: Array, axes: Array, floors: Array) -> int:
    """By the share of some pairs that would pass the sieve, under the first rows' floors."""
    width = rows.shape[1]
    x, y = rows[:QUERIES] @ axes.T, rows[QUERIES : QUERIES + OTHERS] @ axes.T
    x_left, y_left = (np.cumsum(z[:, ::-1] ** 2, axis=1)[:, ::-1] for z in (x, y))
    norms = (1 - ALLOWANCE) * (x_left[:, :1] + y_left[:, 0])

    def cost(count: int, dots: Array) -> float:
        passing = np.mean(norms - 2 * dots < floors[:, None])
        return float(count + passing * (PASS_COST * width + PASS_OVERHEAD))

    costs, dots = {width: WORTHWHILE * cost(width, x @ y.T)}, np.zeros_like(norms)
    for count in range(STEP, 3 * width // 4, STEP):
        dots += x[:, count - STEP : count] @ y[:, count - STEP : count].T
        rests = np.outer(np.sqrt(x_left[:, count]), np.sqrt(y_left[:, count]))
        costs[count] = cost(count, dots + rests)
    return int(min(costs, key=costs.__getitem__))


def _floors(rows: Array, nearest: int) -> Array:
    """From each of the first rows, the squared distance to the last of so many nearest."""
    queries, least = rows[:QUERIES], np.empty((QUERIES, 0), np.float32)
    for part in spans(len(rows), 1 << 13, QUERIES):
        squares = np.einsum("ij,ij->i", rows[part], rows[part]) - 2 * queries @ rows[part].T
        least = np.partition(np.hstack([least, squares]), nearest)[:, : nearest + 1]
    return np.asarray(least[:, -1] + np.einsum("ij,ij->i", queries, queries))

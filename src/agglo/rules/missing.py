"""The metrics that skip missing cells, which are NaN. Two rows with nothing to compare are 1 apart.

`xs` and `ys` are two rows. Under NumPy they are lists of arrays, whose first axes run over some of
the columns each, so that wide rows take few steps.
"""

from typing import Any

import numpy as np

from agglo.rules.metrics import CANCELLED as CANCELLED, COSINE, finish


def plus(total: Any, terms: Any) -> Any:
    """Compiled, this adds one term, and may be regrouped into vector lanes."""
    return total + (terms[0] if len(terms) == 1 else terms.sum(axis=0))


def gower(xs: Any, ys: Any) -> Any:
    """Measurements come scaled to a range of 1, and categories as whole numbers."""
    total, count = 0.0, 0.0
    for k in range(len(xs)):
        term, shared = gower_term(xs[k], ys[k])
        total, count = plus(total, term), plus(count, shared)
    return gower_mean(total, count)


def gower_term(x: Any, y: Any) -> tuple[Any, Any]:
    """A column's term and 1; or two zeros if either cell is missing."""
    shared = 1.0 * (x - y == x - y)
    return whole_gower_term(x, y) * shared, shared


def whole_gower_term(x: Any, y: Any) -> Any:
    return np.fmin(np.abs(x - y), 1.0)


def gower_mean(total: Any, count: Any) -> Any:
    return (total + (count == 0)) / np.maximum(count, 1.0)


def from_sums(dot: Any, count: Any, sum_x: Any, xx: Any, sum_y: Any, yy: Any) -> Any:
    """1 - r from sums over the shared columns, of rows that were centred and of length 1.

    It is 0 where centring afresh cancels too many digits. One under CANCELLED has lost too many.
    """
    each = 1 / np.maximum(count, 1.0)
    xx, yy = xx - sum_x * sum_x * each, yy - sum_y * sum_y * each
    value = 1 - (dot - sum_x * sum_y * each) / np.sqrt(np.maximum(xx * yy, 2.0**-8))
    return value * ((xx > 1 / 16) & (yy > 1 / 16))


def both(x: Any, y: Any, mean_x: Any, mean_y: Any) -> tuple[Any, Any, Any]:
    """Two values from 0 to 1, less their means, and 1; or three zeros if either is missing."""
    shared = 1.0 * (x + y == x + y)
    return (np.fmax(x, -1.0) - mean_x) * shared, (np.fmax(y, -1.0) - mean_y) * shared, shared


def without_sign(value: Any) -> Any:
    """1 - |r|, from 1 - r."""
    return np.minimum(value, 2 - value)


def correlation(xs: Any, ys: Any, signless: bool) -> Any:
    """1 - Pearson's r, or 1 - |r|, over the columns that both rows have."""
    sum_x, sum_y, count = 0.0, 0.0, 0.0
    for k in range(len(xs)):
        x, y, shared = both(xs[k], ys[k], 0.0, 0.0)
        sum_x, sum_y, count = plus(sum_x, x), plus(sum_y, y), plus(count, shared)
    mean_x, mean_y = sum_x / np.maximum(count, 1.0), sum_y / np.maximum(count, 1.0)
    xx, yy = 0.0, 0.0
    for k in range(len(xs)):
        x, y, _ = both(xs[k], ys[k], mean_x, mean_y)
        xx, yy = plus(xx, x * x), plus(yy, y * y)
    # What is left of a constant row is the rounding of its mean.
    noise = count * (count * 2.0**-52) ** 2
    varies = (xx > noise * mean_x * mean_x) & (yy > noise * mean_y * mean_y)
    unit_x, unit_y = varies / np.sqrt(xx + (xx == 0)), varies / np.sqrt(yy + (yy == 0))
    squares, mirrored = 0.0, 0.0
    for k in range(len(xs)):
        x, y, _ = both(xs[k], ys[k], mean_x, mean_y)
        squares = plus(squares, (x * unit_x - y * unit_y) ** 2)
        mirrored = plus(mirrored, (x * unit_x + y * unit_y) ** 2) if signless else np.inf
    return finish(COSINE, np.minimum(squares, mirrored), 2.0 - 2.0 * varies, 2.0)

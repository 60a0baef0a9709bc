"""Data that breaks engines. Each function takes a generator, a number of rows and of columns."""

import numpy as np


def noise(rng, n, width):
    return rng.normal(size=(n, width))


def grid(rng, n, width):
    return rng.integers(-1, 3, size=(n, width)).astype(float)


def decimal_grid(rng, n, width):
    return rng.integers(0, 8, size=(n, width)) / 10


def duplicates(rng, n, width):
    return noise(rng, n, width)[rng.integers(n // 3 + 1, size=n)]


def all_equal(rng, n, width):
    return np.tile(noise(rng, 1, width), (n, 1))


def offset(rng, n, width):
    return noise(rng, n, width) + 1e9


def offset_grid(rng, n, width):
    return grid(rng, n, width) + 1e9


def huge(rng, n, width):
    return noise(rng, n, width) * 1e200


def tiny(rng, n, width):
    return noise(rng, n, width) * 1e-200


def outlier(rng, n, width):
    rows = noise(rng, n, width)
    rows[rng.integers(n)] = 1e12
    return rows


def tight_and_far(rng, n, width):
    """Float32 cannot tell the rows of one cluster apart."""
    return 1e4 * noise(rng, 3, width)[rng.integers(3, size=n)] + 1e-4 * noise(rng, n, width)


def hub(rng, n, width):
    """A centre, and the rest around it at slowly growing radii."""
    rows = noise(rng, n, width)
    rows *= (1 + np.arange(n)[:, None] / n) / np.linalg.norm(rows, axis=1, keepdims=True)
    rows[0] = 0
    return rng.permutation(rows)


def simplex(rng, n, width):
    """Rows on the axes, so that nearly all distances tie."""
    return np.eye(width)[rng.permutation(n) % width]


def growing_gaps(rng, n, width):
    rows = np.zeros((n, width))
    rows[:, 0] = np.cumsum(np.arange(n))
    return rows[:: rng.choice([1, -1])]


def float32(rng, n, width):
    return noise(rng, n, width).astype(np.float32)


TIED = [grid, decimal_grid, duplicates, all_equal, simplex, growing_gaps]
ANY_METRIC = [noise, hub, float32, *TIED]
EXTREME = [offset, offset_grid, huge, tiny, outlier, tight_and_far]

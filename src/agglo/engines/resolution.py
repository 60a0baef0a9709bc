"""What a sample of the rows says about how well a k-d tree, and float32 products, would do."""

import math
from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.distances.points import Points
from agglo.distances.products import squares_between

QUERIES, OTHERS, PART = 32, 1 << 17, 1024
NEIGHBOURS, REACH = 8, 3
"""A search for so many neighbours visits about the rows within so many times their distance."""
BLURRED, SOME = 1000, 0.1
"""A row's nearest in a small sample is blurred if its squared distance is under so many errors of
a product; and this share of blurred rows counts."""


class Resolution(NamedTuple):
    visited: float
    """The share of all pairs that the searches of a k-d tree have to visit."""
    is_blurred: bool
    """Whether float32 products cannot tell neighbours apart, as in tight groups far apart."""


def resolution_of(points: Points) -> Resolution:
    n = len(points)
    drawn = np.random.default_rng(0).choice(n, min(n, OTHERS), False)
    queries, others = points.values(drawn[:QUERIES]), drawn[QUERIES:]
    parts = spans(len(others), PART)
    squares = np.hstack([squares_between(queries, points.values(others[part])) for part in parts])
    squares[squares == 0] = np.inf  # Identical rows are pooled.
    queries -= points.typical_row()
    errors = (points.width + 8) * 2.0**-24 * np.vecdot(queries, queries)
    is_blurred = np.mean(squares[:, :PART].min(axis=1) < BLURRED * errors) > SOME
    # A quarter of the rows stand for the clusters further up, whose pairs are a sixteenth as many.
    counts = [len(others) >> shift for shift in range(0, 8, 2) if len(others) >> shift > NEIGHBOURS]
    visited = sum(_visited(squares[:, :count]) * (count / len(others)) ** 2 for count in counts)
    # Among more rows than were drawn, neighbours are nearer, and the share falls.
    return Resolution(visited * math.sqrt(len(drawn) / n), bool(is_blurred))


def _visited(squares: Array) -> float:
    reach = REACH**2 * np.partition(squares, NEIGHBOURS - 1)[:, NEIGHBOURS - 1 : NEIGHBOURS]
    # An outlier would reach all rows, though its search is short. So the worst eighth is left out.
    return float(np.sort(np.mean(squares <= reach, axis=1))[: -QUERIES // 8].mean())

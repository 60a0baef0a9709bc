"""What a sample of the rows says about how finely their distances must be told apart."""

import numpy as np

from agglo.distances.points import Points
from agglo.distances.products import squares_between

QUERIES, OTHERS = 32, 1024
BLURRED = 1000
"""A sample's nearest is blurred if its squared distance is under so many errors of a product."""
SOME, REACH, FEW = 0.1, 3, 0.05
"""The share of blurred rows that counts; and the share of rows that may lie within so many times a
row's nearest distance, which is about what a k-d tree's search has to visit."""


def has_tight_far_groups(points: Points) -> bool:
    """Whether float32 products cannot tell neighbours apart, and yet each row has few of those."""
    drawn = np.random.default_rng(0).choice(len(points), min(QUERIES + OTHERS, len(points)), False)
    rows = points.values(drawn)
    rows -= np.median(rows[: OTHERS // 8], axis=0)
    squares = squares_between(rows[:QUERIES], rows[QUERIES:])
    nearest = squares.min(axis=1, where=squares > 0, initial=np.inf)
    errors = (points.width + 8) * 2.0**-24 * np.vecdot(rows[:QUERIES], rows[:QUERIES])
    within = (squares > 0) & (squares <= REACH**2 * nearest[:, None])
    return bool(np.mean(nearest < BLURRED * errors) > SOME and within.mean() < FEW)

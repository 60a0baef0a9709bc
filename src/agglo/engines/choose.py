"""Which engine builds the tree. The choice rests on shape, metric and linkage alone."""

from enum import Enum

from agglo.core.records import Points, Source
from agglo.rules import linkages, metrics


class Engine(Enum):
    SMALL = "the matrix, in NumPy or compiled to the same bits"
    STORED = "the matrix"
    PRODUCTS = "moments, scanned by float32 products"
    TREE = "moments or members, scanned through a k-d tree"
    PAIRS = "members, scanned by tiles of point pairs"


SMALL_ROWS = 600
"""Up to here NumPy is done before Numba would have loaded."""
SMALL_CELLS = 1 << 25
"""The same for rows x rows x columns, under the metrics that NumPy takes a column at a time."""
STORED_ROWS = 2000
"""Up to here the matrix beats the pairs scan."""
COSTLY_ROWS = 20_000
"""Up to here a metric that is not compiled uses the matrix, so that each pair is computed once."""
TREE_COLUMNS = {linkages.SINGLE: 8, linkages.COMPLETE: 3}
USUAL_TREE_COLUMNS = 6
"""Up to here the k-d tree wins even on pure noise, which is its worst case."""
GRAM_COLUMNS = 24
"""From here on, float64 products beat differences."""


def choose(source: Source, rule: int) -> Engine:
    n = len(source)
    if n <= SMALL_ROWS:
        skips = isinstance(source, Points) and source.formula in metrics.SKIPPING
        if not skips or n * n * getattr(source, "width", 0) <= SMALL_CELLS:
            return Engine.SMALL
    if isinstance(source, Points):
        if fits_tree(source, rule) and source.width <= TREE_COLUMNS.get(rule, USUAL_TREE_COLUMNS):
            return Engine.TREE
        if has_moments(source, rule):
            return Engine.PRODUCTS
        if is_foreign(source) and n <= COSTLY_ROWS:
            return Engine.STORED
    return Engine.PAIRS if fits_pairs(rule) and n > STORED_ROWS else Engine.STORED


def has_moments(points: Points, rule: int) -> bool:
    """Whether the linkage's values follow from centroids and spreads."""
    linear = points.formula in metrics.LINEAR and not points.sparse
    return linear and rule not in (linkages.COMPLETE, linkages.FLEXIBLE)


def fits_tree(points: Points, rule: int) -> bool:
    """Whether the distance between centroids bounds the linkage's values from below."""
    if points.sparse or rule in (linkages.GROUP_AVERAGE, linkages.FLEXIBLE):
        return False
    if points.formula == metrics.COSINE and rule == linkages.COMPLETE:
        # A zero row's distances are not those of any place, and `bounded` prunes by place.
        return not points.extras.any()
    return points.formula <= metrics.HAVERSINE


def fits_pairs(rule: int) -> bool:
    return rule == linkages.SINGLE or rule in linkages.REDUCIBLE


def is_foreign(points: Points) -> bool:
    """Whether the distances come from SciPy or a callable."""
    if points.sparse:
        return points.formula not in (*metrics.SQUARES, metrics.JACCARD) or points.means is not None
    return points.formula == metrics.SCIPY

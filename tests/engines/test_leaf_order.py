import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support.checks import members, refused

import agglo


def every_order(tree):
    orders = [[[leaf]] for leaf in range(tree.n)]
    for left, right in tree.merges:
        pairs = [(a, b) for a in orders[left] for b in orders[right]]
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    return orders[-1]


@pytest.mark.parametrize("seed", range(40))
def test_the_order_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(9, size=(1 + seed % 11, 2)) + 1
    metric, linkage = rng.choice(["euclidean", "cosine"]), rng.choice(["single", "average"])
    tree, square = agglo.cluster(rows, metric=metric, linkage=linkage), cdist(rows, rows, metric)
    best = tree.reordered()
    least = min(square[order[:-1], order[1:]].sum() for order in every_order(tree))
    assert square[best.leaves[:-1], best.leaves[1:]].sum() == pytest.approx(least)
    assert members(best.merges) == members(tree.merges)
    assert np.array_equal(best.cut(min(3, tree.n)).labels, tree.cut(min(3, tree.n)).labels)


def test_the_limit_is_refused_before_the_tree_is_built():
    with refused("10,000 rows"):
        agglo.cluster(np.arange(10_001), optimal_ordering=True)

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from support.checks import refused

import agglo


def test_labels_count_from_the_largest_cluster_then_by_first_row():
    clusters = agglo.cluster([50, 100, 0, 1, 101, 2], linkage="single").cut(3)
    assert clusters.labels.tolist() == [2, 1, 0, 0, 1, 0]
    assert (clusters.k, clusters.sizes.tolist()) == (3, [3, 2, 1])


@pytest.mark.parametrize("linkage", ["average", "centroid"])
def test_cuts_order_and_cophenetic_agree_with_scipy(linkage):
    tree = agglo.cluster(np.random.default_rng(0).random((70, 2)), linkage=linkage)
    matrix = tree.to_scipy()
    assert np.array_equal(tree.leaves, hierarchy.leaves_list(matrix))
    assert np.array_equal(tree.cophenetic(), hierarchy.cophenet(matrix))
    assert [tree.cut(k).k for k in range(1, 71)] == list(range(1, 71))
    for height in tree.heights[::7]:
        theirs, ours = hierarchy.fcluster(matrix, height, "distance"), tree.cut(height=height)
        assert len(set(zip(theirs, ours.labels, strict=True))) == ours.k == theirs.max()
    assert np.array_equal(agglo.Tree.from_scipy(matrix).to_scipy(), matrix)


def test_a_row_with_no_value_keeps_its_number_everywhere():
    table = pd.DataFrame({"x": [0, np.nan, 10, 1]}, index=list("abcd"))
    tree = agglo.cluster(table, linkage="single")
    assert (tree.n, tree.n_rows, tree.names) == (3, 4, tuple("abcd"))
    assert tree.cut(2).labels.tolist() == [0, -1, 1, 0]
    assert tree.leaves.tolist() == [2, 0, 3]
    assert tree.edges.tolist() == [[0, 3], [2, 3]]
    assert tree.cophenetic("a", "d") == tree.cophenetic(0, 3) == 1
    with refused("Row 1"):
        tree.cophenetic(0, 1)


@pytest.mark.parametrize(
    ("matrix", "said"),
    [
        ([[0, 1, 1]], "shape"),
        ([[0, 3, 1, 2], [1, 2, 2, 3]], "Row 0"),
        ([[0, 1, 1, 2], [1, 3, 2, 3]], "more than once"),
        ([[0, 1, 1, 2], [2, 3, 2, 4]], "size"),
        ([[0, 1, np.nan, 2]], "finite"),
    ],
)
def test_a_matrix_that_is_no_tree_is_refused(matrix, said):
    with refused(said):
        agglo.Tree.from_scipy(matrix)

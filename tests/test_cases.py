"""Small cases with known values."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from support.checks import assert_heights, groups, members, refused

import agglo

SQUARE = np.array([[0, 2, 6, 10], [2, 0, 5, 9], [6, 5, 0, 4], [10, 9, 4, 0]], float)


def changed(matrix, cell, value):
    matrix = matrix.copy()
    matrix[cell] = value
    return matrix


@pytest.mark.parametrize("size", [1, 1e200, 1e-200])
def test_huge_and_tiny(size):
    heights = agglo.cluster(np.array([(0, 0), (3, 4), (9, 12)]) * size).heights
    assert heights / size == pytest.approx([5, 14.433757])


def test_offset():
    rows = np.array([0, 1, 3, 7]) + 1e9
    assert_heights(agglo.cluster(rows), [1, 2.886751, 6.940221])
    assert_heights(agglo.cluster(rows, linkage="average"), [1, 2.5, 5.666667])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_bad_cell(bad):
    with refused("row 2, column 1"):
        agglo.cluster([(1, 2), (3, 4), (5, bad)])


def test_one_row():
    tree = agglo.cluster([(4, 2)])
    assert (tree.n, tree.merges.shape, tree.leaves.tolist()) == (1, (0, 2), [0])
    assert groups(tree.cut(1)) == groups(tree.cut()) == [[0]]


def test_many_rows():
    tree = agglo.cluster(np.cumsum(np.arange(60_000)), linkage="single")
    assert np.array_equal(tree.heights, np.arange(1, 60_000))
    assert np.flatnonzero(tree.cut(2).labels).tolist() == [59_999]
    assert sorted(tree.leaves) == list(range(60_000))
    assert tree.cophenetic(0, 59_999) == 59_999


def test_square():
    assert_heights(agglo.cluster(distances=SQUARE), [2, 4, 7.5])
    assert_heights(agglo.cluster(distances=squareform(SQUARE)), [2, 4, 7.5])
    with refused("distances="):
        agglo.cluster(SQUARE)
    as_rows = agglo.cluster(SQUARE, metric="euclidean", linkage="average")
    assert_heights(as_rows, [3.162278, 8, 12.832135])


def test_rounded():
    tree = agglo.cluster(distances=changed(SQUARE, (1, 0), 2.000002))
    assert_heights(tree, [2.000001, 4, 7.5])
    assert any("averaged" in note for note in tree.notes)
    printed = [[0, 0.33, 0.71], [0.34, 0, 0.52], [0.71, 0.52, 0]]
    assert_heights(agglo.cluster(distances=printed), [0.335, 0.615])


def test_lopsided():
    with refused("(1, 2)", "(2, 1)"):
        agglo.cluster(distances=changed(SQUARE, (2, 1), 8))
    with refused("(0, 0)", "similarities="):
        agglo.cluster(distances=[[1, 0.8], [0.8, 1]])


def test_ward_on_a_matrix():
    line = np.array([0, 1, 3, 7])
    tree = agglo.cluster(distances=abs(line[:, None] - line), linkage="ward")
    assert_heights(tree, [1, 2.886751, 6.940221])
    assert tree.increases is None
    assert "Euclidean" in tree.notes[0]


def test_k_among_ties():
    tree = agglo.cluster([0, 1, 2, 3], linkage="single")
    assert_heights(tree, [1, 1, 1])
    assert groups(tree.cut(2)) == [[0, 1, 2], [3]]
    assert groups(tree.cut(3)) == [[0, 1], [2], [3]]
    tree = agglo.cluster([0, 1, 2, 3], linkage="complete")
    assert_heights(tree, [1, 1, 3])
    assert groups(tree.cut(2)) == [[0, 1], [2, 3]]
    tree = agglo.cluster([0, 40, 42, 1, 3], linkage="single")
    assert_heights(tree, [1, 2, 2, 37])
    assert groups(tree.cut(3)) == [[0, 3], [1, 2], [4]]
    assert tree.edges.tolist() == [[0, 3], [1, 2], [3, 4], [1, 4]]


def test_cuts_of_an_inversion():
    tree = agglo.cluster([(0, 0), (8, 0), (4, 7)], linkage="centroid")
    assert_heights(tree, [8, 7])
    assert groups(tree.cut(2)) == [[0, 1], [2]]
    assert tree.cut(height=7.5).k == 3


def test_at_height():
    tree = agglo.cluster([0, 1, 3, 7, 15], linkage="single")
    assert groups(tree.cut(height=2)) == [[0, 1, 2], [3], [4]]
    assert groups(tree.cut(height=1.999)) == [[0, 1], [2], [3], [4]]
    assert agglo.cluster([0.1, 0.4], linkage="single").cut(height=0.3).k == 1


def test_min_size():
    tree = agglo.cluster([0, 1, 3, 20, 24, 40], linkage="average")
    assert_heights(tree, [1, 2.5, 4, 18, 26.666667])
    assert groups(tree.cut(height=10)) == [[0, 1, 2], [3, 4], [5]]
    clusters = tree.cut(height=10, min_size=2)
    assert (clusters.labels.tolist(), clusters.sizes.tolist()) == ([0, 0, 0, 1, 1, -1], [3, 2])


def test_weights():
    tree = agglo.cluster([0, 3, 7], weights=[8, 8, 1])
    assert_heights(tree, [5.333333, 10.024806])
    assert_heights(tree, agglo.cluster(np.repeat([0, 3, 7], [8, 8, 1])).heights[-2:])
    assert groups(tree.cut(2)) == [[0], [1, 2]]
    assert groups(agglo.cluster([0, 3, 7]).cut(2)) == [[0, 1], [2]]
    assert_heights(agglo.cluster([0, 3, 7], weights=[8, 8, 1], linkage="average"), [3, 5.5])


def test_duplicates():
    tree = agglo.cluster([4, 9, 4, 9, 4], linkage="average")
    assert_heights(tree, [0, 0, 0, 5])
    assert groups(tree.cut(2)) == [[0, 2, 4], [1, 3]]
    assert groups(tree.cut(3)) == [[0, 2, 4], [1], [3]]
    assert groups(tree.cut(4)) == [[0, 2], [1], [3], [4]]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])
def test_sparse_cosine(form):
    rows = form(np.array([(3, 0, 4, 0), (0, 2, 0, 1), (4, 0, 3, 0), (0, 1, 1, 2)]))
    tree = agglo.cluster(rows, metric="cosine")
    assert_heights(tree, [0.04, 0.269703, 0.857113])
    assert groups(tree.cut(2)) == groups(tree.cut(similarity=0.7)) == [[0, 2], [1, 3]]


def test_parallel_rows():
    heights = agglo.cluster([(1, 1, 1), (2, 2, 2), (1, 0, 0)], metric="cosine").heights
    assert heights.tolist() == [0, pytest.approx(0.422650, abs=1e-6)]


def test_blank_rows():
    tree = agglo.cluster([(1, 0), (0, 0), (3, 4), (0, 0)], metric="cosine")
    assert_heights(tree, [0.4, 1, 1])
    assert groups(tree.cut(3)) == [[0, 2], [1], [3]]
    assert "rows 1, 3" in tree.notes[-1]
    tree = agglo.cluster([(1, 2, 3), (0.1, 0.1, 0.1), (1, 3, 2), (3, 2, 1)], metric="correlation")
    assert_heights(tree, [0.5, 1, 1.5])
    assert "row 1." in tree.notes[-1]


@pytest.mark.parametrize("linkage", ["ward", "average"])
def test_islands(linkage):
    links = sparse.coo_array(([1, 1], ([0, 2], [1, 3])), (4, 4))
    tree = agglo.cluster([0, 10, 1, 13], linkage=linkage, connectivity=links)
    assert tree.heights.tolist() == [10, 12, np.inf]
    for clusters in (tree.cut(2), tree.cut(), tree.cut(height=1e300), tree.cut(height=np.inf)):
        assert groups(clusters) == [[0, 1], [2, 3]]
    assert hierarchy.is_valid_linkage(tree.to_scipy())
    assert 12 < tree.to_scipy()[-1, 2] < 14


def test_linked_chain():
    links = sparse.eye_array(3, k=1)
    assert_heights(agglo.cluster([0, 2, 5], connectivity=links), [2, 4.618802])
    for linkage in ("single", "complete", "average"):
        tree = agglo.cluster([0, 2, 5], linkage=linkage, connectivity=links)
        assert_heights(tree, [2, 3])
        assert "linked pairs" in tree.notes[-1]


def test_best_order():
    rows = np.array([(11, 5), (3, 10), (3, 5), (8, 7), (1, 0)])
    plain, best = (agglo.linkage(rows, "average", optimal_ordering=o) for o in (False, True))
    order = hierarchy.leaves_list(best)
    assert order.tolist() in ([0, 3, 1, 2, 4], [4, 2, 1, 3, 0])
    assert np.linalg.norm(np.diff(rows[order], axis=0), axis=1).sum() == pytest.approx(19.821668)
    assert members(best) == members(plain)
    assert np.array_equal(best[:, 2:], plain[:, 2:])


def test_row_order():
    for order in itertools.permutations([0, 1, 3, 7, 15]):
        tree = agglo.cluster(order, linkage="average")
        assert_heights(tree, [1, 2.5, 5.666667, 12.25])
        assert [max(order[row] for row in own) for own in members(tree.merges)] == [1, 3, 7, 15]
    for tied in ([0, 1, 2], [2, 1, 0]):
        assert groups(agglo.cluster(tied, linkage="complete").cut(2)) == [[0, 1], [2]]


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
def test_new_rows(linkage):
    clusters = agglo.cluster([0, 3, 7, 20, 21], linkage=linkage).cut(2)
    assert agglo.assign(clusters, [5, 19]).tolist() == [0, 1]
    assert clusters.labels.tolist() == [0, 0, 0, 1, 1]
    with refused("2 columns", "have 1"):
        agglo.assign(clusters, [(5, 19)])

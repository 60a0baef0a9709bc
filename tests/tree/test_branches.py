"""Walking a tree, taking a branch of it, ordering it by values, and cutting it by size."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from support.checks import refused

import agglo
from agglo.tree.branches import restricted

ROWS = np.random.default_rng(0).normal(size=(40, 3))
TABLE = pd.DataFrame(ROWS, [f"r{row}" for row in range(40)], list("xyz"))
GAPPED = TABLE.mask(TABLE.index.isin(["r3", "r20"])[:, None] & np.ones(3, bool))


def test_children_and_members_are_scipys():
    tree = agglo.cluster(ROWS)
    root, nodes = hierarchy.to_tree(tree.to_scipy(), rd=True)
    assert tree.root == root.id
    for node in nodes:
        assert tree.members(node.id).tolist() == node.pre_order()
        assert tree.children(node.id) == (() if node.is_leaf() else (node.left.id, node.right.id))
    with refused("node=79", "0 to 78"):
        tree.members(79)


@pytest.mark.parametrize(
    "build",
    [
        lambda: agglo.cluster(GAPPED),
        lambda: agglo.cluster(ROWS, linkage="single", weights=np.arange(1, 41)),
        lambda: agglo.cluster(distances=pdist(ROWS)),
        lambda: agglo.divide(TABLE, k=9),
        lambda: agglo.cluster(
            ["cat" * (1 + row % 5) + " dog" + "s" * (row % 7) for row in range(40)]
        ),
    ],
)
def test_a_subtree_is_a_whole_result_of_its_own_rows(build, tmp_path):
    tree = build()
    node = max(tree.children(tree.root))
    rows, branch = np.sort(tree.members(node)), tree.subtree(node)
    assert rows[branch.leaves].tolist() == tree.members(node).tolist()
    assert all(
        branch.cophenetic(i, i + 1) == tree.cophenetic(rows[i], rows[i + 1])
        for i in range(len(rows) - 1)
    )
    clusters = branch.cut(2)
    assert clusters.to_frame().index.equals(tree.cut(2).to_frame().index[rows])
    assert agglo.describe(clusters)["size"].sum() == len(rows)
    agglo.save(clusters, tmp_path / "t.agglo")
    loaded = agglo.load(tmp_path / "t.agglo")
    assert loaded.to_frame()["cluster"].to_dict() == clusters.to_frame()["cluster"].to_dict()
    assert loaded.origin.rows is None or loaded.origin.rows.shape[0] == len(rows)


@pytest.mark.parametrize("options", [{"text": "said"}, {"metric": "gower"}])
def test_a_saved_subtree_has_no_word_of_the_other_rows(options, tmp_path):
    table = pd.DataFrame(
        {"said": ["cat purrs", "cat hunts", "secret deal", "secret"], "x": [0, 1, 50, 52]}
    )
    tree = agglo.cluster(table, **options)
    (node,) = (child for child in tree.children(tree.root) if 0 in tree.members(child))
    agglo.save(tree.subtree(node).cut(2), tmp_path / "t.agglo")
    assert b"secret" not in zipfile.Path(tmp_path / "t.agglo", "agglo.json").read_bytes()
    for clusters in (tree.subtree(node).cut(2), agglo.load(tmp_path / "t.agglo")):
        assert agglo.assign(clusters, table[:2]).tolist() == [0, 1]


def test_a_subtree_keeps_the_scale_and_its_edges():
    tree = agglo.cluster(TABLE, linkage="single")
    branch = tree.subtree(max(tree.children(tree.root)))
    scaled = ((TABLE - TABLE.mean()) / TABLE.std()).loc[list(branch.names)].to_numpy()
    gaps = scaled[branch.edges[:, 0]] - scaled[branch.edges[:, 1]]
    np.testing.assert_allclose(np.linalg.norm(gaps, axis=1), branch.heights)
    assert (tree.subtree(5).n, tree.subtree(5).names) == (1, ("r5",))


@pytest.mark.parametrize("linkage", ["average", "centroid"])
def test_any_rows_join_at_the_heights_that_they_did(linkage):
    tree, rows = agglo.cluster(ROWS, linkage=linkage), np.arange(1, 40, 3)
    expected = squareform(tree.cophenetic())[np.ix_(rows, rows)]
    np.testing.assert_array_equal(squareform(restricted(tree, rows).cophenetic()), expected)


def test_ordering_by_values_puts_the_lower_mean_first():
    tree = agglo.cluster(GAPPED)
    ordered = tree.reordered(by="y")
    for node in range(tree.n, tree.root + 1):
        left, right = (GAPPED["y"].iloc[ordered.members(c)].mean() for c in ordered.children(node))
        assert left <= right
    for same in (GAPPED["y"][::-1], GAPPED["y"].to_numpy(), GAPPED["y"].to_dict()):
        assert tree.reordered(same).leaves.tolist() == ordered.leaves.tolist()
    np.testing.assert_array_equal(ordered.cophenetic(), tree.cophenetic())
    assert agglo.cluster([0, 1, 9]).reordered(by=list("cba")).leaves.tolist() == [2, 1, 0]
    with refused("by=", "3 values", "40 rows"):
        tree.reordered(by=[1, 2, 3])


@pytest.mark.parametrize("most", [1, 2, 7, 40])
@pytest.mark.parametrize("height", [None, 1.5])
def test_a_cut_by_size_splits_no_more_than_it_must(most, height):
    tree = agglo.cluster(ROWS, linkage="average")

    def split(node):
        is_low = node < tree.n or tree.heights[node - tree.n] <= (height or np.inf)
        if len(tree.members(node)) <= most and is_low:
            return {frozenset(tree.members(node))}
        return set().union(*map(split, tree.children(node)))

    clusters = tree.cut(height=height, max_size=most)
    assert {frozenset(clusters.members(i)) for i in range(clusters.k)} == split(tree.root)


def test_a_cut_by_size_refuses_what_could_break_it():
    with refused("k=", "max_size="):
        agglo.cluster(ROWS).cut(3, max_size=5)
    with refused("stops at groups", "max_size="):
        agglo.divide(ROWS, k=2).cut(max_size=5)
    assert agglo.cluster(distances=[1, np.inf, np.inf]).cut(max_size=3).labels.tolist() == [0, 0, 1]

"""Short ways to say what a result should be."""

import re

import numpy as np
import pytest

import agglo


def groups(clusters):
    """The rows of each cluster, ordered by first row."""
    return sorted(np.flatnonzero(clusters.labels == label).tolist() for label in range(clusters.k))


def members(merges):
    """The leaves under each merge."""
    nodes = [frozenset([leaf]) for leaf in range(len(merges) + 1)]
    for left, right in np.asarray(merges)[:, :2].astype(int):
        nodes.append(nodes[left] | nodes[right])
    return nodes[len(merges) + 1 :]


def assert_heights(tree, expected):
    """To the six decimals that examples are given in."""
    np.testing.assert_allclose(tree.heights, expected, rtol=0, atol=6e-7)


def refused(*parts):
    """Expects an InputError whose message holds these, in this order."""
    return pytest.raises(agglo.InputError, match=".*".join(map(re.escape, parts)))


def from_r(tree):
    """An R `hclust` result as a SciPy linkage matrix."""
    merge = np.array(tree["merge"])
    merges = np.where(merge < 0, -merge - 1, len(merge) + merge)
    return np.column_stack([merges, tree["height"], [len(rows) for rows in members(merges)]])

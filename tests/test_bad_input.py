"""Each refusal names the place, and leaves the input as it was."""

import numpy as np
import pytest
from scipy import sparse
from support.checks import refused

import agglo
from agglo.core.runtime import machine

ROWS = [[0.0, 1], [2, 5], [7, 3]]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"data": []}, ["empty"]),
        ({"data": np.empty((3, 0))}, ["no columns"]),
        ({"data": [[1, 2], [3]]}, ["row 1 has 1 value"]),
        ({"data": [[1, 2], [3, "x"]]}, ["row 1, column 1", '"x"']),
        ({"data": [[1, None], [3, 4]]}, ["row 0, column 1"]),
        ({"data": np.zeros((2, 2, 2))}, ["shape (2, 2, 2)"]),
        ({"data": np.ones((2, 2), complex)}, ["complex"]),
        ({"data": np.ma.masked_equal(ROWS, 5)}, ["row 1, column 1"]),
        ({"data": sparse.csr_array([[0, 1], [np.inf, 0]])}, ["row 1, column 0"]),
        ({"data": "table.csv"}, ["str"]),
        ({}, ["exactly one"]),
        ({"data": ROWS, "distances": [1]}, ["exactly one"]),
        ({"distances": [1, -2, 3]}, ["(0, 2)", "negative"]),
        ({"distances": [1, np.nan, 3]}, ["(0, 2)", "finite"]),
        ({"distances": [1, 2]}, ["2 values"]),
        ({"distances": ROWS}, ["(3, 2)"]),
        ({"distances": [1], "metric": "cosine"}, ["metric="]),
        ({"similarities": [[1, 2], [2, 1]]}, ["(0, 1)", "2.0", "over 1"]),
        ({"similarities": [[0, 0.5], [0.5, 0]]}, ["(0, 0)", "distances="]),
        ({"data": ROWS, "linkage": "wart"}, ['Did you mean "ward"']),
        ({"data": ROWS, "metric": "cosin"}, ['Did you mean "cosine"']),
        ({"data": ROWS, "scale": "z"}, ["standard"]),
        ({"data": ROWS, "linkage": "ward", "metric": "cosine"}, ['scale="unit"']),
        ({"data": ROWS, "linkage": "centroid", "metric": "cosine"}, ['linkage="average"']),
        ({"data": ROWS, "beta": 0.1}, ["flexible"]),
        ({"data": ROWS, "linkage": "flexible", "beta": 2}, ["beta=2"]),
        ({"data": ROWS, "linkage": "flexible", "weights": [1, 2, 1]}, ["weights="]),
        ({"data": ROWS, "weights": [1, 0, 1]}, ["row 1"]),
        ({"data": ROWS, "weights": [1, 1]}, ["3 rows"]),
        ({"data": ROWS, "threads": 0}, ["threads=0"]),
        ({"data": ROWS, "ignore": ["a"]}, ["ignore=", "an array"]),
        ({"data": ROWS, "connectivity": np.eye(2)}, ["(2, 2)", "3 rows"]),
        ({"data": ROWS, "metric": lambda x, y: -1}, ["rows 0 and 1"]),
        ({"data": ROWS, "metric": lambda x, y: 1e308, "linkage": "flexible"}, ["under 1e+100"]),
        ({"data": [[0, 0], [95, 0]], "metric": "haversine"}, ["row 1, column 0", "latitude"]),
        ({"data": sparse.csr_array(ROWS), "scale": "standard"}, ["sparse"]),
        ({"data": [[1e300], [-1e300], [1.7e308], [-1.7e308]]}, ["too large"]),
    ],
)
def test_cluster_refuses(options, said):
    with refused(*said):
        agglo.cluster(**options)


@pytest.mark.parametrize(
    ("cut", "said"),
    [
        ({"k": 0}, "from 1 to 3"),
        ({"k": 4}, "from 1 to 3"),
        ({"k": 1.5}, "whole number"),
        ({"k": "best"}, '"best"'),
        ({"k": 2, "height": 1}, "only one"),
        ({"height": -1}, "height=-1"),
        ({"height": np.nan}, "height=nan"),
        ({"similarity": 0.5}, "cosine"),
        ({"k": 2, "min_size": 0}, "min_size=0"),
    ],
)
def test_cut_refuses(cut, said):
    with refused(said):
        agglo.cluster(ROWS).cut(**cut)


@pytest.mark.parametrize(
    "options",
    [{"linkage": "flexible"}, {"linkage": "group-average", "metric": "cityblock"}],
)
def test_only_what_needs_the_matrix_refuses_a_size(options, monkeypatch):
    monkeypatch.setattr(machine, "usable_memory", lambda: 1e8)
    rows = np.random.default_rng(0).random((6000, 2))
    with refused("0.1 GB", "6,000 rows", "about 4,472 rows"):
        agglo.cluster(rows, **options)
    assert agglo.cluster(rows, linkage="average").n == 6000


@pytest.mark.parametrize("n", [20, 2100])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_input_is_never_modified(n, dtype):
    rows = np.random.default_rng(0).random((n, 3)).astype(dtype)
    rows.setflags(write=False)
    for options in ({}, {"metric": "correlation"}, {"scale": "unit"}, {"scale": "robust"}):
        assert agglo.cluster(rows, **options).n == n


def test_a_tree_does_not_follow_later_changes_to_the_input():
    rows = np.array([[0], [1], [10], [11]], np.float32)
    clusters = agglo.cluster(rows).cut(2)
    rows[:] = rows[::-1].copy()
    assert agglo.assign(clusters, [[0.5]]).tolist() == [0]


@pytest.mark.parametrize(
    ("keyword", "theirs", "ours"),
    [
        ("metric", "Pearson", "correlation"),
        ("metric", "bray", "braycurtis"),
        ("linkage", "UPGMA", "average"),
        ("linkage", "mcquitty", "weighted"),
    ],
)
def test_a_name_from_r_gets_ours(keyword, theirs, ours):
    with refused(theirs, f'{keyword}="{ours}"'):
        agglo.cluster([[0, 1], [2, 5]], **{keyword: theirs})

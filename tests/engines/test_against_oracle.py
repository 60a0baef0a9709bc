"""Each engine in turn, builds the oracle's tree: the same merges, ties included."""

import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.spatial.distance import pdist, squareform
from support import shapes
from support.forcing import cluster_with, needs_sieve
from support.oracle import ON_DISTANCES, assert_same_tree, oracle

import agglo

GEOMETRIC = ["ward", "centroid", "median"]
ON_PAIRS = ["single", "complete", "average", "weighted"]
ON_MOMENTS = ["single", "average", "weighted"]
LINEAR = ["sqeuclidean", "cosine", "correlation"]
OTHERS = ["cityblock", "chebyshev", "minkowski", "hamming", "jaccard", "canberra"]


def engines_for(linkage, metric):
    engines = ["textbook", "small", "numpy", "matrix"]
    squares = metric == "euclidean" or metric in LINEAR
    if linkage in [*ON_PAIRS, "ward"]:
        engines += ["pairs", "sparse"] + ["gram"] * squares
    if metric in LINEAR:
        engines += ["gemm"] * (linkage in [*ON_MOMENTS, "group-average"])
    elif metric == "euclidean":
        engines += ["gemm"] * (linkage in ["single", *GEOMETRIC])
    if linkage in ("single", "average", "ward") and metric in (
        "sqeuclidean",
        "cosine",
        "euclidean",
    ):
        engines += ["inverted"] * (metric != "euclidean" or linkage != "average")
    engines += ["prim"] * (squares and linkage == "single")
    if squares and linkage in ON_PAIRS + GEOMETRIC:
        engines.append("kdtree")
    return engines


def check_every_engine(rows, linkage, metric, weights, list_length, engines=None):
    expected, edges = oracle(rows, linkage, metric, weights)
    options = {"p": 3} if metric == "minkowski" else {}
    has_blank = metric in ("cosine", "correlation") and any(
        "distance 1" in note for note in agglo.cluster(rows, metric=metric).notes
    )
    for engine in engines or engines_for(linkage, metric):
        if engine == "kdtree" and linkage == "complete" and has_blank:
            continue
        tree = cluster_with(
            engine, rows, list_length, linkage=linkage, metric=metric, weights=weights, **options
        )
        try:
            assert_same_tree(tree, expected)
            if linkage == "single":
                np.testing.assert_array_equal(tree.edges, edges)
        except AssertionError as error:
            error.add_note(f"engine: {engine}")
            raise


@st.composite
def problems(draw, makers, weighted=True):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.sampled_from([1, 2, 3, 5, 8, 13, 17, 24, 24]))
    rows = draw(st.sampled_from(makers))(rng, n, draw(st.sampled_from([1, 2, 3, 5, 24])))
    weights = {
        "none": None,
        "whole": rng.integers(1, 5, size=n),
        "any": np.exp(rng.normal(size=n) * 2),
    }[draw(st.sampled_from(["none", "whole", "any"] if weighted else ["none"]))]
    return rows, weights, draw(st.sampled_from([1, 2, 4]))


@pytest.mark.parametrize("linkage", ON_DISTANCES)
@pytest.mark.parametrize("shape", shapes.ANY_METRIC + shapes.EXTREME, ids=lambda f: f.__name__)
@given(data=st.data())
def test_euclidean(linkage, shape, data):
    rows, weights, length = data.draw(problems([shape], linkage != "flexible"))
    check_every_engine(rows, linkage, "euclidean", weights, length)


@pytest.mark.parametrize("linkage", [name for name in ON_DISTANCES if name not in GEOMETRIC])
@pytest.mark.parametrize("metric", LINEAR + OTHERS)
@given(data=st.data())
def test_other_metrics(linkage, metric, data):
    makers = shapes.ANY_METRIC + [shapes.huge, shapes.tiny] * (metric != "sqeuclidean")
    makers += [shapes.offset, shapes.outlier] * (metric not in ("cosine", "canberra"))
    rows, weights, length = data.draw(problems(makers, linkage != "flexible"))
    check_every_engine(rows, linkage, metric, weights, length)


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize("metric", ["spearman", "abs-correlation", "abs-spearman"])
@given(data=st.data())
def test_ranks_and_correlations_without_signs(linkage, metric, data):
    rows, weights, length = data.draw(problems([*shapes.ANY_METRIC, shapes.huge, shapes.tiny]))
    engines = ["textbook", "small", "numpy", "matrix", "pairs"]
    engines += ["gemm"] * (metric == "spearman" and linkage != "complete")
    check_every_engine(rows, linkage, metric, weights, length, engines)


@pytest.mark.parametrize("linkage", ON_DISTANCES)
@given(data=st.data(), square=st.booleans(), size=st.sampled_from([1, 2.0**600, 2.0**-600]))
def test_given_distances(linkage, data, square, size):
    rows, weights, length = data.draw(problems(shapes.ANY_METRIC, linkage != "flexible"))
    expected, _ = oracle(rows, linkage, "euclidean", weights)
    expected[:, 2] *= size
    matrix = pdist(rows) * size
    matrix = squareform(matrix) if square or len(rows) == 1 else matrix
    for engine in ["textbook", "small", "matrix"] + ["pairs"] * (linkage in [*ON_PAIRS, "ward"]):
        tree = cluster_with(
            engine, None, length, distances=matrix, linkage=linkage, weights=weights
        )
        assert_same_tree(tree, expected)


@needs_sieve
@pytest.mark.parametrize(
    ("linkage", "metric"),
    [("single", "euclidean"), ("ward", "euclidean"), *itertools.product(ON_MOMENTS, LINEAR)],
)
@given(data=st.data())
def test_the_sieve(linkage, metric, data):
    makers = shapes.ANY_METRIC + shapes.EXTREME * (metric == "euclidean")
    for shape in makers:
        rows, weights, length = data.draw(problems([shape]))
        check_every_engine(rows, linkage, metric, weights, length, ["sieve", "axes"])

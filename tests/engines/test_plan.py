"""What the plan picks, and that a new row or a new source needs nothing more than the docs say."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse
from support.oracle import assert_same_tree

import agglo
from agglo import build
from agglo.core.runtime.job import Job
from agglo.distances import Tiling
from agglo.engines.merges import build_merges
from agglo.engines.plan import Algorithm, Route, SpaceKind, plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.prepare.options import Selection, checked_options
from agglo.rules import linkages, metrics
from agglo.rules.linkages import LINKAGES, Linkage
from agglo.tree.tree import tree_of

RNG = np.random.default_rng(0)


def problem(rows, linkage, metric):
    options = checked_options(linkage, metric, None, None, None)
    return build.prepare(rows, None, None, options, Selection()).problem()


@pytest.mark.parametrize(
    ("shape", "linkage", "metric", "expected"),
    [
        ((500, 8), "ward", "euclidean", "SMALL MATRIX COLUMNS"),
        ((1500, 30), "average", "euclidean", "MATRIX MATRIX GRAM"),
        ((5000, 8), "single", "euclidean", "ROWS PRIM DENSE"),
        ((9000, 2), "single", "euclidean", "KDTREE BORUVKA DENSE MOMENTS"),
        ((9000, 2), "complete", "haversine", "KDTREE NN_CHAIN DENSE BOUNDED"),
        ((9000, 9), "average", "cosine", "GEMM NN_CHAIN DENSE MOMENTS"),
        ((9000, 9), "centroid", "euclidean", "GEMM HEAP DENSE MOMENTS"),
        ((9000, 9), "average", "cityblock", "PAIRS NN_CHAIN DENSE MEMBERS"),
        ((9000, 9), "average", "canberra", "MATRIX MATRIX NUMPY"),
        ((2100, 2000), "ward", "euclidean", "MATRIX MATRIX GRAM"),
        ((9000, 9), "average", "jaccard", "PAIRS NN_CHAIN BITS MEMBERS"),
        ((9000, 9), "flexible", "cosine", "MATRIX MATRIX DENSE"),
    ],
)
def test_the_usual_plans(shape, linkage, metric, expected):
    found = plan(problem(RNG.random(shape), linkage, metric))
    parts = found.route, found.algorithm, found.tiling, found.space
    assert " ".join(part.name for part in parts if part) == expected


@pytest.mark.parametrize(
    ("linkage", "shared", "expected"),
    [
        ("ward", 0, (Route.INVERTED, SpaceKind.SUMS)),
        ("ward", 9, (Route.PAIRS, SpaceKind.MEMBERS)),
        ("complete", 0, (Route.PAIRS, SpaceKind.MEMBERS)),
    ],
)
def test_sparse_rows_need_no_matrix(linkage, shared, expected):
    rows = sparse.hstack([sparse.eye_array(9000), np.ones((9000, shared))], format="csr")
    found = plan(problem(rows, linkage, "euclidean"))
    assert (found.route, found.space, found.tiling) == (*expected, Tiling.SPARSE)


@pytest.mark.parametrize(
    ("groups", "apart", "route"), [(50, 1e5, "KDTREE"), (50, 4, "GEMM"), (2, 1e5, "GEMM")]
)
def test_many_tight_far_groups_go_to_the_kdtree(groups, apart, route):
    rows = apart * RNG.normal(size=(groups, 20))[RNG.integers(groups, size=9000)]
    rows += RNG.normal(size=rows.shape)
    assert plan(problem(rows, "ward", "euclidean")).route.name == route


@pytest.mark.parametrize("linkage", ["ward", "single", "average"])
def test_rows_with_fewer_dimensions_than_columns_go_to_the_kdtree(linkage):
    rows = np.sin(RNG.normal(size=(9000, 2)) @ RNG.normal(size=(2, 12)))
    assert plan(problem(rows, linkage, "euclidean")).route is Route.KDTREE
    assert plan(problem(RNG.permuted(rows, axis=0), linkage, "euclidean")).route is not Route.KDTREE


def test_near_copies_do_not_hide_that_the_rows_have_many_dimensions():
    rows = np.repeat(RNG.normal(size=(1500, 24)), 20, axis=0) + RNG.normal(size=(30_000, 24)) / 9
    assert plan(problem(rows, "ward", "euclidean")).route is Route.GEMM


@pytest.mark.parametrize("width", [2, 9])
def test_a_linkage_that_allows_nothing_runs_on_the_matrix(width):
    usual = problem(RNG.random((2100, width)), "average", "cosine")
    bare = usual._replace(linkage=Linkage("new", linkages.AVERAGE))
    found = plan(bare)
    assert (found.route, found.algorithm, found.pools) == (Route.MATRIX, Algorithm.MATRIX, False)
    with Job() as job:
        assert_same_tree(tree_of(bare, job), tree_of(usual, job).to_scipy())


def test_a_code_without_a_formula_gives_no_value():
    lone = (1.0, 0.0, 0.0)
    for code in [row.code for row in LINKAGES.values()]:
        assert np.isfinite(linkages.updated(code, 0.0, 2.0, 3.0, 1.0, lone, lone, lone))
    assert np.isnan(linkages.updated(40, 0.0, 2.0, 3.0, 1.0, lone, lone, lone))
    assert np.isnan(metrics.accumulate(40, 0.0, 1.0, 2.0, 2.0))
    assert np.isnan(metrics.finish(40, 1.0, 0.0, 2.0))


@dataclass(frozen=True)
class OnALine:
    """A source that is neither points nor a matrix."""

    at: np.ndarray
    exponent, metric, traits, tiling, width = 0, None, metrics.Formula(), Tiling.NUMPY, 0

    def __len__(self):
        return len(self.at)

    def squared_for(self, linkage):
        return self

    def block(self, rows, columns):
        return np.abs(self.at[rows, None] - self.at[columns])

    def condensed(self, job):
        every = np.arange(len(self))
        return self.block(every, every)[np.triu_indices(len(self), 1)]


@pytest.mark.parametrize("route", [Route.SMALL, Route.MATRIX, Route.PAIRS])
@pytest.mark.parametrize("linkage", ["single", "average"])
def test_a_new_kind_of_source(route, linkage):
    at = RNG.random(200)
    new = Problem(OnALine(at), LINKAGES[linkage])
    with Job() as job:
        tree = agglo.Tree(*build_merges(new, Run(plan(new, route), job))[:4])
    assert_same_tree(tree, agglo.linkage(at[:, None], linkage))

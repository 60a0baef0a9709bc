"""Past the oracle's reach, engines and thread counts are held against each other."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from support import shapes
from support.forcing import cluster_with, needs_sieve
from support.oracle import ON_DISTANCES, assert_same_tree

import agglo
from agglo.core.runtime.job import Job
from agglo.engines.plan import USUAL, Route, Sizes, plan
from agglo.engines.problem import Problem
from agglo.engines.scans.gemm import axes
from agglo.engines.scans.pairs import PairScan
from agglo.rules.linkages import LINKAGES

SHAPES = [shapes.noise, shapes.grid, shapes.duplicates, shapes.hub, shapes.growing_gaps]
SHAPES += [shapes.outlier, shapes.tight_and_far]


@pytest.mark.parametrize("linkage", ON_DISTANCES)
@pytest.mark.parametrize("shape", [shapes.noise, shapes.decimal_grid], ids=lambda f: f.__name__)
def test_loading_compiled_code_changes_no_bit(linkage, shape):
    rows = shape(np.random.default_rng(0), 120, 7)
    plain, compiled = (cluster_with(name, rows, linkage=linkage) for name in ("textbook", "small"))
    assert np.array_equal(plain.to_scipy(), compiled.to_scipy())


@pytest.mark.parametrize("linkage", [name for name in ON_DISTANCES if name != "flexible"])
@pytest.mark.parametrize("width", [2, 9, 30])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda f: f.__name__)
def test_the_chosen_engine_agrees_with_the_matrix_on_any_threads(linkage, width, shape):
    rows = shape(np.random.default_rng(width), USUAL.matrix_rows + 100, width)
    # Group-average leaves the matrix only under a metric that follows from moments.
    options = {"linkage": linkage, "metric": "sqeuclidean" if linkage == "group-average" else None}
    one, two = (agglo.cluster(rows, threads=threads, **options) for threads in (1, 2))
    assert plan(Problem(one.origin.source, LINKAGES[linkage])).route is not Route.MATRIX
    assert np.array_equal(one.to_scipy(), two.to_scipy())
    assert_same_tree(two, cluster_with("matrix", rows, **options).to_scipy(), 1e-8)


@pytest.mark.parametrize("engine", ["kdtree", "gemm"])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda f: f.__name__)
def test_boruvka_agrees_with_prim(engine, shape):
    rows = shape(np.random.default_rng(0), 2100, 5)
    expected = cluster_with("prim", rows, linkage="single").to_scipy()
    assert_same_tree(cluster_with(engine, rows, linkage="single"), expected)


def two_valued(rng, n, width):
    """Every code is at an end of its range, where sums of byte products are largest."""
    return np.sign(rng.normal(size=(n, 1)) + rng.normal(size=(n, width)) / 4)


def one_loud_column(rng, n, width):
    """All but one of a row's codes are zero, so bytes tell nothing about its neighbours."""
    return shapes.noise(rng, n, width) + 1e3 * (np.arange(width) == rng.integers(9, size=(n, 1)))


def leading_axes(rng, n, width):
    """As real vectors are: most of the variance lies in a few slanted directions."""
    turn = np.linalg.qr(rng.normal(size=(width, width)))[0]
    return rng.normal(size=(n, width)) / np.arange(1, width + 1) @ turn


@needs_sieve
@pytest.mark.parametrize("linkage", ["single", "ward"])
@pytest.mark.parametrize("width", [37, 389])
@pytest.mark.parametrize(
    "shape", [two_valued, one_loud_column, leading_axes, *SHAPES], ids=lambda f: f.__name__
)
def test_the_sieve_loses_no_neighbour_in_wide_rows(linkage, width, shape):
    rows = shape(np.random.default_rng(width), 900, width)
    plain = cluster_with("gemm", rows, linkage=linkage).to_scipy()
    for count in (0, 8, width - 1):
        assert_same_tree(cluster_with("sieve", rows, sizes={"axes": count}, linkage=linkage), plain)


def test_the_sieve_takes_axes_only_where_they_lead():
    rng, sizes = np.random.default_rng(0), Sizes(list_length=16)
    real, noise = (make(rng, 20_000, 256).astype("f4") for make in (leading_axes, shapes.noise))
    found = axes.leading_axes(real, sizes)
    assert 0 < len(found) <= 128
    assert 0.999 < np.linalg.norm(found.astype(float), 2) < 1
    assert not len(axes.leading_axes(noise, sizes))


@pytest.mark.parametrize(
    ("linkage", "other"), [("single", "matrix"), ("complete", "matrix"), ("average", "gemm")]
)
def test_rows_that_tie_at_zero_without_being_equal(linkage, other):
    """Moments take a mean under 1e-15 for zero; the matrix does that to each pair in the mean."""
    rows = shapes.growing_gaps(np.random.default_rng(0), 1500, 2) * 1e4 + [1, 1]
    options = {"linkage": linkage, "metric": "cosine"}
    expected = cluster_with(other, rows, **options)
    assert (expected.heights == 0).sum() > 1000
    assert_same_tree(cluster_with("kdtree", rows, **options), expected.to_scipy(), 1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_a_mapped_matrix_is_only_read(dtype, form, tmp_path):
    cells = pdist(np.random.default_rng(0).random((300, 3))).astype(dtype)
    np.save(tmp_path / "d.npy", form(cells))
    expected = agglo.cluster(distances=cells.astype(float)).to_scipy()
    tree = cluster_with("pairs", None, 4, distances=np.load(tmp_path / "d.npy", mmap_mode="r"))
    assert_same_tree(tree, expected)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
def test_sparse_rows_agree_with_dense(linkage):
    rng = np.random.default_rng(0)
    rows = rng.random((2200, 60)) * (rng.random((2200, 60)) < 0.15)
    options = {"linkage": linkage, "metric": "euclidean" if linkage == "ward" else "cosine"}
    expected = agglo.cluster(rows, **options).to_scipy()
    assert_same_tree(agglo.cluster(sparse.csr_array(rows), **options), expected)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "weighted"])
@pytest.mark.parametrize("metric", ["gower", "correlation"])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_compiled_gap_metrics_agree_with_their_definitions(linkage, metric, gaps):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.integers(4, size=(60, 6)) / 10).mask(rng.random((60, 6)) < gaps)
    if metric == "gower":
        scaled = (table / (table.max() - table.min())).to_numpy()
        square = np.ma.masked_invalid(np.abs(scaled[:, None] - scaled)).mean(axis=2).filled(1)
    else:
        square = (1 - table.T.corr()).fillna(1).to_numpy(copy=True)
        square[square < 1e-15] = 0
    np.fill_diagonal(square, 0)
    expected = agglo.cluster(distances=square, linkage=linkage).to_scipy()
    for engine in ("textbook", "matrix", "pairs"):
        assert_same_tree(cluster_with(engine, table, 2, linkage=linkage, metric=metric), expected)


def test_the_main_job_runs_on_products_and_is_exact(shared_data):
    rows = np.load(shared_data / "reuters" / "reuters_minilm.npy")[:4000]
    tree = agglo.cluster(rows, metric="cosine")
    assert plan(Problem(tree.origin.source, LINKAGES["average"])).route is Route.GEMM
    assert_same_tree(tree, cluster_with("matrix", rows, metric="cosine").to_scipy())


@pytest.mark.parametrize("shape", SHAPES, ids=lambda f: f.__name__)
def test_wide_rows_with_gaps_by_products_and_by_differences(shape):
    rng = np.random.default_rng(0)
    rows = shape(rng, 40, 80)
    table = pd.DataFrame(rows).mask(rng.random(rows.shape) < rng.random((40, 1)) ** 4)
    points = agglo.cluster(table, metric="correlation").origin.source
    expected = points.block(np.arange(len(points)), np.arange(len(points)))
    assert np.allclose(squareform(points.condensed(Job())), expected, 1e-12, 0)


@pytest.mark.parametrize(
    ("linkage", "metric"),
    [
        ("ward", "euclidean"),
        ("average", "cosine"),
        ("average", "sqeuclidean"),
        ("single", "cosine"),
    ],
)
@pytest.mark.parametrize("terms", [40, 900, 9000])
@pytest.mark.parametrize("cells", [[1], [1, 2, 3], np.linspace(-1, 2, 997)], ids=len)
def test_the_inverted_index_agrees_with_the_matrix(linkage, metric, terms, cells):
    """Most rows share no column, some are blank, and with few values most distances tie."""
    rng = np.random.default_rng(terms)
    places = rng.integers(900, size=2700), rng.zipf(1.1, 2700) % terms
    rows = sparse.coo_array((rng.choice(cells, 2700), places), (900, terms)).tocsr()
    options = {"linkage": linkage, "metric": metric}
    expected = cluster_with("matrix", rows, **options).to_scipy()
    for length in (1, 8):
        assert_same_tree(cluster_with("inverted", rows, length, **options), expected, 1e-8)


@pytest.mark.parametrize("linkage", ["ward", "weighted"])
def test_merging_in_rounds_changes_no_bit_on_any_threads(linkage):
    rows = shapes.duplicates(np.random.default_rng(0), 6000, 12)
    rows[:4000] += shapes.noise(np.random.default_rng(1), 4000, 12)
    options = {"linkage": linkage, "metric": "euclidean" if linkage == "ward" else "cosine"}
    trees = []
    for threads in (1, 4):
        with Job(threads):
            trees.append(cluster_with(None, rows, sizes={"round_clusters": 16}, **options))
    assert np.array_equal(trees[0].to_scipy(), trees[1].to_scipy())
    assert_same_tree(trees[0], agglo.cluster(rows, **options).to_scipy(), 1e-12)


@pytest.mark.parametrize("engine", ["numpy", "matrix", "pairs"])
@pytest.mark.parametrize("share", [0.001, 0.02, 0.25])
def test_correlations_from_products_are_those_over_the_shared_columns(engine, share):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(150, 30)) + 1e3 * rng.normal(size=(150, 1))
    rows[:20], rows[20:40, 0] = rows[0] + rng.normal(size=(20, 30)) / 1e3, 1e4
    table = pd.DataFrame(np.where(rng.random(rows.shape) < share, np.nan, rows))
    expected = (1 - (table - rows[:, 1:2]).T.corr().fillna(0)).to_numpy().clip(0)
    tree = cluster_with(engine, table, 4, metric="correlation")
    assert_same_tree(tree, agglo.linkage(squareform(expected, checks=False), "average"), 1e-7)


@pytest.mark.parametrize("engine", ["numpy", "matrix", "pairs"])
@pytest.mark.parametrize("kind", [bool, np.uint8, float])
def test_jaccard_counts_the_bits_of_every_word(engine, kind):
    rows = np.random.default_rng(0).random((150, 200)) < 0.1
    rows[7] = rows[3] = False
    tree = cluster_with(engine, rows.astype(kind), metric="jaccard")
    assert_same_tree(tree, agglo.cluster(distances=pdist(rows, "jaccard")).to_scipy())


@pytest.mark.parametrize("linkage", ["single", "average", "group-average", "graph"])
@pytest.mark.parametrize("zero", [slice(0, None, 3), slice(1, 40), slice(5, None)], ids=str)
@pytest.mark.parametrize("length", [None, 1, 3])
def test_zero_rows_under_cosine_need_no_scan(linkage, zero, length):
    rows = np.random.default_rng(0).integers(-1, 2, (200, 9)).astype(float)
    rows[zero], options = 0, {"linkage": linkage, "metric": "cosine"}
    options["weights"] = 1 + np.arange(200) % 3
    expected = cluster_with("small", rows, **options).to_scipy()
    assert_same_tree(cluster_with("gemm", rows, length, **options), expected)


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_sparse_rows_of_many_lengths_find_their_slightest_strangers(linkage):
    rng = np.random.default_rng(0)
    rows = (rng.random((500, 900)) < 0.003) * rng.lognormal(size=(500, 1))
    options = {"linkage": linkage, "metric": "euclidean"}
    expected = cluster_with("matrix", rows, **options).to_scipy()
    assert_same_tree(cluster_with("inverted", rows, **options), expected)


@pytest.mark.parametrize("length", [None, 1])
def test_a_line_of_rows_that_tie_at_zero_is_taken_in_row_by_row(length):
    rows = np.column_stack([1e9 + 1e3 * np.random.default_rng(0).permutation(590), np.ones(590)])
    rows[::50, 1] = 1e8 * np.arange(12)
    expected = cluster_with("small", rows, metric="cosine").to_scipy()
    assert_same_tree(cluster_with("kdtree", rows, length, metric="cosine"), expected)


def test_bits_stay_bytes_and_serve_as_floats_do(tmp_path):
    rows = np.random.default_rng(0).random((150, 200)) < 0.1
    bits, floats = (agglo.cluster(own, metric="jaccard").cut(4) for own in (rows, 1.0 * rows))
    assert bits.origin.rows.itemsize == 1
    agglo.save(bits, tmp_path / "t.agglo")
    for clusters in (bits, agglo.load(tmp_path / "t.agglo")):
        assert np.array_equal(agglo.assign(clusters, ~rows), agglo.assign(floats, ~rows))
        assert agglo.describe(clusters).equals(agglo.describe(floats))
        assert str(agglo.stability(clusters, runs=3)) == str(agglo.stability(floats, runs=3))
    assert str(agglo.support(bits.tree, runs=5)) == str(agglo.support(floats.tree, runs=5))


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward", "centroid"])
def test_the_kdtree_takes_its_widest_rows(linkage):
    rows = shapes.tight_and_far(np.random.default_rng(0), 300, USUAL.searched_columns)
    expected = cluster_with("matrix", rows, linkage=linkage).to_scipy()
    assert_same_tree(cluster_with("kdtree", rows, linkage=linkage), expected)


@pytest.mark.parametrize("linkage", ["complete", "average", "weighted", "ward"])
@pytest.mark.parametrize("shape", [shapes.noise, shapes.grid], ids=lambda f: f.__name__)
def test_renewing_all_lists_and_an_early_handover_spare_scans(linkage, shape, monkeypatch):
    rows, scans, refill = shape(np.random.default_rng(0), 2000, 30), [], PairScan.refill
    monkeypatch.setattr(PairScan, "refill", lambda *given: scans.append(refill(*given)))
    expected, counts = cluster_with("matrix", rows, linkage=linkage).to_scipy(), []
    for share, early in ((1, 1), (0.2, 1), (0.2, 20)):
        sizes = {"list_length": 4, "tile_side": 128, "handover": 100}
        sizes |= {"full_rescan_share": share, "early_handover": early}
        assert_same_tree(cluster_with("gram", rows, sizes=sizes, linkage=linkage), expected)
        counts.append(len(scans))
        scans.clear()
    assert counts[0] >= counts[1] > counts[2]


@pytest.mark.parametrize("gaps", [1, 40, 1500, 6000])
@pytest.mark.parametrize("engine", ["pairs", "matrix"])
@pytest.mark.parametrize("metric", ["correlation", "abs-correlation"])
def test_correlation_with_few_gaps_or_many_is_that_of_pandas(gaps, engine, metric):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(30, 40))[rng.integers(30, size=700)] * rng.choice([-1, 1], (700, 1))
    rows += rng.normal(size=rows.shape) * 10.0 ** rng.integers(-3, 1, (700, 1))
    rows.flat[rng.choice(rows.size, gaps, False)] = np.nan
    r = pd.DataFrame(rows.T).corr().to_numpy()
    expected = squareform(1 - (r if metric == "correlation" else abs(r)), checks=False)
    tree = cluster_with(engine, pd.DataFrame(rows), metric=metric)
    assert_same_tree(tree, agglo.cluster(distances=expected).to_scipy(), 1e-7)


@pytest.mark.parametrize("gaps", [0, 1, 40, 900])
@pytest.mark.parametrize("metric", ["spearman", "abs-spearman"])
def test_spearman_ranks_each_pair_on_the_columns_that_it_shares(gaps, metric):
    rng = np.random.default_rng(gaps)
    rows = rng.normal(size=(150, 25)).round(1)
    rows[7], rows[8] = 3.0, -np.exp(rows[9])
    rows.flat[rng.choice(rows.size, gaps, False)] = np.nan
    r = pd.DataFrame(rows.T).corr("spearman").fillna(0).to_numpy()
    expected = squareform(1 - (r if metric == "spearman" else abs(r)), checks=False)
    tree = agglo.cluster(pd.DataFrame(rows), metric=metric)
    np.testing.assert_allclose(tree.origin.source.condensed(Job(1)), expected, atol=1e-13)
    assert_same_tree(cluster_with("pairs", pd.DataFrame(rows), metric=metric), tree.to_scipy())

"""Approximate trees: what still holds exactly, what they say of themselves, and when they run."""

import functools
import json
import re

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from support import shapes
from support.checks import refused
from support.forcing import cluster_with
from support.oracle import assert_same_tree

import agglo
from agglo.core.runtime.forecast import FIRST_SCAN, Forecast
from agglo.core.runtime.job import Job
from agglo.engines import audit
from agglo.engines.plan import USUAL

CASES = [("ward", "euclidean"), ("average", "cosine"), ("average", "sqeuclidean")]
CARELESS = {"cell": 8, "probes": 2, "postings": 4}
"""So little is compared that many merges are not the exact tree's."""
MANY = USUAL.exact_rows + 500


def careless(engine, rows, linkage, metric, sizes=CARELESS, **options):
    options |= {"linkage": linkage, "metric": metric, "approximate": True}
    return cluster_with(engine, rows, 3, sizes, **options)


def rows_for(engine, n=400):
    rows = np.random.default_rng(0).normal(size=(n, 12))
    return rows if engine == "cells" else np.maximum(rows, 0) + np.eye(12)[np.arange(n) % 12] / 9


def replayed(tree, rows, weights):
    """From the definitions: each merge's value, and whether it joined mutual nearest clusters."""
    n, labels, values, mutual = len(rows), np.arange(len(rows)), [], []
    pairs = cdist(rows, rows, tree.metric)
    for step, (a, b) in enumerate(tree.merges):
        live = np.unique(labels)
        members = (labels == live[:, None]) * weights
        masses = members.sum(axis=1)
        shares, sides = members / masses[:, None], np.searchsorted(live, [a, b])
        lines = shares[sides] @ pairs @ shares.T
        if tree.linkage == "ward":
            factors = 2 / (1 / masses[sides, None] + 1 / masses)
            lines = np.sqrt(factors) * cdist(shares[sides] @ rows, shares @ rows)
        lines[[0, 1], sides] = np.inf
        values.append(lines[0, sides[1]])
        mutual.append(lines.min() >= values[-1] * (1 - 1e-9))
        labels[(labels == a) | (labels == b)] = n + step
    return np.array(values), np.array(mutual)


def reported(result):
    return int(re.search(r"is approximate.* (\d+)% |$", " ".join(result.notes))[1])


@pytest.mark.parametrize("engine", ["cells", "inverted"])
@pytest.mark.parametrize(("linkage", "metric"), CASES)
def test_heights_are_true_values_and_the_share_is_the_true_one(
    engine, linkage, metric, monkeypatch
):
    monkeypatch.setattr(audit, "SAMPLE", 1000)
    rows, weights = rows_for(engine), np.random.default_rng(1).uniform(0.5, 2, 400)
    tree = careless(engine, rows, linkage, metric, weights=weights)
    values, mutual = replayed(tree, rows, weights)
    assert not tree.exact
    np.testing.assert_allclose(tree.heights, np.maximum.accumulate(values), rtol=1e-9)
    assert 0.05 < mutual.mean() < 0.99
    assert reported(tree) == int(100 * mutual.mean())


@pytest.mark.parametrize("engine", ["cells", "inverted"])
def test_single_linkage_spans_the_rows_by_true_distances(engine, monkeypatch):
    monkeypatch.setattr(audit, "SAMPLE", 1000)
    tree = careless(engine, rows := rows_for(engine), "single", "euclidean")
    pairs, labels, right = cdist(rows, rows), np.arange(len(rows)), []
    np.testing.assert_allclose(tree.heights, pairs[tuple(tree.edges.T)], rtol=1e-12)
    for (a, b), height in zip(tree.edges, tree.heights, strict=True):
        least = min(pairs[end, labels != labels[end]].min() for end in (a, b))
        right.append(least >= height * (1 - 1e-9))
        labels[labels == labels[a]] = labels[b]
    assert len(set(labels)) == 1
    assert reported(tree) == int(100 * np.mean(right)) < 99


@pytest.mark.parametrize("engine", ["cells", "inverted"])
@pytest.mark.parametrize(("linkage", "metric"), [*CASES, ("single", "cosine"), ("graph", "cosine")])
def test_a_scan_that_misses_nothing_gives_the_exact_tree(engine, linkage, metric):
    rows, sizes = rows_for(engine), {"cell": 8, "probes": 400, "postings": 1 << 30}
    options = {"linkage": linkage, "metric": metric}
    tree = cluster_with(engine, rows, 16, sizes, approximate=True, **options)
    assert_same_tree(tree, agglo.cluster(rows, **options).to_scipy())
    assert reported(tree) == 100


def test_graph_linkage_reports_the_neighbours_that_it_missed():
    assert 10 < reported(careless("cells", rows_for("cells"), "graph", "cosine")) < 90


@pytest.mark.parametrize("engine", ["cells", "inverted"])
@pytest.mark.parametrize("linkage", ["ward", "single", "graph"])
@pytest.mark.parametrize("shape", shapes.ANY_METRIC + shapes.EXTREME, ids=lambda f: f.__name__)
def test_every_shape_gives_a_whole_tree(engine, linkage, shape):
    rng = np.random.default_rng(0)
    rows, weights = shape(rng, 300, 9), np.exp(20 * rng.normal(size=300))
    tree = careless(engine, rows, linkage, "euclidean", weights=weights)
    assert agglo.Tree.from_scipy(tree.to_scipy()).sizes[-1] == 300
    assert np.all(np.diff(tree.heights) >= 0)


@functools.cache
def many_rows():
    """Groups that overlap, and at the end 500 near-duplicates of the first rows."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(5, 40))[np.arange(MANY) % 5] + rng.normal(size=(MANY, 40))
    rows[-500:] = rows[:500] + rng.normal(size=(500, 40)) / 50
    return rows.astype(np.float32)


def many_sparse_rows():
    rng = np.random.default_rng(0)
    terms = rng.integers(3000, size=(MANY, 6))
    terms[-500:] = terms[:500]
    parts = 1 + rng.random(terms.size) / 50, terms.ravel(), np.arange(MANY + 1) * 6
    return sparse.csr_array(parts)


@pytest.mark.parametrize("make", [many_rows, many_sparse_rows])
@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_it_is_the_same_on_any_number_of_threads(make, linkage):
    options = {"linkage": linkage, "approximate": True}
    one, three = (agglo.cluster(make(), threads=threads, **options) for threads in (1, 3))
    assert np.array_equal(one.to_scipy(), three.to_scipy())
    assert one.notes == three.notes
    assert not one.exact
    assert reported(one) >= 90


def test_results_and_their_files_say_which_it_is(tmp_path):
    clusters = agglo.find_clusters(many_rows(), approximate=True)
    assert clusters.sizes.tolist() == pytest.approx([MANY / 5] * 5, abs=10)
    assert "approximate=True" in clusters.notes[-1]
    assert "approximate" in repr(clusters.tree)
    for name in ("tree.agglo", "tree.json"):
        agglo.save(clusters, tmp_path / name)
    agglo.report(clusters, tmp_path / "report.html")
    loaded = agglo.load(tmp_path / "tree.agglo")
    assert (loaded.tree.exact, loaded.notes) == (False, clusters.notes)
    assert json.loads((tmp_path / "tree.json").read_text())["exact"] is False
    assert "distance, approximate." in (tmp_path / "report.html").read_text()
    with refused("exact tree", "stability"):
        agglo.ties(clusters)


@pytest.mark.parametrize("make", [many_rows, many_sparse_rows])
def test_dedupe_finds_the_planted_pairs(make, tmp_path):
    clusters = agglo.dedupe(make(), 0.99, approximate=True)
    assert np.array_equal(clusters.labels[:500], clusters.labels[-500:])
    assert clusters.k == MANY - 500
    assert "approximate, as" in clusters.notes[-1]
    assert "100% of those" in clusters.notes[-1]
    agglo.save(clusters, tmp_path / "groups.agglo")
    assert not agglo.load(tmp_path / "groups.agglo").basis.exact


def test_dedupe_looks_past_a_list_that_is_full_of_near_copies():
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(600, 64)), 40, 0) + rng.normal(size=(24_000, 64)) / 1e3
    rows += np.repeat(rng.normal(size=(1200, 64)), 20, 0) / 10
    assert agglo.dedupe(rows, approximate=True).sizes.tolist() == [40] * 600


def test_the_audit_of_dedupe_sees_groups_that_were_split():
    points = agglo.cluster(np.repeat(np.eye(10), 4, 0), metric="cosine").origin.source
    parts = np.arange(40) // 4
    parts[:2], parts[4] = 10, 11
    with Job() as job:
        assert audit.linked_share(points, parts, 0.1, job) == 32 / 40


@pytest.mark.parametrize("shape", [(50, 40), (MANY, 2)])
def test_where_it_would_save_nothing_the_tree_is_exact(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    tree = agglo.cluster(rows, approximate=True)
    assert tree.exact
    assert "is exact" in tree.notes[-1]
    assert np.array_equal(tree.to_scipy(), agglo.cluster(rows).to_scipy())


def test_other_linkages_and_words_are_refused():
    with refused("approximate=True", "not with complete"):
        agglo.cluster([0, 1], linkage="complete", approximate=True)
    for work in (agglo.cluster, agglo.find_clusters, agglo.dedupe):
        with refused("True or False"):
            work([[0, 1], [1, 3], [4, 5]], approximate="no")


@pytest.mark.parametrize("other", [{"approximate": True}, {"neighbors": 5}])
def test_a_checkpoint_of_other_options_is_refused(other, tmp_path):
    options = {"linkage": "graph", "checkpoint": tmp_path / "run"}
    agglo.cluster(many_rows(), **options)
    with refused("other options"):
        agglo.cluster(many_rows(), **options, **other)


def test_the_bar_mentions_it_only_before_a_long_wait():
    def words(seconds):
        forecast = Forecast(0, "a hint")
        forecast.words(FIRST_SCAN, 0, 0)
        return forecast.words(FIRST_SCAN, 0.5, seconds)

    assert (words(60), words(600)) == ("about 60 s left", "about 10 min left; a hint")

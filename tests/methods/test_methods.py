import json

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from support.checks import from_r, groups, members, refused

import agglo
from agglo.core.runtime.job import Job
from agglo.methods import near_pairs

RNG = np.random.default_rng(0)
TRUTH = np.arange(400) % 4
BLOBS = 9 * np.eye(4)[TRUTH] + RNG.normal(size=(400, 4))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_bisecting_heights_are_sums_of_squares(form):
    rows = np.vstack([BLOBS[:60], BLOBS[:3], BLOBS[:1]])
    tree = agglo.divide(form(rows), metric="euclidean")
    squares = [
        ((rows[list(own)] - rows[list(own)].mean(axis=0)) ** 2).sum()
        for own in members(tree.merges)
    ]
    np.testing.assert_allclose(tree.heights, squares, atol=1e-9)
    assert (tree.n, tree.quantity) == (64, "sum of squares")
    assert np.all(np.diff(tree.heights) >= 0)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_bisecting_splits_weighted_and_sparse_rows_alike_at_any_k(metric):
    rng = np.random.default_rng(1)
    rows, weights = rng.random((300, 9)) * (rng.random((300, 9)) < 0.6), 1 + rng.random(300)
    rows[:, 0] += 5
    whole = agglo.divide(rows, metric=metric, weights=weights, threads=1)
    for form, k in ((np.array, 40), (sparse.csr_array, 12)):
        tree = agglo.divide(form(rows), k, metric=metric, weights=weights)
        assert np.array_equal(tree.cut(k).labels, whole.cut(k).labels)
        np.testing.assert_allclose(tree.heights, whole.heights[1 - k :])


@pytest.mark.parametrize(("unit", "word"), [(1e-165, "too small"), (1e165, "too large")])
def test_sums_of_squares_out_of_range_are_refused(unit, word):
    with refused(word):
        agglo.divide(unit * BLOBS, 2)


def test_bisecting_ends_with_each_row_nearest_its_own_centre():
    rows = np.random.default_rng(1).normal(size=(200, 3))
    labels = agglo.divide(rows, 2).cut(2).labels
    centres = np.array([rows[labels == side].mean(axis=0) for side in range(2)])
    assert np.array_equal(((rows[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1), labels)


def test_documents_that_share_nothing_are_not_peeled_off_one_by_one():
    tree = agglo.divide(sparse.vstack([sparse.eye_array(1000)] * 2))
    assert tree.sizes.sum() < 30 * 2000
    labels = tree.cut(1000).labels
    assert np.array_equal(labels[:1000], labels[1000:])


@pytest.mark.parametrize("similarity", [0.3, 0.8, 0.97])
def test_the_compiled_scan_finds_the_same_connected_parts(similarity):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 64))[rng.zipf(1.2, 3200) % 400]
    rows += rng.normal(size=rows.shape) * rng.random((3200, 1))
    rows[[5, 9]] = 0
    tree = agglo.cluster(rows, metric="cosine", linkage="single")
    with Job() as job:
        parts = near_pairs.connected_parts(tree.origin.source, similarity, job)
    assert agglo.score(tree.cut(similarity=similarity), parts).ari == 1


def test_bisecting_stops_at_k_and_is_an_ordinary_tree(tmp_path):
    tree = agglo.divide(BLOBS, k=4)
    assert (tree.n, tree.n_rows, sorted(tree.leaves)) == (4, 400, list(range(400)))
    assert agglo.score(tree.cut(4), TRUTH).ari == 1
    assert np.array_equal(tree.cut(3).labels, agglo.divide(BLOBS, threads=1).cut(3).labels)
    agglo.save(tree.cut(4), tmp_path / "t.agglo")
    loaded = agglo.load(tmp_path / "t.agglo")
    assert np.array_equal(agglo.assign(loaded, BLOBS), loaded.labels)
    assert agglo.describe(loaded)["size"].tolist() == [100] * 4
    with refused("from 1 to 4"):
        tree.cut(5)
    with refused("similarity="):
        agglo.divide(BLOBS, 3, metric="cosine").cut(similarity=0.5)
    with refused("means"):
        agglo.divide(BLOBS, metric="cityblock")


def test_diana_matches_r(shared_data):
    reference = json.loads((shared_data / "reference/agnes_diana_USArrests.json").read_text())
    expected = agglo.Tree.from_scipy(from_r(reference["methods"]["diana"]))
    tree = agglo.divide(agglo.read(shared_data / "tables/USArrests.csv"), method="diana")
    np.testing.assert_allclose(tree.cophenetic(), expected.cophenetic())


def test_dianas_heights_are_diameters():
    rows = RNG.integers(5, size=(50, 3))
    tree = agglo.divide(distances=pdist(rows, "cityblock"), method="diana")
    expected = [pdist(rows[list(own)], "cityblock").max() for own in members(tree.merges)]
    assert tree.heights.tolist() == expected


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_buckshot_finds_blobs(metric, form, tmp_path):
    clusters = agglo.buckshot(form(BLOBS), 4, metric=metric)
    assert (clusters.tree, agglo.score(clusters, TRUTH).ari) == (None, 1)
    assert "40 rows" in clusters.notes[-1]
    agglo.save(clusters, tmp_path / "t.agglo")
    assert np.array_equal(
        agglo.assign(agglo.load(tmp_path / "t.agglo"), form(BLOBS)), clusters.labels
    )


def test_buckshot_gives_k_clusters_on_any_threads():
    one, two = (agglo.buckshot(BLOBS, 9, threads=t).labels for t in (1, 2))
    assert np.array_equal(one, two)
    assert agglo.buckshot([1] * 9, 3).k == 3


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_gather_keeps_the_original_row_numbers(metric):
    clusters = agglo.cluster(BLOBS, metric=metric).cut(4)
    chosen = clusters.labels[[1, 3]]
    again = agglo.gather(clusters, chosen, k=2)
    assert groups(again) == [list(range(1, 400, 4)), list(range(3, 400, 4))]
    deeper = agglo.gather(again, 1, k=3)
    assert (deeper.k, set(TRUTH[deeper.labels >= 0])) == (3, {3})
    assert set(TRUTH[agglo.describe(deeper)["typical"]]) == {3}
    with refused("chosen=4"):
        agglo.gather(clusters, [4])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("similarity", [1, 0.97, 0.8, 0.3, 0])
def test_dedupe_is_complete_linkage_at_the_threshold(form, similarity, monkeypatch):
    monkeypatch.setattr(near_pairs, "SIDE", 32)
    rng = np.random.default_rng(1)
    rows = (rng.random((60, 30)) * (rng.random((60, 30)) < 0.3))[rng.integers(60, size=200)]
    rows *= 1 + rng.random((200, 30)) * rng.choice([0, 0.2, 2], (200, 1))
    rows[[5, 9]] = 0
    expected = agglo.cluster(rows, metric="cosine", linkage="complete").cut(similarity=similarity)
    assert np.array_equal(agglo.dedupe(form(rows), similarity).labels, expected.labels)


def test_signs_and_symbols_tell_texts_apart():
    texts = ["refund -50", "refund 50", "C++ error", "C# error", "👍", "👍"]
    assert agglo.dedupe(texts, 1).labels.tolist() == [1, 2, 3, 4, 0, 0]


def test_the_threshold_is_inclusive():
    assert agglo.dedupe([[3, 4], [4, 3], [0, -1]], 0.96).labels.tolist() == [0, 0, 1]
    assert agglo.dedupe([[3, 4], [4, 3], [0, -1]], 0.960001).k == 3

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from support.checks import refused

import agglo
from agglo.analysis.assign import place
from agglo.core.runtime.job import Job
from agglo.engines.nearest import search, sieves

TABLE = pd.DataFrame(
    {
        "name": list("abcdef"),
        "age": [20, 22, 24, 60, 62, np.nan],
        "income": [31_000, 30_000, 29_000, 30_500, 33_000, 34_000],
        "city": ["Oslo", "Oslo", "Oslo", "Rome", "Rome", "Rome"],
    }
)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock", "chebyshev", "canberra"])
@pytest.mark.parametrize("tree_pairs", [0, 10**9])
@pytest.mark.parametrize("width", [3, 20])
def test_a_new_row_takes_the_label_of_the_first_nearest(metric, tree_pairs, width, monkeypatch):
    monkeypatch.setattr(search, "TREE_PAIRS", tree_pairs)
    monkeypatch.setattr(search, "LENGTH", 16)
    monkeypatch.setattr(search, "HEIGHT", 8)
    monkeypatch.setattr(sieves, "SIDE", 32)
    rng = np.random.default_rng(0)
    old, new = rng.integers(1, 6, (70, width)), rng.integers(1, 6, (50, width))
    clusters = agglo.cluster(old, metric=metric).cut(12)
    expected = clusters.labels[cdist(new, old, metric).round(11).argmin(axis=1)]
    assert np.array_equal(agglo.assign(clusters, new), expected)
    as_sparse = agglo.cluster(sparse.csr_array(old), metric=metric).cut(12)
    assert np.array_equal(agglo.assign(as_sparse, sparse.csr_array(new)), expected)


def test_the_recipe_is_replayed_and_columns_are_matched_by_name():
    clusters = agglo.cluster(TABLE[:5]).cut(2)
    new = pd.DataFrame({"x": 1, "Income ": [30_500, 33_000, None], "age": [21, None, None]})
    assert agglo.assign(clusters, new).tolist() == [0, 0, -1]
    assert agglo.assign(clusters, [[61, 31_000]]).tolist() == [1]
    with refused('"income"'):
        agglo.assign(clusters, new[["age"]])


def test_rows_in_no_cluster_attract_nothing():
    clusters = agglo.cluster([0, 1, 50, 51, 80]).cut(3, min_size=2)
    assert agglo.assign(clusters, [81]).tolist() == [1]


def test_describe_speaks_in_the_users_units():
    frame = agglo.describe(agglo.cluster(TABLE, columns=["age"]).cut(2))
    assert list(frame.columns) == ["size", "typical", "distinctive", "age", "income", "city"]
    assert frame["size"].tolist() == [3, 2]
    assert frame["typical"][0] == "b"
    assert frame["age"].tolist() == pytest.approx([22, 61])
    assert frame["income"].tolist() == pytest.approx([30_000, 31_750])
    assert frame["city"].tolist() == ["Oslo", "Rome"]
    assert "high age (61 vs 37.6)" in frame["distinctive"][1]
    assert "city Rome (100% vs 40%)" in frame["distinctive"][1]


def test_describe_on_arrays_and_distances():
    line = np.array([0, 1, 3, 20, 22, 23])
    assert agglo.describe(agglo.cluster(line).cut(2))["typical"].tolist() == [1, 4]
    tree = agglo.cluster(distances=abs(line[:, None] - line))
    assert agglo.describe(tree.cut(2))["typical"].tolist() == [1, 4]
    assert agglo.describe(tree.cut(2, min_size=9)).empty
    with refused("needs Clusters"):
        agglo.describe(tree)


def far(clusters, rows):
    with Job() as job:
        return place(clusters, rows, job).far


def test_far_is_within_reach_under_cosine():
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(4, 200))
    rows = topics[np.arange(400) % 4] + 1.2 * rng.normal(size=(400, 200))
    clusters = agglo.cluster(rows[:300], metric="cosine").cut(4)
    assert far(clusters, rows[300:]).mean() < 0.05
    assert far(clusters, rng.normal(size=(20, 200))).all()


def test_unknown_words_count():
    words = np.array(["oil", "crude", "barrel", "price", "sugar", "wheat", "export", "tonnes"])
    rng = np.random.default_rng(0)
    news = [" ".join(rng.choice(words[4 * (k % 2) :][:4], 5)) for k in range(40)]
    new = ["crude oil price barrel", "whisk sugar, eggs and flour, then bake", "zebra", ""]
    assert far(agglo.cluster(news).cut(2), new).tolist() == [False, True, True, False]


def test_a_cake_recipe_is_far_from_the_news(shared_data):
    table = agglo.read(shared_data / "reuters/reuters600.jsonl.gz")
    clusters = agglo.cluster(table[:500], text=["title", "text"]).cut(6)
    cake = "Mix flour, sugar, cocoa, eggs and butter. Bake the cake for 30 minutes and let it cool."
    assert far(clusters, [cake]).all()
    assert far(clusters, table[500:]).mean() <= 0.05

import numpy as np
import pandas as pd
import pytest

import agglo
from agglo.views.plots.heatmap.values import Features

RNG = np.random.default_rng(0)
AMOUNTS = pd.DataFrame(RNG.lognormal(5, 1.5, (200, 3)), columns=["rent", "food", "fuel"])


def test_it_is_the_standard_scale_of_the_logarithms_in_any_units():
    expected = agglo.cluster(np.log(AMOUNTS)).heights
    assert agglo.cluster(AMOUNTS, scale="log").heights == pytest.approx(expected)
    assert agglo.cluster(AMOUNTS * [1e-9, 1, 1e9], scale="log").heights == pytest.approx(expected)


def test_zero_lies_one_under_the_least_amount():
    expected = agglo.cluster([-1, 0, np.log(10), np.log(100)], scale="standard").heights
    assert agglo.cluster([0, 5, 50, 500], scale="log").heights == pytest.approx(expected)


def test_a_column_with_negative_values_is_only_standardized():
    profit = RNG.normal(size=200)
    tree = agglo.cluster(AMOUNTS.assign(profit=profit), scale="log")
    expected = agglo.cluster(np.log(AMOUNTS).assign(profit=profit))
    assert tree.heights == pytest.approx(expected.heights)
    assert 'only standardized: "profit"' in " ".join(tree.notes)
    with pytest.raises(agglo.InputError, match="every column has negative values"):
        agglo.cluster(profit, scale="log")


def test_gaps_take_the_median_and_turned_columns_their_own_logarithms():
    gappy = AMOUNTS.mask(RNG.random(AMOUNTS.shape) < 0.05)
    expected = agglo.cluster(np.log(gappy.fillna(gappy.median()))).heights
    assert agglo.cluster(gappy, scale="log").heights == pytest.approx(expected)
    expected = agglo.cluster(np.log(AMOUNTS), transpose=True).heights
    assert agglo.cluster(AMOUNTS, scale="log", transpose=True).heights == pytest.approx(expected)


def test_assign_repeats_it_from_a_file_and_describe_keeps_the_units(tmp_path):
    clusters, new = agglo.cluster(AMOUNTS, scale="log").cut(4), AMOUNTS[:50] * [1, 3, 2]
    agglo.save(clusters, tmp_path / "t.agglo")
    loaded = agglo.load(tmp_path / "t.agglo")
    expected = agglo.assign(agglo.cluster(np.log(AMOUNTS)).cut(4), np.log(new))
    assert agglo.assign(loaded, new).tolist() == expected.tolist()
    assert agglo.assign(loaded, [[0, 0, -5]])[0] >= 0
    means = AMOUNTS.groupby(clusters.labels)["rent"].mean().tolist()
    assert agglo.describe(clusters)["rent"].tolist() == pytest.approx(means)


def test_stability_and_the_heatmap_work_on_the_logarithms():
    clusters, plain = agglo.cluster(AMOUNTS, scale="log").cut(3), agglo.cluster(np.log(AMOUNTS))
    ours, theirs = (agglo.stability(each, runs=5) for each in (clusters, plain.cut(3)))
    assert ours.jaccard == pytest.approx(theirs.jaccard)
    shown = Features(clusters.tree, None, None)
    assert shown.take(plain.leaves) == pytest.approx(Features(plain, None, None).take(plain.leaves))
    assert shown.quantity == "z-score of log within each column"


@pytest.mark.parametrize(
    ("data", "options", "scale"),
    [
        (AMOUNTS, {}, "log"),
        (AMOUNTS.to_numpy(), {}, "log"),
        (AMOUNTS.assign(code=np.arange(200) % 3).mask(AMOUNTS > 9000), {}, "log"),
        (AMOUNTS, {"transpose": True}, "log"),
        (AMOUNTS, {"scale": "robust"}, "robust"),
        (AMOUNTS, {"metric": "euclidean"}, "none"),
        (np.log(AMOUNTS), {}, "standard"),
        (np.append(RNG.normal(9, 1, 199), 1e6), {}, "none"),
        (np.append(RNG.normal(9, 1, 170), RNG.normal(90, 1, 30)), {}, "none"),
    ],
)
def test_find_clusters_takes_it_only_for_skewed_amounts(data, options, scale):
    assert agglo.find_clusters(data, **options).origin.recipe.scale == scale

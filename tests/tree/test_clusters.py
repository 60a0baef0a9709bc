"""Clusters beside pandas, and their names."""

import json

import numpy as np
import pandas as pd
import pytest
from support.checks import refused

import agglo

TABLE = pd.DataFrame({"x": [0, 1, 2, 10, 11, 30, None]})
INDEXES = [
    pd.RangeIndex(7),
    pd.Index([9, 3, 3, 1, 0, 7, 5], name="key"),
    pd.Index(list("abcdefg")),
    pd.date_range("2020", periods=7),
    pd.MultiIndex.from_product([["a"], range(7)]),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: type(index).__name__)
def test_labels_come_on_the_users_own_index(index):
    clusters = agglo.cluster(TABLE.set_axis(index)).cut(3)
    pd.testing.assert_index_equal(clusters.to_frame().index, index)
    assert clusters.to_frame()["cluster"].tolist() == [0, 0, 0, 1, 1, 2, -1]
    texts = pd.Series(["cat purrs", "bond yield"] * 3 + ["cat"], index)
    for data, options in ((texts, {}), (texts.to_frame("body"), {"text": "body"})):
        pd.testing.assert_index_equal(agglo.cluster(data, **options).cut(2).to_frame().index, index)


def test_columns_and_matrices_go_by_their_names():
    table = pd.DataFrame(np.random.default_rng(0).random((9, 3)), columns=list("pqr"))
    for tree in (agglo.cluster(table, transpose=True), agglo.cluster(similarities=table.corr())):
        assert tree.cut(2).to_frame().index.tolist() == list("pqr")


def test_clusters_are_an_array_and_have_members():
    clusters = agglo.cluster(TABLE).cut(3)
    assert np.asarray(clusters).tolist() == clusters.labels.tolist()
    assert np.array(clusters, float).flags.writeable
    assert [clusters.members(i).tolist() for i in (1, -1)] == [[3, 4], [6]]
    with refused("cluster=3", "-1 to 2"):
        clusters.members(3)


def test_names_stay_with_their_rows_through_a_merge():
    clusters = agglo.cluster([0, 1, 2, 10, 11, 30, 31]).cut(3)
    merged = clusters.rename({0: "low", 1: "mid"}).rename({"mid": "middle"}).merge(["middle", 2])
    assert merged.labels.tolist() == [1, 1, 1, 0, 0, 0, 0]
    assert (merged.cluster_names, merged.sizes.tolist()) == (("middle", "low"), [4, 3])
    assert clusters.cluster_names == ("0", "1", "2")
    assert clusters.merge([1, 2], "far").members("far").tolist() == [3, 4, 5, 6]
    for wrong, words in (
        ({0: "1"}, "Two clusters"),
        ({0: 5}, "cannot name"),
        (["a"], "3 clusters"),
    ):
        with refused(words):
            clusters.rename(wrong)
    with refused("two clusters or more"):
        clusters.merge([1, 1])


def test_names_reach_descriptions_pictures_files_and_new_rows(command):
    named = agglo.cluster(TABLE).cut(3).rename({0: "$low$", 2: "=far"})
    assert agglo.describe(named)["name"].tolist() == ["$low$", "1", "=far"]
    assert agglo.assign(named, pd.DataFrame({"x": [29, None]})).tolist() == ["=far", None]
    for drawn in (agglo.plot.dendrogram(named), agglo.plot.scatter(named)):
        assert [text.get_text() for text in drawn.get_legend().texts] == ["0: $low$", "2: =far"]
    agglo.save(named, "t.agglo")
    assert agglo.load("t.agglo").cluster_names == named.cluster_names
    TABLE.dropna().to_csv("new.csv", index=False)
    assert "2: =far" in command("cut", "t.agglo", "-o", "t.json", "-o", "t.xlsx")[1]
    assert command("assign", "t.agglo", "new.csv", "-o", "new.xlsx")[0] == 0
    with open("t.json") as file:
        assert json.load(file)["cluster_names"] == ["$low$", "1", "=far"]
    sheets = pd.read_excel("t.xlsx", None, engine="openpyxl")
    assert sheets["profiles"][["name", "size", "x"]].iloc[2].tolist() == ["=far", 1, 30]
    for table in (sheets["clusters"], pd.read_excel("new.xlsx", engine="openpyxl")):
        assert table["cluster_name"].iloc[[0, 5]].tolist() == ["$low$", "=far"]


def test_the_command_names_and_merges_by_the_labels_that_it_showed(command):
    pd.DataFrame({"x": [0, 1, 2, 10, 11, 30, 31]}).to_csv("t.csv", index=False)
    options = "--k 3 --linkage ward --rename 0=low --merge 1,2 -o o.csv"
    assert command("cluster", "t.csv", *options.split())[0] == 0
    assert pd.read_csv("o.csv", dtype=str)["cluster_name"].tolist() == ["low"] * 3 + ["0"] * 4


def test_an_index_of_whole_numbers_with_a_gap_saves_as_names(tmp_path):
    table = pd.DataFrame({"x": [0, 1, 9]}, pd.Index([7, None, 3], dtype="Int64"))
    agglo.save(agglo.cluster(table).cut(2), tmp_path / "t.agglo")
    assert agglo.load(tmp_path / "t.agglo").to_frame().index.tolist() == ["7", "", "3"]

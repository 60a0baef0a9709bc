"""Descriptions as a manager would read them."""

import numpy as np
import pandas as pd
import pytest

import agglo
from agglo.core.text import told_apart

RNG = np.random.default_rng(0)
IS_SMALL = np.arange(100) < 60
SIZE = np.where(IS_SMALL, 10, 20) + 2 * RNG.normal(size=100)
TABLE = pd.DataFrame({name: SIZE + RNG.normal(size=100) / 20 for name in "xyz"})
TABLE["other"] = RNG.normal(size=100)


def traits(table, **options):
    clusters = agglo.cluster(table, **options).cut(2)
    return agglo.describe(clusters)["distinctive"][clusters.labels[0]].split("; ")


def test_one_fact_is_said_once():
    (said,) = traits(TABLE.drop(columns="other"))
    assert said.count("low") == 1
    assert sorted([said[4], *said.partition("as with ")[2].split(", ")]) == list("xyz")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (np.where(IS_SMALL, 1, 2), "code = 1 (100% vs 60%)"),
        (np.where(IS_SMALL, 1, 0), "code = 1 (100% vs 60%)"),
        (~IS_SMALL, "code = false (100% vs 60%)"),
        (np.where(IS_SMALL, 3, 1 + np.arange(100) % 2), "code = 3 (100% vs 60%)"),
        (np.where(IS_SMALL, 1990, 2020), "low code (1990 vs 2002)"),
    ],
)
def test_codes_are_shares_and_years_have_no_commas(column, expected):
    table = TABLE.assign(code=column)
    assert traits(table, columns=["code"])[0] == expected
    described = agglo.describe(agglo.cluster(table, columns=["code"]).cut(2))
    assert described["code"][0] == table["code"][0]


def test_a_workbooks_profiles_give_codes_as_shares(command):
    TABLE.assign(shop=2 - IS_SMALL, zone=np.where(IS_SMALL, 3, 1 + np.arange(100) % 2)).to_csv(
        "t.csv", index=False
    )
    command("cluster", "t.csv", "--k", 2, "-o", "t.xlsx")
    sheet = pd.read_excel("t.xlsx", "profiles", engine="openpyxl")
    assert (sheet["share of shop = 2"].tolist(), sheet["zone"][0]) == ([0, 1], "3: 100%")


def test_what_was_not_clustered_is_marked_and_comes_last():
    table = pd.DataFrame({"kind": np.where(IS_SMALL, "a", "b"), "x": SIZE + 9 * ~IS_SMALL})
    first, last = traits(table)
    assert first.startswith("low x")
    assert last == "kind a (100% vs 60%) [not clustered]"


def test_heights_get_the_digits_that_tell_them_apart(command):
    assert told_apart([0.99121, 0.99124]) == ["0.99121", "0.99124"]
    pd.DataFrame({"x": [0, 1, 10, 11.0001]}).to_csv("t.csv", index=False)
    assert "between 1 and 1.0001" in command("cluster", "t.csv", "--linkage", "single", "--k", 3)[1]


def test_the_command_calls_an_unnamed_row_by_its_line(command):
    with open("t.csv", "w") as file:
        file.write("# a comment\nx\n0\n1\n\n2.5\n50\n")
    out = command("cluster", "t.csv", "--k", 2, "-o", "t.agglo")[1]
    for text in (out, command("cut", "t.agglo")[1]):
        typical = [line.split()[2:4] for line in text.splitlines() if " vs 13.4)" in line]
        assert typical == [["line", "4"], ["line", "7"]]


def test_groups_of_columns_are_listed_with_one_to_keep(command):
    TABLE.assign(y=-TABLE["y"]).to_csv("t.csv", index=False)
    options = "--transpose --metric abs-correlation --similarity 0.9 -o o.csv"
    out = command("cluster", "t.csv", *options.split())[1]
    labels = pd.read_csv("o.csv").set_index("name")
    assert labels["cluster"].to_dict() == {"x": 0, "y": 0, "z": 0, "other": 1}
    assert labels.groupby("cluster")["keep"].sum().tolist() == [1, 1]
    kept = labels["keep"].idxmax()
    assert ", ".join([kept, *sorted(set("xyz") - {kept})]) in out

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.checks import refused

import agglo

HELPDESK = Path(__file__).parents[2] / "examples" / "helpdesk.csv"


def check_nested(groups):
    labels = groups.labels
    for group in groups.to_dict("records"):
        own = labels[labels.iloc[:, group["level"] - 1] == group["cluster"]]
        assert len(own) == group["size"]
        assert set(group["typical"]) <= set(own.index)
        if group["level"] > 1:
            assert set(own.iloc[:, group["level"] - 2]) == {group["parent"]}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("linkage", ["single", "average", "ward", "centroid", "graph"])
def test_levels_nest_and_have_the_counts_that_were_asked(linkage, seed):
    tree = agglo.cluster(np.random.default_rng(seed).standard_t(2, (400, 3)), linkage=linkage)
    groups = agglo.taxonomy(tree, k=[30, 3, 9])
    assert groups.groupby("level").size().tolist() == [3, 9, 30]
    assert (groups.labels >= 0).all(axis=None)
    check_nested(groups)
    plain = agglo.taxonomy(tree, k=[3, 9], min_size=1)
    assert plain.labels["cluster_9"].tolist() == tree.cut(9).labels.tolist()


def test_outliers_take_no_group_of_their_own():
    rows = np.append(np.arange(300) % 6 * 10 + np.arange(300) % 2 * 100.0, [1e4, -1e5])
    rows += np.random.default_rng(0).normal(size=302)
    assert agglo.taxonomy(agglo.cluster(rows, linkage="average"), [2, 6])["size"].min() >= 50


def test_it_picks_levels_that_hold_the_clear_clusters():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 4)) + 30 * np.eye(4)[np.arange(600) % 4]
    groups = agglo.taxonomy(agglo.cluster(rows))
    assert (len(groups.levels), groups.levels[0].sizes.tolist()) == (3, [150] * 4)
    check_nested(groups)
    for few in ([5], [0, 1], np.ones(30), [0, 1, 5, 6, 20]):
        check_nested(agglo.taxonomy(agglo.cluster(few)))
    with refused("k=601", "1 to 600"):
        agglo.taxonomy(agglo.cluster(rows), [2, 601])


def test_the_command_writes_every_form_and_assign_gives_every_level(command):
    outputs = [
        "-o",
        "t.csv",
        "-o",
        "t.json",
        "-o",
        "t.xlsx",
        "-o",
        "t.agglo",
        "--labels",
        "rows.csv",
    ]
    code, out, _ = command("taxonomy", HELPDESK, "--text", "subject,body", "--k", "3,6", *outputs)
    assert (code, "2 levels, of 3, 6 groups" in out) == (0, True)
    table, rows = pd.read_csv("t.csv"), pd.read_csv("rows.csv")
    assert table["size"].tolist() == [8, 4, 4] * 3
    nested = json.loads(Path("t.json").read_text())["groups"]
    (toner,) = (part for top in nested for part in top["children"] if "toner" in part["terms"])
    assert toner["members"] == rows["subject"][rows["cluster_6"] == toner["cluster"]].tolist()
    assert list(pd.read_excel("t.xlsx", None, engine="openpyxl")) == [
        "groups",
        "clusters",
        "profiles_3",
        "profiles_6",
    ]
    assert command("assign", "t.agglo", HELPDESK, "-o", "placed.csv")[0] == 0
    assert pd.read_csv("placed.csv")[rows.columns].equals(rows)
    loaded = agglo.load("t.agglo")
    assert loaded["terms"].tolist() == table["terms"].tolist()
    assert agglo.assign(loaded, ["toner cartridge"])["cluster_6"].tolist() == [toner["cluster"]]
    assert command("taxonomy", "t.agglo", "--k", "2,4", "-o", "again.csv")[0] == 0
    assert len(pd.read_csv("again.csv")) == 6


def test_several_cuts_are_all_saved(command):
    pd.DataFrame({"x": [0, 1, 10, 11, 50]}).to_csv("t.csv", index=False)
    command("cluster", "t.csv", "--linkage", "ward", "--k", "3,2", "-o", "t.agglo")
    command("assign", "t.agglo", "t.csv", "-o", "o.csv")
    placed = pd.read_csv("o.csv")
    assert placed["cluster"].tolist() == placed["cluster_3"].tolist() == [0, 0, 1, 1, 2]
    assert placed["cluster_2"].tolist() == [0, 0, 0, 0, 1]


def test_all_reuters_stories_get_topics_at_each_level(shared_data):
    stories = agglo.read(shared_data / "reuters" / "reuters_modapte.jsonl.gz")
    groups = agglo.taxonomy(agglo.cluster(stories, text=["title", "text"]), k=[8, 40, 200])
    top = groups[groups["level"] == 1]
    assert groups.groupby("level").size().tolist() == [8, 40, 200]
    assert top["size"].min() > 50
    assert any("oil" in terms for terms in groups["terms"])

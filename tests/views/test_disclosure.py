"""What gets passed on gives no row away. Each test tries to get one out."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from support.pages import contents

import agglo

CUSTOMERS = agglo.read(Path(__file__).parents[2] / "examples" / "customers.csv")
RNG = np.random.default_rng(0)
TABLES = {
    "customers": CUSTOMERS,
    "skewed": pd.DataFrame(RNG.lognormal(size=(90, 3)), columns=list("abc")),
    "gaps": pd.DataFrame(RNG.normal(size=(90, 3)), columns=list("abc")).mask(
        RNG.random((90, 3)) < 0.2
    ),
    "repeats": pd.DataFrame(RNG.integers(3, size=(90, 3)), columns=list("abc")),
}
TEXTS = [
    f"{topic} secret{letter}"
    for letter, topic in zip("abcdefgh", ["cat purrs", "bond yield"] * 4, strict=True)
]


def groups_with_figures(clusters, page, column):
    """For each figure on the page, and for that of all rows, which rows it is the mean of."""
    tree, data = clusters.tree, json.loads(contents(page))
    sets, charted = [np.ones(tree.n_rows)], [name for name, _ in data["charted"]]
    for group, profile in data["profiles"].items():
        said = any(re.match(rf"(high |low )?{column} .*vs", t) for t in profile.get("traits", ()))
        cells = dict(zip(charted, profile.get("cells", ()), strict=False))
        if said or isinstance(cells.get(column), list):
            node = int(group)
            rows = clusters.members(-1 - node) if node < 0 else tree.members(node)
            assert not 0 <= node < tree.n
            sets.append(np.isin(np.arange(tree.n_rows), rows))
    return np.array(sets, float)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("options", [{}, {"linkage": "single"}, {"metric": "gower"}])
@pytest.mark.parametrize("cut", [{}, {"strays": "nearest", "min_size": 4}])
def test_no_sum_or_difference_of_means_gives_a_row(name, options, cut):
    tree = agglo.cluster(table := TABLES[name], **options)
    page, figures = agglo.report(clusters := tree.cut(2 if cut else 4, **cut)), 0
    for column in tree.origin.recipe.columns:
        values = table[column].dropna()
        sets = groups_with_figures(clusters, page, column)[:, values.index]
        figures += len(sets) - 1
        # A row is determined if no change to the data that keeps every mean can move it.
        assert np.all(np.abs(null_space(sets)).max(axis=1) > 1e-6)
        pieces = values.groupby(np.unique(sets, axis=1, return_inverse=True)[1].ravel())
        assert pieces.size().min() >= 3
        assert pieces.nunique().min() >= 2
    assert figures


def test_the_clusters_themselves_have_their_figures():
    clusters = agglo.cluster(CUSTOMERS.drop(columns="channel")).cut(4)
    page = contents(agglo.report(clusters))
    assert all(traits.split("; ")[0] in page for traits in agglo.describe(clusters)["distinctive"])


def test_one_column_or_one_heavy_row_gets_no_figures():
    assert " vs " not in contents(agglo.report(agglo.cluster(CUSTOMERS, columns="age").cut(3)))
    heavy = agglo.cluster(CUSTOMERS, weights=np.where(np.arange(60) == 7, 1e4, 1))
    sets = groups_with_figures(heavy.cut(4), agglo.report(heavy.cut(4)), "age")
    assert not sets[1:, 7].any()


def test_shares_of_a_category_single_out_no_row():
    table = TABLES["skewed"].assign(kind=["secret", "secret", *RNG.choice(list("pq"), 88)])
    tree = agglo.cluster(table, linkage="average")
    text = contents(agglo.report(tree.cut(6)))
    profiles = json.loads(text)["profiles"].items()
    nodes = [int(node) for node, own in profiles if isinstance(own.get("mix", [0])[0], list)]
    sets = np.array([np.isin(np.arange(90), tree.members(node)) for node in nodes])
    assert len(nodes) > 5
    pieces = table["kind"].groupby(np.unique(sets, axis=1, return_inverse=True)[1].ravel())
    assert pieces.size().min() >= 3
    is_mixed = table["kind"].groupby(tree.cut(6).labels).transform("nunique") > 1
    assert (pieces.transform("nunique")[is_mixed] > 1).all()
    assert "secret" not in text


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (TEXTS, {}),
        (pd.DataFrame({"body": TEXTS}), {"text": "body"}),
        (pd.DataFrame({"title": [None, *"bcdefgh"], "body": TEXTS}), {"text": ["title", "body"]}),
        (
            pd.DataFrame({"said": [f"we say that {text}" for text in TEXTS], "x": range(0, 16, 2)}),
            {},
        ),
        (
            pd.DataFrame(
                {
                    "said": [f"we say that {text}" for text in TEXTS],
                    "reply": [f"thank you for writing to us about it {k}" * 2 for k in "abcdefgh"],
                }
            ),
            {},
        ),
        (pd.DataFrame({"text": TEXTS, "emb": list(RNG.random((8, 4)))}), {}),
    ],
)
def test_a_documents_text_is_in_no_report_and_no_file_without_data(data, options, tmp_path):
    clusters = agglo.cluster(data, **options).cut(3)
    page = agglo.report(clusters, stability=agglo.stability(clusters, runs=9))
    assert "secret" not in page.html + contents(page)
    agglo.save(clusters, tmp_path / "whole.agglo")
    for result in (clusters, agglo.load(tmp_path / "whole.agglo")):
        for name in ("t.agglo", "t.json", "t.nwk"):
            agglo.save(result, tmp_path / name, data=False)
        assert b"secret" not in zipfile.Path(tmp_path / "t.agglo", "agglo.json").read_bytes()
        assert "secret" not in (tmp_path / "t.json").read_text() + (tmp_path / "t.nwk").read_text()


def test_support_names_no_document_either():
    tree = agglo.cluster(TEXTS)
    assert "secret" not in agglo.report(tree, support=agglo.support(tree, runs=3)).html


def test_the_notes_quote_no_row_that_was_skipped(read):
    lines = "".join(f"we say that {text}\n" for text in TEXTS)
    for frame in (
        read(lines),
        read("said\n" + lines, ignore_rows=2),
        read("said,n\n" + lines.replace("\n", ",x\n") + "\nNote: secret\n"),
    ):
        assert "secret" not in " ".join(agglo.cluster(frame, text=frame.columns[0]).notes)
    assert len(read(lines)) == len(TEXTS)


def test_a_file_without_data_has_no_median_and_no_category(tmp_path):
    agglo.save(agglo.cluster(CUSTOMERS), tmp_path / "t.agglo", data=False)
    agglo.save(agglo.cluster(CUSTOMERS, metric="gower"), tmp_path / "g.agglo", data=False)
    for name in ("t.agglo", "g.agglo"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            assert set(archive.namelist()) == {
                "agglo.json",
                "merges.npy",
                "heights.npy",
                "sizes.npy",
            }
            assert b'"shop"' not in archive.read("agglo.json")

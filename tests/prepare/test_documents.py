import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support.checks import groups, refused
from support.oracle import assert_same_tree

import agglo

FIVE = [
    "The cat sat on the mat",
    "Stocks fell on the market",
    "A cat chased the mouse",
    "The market lifted stocks",
    "My cat purrs",
]
LANGUAGES = {
    "English": FIVE,
    "German": [
        "Die Katze ist in dem Haus und die Maus ist auf der Straße",
        "Die Börse ist in dem Haus und die Aktien sind auf der Liste",
        "Katze jagt Maus",
        "Aktien steigen, Börse jubelt",
        "KATZE schläft",
    ],
    "Chinese": ["小猫在睡觉", "股票市场下跌", "小猫抓老鼠", "股票价格上涨", "我喜欢小猫"],
    "Japanese": ["子猫が眠る", "株式市場が下落", "子猫とネズミ", "株式の価格", "かわいい子猫"],
    "Russian": ["кошка спит", "биржа и акции", "Кошка и мышь", "акции растут", "кошка дома"],
    "Hindi": ["बिल्ली सोती", "बाज़ार गिरा", "बिल्ली चूहा", "बाज़ार चढ़ा", "प्यारी बिल्ली"],
    "English, like Dutch": ["car door", "red van", "door lock", "van hire", "door mat"],
    "Polish": [
        "kot jest na dachu i nie je",
        "bank jest na rynku i nie ma",
        "kot pije",
        "bank daje",
        "kot",
    ],
    "accents": ["café noir", "thé vert", "cafe\u0301 crème", "THÉ glacé", "CAFÉ serré"],
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_five_short_strings(language):
    tree = agglo.cluster(LANGUAGES[language])
    assert (tree.linkage, tree.metric) == ("average", "cosine")
    assert groups(tree.cut(2)) == [[0, 2, 4], [1, 3]]


def test_the_rows_are_scikit_learns_tfidf():
    plain = {"stop_words": "none", "sublinear": False, "ngrams": 2}
    rows = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(FIVE)
    assert_same_tree(agglo.cluster(FIVE, tfidf=plain), agglo.cluster(rows).to_scipy())
    with refused("tfidf setting", "max-df"):
        agglo.cluster(FIVE, tfidf={"maxdf": 1})


def test_empty_documents_stay_and_are_listed():
    tree = agglo.cluster([*FIVE, "", None, "the 123"])
    assert tree.cut(2).labels.tolist() == [0, 1, 0, 1, 0, -1, -1, -1]
    assert "3 documents (rows 5, 6, 7)" in tree.notes[-1]
    with refused("No document has a word"):
        agglo.cluster(["", " "])


def test_terms_titles_saving_and_assigning(tmp_path):
    table = pd.DataFrame({"title": list("VWXYZ"), "body": FIVE, "desk": list("ababa")})
    agglo.save(agglo.cluster(table, text=["title", "body"]).cut(2), tmp_path / "t.agglo")
    clusters = agglo.load(tmp_path / "t.agglo")
    found = agglo.describe(clusters)
    assert found["terms"][0].startswith("cat")
    assert set(found["terms"][1].split(", ")[:2]) == {"market", "stocks"}
    assert sorted(found["titles"][0]) == ["V", "X", "Z"]
    assert agglo.assign(clusters, ["cheap stocks", "a black CAT", "zebra"]).tolist() == [1, 0, -1]
    assert agglo.assign(clusters, table[::-1]).tolist() == [0, 1, 0, 1, 0]
    agglo.save(clusters, tmp_path / "bare.agglo", data=False)
    assert agglo.load(tmp_path / "bare.agglo").origin.recipe.vocabulary is None


def test_a_folder_and_a_file_of_lines(command):
    Path("notes/deep/.git").mkdir(parents=True)
    for name, text in zip(["a.txt", "b.md", "c.TXT", "deep/d.md", "deep/e.txt"], FIVE, strict=True):
        Path("notes", name).write_text(text, encoding="utf-16" if name == "b.md" else "utf-8")
    Path("notes/deep/.git/x.txt").write_text("hidden")
    Path("lines.txt").write_text("\n".join(FIVE) + "\n")
    for source in ("notes", "lines.txt"):
        code, out, _ = command("cluster", source, "--k", 2, "-o", "o.csv")
        assert (code, "stocks, market" in out or "market, stocks" in out) == (0, True)
        assert pd.read_csv("o.csv")["cluster"].tolist() == [0, 1, 0, 1, 0]
    assert agglo.cluster(agglo.read("notes")).names[3] == "deep/d.md"
    Path("table.txt").write_text("name\tx\nAnn Lee\t1\nBob\t5\n")
    assert list(agglo.read("table.txt").columns) == ["name", "x"]


def test_own_vectors_are_clustered_and_the_text_names_them(command):
    np.save("v.npy", [[1, 0], [1, 0.1], [0, 1], [0.1, 1], [1, 0.2]])
    Path("t.txt").write_text("\n".join(FIVE))
    out = command("cluster", "t.txt", "--vectors", "v.npy", "--k", 2, "-o", "t.agglo")[1]
    assert "Stocks fell on the market" in out
    clusters = agglo.load("t.agglo")
    assert groups(clusters) == [[0, 1, 4], [2, 3]]
    assert "cat" in agglo.describe(clusters)["terms"][0]
    assert agglo.assign(clusters, [[0, 2]]).tolist() == [1]
    with refused("5 rows", "4 documents"):
        agglo.cluster(FIVE[:4], vectors=np.load("v.npy"))


def test_the_defaults_find_reuters_topics(shared_data):
    with gzip.open(shared_data / "reuters/reuters_modapte.jsonl.gz", "rt") as lines:
        stories = [json.loads(line) for line in lines]
    six = [[topic] for topic in ("earn", "acq", "trade", "crude", "interest", "money-fx")]
    table = pd.DataFrame([story for story in stories if story["topics"] in six and story["text"]])
    scores = []
    for seed in range(100, 110):
        sample = table.sample(600, random_state=seed)
        clusters = agglo.cluster(sample, text=["title", "text"]).cut(6)
        scores.append(agglo.score(clusters, [topics[0] for topics in sample["topics"]]).nmi)
    assert np.mean(scores) >= 0.64


def test_complete_linkages_top_is_all_ties_on_reuters(shared_data):
    table = agglo.read(shared_data / "reuters/reuters600.jsonl.gz")
    tree = agglo.cluster(table, text=["title", "text"], linkage="complete", tfidf={"max_df": 0.5})
    assert tree.heights[-20:] == pytest.approx(1)
    assert agglo.ties(tree.cut(6)).decisive


def test_nearly_all_documents_get_their_commonest_terms():
    texts = [f"common {word}" for word in ("red", "green", "blue")] * 10 + ["odd"]
    assert agglo.describe(agglo.cluster(texts).cut(2))["terms"][0].startswith("common")

"""Made-up files in the forms that people really cluster. cases.json has the right answers."""

import difflib
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import kneighbors_graph
from support.checks import assert_heights, groups

import agglo
from agglo.sklearn import AgglomerativeClustering

INPUTS = Path(__file__).parents[1] / "inputs"
CASES = {case["file"]: case for case in json.loads((INPUTS / "cases.json").read_text())}
ASKED_FOR = dict.fromkeys(["percent-identity.tsv", "bare-correlations.csv"], "--similarities")


def assert_groups(labels, file):
    names = CASES[file]["names"]
    found = {frozenset(np.compress(labels == label, names)) for label in labels}
    assert found == set(map(frozenset, CASES[file]["groups"]))


@pytest.mark.parametrize("file", [f for f in CASES if CASES[f]["command"].startswith("agglo")])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r", b" \n"])
def test_the_command(file, line_end, command):
    Path(file).write_bytes((INPUTS / file).read_bytes().replace(b"\n", line_end))
    arguments = [*shlex.split(CASES[file]["command"])[1:], "-o", "t.agglo"]
    if file in ASKED_FOR:
        code, _, err = command(*arguments)
        assert (code, ASKED_FOR[file] in err) == (2, True)
        arguments.append(ASKED_FOR[file])
    assert command(*arguments)[::2] == (0, "")
    clusters = agglo.load("t.agglo")
    names = [*map(str, clusters.names or range(len(clusters.labels)))]
    assert names == CASES[file]["names"]
    assert_groups(clusters.labels, file)
    assert_heights(clusters.tree, CASES[file]["heights"])


def test_a_function_gets_the_strings():
    def unlike(a, b):
        return 1 - difflib.SequenceMatcher(None, a, b).ratio()

    tree = agglo.cluster((INPUTS / "string-metric.txt").read_text().split(), metric=unlike)
    assert_heights(tree, CASES["string-metric.txt"]["heights"])
    assert groups(tree.cut(2)) == [[0, 1, 2], [3, 4, 5]]
    assert agglo.assign(tree.cut(2), ["pebbly", "lanter", None]).tolist() == [1, 0, -1]
    assert agglo.describe(tree.cut(2))["typical"].tolist() == ["lantern", "pebble"]
    assert agglo.stability(tree.cut(2), runs=3).rand > 0.5
    assert agglo.report(tree.cut(2)).html


def fitted(file, *arguments, **options):
    rows = np.loadtxt(INPUTS / file, delimiter=",")
    model = AgglomerativeClustering(*arguments, compute_distances=True, **options).fit(rows)
    assert_groups(model.labels_, file)
    assert model.distances_ == pytest.approx(CASES[file].get("heights", model.distances_), abs=6e-7)
    return model, rows


def test_the_estimator_takes_and_gives_radians():
    options = {"metric": "haversine", "linkage": "single", "distance_threshold": 100 / 6371}
    model, rows = fitted("sklearn-haversine.csv", None, **options)
    assert model.predict(rows[::-1] + 1e-4).tolist() == model.labels_[::-1].tolist()
    with pytest.raises(ValueError, match="radians"):
        model.fit(np.degrees(rows))


def test_the_estimator_reads_an_upper_triangle():
    fitted("zero-triangle.csv", 2, metric="precomputed", linkage="average")


def test_the_estimator_joins_the_nearest_parts_and_warns():
    with pytest.warns(UserWarning, match="connected components .* is 3"):
        fitted("unlinked-parts.csv", 2, connectivity=lambda rows: kneighbors_graph(rows, 2))

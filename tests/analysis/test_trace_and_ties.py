import itertools

import numpy as np
import pandas as pd
import pytest
from support.checks import refused

import agglo
from agglo.analysis import ties
from agglo.rules.linkages import LINKAGES

FOUR = pd.DataFrame({"x": [0, 1, 3, 6]}, index=list("ABCD"))
SIX = pd.DataFrame({"x": [0, 1, 2.5, 4.5, 5.7, 9.5]}, index=list("abcdef"))


@pytest.mark.parametrize(
    ("linkage", "last_pairs", "before_4"),
    [
        ("single", [("abc", "de"), ("abcde", "f")], [2, 3.8, 7]),
        ("complete", [("de", "f"), ("abc", "def")], [5.7, 5, 9.5]),
        ("average", [("abc", "de"), ("abcde", "f")], [3.93, 4.4, 8.33]),
        ("centroid", [("abc", "de"), ("abcde", "f")], [3.93, 4.4, 8.33]),
    ],
)
def test_the_six_point_tables(linkage, last_pairs, before_4):
    steps = agglo.trace(SIX, linkage=linkage).steps
    assert [step.pair for step in steps] == [("a", "b"), ("d", "e"), ("ab", "c"), *last_pairs]
    assert steps[2].names == ("abc", "de", "f")
    assert steps[2].matrix[[0, 1, 0], [1, 2, 2]] == pytest.approx(before_4, abs=0.005)


def test_a_trace_shows_ties_and_wards_increases():
    text = str(agglo.trace(FOUR, linkage="complete"))
    assert "Step 2: AB + C at 3. Tied with C + D" in text
    assert "  B  1\n  C  3  2\n  D  6  5  3" in text
    increases = [step.increase for step in agglo.trace(FOUR).steps]
    assert increases == pytest.approx([1 / 2, 25 / 6, 49 / 3])


def test_a_long_trace_has_no_matrices_and_a_huge_one_is_refused():
    found = agglo.trace(np.arange(40.0) ** 2)
    assert (found.matrix, len(found.steps), len(str(found).splitlines())) == (None, 39, 40)
    with refused("3,000 rows"):
        agglo.trace(np.arange(3001))


def test_completes_tie_decides_two_clusters():
    tree = agglo.cluster(FOUR, linkage="complete")
    found = agglo.ties(tree.cut(2))
    assert (found.merges.tolist(), found.decisive) == ([1], True)
    assert not agglo.ties(tree.cut(3)).decisive
    assert agglo.ties(tree.cut(height=4)).decisive


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
@pytest.mark.parametrize("rows", [[0, 1, 10, 11, 30], [4, 9, 4, 9, 4, 30]])
def test_unrelated_equal_heights_and_identical_rows_are_no_alarm(linkage, rows):
    tree = agglo.cluster(rows, linkage=linkage)
    found = agglo.ties(tree.cut(3))
    assert (found.merges.tolist(), found.decisive) == ([], False)
    assert agglo.ties(tree.cut(4)).inside_run


def every_outcome(rows, k, combine):
    """The partitions that some way of settling ties gives."""
    states = {frozenset(frozenset([row]) for row in range(len(rows)))}
    for _ in range(len(rows) - k):
        later = set()
        for state in states:
            values = {
                (a, b): round(combine([abs(rows[i] - rows[j]).sum() for i in a for j in b]), 9)
                for a, b in itertools.combinations(state, 2)
            }
            least = min(values.values())
            later |= {state - {a, b} | {a | b} for (a, b), v in values.items() if v == least}
        states = later
    return states


@pytest.mark.parametrize(
    ("linkage", "combine"), [("single", min), ("complete", max), ("average", np.mean)]
)
@pytest.mark.parametrize("seed", range(12))
def test_decisive_means_that_another_choice_gives_other_clusters(linkage, combine, seed):
    rows = np.unique(np.random.default_rng(seed).integers(7, size=(8, 2)), axis=0)
    tree = agglo.cluster(rows, linkage=linkage, metric="cityblock")
    for k in range(1, len(rows)):
        found = agglo.ties(tree.cut(k))
        assert (found.decisive, found.certain) == (len(every_outcome(rows, k, combine)) > 1, True)


def test_large_data_is_judged_by_other_row_orders(monkeypatch):
    monkeypatch.setattr(ties, "MOST_REPLAYED", 0)
    tree = agglo.cluster([0, 1, 3, 6, 100, 101], linkage="complete")
    found = agglo.ties(tree.cut(3))
    assert (found.merges.tolist(), found.decisive) == ([2], True)
    assert (agglo.ties(tree.cut(2)).decisive, agglo.ties(tree.cut(2)).certain) == (False, False)


def test_the_summary_always_tells_of_a_cut_inside_a_run(command, monkeypatch):
    monkeypatch.setattr(ties, "CHEAP_ROWS", 0)
    np.save("a.npy", [0, 1, 10, 11])
    assert "inside a run of tied merges" in command("cluster", "a.npy", "--k", 3)[1]


@pytest.mark.parametrize("linkage", list(LINKAGES))
def test_the_arithmetic_of_each_update_gives_the_next_matrix(linkage):
    rows = np.random.default_rng(0).normal(size=(7, 2))
    weights = None if linkage in ("flexible", "graph") else [1, 2, 1, 3, 1, 1, 1]
    trace = agglo.trace(rows, linkage=linkage, weights=weights)
    for step in trace.steps:
        assert len(step.updates) == len(step.names) - 1
        for update in step.updates:
            pair, working, result = update.split(" = ")
            i, j = map(step.names.index, pair[2:-1].split(", "))
            with np.errstate(divide="ignore"):
                value = eval(working.replace("^", "**"), vars(np) | {"min": min, "max": max})
            assert (value, float(result)) == pytest.approx([step.matrix[i, j]] * 2, rel=3e-3)
            assert update in str(trace)

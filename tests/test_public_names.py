"""What `help` shows of every public name."""

import inspect
import pydoc
import re
from pathlib import Path

import pytest

import agglo
from agglo.rules.linkages import LINKAGES

ESTIMATOR = agglo.sklearn.AgglomerativeClustering
NAMES = [getattr(agglo, name) for name in agglo.__all__]
NAMES += [getattr(agglo.plot, name) for name in agglo.plot.__all__]
NAMES += [agglo.Tree.cut, agglo.Tree.cophenetic, agglo.Tree.reordered, agglo.Tree.to_scipy]
NAMES += [agglo.Tree.children, agglo.Tree.members, agglo.Tree.subtree, agglo.Clusters.to_frame]
NAMES += [agglo.Clusters.members, agglo.Clusters.rename, agglo.Clusters.merge]
NAMES += [agglo.Tree.from_scipy, agglo.Support.from_counts]
NAMES += [ESTIMATOR, ESTIMATOR.fit, ESTIMATOR.predict]


def section(thing, title):
    found = re.search(rf"(?s)\n{title}\n-+\n(.*?)(\n\n|$)", inspect.getdoc(thing))
    return re.findall(r"(?m)^\**(\w+)", found[1]) if found else []


@pytest.mark.parametrize("thing", NAMES, ids=lambda thing: thing.__qualname__)
def test_every_parameter_and_result_is_documented(thing):
    assert section(thing, "Attributes" if inspect.isclass(thing) else "Returns")
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        taken = [name for name in inspect.signature(thing).parameters if name != "self"]
        assert section(thing, "Parameters") == taken


def test_each_result_has_its_exported_type_and_its_documented_attributes():
    tree = agglo.cluster([[0, 1, 0, 2], [1, 1, 0, 3], [7, 5, 9, 9], [8, 6, 9, 7]])
    cut, trace = tree.cut(2), agglo.trace(tree)
    stability = agglo.stability(cut, runs=2)
    results = [tree, cut, trace, trace.steps[0], stability, stability.kinds["noise"]]
    results += [agglo.suggest(tree), agglo.support(tree, runs=2), agglo.ties(cut)]
    results += [agglo.score(cut, list("aabb")), agglo.compare(tree, tree), agglo.report(cut)]
    for result in results:
        assert type(result) is getattr(agglo, type(result).__name__)
        assert all(hasattr(result, name) for name in section(type(result), "Attributes"))


@pytest.mark.parametrize("kind", [agglo.Tree, agglo.Clusters])
def test_help_shows_no_internals(kind):
    shown = pydoc.render_doc(kind, renderer=pydoc.plaintext)
    assert "notes : tuple of str" in shown
    assert not re.search(r"\b(origin|layout|apply|by_row|basis\n|__\w+__)", shown)


def test_each_linkage_has_its_formula_and_each_name_its_place_in_the_reference():
    formulas = inspect.getdoc(agglo.cluster).partition("Notes")[2]
    assert re.findall(r"(?m)^    ([\w-]+)  ", formulas) == list(LINKAGES)
    reference = (Path(__file__).parents[1] / "docs" / "reference.md").read_text()
    assert [name for name in agglo.__all__ if not re.search(rf"\b{name}\b", reference)] == []

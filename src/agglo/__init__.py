"""Exact hierarchical clustering, fast and without the distance matrix.

Importing this loads NumPy and nothing heavier. The rest loads on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from agglo.build import cluster, linkage
from agglo.core.errors import BackendError, InputError
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree

if TYPE_CHECKING:
    from agglo import plot as plot, sklearn as sklearn
    from agglo.analysis.assign import assign as assign
    from agglo.analysis.compare import Comparison as Comparison, compare as compare
    from agglo.analysis.describe.digests import describe as describe
    from agglo.analysis.dynamic_cut import dynamic_cut as dynamic_cut
    from agglo.analysis.score import Score as Score, score as score
    from agglo.analysis.stability import (
        Outcome as Outcome,
        Stability as Stability,
        stability as stability,
    )
    from agglo.analysis.suggest import Suggestion as Suggestion, suggest as suggest
    from agglo.analysis.support import Support as Support, support as support
    from agglo.analysis.taxonomy import Taxonomy as Taxonomy, taxonomy as taxonomy
    from agglo.analysis.ties import Ties as Ties, ties as ties
    from agglo.analysis.trace import Step as Step, Trace as Trace, trace as trace
    from agglo.compiling import compile as compile
    from agglo.finding.find import find_clusters as find_clusters
    from agglo.io.read.files import read as read
    from agglo.io.saving import load as load, save as save
    from agglo.methods.buckshot import buckshot as buckshot, gather as gather
    from agglo.methods.dedupe import dedupe as dedupe
    from agglo.methods.divide import divide as divide
    from agglo.views.report import Report as Report, report as report

__version__ = "0.1.0"
_EXPORTS = {
    "analysis.assign": "assign",
    "analysis.compare": "compare Comparison",
    "analysis.describe.digests": "describe",
    "analysis.dynamic_cut": "dynamic_cut",
    "analysis.score": "score Score",
    "analysis.stability": "stability Stability Outcome",
    "analysis.suggest": "suggest Suggestion",
    "analysis.support": "support Support",
    "analysis.taxonomy": "taxonomy Taxonomy",
    "analysis.ties": "ties Ties",
    "analysis.trace": "trace Trace Step",
    "compiling": "compile",
    "finding.find": "find_clusters",
    "io.read.files": "read",
    "io.saving": "load save",
    "methods.buckshot": "buckshot gather",
    "methods.dedupe": "dedupe",
    "methods.divide": "divide",
    "views.report": "report Report",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_MODULES = ("plot", "sklearn")
__all__ = ["BackendError", "Clusters", "InputError", "Tree", "cluster", "linkage"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"agglo.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"agglo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'agglo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])

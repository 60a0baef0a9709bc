"""Exact hierarchical clustering, fast and without the distance matrix.

Importing this loads NumPy and nothing heavier. The rest loads on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from agglo.build import cluster, linkage
from agglo.core.errors import BackendError, InputError
from agglo.tree.tree import Clusters, Tree

if TYPE_CHECKING:
    from agglo import plot as plot
    from agglo import sklearn as sklearn
    from agglo.analysis.assigning import assign
    from agglo.analysis.comparing import compare
    from agglo.analysis.describing import describe
    from agglo.analysis.dynamic import dynamic_cut
    from agglo.analysis.scoring import score
    from agglo.analysis.stabilizing import stability
    from agglo.analysis.suggesting import suggest
    from agglo.analysis.supporting import Support, support
    from agglo.analysis.tracing import trace
    from agglo.analysis.tying import ties
    from agglo.files.reading import read
    from agglo.files.saving import load, save
    from agglo.methods.buckshot import buckshot, gather
    from agglo.methods.deduping import dedupe
    from agglo.methods.dividing import divide
    from agglo.views.report import report

__version__ = "0.1.0"
__all__ = [
    "BackendError",
    "Clusters",
    "InputError",
    "Support",
    "Tree",
    "assign",
    "buckshot",
    "cluster",
    "compare",
    "dedupe",
    "describe",
    "divide",
    "dynamic_cut",
    "gather",
    "linkage",
    "load",
    "read",
    "report",
    "save",
    "score",
    "stability",
    "suggest",
    "support",
    "ties",
    "trace",
]

_HOMES = {
    "divide": "methods.dividing",
    "buckshot": "methods.buckshot",
    "gather": "methods.buckshot",
    "dedupe": "methods.deduping",
    "report": "views.report",
    "trace": "analysis.tracing",
    "ties": "analysis.tying",
    "stability": "analysis.stabilizing",
    "support": "analysis.supporting",
    "Support": "analysis.supporting",
    "suggest": "analysis.suggesting",
    "dynamic_cut": "analysis.dynamic",
    "score": "analysis.scoring",
    "compare": "analysis.comparing",
    "assign": "analysis.assigning",
    "describe": "analysis.describing",
    "load": "files.saving",
    "read": "files.reading",
    "save": "files.saving",
}
_MODULES = ("plot", "sklearn")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"agglo.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"agglo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'agglo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])

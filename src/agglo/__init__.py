"""Exact hierarchical clustering, fast and without the distance matrix.

Importing this loads NumPy and nothing heavier. The rest loads on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

from agglo.build import cluster, linkage
from agglo.core.errors import InputError
from agglo.tree.tree import Clusters, Tree

if TYPE_CHECKING:
    from agglo import sklearn as sklearn
    from agglo.analysis.assigning import assign
    from agglo.analysis.describing import describe
    from agglo.files.reading import read
    from agglo.files.saving import load, save

__version__ = "0.1.0"
__all__ = [
    "Clusters",
    "InputError",
    "Tree",
    "assign",
    "cluster",
    "describe",
    "linkage",
    "load",
    "read",
    "save",
]

_HOMES = {
    "assign": "analysis.assigning",
    "describe": "analysis.describing",
    "load": "files.saving",
    "read": "files.reading",
    "save": "files.saving",
}
_MODULES = ("sklearn",)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"agglo.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"agglo.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'agglo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])

"""Exact hierarchical clustering, fast and without the distance matrix."""

from agglo.build import cluster, linkage
from agglo.core.errors import InputError
from agglo.tree.tree import Clusters, Tree

__version__ = "0.1.0"
__all__ = ["Clusters", "InputError", "Tree", "cluster", "linkage"]

"""Checks on the results that users pass back in."""

from dataclasses import replace
from typing import Any, TypeVar

from agglo.core.errors import InputError
from agglo.distances import Source
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.origin import Origin, data_of
from agglo.tree.tree import Tree

Result = TypeVar("Result", bound=Tree | Clusters)


def tree_and_clusters(result: object, work: str) -> tuple[Tree, Clusters | None]:
    """The parts of an argument that may be either."""
    if isinstance(result, Tree):
        return result, None
    if isinstance(result, Clusters) and result.tree is not None:
        return result.tree, result
    got = "these clusters have none" if isinstance(result, Clusters) else _is_a(result)
    raise InputError(f"{work} needs a tree, and {got}. Build one with agglo.cluster.")


def tree_and_cut(result: object, work: str) -> tuple[Tree, Cut]:
    tree, clusters = tree_and_clusters(checked_clusters(result, work), work)
    if clusters is None or clusters.cut is None:
        raise InputError(
            f"{work} needs a cut by k, height or similarity. "
            "These clusters were made otherwise: by merging, by size or by the dynamic cut."
        )
    return tree, clusters.cut


def checked_clusters(result: object, work: str) -> Clusters:
    if not isinstance(result, Clusters):
        raise InputError(f"{work} needs Clusters, and {_is_a(result)}. Get them with tree.cut().")
    return result


def source_of(result: Tree | Clusters, work: str) -> Source:
    return data_of(result.origin, work)


def origin_with_data(result: Tree | Clusters, work: str) -> Origin:
    source_of(result, work)
    assert result.origin is not None
    return result.origin


def without_text(result: Result) -> Result:
    """For a file that gets passed on: rows that go by their own words go by number instead."""
    if result.origin is None or not result.origin.recipe.named_by_text:
        return result
    part = "names" if isinstance(result, Tree) else "tree" if result.tree else "flat"
    value: Any = None if part == "names" else replace(getattr(result, part), names=None)
    return replace(result, **{part: value})


def _is_a(result: object) -> str:
    kind = f"this is a {type(result).__name__}"
    return kind + ", whose .levels are Clusters" * hasattr(result, "as_clusters")

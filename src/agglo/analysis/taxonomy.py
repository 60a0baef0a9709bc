"""`taxonomy`: a table of groups within groups."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from agglo.analysis.describe.digests import TITLES, digests_of
from agglo.analysis.levels import nested_levels
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.tree.arguments import source_of, tree_and_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree


class Taxonomy(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with a row for each group, followed by its parts; see `taxonomy`.

    `save` and `assign` take it whole. What is computed from it is a plain DataFrame.

    Attributes
    ----------
    levels : tuple of Clusters
        Each level's clusters, the coarsest first.
    labels : pandas.DataFrame
        Each input row's group at each level, on the input's own index.
    """

    __signature__ = inspect.Signature()
    _metadata: ClassVar = ["levels"]
    levels: tuple[Clusters, ...]

    @property
    def labels(self) -> Any:
        columns = {level_column(level): level.labels for level in self.levels}
        return pd.DataFrame(columns, self.levels[0].basis.row_index())

    def as_clusters(self) -> Clusters:
        """The top level, with the others in it: the form that is saved."""
        return replace(self.levels[0], further=self.levels[1:], nested=True)


def taxonomy(
    tree: Tree | Clusters,
    k: int | Sequence[int] | None = None,
    *,
    min_size: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Taxonomy:
    """Cut a tree at several levels, and describe every group.

    Parameters
    ----------
    tree : Tree or Clusters
        A tree that holds its data, or a cut of one.
    k : int or list of int, optional
        The number of groups at each level. By default two or three levels, around the cut "auto".
    min_size : int, optional
        The least rows of a group; smaller twigs join their nearest. By default the levels are plain
        cuts, unless twigs would be over a tenth of some level's groups. 1 always gives plain cuts.
    seed : int, default 0
        For the sample on which the levels are picked.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.

    Returns
    -------
    Taxonomy
        Its columns are `level`, from 1; `cluster`, the group's label at that level; `parent`, its
        label one level up; `size`; `terms` for documents; `distinctive`; and `typical` members.

    Examples
    --------
    >>> import agglo
    >>> groups = taxonomy(agglo.cluster([0, 1, 10, 11, 12, 100, 101]), k=[2, 3])
    >>> groups[["level", "cluster", "parent", "size"]]
       level  cluster  parent  size
    0      1        0    <NA>     5
    1      2        0       0     3
    2      2        1       0     2
    3      1        1    <NA>     2
    4      2        2       1     2
    """
    tree = tree_and_clusters(tree, "taxonomy")[0]
    source_of(tree, "taxonomy")
    with Job(threads, progress) as job:
        return taxonomy_of(nested_levels(tree, k, min_size, seed, job))


def taxonomy_of(levels: Sequence[Clusters]) -> Taxonomy:
    basis, groups = levels[0].basis, []
    paths: list[tuple[int, ...]] = [()]
    for depth, level in enumerate(levels):
        above = levels[depth - 1] if depth else None
        parents = parents_of(level, above).tolist() if above else [0] * level.k
        paths = [(*paths[parent], label) for label, parent in enumerate(parents)]
        for path, digest in zip(paths, digests_of(level, level.k, TITLES, above)[0], strict=True):
            group = {"level": len(path), "cluster": path[-1], "parent": path[-2] if above else None}
            group |= {"size": digest.size}
            words = {"terms": ", ".join(digest.terms), "distinctive": "; ".join(digest.traits)}
            groups.append(
                (path, group | words | {"typical": [*map(basis.known_as, digest.typical)]})
            )
    frame = pd.DataFrame([group for _, group in sorted(groups, key=lambda each: each[0])])
    if basis.origin is None or basis.origin.words is None:
        del frame["terms"]
    table = Taxonomy(frame.astype({"parent": "Int64"}))
    table.levels = tuple(replace(level, further=(), nested=False) for level in levels)
    return table


def parents_of(level: Clusters, above: Clusters) -> Array:
    parents, inside = np.zeros(level.k, int), level.labels >= 0
    parents[level.labels[inside]] = above.labels[inside]
    return parents


def level_column(clusters: Clusters) -> str:
    """Among several cuts, each goes by the k that was asked for."""
    k = clusters.cut.k if clusters.cut else None
    return f"cluster_{k if isinstance(k, int) else clusters.k}"

"""Which merges a cut keeps, and the labels that follow."""

import math
from typing import NamedTuple

import numpy as np

from agglo.core.errors import InputError, known_name, option, real_number, whole_number
from agglo.core.records import Array
from agglo.rules.linkages import LINKAGES
from agglo.rules.ties import key
from agglo.tree.layout import Layout
from agglo.tree.origin import Origin

TELL_SIMILARITY = (*(name for name, row in LINKAGES.items() if row.keeps_units), "diana")
STRAYS = ("nearest", "apart")
BOUNDS = {
    "single": "each step of a chain of rows",
    "complete": "every pair of rows in a cluster",
    "diana": "every pair of rows in a cluster",
    "average": "the mean over the pairs between the two halves of each merge",
    "weighted": "a weighted mean over the pairs between the two halves of each merge",
    "group-average": "the mean over all pairs in a cluster",
    "centroid": "the distance between the centroids of the two halves of each merge",
    "median": "the distance between the midpoints of the two halves of each merge",
    "ward": "what each merge adds to the sum of squares",
    "bisecting": "each cluster's sum of squares",
}
"""What a cut by height bounds, where more can be said than that it is each merge's value."""


def largest_gap(heights: Array) -> int:
    """The k whose cut lies in the widest gap between merges: the lowest such k, or 1 if none."""
    levels = np.maximum.accumulate(heights)
    if apart := int(np.count_nonzero(levels == np.inf)):
        return apart + 1
    gaps = np.where(np.diff(key(levels)) > 0, np.diff(levels), 0.0)
    return int(np.argmax(key(gaps[::-1]))) + 2 if gaps.any() else 1


def kept_for(k: int, n: int) -> Array:
    """Whether each merge of n leaves is kept by the cut into k clusters."""
    return np.arange(n - 1) < n - k


def kept_under(height: float, merges: Array, heights: Array) -> Array:
    """Whether each merge, and every merge below it, is at or under this height."""
    kept: Array = (key(heights) <= key(height + 0.0)) & (heights < np.inf)
    if np.any(kept[1:] > kept[:-1]):
        n = len(merges) + 1
        nodes = [True] * n + kept.tolist()
        for node, (left, right) in enumerate(merges.tolist(), n):
            nodes[node] = nodes[node] and nodes[left] and nodes[right]
        kept = np.array(nodes[n:])
    return kept


def groups_of(layout: Layout, kept: Array) -> Array:
    """Each leaf's group, numbered from left to right."""
    groups: Array = np.append(0, np.cumsum(~kept[layout.seams]))[layout.places]
    return groups


def label(groups: Array, min_size: int = 1) -> tuple[Array, Array]:
    """Labels and sizes for rows in numbered groups: largest first, then by first row.

    Group -1, and any that is too small, gets label -1.
    """
    sizes = np.bincount(groups + 1)
    sizes[0] = 0
    firsts = np.full(len(sizes), len(groups))
    np.minimum.at(firsts, groups + 1, np.arange(len(groups)))
    order = np.lexsort((firsts, -sizes))
    order = order[sizes[order] >= min_size]
    labels = np.full(len(sizes), -1)
    labels[order] = np.arange(len(order))
    return labels[groups + 1], sizes[order]


class Cut(NamedTuple):
    """A cut as the user named it."""

    k: int | str | None = None
    height: float | None = None
    similarity: float | None = None
    min_size: int | None = None
    full: float = 1.0
    """The similarity at height zero: 1, or 100 for percentages."""
    strays: str | None = None
    max_size: int | None = None

    @property
    def size(self) -> int:
        """The least rows of a cluster. Where a cut has strays, `Tree.cut` fills that in."""
        return self.min_size or 1

    @property
    def counts_substantial(self) -> bool:
        """Whether k is the number of substantial clusters, and not that of all branches."""
        return self.strays is not None and self.k is not None and not isinstance(self.k, str)

    @property
    def threshold(self) -> float | None:
        return self.height if self.similarity is None else self.full - self.similarity

    def checked(self, n: int, origin: Origin | None, method: str | None) -> "Cut":
        """Refuse a cut that no such tree of n leaves has. The command asks before it builds one."""
        named = [option(name) for name in self._fields[:3] if getattr(self, name) is not None]
        if len(named) > 1:
            raise InputError(f"{' and '.join(named)} each name a cut. Give only one of them.")
        if self.min_size is not None:
            whole_number(self.min_size, "min_size", 1)
        if self.max_size is not None:
            whole_number(self.max_size, "max_size", self.size)
            for name in ("k", "strays"):
                if getattr(self, name) is not None:
                    raise InputError(
                        f"{option(name)} could give a cluster over {option('max_size')}. Drop one."
                    )
        if self.strays is not None:
            self = self._replace(strays=known_name(self.strays, STRAYS, "rule for strays"))
        if self.k is not None and not (isinstance(self.k, str) and self.k in ("gap", "auto")):
            whole_number(self.k, "k", 1, n)
        if self.height is not None:
            real_number(self.height, "height", 0, math.inf)
        if self.similarity is None:
            return self
        if origin is None or not origin.recipe.has_similarity:
            raise InputError(
                f"{option('similarity')} needs {option('metric', 'cosine')} or "
                f"{option('metric', 'correlation')}, or {option('similarities')}. Cut this tree "
                f"with {option('height')} or {option('k')} instead."
            )
        if method not in TELL_SIMILARITY:
            raise InputError(
                f"{option('similarity')} needs heights that are distances, and those of a {method} "
                f"tree are not. Cut it with {option('height')} or {option('k')}, or build it with "
                f"{option('linkage', 'average')}."
            )
        full = origin.recipe.full_similarity
        if 0 < real_number(self.similarity, "similarity", -full, full) <= 1 < full:
            raise InputError(
                "These similarities are in percent. Give "
                f"{option('similarity', 100 * self.similarity)}, or cut with {option('height')}."
            )
        return self._replace(full=full)

    def bound(self, method: str | None, linked: bool) -> str:
        """For a cut by height or similarity: what that limits, and what it does not."""
        what = BOUNDS.get(method or "", "the value of each merge")
        by = "height" if self.similarity is None else "similarity"
        said = f"The {by} bounds {what}{', where they are linked' * linked}."
        if what == BOUNDS["complete"]:
            return said
        return (
            f"{said} Two rows of a cluster can be further apart; {option('linkage', 'complete')} "
            "bounds every pair."
        )

"""`Tree`, the result of clustering, and `Clusters`, one cut of it."""

import functools
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from agglo.core.errors import InputError, counted, listed, quoted, real_number, whole_number
from agglo.core.machine import require_pairs_fit
from agglo.core.records import Array, Origin, Points, condensed_starts
from agglo.rules import metrics
from agglo.tree import cuts, scipy_format
from agglo.tree.layout import Layout, joining_merges, lay_out


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A hierarchy of n rows. Rows are nodes 0 to n - 1, and merge i makes node n + i.

    Its arrays are read-only, and in merge order.
    """

    merges: Array
    """The two nodes that each merge joins."""
    heights: Array
    """Each merge's linkage value; for Ward, sqrt(2 x increase)."""
    sizes: Array
    """The number of rows under each merge."""
    edges: Array | None = None
    """Single linkage only: the pair of rows behind each merge."""
    names: tuple[str, ...] | None = None
    """The row names, where the input had any."""
    notes: tuple[str, ...] = ()
    """What was decided for the user, each with the option that changes it."""
    linkage: str | None = None
    origin: Origin | None = None
    """What the tree was built from; None if it came from SciPy."""

    def __post_init__(self) -> None:
        for array in (self.merges, self.heights, self.sizes, self.edges):
            if array is not None:
                array.setflags(write=False)

    def __repr__(self) -> str:
        how = f", {self.linkage} linkage" if self.linkage else ""
        return f"<Tree of {counted(self.n, 'row')}{how}>"

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.heights) + 1

    @property
    def increases(self) -> Array | None:
        """Ward on points only: how much each merge adds to the sum of squares."""
        if self.linkage != "ward" or self._points is None:
            return None
        with np.errstate(over="ignore", under="ignore"):
            return self.heights / 2 * self.heights

    @property
    def quantity(self) -> str:
        """What the heights measure, in words fit for an axis or a table."""
        if self.linkage == "ward":
            return "Ward height" if self._points is None else "Ward height, sqrt(2 x increase)"
        metric = self.origin.recipe.metric if self.origin else None
        if metric == "haversine":
            return "distance in km"
        return f"{metric} distance" if isinstance(metric, str) else "distance"

    @property
    def leaves(self) -> Array:
        """The rows in drawing order, which is that of SciPy's dendrogram."""
        return self._layout.leaves

    def cut(
        self,
        k: int | Literal["gap"] | None = None,
        *,
        height: float | None = None,
        similarity: float | None = None,
        min_size: int = 1,
    ) -> "Clusters":
        """Flat clusters, by one of `k`, `height` and `similarity`; by default at the largest gap.

        Args:
            k: Undo the last k - 1 merges; or "gap", to cut in the widest gap between heights.
            height: Keep a merge if it and all below it are at or under this height.
            similarity: Under cosine or correlation, cut at the height 1 - similarity.
            min_size: Rows of smaller groups get label -1.

        >>> import agglo
        >>> agglo.cluster([0, 1, 3, 7, 15], linkage="single").cut(height=2).labels
        array([0, 0, 0, 1, 2])
        """
        has_similarity = self._points is not None and self._points.formula == metrics.COSINE
        check_cut(self.n, has_similarity, k, height, similarity, min_size)
        if similarity is not None:
            height = 1 - similarity
        if height is not None:
            kept = cuts.kept_under(height, self.merges, self.heights)
        else:
            count = cuts.largest_gap(self.heights) if k is None or k == "gap" else int(k)
            kept = np.arange(self.n - 1) < self.n - count
        return Clusters(*cuts.label(self._layout, kept, min_size), self)

    def cophenetic(self, i: int | str | None = None, j: int | str | None = None) -> Any:
        """The height at which two rows, given by number or name, first share a cluster.

        With no arguments, that height for every pair, in SciPy's condensed order.
        """
        if i is None and j is None:
            return self._all_cophenetic()
        low, high = sorted(self._layout.places[[self._row(i, "i"), self._row(j, "j")]])
        return float(self.heights[self._layout.seams[low:high].max()]) if low < high else 0.0

    def to_scipy(self) -> Array:
        """The linkage matrix that `scipy.cluster.hierarchy` works on."""
        return scipy_format.to_matrix(self.merges, self.heights, self.sizes)

    @classmethod
    def from_scipy(cls, z: Any) -> "Tree":
        """The tree that a SciPy linkage matrix describes."""
        return cls(*scipy_format.from_matrix(z))

    @functools.cached_property
    def _layout(self) -> Layout:
        layout = lay_out(self.merges, self.sizes)
        layout.leaves.setflags(write=False)
        return layout

    @property
    def _points(self) -> Points | None:
        source = self.origin.source if self.origin else None
        return source if isinstance(source, Points) else None

    def _row(self, row: int | str | None, option: str) -> int:
        if not isinstance(row, str):
            return whole_number(row, option, 0, self.n - 1)
        count = (self.names or ()).count(row)
        if self.names is None or count != 1:
            raise InputError(f"{count} rows are named {quoted(row)}. Give the row's number.")
        return self.names.index(row)

    def _all_cophenetic(self) -> Array:
        n = self.n
        require_pairs_fit(n, "cophenetic()", "Ask for single pairs with cophenetic(i, j).")
        distances = np.empty(n * (n - 1) // 2)
        for row, start in enumerate(condensed_starts(n)[:-1]):
            later = joining_merges(self._layout, row)[row + 1 :]
            distances[start + row + 1 : start + n] = self.heights[later]
        return distances


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """A flat grouping. Labels count from 0, largest cluster first, then by first row."""

    labels: Array
    """Each row's cluster, or -1 if it has none."""
    sizes: Array
    """The number of rows with each label."""
    tree: Tree | None

    @property
    def k(self) -> int:
        """The number of clusters, not counting label -1."""
        return len(self.sizes)

    def __repr__(self) -> str:
        return f"<Clusters: k={self.k}, sizes {listed(self.sizes.tolist()) or 'none'}>"


def check_cut(
    n: int, has_similarity: bool, k: object, height: object, similarity: object, min_size: object
) -> None:
    """Refuse a cut that no tree of n rows has. The command asks before it builds the tree."""
    cut = {"k": k, "height": height, "similarity": similarity}
    named = [f"{option}=" for option, value in cut.items() if value is not None]
    if len(named) > 1:
        raise InputError(f"{' and '.join(named)} each name a cut. Give only one of them.")
    whole_number(min_size, "min_size", 1)
    if k is not None and not (isinstance(k, str) and k == "gap"):
        whole_number(k, "k", 1, n)
    if height is not None:
        real_number(height, "height", 0, math.inf)
    if similarity is not None:
        real_number(similarity, "similarity", -1, 1)
        if not has_similarity:
            raise InputError(
                'similarity= needs metric="cosine" or metric="correlation". '
                "Cut this tree with height= or k= instead."
            )

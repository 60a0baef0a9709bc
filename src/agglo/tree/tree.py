"""`Tree`, the result of clustering."""

import functools
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from agglo.core.errors import InputError, counted, quoted, whole_number
from agglo.core.records import Array, condensed_starts
from agglo.core.runtime.job import Job
from agglo.core.runtime.machine import require_pairs_fit
from agglo.engines.merges import build_merges
from agglo.engines.plan import plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.rules import metrics
from agglo.rules.metrics import MetricArgument
from agglo.tree import branches, cuts, cutting, scipy_format
from agglo.tree.basis import Basis
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.layout import Layout, joining_merges, lay_out
from agglo.tree.ordering import by_values, flipped
from agglo.tree.origin import Origin, data_of


@dataclass(frozen=True, eq=False, repr=False)
class Tree(Basis):
    """A hierarchy of n leaves, which are nodes 0 to n - 1. Merge i makes node n + i.

    Get one from `cluster`, `divide` or `load`. Its arrays are read-only, and in merge order. Leaf i
    is input row i, unless `leaf_of_row` says otherwise.

    Attributes
    ----------
    merges : ndarray of shape (n - 1, 2)
        The two nodes that each merge joins.
    heights : ndarray of shape (n - 1,)
        Each merge's linkage value; for Ward, sqrt(2 x increase).
    sizes : ndarray of shape (n - 1,)
        The number of leaves under each merge.
    increases : ndarray or None
        Ward on features only: how much each merge adds to the sum of squares.
    edges : ndarray or None
        Single linkage only: the pair of rows behind each merge.
    leaves : ndarray
        The rows in drawing order.
    names : tuple of str or None
        The row names, where the input had any.
    notes : tuple of str
        What was decided for the user, each with the option that changes it.
    n : int
        The number of leaves.
    n_rows : int
        The number of input rows, including any that were left out.
    leaf_of_row : ndarray or None
        Each input row's leaf, or -1 if it was left out. None where each row is its own leaf.
    linkage : str or None
        The linkage or method. None for a tree from SciPy.
    metric : str, callable or None
        None where the tree came from distances, or from SciPy.
    exact : bool
        False if it was built with `approximate=True`, and the input was large enough to use that.
    quantity : str
        What the heights measure, in words fit for an axis or a table.
    root : int
        The top node.

    Methods
    -------
    cut(k, height, similarity, min_size, max_size, strays)
        Flat clusters.
    children(node)
        The two nodes under a node.
    members(node)
        The rows under a node.
    subtree(node)
        The tree of those rows.
    cophenetic(i, j)
        The height at which rows first share a cluster.
    reordered(by)
        The same tree in its optimal leaf order, or in that of some values.
    to_scipy()
        SciPy's linkage matrix.
    from_scipy(z)
        The tree of such a matrix.
    """

    merges: Array
    heights: Array
    sizes: Array
    edges: Array | None = None
    names: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    linkage: str | None = None
    origin: Origin | None = None
    """What the tree was built from; None if it came from SciPy."""
    leaf_of_row: Array | None = None
    exact: bool = True

    def __repr__(self) -> str:
        how = f", {self.linkage} linkage" if self.linkage else ""
        return f"<Tree of {counted(self.n, 'row')}{how}{', approximate' * (not self.exact)}>"

    def _repr_html_(self) -> str:
        from agglo.views.notebook import as_html

        return as_html(self)

    @property
    def root(self) -> int:
        return 2 * self.n - 2

    @property
    def n(self) -> int:
        """The number of leaves."""
        return len(self.heights) + 1

    @property
    def n_rows(self) -> int:
        return self.n if self.leaf_of_row is None else len(self.leaf_of_row)

    @property
    def metric(self) -> MetricArgument | None:
        """None where the tree came from distances, or from SciPy."""
        return self.origin.recipe.metric if self.origin else None

    @property
    def increases(self) -> Array | None:
        """Ward on points only: how much each merge adds to the sum of squares."""
        if self.linkage != "ward" or self.metric is None:
            return None
        with np.errstate(over="ignore", under="ignore"):
            return self.heights / 2 * self.heights

    @property
    def quantity(self) -> str:
        """What the heights measure, in words fit for an axis or a table."""
        if self.linkage == "bisecting":
            return "sum of squares"
        if self.linkage == "graph":
            return "log(1 / mean edge weight)"
        if self.linkage == "diana":
            return "diameter"
        if self.linkage == "ward":
            return "Ward height" if self.metric is None else "Ward height, sqrt(2 x increase)"
        if self.origin and self.origin.recipe.similarities and self.linkage in cuts.TELL_SIMILARITY:
            return f"{self.origin.recipe.full_similarity:g} - similarity"
        if metrics.traits_of(self.metric).on_earth:
            return "distance in km"
        return (
            f"{metrics.title(self.metric)} distance" if isinstance(self.metric, str) else "distance"
        )

    @property
    def least_k(self) -> int:
        """The fewest clusters that a cut can give: 1, unless some rows are never to merge."""
        never = self.origin is not None and self.origin.recipe.never
        return 1 + never * int(np.count_nonzero(self.heights == np.inf))

    @functools.cached_property
    def leaves(self) -> Array:
        """The rows in drawing order, which is that of SciPy's dendrogram."""
        if self.leaf_of_row is None:
            return self.layout.leaves
        places = self.by_row(self.layout.places, -1)
        order = np.argsort(places, kind="stable")[np.count_nonzero(places < 0) :]
        order.setflags(write=False)
        return order

    def cut(
        self,
        k: int | Literal["gap", "auto"] | None = None,
        *,
        height: float | None = None,
        similarity: float | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        strays: Literal["nearest", "apart"] | None = None,
    ) -> Clusters:
        """Flat clusters, by one of `k`, `height` and `similarity`; by default at the largest gap.

        Parameters
        ----------
        k : int, "auto" or "gap", optional
            Undo the last k - 1 merges. "auto" cuts where `suggest` says, or into slices if there
            are no clear clusters. "gap" cuts in the widest gap between heights.
        height : float, optional
            Keep a merge if it and all below it are at or under this height.
        similarity : float, optional
            Under cosine, correlation or `similarities=`, cut at the height 1 - similarity. For
            similarities in percent, give it in percent too.
        min_size : int, optional
            The least rows of a substantial cluster. Rows of smaller groups are strays. With
            `strays`, it is sqrt(n) / 2 by default, or less where k clusters need that.
        max_size : int, optional
            Split each branch until none has more rows. A height or similarity may go with it.
        strays : "nearest" or "apart", optional
            With this, k counts only substantial clusters. Each stray twig joins the cluster of its
            closest row, or gets label -1. Without it, k counts all groups, and strays get -1.

        Returns
        -------
        Clusters
            A label for each input row.

        Examples
        --------
        >>> import agglo
        >>> agglo.cluster([0, 1, 3, 7, 15], linkage="single").cut(height=2).labels
        array([0, 0, 0, 1, 2])
        >>> agglo.cluster([0, 1, 2, 10, 11, 12, 99]).cut(2, min_size=2, strays="apart").labels
        array([ 0,  0,  0,  1,  1,  1, -1])
        """
        cut = Cut(k, height, similarity, min_size, strays=strays, max_size=max_size)
        with Job(None, None) as job:
            return cutting.cut_as(self, cut, 0, job)

    def children(self, node: int) -> tuple[int, ...]:
        """The two nodes that a node joins.

        Parameters
        ----------
        node : int
            From 0 to `root`. One of n or more has the height `heights[node - n]`.

        Returns
        -------
        tuple of int
            The left and the right one; or none, for a leaf.

        Examples
        --------
        >>> import agglo
        >>> tree = agglo.cluster([0, 1, 10, 12])
        >>> [tree.members(child).tolist() for child in tree.children(tree.root)]
        [[0, 1], [2, 3]]
        """
        node = whole_number(node, "node", 0, self.root)
        return () if node < self.n else tuple(self.merges[node - self.n].tolist())

    def members(self, node: int) -> Array:
        """The rows under a node.

        Parameters
        ----------
        node : int
            From 0 to `root`.

        Returns
        -------
        ndarray of int
            Their numbers in the input, in drawing order.
        """
        node = whole_number(node, "node", 0, self.root)
        start = self.row_starts[node]
        return self.leaves[start : start + self.row_counts[node]]

    def subtree(self, node: int) -> "Tree":
        """A branch as a tree of its own, which can be cut, described, drawn and saved.

        Parameters
        ----------
        node : int
            From 0 to `root`.

        Returns
        -------
        Tree
            Its input is the node's members, in the order of the whole input. They keep their names,
            their index and their scale.
        """
        return branches.subtree(self, node)

    def cophenetic(self, i: int | str | None = None, j: int | str | None = None) -> Any:
        """The height at which two rows first share a cluster.

        Parameters
        ----------
        i : int or str, optional
            A row, by number or name.
        j : int or str, optional
            Another.

        Returns
        -------
        float or ndarray
            With no arguments, the height for every pair of leaves, in SciPy's condensed order.
        """
        if i is None and j is None:
            return self._all_cophenetic()
        low, high = sorted(self.layout.places[[self._leaf(i, "i"), self._leaf(j, "j")]])
        return float(self.heights[self.layout.seams[low:high].max()]) if low < high else 0.0

    def reordered(self, by: Any = None, *, threads: int | None = None) -> "Tree":
        """The same tree, with the leaf order that has the least total distance between neighbours.

        That takes up to 10,000 leaves, and needs the data that was clustered. `by` does neither.

        Parameters
        ----------
        by : array, Series or str, optional
            A value for each row, or a column's name. At each merge, the lower mean then goes first.
        threads : int, optional
            By default, as many as the cores that the process may use.

        Returns
        -------
        Tree
            The same merges and heights, with some children swapped.
        """
        if by is not None:
            return replace(self, merges=by_values(self, by))
        source = data_of(self.origin, "Optimal ordering")
        with Job(threads, None) as job:
            merges = flipped(source, self.merges, self.sizes, self.layout.leaves, job)
        return replace(self, merges=merges)

    def to_scipy(self) -> Array:
        """The linkage matrix that `scipy.cluster.hierarchy` works on.

        Returns
        -------
        ndarray of shape (n - 1, 4)
            For each merge: its two nodes, its height and its number of leaves.
        """
        return scipy_format.to_matrix(self.merges, self.finite_heights, self.sizes)

    @classmethod
    def from_scipy(cls, z: Any) -> "Tree":
        """The tree that a SciPy linkage matrix describes.

        Parameters
        ----------
        z : array of shape (n - 1, 4)
            The linkage matrix.

        Returns
        -------
        Tree
            It holds no data, so analyses that need the rows refuse it.
        """
        return cls(*scipy_format.from_matrix(z))

    @functools.cached_property
    def layout(self) -> Layout:
        layout = lay_out(self.merges, self.sizes)
        layout.leaves.setflags(write=False)
        return layout

    @property
    def finite_heights(self) -> Array:
        """For exports and pictures: groups that no link connects join just above the rest."""
        apart = self.heights == np.inf
        if not apart.any():
            return self.heights
        return np.where(apart, 1.05 * self.heights[~apart].max(initial=0) or 1.0, self.heights)

    @functools.cached_property
    def row_of_leaf(self) -> Array:
        """Each leaf's first input row."""
        if self.leaf_of_row is None:
            return np.arange(self.n)
        leaves, rows = np.unique(self.leaf_of_row, return_index=True)
        return rows[leaves >= 0]

    @property
    def leaf_of_point(self) -> Array:
        """The leaf of each row that was clustered."""
        return np.arange(self.n) if self.leaf_of_row is None else self.leaf_of_row[self.kept_rows]

    @functools.cached_property
    def row_counts(self) -> Array:
        """The number of rows under every node. A leaf may hold several."""
        return self.sums(np.bincount(self.leaf_of_point))

    @functools.cached_property
    def row_starts(self) -> Array:
        """Where every node's rows start in `leaves`."""
        return np.asarray(
            np.append(0, np.cumsum(self.row_counts[self.layout.leaves]))[self.layout.starts]
        )

    def by_row(self, by_leaf: Array, absent: float) -> Array:
        """Each input row's value, given each leaf's."""
        return by_leaf if self.leaf_of_row is None else np.append(by_leaf, absent)[self.leaf_of_row]

    def sums(self, by_leaf: Array) -> Array:
        """For every node, the sum of its leaves' values."""
        running = np.cumsum(np.append(np.zeros(1, by_leaf.dtype), by_leaf[self.layout.leaves]))
        starts = self.layout.starts
        return np.asarray(
            running[starts + np.append(np.ones(self.n, int), self.sizes)] - running[starts]
        )

    def _leaf(self, row: int | str | None, name: str) -> int:
        if isinstance(row, str):
            count = (self.names or ()).count(row)
            if self.names is None or count != 1:
                raise InputError(f"{count} rows are named {quoted(row)}. Give the row's number.")
            row = self.names.index(row)
        row = whole_number(row, name, 0, self.n_rows - 1)
        leaf = row if self.leaf_of_row is None else int(self.leaf_of_row[row])
        if leaf < 0:
            raise InputError(f"Row {row} has no usable value, and is not in the tree.")
        return leaf

    def _all_cophenetic(self) -> Array:
        n = self.n
        require_pairs_fit(n, "cophenetic()", "Ask for single pairs with cophenetic(i, j).")
        distances = np.empty(n * (n - 1) // 2)
        for row, start in enumerate(condensed_starts(n)[:-1]):
            later = joining_merges(self.layout, row)[row + 1 :]
            distances[start + row + 1 : start + n] = self.heights[later]
        return distances


def tree_of(problem: Problem, job: Job) -> Tree:
    """A bare tree, by the usual plan."""
    merges = build_merges(problem, run := Run(plan(problem), job))
    return Tree(*merges[:4], linkage=problem.linkage.name, exact=not run.plan.approximate)

"""Which merges of a large tree to draw, so that every cluster has a branch of its own."""

import numpy as np

from agglo.core.records import Array
from agglo.tree import cutting
from agglo.tree.clusters import Clusters
from agglo.tree.strays import trunk_of
from agglo.tree.tree import Tree
from agglo.views.colours import MIXED


def node_labels(tree: Tree, clusters: Clusters | None, nodes: Array) -> Array:
    """The cluster of all of each node's rows, or MIXED."""
    if clusters is None:
        return np.full(len(nodes), MIXED)
    in_order, starts = clusters.labels[tree.leaves], tree.row_starts[nodes]
    changes = np.append(0, np.cumsum(in_order[1:] != in_order[:-1]))
    is_one = changes[starts] == changes[starts + tree.row_counts[nodes] - 1]
    return np.where(is_one, in_order[starts], MIXED)


def top_merges(tree: Tree, most: int) -> tuple[Array, Array]:
    """The nodes of the highest merges, in order, and their children: at most so many tips."""
    made = np.arange(tree.n - min(most, tree.n), tree.n - 1)
    return made + tree.n, tree.merges[made]


def skeleton(tree: Tree, clusters: Clusters | None, most: int) -> tuple[Array, Array]:
    """As `top_merges`, unless stray twigs would take up the tips. Those are then passed over."""
    made, children = top_merges(tree, most)
    if clusters is None or tree.n <= most or not 1 < clusters.k <= most:
        return made, children
    cores, cut = _cores(tree, clusters), clusters.cut
    tips = node_labels(tree, clusters, np.setdiff1d(children, made))
    has_twigs = cut is not None and cut.counts_substantial
    if not has_twigs and np.isin(np.arange(clusters.k), tips).all():
        return made, children
    least = cut.size if cut and has_twigs else max(len(tree.kept_rows) // (8 * most), 1)
    splits, count = trunk_of(tree, least).splits + tree.n, most - 1
    while (excess := len((found := _joining(tree, cores, splits[:count]))[0]) - most + 1) > 0:
        count = max(min(count, len(splits)) - excess, 0)
    return found


def _cores(tree: Tree, clusters: Clusters) -> Array:
    """Each cluster's largest branch that is all its own, and that the cut keeps."""
    labels = node_labels(tree, clusters, np.arange(tree.root + 1))
    if clusters.cut is not None:
        labels[tree.n :][~cutting.kept(tree, clusters.cut)] = MIXED
    nodes = np.flatnonzero(labels >= 0)
    nodes = nodes[np.argsort(-tree.row_counts[nodes], kind="stable")]
    return np.asarray(nodes[np.unique(labels[nodes], return_index=True)[1]])


def _joining(tree: Tree, cores: Array, splits: Array) -> tuple[Array, Array]:
    """These splits, and the merges that join them and the cores; with what is shown under each."""
    starts, sizes = tree.layout.starts, np.append(np.ones(tree.n, int), tree.sizes)

    def holds(outer: Array, inner: Array) -> Array:
        after = starts[inner] - starts[outer][..., None]
        return np.asarray((after >= 0) & (after + sizes[inner] <= sizes[outer][..., None]))

    cores = cores[~holds(cores, splits).any(axis=1)]
    # The leaf on either side of a split, and one of each core: neighbours among them give the rest.
    seconds = starts[tree.merges[splits - tree.n, 1]]
    places = np.unique(np.concatenate([starts[cores], seconds - 1, seconds]))
    joins = np.maximum.reduceat(np.append(tree.layout.seams, -1), places)[:-1] + tree.n
    # A join is needed only where both of its sides have a core or a split.
    wanted = np.append(cores, splits)
    is_needed = holds(tree.merges[joins - tree.n], wanted).max(axis=2).min(axis=1)
    made = np.union1d(joins[is_needed], splits)
    shown, children = np.append(cores, made), tree.merges[made - tree.n]
    under = np.where(holds(children, shown), shown, -1).max(axis=2)
    return made, np.where(under < 0, children, under)

"""A k-d tree over centroids, which follows them as clusters merge."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.engines.run import Run
from agglo.engines.scans import absorb_one
from agglo.engines.spaces.moments import Moments, divisor
from agglo.jit.kernels import implements, inline, kernel, on_stack, signed

DEEPEST = 4096
"""A search stack of this length always suffices: very deep nodes are simply halved."""
START, COUNT, LEFT, PARENT, AXIS, GROUP, FIRST = range(7)
"""Columns of `KdTree.nodes`. A leaf has LEFT 0, and a right child follows its left one.
FIRST is the lowest first row inside."""
CUT, DIVISOR, SPREAD, LOW = range(4)
"""Columns of `KdTree.boxes`. From LOW on come the lowest and highest value on each axis."""
MIXED = -1


class KdTree(NamedTuple):
    centroids: Array
    """In tree order, so that each node's are side by side."""
    slots: Array
    nodes: Array
    boxes: Array
    """Each node's bounds, with the greatest divisor and the least spread inside it."""
    places: Array
    leaves: Array
    """Where each slot stands in tree order, and its leaf."""
    axes: tuple[int, ...]
    """Two or three items in as many dimensions, which unrolls the kernels' loops; else none."""


def build(centroids: Array, slots: Array, n: int, run: Run) -> KdTree:
    """Split boxes at the middle of their longest side. The two arrays are reordered in place."""
    count, width = centroids.shape
    nodes, boxes = np.empty((2 * count, 7), np.int32), np.empty((2 * count, LOW + 2 * width))
    places, leaves = np.empty((2, n), np.int32)
    tree = KdTree(centroids, slots, nodes, boxes, places, leaves, (0,) * width * (width in (2, 3)))
    nodes[0] = 0, count, 0, 0, 0, 0, 0
    # The top is split here, and each part below it by one task, in node numbers of its own.
    largest = max(count // 16, 4096)
    top = _split(tree, 0, 1, largest)
    tips = np.flatnonzero(nodes[:top, LEFT] == 0)
    tips = tips[np.argsort(nodes[tips, START])]
    firsts = top + 2 * (nodes[tips, START] - np.arange(len(tips)))
    ends = np.empty_like(firsts)

    def grow(i: int) -> None:
        ends[i] = _split(tree, tips[i], firsts[i], run.sizes.leaf_size)

    run.job.each(grow, np.argsort(-nodes[tips, COUNT]).tolist())
    used = np.concatenate([np.arange(top), *map(np.arange, firsts, ends)])
    numbers = np.empty(2 * count, np.int32)
    numbers[used] = np.arange(len(used))
    nodes = nodes[used]
    nodes[:, LEFT : PARENT + 1] = numbers[nodes[:, LEFT : PARENT + 1]]
    return tree._replace(nodes=nodes, boxes=boxes[used])


@inline
def _fit_box(tree: KdTree, node: int) -> int:
    """Shrink the node's box to its points. Returns its longest axis."""
    start, box = tree.nodes[node, START], tree.boxes[node]
    inside = tree.centroids[start : start + tree.nodes[node, COUNT]]
    longest, length = 0, -1.0
    for k in range(inside.shape[1]):
        low, high = np.inf, -np.inf
        for i in range(len(inside)):
            low, high = min(low, inside[i, k]), max(high, inside[i, k])
        box[LOW + 2 * k], box[LOW + 2 * k + 1] = low, high
        if high - low > length:
            longest, length = k, high - low
    return longest


@inline
def _partition(centroids: Array, slots: Array, width: int, axis: int, cut: float) -> int:
    """Move what is below the cut to the front, without a branch to mispredict."""
    below = np.uint64(0)
    for i in range(len(slots)):
        passes = centroids[i, axis] < cut
        for k in range(width):
            centroids[i, k], centroids[below, k] = centroids[below, k], centroids[i, k]
        slots[i], slots[below] = slots[below], slots[i]
        below += np.uint64(passes)
    return signed(below)


@kernel
def _split(tree: KdTree, root: int, free: int, leaf_size: int) -> int:
    """Split below the root, numbering new nodes from `free`. Returns the next free number.

    GROUP holds a node's depth meanwhile.
    """
    nodes, stack, size = tree.nodes, on_stack(DEEPEST, np.int64), 1
    stack[0], width = root, len(tree.axes) or tree.centroids.shape[1]
    while size:
        size -= 1
        node = stack[size]
        start, count, depth = nodes[node, START], nodes[node, COUNT], nodes[node, GROUP]
        axis = _fit_box(tree, node)
        if count <= leaf_size:
            continue
        cut = (tree.boxes[node, LOW + 2 * axis] + tree.boxes[node, LOW + 2 * axis + 1]) / 2
        stop = start + count
        below = _partition(tree.centroids[start:stop], tree.slots[start:stop], width, axis, cut)
        if below == 0 or depth > DEEPEST - 64:
            below = count // 2
        nodes[node, LEFT], nodes[node, AXIS], tree.boxes[node, CUT] = free, axis, cut
        for first, length in ((start + below, count - below), (start + 0, below + 0)):
            child = free + (first > start)
            nodes[child, START], nodes[child, COUNT], nodes[child, LEFT] = first, length, 0
            nodes[child, PARENT], nodes[child, GROUP] = node, depth + 1
            stack[size] = child
            size += 1
        free += 2
    return free


@kernel
def summarize(tree: KdTree, moments: Moments, first_rows: Array) -> None:
    """Record where each slot is, and each node's greatest divisor, least spread and first row."""
    nodes, boxes = tree.nodes, tree.boxes
    for node in range(len(nodes) - 1, -1, -1):
        left, own_divisor, spread, first = nodes[node, LEFT], 0.0, np.inf, first_rows[-1]
        if left:
            own_divisor = max(boxes[left, DIVISOR], boxes[left + 1, DIVISOR])
            spread = min(boxes[left, SPREAD], boxes[left + 1, SPREAD])
            first = min(nodes[left, FIRST], nodes[left + 1, FIRST])
        else:
            for place in range(nodes[node, START], nodes[node, START] + nodes[node, COUNT]):
                slot = tree.slots[place]
                tree.places[slot], tree.leaves[slot] = place, node
                own_divisor = max(own_divisor, divisor(moments, slot))
                spread, first = min(spread, moments.spreads[slot]), min(first, first_rows[slot])
        boxes[node, DIVISOR], boxes[node, SPREAD] = own_divisor, spread
        nodes[node, GROUP], nodes[node, FIRST] = MIXED, first


@kernel
def mark_groups(tree: KdTree, groups: Array) -> None:
    """Give each node the group that all of its points are in, or MIXED."""
    nodes = tree.nodes
    for node in range(len(nodes) - 1, -1, -1):
        left, start = nodes[node, LEFT], nodes[node, START]
        if left:
            same = nodes[left, GROUP] == nodes[left + 1, GROUP]
            nodes[node, GROUP] = nodes[left, GROUP] if same else MIXED
        else:
            nodes[node, GROUP] = groups[tree.slots[start]]
            for place in range(start + 1, start + nodes[node, COUNT]):
                if groups[tree.slots[place]] != nodes[node, GROUP]:
                    nodes[node, GROUP] = MIXED
                    break


@inline
def write_centroid(moments: Moments, slot: int, centroid: Array) -> None:
    for k in range(len(centroid)):
        offset = moments.offsets[moments.homes[slot], k]
        centroid[k] = moments.rows[slot, k] * moments.factors[slot] + offset


@implements(absorb_one, KdTree)
def _absorb_one(tree: KdTree, moments: Moments, a: int, b: int) -> None:
    """Take b out of its leaf. a stays in its own, and the boxes above grow to hold it."""
    nodes, boxes = tree.nodes, tree.boxes
    place, leaf = tree.places[b], tree.leaves[b]
    nodes[leaf, COUNT] -= 1
    last = nodes[leaf, START] + nodes[leaf, COUNT]
    for k in range(tree.centroids.shape[1]):
        tree.centroids[place, k] = tree.centroids[last, k]
    tree.slots[place] = tree.slots[last]
    tree.places[tree.slots[last]] = place
    centroid, node = tree.centroids[tree.places[a]], tree.leaves[a]
    write_centroid(moments, a, centroid)
    grown = True
    while grown:
        box = boxes[node]
        grown = moments.spreads[a] < box[SPREAD]
        box[SPREAD] = min(box[SPREAD], moments.spreads[a])
        for k in range(len(centroid)):
            low, high = box[LOW + 2 * k], box[LOW + 2 * k + 1]
            grown |= not low <= centroid[k] <= high
            box[LOW + 2 * k], box[LOW + 2 * k + 1] = min(low, centroid[k]), max(high, centroid[k])
        node = nodes[node, PARENT]

"""The scan for few dimensions: a k-d tree leads to the few clusters that could be nearest."""

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import FIRST_SCAN
from agglo.core.runtime.job import spans
from agglo.engines.plan import KDTREE_COLUMNS
from agglo.engines.run import Run
from agglo.engines.scans import absorb_each, refill_one
from agglo.engines.scans.kdtree import nodes
from agglo.engines.scans.kdtree.nodes import (
    AXIS,
    COUNT,
    CUT,
    DEEPEST,
    DIVISOR,
    FIRST,
    GROUP,
    LEFT,
    LOW,
    PARENT,
    SPREAD,
    START,
    KdTree,
)
from agglo.engines.shortlists.lists import (
    BOUND,
    NONE,
    Shortlists,
    certain_nearest,
    floor_of,
    live_slots,
    offer,
    offer_bound,
    restart,
)
from agglo.engines.spaces import Space
from agglo.engines.spaces.moments import Moments, divisor, from_moments
from agglo.jit.kernels import implements, inline, kernel, on_stack, signed, unsigned
from agglo.rules.linkages import mass_of
from agglo.rules.metrics import squares_within
from agglo.rules.ties import ceiling

ROUNDING = 2.0**-50
"""The tree holds plain float64 centroids. This part of a coordinate covers their rounding."""
GUESS = 2.0
"""A search first tries this multiple of the floor that the search before it ended with."""
NEAR_GUESS = 1.5


class KdTreeScan:
    local = True

    def __init__(self, tree: KdTree, lists: Shortlists, space: Space, moments: Moments, run: Run):
        self.index, self._lists, self._run = tree, lists, run
        self._space, self._moments = space, moments
        self._ungrouped = np.arange(len(lists.counts), dtype=np.int32)
        self._uncapped = np.empty(0)
        self._live = len(lists.counts)
        nodes.summarize(tree, moments, lists.first_rows)

    def start(self) -> None:
        self._search(self._ungrouped, self._ungrouped, self._uncapped, FIRST_SCAN)

    def nearest(self, count: int) -> None:
        fixed, points = (self.index, self._lists, self._space, self._moments), self._ungrouped
        tasks = spans(len(points), self._run.sizes.searches_per_task)
        self._run.job.each(
            lambda part: _nearest_each(*fixed, points[part], count), tasks, FIRST_SCAN
        )

    def absorb(self, joins: Joins) -> None:
        self._live -= len(joins.low)
        if not self._rebuild():
            _absorb(self.index, self._moments, self._lists.parents, joins)

    def refill(self, pending: Array) -> None:
        self._search(pending, self._ungrouped, self._uncapped)

    def refill_outside(self, pending: Array, groups: Array, caps: Array) -> None:
        nodes.mark_groups(self.index, groups)
        self._search(pending, groups, caps.copy())

    def tidy(self) -> int:
        self._live = int(self.index.nodes[self.index.nodes[:, LEFT] == 0, COUNT].sum())
        self._rebuild()
        return min(self._live // 2 + 64, 1 << 15)

    def _rebuild(self) -> bool:
        """Build afresh once half the clusters are gone: by then the boxes prune poorly."""
        if 2 * self._live > len(self.index.slots) or self._live < self._run.sizes.leaf_size:
            return False
        slots = live_slots(self._lists)
        centroids = np.empty((len(slots), self.index.centroids.shape[1]))
        _write_centroids(self._moments, slots, centroids)
        self.index = nodes.build(centroids, slots, len(self._ungrouped), self._run)
        nodes.summarize(self.index, self._moments, self._lists.first_rows)
        return True

    def _search(self, pending: Array, groups: Array, caps: Array, stage: str = "") -> None:
        fixed = self.index, self._lists, self._space, self._moments, groups, caps
        # A few thousand searches are shared out too, but a few hundred are not worth a thread.
        size = min(self._run.sizes.searches_per_task, max(len(pending) // 6 + 1, 512))
        # A costly value takes longer as the clusters grow, and a task should stay short.
        size = size * self._live // len(groups) if self._space.costly else size
        tasks = spans(len(pending), max(size, 16))
        self._run.job.each(lambda part: _search_each(*fixed, pending[part]), tasks, stage)


@kernel
def _write_centroids(moments: Moments, slots: Array, centroids: Array) -> None:
    for i in range(len(slots)):
        nodes.write_centroid(moments, signed(slots[i]), centroids[i])


@kernel
def _absorb(tree: KdTree, moments: Moments, parents: Array, joins: Joins) -> None:
    absorb_each(tree, moments, parents, joins, signed(0), len(joins.low))


@inline
def _floor_row(lists: Shortlists, cluster: int) -> int:
    """If the floor is zero, no cluster from this first row on comes before it."""
    at_zero = floor_of(lists, cluster) == 0
    return signed(
        lists.first_rows[lists.others[cluster, lists.counts[cluster]] if at_zero else NONE]
    )


@inline
def _first_row(tree: KdTree, lists: Shortlists, node: int) -> int:
    """A bound on the node's first rows. Merges take rows out, so it is raised at each look."""
    nodes, left, first = tree.nodes, tree.nodes[node, LEFT], lists.first_rows[NONE]
    if left:
        first = min(nodes[left, FIRST], nodes[left + 1, FIRST])
    else:
        for place in range(nodes[node, START], nodes[node, START] + nodes[node, COUNT]):
            first = min(first, lists.first_rows[tree.slots[place]])
    nodes[node, FIRST] = first
    return signed(first)


@inline
def _search(
    tree: KdTree,
    lists: Shortlists,
    space: Space,
    moments: Moments,
    groups: Array,
    cluster: int,
    depth: int,
) -> None:
    """Offer everything whose bound is under the floor, working outward from the cluster's leaf.

    What might be among the nearest `depth` gets its true value.
    """
    nodes, boxes, rule, formula = tree.nodes, tree.boxes, moments.rule, moments.formula
    here, group = tree.centroids[tree.places[cluster]], groups[cluster]
    own, spread = mass_of(moments.masses, cluster), moments.spreads[cluster]
    own_divisor, width = divisor(moments, cluster), len(tree.axes) or len(here)
    lows, highs = on_stack(KDTREE_COLUMNS, np.float64), on_stack(KDTREE_COLUMNS, np.float64)
    for k in range(width):
        lows[k], highs[k] = here[k] - ROUNDING * abs(here[k]), here[k] + ROUNDING * abs(here[k])
    limit = squares_within(formula, ceiling(floor_of(lists, cluster)))
    zero = squares_within(formula, 0.0)
    stack, size = on_stack(DEEPEST, np.uint32), 1
    # Among ties at zero the lowest rows win, and those are found from the root.
    done = stack[0] = unsigned(tree.leaves[cluster] if limit > zero else 0)
    while size or done:
        if size:
            size -= 1
            node = stack[size]
        else:
            node, done = unsigned(((done - 1) ^ 1) + 1), unsigned(nodes[done, PARENT])
        box, squares = boxes[node], 0.0
        for k in range(width):
            squares += max(box[LOW + 2 * k] - highs[k], lows[k] - box[LOW + 2 * k + 1], 0.0) ** 2
        spreads, either = spread + box[SPREAD], own_divisor + box[DIVISOR]
        if squares + spreads > limit * either or nodes[node, GROUP] == group:
            continue
        # Thousands of rows may tie at zero without being equal. Then only lower rows can enter.
        tied = limit <= zero
        if tied and _first_row(tree, lists, signed(node)) >= _floor_row(lists, cluster):
            continue
        if nodes[node, LEFT]:
            rightward = here[unsigned(nodes[node, AXIS])] >= box[CUT]
            if tied:
                rightward = nodes[nodes[node, LEFT], FIRST] > nodes[node, FIRST]
            stack[size] = nodes[node, LEFT] + (not rightward)
            stack[size + 1] = nodes[node, LEFT] + rightward
            size += 2
            continue
        start = unsigned(nodes[node, START])
        for place in range(start, start + unsigned(nodes[node, COUNT])):
            squares = 0.0
            for k in range(width):
                there = tree.centroids[place, k]
                squares += max(there - highs[k], lows[k] - there, 0.0) ** 2
            if squares + spreads > limit * either:
                continue
            other = unsigned(tree.slots[place])
            if groups[other] != group:
                squares += spread + moments.spreads[other]
                bound = from_moments(rule, formula, squares, own, mass_of(moments.masses, other))
                if depth:
                    offer_bound(lists, space, cluster, signed(other), bound, depth)
                else:
                    offer(lists, cluster, signed(other), bound, BOUND)
                limit = squares_within(formula, ceiling(floor_of(lists, cluster)))


@inline
def _refill(
    tree: KdTree,
    lists: Shortlists,
    space: Space,
    moments: Moments,
    groups: Array,
    cluster: int,
    cap: float,
) -> None:
    """Bounds alone usually settle the nearest. Where they do not, search again with true values."""
    for depth in range(2):
        restart(lists, cluster, cap, NONE)
        _search(tree, lists, space, moments, groups, cluster, depth)
        if certain_nearest(lists, space, cluster) != NONE or lists.others[cluster, 0] == NONE:
            break


@kernel
def _search_each(
    tree: KdTree,
    lists: Shortlists,
    space: Space,
    moments: Moments,
    groups: Array,
    caps: Array,
    pending: Array,
) -> None:
    guess = np.inf
    for i in range(len(pending)):
        cluster = signed(unsigned(pending[i]))
        cap = caps[groups[cluster]] if len(caps) else np.inf
        if len(caps) and floor_of(lists, cluster) > ceiling(cap):
            continue
        # Neighbours in the tree have like floors, and a low floor spares most insertions.
        while True:
            _refill(tree, lists, space, moments, groups, cluster, min(cap, guess))
            if lists.counts[cluster] or guess >= cap:
                break
            guess = np.inf
        guess = np.inf if len(caps) else GUESS * floor_of(lists, cluster)
        # Threads may overwrite each other here. That is harmless: any found value is a true cap.
        if len(caps) and lists.values[cluster, 0] < caps[groups[cluster]]:
            caps[groups[cluster]] = lists.values[cluster, 0]


@kernel
def _nearest_each(
    tree: KdTree, lists: Shortlists, space: Space, moments: Moments, points: Array, count: int
) -> None:
    cap = np.inf
    for i in range(len(points)):
        point = signed(unsigned(points[i]))
        # The neighbour before was about as crowded. A cap near its last value spares insertions.
        while lists.counts[point] < count:
            restart(lists, point, cap, NONE)
            _search(tree, lists, space, moments, lists.parents, point, count)
            cap = np.inf
        cap = NEAR_GUESS * lists.values[point, count - 1]


@implements(refill_one, KdTree)
def _refill_one(tree: KdTree, lists: Shortlists, moments: Moments, cluster: int) -> None:
    # A live cluster is its own parent, so the parents serve as groups of one.
    _refill(tree, lists, moments, moments, lists.parents, cluster, np.inf)

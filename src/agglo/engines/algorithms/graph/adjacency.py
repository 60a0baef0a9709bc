"""Clusters and the listed pairs between them, from which every linkage value follows.

Clusters are nodes, numbered as in SciPy. Each row has a segment of the edge arrays, and a cluster
has a chain of its rows' segments. An edge may name a node that has merged since, and several may
lead to one cluster: `gather` adds those up, and writes the chain anew.
"""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array, Joins
from agglo.jit.kernels import inline, kernel, signed, subroutine, unsigned
from agglo.rules.linkages import Linkage
from agglo.rules.ties import key

NONE = -1
NEGLIGIBLE = 2.0**-60
EDGE = np.dtype([("other", "i4"), ("count", "i4"), ("total", "f8"), ("mass", "f8")], align=True)
"""Over the listed pairs between two clusters: their number; the weighted sum of their values, or
the largest; and the sum of their weights."""
NODE = np.dtype(
    [("weight", "f8"), ("size", "i4"), ("first", "i4"), ("age", "i4"), ("place", "i4")], align=True
)
"""`first` is the lowest row. A younger node has a higher `age`. `place` is scratch for `gather`."""
CHAIN = np.dtype([("head", "i4"), ("tail", "i4"), ("length", "i8")], align=True)
SEGMENT = np.dtype([("start", "i8"), ("used", "i4"), ("next", "i4"), ("writer", "i4")], align=True)
"""The edges of a segment are those of its `writer`, which may have merged since."""


class Graph(NamedTuple):
    largest: bool
    halves: bool
    """As in `Linkage`."""
    reciprocal: bool
    """The pairs hold weights, and a value is 1 over the mean weight."""
    unlisted: float
    edges: Array
    segments: Array
    chains: Array
    nodes: Array
    parents: Array
    depths: Array
    """The merges from each node up to its parent. Under weighted linkage each halves its share."""
    gathered: Array
    """What `gather` found: one edge for each neighbour."""


def new_graph(
    pairs: Joins, unlisted: float, linkage: Linkage, weights: Array, firsts: Array | None = None
) -> Graph:
    """`firsts` has each item's row, if the items are not in the order of their rows."""
    n, rows = len(weights), np.arange(len(weights))
    degrees = np.bincount(pairs.low, minlength=n) + np.bincount(pairs.high, minlength=n)
    segments = np.zeros(n + 1, SEGMENT)
    chains = np.empty(2 * n, CHAIN)
    nodes = np.empty(2 * n, NODE)
    segments["start"][1:], segments["next"], segments["writer"][:n] = degrees.cumsum(), NONE, rows
    chains["head"][:n], chains["tail"][:n], chains["length"][:n] = rows, rows, degrees
    nodes["weight"][:n], nodes["size"], nodes["place"] = weights, 1, NONE
    nodes["first"][:n] = rows if firsts is None else firsts
    # A row with many pairs counts as old, which leaves those pairs for its neighbours to cover.
    nodes["age"][:n] = -degrees
    arrays = np.empty(2 * len(pairs.low), EDGE), segments, chains, nodes
    forest = np.arange(2 * n, dtype=np.uint32), np.zeros(2 * n, np.int32), np.empty(n, EDGE)
    graph = Graph(linkage.largest, linkage.halves, linkage.on_graph, unlisted, *arrays, *forest)
    _deal(graph, pairs)
    return graph


@kernel
def _deal(graph: Graph, pairs: Joins) -> None:
    for i in range(len(pairs.low)):
        a, b = pairs.low[i], pairs.high[i]
        mass = graph.nodes[a].weight * graph.nodes[b].weight
        for _ in range(2):
            segment = graph.segments[a]
            edge = graph.edges[segment.start + segment.used]
            edge.other, edge.count, edge.mass, edge.total = b, 1, mass, mass * pairs.values[i]
            segment.used += 1
            a, b = b, a


@inline
def _root(graph: Graph, node: int) -> tuple[int, int]:
    """The cluster that holds a node now and, under weighted linkage, how far above it that is."""
    parents, depth = graph.parents, 0
    node = unsigned(node)
    while parents[node] != node:
        if graph.halves:
            graph.depths[node] += graph.depths[parents[node]]
            depth += graph.depths[node]
        parents[node] = parents[parents[node]]
        node = parents[node]
    return signed(node), depth


@inline
def _halved(times: int) -> float:
    """2 ** -times, but never 0, which would make NaN of an infinite distance."""
    return float(np.int64(max(1023 - times, 1) << 52).view(np.float64))


@inline
def value_of(graph: Graph, node: int, at: int) -> float:
    """The linkage value from a cluster to the neighbour in this place of `gathered`."""
    edge = graph.gathered[at]
    own, other = graph.nodes[node], graph.nodes[unsigned(edge.other)]
    pairs, whole = own.weight * other.weight, edge.count == signed(own.size) * other.size
    if graph.reciprocal:
        return float(pairs / edge.total)
    if graph.largest:
        return float(edge.total if whole else max(edge.total, graph.unlisted))
    if whole or graph.unlisted == np.inf:
        return float(edge.total / pairs if whole else np.inf)
    return float((edge.total + graph.unlisted * max(pairs - edge.mass, 0.0)) / pairs)


@inline
def _is_as_unlisted(graph: Graph, node: int, at: int) -> bool:
    """Whether an edge can be dropped, since no later merge can make it count."""
    edge = graph.gathered[at]
    if graph.unlisted == np.inf:
        return not graph.reciprocal and value_of(graph, node, at) == np.inf
    if graph.largest:
        return bool(key(value_of(graph, node, at)) == key(graph.unlisted))
    return bool(
        graph.halves and edge.mass < NEGLIGIBLE and edge.total <= NEGLIGIBLE * graph.unlisted
    )


@subroutine
def gather(graph: Graph, node: int) -> int:
    """Put a live cluster's edges in `gathered`, one for each neighbour. Returns their number."""
    nodes, gathered, count, row = graph.nodes, graph.gathered, 0, signed(graph.chains[node].head)
    while row != NONE:
        segment = graph.segments[row]
        own_depth = _root(graph, segment.writer)[1] if graph.halves else 0
        for at in range(segment.start, segment.start + segment.used):
            edge = graph.edges[at]
            other, depth = _root(graph, edge.other)
            if other == node:
                continue
            share = _halved(own_depth + depth) if graph.halves else 1.0
            if nodes[other].place == NONE:
                nodes[other].place, new = count, gathered[count]
                new.other, new.count, new.total, new.mass = other, 0, 0.0, 0.0
                count += 1
            joint = gathered[unsigned(nodes[other].place)]
            joint.count, joint.mass = joint.count + edge.count, joint.mass + share * edge.mass
            total = joint.total + share * edge.total
            joint.total = max(joint.total, edge.total) if graph.largest else total
        row = signed(segment.next)
    kept = 0
    for at in range(count):
        nodes[unsigned(gathered[at].other)].place = NONE
        gathered[kept] = gathered[at]
        kept += not _is_as_unlisted(graph, node, kept)
    _write(graph, node, kept)
    return kept


@inline
def _write(graph: Graph, node: int, count: int) -> None:
    """The gathered edges fill the chain's first segments, and the others leave it."""
    chain, done = graph.chains[node], 0
    row = signed(chain.head)
    while True:
        segment = graph.segments[row]
        segment.used = min(graph.segments[row + 1].start - segment.start, count - done)
        segment.writer = node
        for at in range(segment.used):
            graph.edges[segment.start + at] = graph.gathered[done + at]
        done += segment.used
        if done == count:
            break
        row = signed(segment.next)
    segment.next, chain.tail, chain.length = NONE, row, count


@inline
def unite(graph: Graph, a: int, b: int, new: int) -> None:
    """Make `new` the union of two clusters. Their edges are not touched."""
    one, other, union = graph.nodes[a], graph.nodes[b], graph.nodes[new]
    union.weight = 1.0 if graph.halves or graph.largest else one.weight + other.weight
    union.size, union.first, union.age = one.size + other.size, min(one.first, other.first), new
    graph.parents[a] = graph.parents[b] = new
    graph.depths[a] = graph.depths[b] = 1
    front, back, chain = graph.chains[a], graph.chains[b], graph.chains[new]
    graph.segments[front.tail].next = back.head
    chain.head, chain.tail, chain.length = front.head, back.tail, front.length + back.length

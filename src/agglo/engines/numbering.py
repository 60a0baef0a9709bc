"""From joins between rows to SciPy's node numbers. This runs as plain Python, or compiled."""

from agglo.core.records import Array


def find(parents: Array, item: int) -> int:
    """The root of the item's set. The path to it is halved on the way."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


def number_nodes(low: Array, high: Array, parents: Array, merges: Array, sizes: Array) -> None:
    """Fill in each merge's two children and its size. `parents` is scratch for every node."""
    n = len(low) + 1
    for node in range(len(parents)):
        parents[node] = node
    for step in range(n - 1):
        a, b = find(parents, low[step]), find(parents, high[step])
        parents[a] = parents[b] = n + step
        merges[step, 0], merges[step, 1] = min(a, b), max(a, b)
        sizes[step] = (1 if a < n else sizes[a - n]) + (1 if b < n else sizes[b - n])

"""`divide`: a tree from the top down."""

import heapq
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from agglo.build import prepare_with
from agglo.core.errors import known_name, whole_number
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.engines.merges import in_users_units
from agglo.methods.bisecting import Bisecting
from agglo.methods.diana import Diana
from agglo.methods.kmeans import points_with_means
from agglo.prepare.prepared import Prepared
from agglo.rules.ties import key
from agglo.tree.tree import Tree

METHODS = ("bisecting", "diana")


class Splitter(Protocol):
    """A group is its rows, in order."""

    exponent: int
    """A height in the user's units is one of these times 2 ** exponent."""

    def heights(self, groups: Sequence[Array]) -> list[float]: ...

    def splits(self, groups: Sequence[Array]) -> list[Array]:
        """For each group, whether each member goes to the second part."""


def divide(
    data: Any = None,
    k: int | None = None,
    method: str = "bisecting",
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Tree:
    """Split the highest cluster, again and again.

    Parameters
    ----------
    data : array, table, sparse matrix or list of str, optional
        As for `cluster`.
    k : int, optional
        Stop at this many clusters, which are then the tree's leaves.
    method : str, default "bisecting"
        "bisecting" splits by 2-means, spherical under cosine and correlation, and a cluster's
        height is its sum of squares. "diana" (Kaufman and Rousseeuw) splits off a splinter group,
        and the height is the diameter; it takes any metric, and up to 5,000 rows.
    seed : int, default 0
        Bisecting gives the same tree for the same seed, on any number of threads.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    **options
        The keywords of `cluster` that concern the input.

    Returns
    -------
    Tree
        Its last merge is the first split.

    Examples
    --------
    >>> divide([0, 1, 10, 12], k=2).cut(2).labels
    array([0, 0, 1, 1])
    """
    with Job(threads, progress) as job:
        return divided(prepare_with(data, options, "divide"), k, method, seed, job)


def divided(prepared: Prepared, k: int | None, method: str, seed: int, job: Job) -> Tree:
    origin, method = prepared.origin, known_name(method, METHODS, "method")
    assert origin.source is not None
    n = len(origin.source)
    count = n if k is None else whole_number(k, "k", 1, n)
    weights = np.ones(n) if origin.weights is None else origin.weights
    job.use_blas()
    if method == "diana":
        splitter: Splitter = Diana(origin.source, origin.weights, job)
    else:
        splitter = Bisecting(points_with_means(origin.source, "Bisecting"), weights, seed, job)
    groups, children, heights = _grow(n, count, splitter, job)
    # Leaves are numbered by first row, and the last split is the first merge.
    leaves = sorted(groups, key=lambda node: groups[node][0])
    numbers = np.empty(2 * count - 1, np.int64)
    numbers[leaves + list(children)[::-1]] = np.arange(2 * count - 1)
    merges = np.sort(numbers[np.array(list(children.values())[::-1], int).reshape(-1, 2)])
    sizes = [1] * count
    for left, right in merges.tolist():
        sizes.append(sizes[left] + sizes[right])
    leaf_of_row = prepared.leaf_of_row
    if count < n:
        owners = np.full(n + 1, -1)
        for node in leaves:
            owners[groups[node]] = numbers[node]
        leaf_of_row = owners[:n] if leaf_of_row is None else owners[leaf_of_row]
    levels = in_users_units(np.maximum.accumulate(heights[::-1]), splitter.exponent)
    parts = merges, levels, np.array(sizes[count:], np.int64), None
    return Tree(*parts, prepared.names, tuple(prepared.notes), method, origin, leaf_of_row)


class Group(NamedTuple):
    """Groups sort with the highest first."""

    rank: int
    first: int
    height: float
    members: Array
    parts: list["Group"]
    """Empty until it has been split."""


def _grow(
    n: int, count: int, splitter: Splitter, job: Job
) -> tuple[dict[int, Array], dict[int, tuple[int, int]], Array]:
    """The members of each leaf; and the children and heights of the splits, in their order."""
    leaves, children, heights = {0: np.arange(n)}, {}, np.empty(count - 1)
    unsplit = _groups([leaves[0]], splitter)
    waiting, done, usual = [(unsplit[0], 0)], 0, n * (count.bit_length() + 1)
    for step in range(count - 1):
        group, node = heapq.heappop(waiting)
        while not group.parts:
            # Many are split at once, ahead of their turn: all, or those whose turn is near.
            least, due = group.height / 2 if count < n else 0, list[Group]()
            while unsplit and len(due) < count - 1 - step and unsplit[0].height >= least:
                due.append(heapq.heappop(unsplit))
            for part in _split(due, splitter):
                heapq.heappush(unsplit, part)
            done += sum(len(own.members) for own in due)
            job.progress.report("Splitting", done, max(usual, done + n // 2))
        del leaves[node]
        children[node], heights[step] = (2 * step + 1, 2 * step + 2), group.height
        for child, part in zip(children[node], group.parts, strict=True):
            leaves[child] = part.members
            if len(part.members) > 1:
                heapq.heappush(waiting, (part, child))
    return leaves, children, heights


def _split(groups: list[Group], splitter: Splitter) -> list[Group]:
    """Gives each its parts, and returns those of several rows. Identical rows are just halved."""
    varied = [group for group in groups if len(group.members) > 2 and group.height > 0]
    found = splitter.splits([group.members for group in varied])
    splits, sides = dict(zip((group.first for group in varied), found, strict=True)), list[Array]()
    for group in groups:
        members, apart = group.members, splits.get(group.first)
        if apart is not None and 0 < np.count_nonzero(apart) < len(apart):
            sides += members[~apart], members[apart]
        else:
            sides += members[: (half := (len(members) + 1) // 2)], members[half:]
    parts = _groups(sides, splitter)
    for number, group in enumerate(groups):
        group.parts.extend(parts[2 * number : 2 * number + 2])
    return [part for part in parts if len(part.members) > 1]


def _groups(rows: list[Array], splitter: Splitter) -> list[Group]:
    heights, several = np.zeros(len(rows)), [i for i, own in enumerate(rows) if len(own) > 1]
    heights[several] = splitter.heights([rows[i] for i in several])
    facts = zip((-key(heights)).tolist(), heights.tolist(), rows, strict=True)
    return [Group(rank, int(own[0]), height, own, []) for rank, height, own in facts]

"""`divide`: a tree from the top down."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np

from agglo.build import prepare_with
from agglo.core.errors import InputError, known_name, option, whole_number
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.seeds import seeded
from agglo.distances import Source
from agglo.distances.means import centroids
from agglo.distances.pairs import has_infinity
from agglo.distances.points import Points
from agglo.methods import kmeans
from agglo.prepare.prepared import Prepared
from agglo.rules.ties import key
from agglo.tree.tree import Tree

METHODS = ("bisecting", "diana")
TRIALS = 5
"""Bisecting keeps the best of so many splits."""
DIANA_ROWS = 5000
DENSE_CELLS = 1 << 14
"""A group of sparse rows this small, over the columns that it uses, is quicker to split dense."""

Height = Callable[[Array], float]
Split = Callable[[Array], Array]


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
        "bisecting" splits by 2-means, and a cluster's height is its sum of squares. "diana"
        (Kaufman and Rousseeuw) splits off a splinter group, and the height is the diameter; it
        takes any metric, and up to 5,000 rows.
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
        height, split = _diana(origin.source, origin.weights, job)
    else:
        points = kmeans.points_with_means(origin.source, "Bisecting")
        height, split = _bisecting(points, weights, seed, job)
    groups, children, heights = _grow(n, count, height, split, job)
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
    levels, notes = np.maximum.accumulate(heights[::-1]), tuple(prepared.notes)
    if np.isinf(levels).any():
        raise InputError("The sums of squares are too large for 64-bit numbers. Use other units.")
    parts = merges, levels, np.array(sizes[count:], np.int64), None
    return Tree(*parts, prepared.names, notes, method, origin, leaf_of_row)


def _grow(
    n: int, count: int, height: Height, split: Split, job: Job
) -> tuple[dict[int, Array], dict[int, tuple[int, int]], Array]:
    """The members of each leaf; and the children and heights of the splits, in their order."""
    groups, children, heights = {0: np.arange(n)}, {}, np.empty(count - 1)
    waiting = [(0, 0, 0, height(groups[0]))]
    for step in range(count - 1):
        _, _, node, heights[step] = heapq.heappop(waiting)
        members = groups.pop(node)
        apart = np.arange(len(members)) >= (len(members) + 1) // 2
        apart = split(members) if len(members) > 2 and heights[step] > 0 else apart
        children[node] = 2 * step + 1, 2 * step + 2
        for child, own in zip(children[node], (members[~apart], members[apart]), strict=True):
            groups[child] = own
            if len(own) > 1:
                value = height(own)
                heapq.heappush(waiting, (-int(key(value)), int(own[0]), child, value))
        job.progress.report("Splitting", step, count - 1)
    return groups, children, heights


def _bisecting(points: Points, weights: Array, seed: int, job: Job) -> tuple[Height, Split]:
    exponent = points.exponent * (1 if points.traits.linear else 2)

    def rows_of(members: Array) -> Any:
        rows = kmeans.rows_of(points, members)
        if points.sparse and len(members) * rows.nnz <= DENSE_CELLS:
            used, columns = np.unique(rows.indices, return_inverse=True)
            dense = np.zeros((len(members), len(used)))
            dense[np.repeat(np.arange(len(members)), np.diff(rows.indptr)), columns] = rows.data
            return dense
        if points.sparse and rows.nnz < points.width:
            return rows[:, np.unique(rows.indices)]
        return rows

    def height(members: Array) -> float:
        rows, own = rows_of(members), weights[members]
        if isinstance(rows, np.ndarray):
            rows = rows - rows[0]
        total = own @ kmeans.squares_of(rows) - ((own @ rows) ** 2).sum() / own.sum()
        with np.errstate(over="ignore", under="ignore"):
            return float(np.ldexp(max(total, 0), exponent))

    def split(members: Array) -> Array:
        rows, own = rows_of(members), weights[members]
        rng, squares = seeded(seed, int(members[0]), len(members)), kmeans.squares_of(rows)
        trials = []
        for _ in range(TRIALS if len(members) > 8 else 2):
            # The second centre is drawn by its squared distance from the first, as in k-means++.
            first = _dense(rows[[rng.integers(len(members))]])
            odds = own * np.maximum(squares - 2 * (rows @ first[0]) + first[0] @ first[0], 0)
            second = rng.choice(len(odds), p=odds / odds.sum()) if odds.any() else 0
            labels = kmeans.lloyd(
                rows, np.vstack([first, _dense(rows[[second]])]), own, False, quiet
            )
            means = centroids(rows, labels, own, 2)
            trials.append(
                (np.bincount(labels, own).prod() * ((means[0] - means[1]) ** 2).sum(), labels)
            )
        return np.asarray(max(trials, key=lambda trial: key(trial[0]))[1] == 1)

    quiet = job.part(1)
    return height, split


def _dense(rows: Any) -> Array:
    return np.asarray(rows if isinstance(rows, np.ndarray) else rows.toarray())


def _diana(source: Source, weights: Array | None, job: Job) -> tuple[Height, Split]:
    n = len(source)
    if n > DIANA_ROWS or weights is not None or has_infinity(source):
        raise InputError(
            f"DIANA needs the whole matrix. It takes at most {DIANA_ROWS:,} rows, and no weights "
            "or infinite distances. Use a linkage or, on features, "
            f"{option('method', 'bisecting')}."
        )
    square = np.zeros((n, n))
    square[np.triu(np.ones((n, n), bool), 1)] = source.condensed(job)
    square += square.T
    known: dict[int, tuple[Array, Array, Array]] = {}

    def facts(members: Array) -> tuple[Array, Array]:
        """Each member's total and furthest. From its parent's, where few members have left."""
        before = known.get(int(members[0]))
        if before is not None and len(before[0]) == len(members):
            return before[1], before[2]
        block = square[np.ix_(members, members)]
        known[int(members[0])] = members, block.sum(axis=1), members[block.argmax(axis=1)]
        return facts(members)

    def height(members: Array) -> float:
        return float(np.ldexp(square[members, facts(members)[1]].max(), source.exponent))

    def split(members: Array) -> Array:
        to_rest, furthest = facts(members)
        to_rest, to_splinter = to_rest.copy(), np.zeros(len(members))
        apart, mover = np.zeros(len(members), bool), int(key(to_rest).argmax())
        for moved in range(1, len(members)):
            apart[mover], line = True, square[members[mover], members]
            to_rest, to_splinter = to_rest - line, to_splinter + line
            pull = to_rest / max(len(members) - moved - 1, 1) - to_splinter / moved
            mover = int(np.where(apart, -np.inf, pull).argmax())
            if pull[mover] <= 1e-12 * to_splinter[mover] / moved:
                break
        rest, furthest = members[~apart], furthest[~apart]
        lost = np.flatnonzero(np.isin(furthest, members[apart]))
        furthest[lost] = rest[square[np.ix_(rest[lost], rest)].argmax(axis=1)]
        known[int(rest[0])] = rest, np.maximum(to_rest[~apart], 0), furthest
        return apart

    return height, split

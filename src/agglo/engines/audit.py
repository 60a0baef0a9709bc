"""How near an approximate tree is to the exact one: a seeded sample is held against all rows.

It works from the rows and the finished merges, and so trusts nothing of the scan.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from agglo.core.records import Array, Joins
from agglo.core.runtime.job import Job, even_spans, spans
from agglo.core.union_find import find
from agglo.distances.points import Points
from agglo.jit.kernels import kernel, signed
from agglo.rules import linkages, metrics
from agglo.rules.linkages import Linkage

SAMPLE, BLOCK = 200, 1024
TIE, ROUNDING = 1e-9, 1e-12
"""A rival must be nearer by the first share of the value, and the second of a squared norm."""
CHECKING = "Checking a sample"


class Line(NamedTuple):
    """The rows in an order in which every cluster is a run."""

    rows: Array
    weights: Array
    seams: Array
    """The step that joins each row to the next, and after the last row one beyond all steps."""
    values: Array
    """The value of that step."""


class Queries(NamedTuple):
    """Each is one side of a merge. The last four are gathered along the line."""

    steps: Array
    places: Array
    """Where some row of it stands."""
    masses: Array
    weights: Array
    totals: Array
    """These two are of the run in hand."""
    own: Array
    least: Array
    """The value to its own run, and the least to any other, both without its own spread."""


def mutual_share(points: Points, linkage: Linkage, weights: Array, joins: Joins, job: Job) -> float:
    """The share of merges above 0 that joined mutual nearest clusters, among those live then.

    Under single linkage, each cluster is judged by its end of the edge.
    """
    n, steps = len(points), _drawn(np.flatnonzero(joins.values > 0))
    if not len(steps):
        return 1.0
    rows, seams = np.empty((2, n), np.int32)
    _line_up(joins, np.empty((5, n), np.int32), rows, seams)
    line = Line(rows, weights[rows], seams, np.append(joins.values, 0)[seams])
    ends = np.argsort(rows)[np.column_stack([joins.low[steps], joins.high[steps]]).ravel()]
    steps = np.repeat(steps, 2)
    sides = [
        slice(end, end + 1) if linkage.spanning else _run_around(seams, end, step)
        for end, step in zip(ends, steps, strict=True)
    ]
    masses = np.array([line.weights[side].sum() for side in sides])
    in_hand, totals, own_values, norms = np.zeros((4, len(steps)))
    queries = Queries(steps, ends, masses, in_hand, totals, own_values, np.full(len(steps), np.inf))

    def work(part: slice) -> None:
        own = Queries(*(field[part] for field in queries))
        means, norms[part] = _means(points, line, sides[part])
        for block, squares in _squares(points, rows, means, norms[part], job):
            _follow(linkage.code, line, own, block.start, squares)

    _share_out(work, len(steps), job)
    least = queries.least + (0 if linkage.spanning or linkage.weighed else queries.own)
    rounding = ROUNDING * norms * (masses if linkage.weighed else 1)
    merged_at = metrics.squares_within(points.formula, joins.values[steps])
    is_nearest = least + rounding >= merged_at * (1 - TIE)
    return float(is_nearest.reshape(-1, 2).all(axis=1).mean())


def neighbour_share(points: Points, others: Array, job: Job) -> float:
    """The share of the neighbours found that are truly among a row's nearest so many."""
    rows, k = _drawn(np.arange(len(points))), others.shape[1]
    found, last = np.full((len(rows), k), np.inf), np.empty(len(rows))

    def work(part: slice) -> None:
        theirs, least = others[rows[part]], np.full((len(rows[part]), k + 1), np.inf)
        for block, squares, norms in _from_rows(points, rows[part], job):
            i, j = np.nonzero((theirs >= block.start) & (theirs < block.stop))
            found[part][i, j] = squares[theirs[i, j] - block.start, i]
            near = squares[(squares < least[:, k]).any(axis=1)]
            least = np.partition(np.hstack([least, near.T]), k)[:, : k + 1]
            last[part] = least[:, k] + ROUNDING * norms

    _share_out(work, len(rows), job)
    return float(np.mean(found * (1 - TIE) <= last[:, None]))


def linked_share(points: Points, parts: Array, distance: float, job: Job) -> float | None:
    """Of the rows that have others within this distance, the share that have all in their part.

    Lone rows and the rest are sampled apart, as either may be rare. None if no row has any.
    """
    is_lone = np.bincount(parts)[parts] == 1
    limit = metrics.squares_within(points.formula, distance)
    kinds = np.flatnonzero(is_lone), np.flatnonzero(~is_lone)
    samples = [_drawn(kind) for kind in kinds]
    rows = np.concatenate(samples)
    is_missed = np.zeros(len(rows), bool)

    def work(part: slice) -> None:
        for block, squares, _ in _from_rows(points, rows[part], job):
            near = squares + points.extras[rows[part]] <= limit
            is_missed[part] |= (near & (parts[block, None] != parts[rows[part]])).any(axis=0)

    _share_out(work, len(rows), job)
    found = zip(kinds, np.split(is_missed, [len(samples[0])]), strict=True)
    lone, linked = (len(kind) * own.sum() / max(len(own), 1) for kind, own in found)
    return float((len(kinds[1]) - linked) / total) if (total := len(kinds[1]) + lone) else None


def _from_rows(points: Points, rows: Array, job: Job) -> Iterator[tuple[slice, Array, Array]]:
    """As `_squares`, from these rows; and their squared norms."""
    line = Line(np.arange(len(points)), np.ones(len(points)), *np.empty((2, 0)))
    means, norms = _means(points, line, [slice(row, row + 1) for row in rows])
    return ((*each, norms) for each in _squares(points, line.rows, means, norms, job))


def _drawn(items: Array) -> Array:
    return np.random.default_rng(0).choice(items, min(SAMPLE, len(items)), replace=False)


def _share_out(work: Callable[[slice], None], count: int, job: Job) -> None:
    """Each task reads all the rows, so there are few."""
    job.use_blas()
    job.each(work, even_spans(count, max(-(-count // job.threads), 32)))


def _run_around(seams: Array, place: int, step: int) -> slice:
    """The cluster that holds this place just before the step."""
    left = seams[:place][::-1] >= step
    start = place - left.argmax() if left.any() else 0
    return slice(start, place + (seams[place:] >= step).argmax() + 1)


def _means(points: Points, line: Line, sides: list[slice]) -> tuple[Any, Array]:
    """A column for each, about `typical_row` where rows are dense; and their squared norms."""
    shares = [line.weights[side] / line.weights[side].sum() for side in sides]
    if points.sparse:
        from scipy.sparse import csr_array

        members = np.concatenate([line.rows[side] for side in sides])
        parts = np.concatenate(shares), members, np.cumsum([0, *map(len, shares)])
        means = csr_array(parts, (len(sides), len(points))) @ points.rows
        return means.T.tocsr(), means.power(2).sum(axis=1)
    centre, means = points.typical_row(), np.zeros((len(sides), points.width))
    for mean, side, own in zip(means, sides, shares, strict=True):
        for part in spans(len(own), BLOCK):
            mean += own[part] @ (points.values(line.rows[side][part]) - centre)
    return means.T, np.einsum("ij,ij->i", means, means)


def _squares(
    points: Points, order: Array, means: Any, norms: Array, job: Job
) -> Iterator[tuple[slice, Array]]:
    """For each block of the rows in this order, their squared distances to the means."""
    centre = None if points.sparse else points.typical_row()
    for block in spans(len(order), BLOCK):
        job.check()
        job.progress.report(CHECKING, block.start, len(order))
        if points.sparse:
            rows = points.rows[order[block]]
            squares, own = (rows @ means).toarray(), rows.power(2).sum(axis=1)
        else:
            rows = points.values(order[block])
            rows -= centre
            squares, own = rows @ means, np.einsum("ij,ij->i", rows, rows)
        squares *= -2
        squares += norms
        squares += (own + points.extras[order[block]])[:, None]
        yield block, squares


@kernel
def _line_up(joins: Joins, scratch: Array, rows: Array, seams: Array) -> None:
    """Each cluster is a linked list of its rows, and a merge appends one to the other."""
    parents, heads, tails = scratch[0], scratch[1], scratch[2]
    following, after = scratch[3], scratch[4]
    for row in range(len(rows)):
        parents[row], heads[row], tails[row], after[row] = row, row, row, len(rows) - 1
    for step in range(len(rows) - 1):
        a, b = find(parents, signed(joins.low[step])), find(parents, signed(joins.high[step]))
        following[tails[a]], after[tails[a]] = heads[b], step
        tails[a], parents[b] = tails[b], a
    row = heads[find(parents, signed(0))]
    for place in range(len(rows)):
        rows[place], seams[place] = row, after[row]
        row = following[row]


@kernel
def _follow(rule: int, line: Line, queries: Queries, start: int, squares: Array) -> None:
    """Under Ward, a run's own merges add up to twice its sum of squares, which is taken off."""
    weights, totals = queries.weights, queries.totals
    for i in range(len(squares)):
        place = start + i
        weight, seam = line.weights[place], line.seams[place]
        inner = line.values[place] / 2 if linkages.is_weighed(rule) else 0.0
        for q in range(len(totals)):
            if linkages.is_spanning(rule):
                totals[q] = min(totals[q], squares[i, q]) if weights[q] else squares[i, q]
                weights[q] = 1
            else:
                totals[q] += weight * squares[i, q]
                weights[q] += weight
            if seam < queries.steps[q]:
                totals[q] -= inner
                continue
            masses = (queries.masses[q], 0.0, 0.0), (weights[q], 0.0, 0.0)
            value = linkages.weighed(rule, totals[q] / weights[q], *masses)
            if place >= queries.places[q]:
                queries.own[q], queries.places[q] = value, len(line.rows)
            else:
                queries.least[q] = min(queries.least[q], value)
            totals[q], weights[q] = 0.0, 0.0

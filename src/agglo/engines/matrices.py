"""Condensed matrices from tiles: between all points, or between the clusters that are left."""

import numpy as np

from agglo.core.job import Job, spans
from agglo.core.records import Array, condensed_starts
from agglo.engines.compiled import inline, kernel, on_stack
from agglo.engines.spaces.members import END, Members, fold, from_total
from agglo.engines.tiles import Tiles
from agglo.rules import linkages

RUN = 512


def between_points(tiles: Tiles, n: int, job: Job) -> Array:
    cells, starts = np.empty(n * (n - 1) // 2), condensed_starts(n)
    points = np.arange(n, dtype=np.int32)

    def fill(strip: slice) -> None:
        for span in _right_of(strip, n, 2 * tiles.side):
            job.check()
            _store(tiles.tile(points[strip], span), strip.start, span.start, starts, cells)

    job.each(fill, spans(n, tiles.side // 4), "Measuring distances")
    return cells


def between_clusters(tiles: Tiles, members: Members, clusters: Array, job: Job) -> Array:
    """The linkage values among these clusters, from one pass over every pair of points."""
    n, count = len(members.parts), len(clusters)
    order, owners = np.empty(n, np.int32), np.empty(n, np.int32)
    _list_members(members, clusters, order, owners)
    points, parts = np.arange(n, dtype=np.int32), members.parts
    # With a cluster's points side by side, most of the folding is a vector loop.
    if grouped := tiles.reordered(order):
        tiles, parts = grouped, parts[order]
    else:
        owners[order] = owners.copy()
    cells, starts = np.zeros(count * (count - 1) // 2), condensed_starts(count)
    strips = spans(n, tiles.side // 2)

    def measure(strip: slice) -> tuple[Array, Array]:
        present, places = np.unique(owners[strip], return_inverse=True)
        totals = np.zeros((len(present), count))
        for span in _right_of(strip, n, 2 * tiles.side):
            job.check()
            tile = tiles.tile(points[strip], span)
            _fold_tile(members.rule, tile, strip.start, span.start, places, owners, parts, totals)
        return present, totals

    # Strips are added in their own order, so that the sums do not depend on the threads.
    for done, (present, totals) in enumerate(job.in_order(measure, strips)):
        _add_totals(members.rule, present, totals, starts, cells)
        job.progress.report("Measuring distances", n * n - (n - strips[done].stop) ** 2, n * n)
    _finish(members, clusters, cells)
    return cells


def _right_of(strip: slice, n: int, width: int) -> list[slice]:
    return [slice(start, min(start + width, n)) for start in range(strip.start, n, width)]


@kernel
def _store(tile: Array, top: int, left: int, starts: Array, cells: Array) -> None:
    for i in range(len(tile)):
        skip = max(top + i + 1 - left, 0)
        line, target = tile[i, skip:], cells[starts[top + i] + left + skip :]
        for j in range(len(line)):
            target[j] = line[j]


@kernel
def _list_members(members: Members, clusters: Array, order: Array, owners: Array) -> None:
    at = 0
    for number in range(len(clusters)):
        point = members.heads[clusters[number]]
        while point != END:
            order[at], owners[at] = point, number
            point = members.following[point]
            at += 1


@inline
def fold_line(rule: int, reach: Array, part: float, line: Array) -> None:
    """Fold one more point's distances into those of its cluster."""
    if rule == linkages.COMPLETE:
        for j in range(len(line)):
            reach[j] = fold(linkages.COMPLETE, reach[j], part, line[j])
    else:
        for j in range(len(line)):
            reach[j] = fold(linkages.AVERAGE, reach[j], part, line[j])


@inline
def fold_by_owner(rule: int, totals: Array, owners: Array, parts: Array, reach: Array) -> None:
    """Fold a cluster's distances to points into its totals for the clusters that own them."""
    for j in range(len(reach)):
        owner = np.uint32(owners[j])
        totals[owner] = fold(rule, totals[owner], parts[j], reach[j])


@kernel
def _fold_tile(
    rule: int,
    tile: Array,
    top: int,
    left: int,
    places: Array,
    owners: Array,
    parts: Array,
    totals: Array,
) -> None:
    """Fold the tile's pairs that lie above the diagonal into the totals."""
    scratch = on_stack(RUN, np.float64)
    for at in range(0, tile.shape[1], RUN):
        reach, start = scratch[: min(RUN, tile.shape[1] - at)], left + at
        for i in range(len(tile)):
            if i == 0 or places[i] != places[i - 1]:
                for j in range(len(reach)):
                    reach[j] = 0.0
            skip = min(max(top + i + 1 - start, 0), len(reach))
            fold_line(rule, reach[skip:], parts[top + i], tile[i, at + skip : at + RUN])
            if i + 1 == len(tile) or places[i] != places[i + 1]:
                fold_by_owner(rule, totals[places[i]], owners[start:], parts[start:], reach)


@kernel
def _add_totals(rule: int, present: Array, totals: Array, starts: Array, cells: Array) -> None:
    for other in range(totals.shape[1]):
        for i in range(len(present)):
            if other != present[i] and totals[i, other]:
                at = starts[min(other, present[i])] + max(other, present[i])
                cells[at] = fold(rule, cells[at], 1.0, totals[i, other])


@kernel
def _finish(members: Members, clusters: Array, cells: Array) -> None:
    at = 0
    for i in range(len(clusters)):
        for j in range(i + 1, len(clusters)):
            cells[at] = from_total(members, np.int64(clusters[i]), np.int64(clusters[j]), cells[at])
            at += 1

"""For some rows, the nearest among others. Ties go to the first row. Nothing is compiled."""

import math

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.forecast import FIRST_SCAN
from agglo.core.runtime.job import Job, spans
from agglo.distances import Source, Tiling
from agglo.distances.points import Points, as_points
from agglo.rules import metrics
from agglo.rules.ties import ceiling, key

TREE_COLUMNS = 12
TREE_PAIRS = 1 << 24
"""Under this many pairs, measuring them all takes less time than importing SciPy's k-d tree."""
SIDE = 1024


def nearest(source: Source, rows: Array, among: Array, job: Job) -> tuple[Array, Array]:
    """For each of the rows, its nearest in `among`, which is sorted, and the distance."""
    if 0 < source.width <= TREE_COLUMNS and len(rows) * len(among) > TREE_PAIRS:
        points = as_points(source)
        power = points.p if points.traits.takes_p else points.traits.power
        if power >= 1 and not points.extras.any() and not points.sparse:
            return _by_tree(points, rows, among, power, job)
    found, distances = np.empty(len(rows), np.int64), np.full(len(rows), np.inf)
    filters = source.tiling is Tiling.DENSE and source.traits.squares and len(rows) > 16
    job.use_blas()
    sieve = _Sieve(as_points(source), among, job) if filters else None

    def search(part: slice) -> None:
        if sieve and (best := sieve.nearest(rows[part])):
            found[part], distances[part] = best
            return
        for span in spans(len(among), SIDE):
            job.check()
            tile = source.block(rows[part], among[span])
            best = key(tile).argmin(axis=1)
            values = tile[np.arange(len(best)), best]
            nearer = key(values) < key(distances[part])
            found[part][nearer], distances[part][nearer] = among[span][best[nearer]], values[nearer]

    tasks = spans(len(rows), len(rows) if callable(source.metric) else SIDE // 2)
    job.each(search, tasks, FIRST_SCAN)
    return found, distances


class _Sieve:
    """Float32 products, less their worst error, rule out all but a few rows. Float64 decides."""

    def __init__(self, points: Points, among: Array, job: Job) -> None:
        self._points, self._among, self._job = points, among, job
        self._centre, self._scale = points.typical_row(), 2.0**40 / points.largest
        self._error = math.expm1((points.width + 8) * 2.0**-22)
        self._others = np.empty((len(among), points.width + 1), np.float32)
        self._norms = np.empty(len(among))

        def fill(part: slice) -> None:
            self._others[part, :-1], self._norms[part] = self._rounded(among[part])

        job.each(fill, spans(len(among), SIDE // 4))
        self._others[:, -1] = self._norms * (1 - self._error)

    def nearest(self, rows: Array) -> tuple[Array, Array] | None:
        """None if it cannot rule out enough."""
        points, (values, norms) = self._points, self._rounded(rows)
        queries = np.column_stack([-2 * values, np.ones(len(rows))]).astype(np.float32)
        zero = metrics.squares_within(points.formula, 0.0) * self._scale**2 + 1e-20
        lines, limits, kept = np.arange(len(rows)), np.full(len(rows), np.inf), []
        for span in spans(len(self._among), 2 * SIDE):
            self._job.check()
            # A squared distance, less the row's own norm, is within twice the error above this.
            tile = queries @ self._others[span].T
            least = tile[lines, best := tile.argmin(axis=1)]
            doubt = 3 * self._error * (norms + self._norms[span][best]) + zero
            limits = np.minimum(limits, least + doubt)
            near = np.flatnonzero(least <= limits)
            i, j = np.nonzero(tile[near] <= limits[near, None].astype(np.float32))
            if len(i) > 4 * len(rows) + tile.size // 256:
                return None
            kept.append((near[i], j + span.start, tile[near[i], j]))
        line, place, bounds = map(np.concatenate, zip(*kept, strict=True))
        passes = bounds <= limits[line].astype(np.float32)
        line, others = line[passes], self._among[place[passes]]
        distances = np.empty(len(line))
        for part in spans(len(line), SIDE):
            a, b = rows[line[part]], others[part]
            gaps, extras = points.values(a) - points.values(b), points.extras[a] + points.extras[b]
            distances[part] = metrics.finish(points.formula, np.vecdot(gaps, gaps), extras, 2.0)
        order = np.lexsort((others, key(distances), line))
        best = order[np.searchsorted(line[order], lines)]
        return others[best], distances[best]

    def _rounded(self, rows: Array) -> tuple[Array, Array]:
        """About the centre, and their squared norms, with what a zero row adds to its distances."""
        values = self._points.values(rows)
        values -= self._centre
        values *= self._scale
        return values, np.vecdot(values, values) + self._points.extras[
            rows
        ] * self._scale * self._scale


def _by_tree(points: Points, rows: Array, among: Array, p: float, job: Job) -> tuple[Array, Array]:
    from scipy.spatial import KDTree

    places, firsts = np.unique(points.values(among), axis=0, return_index=True)
    tree, here, among = KDTree(places), points.values(rows), among[firsts]
    found, distances = np.empty(len(rows), np.int64), np.empty(len(rows))

    def search(part: slice) -> None:
        two, at = tree.query(here[part], 2, p=p)
        found[part], distances[part] = among[at[:, 0]], two[:, 0]
        tied = part.start + np.flatnonzero(two[:, 1] <= ceiling(two[:, 0]))
        balls = tree.query_ball_point(here[tied], ceiling(distances[tied]), p=p)
        found[tied] = [among[ball].min() for ball in balls]

    job.each(search, spans(len(rows), 4096), FIRST_SCAN)
    if points.degrees is not None:
        return found, metrics.great_circle(*points.degrees[rows].T, *points.degrees[found].T)
    if points.traits.squares:
        return found, metrics.finish(points.formula, distances**2, 0.0, 2.0)
    return found, distances

"""For some rows, the nearest among others. Ties go to the first row."""

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.forecast import FIRST_SCAN
from agglo.core.runtime.job import Job, spans
from agglo.distances import Source
from agglo.distances.points import Points, as_points, has_means
from agglo.engines.nearest import compiled
from agglo.engines.nearest.sieves import DenseSieve, SparseSieve
from agglo.rules import metrics
from agglo.rules.ties import ceiling, key

TREE_COLUMNS = 12
TREE_PAIRS = 1 << 24
"""Under this many pairs, measuring them all takes less time than importing SciPy's k-d tree."""
HEIGHT, LENGTH = 512, 1024


def nearest(source: Source, rows: Array, among: Array, job: Job) -> tuple[Array, Array]:
    """For each of the rows, its nearest in `among`, which is sorted and has none of them.

    The second array has the distances.
    """
    if 0 < source.width <= TREE_COLUMNS and len(rows) * len(among) > TREE_PAIRS:
        points = as_points(source)
        power = points.p if points.traits.takes_p else points.traits.power
        if power >= 1 and not points.extras.any() and not points.sparse:
            return _by_tree(points, rows, among, power, job)
    if compiled.pays(source, len(rows), len(among)):
        return compiled.nearest(as_points(source), rows, among, job)
    found, distances = np.empty(len(rows), np.int64), np.full(len(rows), np.inf)
    job.use_blas()
    sieve = _sieve_for(source, among, job) if len(rows) > 16 else None

    def search(part: slice) -> None:
        if sieve and (few := sieve.candidates(rows[part])):
            order = np.lexsort((few.others, key(few.distances), few.lines))
            best = order[np.searchsorted(few.lines[order], np.arange(part.stop - part.start))]
            found[part], distances[part] = few.others[best], few.distances[best]
            return
        for span in spans(len(among), LENGTH):
            job.check()
            tile = source.block(rows[part], among[span])
            best = key(tile).argmin(axis=1)
            values = tile[np.arange(len(best)), best]
            nearer = key(values) < key(distances[part])
            found[part][nearer], distances[part][nearer] = among[span][best[nearer]], values[nearer]

    height = sieve.height if sieve else len(rows) if callable(source.metric) else HEIGHT
    job.each(search, spans(len(rows), height), FIRST_SCAN)
    return found, distances


def _sieve_for(source: Source, among: Array, job: Job) -> DenseSieve | SparseSieve | None:
    if not has_means(source):
        return None
    if not (points := as_points(source)).sparse:
        return DenseSieve(points, among, job)
    return SparseSieve(points, among) if np.all(points.rows.data >= 0) else None


def _by_tree(points: Points, rows: Array, among: Array, p: float, job: Job) -> tuple[Array, Array]:
    from scipy.spatial import KDTree

    places, firsts = np.unique(points.values(among), axis=0, return_index=True)
    tree, here, among = KDTree(places), points.values(rows), among[firsts]
    found, distances = np.empty(len(rows), np.int64), np.empty(len(rows))
    zero = metrics.squares_within(points.formula, 0.0) ** 0.5 if points.traits.squares else 0.0

    def search(part: slice) -> None:
        two, at = tree.query(here[part], 2, p=p)
        found[part], distances[part] = among[at[:, 0]], two[:, 0]
        radii = np.maximum(ceiling(two[:, 0]), zero)
        tied = part.start + np.flatnonzero(two[:, 1] <= radii)
        balls = tree.query_ball_point(here[tied], radii[tied - part.start], p=p)
        found[tied] = [among[ball].min() for ball in balls]

    job.each(search, spans(len(rows), 4096), FIRST_SCAN)
    if points.degrees is not None:
        return found, metrics.great_circle(*points.degrees[rows].T, *points.degrees[found].T)
    if points.traits.squares:
        return found, metrics.finish(points.formula, distances**2, 0.0, 2.0)
    return found, distances

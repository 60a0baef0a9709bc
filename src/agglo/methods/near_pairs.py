"""The connected parts of the graph of similar pairs, found in one pass and in linear memory."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.distances.points import Points
from agglo.engines.nearest import compiled
from agglo.engines.plan import plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.rules.linkages import LINKAGES

if TYPE_CHECKING:
    from agglo.engines.scans import Scan
    from agglo.engines.shortlists.lists import Shortlists

SIDE, WIDE = 1024, 48
"""From so many columns on, the compiled scan is quicker than plain products."""
SLACK = 1e-8
SKIPPED = 0.6
"""A sparse row's commonest columns are skipped, up to this share of the threshold in length."""
COMPARING = "Comparing rows"


def connected_parts(points: Points, similarity: float, job: Job) -> Array:
    """Each row's part, named by its first row."""
    if similarity <= 0:
        return np.zeros(len(points), np.int64)
    if points.width >= WIDE and compiled.pays(points, len(points), len(points) // 2):
        limit = 1 - similarity + SLACK
        return _listed_parts(*compiled.within(points, limit, job), limit)
    link = (
        _link_strings if points.traits.strings else _link_sparse if points.sparse else _link_dense
    )
    link(points, similarity, parts := Parts(len(points)), job)
    return parts.settled()


def likely_parts(points: Points, similarity: float, job: Job) -> tuple[Array, float | None]:
    """As `connected_parts`, by each row's nearest in an approximate scan; and the audit of that."""
    from agglo.engines.assembly import new_scan
    from agglo.engines.audit import linked_share

    problem = Problem(points, LINKAGES["single"]._replace(approximate=True))
    lists, _, scan, _ = new_scan(*problem[:2], problem.masses(), Run(plan(problem), job), None)
    scan.start()
    labels = _listed_parts(lists, scan, 1 - similarity + SLACK)
    return labels, linked_share(points, labels, 1 - similarity, job)


def _listed_parts(lists: "Shortlists", scan: "Scan", limit: float) -> Array:
    """An entry that is only a lower bound may link too much, which only makes a part larger."""
    parts, (n, length) = Parts(len(lists.counts)), lists.values.shape
    rows, may_hide = np.arange(n, dtype=np.int32), np.zeros(n, bool)
    while True:
        counts, is_near = lists.counts[rows], (lists.values <= limit)[rows]
        line, at = np.nonzero(is_near & (np.arange(length) < counts[:, None]))
        parts.link(rows[line], lists.others[rows[line], at])
        labels = parts.settled()
        # Near rows may lie beyond a floor that is near. The largest part is found by the others.
        may_hide[rows] = is_near[np.arange(len(rows)), counts] & (lists.others[rows, counts] >= 0)
        rows = np.flatnonzero(may_hide & (labels != np.bincount(labels).argmax())).astype(np.int32)
        if not len(rows):
            return labels
        scan.refill_outside(rows, labels.astype(np.int32), np.full(n, limit))


class Parts:
    """Connected parts. Links pile up and are then settled together; `labels` may lag behind."""

    def __init__(self, n: int) -> None:
        self.labels, self._lock = np.arange(n), threading.RLock()
        self._links: list[Array] = []
        self._count = 0

    def link(self, rows: Array, columns: Array) -> None:
        with self._lock:
            new = self.labels[rows] != self.labels[columns]
            self._links.append(np.array([rows[new], columns[new]]))
            self._count += int(new.sum())
            if self._count > max(len(self.labels) // 4, 1 << 16):
                self.settled()

    def settled(self) -> Array:
        """Each row's part, named by its first row."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        n = len(self.labels)
        ends = np.concatenate([np.array([np.arange(n), self.labels]), *self._links], axis=1)
        graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (n, n))
        _, firsts, parts = np.unique(connected_components(graph, False)[1], True, True)
        self.labels, self._links, self._count = firsts[parts], [], 0
        return self.labels


def _link_dense(points: Points, similarity: float, parts: Parts, job: Job) -> None:
    """Float32 products. A pair that rounding lets through only makes a part larger."""
    blocks, rows = spans(len(points), SIDE), np.empty(points.rows.shape, np.float32)
    job.each(lambda block: rows.__setitem__(block, points.values(block)), blocks)
    least = np.float32(similarity - (points.width + 8) * 2.0**-23)

    def work(pair: tuple[int, int]) -> None:
        down, across = blocks[pair[0]], blocks[pair[1]]
        ours, theirs = (labels := parts.labels)[down], labels[across]
        if np.all(ours == theirs[0]) and np.all(theirs == theirs[0]):
            return
        tile = rows[down] @ rows[across].T
        if len(near := np.flatnonzero(tile.max(axis=1) >= least)):
            is_new = (tile[near] >= least) & (ours[near, None] != theirs)
            i, j = np.divmod(np.flatnonzero(is_new), len(theirs))
            parts.link(near[i] + down.start, j + across.start)

    job.each(work, np.transpose(np.triu_indices(len(blocks))), COMPARING)  # type: ignore[arg-type]


def _link_sparse(points: Points, similarity: float, parts: Parts, job: Job) -> None:
    """Common columns make nearly every pair a candidate, but can add only their own length."""
    rows, n, least = points.rows, len(points), similarity - SLACK
    owners = np.repeat(np.arange(n), np.diff(rows.indptr))
    order = np.lexsort((-np.bincount(rows.indices)[rows.indices], owners))
    running = np.cumsum(rows.data[order] ** 2)
    running -= np.append(0, running)[rows.indptr[:-1]][owners]
    skipped = order[running <= (SKIPPED * similarity) ** 2]
    needed = least - np.sqrt(np.bincount(owners[skipped], rows.data[skipped] ** 2, n))
    rare, columns = rows.copy(), rows.T.tocsr()
    rare.data[skipped] = 0
    rare.eliminate_zeros()

    def work(block: slice) -> None:
        dots = (rare[block] @ columns).tocoo()
        i, j = dots.row + block.start, dots.col
        near = np.flatnonzero((dots.data >= needed[i]) & (i < j))
        for part in spans(len(near), 1 << 15):
            job.check()
            a, b = i[near[part]], j[near[part]]
            new = (labels := parts.labels)[a] != labels[b]
            a, b = a[new], b[new]
            similar = (rows[a] * rows[b]).sum(axis=1) >= least
            parts.link(a[similar], b[similar])

    job.each(work, spans(n, max(min((1 << 22) // n, 512), 16)), COMPARING)


def _link_strings(points: Points, similarity: float, parts: Parts, job: Job) -> None:
    """In order of length, as strings whose lengths are far apart cannot be alike."""
    from agglo.distances.strings import Strings

    assert isinstance(points, Strings)
    texts = points.texts_of(np.arange(len(points)))
    lengths = np.array(list(map(len, texts)))
    order, most = np.argsort(lengths, kind="stable"), 1 - similarity + 1e-6
    texts, lengths = [texts[row] for row in order], lengths[order]
    ratio = points.least_length_ratio(similarity - 1e-6)

    def work(down: slice) -> None:
        stop = int(np.count_nonzero(lengths * ratio <= lengths[down.stop - 1]))
        for across in spans(stop, 4 * SIDE, down.start):
            job.check()
            tile = points.between(
                texts[down], texts[across], dtype=np.float32, score_cutoff=min(most, 1)
            )
            i, j = np.divmod(np.flatnonzero(tile <= most), tile.shape[1])
            parts.link(order[i + down.start], order[j + across.start])

    job.each(work, spans(len(texts), SIDE // 2), COMPARING)

"""An inverted file of k-means cells. The cells' centres lie in such an index too, and so on.

So finding a row's nearest cells costs about the same at any size. All of it is seeded, and tasks
are the same on any number of threads.
"""

from collections.abc import Callable

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job, spans
from agglo.distances.means import centroids
from agglo.engines.plan import Sizes
from agglo.engines.scans.cells import panels
from agglo.engines.scans.cells.panels import NOTHING, Rows

Reader = Callable[[Array], Rows]
"""Gives the rows of these items."""
SAMPLED, ROUNDS = 32, 5
"""Lloyd's algorithm sees this many rows for each cell, this many times."""
CROWDED = 6
"""A cell of over this many times the usual size is dealt out into several."""
CENTRES_PER_CELL = 64
NO_GROUP = -2
"""A query of this group meets every row. A centre's is NOTHING while its cell holds several."""
CELLS_PER_TASK = 1 << 20
GROUPING = "Grouping rows"


class CellIndex:
    def __init__(
        self, read: Reader, items: Array, size: int, sizes: Sizes, job: Job, stage: str = ""
    ) -> None:
        """`size` is the usual number of items in a cell."""
        self._read, self._sizes, self._job = read, sizes, job
        self._width = read(items[:1]).values.shape[1]
        self._above: CellIndex | None = None
        if len(items) <= sizes.probes * size:
            some = read(items[:: len(items) // 128 + 1]).values
            centres, cells = np.median(some, axis=0, keepdims=True), np.zeros(len(items), int)
        else:
            centres, cells = self._divided(items, size, stage)
            self._above = self._index_of(centres)
        self._panels = panels.new_panels(centres, counts := np.bincount(cells))
        order = np.argsort(cells, kind="stable")
        items, cells = items[order], cells[order]
        self._cells, self.places = np.empty((2, items.max() + 1), np.int32)
        self._cells[items] = cells
        self.places[items] = self._panels.starts[cells] + _ranks(counts)
        self._panels.items[self.places[items]] = items
        self.rewrite(items)

    def tasks(self, items: Array) -> list[Array]:
        """These items of the index, in parts whose members lie near each other."""
        items = items[np.argsort(self.places[items])]
        return [items[part] for part in self._parts(len(items))]

    def rewrite(self, items: Array) -> None:
        """Read these items again. They stay in their cells."""

        def work(part: Array) -> None:
            where = self._cells[part], self.places[part]
            panels.write(self._panels, self._read(part), *where, panels.new_scratch(self._panels))

        self._job.each(work, self.tasks(items))

    def remove(self, items: Array) -> None:
        self._panels.items[self.places[items]] = NOTHING
        cells = np.unique(self._cells[items])
        self._job.each(
            lambda part: panels.close_gaps(self._panels, cells[part], self.places),
            spans(len(cells), 64),
        )

    def regroup(self, groups: Array) -> None:
        """Give each item its group. A search then passes over cells of the query's group alone."""
        self._panels.groups[:] = groups[self._panels.items]
        if self._above is not None:
            panels.common_groups(self._panels, common := np.empty(len(self._panels.counts), "i4"))
            self._above.regroup(common)

    def nearest(
        self, queries: Rows, count: int, probes: int, items: Array | None = None
    ) -> tuple[Array, Array]:
        """So many items for each query, or NOTHING; and their estimates, the least first.

        Where the queries are `items` of the index, each looks in its own cell too.
        """
        n = len(queries.values)
        cells = np.zeros((n, 1), np.int32)
        if self._above is not None:
            plain = _plain(queries.values)._replace(groups=queries.groups)
            cells = self._above.nearest(plain, probes, max(self._sizes.probes // 2, 2))[0]
            if items is not None:
                own = self._cells[items, None]
                cells = np.hstack([own, np.where(cells == own, NOTHING, cells)])
        found = np.full((n, count), NOTHING, np.int32)
        estimates = np.full((n, count), np.inf, np.float32)
        scratch = panels.new_scratch(self._panels)
        # The nearest cell comes first, so that little from the others enters the lines.
        for part in (cells[:, :1], cells[:, 1:]):
            visits = np.sort((part.astype(np.int64) << 32 | np.arange(n)[:, None])[part >= 0])
            where = visits >> 32, visits & 0xFFFFFFFF
            panels.search(self._panels, queries, *where, scratch, found, estimates)
        return found, estimates

    def _parts(self, count: int) -> list[slice]:
        return spans(count, max(min(CELLS_PER_TASK // self._width, count // 16, 4096), 64))

    def _index_of(self, centres: Array) -> "CellIndex":
        items = np.arange(len(centres), dtype=np.int32)
        size = min(CENTRES_PER_CELL, self._sizes.cell)
        return CellIndex(
            lambda some: _plain(centres[some], NOTHING), items, size, self._sizes, self._job
        )

    def _assigned(self, centres: Array, read: Reader, items: Array, stage: str = "") -> Array:
        index, cells = self._index_of(centres), np.empty(len(items), np.int32)

        def work(part: slice) -> None:
            rows = _plain(read(items[part]).values)
            cells[part] = index.nearest(rows, 1, max(self._sizes.probes // 4, 2))[0][:, 0]

        self._job.each(work, self._parts(len(items)), stage)
        return cells

    def _divided(self, items: Array, size: int, stage: str) -> tuple[Array, Array]:
        """The centres, and each item's cell. None is empty, and near cells have near numbers."""
        k = -(-len(items) // size)
        drawn = np.random.default_rng(0).permutation(items)[: min(SAMPLED, size) * k]
        sample, numbers = self._read(drawn).values, np.arange(len(drawn))
        centres = sample[:k]
        for _ in range(ROUNDS):
            cells = self._assigned(centres, lambda some: _plain(sample[some]), numbers)
            centres = centroids(sample, cells, np.ones(len(cells), np.float32), k)
            centres = centres[np.unique(cells)].astype(np.float32)
        centres = centres[np.argsort(self._index_of(centres).places)]
        cells = self._assigned(centres, self._read, items, stage).astype(np.int64)
        # Rows that the codes cannot tell apart would all be in one cell, and all be compared.
        shares = np.empty_like(cells)
        shares[np.argsort(cells, kind="stable")] = _ranks(np.bincount(cells)) // (CROWDED * size)
        used, cells = np.unique(cells << 32 | shares, return_inverse=True)
        return centres[used >> 32], cells


def _plain(values: Array, group: int = NO_GROUP) -> Rows:
    """Rows that lie their squared distance apart."""
    n = len(values)
    halves, groups = np.full(n, 0.5, np.float32), np.full(n, group, np.int32)
    return Rows(values, np.zeros(n, np.float32), halves, groups)


def _ranks(counts: Array) -> Array:
    """0, 1, 2 and so on, starting afresh for each count."""
    return np.asarray(np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts))

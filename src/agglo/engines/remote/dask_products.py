"""The products scan on Dask.

The centroids lie on the workers in blocks, which never change. Clusters that have changed since
the last scan go out as a new block, and each task is told which rows of its block still count.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from agglo.core.job import Job, spans
from agglo.core.records import Array
from agglo.engines.compiled import read_only
from agglo.engines.lists import DEAD, clear_lists
from agglo.engines.remote import candidates
from agglo.engines.remote.candidates import Candidates, floors_of, offer_all
from agglo.engines.remote.workers import Call, Held
from agglo.engines.scans import products
from agglo.engines.scans.centroids import Centroids, select_bounds
from agglo.engines.scans.products import ProductScan
from agglo.engines.scans.select import FIRST_SCAN, BlockPairs, first_scan_batches
from agglo.engines.spaces.moments import Moments

SMALLEST_BLOCK, LARGEST_BLOCK = 2048, 1 << 15


@dataclass
class Block:
    """Some clusters, with all that their bounds need."""

    slots: Array
    rounded: Array
    norms: Array
    rough: Array
    masses: Array
    spreads: Array

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


@dataclass
class Settings:
    rule: int
    formula: int
    scale: float
    unscale: float
    length: int


def block_side(n: int, threads: int) -> int:
    """Large enough that a task outweighs its scheduling, with a few dozen for each thread."""
    return int(np.clip(n / math.sqrt(40 * threads), SMALLEST_BLOCK, LARGEST_BLOCK))


class DaskProductScan(ProductScan):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        index, moments, n = self.index, self._moments, len(self.index.slots)
        length = self._lists.others.shape[1] - 1
        self._settings = Settings(moments.rule, moments.formula, index.scale, index.unscale, length)
        self._side = block_side(n, self._job.backend.threads())
        self._sent = np.full(n, DEAD - 1, np.int32)
        """The version of each cluster that the workers have."""
        self._blocks: list[tuple[Held, Array, Array]] = []
        self._send_changes()

    def _first_scan(self) -> None:
        lists, blocks, pairs = self._lists, self._blocks, BlockPairs(len(self._blocks))

        def plan(turn: int) -> tuple[Array, Settings]:
            i, j = pairs[turn]
            rows = blocks[i][1] if i == j else np.append(blocks[i][1], blocks[j][1])
            return rows, self._after(min(2 * (j - i) + 1, len(blocks)) / len(blocks))

        def call(turn: int) -> Call:
            (rows, settings), (a, b) = plan(turn), (blocks[i][0] for i in pairs[turn])
            return _between, settings, a, None if a is b else b, floors_of(lists, rows)

        def take(turn: int, found: Candidates) -> None:
            self._take(found, *plan(turn))

        for turns in first_scan_batches(self._job, lists, self._side, len(pairs)):
            self._job.backend.run(self._job, turns, call, take, FIRST_SCAN, len(pairs))

    def _scan(self, needy: Array, groups: Array) -> None:
        if len(needy) * int(self.index.filled[0]) < candidates.AT_HOME:
            super()._scan(needy, groups)
            return
        lists = self._lists
        self._send_changes()
        clear_lists(lists, needy)
        askers = [needy[part] for part in spans(len(needy), self._side)]
        held = [self._held(slots) for slots in askers]
        current = [np.flatnonzero(lists.versions[slots] == sent) for _, slots, sent in self._blocks]
        shares = np.cumsum(list(map(len, current))) / self.index.filled[0]

        def call(turn: int) -> Call:
            number, part = divmod(turn, len(askers))
            (block, slots, _), rows, own = self._blocks[number], askers[part], current[number]
            known = (
                own.astype(np.int32),
                groups[np.append(rows, slots[own])],
                floors_of(lists, rows),
            )
            return _against, self._after(shares[number]), held[part], block, *known

        def take(turn: int, found: Candidates) -> None:
            number, part = divmod(turn, len(askers))
            self._take(found, askers[part], self._after(shares[number]))

        tasks = range(len(askers) * len(self._blocks))
        self._job.backend.run(self._job, tasks, call, take, "Checking neighbours")

    def _after(self, share: float) -> Settings:
        return replace(self._settings, length=products.room_after(share, self._settings.length))

    def _take(self, found: Candidates, rows: Array, settings: Settings) -> None:
        # Arrays that came over the wire may be read-only, which would be another signature.
        offer_all(self._lists, Candidates(*map(np.array, found)), False)
        # The worker dropped whatever its shorter lists had no room for, so these must too.
        self._lists.counts[rows] = np.minimum(self._lists.counts[rows], settings.length)

    def _send_changes(self) -> None:
        versions, live = self._lists.versions, self.index.slots[: self.index.filled[0]]
        self._blocks = [each for each in self._blocks if (versions[each[1]] == each[2]).any()]
        changed = live[versions[live] != self._sent[live]]
        self._sent[changed] = versions[changed]
        for part in spans(len(changed), self._side):
            self._blocks.append((self._held(changed[part]), changed[part], versions[changed[part]]))

    def _held(self, slots: Array) -> Held:
        index, moments = self.index, self._moments

        def make() -> Block:
            at = index.places[slots]
            known = index.rough.take(at, axis=1), moments.masses.take(slots, axis=1)
            return Block(slots, index.rounded[at], index.norms[at], *known, moments.spreads[slots])

        return Held(make)


def _between(settings: Settings, a: Block, b: Block | None, floors: Array) -> Candidates:
    """On a worker: every pair of two blocks, or of one, for the lists of both."""
    rows = np.arange(len(floors), dtype=np.int32)
    return _scan(settings, a, b or a, slice(None), rows, floors, own=b is None)


def _against(
    settings: Settings, a: Block, b: Block, current: Array, groups: Array, floors: Array
) -> Candidates:
    """On a worker: some clusters against the current rows of a block, for their own lists."""
    return _scan(settings, a, b, current, np.array(groups), floors, own=False)


def _scan(
    settings: Settings, a: Block, b: Block, part: Any, groups: Array, floors: Array, own: bool
) -> Candidates:
    """In numbers of its own: the rows of a, and then those of b. Those with floors get lists."""

    def joined(name: str) -> Array:
        first, second = getattr(a, name), getattr(b, name)[..., part]
        return np.ascontiguousarray(np.concatenate([first] if own else [first, second], axis=-1))

    slots, columns, none = joined("slots"), b.rounded[part], np.empty(0)
    places, flat = np.arange(len(slots), dtype=np.int32), np.empty((0, 0), np.float32)
    scales = settings.scale, settings.unscale, 0.0
    index = Centroids(
        flat, joined("norms"), joined("rough"), places, places, np.zeros(1, np.int64), none, *scales
    )
    unused = np.empty((0, 0)), np.empty(0, np.uint32), places
    known = (
        joined("masses"),
        False,
        settings.formula,
        read_only(flat),
        none,
        joined("spreads"),
        False,
    )
    moments = Moments(settings.rule, *known, *unused)
    listing = places[: len(floors)]
    lists, offset = (
        candidates.scratch_lists(slots, settings.length, listing, floors),
        0 if own else len(a.slots),
    )
    with Job(1) as job:
        job.use_blas()
        for down in spans(len(a.slots), products.SIDE):
            for across in spans(len(columns), products.SIDE, down.start if own else 0):
                dots, start = a.rounded[down] @ columns[across].T, offset + across.start
                both_ways = down != across if own else len(floors) > len(a.slots)
                select_bounds(
                    index,
                    lists,
                    moments,
                    None,
                    groups,
                    places[down],
                    start,
                    dots,
                    settings.length,
                    settings.length * both_ways,
                )
    return candidates.listed_by(lists, listing)

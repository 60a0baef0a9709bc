"""The GEMM scan's products, on Dask.

The centroids lie on the workers in blocks, which never change. Clusters that have changed since
the last scan, or are to be scanned, go out as new blocks, and each task is told which rows of an
older block still count.
"""

import itertools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.core.runtime.job import Job, even_spans, spans
from agglo.engines.backends import candidates
from agglo.engines.backends.candidates import Candidates, floors_of, offer_all
from agglo.engines.backends.dask.workers import WHERE, Call, Held, Workers
from agglo.engines.plan import Sizes
from agglo.engines.run import Run
from agglo.engines.scans.gemm import sieve, sweep
from agglo.engines.scans.gemm.centroids import LIMIT, Centroids, limit_of
from agglo.engines.scans.gemm.scratch import Scratch
from agglo.engines.scans.select import BlockPairs, first_scan_batches
from agglo.engines.shortlists.lists import DEAD, Shortlists, clear_lists
from agglo.engines.spaces.moments import Moments
from agglo.jit.kernels import read_only

CHEAPER = 16
"""A product is this much quicker than another pair, so this many more are not worth sending."""
NOWHERE = -1


@dataclass(eq=False)
class Block:
    """Some clusters, with all that their bounds need. The first axis of each runs over them."""

    slots: Array
    rounded: Array
    norms: Array
    terms: Array
    masses: Array
    spreads: Array

    def __sizeof__(self) -> int:
        """Dask goes by this when it places tasks and spills data."""
        return sum(array.nbytes for array in vars(self).values())


_coded: weakref.WeakKeyDictionary[Block, Centroids] = weakref.WeakKeyDictionary()
"""A worker's own codes for its blocks. They do not travel, as processors may differ."""


class Sent(NamedTuple):
    number: int
    held: Held
    slots: Array


@dataclass
class Task:
    """What goes with two blocks, or one. Its rows are those of the first, then of the second."""

    rule: int
    formula: int
    scale: float
    unscale: float
    sizes: Sizes
    room: int
    current: Array
    """The rows of the second block that count."""
    groups: Array
    floors: Array
    """The rows that have one get lists."""

    def __sizeof__(self) -> int:
        return int(self.current.nbytes + self.groups.nbytes + self.floors.nbytes)


class DaskProducts:
    def __init__(
        self, workers: Workers, index: Centroids, lists: Shortlists, moments: Moments, run: Run
    ) -> None:
        self._index, self._lists, self._moments, self._run = index, lists, moments, run
        self._workers, self._side = workers, workers.block_side(n := len(index.places), run)
        self.least_pairs = CHEAPER * run.sizes.remote_pairs
        self._homes, self._versions = np.full(n, NOWHERE), np.full(n, DEAD, np.int32)
        """The block that has each cluster's latest copy, and the version of that."""
        self._blocks: list[Sent] = []
        self._numbers, self._scratch = itertools.count(), Held(Scratch)
        self._axes = Held(lambda: index.axes)

    def first_scan(self, groups: Array) -> None:
        self._scan_there(self._index.slots, groups, first=True)

    def rescan(self, pending: Array, groups: Array) -> None:
        clear_lists(self._lists, pending)
        self._scan_there(self._index.slots[np.sort(self._index.places[pending])], groups, False)

    def _scan_there(self, pending: Array, groups: Array, first: bool) -> None:
        index, lists, run = self._index, self._lists, self._run
        blocks, pairs = self._share_out(pending)
        current = [np.flatnonzero(self._homes[b.slots] == b.number).astype("i4") for b in blocks]
        edges = np.cumsum([0, *map(len, current)])
        fixed = self._moments.rule, self._moments.formula, index.scale, index.unscale, run.sizes

        def rows_of(turn: int) -> tuple[Array, Array, int]:
            """The task's rows, those of them that get lists, and the room in those."""
            i, j = pairs[turn]
            rows = np.concatenate([blocks[k].slots[current[k]] for k in sorted({i, j})])
            met = max(pairs.met(edges, i, j), pairs.met(edges, j, i) if j < pairs.count else 0)
            return (
                rows,
                rows if j < pairs.count else blocks[i].slots,
                sweep.room_after(met, run.sizes),
            )

        def call(turn: int) -> Call:
            (i, j), (rows, listing, room) = pairs[turn], rows_of(turn)
            task = Task(*fixed, room, current[j], groups[rows], floors_of(lists, listing))
            held = blocks[i].held, None if i == j else blocks[j].held
            return _scan_blocks, task, *held, self._axes, self._scratch

        def take(turn: int, found: Candidates) -> None:
            _, listing, room = rows_of(turn)
            offer_all(lists, found, False)
            # The worker dropped whatever its shorter lists had no room for, so these must too.
            lists.counts[listing] = np.minimum(lists.counts[listing], room)

        batches = first_scan_batches(run, lists, self._side, len(pairs), WHERE) if first else None
        for turns in batches or [range(len(pairs))]:
            self._workers.run(
                run.job, turns, call, take, FIRST_SCAN if first else RESCAN, len(pairs)
            )

    def _share_out(self, pending: Array) -> tuple[list[Sent], BlockPairs]:
        """Blocks of the pending, and then blocks that hold every other live cluster."""
        live = self._index.slots[: self._index.filled[0]]
        self._homes[self._versions != self._lists.versions] = NOWHERE
        askers = self._new_blocks(pending)
        fresh = self._new_blocks(live[self._homes[live] == NOWHERE])
        kept = [block for block in self._blocks if (self._homes[block.slots] == block.number).any()]
        self._blocks = askers + kept + fresh
        return self._blocks, BlockPairs(len(askers), len(kept + fresh))

    def _new_blocks(self, slots: Array) -> list[Sent]:
        blocks = [self._sent(slots[part].copy()) for part in even_spans(len(slots), self._side)]
        for block in blocks:
            self._homes[block.slots] = block.number
        self._versions[slots] = self._lists.versions[slots]
        return blocks

    def _sent(self, slots: Array) -> Sent:
        index, moments = self._index, self._moments

        def make() -> Block:
            at = index.places[slots]
            known = index.terms.T[at], moments.masses.T[slots], moments.spreads[slots]
            return Block(slots, index.rounded[at], index.norms[at], *known)

        return Sent(next(self._numbers), Held(make), slots)


def _scan_blocks(
    task: Task, a: Block, b: Block | None, axes: Array, scratch: Scratch
) -> Candidates:
    """On a worker: every pair of one block, or of two."""
    with Job(1) as job:
        job.use_blas()
        return _scan(task, a, b, axes, scratch)


def _scan(task: Task, a: Block, b: Block | None, axes: Array, scratch: Scratch) -> Candidates:
    index, moments, slots = _side_by_side(task, a, b, axes, scratch)
    first, listing = len(a.slots), index.slots[: len(task.floors)]
    lists = candidates.scratch_lists(slots, task.room, listing, task.floors)
    index.terms[LIMIT, listing] = limit_of(task.formula, task.scale, task.floors)
    groups, tiles = np.array(task.groups), sweep.Sweep(index, lists, moments, scratch, task.sizes)
    for down in spans(first, task.sizes.gemm_side):
        for across in spans(len(slots), task.sizes.gemm_side, down.start if b is None else first):
            both_ways = down != across and across.start < len(listing)
            found = tiles.measure(groups, down, across, both_ways)
            tiles.offer(found, groups, down, across, (task.room, task.room * both_ways))
    return candidates.listed_by(lists, listing)


def _index_of(block: Block, task: Task, axes: Array) -> Centroids:
    """Its slots are its places."""
    if (index := _coded.get(block)) is None:
        places, none = np.arange(len(block.slots), dtype=np.int32), np.empty(0)
        # Arrays that came over the wire may be read-only, which would be another signature.
        rounded, norms = (np.require(x, requirements="W") for x in (block.rounded, block.norms))
        order, units = (places, places, np.zeros(1, int), none), (task.scale, task.unscale, 0.0)
        index = Centroids(rounded, none, none, none, norms, block.terms.T.copy(), *order, *units)
        index = sieve.with_codes(index, axes.copy(), task.sizes)
        for part in spans(len(places), 512):
            sieve.encode(index, places[part])
        _coded[block] = index
    return index


def _side_by_side(
    task: Task, a: Block, b: Block | None, axes: Array, scratch: Scratch
) -> tuple[Centroids, Moments, Array]:
    """An index of the task's rows, in which slots are places; and the slots that they had."""
    first, count = len(a.slots), len(task.groups)
    blocks = [a] if b is None else [a, b]
    indexes = [_index_of(block, task, axes) for block in blocks]

    def joined(name: str, owners: Sequence[Block | Centroids]) -> Array:
        parts = [getattr(owner, name) for owner in owners]
        parts = [part.T for part in parts] if name == "terms" else parts
        both = scratch.array(name, parts[0].dtype, count, *parts[0].shape[1:])
        both[:first] = parts[0]
        for part in parts[1:]:
            part.take(task.current, 0, both[first:], "clip")
        return both

    places, none = np.arange(count, dtype=np.int32), np.empty(0)
    index = indexes[0]._replace(
        rounded=joined("rounded", indexes),
        codes=joined("codes", indexes),
        fine=joined("fine", indexes),
        norms=joined("norms", indexes),
        terms=joined("terms", indexes).T.copy(),
        slots=places,
        places=places,
    )
    masses, spreads = joined("masses", blocks).T.copy(), joined("spreads", blocks)
    known = masses, False, task.formula, read_only(index.rounded), none, spreads, False
    unused = np.empty((0, 0)), np.empty(0, np.uint32), places
    return index, Moments(task.rule, *known, *unused), joined("slots", blocks)

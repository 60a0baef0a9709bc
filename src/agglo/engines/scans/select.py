"""Picking the few values of a line that belong on shortlists, and sharing out the tiles."""

import bisect
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.engines.run import Run
from agglo.engines.shortlists.lists import Shortlists, floor_of, offer
from agglo.jit.kernels import inline, lowest_bit, on_stack, signed
from agglo.rules.ties import ceiling

RUN = 256
"""The longest line. A line and what goes with it stay in the first-level cache."""
WORDS = RUN // 8
Tile = TypeVar("Tile")


class Across(NamedTuple):
    """The clusters that a line's values lead to."""

    slots: Array
    groups: Array
    limits: Array
    """What a value must not exceed to enter that cluster's own list; -1 where none is to."""


@inline
def look_across(
    lists: Shortlists, groups: Array, slots: Array, both_ways: bool, scratch: tuple[Array, Array]
) -> Across:
    across = Across(slots, scratch[0], scratch[1])
    for j in range(len(slots)):
        slot = signed(slots[j])
        across.groups[j] = groups[slot]
        across.limits[j] = ceiling(floor_of(lists, slot)) if both_ways else -1.0
    return across


@inline
def offer_line(lists: Shortlists, cluster: int, group: int, line: Array, across: Across) -> None:
    """Offer a cluster's exact values to its own list and to those across."""
    words = on_stack(WORDS, np.uint64)
    flags = words.view(np.uint8)
    limit = ceiling(floor_of(lists, cluster))
    words[(len(line) - 1) >> 3] = 0
    for j in range(len(line)):
        flags[j] = (line[j] <= max(limit, across.limits[j])) & (across.groups[j] != group)
    # Few values pass, so look at the flags eight at a time.
    for word in range((len(line) + 7) >> 3):
        marks = words[word]
        while marks:
            j = 8 * word + (lowest_bit(marks) >> 3)
            marks &= marks - np.uint64(1)
            other, value = signed(across.slots[j]), line[j]
            if value <= limit:
                offer(lists, cluster, other, value, lists.versions[other])
                limit = ceiling(floor_of(lists, cluster))
            if value <= across.limits[j]:
                offer(lists, other, cluster, value, lists.versions[cluster])
                across.limits[j] = ceiling(floor_of(lists, other))


class BlockPairs:
    """Every pair among `count` blocks, by diagonals; then each with each of the `further` ones."""

    def __init__(self, count: int, further: int = 0) -> None:
        self.count, self._further = count, further
        self._starts = np.append(0, np.cumsum(np.arange(count, 0, -1))).tolist()
        self.inner: int = self._starts[-1]

    def __len__(self) -> int:
        return self.inner + self.count * self._further

    def __getitem__(self, turn: int) -> tuple[int, int]:
        if turn >= self.inner:
            j, i = divmod(turn - self.inner, self.count)
            return i, self.count + j
        shift = bisect.bisect(self._starts, turn) - 1
        return (i := turn - self._starts[shift]), i + shift

    def met(self, edges: Array | list[int], i: int, j: int) -> float:
        """The share of all rows that block i has met, after block j. Blocks lie between edges."""
        apart, last = abs(i - j), len(edges) - 1
        low, high = max(i - apart, 0), min(i + apart + 1, self.count)
        return float((edges[high] - edges[low] if j < self.count else edges[j + 1]) / edges[last])


def each_tile(
    job: Job,
    pairs: BlockPairs,
    batches: Iterable[range],
    measure: Callable[[int, int], Tile],
    select: Callable[[Tile, int, int], None],
    stage: str,
) -> None:
    """Measure the tile of each pair of blocks, and select from it with their lists locked.

    A list ends up with the same entries in whatever order they are offered, so threads cannot
    change it. Tiles go by diagonals: those in hand at one time seldom share a block.
    """
    locks = [threading.RLock() for _ in range(pairs.count)]

    def work(turn: int) -> None:
        i, j = pairs[turn]
        tile = measure(i, j)
        with locks[i], locks[j if j < pairs.count else i]:
            select(tile, i, j)

    for turns in batches:
        job.each(work, turns, stage, len(pairs))


def first_scan_batches(
    run: Run, lists: Shortlists, side: int, tiles: int, where: str
) -> Iterator[range]:
    """Between two batches, the lists may be saved. Only a scan with the same tiles can resume."""
    return run.checkpoint.batches(f"first scan {where} by {side}", list(lists), tiles)


def first_scan_side(run: Run, usual: int, where: str) -> int:
    """A first scan that resumes keeps its tiles, whatever workers or memory it has now."""
    begun = re.fullmatch(rf"first scan {where} by (\d+)", run.checkpoint.stage)
    return int(begun[1]) if begun else usual

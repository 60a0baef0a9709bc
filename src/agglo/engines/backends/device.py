"""The GEMM scan's products on a PyTorch device.

Each row's best bounds so far stay there, and leave once in a scan, or when a checkpoint is due.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from agglo.core.errors import BackendError, InputError, option, quoted
from agglo.core.records import Array
from agglo.core.runtime.forecast import FIRST_SCAN, RESCAN
from agglo.core.runtime.job import spans
from agglo.engines.backends.candidates import Candidates, floors_of, offer_all
from agglo.engines.run import Run
from agglo.engines.scans.gemm.centroids import BASE, DIVISOR, SLACK, SMALLEST, Centroids
from agglo.engines.scans.select import BlockPairs, first_scan_batches, first_scan_side
from agglo.engines.shortlists.lists import DEAD, Shortlists, clear_lists
from agglo.engines.spaces.moments import Moments
from agglo.rules import metrics

PROBE = 1 + 2.0**-9 + 2.0**-20
"""Each tile also computes PROBE x 1, which shows the bits kept: all, TF32's 10 or bfloat16's 7."""
BYTES_PER_CELL = 24
"""A tile, its temporaries, and the workspace of the selection."""
RUN = 32
"""Rows and columns are padded to a multiple of this. A line's best are sought run by run."""
WHERE = "on a PyTorch device"
SMALLEST_SIDE, LARGEST_SIDE = 64, 1 << 15
METAL_BYTES = 1 << 31
"""Metal aborts the process at an array of 4 GB, and selecting from a tile takes twice its bytes."""
LARGEST = 3e38


class Device:
    def __init__(self, name: Any) -> None:
        try:
            self.device = torch.device(name)
            torch.zeros(1, device=self.device).cpu()
        except (RuntimeError, AssertionError, TypeError) as error:
            raise InputError(
                f"PyTorch cannot use the device {quoted(name)} ({quoted(error)}). Install a build "
                f"of torch for your GPU, and its driver; or drop {option('backend')}."
            ) from None
        self.gemm = functools.partial(DeviceProducts, self)
        self.array_bytes = METAL_BYTES if self.device.type == "mps" else math.inf

    def free_bytes(self) -> float:
        if self.device.type == "cuda":
            cached = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(
                self.device
            )
            return float(torch.cuda.mem_get_info(self.device)[0] + cached)
        if self.device.type == "mps":
            return float(torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory())
        return math.inf


def tile_side(free: float, array_bytes: float, width: int) -> int:
    """With the probe's row, a power of two."""
    in_memory = min(math.sqrt(free / BYTES_PER_CELL), free / (32 * width))
    in_one_array = min(math.sqrt(array_bytes / 4), array_bytes / (4 * width))
    fits = int(min(in_memory, in_one_array, LARGEST_SIDE))
    return (1 << max(fits, SMALLEST_SIDE).bit_length() - 1) - 1


def _lowest(lines: Any, count: int) -> Any:
    return lines.topk(min(count, lines.shape[1]), dim=1, largest=False, sorted=False)


@contextlib.contextmanager
def _unless_out_of_memory() -> Iterator[None]:
    """Ends the block early if memory runs out. Only CUDA has an error class for that."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise


@dataclass
class Block:
    """Some clusters; and on the device, the lowest bounds of each so far, with their slots."""

    slots: Array
    best: tuple[Any, Any] | None = None


class DeviceProducts:
    """The device has a row for each slot, unless they do not fit: then tiles are sent as needed."""

    def __init__(
        self, backend: Device, index: Centroids, lists: Shortlists, moments: Moments, run: Run
    ) -> None:
        self._index, self._lists, self._moments, self._run = index, lists, moments, run
        self.least_pairs, n, width = run.sizes.remote_pairs, len(index.places), len(index.centre)
        self._device, self._rows, free = backend.device, None, backend.free_bytes()
        if free < math.inf and 4 * n * width < min(free / 2, backend.array_bytes):
            with _unless_out_of_memory():
                self._rows = torch.empty((n, width), dtype=torch.float32, device=self._device)
                free -= 4 * n * width
        self._sent = np.full(n, DEAD - 1, np.int32)
        side = run.sizes.remote_side - 1
        if free < math.inf:
            free = max(free - 8 * lists.others.size, free / 2)
            side = tile_side(free, backend.array_bytes, width)
        self._side = first_scan_side(run, side, WHERE)
        self._blocks: list[Block] = []
        self._unit = 0.0
        """The coarsest rounding of its factors that any product has shown."""

    def first_scan(self, groups: Array) -> None:
        self._scan(self._index.slots, groups, first=True)

    def rescan(self, pending: Array, groups: Array) -> None:
        clear_lists(self._lists, pending)
        self._scan(pending, groups, first=False)

    def _scan(self, pending: Array, groups: Array, first: bool) -> None:
        """Among the pending, each pair is computed once."""
        run, live = self._run, self._index.slots[: self._index.filled[0]]
        self._send_changes()
        self._blocks = self._blocks_of(pending)
        blocks = self._blocks + self._blocks_of(np.setdiff1d(live, pending, True))
        pairs = BlockPairs(len(self._blocks), len(blocks) - len(self._blocks))
        has_groups = bool((groups[live] != live).any())
        batches = first_scan_batches(run, self._lists, self._side, len(pairs), WHERE)
        for turns in batches if first else [range(len(pairs))]:
            for turn in turns:
                i, j = pairs[turn]
                masks = groups if has_groups or i == j else None
                self._meet(blocks[i], blocks[j], masks, i < j < pairs.count)
                run.job.progress.report(FIRST_SCAN if first else RESCAN, turn, len(pairs))
            self._download(self._blocks)
        self._doubt_zero_floors(pending)

    def _blocks_of(self, slots: Array) -> list[Block]:
        """In the order of their divisors, since a tile in which all are equal needs no division."""
        slots = slots[np.argsort(self._terms(DIVISOR, slots), kind="stable")]
        return [Block(slots[span]) for span in spans(len(slots), self._side)]

    def _meet(self, down: Block, across: Block, groups: Array | None, both: bool) -> None:
        """Other programs may take memory at any time. A tile that no longer fits goes in parts."""
        with (
            _unless_out_of_memory(),
            torch.no_grad(),
            torch.autocast(self._device.type, enabled=False),
        ):
            tile, factor = self._tile(down.slots, across.slots, groups)
            own = self._best(tile, factor, down, across)
            across.best = self._best(tile.T, factor, across, down) if both else across.best
            down.best = own
            return
        tile = None  # Or it would hold its memory while the parts need it.
        if max(len(down.slots), len(across.slots)) < SMALLEST_SIDE:
            raise BackendError(
                f"The device {self._device} is out of memory. End what else is using it, or drop "
                f"{option('backend')}."
            )
        self._download(self._blocks)
        halves = (np.array_split(x.slots, min(len(x.slots), 2)) for x in (down, across))
        for slots in itertools.product(*halves):
            parts = [Block(each) for each in slots]
            self._meet(parts[0], parts[1], groups, both)
            self._download(parts)

    def _tile(self, down: Array, across: Array, groups: Array | None) -> tuple[Any, float]:
        """Lower bounds in the index's units, once multiplied by the factor. Padding is inf."""
        m, n = len(down), len(across)
        while True:
            tile = self._operand(down, True) @ self._operand(across, False).T
            error = abs(float(tile[m, n]) - PROBE)
            unit = 0.0 if not error else 2.0**-10 if error <= 2.0**-19 else 2.0**-7
            if unit <= self._unit:
                break
            self._unit = unit
        divisors, factor = [self._terms(DIVISOR, slots) for slots in (down, across)], 1.0
        if all(own.min() == own.max() for own in divisors):
            factor = 1 / (float(divisors[0][0]) + float(divisors[1][0]))
        else:
            sums = self._put(divisors[0])[:, None] + self._put(divisors[1])
            tile[:m, :n].div_(sums).clamp_(0, LARGEST)
        tile[m:], tile[:, n:] = math.inf, math.inf
        if groups is not None:
            same = self._put(groups[down])[:, None] == self._put(groups[across])
            tile[:m, :n].masked_fill_(same, math.inf)
        return tile, factor

    def _operand(self, slots: Array, is_left: bool) -> Any:
        """Rows of (x, base, 1) on the left and (-2 y, 1, base) on the right; and then the probe."""
        (count, width), bases = (len(slots), len(self._index.centre)), self._terms(BASE, slots)
        if self._rows is None:
            rows = self._put(self._index.rounded[self._index.places[slots]])
        else:
            rows = self._rows[self._put(slots).long()]
        operand = rows.new_zeros((RUN * (count // RUN + 1), 8 * ((width + 2) // 8 + 1)))
        operand[:count, :width] = rows if is_left else rows.mul_(-2)
        # Tensor cores may truncate their sums; docs/architecture.md derives the allowance.
        doubt = 3.2 * self._unit + (width + 8) * 2.0**-21
        operand[:count, width + 1 - is_left] = self._put(bases - np.float32(doubt) * np.abs(bases))
        operand[:count, width + is_left] = 1
        operand[count, width + 2] = PROBE if is_left else 1
        return operand

    def _best(self, tile: Any, factor: float, down: Block, across: Block) -> tuple[Any, Any]:
        """One more than a list holds, so that the last becomes its floor.

        A line's lowest so many lie in the runs that have the lowest minima. So the tile is read
        once, and only a small part of it goes through `topk`.
        """
        count, runs = self._lists.others.shape[1], tile.unflatten(1, (-1, RUN))
        minima = runs.amin(2) if tile.is_contiguous() else tile.T.unflatten(0, (-1, RUN)).amin(1).T
        chosen = _lowest(minima[: len(down.slots)], count)[1]
        cells = runs[: len(down.slots)].gather(1, chosen[:, :, None].expand(-1, -1, RUN))
        values, at = _lowest(cells.flatten(1), count)
        columns = chosen.gather(1, at // RUN) * RUN + at % RUN
        slots = self._put(across.slots)[columns.clamp_(max=len(across.slots) - 1)]
        values = torch.where(values < math.inf, (values * factor).clamp_(0, LARGEST), values)
        if down.best is None:
            return values, slots
        values, at = _lowest(torch.cat([down.best[0], values], 1), count)
        return values, torch.cat([down.best[1], slots], 1).gather(1, at)

    def _download(self, blocks: list[Block]) -> None:
        """Offer their best to the lists."""

        def offer(found: tuple[Array, Array, Array]) -> None:
            clusters, values, others = found
            order = np.argsort(values)
            values, others = (np.take_along_axis(x, order, 1) for x in (values, others))
            real = values < np.inf
            squares = np.maximum(values[real].astype(np.float64) * (1 - SLACK) - SMALLEST, 0)
            values = metrics.finish(self._moments.formula, squares * self._index.unscale, 0.0, 2.0)
            counts = real.sum(axis=1, dtype=np.int32)
            offer_all(self._lists, Candidates(clusters, counts, others[real], values), False)

        for block in blocks:
            if block.best is not None:
                values, others = (part.cpu().numpy() for part in block.best)
                parts, block.best = spans(len(values), 1024), None
                self._run.job.each(offer, [(block.slots[x], values[x], others[x]) for x in parts])

    def _terms(self, term: int, slots: Array) -> Array:
        return np.asarray(self._index.terms[term, self._index.places[slots]])

    def _doubt_zero_floors(self, clusters: Array) -> None:
        """Rescan lists with a floor of 0, since `topk` ignores the tie rule among equal bounds.

        A bound above 0 lies strictly under its true value, so there the order cannot matter.
        """
        self._lists.counts[clusters[floors_of(self._lists, clusters) == 0]] = 0

    def _send_changes(self) -> None:
        if self._rows is None:
            return
        versions, live = self._lists.versions, self._index.slots[: self._index.filled[0]]
        changed = live[versions[live] != self._sent[live]]
        self._sent[changed] = versions[changed]
        with _unless_out_of_memory():
            for part in spans(len(changed), self._side):
                rows = self._put(self._index.rounded[self._index.places[changed[part]]])
                self._rows[self._put(changed[part]).long()] = rows
            return
        self._rows = None

    def _put(self, array: Array) -> Any:
        return torch.from_numpy(array).to(self._device)

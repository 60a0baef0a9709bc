"""The products scan on a PyTorch device. Only each row's few best bounds leave it."""

import math
from typing import Any

import numpy as np
import torch

from agglo.core.errors import InputError, quoted
from agglo.core.forecast import FIRST_SCAN, RESCAN
from agglo.core.job import spans
from agglo.core.records import Array
from agglo.engines.lists import DEAD, clear_lists
from agglo.engines.remote import candidates
from agglo.engines.remote.candidates import Candidates, floors_of, offer_all
from agglo.engines.scans.centroids import BASE, LIGHTNESS, SLACK, SMALLEST
from agglo.engines.scans.products import ProductScan
from agglo.engines.scans.select import BlockPairs, first_scan_batches
from agglo.rules import linkages, metrics

PROBE = 1 + 2.0**-9 + 2.0**-20
"""Times 1, this shows how many bits a product kept: all of them, TF32's 10, or bfloat16's 7."""
BYTES_PER_CELL = 40
"""A tile, its temporaries, and the workspace of the selection."""
CPU_SIDE, LARGEST_SIDE = 2048, 1 << 15
LARGEST = 3e38


class Device:
    def __init__(self, name: Any) -> None:
        try:
            self.device = torch.device(name)
            torch.zeros(1, device=self.device).cpu()
        except (RuntimeError, AssertionError, TypeError) as error:
            raise InputError(
                f"PyTorch cannot use the device {quoted(name)} ({quoted(error)}). Install a build "
                "of torch for your GPU, and its driver; or drop backend=."
            ) from None
        self.product_scan = DeviceScan

    def free_bytes(self) -> float:
        if self.device.type == "cuda":
            cached = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(
                self.device
            )
            return float(torch.cuda.mem_get_info(self.device)[0] + cached)
        if self.device.type == "mps":
            return float(torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory())
        return math.inf


class DeviceScan(ProductScan):
    """The device has a row for each slot, unless they do not fit: then tiles are sent as needed."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._device, (n, width) = self._job.backend.device, self.index.rounded.shape
        free, self._rows = self._job.backend.free_bytes(), None
        if 4 * n * width < free / 2 < math.inf:
            self._rows = torch.empty((n, width), dtype=torch.float32, device=self._device)
            free -= 4 * n * width
        self._sent = np.full(n, DEAD - 1, np.int32)
        fits = min(math.sqrt(free / BYTES_PER_CELL), free / (32 * width), LARGEST_SIDE)
        self._side = CPU_SIDE if free == math.inf else 1 << max(int(fits).bit_length() - 1, 6)

    def _first_scan(self) -> None:
        job, slots = self._job, self.index.slots
        self._send_changes()
        blocks = [slots[span] for span in spans(len(slots), self._side)]
        pairs = BlockPairs(len(blocks))
        for turns in first_scan_batches(job, self._lists, self._side, len(pairs)):
            for turn in turns:
                i, j = pairs[turn]
                self._offer_tile(blocks[i], blocks[j], self._ungrouped if i == j else None, i != j)
                job.progress.report(FIRST_SCAN, turn, len(pairs))
        self._doubt_zero_floors(slots)

    def _scan(self, needy: Array, groups: Array) -> None:
        live = self.index.slots[: self.index.filled[0]]
        if len(needy) * len(live) < candidates.AT_HOME:
            super()._scan(needy, groups)
            return
        self._send_changes()
        clear_lists(self._lists, needy)
        for down in spans(len(needy), self._side):
            for across in spans(len(live), self._side):
                self._offer_tile(needy[down], live[across], groups, False)
                self._job.progress.report(RESCAN, down.start, len(needy))
        self._doubt_zero_floors(needy)

    def _offer_tile(self, down: Array, across: Array, groups: Array | None, both: bool) -> None:
        with torch.no_grad(), torch.autocast(self._device.type, enabled=False):
            bounds = self._bounds(down, across)
            if groups is not None:
                bounds.masked_fill_(
                    self._put(groups[down])[:, None] == self._put(groups[across]), math.inf
                )
            self._offer_best(bounds, down, across)
            if both:
                self._offer_best(bounds.T, across, down)

    def _bounds(self, down: Array, across: Array) -> Any:
        """Lower bounds in the index's units, whatever precision this very product ran in."""
        x, y = self._with_probe(down, PROBE), self._with_probe(across, 1.0)
        dots = x @ y.T
        kept = dots[-1, -1]
        unit = (kept != PROBE) * 2.0**-10 + ((kept - PROBE).abs() > 2.0**-19) * 2.0**-7
        # Tensor cores may also truncate their sums, where the index allows only for rounding.
        doubt = (2.1 * unit + x.shape[1] * 2.0**-23).float()
        (base_x, light_x), (base_y, light_y) = (
            self._put(self.index.terms[[BASE, LIGHTNESS], self.index.places[slots, None]].T)
            for slots in (down, across)
        )
        bounds = dots[:-1, :-1].mul_(-2)
        bounds.add_((base_x - doubt * base_x.abs())[:, None]).add_(base_y - doubt * base_y.abs())
        if self._moments.rule == linkages.WARD:
            bounds.div_(light_x[:, None] + light_y)
        return bounds.clamp_(0, LARGEST)

    def _offer_best(self, bounds: Any, down: Array, across: Array) -> None:
        """One more than a list holds, so that the last becomes its floor."""
        count = min(self._lists.others.shape[1], len(across))
        values, places = (part.cpu().numpy() for part in bounds.topk(count, dim=1, largest=False))
        real = values < np.inf
        squares = np.maximum(values[real].astype(np.float64) * (1 - SLACK) - SMALLEST, 0)
        values = metrics.finish(self._moments.formula, squares * self.index.unscale, 0.0, 2.0)
        found = Candidates(down, real.sum(axis=1, dtype=np.int32), across[places[real]], values)
        offer_all(self._lists, found, False)

    def _doubt_zero_floors(self, clusters: Array) -> None:
        """The device breaks ties as it likes. Above zero, bounds lie too low for that to matter."""
        self._lists.counts[clusters[floors_of(self._lists, clusters) == 0]] = 0

    def _with_probe(self, slots: Array, value: float) -> Any:
        if self._rows is None:
            rows = self._put(self.index.rounded[self.index.places[slots]])
        else:
            rows = self._rows[self._put(slots).long()]
        probe = torch.zeros_like(rows[:1])
        probe[0, 0] = value
        return torch.cat([rows, probe])

    def _send_changes(self) -> None:
        if self._rows is None:
            return
        versions, live = self._lists.versions, self.index.slots[: self.index.filled[0]]
        changed = live[versions[live] != self._sent[live]]
        self._sent[changed] = versions[changed]
        for part in spans(len(changed), self._side):
            rows = self._put(self.index.rounded[self.index.places[changed[part]]])
            self._rows[self._put(changed[part]).long()] = rows

    def _put(self, array: Array) -> Any:
        return torch.from_numpy(array).to(self._device)

"""One pass of the GEMM scan over its index, tile by tile."""

import numpy as np

from agglo.core.records import Array
from agglo.engines.plan import Sizes
from agglo.engines.scans.gemm import bounds, sieve
from agglo.engines.scans.gemm.byte_products import PANEL, ROWS, words_in
from agglo.engines.scans.gemm.centroids import Centroids
from agglo.engines.scans.gemm.scratch import Scratch
from agglo.engines.shortlists.lists import Shortlists
from agglo.engines.spaces.moments import Moments

FIRST_ROOM = 4
Found = Array | tuple[Array, Array]


def room_after(share: float, sizes: Sizes) -> int:
    """The entries that a list may hold once this share of the clusters has been offered to it.

    Early candidates mostly lose their place, so a list starts short.
    """
    return min(sizes.list_length, FIRST_ROOM + int(sizes.list_growth * sizes.list_length * share))


class Sweep:
    """Offers bounds between runs of places. The caller locks the lists, and sets the limits."""

    def __init__(
        self, index: Centroids, lists: Shortlists, moments: Moments, scratch: Scratch, sizes: Sizes
    ) -> None:
        self._fixed = index, lists, moments
        self._index, self._scratch, self._share = index, scratch, sizes.sieve_share

    def measure(self, groups: Array, down: slice, across: slice, both_ways: bool) -> Found:
        """The few pairs that pass the sieve, with their products; or else the whole tile."""
        index, own = self._index, self._scratch.array
        if index.codes.shape[1]:
            most = int(self._share * (down.stop - down.start) * (across.stop - across.start))
            pairs, dots = own("pairs", np.int32, most, 2), own("dots", np.float32, most)
            panel = own("panel", np.int32, words_in(index.codes.shape[1]), PANEL)
            ends = (down.start, down.stop), (across.start, across.stop)
            marks = own("marks", np.uint64, 2, down.stop - down.start + ROWS)
            count = sieve.sift(index, groups, *ends, both_ways, panel, marks, pairs, dots)
            if count != sieve.CLOGGED:
                return pairs[:count], dots[:count]
        return self.products(down, across)

    def products(self, down: slice, across: slice) -> Array:
        rows, columns = self._index.rounded[down], self._index.rounded[across]
        tile = self._scratch.array("tile", np.float32, len(rows), len(columns))
        return np.asarray(np.matmul(rows, columns.T, out=tile))

    def offer(
        self, found: Found, groups: Array, down: slice, across: slice, rooms: tuple[int, int]
    ) -> None:
        if isinstance(found, tuple):
            bounds.offer_pairs(*self._fixed, found[0], found[1], rooms)
        else:
            bounds.offer_tile(*self._fixed, None, groups, (down.start, across.start), found, rooms)

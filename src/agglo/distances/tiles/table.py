"""The class of tiles for each `Tiling`."""

from collections.abc import Callable
from typing import Any

from agglo.core.runtime.job import Job
from agglo.distances import Source, Tiling
from agglo.distances.tiles import (
    Tiles,
    bits,
    correlation,
    dense,
    given,
    gower,
    gram,
    sparse,
    uncompiled,
)

CLASSES: dict[Tiling, Callable[[Any], Tiles]] = {
    Tiling.NUMPY: uncompiled.UncompiledTiles,
    Tiling.DENSE: dense.DenseTiles,
    Tiling.GRAM: gram.GramTiles,
    Tiling.SPARSE: sparse.SparseTiles,
    Tiling.BITS: bits.BitTiles.of,
    Tiling.GOWER: gower.GowerTiles,
    Tiling.CORRELATION: correlation.CorrelationTiles,
    Tiling.GIVEN: given.GivenTiles,
}


def tiles_of(source: Source, tiling: Tiling, job: Job) -> Tiles:
    if tiling in (Tiling.GRAM, Tiling.SPARSE, Tiling.CORRELATION):
        job.use_blas()
    return CLASSES[tiling](source)

"""Points and given matrices, and the distances between them: in NumPy, or in compiled tiles."""

from enum import Enum
from typing import Protocol, Self

from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.rules.linkages import Linkage
from agglo.rules.metrics import Formula, MetricArgument

MEASURING = "Measuring distances"


class Tiling(Enum):
    """How an engine gets its distances."""

    NUMPY = "from the source's own `block` or `condensed`"
    COLUMNS = "a whole matrix, summed a column at a time"
    DENSE = "dense rows, by differences"
    GRAM = "dense rows, by float64 products"
    SPARSE = "sparse rows, through an index of the columns"
    BITS = "dense rows of 0 and 1, as bits"
    GOWER = "measurements and categories, which may have missing cells"
    CORRELATION = "correlations of rows that have missing cells, or without their signs"
    GIVEN = "read from the user's matrix"


class Source(Protocol):
    """Items with distances between them. It is all that an engine knows of the input."""

    def __len__(self) -> int: ...

    @property
    def exponent(self) -> int:
        """A distance in the user's units is a measured one times 2 ** exponent."""

    @property
    def metric(self) -> MetricArgument | None:
        """None where the distances were given."""

    @property
    def traits(self) -> Formula: ...

    @property
    def tiling(self) -> Tiling:
        """One that is always right. NUMPY is right for any source."""

    @property
    def width(self) -> int:
        """The number of columns, which is 0 unless these are `Points`."""

    def take(self, which: Array) -> Self:
        """These items, in this order."""

    def squared_for(self, linkage: Linkage) -> Self:
        """With its distances squared, if the linkage needs that or gains by it; or else itself."""

    def block(self, rows: Array, columns: Array) -> Array:
        """The distances from some items to others. That from an item to itself is 0."""

    def pairs(self, low: Array, high: Array) -> Array:
        """The distance of each pair. `low` is sorted."""

    def condensed(self, job: Job) -> Array:
        """Every pair, computed once, in SciPy's order."""

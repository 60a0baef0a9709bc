"""What trees and flat clusters share: the input's rows, and what was decided about them."""

from dataclasses import dataclass

import numpy as np

from agglo.core.frozen import Frozen
from agglo.core.records import Array
from agglo.tree.origin import Origin


class Basis(Frozen):
    names: tuple[str, ...] | None
    notes: tuple[str, ...]
    origin: Origin | None
    leaf_of_row: Array | None
    exact: bool

    @property
    def n_rows(self) -> int:
        """The number of input rows, including any that were left out."""
        assert self.leaf_of_row is not None
        return len(self.leaf_of_row)

    @property
    def kept_rows(self) -> Array:
        """The input rows that were clustered: one for each of the origin's points."""
        if self.leaf_of_row is None:
            return np.arange(self.n_rows)
        return np.flatnonzero(self.leaf_of_row >= 0)

    def name_of(self, row: int) -> str:
        """An input row's name, or its number if it has none."""
        return (self.names and self.names[row]) or str(row)


@dataclass(frozen=True, eq=False, repr=False)
class Flat(Basis):
    method: str
    names: tuple[str, ...] | None
    notes: tuple[str, ...]
    origin: Origin | None
    leaf_of_row: Array | None
    """Each input row's point, or -1 if it was left out."""
    exact: bool = True

"""What trees and flat clusters share: the input's rows, and what was decided about them."""

from dataclasses import dataclass
from typing import Any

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

    @property
    def is_named(self) -> bool:
        """Whether rows go by anything but their numbers from 0."""
        return bool(self.names or (self.origin and self.origin.places.labels is not None))

    def name_of(self, row: int) -> str:
        """An input row's name; or, if it has none, its line in the file or its number."""
        if self.names and self.names[row]:
            return self.names[row]
        if self.origin is None or (places := self.origin.places).labels is None:
            return str(row)
        return f"{places.unit} {places.labels[row]}"

    def known_as(self, row: int) -> str | int:
        """As `name_of`, but a bare number stays a number."""
        return self.name_of(row) if self.is_named else row

    def row_index(self) -> Any:
        """A pandas index of the input rows: the user's own, or else their names or numbers."""
        import pandas as pd

        if self.origin is not None and self.origin.index is not None:
            return pd.Series(index=self.origin.index, dtype=float).index
        name = self.origin.recipe.id if self.origin and not self.origin.recipe.transposed else None
        return pd.Index(self.names, name=name) if self.names else pd.RangeIndex(self.n_rows)


@dataclass(frozen=True, eq=False, repr=False)
class Flat(Basis):
    method: str
    names: tuple[str, ...] | None
    notes: tuple[str, ...]
    origin: Origin | None
    leaf_of_row: Array | None
    """Each input row's point, or -1 if it was left out."""
    exact: bool = True

"""The terms that set a group of documents apart from the rest."""

import numpy as np

from agglo.analysis.describe.typical import SPARSE_MEMBERS, evenly, stored_cells
from agglo.core.records import Array
from agglo.tree.origin import Origin

MOST_TERMS = 6
NEARLY_ALL = 0.9
"""A group over this share of the whole differs from it only by chance."""
SAID_ABOVE = 0.8


class Terms:
    """Ranks terms by their mean weight in a group, less that in all the documents clustered."""

    def __init__(self, origin: Origin, rows: Array) -> None:
        self._words, self._rows, self._vocabulary = origin.words, rows, origin.recipe.vocabulary
        if self._words is not None:
            shares = np.bincount(rows, minlength=self._words.shape[0]) / len(rows)
            self._overall = shares @ self._words

    def of(
        self,
        points: Array,
        most: int = MOST_TERMS,
        shared: bool = False,
        around: Array | None = None,
    ) -> list[str]:
        """For the documents with these numbers among the points, which come sorted.

        `shared` leaves out any term that only one of them has, which would quote that one.
        `around` is a larger group that holds them. Its terms count for less, as it has said those.
        """
        if self._words is None or self._vocabulary is None:
            return []
        rows = self._rows[points[evenly(len(points), SPARSE_MEMBERS)]]
        _, columns, values = stored_cells(self._words, rows)
        if 8 * len(columns) < len(self._overall):
            used, columns = np.unique(columns, return_inverse=True)
            uses = np.bincount(columns)
            sums = np.bincount(columns, values)
        else:
            used = np.flatnonzero(uses := np.bincount(columns))
            uses, sums = uses[used], np.bincount(columns, values)[used]
        usual = self._overall[used] * (len(points) < NEARLY_ALL * len(self._rows))
        if around is not None and len(points) < NEARLY_ALL * len(around):
            usual = np.maximum(usual, SAID_ABOVE * self._means(around)[used])
        scores = sums / len(rows) - usual
        # A term that only one document has says little of a group.
        scores *= np.where(uses > 1, 1, 0 if shared else 0.25)
        best = (
            np.flatnonzero(scores >= np.partition(scores, -most)[-most])
            if len(used) > most
            else np.arange(len(used))
        )
        best = best[np.argsort(-scores[best], kind="stable")[:most]]
        return [self._vocabulary.terms[column] for column in used[best[scores[best] > 0]]]

    def _means(self, points: Array) -> Array:
        rows = self._rows[points[evenly(len(points), SPARSE_MEMBERS)]]
        _, columns, values = stored_cells(self._words, rows)
        return np.bincount(columns, values, len(self._overall)) / len(rows)

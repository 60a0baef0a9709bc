"""Which groups' figures a page may show, if it gets passed on and so must give no row away.

The means of a branch of m + 1 rows and of its child of m give the odd row exactly: it is
(m + 1) x the one, less m x the other. In general, the groups whose figures are shown cut the rows
into pieces, and sums and differences of figures give each piece's mean and nothing finer. So a
figure is shown only if every piece would still be several rows that differ in that column.
"""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from agglo.analysis.describe.groups import Groups
from agglo.core.records import Array

FEWEST_CELLS = 3
CODES, HEAVIEST = 1 << 10, 1 << 15
"""Values and weights are tallied as whole numbers up to these, so that the sums are exact."""


def may_show(
    groups: Groups,
    asking: Sequence[int],
    cells: Array,
    weights: Array,
    may_be_pure: Container[int] = (),
) -> list[bool]:
    """For each group in turn, whether its figure can join those that are shown already.

    That of all rows stands beside every figure, so the first piece is all of them. The groups
    that `may_be_pure` can show that all their rows have one value.
    """
    firsts, runs = groups.in_runs
    tallies = np.add.reduceat(_tallies(cells, weights), firsts)
    running = np.vstack([np.zeros_like(tallies[0]), np.cumsum(tallies, axis=0)])
    piece_of, pieces, shown = np.zeros(len(firsts), int), [running[-1]], []
    for group in asking:
        own = piece_of[where := runs.members(group)]
        if isinstance(where, slice) and own.min() == own.max():
            cut, parts = [own[0]], [running[where.stop] - running[where.start]]
        else:
            cut = np.flatnonzero(np.bincount(own)).tolist()
            sums = [np.bincount(own, terms)[cut] for terms in tallies[where].T]
            parts = list(np.column_stack(sums).astype(np.int64))
        rests = [pieces[piece] - part for piece, part in zip(cut, parts, strict=True)]
        # To divide a piece that is known to be pure tells nothing new.
        is_free = [group in may_be_pure or not _differ(pieces[piece]) for piece in cut] * 2
        is_free = is_free if may_be_pure else [False] * len(is_free)
        shown.append(all(map(_hides_its_rows, parts + rests, is_free)))
        if shown[-1]:
            piece_of[where] = len(pieces) + np.searchsorted(cut, own)
            for piece, rest in zip(cut, rests, strict=True):
                pieces[piece] = rest
            pieces += parts
    return shown


def _tallies(cells: Array, weights: Array) -> Array:
    """For each cell that is there: 1, a code, its square, a weight and its."""
    codes = pd.factorize(cells)[0]
    code, weight = codes % CODES, np.ceil(weights / weights.max() * HEAVIEST).astype(np.int64)
    terms = np.column_stack([np.ones_like(code), code, code**2, weight, weight**2])
    return np.asarray(terms * (codes >= 0)[:, None])


def _differ(tally: Any) -> bool:
    count, codes, code_squares = tally[:3].tolist()
    return bool(count * code_squares > codes**2)


def _hides_its_rows(tally: Any, may_be_pure: bool) -> bool:
    """A piece that is empty; or has several cells that differ, and no one that outweighs them."""
    count, _, _, weight, weight_squares = tally.tolist()
    is_mixed = may_be_pure or _differ(tally)
    return bool(
        not count or (count >= FEWEST_CELLS and is_mixed and weight**2 >= 2 * weight_squares)
    )

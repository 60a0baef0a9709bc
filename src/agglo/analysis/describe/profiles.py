"""Each cluster's means and commonest categories, in the user's own units, beside those of all."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from agglo.analysis.describe.columns import Columns
from agglo.analysis.describe.traits import Profiles
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.prepare.scaling import column_sizes
from agglo.tree.basis import Basis


def weights_by_row(basis: Basis) -> Array:
    weights = np.zeros(basis.n_rows)
    given = basis.origin.weights if basis.origin else None
    weights[basis.kept_rows] = 1 if given is None else given
    return weights


def profiles_of(columns: Columns, labels: Array, weights: Array, k: int) -> Profiles:
    """For the clusters with labels under k. Labels and weights are by input row."""
    groups = np.minimum(labels, k)
    inside = np.flatnonzero(labels >= 0)
    inside = inside[np.argsort(groups[inside], kind="stable")]
    weights, starts = weights[inside], np.flatnonzero(np.diff(groups[inside], prepend=-1))
    names, rows = columns.measured, columns.rows
    parts = [
        mean_figures(
            rows[inside, part].astype(np.float64), weights, lambda x: np.add.reduceat(x, starts)[:k]
        )
        for part in spans(len(names), 1 + (1 << 22) // len(labels))
    ]
    categories = {}
    for place, cells in enumerate(columns.texts.values(), len(names)):
        categories[place], shares = _commonest(cells.take(inside), groups[inside], weights, k)
        parts.append(shares)
    values, overall, strengths = np.concatenate([np.empty((3, k, 0)), *parts], axis=2)
    return Profiles(columns, values, overall, strengths, categories)


def mean_figures(rows: Array, weights: Array, sums: Callable[[Array], Array]) -> Array:
    """The values, overall values and strengths, given what adds up the cells of each group."""
    present = ~np.isnan(rows) * weights[:, None]
    sizes = column_sizes(rows)
    rows = np.nan_to_num(rows) / sizes
    with np.errstate(invalid="ignore", divide="ignore"):
        means = sums(rows * present) / sums(present)
        overall = (rows * present).sum(axis=0) / present.sum(axis=0)
        spread = np.sqrt(((rows - overall) ** 2 * present).sum(axis=0) / present.sum(axis=0))
        strengths = (means - overall) / np.where(spread > 1e-14, spread, np.inf)
    return np.array([means * sizes, np.broadcast_to(overall * sizes, means.shape), strengths])


def category_strength(share: Any, overall: Any, rows: Any) -> Array:
    """A category that one row has, or a small part of the group, does not set it apart."""
    with np.errstate(invalid="ignore", divide="ignore"):
        strength = np.clip((share - overall) / np.sqrt(overall * (1 - overall)), 0, 2)
    return np.where((share >= 0.4) & (rows > 1.5), strength, 0)


def _commonest(cells: Any, groups: Array, weights: Array, k: int) -> tuple[Array, Array]:
    coded = cells.dictionary_encode()
    frame = pd.DataFrame({"group": groups, "code": coded.indices.to_pandas(), "weight": weights})
    frame = frame.dropna().astype({"code": int})
    counts = frame.groupby(["group", "code"], as_index=False).agg(
        weight=("weight", "sum"), rows=("weight", "size")
    )
    best = counts.loc[counts.groupby("group")["weight"].idxmax()].set_index("group")
    share = best["weight"] / counts.groupby("group")["weight"].sum()
    overall = best["code"].map(counts.groupby("code")["weight"].sum() / counts["weight"].sum())
    strength = pd.Series(category_strength(share, overall, best["rows"]), best.index)
    levels = dict(enumerate(coded.dictionary.to_pylist()))
    facts = pd.concat([share, overall, strength], axis=1).reindex(range(k)).to_numpy(float)
    return best["code"].map(levels).reindex(range(k)).to_numpy(object), facts.T[:, :, None]

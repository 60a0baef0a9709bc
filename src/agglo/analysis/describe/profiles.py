"""Each cluster's means and commonest categories, in the user's own units, beside those of all."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agglo.core.errors import InputError
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.core.text import rounded
from agglo.prepare.scaling import column_sizes
from agglo.prepare.tables.columns import Kind, survey
from agglo.prepare.tables.frames import cells_of, dtypes_of, holds_numbers, numbers_of
from agglo.tree.basis import Basis
from agglo.tree.origin import Origin

NOTABLE = 0.3
"""A trait differs from the whole by at least so many standard deviations."""
WIDEST_ARRAY = 32
"""The columns of a wider array are taken to mean nothing one by one, as an embedding's do not."""


class Profiles(NamedTuple):
    """Each array has a row for each cluster, and a column for each of `columns`."""

    columns: list[str]
    values: Array
    """The mean, or the share of the commonest category."""
    overall: Array
    """The same among all clustered rows."""
    strengths: Array
    """Their difference, in standard deviations."""
    categories: dict[int, Array]
    """For the columns of categories, each cluster's commonest."""

    def traits(self, cluster: int, most: int = 3) -> list[str]:
        return [self.trait(cluster, k) for k in self.notable(cluster, most)]

    def notable(self, cluster: int, most: int) -> list[int]:
        strengths = np.round(np.abs(self.strengths[cluster]), 9)
        places = np.flatnonzero(strengths >= NOTABLE)
        if len(places) > most:
            places = places[strengths[places] >= np.partition(strengths[places], -most)[-most]]
        return list(places[np.argsort(-strengths[places], kind="stable")[:most]])

    def tendency(self, cluster: int, k: int) -> str:
        """A trait without its figures."""
        value = self.values[cluster, k]
        if k in self.categories:
            share = "mostly" if value > 0.5 else "often"
            return f"{self.columns[k]} {share} {self.categories[k][cluster]}"
        return f"{'high' if value > self.overall[cluster, k] else 'low'} {self.columns[k]}"

    def trait(self, cluster: int, k: int) -> str:
        value, overall = self.values[cluster, k], self.overall[cluster, k]
        if k in self.categories:
            category = self.categories[k][cluster]
            return f"{self.columns[k]} {category} ({value:.0%} vs {overall:.0%})"
        digits = 3
        while digits < 15 and rounded(value, digits) == rounded(overall, digits):
            digits += 1
        pair = f"{rounded(value, digits)} vs {rounded(overall, digits)}"
        return f"{self.tendency(cluster, k)} ({pair})"


def weights_by_row(basis: Basis) -> Array:
    weights = np.zeros(basis.n_rows)
    given = basis.origin.weights if basis.origin else None
    weights[basis.kept_rows] = 1 if given is None else given
    return weights


def profiles_of(origin: Origin, labels: Array, weights: Array, k: int) -> Profiles:
    """For the clusters with labels under k. Labels and weights are by input row."""
    groups = np.minimum(labels, k)
    inside = np.flatnonzero(labels >= 0)
    inside = inside[np.argsort(groups[inside], kind="stable")]
    weights, starts = weights[inside], np.flatnonzero(np.diff(groups[inside], prepend=-1))
    names, rows, texts = described_columns(origin)
    parts = [
        mean_figures(
            rows[inside, part].astype(np.float64), weights, lambda x: np.add.reduceat(x, starts)[:k]
        )
        for part in spans(len(names), 1 + (1 << 22) // len(labels))
    ]
    categories = {}
    for name, cells in texts.items():
        categories[len(names)], shares = _commonest(cells.take(inside), groups[inside], weights, k)
        names.append(name)
        parts.append(shares)
    values, overall, strengths = np.concatenate([np.empty((3, k, 0)), *parts], axis=2)
    return Profiles(names, values, overall, strengths, categories)


def described_columns(origin: Origin) -> tuple[list[str], Any, dict[str, Any]]:
    """The names and values of the measured columns, and the columns of categories."""
    recipe, table = origin.recipe, origin.table
    if table is None and recipe.columns is not None and origin.rows is not None:
        table = pd.DataFrame(origin.rows, columns=list(recipe.columns))
        for name, levels in recipe.levels.items():
            table[name] = table[name].map(dict(enumerate(levels)))
    if table is None:
        narrow = isinstance(origin.rows, np.ndarray) and origin.rows.shape[1] <= WIDEST_ARRAY
        narrow &= not (recipe.vectors or recipe.text)
        return (
            [f"column {k}" for k in range(origin.rows.shape[1] if narrow else 0)],
            origin.rows,
            {},
        )
    kinds = survey(table) | dict.fromkeys(recipe.columns or (), Kind.NUMBER)
    kinds |= dict.fromkeys(recipe.levels, Kind.TEXT)
    for name in recipe.text:
        kinds.pop(name, None)
    if recipe.id not in (recipe.columns or ()):
        kinds.pop(recipe.id or "", None)
    dtypes, used = dtypes_of(table), set(recipe.columns or ())
    names = [
        name
        for name, kind in kinds.items()
        if kind == Kind.NUMBER and (name in used or _is_clean(table, name, dtypes[name]))
    ]
    texts = {name: cells_of(table[name]) for name, kind in kinds.items() if kind == Kind.TEXT}
    return names, numbers_of(table, names), texts


def _is_clean(table: Any, name: str, dtype: Any) -> bool:
    """A column may have been ignored because it has a stray word."""
    if holds_numbers(dtype) and dtype.kind != "f":
        return True
    try:
        numbers_of(table, [name])
    except InputError:
        return False
    return True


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

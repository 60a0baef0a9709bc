"""Fitting a recipe: what the gaps, the scale and the metric need to know of the columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from agglo.core.errors import InputError, counted, listed, option, quoted
from agglo.core.records import Array
from agglo.prepare import logarithms, scaling
from agglo.prepare.arrays import largest_size
from agglo.rules import metrics
from agglo.tree.origin import Recipe


def fit_recipe(
    rows: Any, recipe: Recipe, weights: Array | None, nominal: Array | None, notes: list[str]
) -> Recipe:
    """Complete a recipe that names its metric and scale. `nominal` is None for an array."""
    own = recipe.traits.own_scale
    fills = own or recipe.traits.ranked or recipe.traits.signless
    if (fills or recipe.scale in scaling.FITTED_SCALES) and not isinstance(rows, np.ndarray):
        named = option("metric", recipe.metric) if fills else option("scale", recipe.scale)
        instead = option("metric", "cosine") if fills else option("scale", "unit")
        raise InputError(
            f"{named} would fill in the zeros of sparse rows. Use {instead}, or pass a dense array."
        )
    if recipe.scales_rows:
        if nominal is None:
            largest_size(rows)
        rows = scaling.scaled_rows(rows, recipe.scale)
    if nominal is not None:
        _note_gaps(rows, recipe, notes)
        if not recipe.traits.skips_gaps:
            recipe = replace(recipe, fills=scaling.medians(rows, weights))
            rows = _filled(rows, recipe)
    if recipe.scale == "log" and not recipe.scales_rows:
        if nominal is None:
            largest_size(rows)
        recipe = replace(recipe, log_floors=_log_floors(rows, recipe, notes))
        rows = with_logarithms(rows, recipe)
    kind = own or ("none" if recipe.scales_rows else recipe.scale)
    if kind in ("none", "unit"):
        return recipe
    if nominal is None:
        largest_size(rows)
    if recipe.scale == "unit":
        rows = scaling.unit_rows(rows)[0]
    origin_matters = not (metrics.FORMULAS[recipe.traits.formula].norm or recipe.traits.categories)
    centres, spreads = scaling.fit_scale(rows, kind, weights, origin_matters)
    if nominal is not None:
        centres[nominal], spreads[nominal] = 0, 1
    recipe = replace(recipe, centres=centres, spreads=spreads)
    if recipe.traits.whitened:
        return replace(recipe, whitening=scaling.fit_whitening((rows - centres) / spreads, weights))
    return recipe


def before_column_scales(rows: Any, recipe: Recipe) -> Any:
    """With gaps filled; and first on scales of their own, if they were the input's columns."""
    return _filled(scaling.scaled_rows(rows, recipe.scale) if recipe.scales_rows else rows, recipe)


def with_logarithms(rows: Any, recipe: Recipe) -> Any:
    return rows if recipe.log_floors is None else logarithms.logged(rows, recipe.log_floors)


def _log_floors(rows: Array, recipe: Recipe, notes: list[str]) -> Array:
    signed = np.flatnonzero((rows < 0).any(axis=0)).tolist()
    if len(signed) == rows.shape[1]:
        raise InputError(
            f"{option('scale', 'log')} is for amounts, and every column has negative values. Use "
            f"{option('scale', 'standard')}."
        )
    if signed:
        names = [recipe.columns[place] for place in signed] if recipe.columns else signed
        which = listed(names) if recipe.columns else f"those at {listed(names)}, counting from 0"
        notes.append(f"Columns with negative values were only standardized: {which}.")
    return logarithms.log_floors(rows)


def _filled(rows: Any, recipe: Recipe) -> Any:
    if recipe.fills is None or not (gaps := np.isnan(rows)).any():
        return rows
    return np.where(gaps, recipe.fills, rows)


def _note_gaps(rows: Array, recipe: Recipe, notes: list[str]) -> None:
    counts = np.isnan(rows).sum(axis=0)
    if not counts.any():
        return
    assert recipe.columns is not None
    places = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    where = ", ".join(f"{counts[k]:,} in {quoted(recipe.columns[k])}" for k in places[:6])
    where += f", the rest in {counted(len(places) - 6, 'more column')}" * (len(places) > 6)
    fate = f"Each took its {'row' if recipe.transposed else 'column'}'s median"
    if recipe.traits.skips_gaps:
        fate = "Two rows are compared on the columns that both have, or are 1 apart if none will do"
    notes.append(f"{counted(int(counts.sum()), 'missing cell')} ({where}). {fate}.")

"""Everything that an engine and a `Tree` need, and the steps to it that all kinds of rows share."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agglo.core import places
from agglo.core.errors import InputError, option
from agglo.core.records import Array
from agglo.engines.problem import Problem
from agglo.prepare import arrays
from agglo.prepare.links import checked_links
from agglo.prepare.matrices.checks import DISTANCES, plain_matrix
from agglo.prepare.options import (
    Options,
    Selection,
    settle_linkage,
    settle_metric,
    settle_scale,
    standardized_note,
    unstandardized_note,
)
from agglo.prepare.points import to_points
from agglo.prepare.recipes import fit_recipe
from agglo.prepare.scaling import FITTED_SCALES
from agglo.prepare.variable import narrowed
from agglo.prepare.weights import checked_weights
from agglo.rules.linkages import LINKAGES, Linkage
from agglo.tree.origin import Origin, Recipe

UNEVEN = 3


class Prepared(NamedTuple):
    origin: Origin
    linkage: Linkage
    names: tuple[str, ...] | None
    notes: list[str]
    leaf_of_row: Array | None = None
    leaf_places: places.Places = places.FROM_ZERO
    """How an engine's errors are to name the leaves."""

    def with_origin(self, **parts: Any) -> "Prepared":
        return self._replace(origin=replace(self.origin, **parts))

    def with_linkage(self, name: str) -> "Prepared":
        return self._replace(linkage=LINKAGES[name]._replace(approximate=self.linkage.approximate))

    def unstandardized(self) -> "Prepared | None":
        """In the columns' own units, if they were standardized unasked and differ in spread."""
        origin, spreads = self.origin, self.origin.recipe.spreads
        if standardized_note() not in self.notes or spreads is None:
            return None
        if spreads.max() < UNEVEN * spreads.min():
            return None
        recipe = replace(origin.recipe, scale="none", centres=None, spreads=None)
        source = to_points(origin.rows, recipe, [], self.leaf_of_row)
        notes = [unstandardized_note() if x == standardized_note() else x for x in self.notes]
        return self.with_origin(recipe=recipe, source=source)._replace(notes=notes)

    def problem(self) -> Problem:
        origin = self.origin
        assert origin.source is not None
        return Problem(origin.source, self.linkage, origin.weights, origin.links)

    def linked(self, connectivity: Any) -> "Prepared":
        if connectivity is None:
            return self
        source, leaves = self.origin.source, self.leaf_of_row
        assert source is not None
        kept = np.ones(len(source), bool) if leaves is None else leaves >= 0
        links = checked_links(connectivity, kept, source, self.linkage, self.notes)
        return self.with_origin(links=links)


def plainly_a_matrix(kind: str) -> InputError:
    diagonal = "zeros" if kind == DISTANCES else "ones, 100s or blanks"
    return InputError(
        f"The data is square, with {diagonal} on its diagonal, as a matrix of {kind} is. Pass it "
        f"as {option(kind)}, or name {option('metric', 'euclidean')} if these are rows of features."
    )


def from_rows(
    rows: Any,
    options: Options,
    selection: Selection,
    notes: list[str],
    usable: Any = None,
    parts: dict[str, Any] | None = None,
    nominal: Array | None = None,
) -> Prepared:
    """`parts` go into the recipe. `nominal` comes with a table, which alone may have gaps."""
    if options.metric is None and (kind := plain_matrix(rows)):
        raise plainly_a_matrix(kind)
    selection.refuse_pair_options("rows of features")
    varying = leaf_of_row = kept = None
    if options.top is not None:
        rows, usable, parts, nominal = narrowed(rows, options, notes, usable, parts or {}, nominal)
    if nominal is not None:
        axis = int(selection.transpose)
        varying = int(np.sum(np.fmin.reduce(rows, axis) < np.fmax.reduce(rows, axis)))
    if usable is not None and not usable.all():
        leaf_of_row, kept = np.where(usable, np.cumsum(usable) - 1, -1), np.flatnonzero(usable)
        if not len(kept):
            raise InputError("There is nothing to cluster: every row is empty.")
    metric = settle_metric(options, arrays.is_sparse(rows), notes)
    scale = settle_scale(options, rows, varying, selection.transpose, notes)
    by_rows = selection.transpose if options.scales_rows is None else options.scales_rows
    parts = {"scales_rows": by_rows and scale in FITTED_SCALES, **(parts or {})}
    linkage = settle_linkage(options, metric, notes)
    parts |= {"transposed": selection.transpose, "neighbors": linkage.neighbors}
    recipe = Recipe(metric, options.p, scale, **parts)
    weights = checked_weights(selection.weights, rows.shape[0], linkage, notes)
    weights = weights if weights is None or kept is None else weights[kept]
    with places.among(kept):
        own = rows if kept is None else rows[kept]
        recipe = fit_recipe(own, recipe, weights, nominal, notes)
        origin = Origin(recipe, linkage.beta, to_points(own, recipe, notes), weights, rows=rows)
        prepared = Prepared(origin, linkage, None, notes, leaf_of_row, places.current.get())
    return prepared.linked(selection.connectivity)

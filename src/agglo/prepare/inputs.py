"""From what the user passed, to everything that an engine and a `Tree` need."""

from typing import Any, NamedTuple

from agglo.core.errors import InputError
from agglo.core.records import Origin, Recipe
from agglo.prepare import arrays
from agglo.prepare.distances import checked_distances, looks_like_distances
from agglo.prepare.options import Options, settle_linkage, settle_metric, settle_scale
from agglo.prepare.points import fit_recipe, to_points
from agglo.prepare.weights import checked_weights
from agglo.rules.linkages import Linkage


class Prepared(NamedTuple):
    origin: Origin
    linkage: Linkage
    names: tuple[str, ...] | None
    notes: list[str]


def prepare_data(data: Any, options: Options, weights: Any, columns: Any, ignore: Any) -> Prepared:
    notes: list[str] = []
    names = used = varying = None
    if arrays.is_table(data):
        from agglo.prepare.tables import read_table

        rows, names, used, weights = read_table(data, columns, ignore, weights, notes)
        varying = int((rows != rows[0]).any(axis=0).sum())
    elif columns is not None or ignore is not None:
        raise InputError("columns= and ignore= need a table. Slice an array before passing it.")
    else:
        rows = arrays.checked_rows(data)
    if options.metric is None and looks_like_distances(rows):
        raise InputError(
            "The data is square and symmetric with a zero diagonal, as a distance matrix is. "
            'Pass it as distances=, or name metric="euclidean" if these are rows of features.'
        )
    metric = settle_metric(options, arrays.is_sparse(rows), notes)
    scale = settle_scale(options, varying, notes)
    linkage = settle_linkage(options, metric, notes)
    weights = checked_weights(weights, rows.shape[0], linkage.rule, notes)
    recipe = fit_recipe(rows, metric, options.p, scale, weights, used)
    points = to_points(rows, recipe, notes)
    return Prepared(Origin(points, recipe, weights, linkage.beta), linkage, names, notes)


def prepare_distances(distances: Any, options: Options, weights: Any) -> Prepared:
    notes: list[str] = []
    names = None
    if arrays.is_sparse(distances):
        raise InputError("distances= must hold every pair, so it cannot be sparse. Make it dense.")
    if arrays.is_table(distances) and distances.ndim == 2:
        from agglo.prepare.tables import read_matrix

        distances, names = read_matrix(distances)
    source = checked_distances(distances, notes)
    linkage = settle_linkage(options, None, notes)
    weights = checked_weights(weights, len(source), linkage.rule, notes)
    return Prepared(Origin(source, Recipe(None), weights, linkage.beta), linkage, names, notes)

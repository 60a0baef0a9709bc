"""From what the user passed, to everything that an engine and a `Tree` need."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agglo.core.errors import InputError, counted, listed
from agglo.core.records import Array, Origin, Recipe
from agglo.prepare import arrays
from agglo.prepare.distances import checked_distances, looks_like_distances
from agglo.prepare.links import checked_links
from agglo.prepare.options import Options, Selection, settle_linkage, settle_metric, settle_scale
from agglo.prepare.points import to_points
from agglo.prepare.recipes import fit_recipe
from agglo.prepare.weights import checked_weights
from agglo.rules.linkages import GEOMETRIC, Linkage

COPIED_BYTES = 1 << 26
"""A tree keeps its own copy of an array up to this size, and shares a larger one."""
PLAINLY_DISTANCES = (
    "The data is square and symmetric with a zero diagonal, as a distance matrix is. "
    'Pass it as distances=, or name metric="euclidean" if these are rows of features.'
)


class Prepared(NamedTuple):
    origin: Origin
    linkage: Linkage
    names: tuple[str, ...] | None
    notes: list[str]
    leaf_of_row: Array | None = None


def prepare_data(data: Any, options: Options, selection: Selection) -> Prepared:
    if selection.text is not None or arrays.holds_documents(data):
        return _from_documents(data, options, selection)
    for name in ("vectors", "tfidf"):
        if getattr(selection, name) is not None:
            raise InputError(f"{name}= goes with documents. Name the columns of text with text=.")
    if arrays.is_table(data):
        return _from_table(data, options, selection)
    selection.refuse_table_options("an array")
    rows = arrays.checked_rows(data, selection.transpose)
    if isinstance(rows, np.ndarray) and rows.nbytes <= COPIED_BYTES:
        rows = rows.copy()
    return _from_rows(rows, None, options, selection, [])


def prepare_matrix(matrix: Any, options: Options, selection: Selection, similar: bool) -> Prepared:
    """From distances, or from similarities, which are 1 - distance."""
    option, names = "similarities=" if similar else "distances=", None
    notes: list[str] = []
    selection.refuse_table_options(option)
    for name in ("metric", "scale"):
        if getattr(options, name) is not None:
            raise InputError(f"{name}= is for rows of features, and not for {option}. Drop it.")
    if arrays.is_sparse(matrix):
        raise InputError(f"{option} must hold every pair, so it cannot be sparse. Make it dense.")
    if arrays.is_table(matrix) and len(matrix.shape) == 2:
        from agglo.prepare import frames, matrix_tables

        frame = frames.as_frame(matrix)
        notes += frame.attrs.get(frames.NOTES, ())
        matrix, names = matrix_tables.read_matrix(frame, float(similar))
    source = checked_distances(matrix, names, similar, notes)
    linkage = settle_linkage(options, None, notes)
    weights = checked_weights(selection.weights, len(source), linkage.rule, notes)
    origin = Origin(Recipe(None, similarities=similar), linkage.beta, source, weights)
    return _linked(Prepared(origin, linkage, names, notes), selection.connectivity)


def _from_table(data: Any, options: Options, selection: Selection) -> Prepared:
    from agglo.prepare import frames, tables

    frame = frames.as_frame(data)
    if options.metric is None and not selection.picks_columns and _holds_distances(frame):
        prepared = prepare_matrix(frame, options, selection, similar=False)
        prepared.notes.insert(
            0, 'The table is a matrix of distances. metric="euclidean" takes its rows as features.'
        )
        return prepared
    notes = list(frame.attrs.get(frames.NOTES, ()))
    table = tables.read_table(frame, options, selection, notes)
    options = options._replace(metric=table.metric)
    selection = selection._replace(weights=table.weights)
    prepared = _from_rows(table.rows, table, options, selection, notes)
    if prepared.leaf_of_row is not None:
        out = np.flatnonzero(prepared.leaf_of_row < 0).tolist()
        shown = listed([(table.names and table.names[row]) or row for row in out])
        notes.append(f"Left out, with no usable value: {counted(len(out), 'row')} ({shown}).")
    return prepared._replace(origin=replace(prepared.origin, table=table.frame), names=table.names)


def _from_documents(data: Any, options: Options, selection: Selection) -> Prepared:
    from agglo.prepare import documents

    notes: list[str] = []
    found = documents.read_documents(data, selection, notes)
    words, vocabulary = documents.fit_words(found, selection.tfidf, notes)
    rows, usable = words, np.diff(words.indptr) > 0
    if selection.vectors is not None:
        rows, usable = arrays.checked_rows(selection.vectors), np.ones(len(usable), bool)
        if rows.shape[0] != len(usable):
            raise InputError(
                f"vectors= has {rows.shape[0]:,} rows, and there are {len(usable):,} documents. "
                "Give one for each, in the same order."
            )
    if options.metric is None and options.rule not in GEOMETRIC:
        options = options._replace(metric="cosine")
        notes.append("Cosine distance, as the rows are documents. Change it with metric=.")
    selection = selection._replace(weights=found.weights)
    prepared = _from_rows(rows, None, options, selection, notes, usable)
    if not usable.all():
        out = np.flatnonzero(~usable).tolist()
        notes.append(
            f"Left out, as empty or without a usable word: {counted(len(out), 'document')} "
            f"(row{'s' * (len(out) > 1)} {listed(out, 20)})."
        )
    own = selection.vectors is not None
    recipe = replace(prepared.origin.recipe, id=found.id, vocabulary=vocabulary, vectors=own)
    origin = replace(prepared.origin, recipe=recipe, table=found.table, words=words)
    return prepared._replace(origin=origin, names=found.names)


def _holds_distances(frame: Any) -> bool:
    """Only for a table from `read`. Any other that plainly does is an error, as an array is."""
    from agglo.prepare import frames, matrix_tables

    diagonal = matrix_tables.labelled_diagonal(frame)
    if diagonal == 1:
        raise InputError(
            "The table has the same labels on both sides and ones on its diagonal. Pass it as "
            'similarities=, or name metric="euclidean" if these are rows of features.'
        )
    if diagonal is None or diagonal > 1e-6:
        return False
    if frames.MATRIX not in frame.attrs and len(frame) > 2:
        raise InputError(PLAINLY_DISTANCES)
    return frames.MATRIX in frame.attrs


def _from_rows(
    rows: Any,
    table: Any,
    options: Options,
    selection: Selection,
    notes: list[str],
    usable: Any = None,
) -> Prepared:
    """Only a table's rows may have gaps."""
    if options.metric is None and looks_like_distances(rows):
        raise InputError(PLAINLY_DISTANCES)
    kept: Any = slice(None)
    varying = leaf_of_row = None
    if table is not None:
        varying = int(np.sum(np.fmin.reduce(rows, axis=0) < np.fmax.reduce(rows, axis=0)))
        usable = ~np.isnan(rows).all(axis=1)
    if usable is not None and not usable.all():
        leaf_of_row, kept = np.where(usable, np.cumsum(usable) - 1, -1), usable
    metric = settle_metric(options, arrays.is_sparse(rows), notes)
    settled = metric, options.p, settle_scale(options, varying, notes)
    recipe = Recipe(*settled, transposed=selection.transpose, **(table.parts if table else {}))
    linkage = settle_linkage(options, metric, notes)
    weights = checked_weights(selection.weights, rows.shape[0], linkage.rule, notes)
    weights = None if weights is None else weights[kept]
    recipe = fit_recipe(
        rows[kept] if table else rows, recipe, weights, table and table.nominal, notes
    )
    points = to_points(rows, recipe, notes, leaf_of_row)
    origin = Origin(recipe, linkage.beta, points, weights, rows=rows)
    return _linked(Prepared(origin, linkage, None, notes, leaf_of_row), selection.connectivity)


def _linked(prepared: Prepared, connectivity: Any) -> Prepared:
    if connectivity is None:
        return prepared
    origin, leaves = prepared.origin, prepared.leaf_of_row
    assert origin.source is not None
    kept = np.ones(len(origin.source), bool) if leaves is None else leaves >= 0
    links = checked_links(connectivity, kept, origin.source, prepared.linkage.rule, prepared.notes)
    return prepared._replace(origin=replace(origin, links=links))

"""From what the user passed, to everything that an engine and a `Tree` need."""

from typing import Any

import numpy as np

from agglo.core import places
from agglo.core.errors import InputError, counted, listed, option
from agglo.core.frozen import Watch, kept
from agglo.core.records import Array
from agglo.prepare import arrays
from agglo.prepare.matrices.checks import DISTANCES, plain_matrix
from agglo.prepare.matrices.given import as_matrix, prepare_matrix
from agglo.prepare.options import Options, Selection
from agglo.prepare.prepared import Prepared, from_rows
from agglo.rules.metrics import JACCARD, traits_of


def prepare_data(data: Any, options: Options, selection: Selection) -> Prepared:
    notes = list(getattr(data, "attrs", {}).get(arrays.NOTES, ()))
    are_documents = selection.text is not None or arrays.holds_documents(data)
    if are_documents or arrays.is_table(data):
        prepared = (_from_documents if are_documents else _from_table)(
            data, options, selection, notes
        )
        if selection.transpose or prepared.origin.recipe.metric is None:
            return prepared
        _, unit, lines = places.current.get()
        lines = None if lines is None or isinstance(lines[0], str) else np.asarray(lines, np.int64)
        return prepared.with_origin(
            index=data.index if hasattr(data, "iloc") else None,
            places=places.Places(None, unit, lines),
        )
    _refuse_tfidf(selection)
    selection.refuse_table_options("an array")
    if traits_of(options.metric).formula == JACCARD and not options.scale and _holds_bits(data):
        bits = data.T if selection.transpose else data
        rows, watch = kept(np.ascontiguousarray(bits).view(np.uint8))
    else:
        rows, watch = _own_rows(data, selection.transpose)
    if options.any_matrix and options.metric is None and (kind := plain_matrix(rows)):
        return prepare_matrix(rows, options, selection, kind != DISTANCES)
    prepared = from_rows(rows, options, selection, notes)
    return prepared.with_origin(watch=watch) if watch else prepared


def _holds_bits(data: Any) -> bool:
    """Such as molecular fingerprints, which would be four times as large in floating point."""
    is_bytes = type(data) is np.ndarray and data.dtype in (np.bool_, np.uint8)
    return is_bytes and data.ndim == 2 and min(data.shape) >= 64 and data.max() <= 1


def _own_rows(data: Any, transpose: bool = False) -> tuple[Any, Watch | None]:
    rows = arrays.checked_rows(data, transpose)
    return kept(rows) if isinstance(rows, np.ndarray) else (rows, None)


def _refuse_tfidf(selection: Selection) -> None:
    if selection.tfidf is not None:
        raise InputError(
            "The settings of TF-IDF go with documents. Name the columns of text with "
            f"{option('text')}."
        )


def _from_table(data: Any, options: Options, selection: Selection, notes: list[str]) -> Prepared:
    from agglo.prepare.tables import columns, content, features, frames

    frame = frames.frame_with_rows(data)
    if prepared := as_matrix(frame, options, selection):
        return prepared
    out = features.left_out(frame, selection)
    kinds = {name: kind for name, kind in columns.survey(frame).items() if name not in out}
    selection = content.with_content(frame, kinds, options, selection, notes)
    if selection.text is not None:
        return _from_documents(frame, options, selection, notes)
    _refuse_tfidf(selection)
    if selection.vectors is not None:
        return _from_vectors(frame, kinds, options, selection, notes)
    table = features.read_table(frame, kinds, options, selection, notes)
    options = options._replace(metric=table.metric)
    selection = selection._replace(weights=table.weights)
    usable, turned = ~np.isnan(table.rows).all(axis=1), places.Places(None, "column", table.names)
    with places.known_by(turned if selection.transpose else places.current.get()):
        prepared = from_rows(
            table.rows, options, selection, notes, usable, table.parts, table.nominal
        )
        _note_left_out(usable, None if table.parts["named_by_text"] else table.names, notes)
    return prepared.with_origin(table=table.frame)._replace(names=table.names)


def _note_left_out(usable: Any, names: tuple[str, ...] | None, notes: list[str]) -> None:
    if len(out := np.flatnonzero(~usable)):
        named = names and all(names[row] for row in out)
        shown = listed([names[row] for row in out]) if names and named else places.rows_named(out)
        notes.append(f"Left out, with no usable value: {counted(len(out), 'row')} ({shown}).")


def _from_vectors(
    frame: Any, kinds: dict[str, Any], options: Options, selection: Selection, notes: list[str]
) -> Prepared:
    """The table's other columns only name and describe the rows."""
    from agglo.prepare.tables import columns, features

    selection.refuse_measurement_options("vectors")
    rows, usable, watch, column = _vectors(frame, selection)
    id_column, names = features.row_names(frame, kinds, selection.id, [column or ""], notes)
    parts = {"id": id_column, "vectors": True, "vector_column": column}
    by_text = features.named_by_prose(kinds, id_column, selection)
    if names and id_column and selection.id is None and not columns.named_as_title(id_column):
        by_text |= " " in "".join(names[:100])  # However short, these are what was embedded.
    parts["named_by_text"] = by_text
    if aside := [name for name in kinds if name not in (column, id_column)]:
        notes.append(
            f"Not clustered: {listed(aside, 12)}. {option('text')} has any prose name the topics."
        )
    if rows.shape[1] > 2:
        options = _by_cosine(options, "embeddings", notes)
    selection = selection._replace(weights=features.weights_in(frame, names, selection, ~usable))
    prepared = from_rows(rows, options, selection, notes, usable, parts)
    _note_left_out(usable, None if by_text else names, notes)
    return prepared.with_origin(table=frame, watch=watch)._replace(names=names)


def _vectors(frame: Any, selection: Selection) -> tuple[Any, Array, Watch | None, str | None]:
    """The rows, whether each is there, a watch on the user's array, and the table's column."""
    from agglo.prepare.tables import frames, vectors

    for column in frames.find_columns(frame, selection.vector_column, option("vectors")):
        return *vectors.stacked_vectors(frame[column]), None, column
    what = "rows in the table" if selection.text is None else "documents"
    rows, watch = _own_rows(arrays.one_for_each(selection.vectors, len(frame), what))
    return rows, np.ones(len(frame), bool), watch, None


def _by_cosine(options: Options, what: str, notes: list[str]) -> Options:
    if options.metric is not None or options.needs_euclidean:
        return options
    notes.append(f"Cosine distance, as the rows are {what}. Change it with {option('metric')}.")
    return options._replace(metric="cosine")


def _from_documents(
    data: Any, options: Options, selection: Selection, notes: list[str]
) -> Prepared:
    from agglo.prepare.tables import features, vectors
    from agglo.prepare.text import documents

    found = documents.read_documents(data, selection)
    parts, frame, watch, words = dict(found.parts), found.table, None, None
    compares_texts = callable(options.metric) or traits_of(options.metric).of_strings
    if compares_texts and selection.vectors is None:
        if selection.tfidf is not None or options.scale is not None:
            raise InputError(
                f"This metric gets the texts themselves. Drop tfidf= and {option('scale')}."
            )
        rows, usable = documents.as_given(frame, parts["text"])
    else:
        words, parts["vocabulary"] = documents.fit_words(found, selection, notes)
        rows, usable = words.rows, np.diff(words.rows.indptr) > 0
    if selection.vectors is not None:
        selection = selection._replace(text=parts["text"])
        rows, usable, watch, parts["vector_column"] = _vectors(frame, selection)
        parts["vectors"] = True
    elif unused := [name for name in frame if vectors.vector_width(frame[name])]:
        notes.append(
            f"The embeddings were not used. Cluster them with {option('vectors', unused[0])}."
        )
    weights = features.weights_in(found.indexed, found.names, selection, ~usable)
    selection = selection._replace(weights=weights)
    options = _by_cosine(options, "documents", notes)
    prepared = from_rows(rows, options, selection, notes, usable, parts)
    if len(out := np.flatnonzero(~usable)):
        notes.append(
            f"Left out, as empty or without a usable word: {counted(len(out), 'document')} "
            f"({places.rows_named(out)})."
        )
    if words is not None:
        prepared = prepared.with_origin(words=words.rows, known_shares=words.known_shares)
    return prepared.with_origin(table=frame, watch=watch)._replace(names=found.names)

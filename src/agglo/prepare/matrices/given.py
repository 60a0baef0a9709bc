"""Distances or similarities that the user gave: as a dense or sparse matrix, or as a table."""

from typing import Any

from agglo.core.errors import InputError, listed, option
from agglo.distances import Source
from agglo.distances.pairs import has_infinity
from agglo.prepare import arrays
from agglo.prepare.matrices.checks import DISTANCES, SIMILARITIES, checked_distances
from agglo.prepare.matrices.listed import Entries, checked_pairs, matrix_entries
from agglo.prepare.options import Options, Selection, settle_linkage
from agglo.prepare.prepared import Prepared, plainly_a_matrix
from agglo.prepare.weights import checked_weights
from agglo.tree.origin import Origin, Recipe


def prepare_matrix(matrix: Any, options: Options, selection: Selection, similar: bool) -> Prepared:
    given, names, table = option(SIMILARITIES if similar else DISTANCES), None, None
    notes = list(getattr(matrix, "attrs", {}).get(arrays.NOTES, ()))
    for name in ("metric", "scale"):
        if getattr(options, name) is not None:
            raise InputError(
                f"{option(name)} is for rows of features, and not for {given}. Drop it."
            )
    if _is_list_of_triples(matrix):
        import pandas

        matrix = pandas.DataFrame(matrix, columns=["a", "b", "value"])
    if arrays.is_table(matrix) and len(matrix.shape) == 2:
        selection._replace(columns=None, ignore=None, id=None).refuse_table_options(given)
        matrix, names, table = _from_table(matrix, selection, similar, notes)
    else:
        selection.refuse_table_options(given)
    is_list = isinstance(matrix, Entries) or arrays.is_sparse(matrix)
    checked = None if is_list else checked_distances(matrix, names, similar, notes)
    linkage = settle_linkage(options, None, notes)
    source: Source
    if checked is None:
        matrix = matrix if is_list else arrays.numbers(matrix, given)
        entries = matrix if isinstance(matrix, Entries) else matrix_entries(matrix, given)
        (source, percent), watch = checked_pairs(entries, similar, selection, linkage, notes), None
    else:
        selection.refuse_pair_options("a whole matrix")
        source, percent, watch = checked
    weights = checked_weights(selection.weights, len(source), linkage, notes)
    never = has_infinity(source) and not linkage.on_graph
    recipe = Recipe(
        None, similarities=similar, percent=percent, never=never, neighbors=linkage.neighbors
    )
    origin = Origin(recipe, linkage.beta, source, weights, table=table, watch=watch)
    return Prepared(origin, linkage, names, notes).linked(selection.connectivity)


def _is_list_of_triples(given: Any) -> bool:
    """Three triples of numbers are a square matrix."""
    if not (
        isinstance(given, list)
        and given
        and all(isinstance(each, tuple) and len(each) == 3 for each in given)
    ):
        return False
    return len(given) != 3 or isinstance(given[0][0], str)


def as_matrix(frame: Any, options: Options, selection: Selection) -> Prepared | None:
    """For a table that was given as data: None if it holds features.

    One that plainly holds distances is taken as those if it came from a file. Anything else that
    is plainly a matrix is an error, as an array is.
    """
    from agglo.prepare.matrices import matrix_tables, pair_tables
    from agglo.prepare.tables import features

    if options.metric is not None or selection.picks_columns:
        return None
    core, kind = frame.drop(columns=features.left_out(frame, selection)), DISTANCES
    if pairs := pair_tables.find_pairs(core):
        own = pairs.own_values
        numeric = [name for name in core.select_dtypes("number") if name != "Unnamed: 0"]
        if arrays.NOTES not in frame.attrs or not len(own) or own.any():
            raise InputError(
                f"The table lists pairs of items ({listed(pairs.columns[:2])}), each with a "
                f"value. Say what that is with {option('distances')} or {option('similarities')}; "
                "or, to cluster the table's own rows, name the columns to use, as in "
                f"{option('columns', numeric)}."
            )
        said = (
            f"The table lists pairs with their distances. {option('columns')} clusters its own "
            "rows."
        )
    else:
        found, labelled = matrix_tables.find_matrix(core)
        if found is None or (len(frame) < 3 and arrays.NOTES not in frame.attrs):
            return None
        if (kind := found) == matrix_tables.SYMMETRIC:
            raise InputError(
                "The table is symmetric, with the same labels on both sides, but its diagonal is "
                "not that of distances (0) or similarities (1 or 100). Convert it to one of those, "
                f"or name {option('metric', 'euclidean')} to compare its rows as features."
            )
        is_sure = kind == DISTANCES and labelled and arrays.NOTES in frame.attrs
        if not (is_sure or options.any_matrix):
            raise plainly_a_matrix(kind)
        said = (
            f"The table is a matrix of {kind}. {option('metric', 'euclidean')} takes its rows "
            "as features."
        )
    prepared = prepare_matrix(frame, options, selection, kind != DISTANCES)
    prepared.notes.insert(0, said)
    return prepared


def holds_pairs(data: Any, selection: Selection) -> bool:
    """Whether this is plainly a table of distances or similarities, in either form."""
    if not arrays.is_table(data) or selection.picks_columns or selection.text is not None:
        return False
    from agglo.prepare.matrices import matrix_tables, pair_tables
    from agglo.prepare.tables import features, frames

    frame = frames.as_frame(data)
    core = frame.drop(columns=features.left_out(frame, selection))
    return bool(pair_tables.find_pairs(core) or matrix_tables.find_matrix(core).kind)


def _from_table(
    data: Any, selection: Selection, similar: bool, notes: list[str]
) -> tuple[Any, tuple[str, ...] | None, Any]:
    """The matrix or the pairs, the items' names, and any columns that stood beside it."""
    from agglo.prepare.matrices import matrix_tables, pair_tables
    from agglo.prepare.tables import features, frames

    frame = frames.frame_with_rows(data)
    core = frame.drop(columns=features.left_out(frame, selection))
    pairs: pair_tables.PairTable | None
    if selection.columns is not None:
        pairs = pair_tables.named_pairs(
            core, frames.find_columns(core, selection.columns, option("columns"))
        )
    else:
        pairs = pair_tables.find_pairs(core, expected=not matrix_tables.find_matrix(core).kind)
    if pairs:
        return pair_tables.entries_of(pairs, core, notes), pairs.names, None
    for name in frames.find_columns(core, selection.id, option("id")):
        core = core.set_index(name)
    if extras := matrix_tables.extra_columns(core):
        notes.append(f"Set aside, as no part of the matrix: {listed(extras)}.")
    matrix, names = matrix_tables.read_matrix(core.drop(columns=extras), similar)
    beside = frame[[*features.left_out(frame, selection), *extras]].reset_index(drop=True)
    if beside.empty or names is None or len(names) != len(beside):
        return matrix, names, None
    beside.insert(0, frames.distinct_names([*beside.columns, "name"])[-1], names)
    return matrix, names, beside

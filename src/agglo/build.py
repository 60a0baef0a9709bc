"""`cluster` and `linkage`: prepare the input, run an engine, return the tree."""

import contextlib
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from agglo.core.errors import InputError, option
from agglo.core.places import known_by
from agglo.core.records import Array
from agglo.core.runtime.checkpoints import NO_CHECKPOINT, open_checkpoint
from agglo.core.runtime.job import Job
from agglo.engines import exactness
from agglo.engines.merges import Merges, build_merges
from agglo.engines.plan import Plan, Route, plan
from agglo.engines.run import Run
from agglo.prepare import arrays
from agglo.prepare.inputs import prepare_data
from agglo.prepare.matrices.checks import DISTANCES, plain_matrix
from agglo.prepare.matrices.given import prepare_matrix
from agglo.prepare.options import Options, Selection, checked_options
from agglo.prepare.prepared import Prepared
from agglo.rules.metrics import MetricArgument
from agglo.tree.ordering import check_orderable
from agglo.tree.tree import Tree

ABOUT_LINKAGE = ("linkage", "beta", "neighbors", "approximate")


def cluster(
    data: Any = None,
    *,
    distances: Any = None,
    similarities: Any = None,
    unlisted: float | None = None,
    repeats: str | None = None,
    linkage: str | None = None,
    metric: MetricArgument | None = None,
    scale: str | None = None,
    columns: Sequence[Hashable] | None = None,
    ignore: Sequence[Hashable] | None = None,
    id: Hashable | None = None,
    categories: Sequence[Hashable] | None = None,
    transpose: bool = False,
    text: Hashable | Sequence[Hashable] | None = None,
    vectors: Any = None,
    tfidf: Mapping[str, Any] | None = None,
    weights: Any = None,
    connectivity: Any = None,
    beta: float | None = None,
    neighbors: int | None = None,
    p: float | None = None,
    approximate: bool = False,
    optimal_ordering: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    backend: Any = None,
    checkpoint: Any = None,
) -> Tree:
    """Build the exact hierarchical tree of the rows of `data`, or of given `distances`.

    Parameters
    ----------
    data : array, table, sparse matrix or list of str, optional
        An array, a pandas or polars table, a sparse matrix, or a list of documents.
    distances : array, table or sparse matrix, optional
        A square or condensed matrix instead, which may be a read-only memory map. Or some of the
        pairs: a table of item, item and value, or the stored cells of a sparse matrix. An infinite
        distance means never.
    similarities : array, table or sparse matrix, optional
        The same for similarities, which are 1 - distance or, in percent, 100 - it.
    unlisted : float, optional
        The value of the pairs that are not listed. By default similarity 0, or infinite distance.
    repeats : str, optional
        "mean", "min" or "max", for a pair that is listed with several values. By default those
        may differ only by rounding.
    linkage : str, optional
        single, complete, average, weighted, ward, centroid, median, group-average, flexible or
        graph. By default Ward under Euclidean distance, and otherwise average.
    metric : str or callable, optional
        One of SciPy's metric names, "gower" or "haversine"; "levenshtein" (over the longer
        length) or "jaro-winkler", for strings; or a function of two rows or of two
        documents' strings. By default Euclidean; cosine for sparse rows, documents and `vectors`;
        and Gower for a table of categories.
    scale : str, optional
        standard, robust, range, log, unit or none. By default none, but a table's columns are
        standardized unless a metric is named.
    columns : list, optional
        The columns of a table to use.
    ignore : list, optional
        The columns of a table to leave out.
    id : str, optional
        The column that names the rows. By default one that looks like an id.
    categories : list, optional
        Columns that Gower takes as categories, although they hold numbers.
    transpose : bool, default False
        Cluster the columns, and not the rows. `scale` still applies to each column.
    text : str or list, optional
        The columns of a table that hold documents. The first gives their titles.
    vectors : array or str, optional
        Embeddings to cluster in place of the table's columns or the documents' words: an array, or
        the name of a column. By default, a table's one column of embeddings.
    tfidf : dict, optional
        Any of min_df, max_df, ngrams, chars, stop_words, sublinear and numbers.
    weights : array or str, optional
        A positive number for each row, or the name of a table's column. A whole number acts as that
        many copies of the row.
    connectivity : sparse matrix, optional
        A sparse n x n graph. Only clusters that it links may merge.
    beta : float, optional
        Flexible linkage's parameter, -0.25 by default.
    neighbors : int, optional
        Under graph linkage, the nearest rows to which each has edges: up to 200. By default
        1.4 sqrt(n), up to 30.
    p : float, optional
        Minkowski's power, 2 by default.
    approximate : bool, default False
        Under Ward, average, single or graph linkage, compare each cluster only with its likely
        neighbours, in near-linear time. `Tree.exact` and the notes say whether that was done.
    optimal_ordering : bool, default False
        Flip merges so that neighbouring leaves are as close as they can be.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    backend : distributed.Client, torch.device or str, optional
        Where the heavy scans run: a Dask `Client` or its scheduler's address, or "cuda", "mps" or a
        `torch.device`. The tree is the same.
    checkpoint : str or path, optional
        A file in which a long run saves its state, and from which it resumes.

    Returns
    -------
    Tree
        Its `notes` say what was decided for you.

    Raises
    ------
    InputError
        With the place, the cause and the way out.

    Notes
    -----
    Each step merges the two clusters with the least value. Below, d(x, y) is the distance of two
    rows, |A| is a cluster's size or weight, m(A) its centroid, and A was made from S and T::

        single         min d(x, y), over x in A and y in B
        complete       max d(x, y)
        average        sum d(x, y) / (|A| |B|)
        weighted       (value(S, B) + value(T, B)) / 2
        ward           sqrt(2 |A| |B| / (|A| + |B|)) ||m(A) - m(B)||
        centroid       ||m(A) - m(B)||
        median         ||w(A) - w(B)||, where w(A) = (w(S) + w(T)) / 2
        group-average  the mean of d over all pairs in the union of A and B
        flexible       (1 - beta) / 2 (value(S, B) + value(T, B)) + beta value(S, T)
        graph          log(|A| |B| / sum w(x, y)), over the edges between nearest neighbours

    Examples
    --------
    >>> cluster([0, 1, 3, 6], linkage="complete").heights
    array([1., 3., 6.])
    """
    options = checked_options(linkage, metric, scale, p, beta, neighbors, approximate)
    table = columns, ignore, id, categories, transpose
    selection = Selection(*table, weights, connectivity, text, vectors, tfidf, unlisted, repeats)
    with Job(threads, progress) as job:
        prepared = prepare(data, distances, similarities, options, selection)
        return built(prepared, Running(backend, checkpoint, optimal_ordering), job)


class Running(NamedTuple):
    """Those of `cluster`'s keywords that say how the tree is built."""

    backend: Any = None
    checkpoint: Any = None
    optimal_ordering: bool | None = None


def sorted_keywords(
    keywords: Mapping[str, Any], work: str
) -> tuple[tuple[Any, Any], Options, Selection, Running]:
    """`cluster`'s keywords: the distances and similarities, and then the rest by what they do."""
    names = *ABOUT_LINKAGE, "metric", "scale", "p"
    known = {"distances", "similarities", *names, *Running._fields, *Selection._fields[:-1]}
    _refuse(keywords.keys() - known, work)
    given = {name: value for name, value in keywords.items() if value is not None}
    matrices = given.pop("distances", None), given.pop("similarities", None)
    options = checked_options(**{name: given.pop(name, None) for name in names})
    running = Running(*(given.pop(name, None) for name in Running._fields))
    return matrices, options, Selection(**given), running


def _refuse(names: Set[str], work: str) -> None:
    if names:
        raise InputError(f"{work} does not take {min(names)}=. Drop it.")


def built(prepared: Prepared, running: Running, job: Job) -> Tree:
    if running.optimal_ordering:
        check_orderable(len(prepared.origin.source or ()))
    tree = build(prepared, job, running.backend, running.checkpoint)
    return tree.reordered(threads=job.threads) if running.optimal_ordering else tree


def prepare_with(
    data: Any, keywords: Mapping[str, Any], work: str, usual_tfidf: Any = None
) -> Prepared:
    """For the methods that have no linkage, and take `cluster`'s keywords about the input."""
    _refuse(keywords.keys() & {*ABOUT_LINKAGE, *Running._fields, "connectivity"}, work)
    matrices, options, selection, _ = sorted_keywords({**keywords, "linkage": "average"}, work)
    return prepare(data, *matrices, options, selection._replace(usual_tfidf=usual_tfidf))


def prepare(
    data: Any, distances: Any, similarities: Any, options: Options, selection: Selection
) -> Prepared:
    if sum(given is not None for given in (data, distances, similarities)) != 1:
        raise InputError(
            f"Give exactly one of the data, {option('distances')} and {option('similarities')}."
        )
    if data is not None:
        return prepare_data(data, options, selection)
    similar = distances is None
    return prepare_matrix(similarities if similar else distances, options, selection, similar)


def build(
    prepared: Prepared,
    job: Job,
    backend: Any = None,
    checkpoint: Any = None,
    chosen: Plan | None = None,
) -> Tree:
    """By the usual plan, unless a test or a benchmark has `chosen` another."""
    problem, notes = prepared.problem(), list(prepared.notes)
    chosen, saves, linkage = chosen or plan(problem), NO_CHECKPOINT, problem.linkage
    if linkage.approximate and not chosen.approximate:
        notes.append(exactness.exact_note(problem, chosen))
        if not exactness.is_quick(problem, chosen):
            job.announce(notes[-1])
    if (checkpoint is not None or backend is not None) and chosen.route is not Route.SMALL:
        chosen = chosen._replace(compiled=True)
    if checkpoint is not None:
        named = [linkage.neighbors] * bool(linkage.neighbors) + ["approximate"] * chosen.approximate
        saves = open_checkpoint(
            checkpoint, problem.source, linkage.code, linkage.beta, *problem[2:], *named
        )
        notes += ["The run resumed from its checkpoint."] * bool(saves.stage)
    opened: contextlib.AbstractContextManager[Any] = contextlib.nullcontext((None, chosen))
    if backend is not None:
        from agglo.engines import backends

        opened = backends.opened(backend, problem, chosen, notes)
    with known_by(prepared.leaf_places), opened as (backend, chosen):
        merges = build_merges(problem, Run(chosen, job, saves), backend)
    if chosen.approximate:
        notes.append(exactness.approximate_note(problem, merges.audited))
    return dressed(merges, not chosen.approximate, prepared, notes)


def dressed(merges: Merges, exact: bool, prepared: Prepared, notes: list[str]) -> Tree:
    """The tree of the leaves' merges, with the input's names and origin."""
    edges, leaf_of_row = merges.edges, prepared.leaf_of_row
    if edges is not None and leaf_of_row is not None:
        edges = np.flatnonzero(leaf_of_row >= 0)[edges]
    about = prepared.names, tuple(notes), prepared.linkage.name, prepared.origin, leaf_of_row
    return Tree(merges.children, merges.heights, merges.sizes, edges, *about, exact)


def linkage(
    y: Any,
    method: str = "single",
    metric: MetricArgument = "euclidean",
    optimal_ordering: bool = False,
) -> Array:
    """SciPy's `linkage`: the same call and the same matrix, from agglo's engines.

    Parameters
    ----------
    y : array
        Rows of features, or a condensed distance matrix (for which `metric` is not used).
    method : str, default "single"
        The linkage; `cluster` has their formulas.
    metric : str or callable, default "euclidean"
        The metric. Values are never scaled.
    optimal_ordering : bool, default False
        Flip merges so that neighbouring leaves are as close as they can be.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        For each merge: its two nodes, its height and its number of rows.

    Examples
    --------
    >>> linkage([[0], [2], [7]], "average")
    array([[0., 1., 2., 2.],
           [2., 3., 6., 3.]])
    """
    y = y if arrays.is_sparse(y) else arrays.numbers(y, "The data")
    if y.ndim == 1:
        return cluster(distances=y, linkage=method, optimal_ordering=optimal_ordering).to_scipy()
    if plain_matrix(y) == DISTANCES:
        raise InputError(
            "The data is square and symmetric with a zero diagonal, as a distance matrix is. Use "
            f"agglo.cluster({option('distances')}y), or condense it with SciPy's squareform."
        )
    return cluster(y, linkage=method, metric=metric, optimal_ordering=optimal_ordering).to_scipy()

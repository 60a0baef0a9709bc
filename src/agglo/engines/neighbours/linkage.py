"""The tree of graph linkage. A height is log(1 / the mean weight between the two clusters)."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from agglo.core.records import Array, Joins, condensed_starts
from agglo.core.runtime.job import Job, spans
from agglo.core.union_find import find
from agglo.distances.pairs import finite
from agglo.engines.algorithms import textbook
from agglo.engines.neighbours.search import NONE, SINGLE, distinct_neighbours, flattened
from agglo.engines.plan import Route, plan
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.engines.uncompiled import matrix
from agglo.rules import linkages, neighbours

if TYPE_CHECKING:
    from agglo.engines.backends import Backend

MEASURED_ROWS, MEASURED_SHARE = 5000, 1 / 16
"""Parts that no edge joins are compared by this many rows or, if that is more, this share."""
Spanner = Callable[[Problem], tuple[Array, Array]]
"""Gives the row pairs and the heights of a single-linkage tree."""


def find_joins(
    problem: Problem, run: Run, backend: "Backend | None", span: Spanner
) -> tuple[Joins, float | None]:
    """Rows at distance 0 come first, then the graph's merges, and then the parts of the graph.

    With them comes the audit of an approximate search.
    """
    found, firsts = distinct_neighbours(problem.source, problem.linkage.neighbors, run, backend)
    n, audited = len(found.rows), found.audited
    if run.plan.compiled:
        from agglo.engines.algorithms.graph import adjacency, greedy
        from agglo.engines.neighbours.edges import weighed_edges

        edges, rows = weighed_edges(found.others, run.job), np.sort(found.rows)
        graph = adjacency.new_graph(
            edges, np.inf, problem.linkage, np.ones(n), np.searchsorted(rows, found.rows)
        )
        del edges, found
        joins = greedy.agglomerate(graph, run.sizes, run.job).renamed(rows)
        joins = joins._replace(values=np.log(joins.values))
    else:
        cells, masses = _weights(found.others), linkages.lone_masses(n, None)
        wary = run.plan.route is not Route.SMALL
        joins = (
            matrix.agglomerate(cells, problem.linkage, masses, run.job, wary)
            if n > 1
            else Joins.empty(0)
        )
        joins = joins._replace(values=_heights(joins.values)).renamed(found.rows)
    joins = Joins.of_copies(firsts).followed_by(joins)
    if len(joins.low) == len(firsts) - 1:
        return joins, audited
    single = SINGLE._replace(approximate=run.plan.approximate)
    between = _between_parts(Problem(finite(problem.source), single), joins, span)
    return joins.followed_by(between), audited


def open_matrix(problem: Problem, job: Job) -> tuple[textbook.Matrix, Callable[[Array], Array]]:
    """As `merges.open_matrix`. The copies of a row share its weight of 1."""
    run = Run(plan(problem, Route.SMALL), job)
    found, firsts = distinct_neighbours(problem.source, problem.linkage.neighbors, run, None)
    slots = np.searchsorted(found.rows, firsts)
    square = np.eye(len(found.rows)) / 2
    square[np.triu_indices(len(square), 1)] = _weights(found.others)
    square = (square + square.T)[np.ix_(slots, slots)]
    masses = linkages.lone_masses(len(slots), 1 / np.bincount(slots)[slots])
    return textbook.Matrix(
        square[np.triu_indices(len(slots), 1)], problem.linkage, masses
    ), _heights


def _heights(weights: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.maximum(np.log(1 / weights), 0))


def _weights(others: Array) -> Array:
    """As `edges.weighed_edges`, in a condensed matrix with 0 where there is no edge."""
    n, k = others.shape
    cells, starts = np.zeros(n * (n - 1) // 2), condensed_starts(n)
    for part in spans(n if k else 0, 64):
        line, rank = np.nonzero(others[part] != NONE)
        own, other = line + part.start, others[part][line, rank]
        among = np.zeros((part.stop - part.start, n + 1), bool)
        among[line, other] = among[line, own] = True
        theirs = others[other]
        shared, is_own = 1 + among[line[:, None], theirs].sum(axis=1), theirs == own[:, None]
        ranks = rank + np.where(is_own.any(axis=1), is_own.argmax(axis=1), k)
        at = starts[np.minimum(own, other)] + np.maximum(own, other)
        cells[at] = neighbours.weight(shared, ranks, k)
    return cells


def _between_parts(problem: Problem, within: Joins, span: Spanner) -> Joins:
    """By their closest rows. The first is 1 above all else, and the rest rise as log(distance)."""
    source, n = problem.source, len(problem.source)
    roots = np.arange(n, dtype=np.int32)
    roots[within.high] = within.low
    roots = flattened(roots)
    stride = 1 if source.traits.listed else max(int(n / max(MEASURED_ROWS, MEASURED_SHARE * n)), 1)
    sample = np.union1d(np.argsort(roots, kind="stable")[::stride], roots)
    edges, lengths = span(problem.take(sample))
    ends, taken = roots[sample[edges]], []
    for edge in np.flatnonzero(ends[:, 0] != ends[:, 1]).tolist():
        low, high = sorted(find(roots, end) for end in ends[edge])
        if low != high:
            roots[high], ends[edge] = low, (low, high)
            taken.append(edge)
    logs = np.log(np.maximum(lengths[taken], np.finfo(float).tiny))
    return Joins(ends[taken, 0], ends[taken, 1], within.values.max(initial=0) + 1 + logs - logs[0])

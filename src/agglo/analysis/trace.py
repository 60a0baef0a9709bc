"""`trace`: the textbook algorithm, a step at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from agglo.analysis.rebuild import problem_of
from agglo.analysis.replay import MOST_REPLAYED, merged_slots, tied_pairs
from agglo.analysis.updates import update_formula
from agglo.build import cluster
from agglo.core.errors import InputError
from agglo.core.frozen import Frozen
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.text import Printed, clipped, paragraph, rounded, table
from agglo.engines.merges import open_matrix
from agglo.tree.tree import Tree

MOST_SHOWN = 12
"""The matrix is kept once this few clusters are left. It is printed if the rows are this few."""
MOST_TIES = 8


@dataclass(frozen=True)
class Step(Frozen):
    """One merge of a `Trace`.

    Attributes
    ----------
    pair : tuple of str
        The names of the two clusters.
    value : float
        The merge's height.
    increase : float or None
        Under Ward, the rise in the sum of squares.
    ties : tuple of pairs
        The first few other pairs that had the same value.
    names : tuple of str or None
        The clusters that are left after this merge, once those are a dozen or fewer.
    matrix : ndarray or None
        The heights among them.
    updates : tuple of str
        How the new cluster's height to each of those follows from the earlier ones.
    """

    pair: tuple[str, str]
    value: float
    increase: float | None
    ties: tuple[tuple[str, str], ...]
    names: tuple[str, ...] | None
    matrix: Array | None
    updates: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Trace(Printed):
    """The textbook algorithm, a step at a time; see `trace`.

    Attributes
    ----------
    tree : Tree
        The finished tree.
    names : tuple of str or None
        The rows, if they are a dozen or fewer.
    matrix : ndarray or None
        Their values before any merge.
    steps : tuple of Step
        The merges, in order.
    """

    tree: Tree
    names: tuple[str, ...] | None
    matrix: Array | None
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        parts = [paragraph(f"{str(self.tree.linkage).capitalize()} linkage: {self.tree.quantity}.")]
        parts += [_matrix_text(self.names, self.matrix)] if self.names else []
        for number, step in enumerate(self.steps, 1):
            line = f"Step {number}: {' + '.join(step.pair)} at {rounded(step.value, 4)}"
            line += "" if step.increase is None else f" (increase {rounded(step.increase, 6)})"
            if step.ties:
                others = ", ".join(" + ".join(pair) for pair in step.ties)
                line += f". Tied with {others}; the pair with the first rows goes first"
            shows = self.names and step.names and len(step.names) > 1
            parts.append(paragraph(line + ".", rest="  "))
            if shows:
                lines = [f"  {update}" for update in step.updates]
                parts[-1] += "\n".join(["", *lines, _matrix_text(step.names, step.matrix)])
        return ("\n\n" if self.names else "\n").join(parts)


def trace(data: Any = None, *, threads: int | None = None, **options: Any) -> Trace:
    """Each step's pair, value and ties; and for up to a dozen rows, its arithmetic and matrix.

    Parameters
    ----------
    data : Tree, or what `cluster` takes, optional
        Up to 3,000 rows.
    threads : int, optional
        By default, as many as the cores that the process may use.
    **options
        The keywords of `cluster`, unless `data` is a tree.

    Returns
    -------
    Trace
        It prints as a worked example.

    Examples
    --------
    >>> [step.pair for step in trace([0, 1, 3, 6], linkage="complete").steps]
    [('0', '1'), ('01', '2'), ('012', '3')]
    """
    if isinstance(data, Tree) and options:
        raise InputError(f"{next(iter(options))}= is for data, and this is a tree already.")
    tree = data if isinstance(data, Tree) else cluster(data, threads=threads, **options)
    problem = problem_of(tree, "trace")
    check_traceable(tree.n, problem.links is not None)
    with Job(threads) as job:
        matrix, as_heights = open_matrix(problem, job)
    rows = [clipped(tree.name_of(row), 60) for row in tree.row_of_leaf.tolist()]
    letters = all(len(name) == 1 for name in rows)
    members, names = [[leaf] for leaf in range(tree.n)], list(rows)

    def shown() -> tuple[tuple[str, ...] | None, Array | None]:
        if len(matrix.live) > MOST_SHOWN:
            return None, None
        values = matrix.values[np.ix_(matrix.live, matrix.live)]
        return tuple(names[slot] for slot in matrix.live), as_heights(values)

    first, steps, increases = shown(), [], tree.increases
    for number, (a, b) in enumerate(merged_slots(tree)):
        others = [pair for pair in tied_pairs(matrix, a, b, MOST_TIES + 1) if pair != (a, b)]
        pair = (names[a], names[b])
        ties = tuple((names[x], names[y]) for x, y in others[:MOST_TIES])
        rest = [c for c in matrix.live.tolist() if c not in (a, b)] * (
            len(matrix.live) <= MOST_SHOWN + 1
        )
        workings = [update_formula(matrix, as_heights, a, b, c) for c in rest]
        matrix.merge(a, b)
        members[a] = sorted(members[a] + members[b])
        names[a] = _name([rows[leaf] for leaf in members[a][:MOST_SHOWN]], len(members[a]), letters)
        increase = None if increases is None else float(increases[number])
        heights = as_heights(matrix.values[a, rest]).tolist()
        updates = tuple(
            f"d({names[a]}, {names[c]}) = {working} = {rounded(height, 4)}"
            for c, working, height in zip(rest, workings, heights, strict=True)
        )
        steps.append(Step(pair, float(tree.heights[number]), increase, ties, *shown(), updates))
    return Trace(tree, *first, tuple(steps))


def check_traceable(n: int, linked: bool = False) -> None:
    if linked or n > MOST_REPLAYED:
        raise InputError(
            f"A trace follows the whole matrix, so it takes at most {MOST_REPLAYED:,} rows and no "
            "connectivity. Trace a sample."
        )


def _name(first: list[str], count: int, letters: bool) -> str:
    if letters and count == len(first):
        return "".join(first)
    return f"({', '.join(first)})" if count <= 3 else f"({first[0]} and {count - 1:,} more)"


def _matrix_text(names: Any, matrix: Any) -> str:
    """The lower triangle."""
    rows = [
        [name, *(rounded(matrix[i, j], 4) if j < i else "" for j in range(len(names) - 1))]
        for i, name in enumerate(names)
    ]
    text = table(["", *names[:-1]], rows[1:], "<" + ">" * (len(names) - 1))
    return "\n".join("  " + line for line in text.splitlines())

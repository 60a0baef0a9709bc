"""What to tell a user who asked for an approximate result, or might want one."""

import math

from agglo.core.errors import option
from agglo.engines.plan import USUAL, Plan, Route
from agglo.engines.problem import Problem


def hint() -> str:
    return f"{option('approximate', True)} is quicker"


def approximate_note(problem: Problem, share: float | None) -> str:
    """`share` is what the audit found."""
    percent, linkage = math.floor(100 * (share or 0) + 1e-9), problem.linkage
    found = f"In a sample of its merges, held against all clusters, {percent}% joined mutual nearest ones. "
    if linkage.spanning:
        found = f"In a sample of its edges, held against all rows, {percent}% were the shortest out of their clusters from both ends. "
    if linkage.on_graph:
        found = f"In a sample of rows, held against all, {percent}% of the neighbours were right. "
    return (
        f"The tree is approximate, as only likely neighbours were compared. {found * (share is not None)}"
        f"Drop {option('approximate', True)} for the exact one."
    )


def is_quick(problem: Problem, plan: Plan) -> bool:
    return len(problem.source) <= USUAL.exact_rows or plan.route in (Route.KDTREE, Route.LISTED, Route.LINKS)


def exact_note(problem: Problem, plan: Plan) -> str:
    """Why a tree is exact, although an approximate one was asked for."""
    asked = option("approximate", True)
    if is_quick(problem, plan):
        return f"The tree is exact, as {asked} would save little time on this input."
    return (
        f"The tree is exact, and its time grows with the square of the rows: {asked} covers rows "
        "of features under cosine or correlation distance and, except for average linkage, under "
        "Euclidean distance."
    )

"""What to tell a user who asked for an approximate result, or might want one."""

import math

from agglo.core.errors import option
from agglo.engines.plan import USUAL, Plan, Route
from agglo.engines.problem import Problem


def hint() -> str:
    return f"{option('approximate', True)} is quicker"


def percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(100 * share + 1e-9)}%"


def approximate_note(problem: Problem, audited: float | None) -> str:
    found = "its merges, held against all clusters, {} joined mutual nearest ones"
    if problem.linkage.spanning:
        found = "its edges, held against all rows, {} were the shortest way out from both ends"
    elif problem.linkage.on_graph:
        found = "rows, held against all, {} of the neighbours were right"
    found = "" if audited is None else f"In a sample of {found.format(percent(audited))}. "
    return (
        f"The tree is approximate, as only likely neighbours were compared. {found}"
        f"Drop {option('approximate', True)} for the exact one."
    )


def is_quick(problem: Problem, plan: Plan) -> bool:
    near_linear = plan.route in (Route.KDTREE, Route.LISTED, Route.LINKS)
    return near_linear or len(problem.source) <= USUAL.exact_rows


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

"""Each linkage's Lance-Williams update, written out with its numbers as a student would."""

from collections.abc import Callable

from agglo.core.records import Array
from agglo.engines.algorithms.textbook import Matrix
from agglo.rules.linkages import joint_pairs, mass_of

FORMULAS = {
    "single": "min({ac}, {bc})",
    "complete": "max({ac}, {bc})",
    "average": "({a} * {ac} + {b} * {bc}) / {a_b}",
    "weighted": "({ac} + {bc}) / 2",
    "ward": "sqrt(({a_c} * {ac}^2 + {b_c} * {bc}^2 - {c} * {ab}^2) / {all})",
    "centroid": "sqrt(({a} * {ac}^2 + {b} * {bc}^2) / {a_b} - {a} * {b} * {ab}^2 / {a_b}^2)",
    "median": "sqrt({ac}^2 / 2 + {bc}^2 / 2 - {ab}^2 / 4)",
    "flexible": "{alpha} * ({ac} + {bc}) + {beta} * {ab}",
    "group-average": "({in_ac} * {ac} + {in_bc} * {bc} + {in_ab} * {ab} - {twice}) / {pairs}",
    "graph": "-log(({a} * exp(-{ac}) + {b} * exp(-{bc})) / {a_b})",
}
"""For the height from the union of a and b to c. One letter is a cluster's size, and two are the
height between clusters. `in_ab` counts the pairs of rows in a union, and `twice` sums the distances
within each of the three."""


def update_formula(matrix: Matrix, as_heights: Callable[[Array], Array], *slots: int) -> str:
    """For the slots a, b and c, before the first two merge."""
    i, j, k = slots
    ac, bc, ab = as_heights(matrix.values[[i, j, i], [k, k, j]])
    a, b, c = masses = [mass_of(matrix.masses, slot) for slot in slots]
    numbers = {"ac": ac, "bc": bc, "ab": ab, "a": a[0], "b": b[0], "c": c[0]}
    numbers |= {"a_b": a[0] + b[0], "a_c": a[0] + c[0], "b_c": b[0] + c[0]}
    numbers |= {"all": a[0] + b[0] + c[0], "beta": matrix.linkage.beta}
    numbers |= {"alpha": (1 - matrix.linkage.beta) / 2}
    numbers |= {"in_ab": joint_pairs(a, b), "in_ac": joint_pairs(a, c), "in_bc": joint_pairs(b, c)}
    numbers["pairs"] = joint_pairs(a, b) + c[1] + (a[0] + b[0]) * c[0]
    if matrix.linkage.name == "group-average":
        numbers["twice"] = sum(mass[1] * as_heights(mass[2]) for mass in masses)
    texts = {name: f"{value:.{4 + 2 * (abs(value) >= 1e3)}g}" for name, value in numbers.items()}
    return FORMULAS[matrix.linkage.name].format(**texts).replace("+ -", "- ")

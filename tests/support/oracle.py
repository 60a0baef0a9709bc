"""The greedy algorithm, straight from the definitions, in 90-digit decimals.

It shares no code with the package, and uses no update formula except for the two linkages that
are defined by one.
"""

import functools
import itertools
import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

ZERO, ONE = Decimal(0), Decimal(1)
ON_DISTANCES = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
ON_DISTANCES += ["group-average", "flexible"]
SQUARED_KEYS = ("single", "complete", "ward", "centroid", "median")


def tie_key(value):
    """The value rounded to the nearest 32-bit mantissa."""
    if value == math.inf:
        return math.inf
    value = Fraction(value)
    if value == 0:
        return value
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent += value >= Fraction(2) ** exponent
    unit = Fraction(2) ** (exponent - 32)
    return math.floor(value / unit + Fraction(1, 2)) * unit


def squared_distance(x, y):
    return sum((a - b) ** 2 for a, b in zip(x, y, strict=True))


def cosine(x, y):
    lengths = (sum(a * a for a in x) * sum(b * b for b in y)).sqrt()
    value = 1 - sum(a * b for a, b in zip(x, y, strict=True)) / lengths if lengths else ONE
    return value if value >= Decimal("1e-15") else ZERO


def centred(x):
    mean = sum(x) / len(x)
    return [a - mean if min(x) < max(x) else ZERO for a in x]


def ranks(x):
    return [sum((b < a) + Decimal(b == a) / 2 for b in x) for a in x]


def absolute(x, y):
    return min(cosine(x, y), cosine(x, [-b for b in y]))


def distance(metric, x, y):
    gaps = [abs(a - b) for a, b in zip(x, y, strict=True)]
    either = sum(a != 0 or b != 0 for a, b in zip(x, y, strict=True))
    both = sum(a != 0 and b != 0 for a, b in zip(x, y, strict=True))
    return {
        "euclidean": lambda: squared_distance(x, y).sqrt(),
        "sqeuclidean": lambda: squared_distance(x, y),
        "cityblock": lambda: sum(gaps),
        "chebyshev": lambda: max(gaps),
        "minkowski": lambda: sum(gap**3 for gap in gaps) ** (ONE / 3),
        "hamming": lambda: Decimal(sum(gap != 0 for gap in gaps)) / len(gaps),
        "jaccard": lambda: Decimal(either - both) / max(either, 1),
        "canberra": lambda: sum(
            (abs(a - b) / (abs(a) + abs(b)) for a, b in zip(x, y, strict=True) if a or b), ZERO
        ),
        "cosine": lambda: cosine(x, y),
        "correlation": lambda: cosine(centred(x), centred(y)),
        "abs-correlation": lambda: absolute(centred(x), centred(y)),
        "spearman": lambda: cosine(centred(ranks(x)), centred(ranks(y))),
        "abs-spearman": lambda: absolute(centred(ranks(x)), centred(ranks(y))),
    }[metric]()


class Definitions:
    """A cluster is a row number, or a pair of clusters."""

    def __init__(self, rows, linkage, metric, weights, beta):
        self.rows = [[Decimal(float(value)) for value in row] for row in rows]
        self.weights = [Decimal(float(weight)) for weight in weights]
        self.linkage, self.metric, self.beta = linkage, metric, Decimal(beta)
        self.born = {}
        for name in ("members", "between", "value", "midpoint"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def members(self, a):
        return (
            (a,) if isinstance(a, int) else tuple(sorted(self.members(a[0]) + self.members(a[1])))
        )

    def between(self, i, j):
        if self.metric == "precomputed":
            return self.rows[i][j]
        return distance(self.metric, self.rows[i], self.rows[j])

    def weight(self, rows):
        return sum(self.weights[i] for i in rows)

    def centroid(self, rows):
        first = self.rows[rows[0]]
        return [
            x + sum(self.weights[i] * (self.rows[i][k] - x) for i in rows) / self.weight(rows)
            for k, x in enumerate(first)
        ]

    def sum_of_squares(self, rows):
        centre = self.centroid(rows)
        return sum(self.weights[i] * squared_distance(self.rows[i], centre) for i in rows)

    def midpoint(self, a):
        if isinstance(a, int):
            return self.rows[a]
        return [(x + y) / 2 for x, y in zip(self.midpoint(a[0]), self.midpoint(a[1]), strict=True)]

    def total(self, pairs):
        return sum(self.weights[i] * self.weights[j] * self.between(i, j) for i, j in pairs)

    def value(self, a, b):
        rows_a, rows_b = self.members(a), self.members(b)
        across, union = list(itertools.product(rows_a, rows_b)), rows_a + rows_b
        match self.linkage:
            case "complete":
                return max(self.between(i, j) for i, j in across)
            case "average":
                return self.total(across) / (self.weight(rows_a) * self.weight(rows_b))
            case "ward":
                parts = self.sum_of_squares(rows_a) + self.sum_of_squares(rows_b)
                return (2 * (self.sum_of_squares(union) - parts)).sqrt()
            case "centroid":
                return squared_distance(self.centroid(rows_a), self.centroid(rows_b)).sqrt()
            case "median":
                return squared_distance(self.midpoint(a), self.midpoint(b)).sqrt()
            case "group-average":
                pairs = list(itertools.combinations(union, 2))
                count = sum(self.weights[i] * self.weights[j] for i, j in pairs)
                count += sum(max(self.weights[i] * (self.weights[i] - 1) / 2, 0) for i in union)
                return self.total(pairs) / count
        if isinstance(a, int) and isinstance(b, int):
            return self.between(a, b)
        if self.born.get(a, -1) < self.born.get(b, -1):
            a, b = b, a
        mean = (self.value(a[0], b) + self.value(a[1], b)) / 2
        if self.linkage == "weighted":
            return mean
        return (1 - self.beta) * mean + self.beta * self.value(*a)

    def rank(self, value, i, j):
        squared = self.metric == "euclidean" and self.linkage in SQUARED_KEYS
        return tie_key(value * value if squared else value), min(i, j), max(i, j)


def oracle(rows, linkage, metric="euclidean", weights=None, beta=-0.25):
    """SciPy's matrix for the tree that the contract names, and the row pair behind each merge."""
    n = len(rows)
    with localcontext(prec=90):
        rules = Definitions(rows, linkage, metric, np.ones(n) if weights is None else weights, beta)

        @functools.cache
        def offer(a, b):
            rows_a, rows_b = rules.members(a), rules.members(b)
            if linkage != "single":
                return rules.rank(rules.value(a, b), rows_a[0], rows_b[0]), rules.value(a, b)
            pairs = itertools.product(rows_a, rows_b)
            return min(
                (rules.rank(rules.between(i, j), i, j), rules.between(i, j)) for i, j in pairs
            )

        nodes, matrix, edges = {row: row for row in range(n)}, [], []
        for step in range(n - 1):
            a, b = min(itertools.combinations(nodes, 2), key=lambda pair: offer(*pair)[0])
            rank, value = offer(a, b)
            matrix.append(
                [*sorted((nodes.pop(a), nodes.pop(b))), value, len(rules.members((a, b)))]
            )
            edges.append(rank[1:])
            nodes[a, b], rules.born[a, b] = n + step, step
    return np.array(matrix, np.float64).reshape(-1, 4), np.array(edges).reshape(-1, 2)


def assert_same_tree(tree, matrix, tolerance=1e-9):
    np.testing.assert_array_equal(tree.merges, matrix[:, :2])
    np.testing.assert_array_equal(tree.sizes, matrix[:, 3])
    np.testing.assert_allclose(tree.heights, matrix[:, 2], rtol=tolerance, atol=0)

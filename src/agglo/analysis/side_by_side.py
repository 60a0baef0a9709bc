"""The linkages side by side on one data set."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from agglo.analysis.compare import MOST_PAIRED, pearson
from agglo.analysis.score import adjusted_rand_index
from agglo.core.errors import counted, listed, option, whole_number
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.core.seeds import sample_of, seeded
from agglo.core.text import Printed, paragraph, table
from agglo.distances.pairs import finite, has_infinity
from agglo.engines.plan import Route, plan
from agglo.engines.problem import Problem
from agglo.rules.linkages import LINKAGES
from agglo.rules.ties import key
from agglo.tree import cutting
from agglo.tree.auto.chosen import choice_for
from agglo.tree.cuts import Cut
from agglo.tree.layout import joining_merges_among
from agglo.tree.origin import Origin
from agglo.tree.tree import Tree, tree_of

MATRIX_ROWS = 10_000
"""Past this, linkages that would need the matrix are left out of a comparison."""
TOP_MERGES = 10


class Entry(NamedTuple):
    linkage: str
    fit: float
    """The correlation of its cophenetic distances with the original ones."""
    labels: Array
    sizes: Array
    inversions: int
    chains: bool


@dataclass(frozen=True, repr=False)
class SideBySide(Printed):
    entries: tuple[Entry, ...]
    k: int
    notes: tuple[str, ...]

    def __str__(self) -> str:
        rows = []
        for entry in self.entries:
            remarks = ["chaining"] * entry.chains
            remarks += [counted(entry.inversions, "inversion")] * bool(entry.inversions)
            sizes = listed([f"{size:,}" for size in entry.sizes.tolist()], 6).replace('"', "")
            rows.append([entry.linkage, f"{entry.fit:.3f}", sizes, ", ".join(remarks)])
        names = [entry.linkage for entry in self.entries]
        agreement = [
            [
                a.linkage,
                *(f"{adjusted_rand_index(a.labels, b.labels):z.2f}" for b in self.entries[:i]),
            ]
            + [""] * (len(names) - 1 - i)
            for i, a in enumerate(self.entries)
        ]
        said = [
            "Fit is the correlation of a tree's heights with the original distances.",
            *self.notes,
        ]
        if any(entry.chains for entry in self.entries):
            said.append("Chaining: the top merges each add a few rows to one large cluster.")
        if any(entry.inversions for entry in self.entries):
            said.append(
                "An inversion is a merge lower than one under it, which muddles cuts by height."
            )
        return "\n\n".join(
            [
                table(["Linkage", "Fit", f"Sizes at k = {self.k}", "Remarks"], rows, "<><<"),
                table(
                    [f"ARI at k = {self.k}", *names[:-1]],
                    agreement[1:],
                    "<" + ">" * (len(names) - 1),
                ),
                paragraph(" ".join(said)),
            ]
        )


def _linkage_trees(origin: Origin, job: Job, notes: list[str]) -> dict[str, Tree]:
    """A tree for each linkage that suits the metric, the weights and the size."""
    source, trees = origin.source, {}
    assert source is not None
    for name, linkage in LINKAGES.items():
        if linkage.euclidean and origin.recipe.metric != "euclidean":
            continue
        if not linkage.weights and origin.weights is not None:
            continue
        if has_infinity(source) and not (linkage.listed or linkage.on_graph):
            continue
        problem = Problem(source, linkage, origin.weights)
        if len(source) > MATRIX_ROWS and plan(problem).route is Route.MATRIX:
            notes.append(f"{name.capitalize()} linkage is left out, as it would need the matrix.")
            continue
        trees[name] = tree_of(problem, job)
    return trees


def side_by_side(origin: Origin, k: int | None, seed: int, job: Job) -> SideBySide:
    """By default, at the k of the usual linkage's cut "auto"."""
    assert origin.source is not None
    notes: list[str] = []
    k = None if k is None else whole_number(k, "k", 1, len(origin.source))
    trees = _linkage_trees(origin, job, notes)
    if k is None:
        usual = replace(trees.get("ward") or trees["average"], origin=origin)
        k = choice_for(usual, None, seed, job, "compare").k
        notes.append(
            f"The cut is the one that suits {usual.linkage} linkage; change it with {option('k')}."
        )
    leaves = sample_of(len(origin.source), MOST_PAIRED, seeded(seed))
    if len(leaves) < len(origin.source):
        notes.append(f"Fit is measured on a sample of {len(leaves):,} rows.")
    distances, entries = finite(origin.source).take(leaves).condensed(job), []
    for name, tree in trees.items():
        clusters = cutting.apply(tree, Cut(k))
        fit = pearson(distances, tree.finite_heights[joining_merges_among(tree.layout, leaves)])
        below = np.append(np.zeros(tree.n), tree.heights)[tree.merges].max(axis=1, initial=0)
        inversions = int(np.count_nonzero(key(tree.heights) < key(below)))
        entries.append(Entry(name, fit, clusters.labels, clusters.sizes, inversions, _chains(tree)))
    return SideBySide(tuple(entries), k, tuple(notes))


def _chains(tree: Tree) -> bool:
    """Whether most of the top merges only add a lone row, or under a twentieth, to the rest."""
    count = min(TOP_MERGES, tree.n // 3)
    if count < 3:
        return False
    smaller = np.append(np.ones(tree.n), tree.sizes)[tree.merges[-count:]].min(axis=1)
    slight = smaller <= np.maximum(tree.sizes[-count:] / 20, 1)
    return bool(slight.mean() >= 0.7)

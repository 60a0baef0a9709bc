"""`find_clusters`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agglo import build
from agglo.core.errors import for_command, option
from agglo.core.runtime.job import Job
from agglo.engines.merges import Merges
from agglo.finding.trials import COMPACT, USUAL, Contest, Winner, agreement, has_open_gaps, size_at
from agglo.prepare.options import unstandardized_note
from agglo.prepare.prepared import Prepared
from agglo.tree import cutting
from agglo.tree.arguments import origin_with_data, tree_and_cut
from agglo.tree.auto.choice import Choice, Kind, can_sample, choose, levels_of
from agglo.tree.auto.chosen import chosen_clusters, substantial_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.ordering import check_orderable
from agglo.tree.tree import Tree

DATA = ("distances", "similarities", "vectors", "weights")
"""A list that one of these holds is the user's data, which no note may spell out."""
SAME_CLUSTERS = 0.8
"""The adjusted Rand index from which the whole tree's cut counts as the one found in a sample."""


def find_clusters(
    data: Any = None,
    k: int | None = None,
    *,
    min_size: int | None = None,
    strays: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Clusters:
    """Find the groups in the data: pick the scale, the tree and the cut, and say why.

    Strongly skewed amounts get logarithms, unless a scale or a metric is named. The tree is that of
    `cluster`'s usual linkage, unless graph or single linkage is clearly better. Where there are no
    clear clusters, the notes say so, and the cut gives slices.

    Parameters
    ----------
    data : array, table, sparse matrix or list of str, optional
        As for `cluster`.
    k : int, optional
        The number of clusters, if you know it.
    min_size : int, optional
        The least rows of a cluster. By default sqrt(n) / 2, or less where the clusters need that.
    strays : "nearest" or "apart", optional
        Whether smaller twigs join the cluster of their closest row, or get label -1. By default
        they join, unless `min_size` is named.
    seed : int, default 0
        For the sample on which large data is judged.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    **options
        Any other keywords of `cluster`. With `linkage`, only the cut is chosen.

    Returns
    -------
    Clusters
        A cut of a tree, which is exact unless `approximate` is given. Its notes end with the
        `cluster` and `cut` call that repeats it.

    Examples
    --------
    >>> find_clusters([0, 1, 2, 100, 101, 102, 200, 201, 202]).labels
    array([0, 0, 0, 1, 1, 1, 2, 2, 2])
    """
    matrices, checked, selection, running = build.sorted_keywords(options, "find_clusters")
    checked = checked._replace(finds=checked.linkage is None)
    asked = Cut("auto" if k is None else k, min_size=min_size, strays=strays)
    with Job(threads, progress) as job:
        prepared = build.prepare(data, *matrices, checked, selection)
        rows = len(prepared.origin.source or ())
        asked = asked.checked(rows, None, None)
        if running.optimal_ordering:
            check_orderable(rows)
        return found(prepared, [asked], checked.finds, running, seed, job, options)[0]


def found(
    prepared: Prepared,
    asked: Sequence[Cut],
    picks_tree: bool,
    running: build.Running,
    seed: int,
    job: Job,
    named: Mapping[str, Any],
) -> list[Clusters]:
    """The tree is chosen for the first cut. `named` has the user's keywords, for the notes."""
    problem, recipe = prepared.problem(), prepared.origin.recipe
    k = None if isinstance(asked[0].k, str) else asked[0].k
    winner = None
    if picks_tree and k != 1 and problem.links is None and can_sample(problem.source, recipe):
        prepared, winner = _best(prepared, k, asked[0].min_size, seed, job)
        prepared = prepared.with_linkage(str(winner.trial.tree.linkage))
    if picks_tree:
        prepared.notes.append(
            f"{prepared.linkage.name.capitalize()} linkage, {winner.reason if winner else USUAL}. "
            f"Change it with {option('linkage')}."
        )
    is_whole = winner is not None and winner.trial.tree.n == len(problem.source)
    is_plain = running.backend is running.checkpoint is None and not prepared.linkage.approximate
    if winner and is_whole and is_plain:
        bare = winner.trial.tree
        merges = Merges(bare.merges, bare.heights, bare.sizes, bare.edges)
        tree = build.dressed(merges, bare.exact, prepared, prepared.notes)
        tree = tree.reordered(threads=job.threads) if running.optimal_ordering else tree
    else:
        tree = build.built(prepared, running, job)

    def clusters_for(cut: Cut) -> Clusters:
        if cut.k == "gap":
            return cutting.cut_as(tree, cut, seed, job)
        if cut.k != "auto":
            size = size_at(tree, int(cut.k or 1), winner.choice if winner else None)
            return substantial_clusters(tree, cut, size)
        if winner is None or k is not None:
            return cutting.cut_as(tree, cut, seed, job)
        return chosen_clusters(tree, winner.choice if is_whole else _anew(tree, winner, cut), cut)

    results = map(clusters_for, asked)
    return [replace(each, remarks=(*each.remarks, _repeat(each, named))) for each in results]


def _best(
    prepared: Prepared, k: int | None, size: int | None, seed: int, job: Job
) -> tuple[Prepared, Winner]:
    """Standardizing shrinks a column that has far clusters, until noise in the others outweighs it.

    So the columns keep their units if those show as many clusters, with open gaps between all.
    """

    def contest(own: Prepared) -> Contest:
        return Contest(own.problem(), own.origin.recipe, k, size, seed, job)

    first = contest(prepared)
    winner = first.winner()
    is_settled = has_open_gaps(first.usual) and k in (None, winner.choice.k)
    if is_settled or (plain := prepared.unstandardized()) is None:
        return prepared, winner
    trial, count = contest(plain).usual, winner.choice.k * winner.choice.found
    if trial.choice.k >= count and k in (None, trial.choice.k) and has_open_gaps(trial):
        return plain, Winner(trial, trial.choice, COMPACT)
    return prepared, winner


def _anew(tree: Tree, winner: Winner, cut: Cut) -> Choice:
    """On the tree of all rows: the level that has the trial's clusters, or else its own best."""
    origin = origin_with_data(tree, "find_clusters")
    assert origin.source is not None
    levels, tried = levels_of(tree, winner.trial.levels.sample, cut.min_size), winner.choice
    choice = choose(tree, origin.source, origin.recipe, levels)
    if tried.kind is not Kind.CLUSTERS or (choice.found and choice.counts_all):
        return choice
    labels, best = winner.trial.labels_at(tried.k), (SAME_CLUSTERS, 0)
    for level in levels:
        if level.k > 2 * tried.k + 10:
            break
        best = max(best, (agreement(labels, level.labels), -level.k))
    if not (k := -best[1]) or (choice.k > k and levels.size < tried.size):
        return choice
    return choice._replace(kind=Kind.CLUSTERS, k=k, size=levels.size, clear=min(tried.clear, k))


def _repeat(clusters: Clusters, named: Mapping[str, Any]) -> str:
    """The call, or the options, that give these clusters with nothing left to choose."""
    tree, cut = tree_and_cut(clusters, "find_clusters")
    chosen = {"linkage": tree.linkage}
    recipe = origin_with_data(tree, "find_clusters").recipe
    if recipe.scale == "log" or (recipe.scale == "none" and unstandardized_note() in tree.notes):
        chosen["scale"] = recipe.scale
    cutting = [option(name, value) for name, value in cut._asdict().items() if _is_set(name, value)]
    if for_command.get():
        words = [*(option(*each) for each in chosen.items()), *cutting]
        return f"To repeat this, add to agglo cluster: {' '.join(words)}"
    keywords = [_as_typed(*each) for each in (dict(named) | chosen).items() if each[1] is not None]
    has_data = all(named.get(name) is None for name in ("distances", "similarities"))
    building = ", ".join(["data"] * has_data + keywords)
    return f"To repeat this: agglo.cluster({building}).cut({', '.join(cutting)})"


def _is_set(name: str, value: Any) -> bool:
    return value is not None and name != "full"


def _as_typed(name: str, value: Any) -> str:
    """A plain value is spelled out. An array or a function goes by its keyword's own name."""
    items = list(value.values()) if isinstance(value, dict) else value
    items = items if isinstance(items, list | tuple) and name not in DATA else [items]
    if len(items) > 50 or not all(type(item) in (str, int, float, bool) for item in items):
        return f"{name}={name}"
    return option(name, value) if isinstance(value, str) else f"{name}={value!r}"

"""`dedupe`: complete linkage, only as far as a threshold.

No cluster under the threshold can span two rows that no chain of similar pairs connects. So one
pass finds the connected parts, and only those get a tree: nearly all of them are a single row.
"""

from typing import Any

import numpy as np

from agglo.build import prepare_with
from agglo.core.errors import InputError, option, real_number
from agglo.core.records import Array
from agglo.core.runtime.forecast import Forecast
from agglo.core.runtime.job import Job
from agglo.distances.points import Points, as_points, has_means
from agglo.engines import exactness
from agglo.engines.plan import can_approximate
from agglo.engines.problem import Problem
from agglo.methods.buckshot import flat_clusters
from agglo.methods.near_pairs import connected_parts, likely_parts
from agglo.prepare.matrices.given import holds_pairs
from agglo.prepare.options import Selection, checked_flag
from agglo.prepare.prepared import Prepared
from agglo.rules.linkages import LINKAGES
from agglo.tree import cuts, cutting
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import tree_of

FEW_ROWS = 2000
"""Among so few, comparing copies costs less than loading the code that finds them."""
SHORT_WORDS = 5
EVERY_TERM = {"numbers": True, "stop_words": "none", "min_df": 1, "max_df": 1.0}
"""Two documents that differ in a number, or in a "not", are not the same."""


def dedupe(
    data: Any,
    similarity: float = 0.9,
    *,
    approximate: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Clusters:
    """Groups of near-duplicates, in which every pair has at least this similarity.

    Parameters
    ----------
    data : array, table, sparse matrix or list of str
        Documents, embeddings or strings.
    similarity : float, default 0.9
        The least similarity within a group: the cosine or, under `metric="levenshtein"` or
        `"jaro-winkler"`, 1 less that distance.
    approximate : bool, default False
        Compare each document or vector only with its likely neighbours, in near-linear time. A few
        near-duplicates may be missed, but every pair in a group still has the similarity.
    threads : int, optional
        By default, as many as the cores that the process may use.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal.
    **options
        The keywords of `cluster` that concern the input.

    Returns
    -------
    Clusters
        A row with no near-duplicate is a cluster of its own.

    Examples
    --------
    >>> dedupe(["Printer is broken", "printer is broken!", "Lost my badge"]).labels
    array([0, 0, 1])
    """
    real_number(similarity, "similarity", -1, 1)
    with Job(threads, progress) as job:
        return deduped(
            prepare_for_dedupe(data, options), similarity, checked_flag(approximate), job
        )


def prepare_for_dedupe(data: Any, options: dict[str, Any]) -> Prepared:
    chosen = Selection(**{key: options[key] for key in options if key in Selection._fields})
    if not options.get("metric") and holds_pairs(data, chosen):
        raise InputError(
            "dedupe compares documents or vectors, and this table holds distances or similarities. "
            f"Give it to cluster, with {option('linkage', 'complete')}; or, if its rows are "
            f"vectors, name their columns with {option('columns')}."
        )
    own = {"metric": options.get("metric") or "cosine"}
    prepared = prepare_with(data, options | own, "dedupe", EVERY_TERM)
    origin = prepared.origin
    by_words = origin.words is origin.rows and not getattr(origin.recipe.vocabulary, "chars", 1)
    way = f"For names, use {option('metric', 'levenshtein')} with {option('similarity', 0.8)}."
    if by_words and np.median(np.diff(origin.words.indptr)) <= SHORT_WORDS:
        prepared.notes.append(f"These texts are short, and one typo makes a word another. {way}")
    elif origin.recipe.columns and prepared.names:
        prepared.notes.append(f"Only the numbers were compared. {way}")
    return prepared


def deduped(prepared: Prepared, similarity: float, approximate: bool, job: Job) -> Clusters:
    source = prepared.problem().source
    cut = Cut(similarity=real_number(similarity, "similarity", -1, 1))
    if not (
        source.traits.strings or (prepared.origin.recipe.traits.similarity and has_means(source))
    ):
        raise InputError(
            "dedupe compares documents or vectors by cosine, and strings by "
            f"{option('metric', 'levenshtein')} or {option('metric', 'jaro-winkler')}. Name one of "
            "those, or none."
        )
    job.use_blas()
    points, copies = _distinct(as_points(source))
    could = can_approximate(points, LINKAGES["single"]) and similarity > 0
    if is_approximate := approximate and could:
        groups, share = likely_parts(points, similarity, job)
        prepared.notes.append(_approximate_note(share))
    else:
        job.progress.forecast = Forecast(None, exactness.hint() * could)
        groups = connected_parts(points, similarity, job)
        prepared.notes.extend([_exact_note(points)] * approximate)
    order = np.argsort(groups, kind="stable")
    ends = np.flatnonzero(np.diff(groups[order], append=-1)) + 1
    sizes = np.diff(ends, prepend=0)
    ends, sizes = ends[sizes > 1], sizes[sizes > 1]
    with job.part(job.threads) as quiet:
        for done, (end, size) in enumerate(zip(ends, sizes, strict=True)):
            members = order[end - size : end]
            tree = tree_of(Problem(points.take(members), LINKAGES["complete"]), quiet)
            kept = cutting.kept(tree, cut)
            if not kept.all():
                groups[members] = members[cuts.groups_of(tree.layout, kept)]
            job.progress.report("Checking groups", done, len(ends))
    return flat_clusters("dedupe", prepared, groups[copies], not is_approximate)


def _approximate_note(share: float | None) -> str:
    found = "none had a near-duplicate"
    if share is not None:
        found = f"{exactness.percent(share)} of those with near-duplicates were linked to them all"
    return (
        "The groups are approximate, as only likely neighbours were compared. In a sample of rows, "
        f"held against all, {found}. Drop "
        f"{option('approximate', True)} to miss none."
    )


def _exact_note(points: Points) -> str:
    why = "does not cover strings" if points.traits.strings else "would save no time here"
    return f"The groups are exact, as {option('approximate', True)} {why}."


def _distinct(points: Points) -> tuple[Points, Array]:
    """The rows that differ, in order, and the place of each row's copy among them."""
    firsts = np.arange(len(points))
    if points.traits.strings:
        firsts = points.rows[:, 0]
    elif len(points) > FEW_ROWS:
        from agglo.engines.duplicates import first_copies

        firsts = first_copies(points)
    _, distinct, copies = np.unique(firsts, return_index=True, return_inverse=True)
    return points if len(distinct) == len(points) else points.take(distinct), copies


def keepers(clusters: Clusters) -> Array:
    """Whether each row is the one to keep: the first of its group, or in none."""
    keep = clusters.labels < 0
    keep[np.unique(clusters.labels, return_index=True)[1]] = True
    return np.asarray(keep)

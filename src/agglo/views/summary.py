"""What the command prints: what was clustered, what was decided, the cut, and the clusters."""

from typing import Any

import numpy as np

from agglo.analysis.assign import Placement
from agglo.analysis.describe.digests import Digest, digests_of, members_of
from agglo.analysis.describe.traits import ASIDE
from agglo.analysis.rebuild import measured
from agglo.analysis.taxonomy import Taxonomy
from agglo.core.errors import counted, listed, option
from agglo.core.text import clipped, paragraph, rounded, table, told_apart
from agglo.rules import metrics
from agglo.rules.ties import key
from agglo.tree import cutting
from agglo.tree.basis import Flat
from agglo.tree.clusters import Clusters
from agglo.tree.strays import usual_size
from agglo.tree.tree import Tree

MOST_CLUSTERS, MEASURED_CLUSTERS, MOST_LISTED, MOST_PARTS = 12, 200, 40, 3
LOPSIDED, LOPSIDED_ROWS = 0.95, 40
METHODS = {
    None: "a given tree",
    "ward": "Ward linkage",
    "bisecting": "bisecting k-means",
    "diana": "DIANA",
    "buckshot": "Buckshot",
    "dedupe": "complete linkage up to a threshold",
}


def preamble(result: Tree | Clusters) -> str:
    notes = (
        paragraph(note, "- ", "  ")
        for note in (result if isinstance(result, Tree) else result.basis).notes
    )
    return "\n".join([paragraph(headline(result)), *notes])


def headline(result: Tree | Clusters) -> str:
    basis = result if isinstance(result, Tree) else result.basis
    origin, count = basis.origin, len(basis.kept_rows)
    what = counted(count, "row")
    if origin is not None and origin.recipe.text:
        what = counted(count, "document")
    elif origin is not None and (origin.recipe.columns or origin.rows is not None):
        what += f" by {counted(len(origin.recipe.columns or ()) or origin.rows.shape[1], 'column')}"
    method = basis.method if isinstance(basis, Flat) else getattr(basis, "linkage", None)
    how = METHODS.get(method, f"{method} linkage")
    if origin is not None and isinstance(origin.recipe.metric, str):
        how += f", {metrics.title(origin.recipe.metric)} distance"
    return f"Clustered {what}: {how}{', approximate' * (not basis.exact)}."


def cut_line(clusters: Clusters) -> str:
    tree, cut = clusters.tree, clusters.cut
    line = counted(clusters.k, "cluster")
    if tree is None or cut is None:
        out = int(np.count_nonzero(clusters.labels[clusters.basis.kept_rows] < 0))
        return line + "." + f" Label -1: {counted(out, 'row')} in none." * bool(out)
    if cut.similarity is not None:
        line += f", cut at similarity {cut.similarity:g}."
    elif cut.height is not None:
        line += f", cut at {cut.height:g} ({tree.quantity})."
    else:
        kept = cutting.level(tree, cut)
        line += ", cut at the largest gap," if cut.k in (None, "gap") else ", cut"
        if 0 < kept < tree.n - 1:
            below, above = tree.heights[kept - 1 : kept + 1].tolist()
            if key(below) == key(above):
                line += f" among merges that tie at {rounded(below)} ({tree.quantity})."
            else:
                line += f" between {' and '.join(told_apart([below, above]))} ({tree.quantity})."
        elif not kept and tree.n < len(tree.kept_rows):
            line = line.removesuffix(", cut") + "."
        else:
            line += f" {'above' if kept else 'below'} every merge."
    if small := np.count_nonzero(clusters.labels[tree.kept_rows] < 0):
        line += f" Label -1: {counted(int(small), 'row')} in groups of under {cut.size}."
    return line


def lopsided_line(clusters: Clusters) -> str:
    """Empty, unless one cluster holds nearly every row."""
    rows = len(clusters.basis.kept_rows)
    if clusters.k < 2 or rows < LOPSIDED_ROWS or clusters.sizes[0] < LOPSIDED * rows:
        return ""
    if clusters.sizes[1] >= usual_size(rows):
        return ""
    said = "The cut only parts a few outlying rows from the rest."
    if clusters.origin and clusters.origin.words is not None:
        return f"{said} For topics, add {option('strays', 'nearest')}."
    return f"{said} {option('strays', 'nearest')} counts only substantial clusters."


def width_line(clusters: Clusters) -> str:
    """After a cut by height that does not bound every pair: a pair that is further apart.

    It is sought in the largest clusters: from a row to its farthest, and from that to its own.
    """
    tree, cut, origin = clusters.tree, clusters.cut, clusters.origin
    if not (tree and cut and cut.threshold and origin and origin.source is not None):
        return ""
    widest, labels = 0.0, clusters.labels[tree.kept_rows]
    for members in members_of(labels, min(int((clusters.sizes > 1).sum()), MEASURED_CLUSTERS)):
        row = members[:1]
        for _ in range(2):
            distances = measured(origin.source, row, members)[0]
            row, widest = members[[distances.argmax()]], max(widest, distances.max())
    if key(widest) <= key(cut.threshold):
        return ""
    if cut.similarity is not None:
        return f"One cluster has two rows of similarity {rounded(cut.full - widest)}."
    unit = " km" * origin.recipe.traits.on_earth
    return f"One cluster has two rows {rounded(widest)}{unit} apart."


def cut_notes(clusters: Clusters) -> str:
    notes = list(clusters.cut_notes)
    if clusters.verdict:
        notes[0] += f" Choose another cut with {option('k')}."
    return "\n".join(paragraph(note, "- ", "  ") for note in notes)


def cluster_table(clusters: Clusters, most: int = MOST_CLUSTERS, titles: int = 2) -> str:
    documents = clusters.origin is not None and clusters.origin.words is not None
    are_columns = clusters.origin is not None and clusters.origin.recipe.transposed
    most = MOST_LISTED if are_columns else most
    digests, _ = digests_of(clusters, most, titles if documents else 1)
    if not digests:
        return ""
    header, name_of = ["Cluster", "Rows"], clusters.basis.name_of
    rows: list[list[object]] = [
        [clipped(clusters.title(label), 32), f"{d.size:,}"] for label, d in enumerate(digests)
    ]
    if documents:
        header.append("Terms, and the most typical titles")
        heads, rows = rows, []
        for row, digest in zip(heads, digests, strict=True):
            rows.append([*row, ", ".join(digest.terms)])
            rows += [["", "", "  " + clipped(name_of(best), 76)] for best in digest.typical]
    elif are_columns and digests[0].typical:
        header[1:] = ["Size", "Members, with the one to keep first"]
        rows = _with_members(clusters, rows, digests)
    elif digests[0].typical:
        header.append("Most typical" if clusters.basis.is_named else "Typical row")
        for row, digest in zip(rows, digests, strict=True):
            row.append(clipped(name_of(digest.typical[0]), 28))
        if any(digest.traits for digest in digests):
            header.append("What sets it apart (cluster vs all)")
            for row, digest in zip(rows, digests, strict=True):
                row.append("; ".join(clipped(trait, 140) for trait in digest.traits))
    text = table(header, rows, f"{'<' if clusters.given_names else '>'}><<"[: len(header)])
    if rest := clusters.sizes[len(digests) :].tolist():
        text += "\n" + paragraph(f"The sizes of the other {len(rest):,}: {listed(rest, 40)}.")
    return text


def _with_members(clusters: Clusters, heads: list[Any], digests: list[Digest]) -> list[Any]:
    """For clusters of the input's columns. Of their traits, only their annotations tell much."""
    rows, groups = [], members_of(clusters.labels, len(digests))
    for head, digest, members in zip(heads, digests, groups, strict=True):
        shown = [*digest.typical, *members[members != digest.typical[0]][:MOST_LISTED].tolist()]
        names = ", ".join(clipped(clusters.basis.name_of(row), 40) for row in shown)
        rows.append(
            [*head, names + f" and {digest.size - len(shown):,} more" * (digest.size > len(shown))]
        )
        if traits := [trait for trait in digest.traits if trait.endswith(ASIDE)]:
            rows.append(["", "", "; ".join(traits)])
    return rows


def outline(groups: Taxonomy) -> str:
    """The top level of a taxonomy, and each group's largest parts."""
    counts = ", ".join(f"{level.k:,}" for level in groups.levels)
    top = groups[groups["level"] <= 2]
    ranks = top.groupby(["level", "parent"], dropna=False).cumcount()
    top = top[np.where(top["level"] == 1, ranks < MOST_LISTED, ranks < MOST_PARTS)]
    top = top[top["parent"].fillna(0) < MOST_LISTED]
    rows = [
        [
            "  " * (group["level"] - 1) + str(group["cluster"]),
            f"{group['size']:,}",
            group.get("terms") or group["distinctive"] or clipped(str(group["typical"][0]), 60),
        ]
        for group in top.to_dict("records")
    ]
    said = f"{counted(len(groups.levels), 'level')}, of {counts} groups."
    said += " These are the top ones, each with its largest parts." * (len(top) < len(groups))
    return f"{paragraph(said)}\n\n{table(['Group', 'Rows', 'What sets it apart'], rows, '<><')}"


def duplicates_summary(clusters: Clusters, similarity: float) -> str:
    sizes = clusters.sizes[clusters.sizes > 1]
    total = int(sizes.sum())
    said = (
        f"{counted(len(sizes), 'group')} of near-duplicates, with {counted(total, 'row')} in all. "
        f"Within a group, every pair has a similarity of {similarity:g} or more. The column "
        f'"keep" is false for all but the first of each: {counted(total - len(sizes), "row")}. '
        "Nothing was dropped."
    )
    rows = [
        [
            label,
            f"{len(own):,}",
            " | ".join(clipped(clusters.basis.name_of(row), 36) for row in own[:2].tolist()),
        ]
        for label, own in enumerate(members_of(clusters.labels, min(len(sizes), MOST_CLUSTERS)))
    ]
    return "\n\n".join(
        [paragraph(said), *[table(["Group", "Rows", "The first two"], rows, ">><")] * bool(rows)]
    )


def placement_summary(placement: Placement, clusters: Clusters) -> str:
    labels, k = placement.labels(clusters), clusters.k
    placed = labels[labels >= 0]
    counts = np.bincount(placed, minlength=k)
    far = np.bincount(placed[placement.far[labels >= 0]], minlength=k)
    shown = np.flatnonzero(counts)[: 4 * MOST_CLUSTERS]
    lines = [f"Placed {counted(len(placed), 'row')}, each with its nearest clustered row."]
    if far.any():
        lines.append(
            f"Far from every clustered row: {counted(int(far.sum()), 'row')}. Such a row still "
            'gets a label, and is marked in the column "far".'
        )
    if empty := len(labels) - len(placed):
        lines.append(f"Left out, with no usable value or known word: {counted(empty, 'row')}.")
    rows = [[clusters.title(label), f"{counts[label]:,}", f"{far[label]:,}"] for label in shown]
    return "\n".join([*map(paragraph, lines), "", table(["Cluster", "Rows", "Far"], rows, ">>>")])

"""What the command prints: what was clustered, what was decided, the cut, and the clusters."""

from collections.abc import Sequence

import numpy as np

from agglo.analysis.assigning import Placement
from agglo.analysis.describing import digests_of
from agglo.analysis.profiles import rounded
from agglo.core.errors import counted, listed
from agglo.tree.tree import Clusters, Tree
from agglo.views.text import as_options, clipped, paragraph, table

MOST_CLUSTERS = 12


def summary(cuts: Sequence[Clusters]) -> str:
    tree = cuts[0].tree
    assert tree is not None
    parts = [paragraph(headline(tree))]
    parts[0] += "".join("\n" + paragraph(as_options(note), "- ", "  ") for note in tree.notes)
    for clusters in cuts:
        parts += [paragraph(as_options(cut_line(clusters))), cluster_table(clusters)]
    return "\n\n".join(filter(None, parts))


def headline(tree: Tree) -> str:
    origin, metric = tree.origin, tree.metric
    what = counted(tree.n, "row")
    if origin is not None and (origin.recipe.columns or origin.rows is not None):
        width = len(origin.recipe.columns or ()) or origin.rows.shape[1]
        what += f" by {counted(width, 'column')}"
    how = f"{tree.linkage} linkage" if tree.linkage else "a given tree"
    if isinstance(metric, str):
        how += f", {metric} distance"
    return f"Clustered {what}: {how}.".replace("ward", "Ward").replace("eucl", "Eucl")


def cut_line(clusters: Clusters) -> str:
    tree, cut = clusters.tree, clusters.cut
    line = counted(clusters.k, "cluster")
    if tree is None or cut is None:
        return line + "."
    if cut.similarity is not None:
        line += f", cut at similarity {cut.similarity:g}."
    elif cut.height is not None:
        line += f", cut at {cut.height:g} ({tree.quantity})."
    else:
        kept = int(cut.kept(tree.merges, tree.heights).sum())
        line += ", cut at the largest gap" if cut.k in (None, "gap") else ", cut"
        if 0 < kept < tree.n - 1:
            below, above = map(rounded, tree.heights[kept - 1 : kept + 1])
            line += f" between {below} and {above} ({tree.quantity})."
        else:
            line += f" {'above' if kept else 'below'} every merge."
        line += " Choose another cut with k= or height=." * (cut.k is None)
    small = np.count_nonzero(clusters.labels < 0) - np.count_nonzero(
        tree.by_row(np.zeros(tree.n), 1)
    )
    if small:
        line += f" Label -1: {counted(int(small), 'row')} in groups of under {cut.min_size}."
    return line


def cluster_table(clusters: Clusters) -> str:
    tree = clusters.tree
    assert tree is not None
    digests, _ = digests_of(clusters, MOST_CLUSTERS)
    if not digests:
        return ""
    header = ["Cluster", "Rows"]
    rows: list[list[object]] = [[label, f"{d.size:,}"] for label, d in enumerate(digests)]
    if digests[0].typical:
        header.append("Most typical" if tree.names else "Typical row")
        for row, digest in zip(rows, digests, strict=True):
            row.append(clipped(tree.name_of(digest.typical[0]), 28))
    if any(digest.traits for digest in digests):
        header.append("What sets it apart (cluster vs all)")
        for row, digest in zip(rows, digests, strict=True):
            row.append("; ".join(clipped(trait, 70) for trait in digest.traits))
    text = table(header, rows, ">><<"[: len(header)])
    if rest := clusters.sizes[len(digests) :].tolist():
        text += "\n" + paragraph(f"The sizes of the other {len(rest):,}: {listed(rest, 40)}.")
    return text


def placement_summary(placement: Placement, k: int) -> str:
    placed = placement.labels[placement.labels >= 0]
    counts = np.bincount(placed, minlength=k)
    far = np.bincount(placement.labels[placement.far], minlength=k)
    shown = np.flatnonzero(counts)[: 4 * MOST_CLUSTERS]
    lines = [f"Placed {counted(len(placed), 'row')}, each with its nearest clustered row."]
    if far.any():
        lines.append(
            f"Far from every clustered row: {counted(int(far.sum()), 'row')}. Such a row still "
            'gets a label, and is marked in the column "far".'
        )
    if empty := len(placement.labels) - len(placed):
        lines.append(f"Left out, with no usable value: {counted(empty, 'row')}.")
    rows = [[label, f"{counts[label]:,}", f"{far[label]:,}"] for label in shown]
    return "\n".join([*map(paragraph, lines), "", table(["Cluster", "Rows", "Far"], rows, ">>>")])

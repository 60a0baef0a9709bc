"""From a tree to the cuts and analyses that were asked for, written and summed up."""

import re
import sys
from dataclasses import replace
from typing import Any

import agglo
from agglo.analysis.ties import ties_if_cheap
from agglo.cli import delivery
from agglo.cli.options import Given
from agglo.core.runtime.job import Job
from agglo.core.text import paragraph
from agglo.tree import cutting
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views import summary
from agglo.views.sketch import sketch


def made(given: Given, tree: Tree | None, cuts: list[Any]) -> list[Clusters]:
    """The clusters for each cut."""
    if tree is None or isinstance(cuts[0], Clusters):
        return cuts
    if given.dynamic:
        named = {name: getattr(given, name) for name in ("min_size", "deep_split", "height")}
        return [agglo.dynamic_cut(tree, **{k: v for k, v in named.items() if v is not None})]
    has_data = tree.origin is not None and tree.origin.source is not None
    said = "The saved tree has no data to test for clusters, so the largest gap makes the cut."
    with Job(given.threads, given.progress) as job:
        return [
            cutting.cut_as(tree, cut, given.seed, job)
            if has_data or cut.k != "auto"
            else replace(cutting.cut_as(tree, cut._replace(k="gap"), given.seed, job), verdict=said)
            for cut in cuts
        ]


def deliver(given: Given, tree: Tree | None, cuts: list[Any]) -> None:
    found: dict[str, Any] = {}
    results = made(given, tree, cuts)
    results[0] = _as_named(given, results[0])
    parts = [summary.preamble(results[0]), str(agglo.trace(tree)) if given.trace else ""]
    if tree is not None:
        parts.append(sketch(tree, results[0], "utf" in (sys.stdout.encoding or "").lower()))
    for clusters in results:
        with Job(given.threads, given.progress) as job:
            ties = ties_if_cheap(clusters, job)
        parts.append(summary.cut_notes(clusters))
        lines = [
            summary.cut_line(clusters),
            summary.width_line(clusters),
            summary.lopsided_line(clusters),
            ties.verdict if ties else "",
        ]
        parts += [paragraph(" ".join(filter(None, lines))), summary.cluster_table(clusters)]
        if given.truth is not None:
            parts.append(str(agglo.score(clusters, given.truth)))
        if given.stability:
            stability = agglo.stability(clusters, **running(given))
            found.setdefault("stability", stability)
            parts.append(str(stability))
    if given.support:
        found["support"] = agglo.support(
            tree_and_clusters(results[0], "support")[0], **running(given)
        )
        parts.append(str(found["support"]))
    say(*parts, delivery.write_results(given, results, found))


def _as_named(given: Given, clusters: Clusters) -> Clusters:
    """All labels are those from before any merge, and so those of the last summary."""
    pairs = [
        text.partition("=")
        for texts in given.rename or ()
        for text in re.split(r",\s*(?=\d+=)", texts)
    ]
    if pairs:
        clusters = clusters.rename({_label(old): new for old, _, new in pairs})
    groups = [
        [clusters.members(_label(word))[0] for word in text.split(",")]
        for text in given.merge or ()
    ]
    for rows in groups:
        clusters = clusters.merge(clusters.labels[rows])
    return clusters


def _label(word: str) -> int | str:
    return int(word) if word.strip().isdecimal() else word.strip()


def running(given: Given) -> dict[str, Any]:
    return {"seed": given.seed, "threads": given.threads, "progress": given.progress}


def say(*parts: str) -> None:
    print("\n\n".join(filter(None, parts)))

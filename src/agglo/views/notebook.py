"""A tree or its clusters in a notebook's cell: the summary, the notes and a small dendrogram."""

import contextlib
from html import escape

from agglo.analysis.describe.digests import Digest, digests_of
from agglo.core.errors import InputError, counted
from agglo.core.text import clipped, told_apart
from agglo.tree.arguments import source_of
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views import summary
from agglo.views.colours import MIXED, colour, ink_on
from agglo.views.folding import above_floor, cut_level, floor_of, fold, label_runs, tip_names

TIPS, WIDTH, HEIGHT, LEFT, BAND, LETTER = 30, 720, 130, 56, 14, 6
"""The sizes are in pixels."""
AS_TYPED = "tex2jax_ignore mathjax_ignore"
"""Under these classes, a notebook leaves dollar signs alone."""


def as_html(result: Tree | Clusters) -> str:
    clusters = result if isinstance(result, Clusters) else None
    tree = result.tree if isinstance(result, Clusters) else result
    head = summary.headline(result) + (f" {summary.cut_line(clusters)}" if clusters else "")
    parts = [f"<p><b>{escape(head)}</b></p>"]
    parts += [_dendrogram(tree, clusters)] if tree and tree.n > 1 else []
    parts += [_table(clusters)] if clusters and clusters.k else []
    parts += ["<ul>", *(f"<li>{escape(note)}</li>" for note in result.notes), "</ul>"]
    return f'<div class="{AS_TYPED}">{"".join(parts)}</div>'


def _table(clusters: Clusters) -> str:
    digests = [
        Digest(size, [], [], []) for size in clusters.sizes[: summary.MOST_CLUSTERS].tolist()
    ]
    with contextlib.suppress(InputError):  # Without its data, or with changed data, only sizes.
        source_of(clusters, "describe")
        digests = digests_of(clusters, summary.MOST_CLUSTERS)[0]
    rows = [_row("th", ["Cluster", "Rows", "Most typical", "What sets it apart (cluster vs all)"])]
    for label, digest in enumerate(digests):
        typical = "".join(clipped(clusters.basis.name_of(row), 60) for row in digest.typical)
        words = ", ".join(digest.terms) or "; ".join(digest.traits)
        cells = [clusters.title(label), f"{digest.size:,}", typical, words]
        rows.append(_row("td", cells, f"border-left:8px solid {colour(label)}"))
    more = f"<p>And {counted(clusters.k - len(digests), 'smaller cluster')}.</p>"
    return f"<table>{''.join(rows)}</table>" + more * (clusters.k > len(digests))


def _row(tag: str, texts: list[str], first_style: str = "") -> str:
    styles = [f"text-align:left;{first_style}", "", *["text-align:left"] * 2]
    cells = (
        f'<{tag} style="{style}">{escape(text)}</{tag}>'
        for style, text in zip(styles, texts, strict=True)
    )
    return f"<tr>{''.join(cells)}</tr>"


def _dendrogram(tree: Tree, clusters: Clusters | None) -> str:
    """Plain SVG, so that showing a result does not load Matplotlib."""
    folded = fold(tree, clusters, max(TIPS, min(clusters.k if clusters else 0, 2 * TIPS)))
    floor, highest, level = floor_of(folded), float(folded.heights.max()), cut_level(clusters)
    folded, unit = above_floor(folded, floor), (WIDTH - LEFT) / folded.widths.sum()
    xs, top = LEFT + unit * (folded.places + 0.5), (highest - floor) or 1.0
    ys, fills = HEIGHT - folded.heights / top * (HEIGHT - 8), folded.labels.tolist()
    fills = ["currentColor" if label == MIXED else colour(label) for label in fills]
    shapes, names = [], [clipped(name, 16) for name in tip_names(tree, folded)]
    for merge, pair in enumerate(folded.children.tolist(), folded.tips):
        for child in pair:
            line = f"M{xs[child]:.1f} {ys[child]:.1f}V{ys[merge]:.1f}H{xs[merge]:.1f}"
            shapes.append(f'<path d="{line}" fill="none" stroke="{fills[child]}"/>')
    for tip, name in enumerate(names):
        x, half = xs[tip], 0.4 * unit * folded.widths[tip] * (folded.counts[tip] > 1)
        wedge = f"M{x - half:.1f} {HEIGHT}L{x:.1f} {ys[tip]:.1f}L{x + half:.1f} {HEIGHT}Z"
        shapes.append(f'<path d="{wedge}" fill="{fills[tip]}" opacity="0.55"/>')
        turned = f'transform="translate({x + 3:.1f} {HEIGHT + BAND + 5}) rotate(-90)"'
        shapes.append(f'<text {turned} text-anchor="end">{escape(name)}</text>' * bool(unit > 7))
    edges = LEFT + unit * (folded.edges + 0.5)
    for label, start, stop in label_runs(folded.labels[: folded.tips]):
        if label >= 0:
            x, width = edges[start], edges[stop] - edges[start] - 1
            box = f'x="{x:.1f}" y="{HEIGHT + 2}" width="{width:.1f}" height="{BAND}"'
            at = f'x="{x + width / 2:.1f}" y="{HEIGHT + BAND - 2}" fill="{ink_on(colour(label))}"'
            shapes.append(f'<rect {box} fill="{colour(label)}"/>')
            fits = bool(width >= LETTER * len(str(label)))
            shapes.append(f'<text {at} text-anchor="middle">{label}</text>' * fits)
    if level is not None and floor <= level <= highest:
        line = f"M{LEFT} {HEIGHT - (level - floor) / top * (HEIGHT - 8):.1f}H{WIDTH}"
        shapes.append(f'<path d="{line}" stroke="currentColor" stroke-dasharray="5 4"/>')
    for y, text in zip((HEIGHT, 12), told_apart([floor, highest]), strict=True):
        shapes.append(f'<text x="{LEFT - 6}" y="{y}" text-anchor="end">{text}</text>')
    height = HEIGHT + BAND + 10 + LETTER * max(map(len, names))
    return (
        f'<svg viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" style="max-width:100%" role="img" '
        f'font-size="10" fill="currentColor"><title>Dendrogram: {escape(tree.quantity)}</title>'
        f"{''.join(shapes)}</svg>"
    )

"""A tree in a terminal: all of a small one, or the top of a large one."""

from agglo.core.text import clipped, page_width, shown_width, told_apart
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views.folding import above_floor, cut_level, floor_of, fold, tip_names

WHOLE, TOP = 24, 12
"""A tree of up to so many leaves is drawn whole, and a larger one down to so many branches."""
PLAIN = str.maketrans("─│┬┘┼┊", "-|+'+:")


def sketch(tree: Tree, clusters: Clusters | None, unicode: bool = True) -> str:
    """Heights run to the right, to scale as far as whole characters allow."""
    if tree.n < 2:
        return ""
    folded = fold(tree, clusters, tree.n if tree.n <= WHOLE else TOP)
    names = [clipped(name, 32) for name in tip_names(tree, folded, "{:,} rows")]
    floor, highest, level = floor_of(folded), float(folded.heights[-1]), cut_level(clusters)
    folded, level = above_floor(folded, floor), level and level - floor
    labels = [str(label) if label >= -1 else "" for label in folded.labels[: folded.tips].tolist()]
    margin = max(map(shown_width, names)) + max(map(len, labels)) + 3
    width, top = min(max(page_width() - margin - 12, 16), 50), float(folded.heights.max()) or 1.0
    lines, columns = list(range(folded.tips)), [-1] * folded.tips
    grid = [[" "] * (width + folded.tips + 2) for _ in lines]
    for merge, pair in enumerate(folded.children.tolist(), folded.tips):
        column = max(round(folded.heights[merge] / top * width), *(columns[c] + 1 for c in pair))
        upper, lower = (lines[child] for child in pair)
        for child in pair:
            grid[lines[child]][columns[child] + 1 : column] = "─" * (column - columns[child] - 1)
        for line in range(upper + 1, lower):
            grid[line][column] = "│"
        grid[upper][column], grid[lower][column] = "┬", "┘"
        lines.append(upper)
        columns.append(column)
    if level is not None:
        merges = list(zip(columns, folded.heights.tolist(), strict=True))[folded.tips :]
        low = max((column for column, height in merges if height <= level), default=-1)
        high = min((column for column, height in merges if height > level), default=len(grid[0]))
        if high - low > 1 and folded.labels[: folded.tips].min() >= -1:
            column = min(max(round(level / top * width), low + 1), high - 1)
            for row in grid:
                row[column] = "┼" if row[column] == "─" else "┊"
    text = []
    for label, name, row in zip(labels, names, grid, strict=True):
        start = f"{label:>{max(map(len, labels))}}  {name}"
        branches = "".join(row).rstrip()
        text.append(
            start
            + " " * (margin - shown_width(start))
            + (branches if unicode else branches.translate(PLAIN))
        )
    low_end, high_end = told_apart([floor, highest])
    text.append(" " * margin + f"{low_end} ".ljust(columns[-1]) + high_end)
    return "\n".join(text)

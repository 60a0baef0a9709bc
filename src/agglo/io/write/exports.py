"""A tree for other programs: Newick and JSON."""

import json
import re
from pathlib import Path

import numpy as np

from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree


def write_newick(tree: Tree, _clusters: Clusters | None, path: Path) -> None:
    """A branch is as long as the difference in height between its ends."""
    n, merges = tree.n, tree.merges.tolist()
    heights = np.append(np.zeros(n), tree.finite_heights).tolist()
    parts: list[str] = []
    stack: list[int | str] = [";\n", 2 * n - 2]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node < n:
            parts.append(_leaf_name(tree, int(tree.row_of_leaf[node])))
        else:
            left, right = merges[node - n]
            to_left, to_right = (
                repr(heights[node] - heights[child]).removesuffix(".0") for child in (left, right)
            )
            stack += [f":{to_right})", right, f":{to_left},", left, "("]
    path.write_text("".join(parts), encoding="utf-8")


def _leaf_name(tree: Tree, row: int) -> str:
    if tree.names is None:
        return str(row)
    one_line = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", tree.name_of(row))
    return "'" + one_line.replace("'", "''") + "'"


def write_json(tree: Tree, clusters: Clusters | None, path: Path) -> None:
    columns = (*tree.merges.T.tolist(), tree.finite_heights.tolist(), tree.sizes.tolist())
    document = {
        "linkage": tree.linkage,
        "exact": tree.exact,
        "quantity": tree.quantity,
        "notes": (clusters or tree).notes,
        "names": tree.names,
        "leaf_of_row": None if tree.leaf_of_row is None else tree.leaf_of_row.tolist(),
        "merges": list(zip(*columns, strict=True)),
        "labels": None if clusters is None else clusters.labels.tolist(),
        "cluster_names": clusters.cluster_names if clusters and clusters.given_names else None,
    }
    path.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")

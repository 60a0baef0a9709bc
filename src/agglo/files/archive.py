"""The .agglo format: a zip of one JSON document and NumPy arrays. docs/formats.md describes it."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from agglo.core.errors import InputError, printable, quoted
from agglo.core.machine import usable_memory
from agglo.core.records import Array, Links, Origin, Recipe
from agglo.files.raw import FilePath
from agglo.prepare.points import to_points
from agglo.rules import linkages, metrics
from agglo.tree import cuts, scipy_format
from agglo.tree.tree import Clusters, Tree

VERSION = 1
DOCUMENT = "agglo.json"
SETTINGS = ("p", "scale", "similarities", "transposed", "id", "columns", "levels")
FITTED = ("fills", "centres", "spreads", "whitening")
SPARSE = ("data", "indices", "indptr")
FUNCTION = "custom"
"""Stands for a metric that was a function, which a file cannot hold."""


def keeps_rows(tree: Tree) -> bool:
    """Whether there are rows to save that a recipe can make points again."""
    return bool(tree.origin and tree.origin.rows is not None and isinstance(tree.metric, str))


def contents(tree: Tree, data: bool) -> str:
    """What whoever shares the file should know of it."""
    names = " and the row names" * (tree.names is not None)
    if data and keeps_rows(tree):
        return (
            f"It holds the tree{names}, and the data of every row that was clustered, which "
            "assign needs. data=False leaves the data out."
        )
    return f"It holds the tree{names}, and none of the rows' data, so assign cannot use it."


def write_archive(tree: Tree, clusters: Clusters | None, path: Path, data: bool = True) -> None:
    arrays: dict[str, Any] = {
        name: getattr(tree, name) for name in ("merges", "heights", "sizes", "edges", "leaf_of_row")
    }
    document: dict[str, Any] = {
        "format": "agglo",
        "version": VERSION,
        "linkage": tree.linkage,
        "names": tree.names,
        "notes": tree.notes,
        "cut": clusters.cut._asdict() if clusters and clusters.cut else None,
        "recipe": None,
    }
    arrays["labels"] = clusters.labels if clusters else None
    if origin := tree.origin:
        recipe = origin.recipe
        document["recipe"] = {
            "metric": FUNCTION if callable(recipe.metric) else recipe.metric,
            "beta": origin.beta,
            **{name: getattr(recipe, name) for name in SETTINGS},
        }
        arrays |= {name: getattr(recipe, name) for name in FITTED}
        if data and keeps_rows(tree):
            arrays |= _row_arrays(origin)
    document["arrays"] = sorted(name for name, array in arrays.items() if array is not None)
    with zipfile.ZipFile(path, "w") as archive:
        # Members carry no date, so that one tree always gives the same bytes.
        text = json.dumps(document, default=lambda number: number.item())
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for name in document["arrays"]:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, arrays[name], allow_pickle=False)


def _row_arrays(origin: Origin) -> dict[str, Any]:
    arrays = {"weights": origin.weights, "links": origin.links and np.array(origin.links)}
    if isinstance(origin.rows, np.ndarray):
        return {**arrays, "rows": origin.rows}
    parts = {f"rows_{part}": getattr(origin.rows, part) for part in SPARSE}
    return {**arrays, **parts, "rows_shape": np.array(origin.rows.shape)}


def read_archive(path: FilePath) -> Tree | Clusters:
    name = printable(str(path))
    try:
        with open(path, "rb") as file:
            try:
                return _read(zipfile.ZipFile(file), name)
            except _Refusal as refusal:
                raise InputError(*refusal.args) from None
            except Exception as error:  # Any member may hold anything.
                raise InputError(
                    f"{name} is damaged, or is not an .agglo file ({quoted(error)}). "
                    "Get a new copy, or cluster the data again."
                ) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from None


class _Refusal(Exception):
    """The file is sound, but not for this process."""


def _read(archive: zipfile.ZipFile, name: str) -> Tree | Clusters:
    size = sum(member.file_size for member in archive.infolist())
    if size > usable_memory() / 2:
        raise _Refusal(f"{name} holds {size / 1e9:.1f} GB, which this process has no room for.")
    document = json.loads(archive.read(DOCUMENT))
    _require(document["format"] == "agglo" and document["version"] >= 1, "no known version")
    if document["version"] > VERSION:
        raise _Refusal(
            f"{name} has format version {document['version']}, and this agglo reads up to "
            f"{VERSION}. Upgrade agglo."
        )
    arrays = {}
    for member in archive.namelist():
        if member != DOCUMENT:
            with archive.open(member) as file:
                arrays[member.removesuffix(".npy")] = np.lib.format.read_array(file)
                _require(not file.read(1), f"{member} is too long")
    _require(sorted(arrays) == document["arrays"], "an array is missing")
    tree = _tree(document, arrays)
    if "labels" not in arrays:
        return tree
    labels = _whole(arrays["labels"], (tree.n_rows,), -1, tree.n_rows)
    cut = document["cut"] and cuts.Cut(**document["cut"])
    return Clusters(labels, np.bincount(labels[labels >= 0]), tree, cut)


def _tree(document: dict[str, Any], arrays: dict[str, Array]) -> Tree:
    heights = arrays["heights"].astype(np.float64)
    finite = np.where(heights == np.inf, 0, heights)
    merges, _, sizes = scipy_format.from_matrix(
        scipy_format.to_matrix(arrays["merges"], finite, arrays["sizes"])
    )
    n = rows = len(heights) + 1
    leaf_of_row, edges, names = arrays.get("leaf_of_row"), arrays.get("edges"), document["names"]
    if leaf_of_row is not None:
        leaf_of_row = _whole(leaf_of_row, (rows := len(leaf_of_row),), -1, n)
        _require(np.bincount(leaf_of_row + 1, minlength=n + 1)[1:].all(), "a leaf has no row")
    if edges is not None:
        edges = _whole(edges, (n - 1, 2), 0, rows)
    if names is not None:
        _require(len(names := _strings(names)) == rows, "the names do not match the rows")
    _require(document["linkage"] in (None, *linkages.NAMES), "an unknown linkage")
    origin = document["recipe"] and _origin(document["recipe"], arrays, leaf_of_row, n)
    notes = tuple(map(printable, _strings(document["notes"])))
    return Tree(
        merges, heights, sizes, edges, names, notes, document["linkage"], origin, leaf_of_row
    )


def _origin(saved: dict[str, Any], arrays: dict[str, Any], leaf_of_row: Any, n: int) -> Origin:
    _require(saved["metric"] in (None, FUNCTION, *metrics.FORMULAS), "an unknown metric")
    settings: dict[str, Any] = {name: saved[name] for name in SETTINGS}
    settings["columns"] = saved["columns"] and _strings(saved["columns"])
    settings["levels"] = {name: _strings(levels) for name, levels in saved["levels"].items()}
    recipe = Recipe(saved["metric"], **settings | {name: arrays.get(name) for name in FITTED})
    rows = arrays.get("rows")
    if "rows_shape" in arrays:
        from scipy.sparse import csr_array

        parts = tuple(arrays[f"rows_{part}"] for part in SPARSE)
        rows = csr_array(parts, tuple(arrays["rows_shape"]), np.float64)
        rows.check_format(full_check=True)
    if rows is None:
        return Origin(recipe, float(saved["beta"]))
    _require(rows.ndim == 2 and rows.dtype.kind == "f", "the rows are not numbers")
    _require(len(recipe.columns or ()) in (0, rows.shape[1]), "the columns do not match the rows")
    rows = rows.astype(rows.dtype.newbyteorder("="), copy=False)
    points = to_points(rows, recipe, [], leaf_of_row)
    weights, links = arrays.get("weights"), arrays.get("links")
    _require(len(points) == n and (weights is None or weights.shape == (n,)), "rows are missing")
    if links is not None:
        links = Links(*_whole(links, (2, links.shape[1]), 0, n).astype(np.int32))
    return Origin(recipe, float(saved["beta"]), points, weights, links, rows)


def _whole(array: Array, shape: tuple[int, ...], low: int, stop: int) -> Array:
    fits = array.shape == shape and array.dtype.kind == "i"
    _require(fits and np.all((array >= low) & (array < stop)), "a number is out of range")
    return array.astype(np.int64)


def _strings(items: Any) -> tuple[str, ...]:
    _require(isinstance(items, list) and all(isinstance(s, str) for s in items), "text is missing")
    return tuple(items)


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)

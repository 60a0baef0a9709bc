"""Reading the .agglo format. Every part is checked, since kernels trust what they are given."""

import itertools
import json
import zipfile
from dataclasses import replace
from typing import Any

import numpy as np

from agglo.analysis.taxonomy import parents_of
from agglo.core.errors import InputError, printable, quoted
from agglo.core.output import FilePath
from agglo.core.places import Places
from agglo.core.records import Array, Links
from agglo.core.runtime.machine import usable_memory
from agglo.io.archive.writer import DOCUMENT, FITTED, SETTINGS, SPARSE, VERSION
from agglo.prepare.points import to_points
from agglo.rules import metrics
from agglo.rules.linkages import LINKAGES
from agglo.tree import cuts, scipy_format, strays
from agglo.tree.basis import Flat
from agglo.tree.clusters import Clusters
from agglo.tree.origin import Origin, Recipe, Vocabulary
from agglo.tree.tree import Tree

METHODS = (*LINKAGES, "bisecting", "diana", "buckshot", "dedupe")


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
    if document["version"] == 1:
        _from_version_1(document)
    return _result(document, arrays)


def _from_version_1(document: dict[str, Any]) -> None:
    """Version 2 added settings, and moved the columns of text from the vocabulary to the recipe."""
    document |= {"remarks": [], "verdict": None, "exact": True}
    if (recipe := document["recipe"]) is None:
        return
    text = []
    if vocabulary := document["vocabulary"]:
        text, vocabulary["common"] = vocabulary.pop("columns"), []
    # Saved without its data, a tree of documents shows what it is only in its notes.
    documents = any(note.startswith("Documents became TF-IDF") for note in document["notes"])
    named_by_text = documents and recipe["id"] is None and len(text) < 2
    recipe |= {"percent": False, "scales_rows": False, "vector_column": None, "missing": []}
    recipe |= {"never": False, "neighbors": None, "text": text, "named_by_text": named_by_text}


def _result(document: dict[str, Any], arrays: dict[str, Array]) -> Tree | Clusters:
    method, names, leaf_of_row = document["linkage"], document["names"], arrays.get("leaf_of_row")
    _require(method in (None, *METHODS), "an unknown linkage")
    n = rows = len(arrays["heights"]) + 1 if "heights" in arrays else len(arrays["labels"])
    if leaf_of_row is not None:
        leaf_of_row = _whole(leaf_of_row, (rows := len(leaf_of_row),), -1, n)
    if names is not None:
        _require(len(names := _strings(names)) == rows, "the names do not match the rows")
    notes = tuple(map(printable, _strings(document["notes"])))
    origin = document["recipe"] and _origin(document, arrays, leaf_of_row, rows)
    if "places" in arrays:
        lines = _whole(arrays["places"], (rows,), 0, 1 << 62)
        origin = replace(origin, places=Places(None, printable(document["unit"]), lines))
    if "index" in arrays or document.get("by_position"):
        index = arrays.get("index", np.arange(rows))
        origin = replace(origin, index=_whole(index, (rows,), -(1 << 63), 1 << 63))
    tree = flat = None
    _require(isinstance(exact := document["exact"], bool), "it is neither exact nor approximate")
    if "heights" in arrays:
        tree = Tree(*_merges(arrays, rows), names, notes, method, origin, leaf_of_row, exact)
        _require(len(tree.row_of_leaf) == n, "a leaf has no row")
        if "labels" not in arrays:
            return tree
    else:
        _require(leaf_of_row is not None and method, "there is no tree")
        flat = Flat(method, names, notes, origin, leaf_of_row, exact)
    first, *further = (
        _clusters(about, arrays[f"labels_{number}" if number else "labels"], tree, flat)
        for number, about in enumerate([document, *document.get("further", ())])
    )
    if nested := bool(document.get("nested")):
        for above, level in itertools.pairwise([first, *further]):
            parents = np.append(parents_of(level, above), -1)
            _require(np.array_equal(parents[level.labels], above.labels), "levels do not nest")
    return replace(first, further=tuple(further), nested=nested)


def _clusters(document: dict[str, Any], labels: Array, tree: Tree | None, flat: Any) -> Clusters:
    rows = (tree or flat).n_rows
    labels, n = _whole(labels, (rows,), -1, rows), tree.n if tree else rows
    sizes, cut = np.bincount(labels[labels >= 0]), document["cut"] and cuts.Cut(**document["cut"])
    _require(sizes.all(), "a cluster is empty")
    if cut is not None:
        _require(
            cut.full in (1, 100) and isinstance(cut.similarity or 0, int | float), "a faulty cut"
        )
        cut._replace(similarity=None).checked(n, None, None)
        _require(cut.k != "auto", "a faulty cut")
        if tree is not None and cut.counts_substantial:
            strays.check_count(tree, int(cut.k or 1), cut.size)
    remarks = tuple(map(printable, _strings(document["remarks"])))
    verdict = document["verdict"] and printable(document["verdict"])
    names = _strings(document.get("cluster_names", []))
    _require(len(names) in (0, len(sizes)), "the names do not match the clusters")
    return Clusters(labels, sizes, tree, cut, flat, remarks, verdict, names)


def _merges(arrays: dict[str, Array], rows: int) -> tuple[Array, Array, Array, Array | None]:
    heights, edges = arrays["heights"].astype(np.float64), arrays.get("edges")
    finite = np.where(heights == np.inf, 0, heights)
    merges, _, sizes = scipy_format.from_matrix(
        scipy_format.to_matrix(arrays["merges"], finite, arrays["sizes"])
    )
    return merges, heights, sizes, None if edges is None else _whole(edges, merges.shape, 0, rows)


def _origin(
    document: dict[str, Any], arrays: dict[str, Any], leaf_of_row: Any, count: int
) -> Origin:
    saved, wording = document["recipe"], document["vocabulary"]
    _require(saved["metric"] in (None, metrics.FUNCTION, *metrics.METRICS), "an unknown metric")
    settings: dict[str, Any] = {name: saved[name] for name in SETTINGS}
    settings["columns"] = saved["columns"] and _strings(saved["columns"])
    settings |= {name: _strings(saved[name]) for name in ("text", "missing")}
    settings["levels"] = {name: _strings(levels) for name, levels in saved["levels"].items()}
    rows, words = _matrix(arrays, "rows", count), None
    if document.get("strings") is not None:
        rows = np.array(_strings(document["strings"]), object).reshape(count, 1)
    if wording is not None:
        lists = {
            name: _strings(value) for name, value in wording.items() if isinstance(value, list)
        }
        settings["vocabulary"] = Vocabulary(**wording | lists, idf=arrays["idf"])
        words = _matrix(arrays, "words", count) if saved["vectors"] else rows
        _require(words.shape[1] == len(wording["terms"]) == len(arrays["idf"]), "terms are missing")
    settings.update({name: arrays.get(name) for name in FITTED})
    recipe = Recipe(saved["metric"], **settings)
    if rows is None:
        return Origin(recipe, float(saved["beta"]))
    _require(len(recipe.columns or ()) in (0, rows.shape[1]), "the columns do not match the rows")
    points = to_points(rows, recipe, [], leaf_of_row)
    weights, links, n = arrays.get("weights"), arrays.get("links"), len(points)
    _require(weights is None or (weights.shape == (n,) and weights.min() > 0), "a faulty weight")
    if links is not None:
        links = Links(*_whole(links, (2, links.shape[1]), 0, n).astype(np.int32))
    known = arrays.get("known_shares")
    _require(known is None or known.shape == (count,), "rows are missing")
    return Origin(recipe, float(saved["beta"]), points, weights, links, rows, None, words, known)


def _matrix(arrays: dict[str, Any], name: str, count: int) -> Any:
    matrix = arrays.get(name)
    if f"{name}_shape" in arrays:
        from scipy.sparse import csr_array

        parts = tuple(arrays[f"{name}_{part}"] for part in SPARSE)
        matrix = csr_array(parts, tuple(arrays[f"{name}_shape"]), np.float64)
        matrix.check_format(full_check=True)
        matrix.sum_duplicates()
    elif matrix is not None:
        is_bits = matrix.dtype == np.uint8 and matrix.max(initial=0) <= 1
        is_numbers = is_bits or matrix.dtype.str[1:] in ("f4", "f8")
        _require(matrix.ndim == 2 and is_numbers, "a faulty matrix")
        matrix = np.ascontiguousarray(matrix, matrix.dtype.newbyteorder("="))
    _require(matrix is None or matrix.shape[0] == count, "rows are missing")
    return matrix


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

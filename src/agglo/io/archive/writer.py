"""Writing the .agglo format: a zip of one JSON document and NumPy arrays. See docs/formats.md."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from agglo.core.errors import option
from agglo.rules.metrics import FUNCTION
from agglo.tree.arguments import source_of
from agglo.tree.basis import Basis
from agglo.tree.clusters import Clusters
from agglo.tree.origin import Origin
from agglo.tree.tree import Tree

VERSION = 2
DOCUMENT = "agglo.json"
SETTINGS = (
    *(
        "p",
        "scale",
        "similarities",
        "percent",
        "never",
        "neighbors",
        "transposed",
        "scales_rows",
        "id",
        "columns",
    ),
    *("levels", "missing", "text", "named_by_text", "vectors", "vector_column"),
)
FITTED = ("fills", "log_floors", "centres", "spreads", "whitening")
WORDING = ("terms", "stop_words", "ngrams", "sublinear", "numbers", "common", "chars")
SPARSE = ("data", "indices", "indptr")


def keeps_rows(basis: Basis) -> bool:
    """Whether there are rows to save that a recipe can make points again."""
    origin = basis.origin
    return bool(origin and origin.rows is not None and isinstance(origin.recipe.metric, str))


def contents(basis: Basis, data: bool) -> str:
    """What whoever shares the file should know of it."""
    holds = "It holds the " + ("tree" if isinstance(basis, Tree) else "labels")
    by_text = not data and basis.origin is not None and basis.origin.recipe.named_by_text
    holds += " and the row names" * (basis.names is not None and not by_text)
    if data and keeps_rows(basis):
        return (
            f"{holds}, and the data of every row that was clustered, which assign needs. "
            f"{option('data', False)} leaves the data out."
        )
    return f"{holds}, and none of the rows' data, so assign cannot use it."


def write_archive(result: Tree | Clusters, path: Path, data: bool = True) -> None:
    clusters = result if isinstance(result, Clusters) else None
    basis = result.basis if isinstance(result, Clusters) else result
    arrays: dict[str, Any] = {
        name: getattr(basis, name, None)
        for name in ("merges", "heights", "sizes", "edges", "leaf_of_row")
    }
    further = clusters.further if clusters else ()
    arrays["labels"] = clusters.labels if clusters else None
    arrays |= {f"labels_{number}": cut.labels for number, cut in enumerate(further, 1)}
    document: dict[str, Any] = {
        "format": "agglo",
        "version": VERSION,
        "linkage": clusters.flat.method
        if clusters and clusters.flat
        else getattr(basis, "linkage", None),
        "exact": basis.exact,
        "names": basis.names,
        "notes": basis.notes,
        **_about(clusters),
        "further": [_about(cut) for cut in further],
        "nested": bool(clusters and clusters.nested),
        "recipe": None,
        "vocabulary": None,
        "strings": None,
    }
    if origin := basis.origin:
        recipe = origin.recipe
        document["unit"], arrays["places"] = origin.places.unit, origin.places.labels
        is_whole = origin.index is not None and origin.index.dtype.kind == "i"
        if is_whole and not getattr(origin.index, "hasnans", False):
            index = np.asarray(origin.index, np.int64)
            document["by_position"] = np.array_equal(index, np.arange(len(index)))
            arrays["index"] = None if document["by_position"] else index
        document["recipe"] = {
            "metric": FUNCTION if callable(recipe.metric) else recipe.metric,
            "beta": origin.beta,
            **{name: getattr(recipe, name) for name in SETTINGS},
        }
        if data:
            arrays |= {name: getattr(recipe, name) for name in FITTED}
        else:  # A median, a least value and a category are some row's own.
            document["recipe"]["levels"] = dict.fromkeys(recipe.levels, ())
        if data and keeps_rows(basis):
            source_of(result, "Saving")
            arrays |= _row_arrays(origin)
            if recipe.traits.of_strings:
                document["strings"] = arrays.pop("rows")[:, 0].tolist()
            if vocabulary := recipe.vocabulary:
                document["vocabulary"] = {name: getattr(vocabulary, name) for name in WORDING}
                arrays["idf"] = vocabulary.idf
    document["arrays"] = sorted(name for name, array in arrays.items() if array is not None)
    with zipfile.ZipFile(path, "w") as archive:
        # Members carry no date, so that one tree always gives the same bytes.
        text = json.dumps(document, default=lambda number: number.item())
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text, zipfile.ZIP_DEFLATED)
        for name in document["arrays"]:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, arrays[name], allow_pickle=False)


def _about(clusters: Clusters | None) -> dict[str, Any]:
    return {
        "cut": clusters.cut._asdict() if clusters and clusters.cut else None,
        "remarks": clusters.remarks if clusters else (),
        "verdict": clusters.verdict if clusters else None,
        "cluster_names": clusters.given_names if clusters else (),
    }


def _row_arrays(origin: Origin) -> dict[str, Any]:
    arrays = {"weights": origin.weights, "links": origin.links and np.array(origin.links)}
    arrays["known_shares"] = origin.known_shares
    for name, matrix in (
        ("rows", origin.rows),
        ("words", origin.words if origin.recipe.vectors else None),
    ):
        if matrix is None or isinstance(matrix, np.ndarray):
            arrays[name] = matrix
        else:
            arrays |= {f"{name}_{part}": getattr(matrix, part) for part in SPARSE}
            arrays[f"{name}_shape"] = np.array(matrix.shape)
    return arrays

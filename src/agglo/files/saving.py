"""`save` and `load`."""

import functools

from agglo.core.errors import InputError
from agglo.files import archive, exports, output
from agglo.files.raw import FilePath
from agglo.tree.tree import Clusters, Tree, tree_and_clusters

FORMATS = (".agglo", ".nwk", ".json")


def save(result: Tree | Clusters, path: FilePath, *, data: bool = True) -> None:
    """Write a tree, or a cut with its tree. The extension picks the format.

    `.agglo` keeps everything that `load` needs, `.nwk` is Newick, and `.json` a table of merges.

    Args:
        result: A `Tree` or `Clusters`.
        path: The file. It is written whole or not at all.
        data: Whether `.agglo` holds the values that were clustered, which `assign` needs.
    """
    output.write_all({path: writer_for(result, output.format_of(path, FORMATS), data)})


def writer_for(result: Tree | Clusters, suffix: str, data: bool) -> output.Writer:
    parts = tree_and_clusters(result, "save")
    if suffix == ".agglo":
        return functools.partial(archive.write_archive, *parts, data=data)
    return functools.partial(
        exports.write_newick if suffix == ".nwk" else exports.write_json, *parts
    )


def load(path: FilePath) -> Tree | Clusters:
    """The `Tree` or the `Clusters` that was saved in an .agglo file. No code in it is run."""
    if str(path).lower().endswith(FORMATS[1:]):
        raise InputError("Newick and JSON are for other programs. Save as .agglo to load again.")
    return archive.read_archive(path)

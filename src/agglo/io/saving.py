"""`save` and `load`."""

import functools

from agglo.analysis.taxonomy import Taxonomy, taxonomy_of
from agglo.core import output
from agglo.core.errors import InputError
from agglo.core.output import FilePath
from agglo.io.archive import reader, writer
from agglo.io.write import exports, taxonomies
from agglo.tree.arguments import tree_and_clusters, without_text
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree

FORMATS = (".agglo", ".nwk", ".json")


def save(result: Tree | Clusters | Taxonomy, path: FilePath, *, data: bool = True) -> None:
    """Write a tree, or a cut with its tree. The extension picks the format.

    `.agglo` keeps everything that `load` needs, `.nwk` is Newick, and `.json` a table of merges
    or, for a taxonomy, its nested groups.

    Parameters
    ----------
    result : Tree, Clusters or Taxonomy
        What to save.
    path : str or path
        The file. It is written whole or not at all.
    data : bool, default True
        Whether `.agglo` holds the values that were clustered, which `assign` needs. Without them,
        documents that go by their own first words go by number.

    Returns
    -------
    None
    """
    output.write_all({path: writer_for(result, output.format_of(path, FORMATS), data)})


def writer_for(result: Tree | Clusters | Taxonomy, suffix: str, data: bool) -> output.Writer:
    if isinstance(result, Taxonomy) and suffix == ".json":
        shared = result if data else taxonomy_of([*map(without_text, result.levels)])
        return functools.partial(taxonomies.write_nested, shared)
    result = result.as_clusters() if isinstance(result, Taxonomy) else result
    if not data and isinstance(result, Tree | Clusters):
        result = without_text(result)
    if suffix == ".agglo" and isinstance(result, Tree | Clusters):
        return functools.partial(writer.write_archive, result, data=data)
    write = exports.write_newick if suffix == ".nwk" else exports.write_json
    return functools.partial(write, *tree_and_clusters(result, f"Saving as {suffix}"))


def load(path: FilePath) -> Tree | Clusters | Taxonomy:
    """What was saved in an .agglo file. No code in it is run.

    Parameters
    ----------
    path : str or path
        An .agglo file, of this release or an earlier one.

    Returns
    -------
    Tree, Clusters or Taxonomy
        Whichever was saved.
    """
    saved = load_cuts(path)
    if isinstance(saved, Clusters) and saved.nested:
        return taxonomy_of([saved, *saved.further])
    return saved


def load_cuts(path: FilePath) -> Tree | Clusters:
    """A taxonomy comes as its top level, with the others in it."""
    if str(path).lower().endswith(FORMATS[1:]):
        raise InputError("Newick and JSON are for other programs. Save as .agglo to load again.")
    return reader.read_archive(path)

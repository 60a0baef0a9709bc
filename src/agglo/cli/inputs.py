"""From a command's file and options, to the library's data and keywords."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from agglo import build
from agglo.cli.options import column_names
from agglo.core.errors import CellError, InputError
from agglo.files.reading import Reading, read, read_input
from agglo.prepare.inputs import Prepared
from agglo.prepare.options import Selection, checked_options

TFIDF = ("min_df", "max_df", "ngrams", "stop_words", "numbers", "sublinear")


@contextlib.contextmanager
def reading(given: SimpleNamespace) -> Iterator[Any]:
    """The file's data. A fault that is found in a cell meanwhile is told by its line."""
    named = [given.id, given.truth, *(given.ignore or ())]
    as_typed = tuple(part for name in filter(None, named) for part in (name, *name.split(",")))
    how = Reading(given.sheet, given.header, given.decimal, given.encoding, as_typed)
    source = read_input(given.file, how)
    try:
        yield source.data
    except CellError as error:
        raise source.located(error) from None


def sources(given: SimpleNamespace) -> list[str]:
    return [path for key in ("file", "saved", "vectors") if (path := getattr(given, key, None))]


def keywords(given: SimpleNamespace, data: Any) -> dict[str, Any]:
    """Those of `cluster` that choose among the input's parts."""
    named: dict[str, Any] = {
        key: column_names(getattr(given, key), data)
        for key in ("columns", "ignore", "categories", "text")
    }
    shown = {
        "truth": given.truth and [given.truth],
        "annotations": column_names(given.annotations, data),
    }
    for option, names in shown.items():
        if names and not hasattr(data, "columns"):
            raise InputError(f"{option}= names columns of a table, and this is an array.")
        named["ignore"] = [*(named["ignore"] or ()), *names] if names else named["ignore"]
    tfidf = {key: value for key in TFIDF if (value := getattr(given, key)) is not None}
    if tfidf.get("stop_words", "auto") not in ("auto", "none"):
        tfidf["stop_words"] = tfidf["stop_words"].split(",")
    return named | {
        "id": given.id,
        "weights": given.weights,
        "transpose": given.transpose,
        "tfidf": tfidf or None,
        "vectors": given.vectors and read(given.vectors),
    }


def prepared_input(given: SimpleNamespace, has_linkage: bool = True) -> Prepared:
    if not has_linkage and given.linkage is not None:
        raise InputError("linkage= is for trees that are built from the bottom up. Drop it.")
    linkage = given.linkage if has_linkage else "average"
    options = checked_options(linkage, given.metric, given.scale, given.p, given.beta)
    if given.distances and given.similarities:
        raise InputError("Give only one of distances= and similarities=.")
    with reading(given) as data:
        roles = not (given.distances or given.similarities), given.distances, given.similarities
        features, distances, similarities = (data if plays else None for plays in roles)
        selection = Selection(**keywords(given, data))
        return build.prepare(features, distances, similarities, options, selection)

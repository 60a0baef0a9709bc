"""From a command's file and options, to the library's data and keywords."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any

from agglo import build
from agglo.cli.options import Given, column_names, ignored_rows
from agglo.core.errors import InputError, option
from agglo.core.places import known_by
from agglo.io.read.files import read, read_input
from agglo.io.read.settings import Reading
from agglo.prepare.options import Options, Selection, checked_options
from agglo.prepare.prepared import Prepared
from agglo.rules.metrics import traits_of

TFIDF = ("min_df", "max_df", "ngrams", "chars", "stop_words", "numbers", "sublinear")


@contextlib.contextmanager
def reading(given: Given) -> Iterator[Any]:
    """The file's data. A fault that is found in a cell meanwhile is told by its line."""
    named = [given.id, given.truth, *(given.ignore or ())]
    named += (given.columns or ()) if given.distances or given.similarities else ()
    as_typed = tuple(part for name in filter(None, named) for part in (name, *name.split(",")))
    how = Reading(
        *(given.sheet, given.header, given.decimal, given.encoding),
        ignored_rows(given.ignore_rows),
        tuple(column_names(given.missing, None) or ()),
        as_typed,
        given.distances or given.similarities,
        given.text is None and (given.chars is not None or _compares_strings(given.metric)),
    )
    source = read_input(given.file, how)
    with known_by(source.places):
        yield source.data


def _compares_strings(metric: str | None) -> bool:
    return traits_of(checked_options(None, metric, None, None, None).metric).of_strings


def vectors_for(given: Given, data: Any) -> Any:
    """`--vectors` names a column of the table, or else a file."""
    if given.vectors is None:
        return None
    is_file = os.path.exists(given.vectors) or given.vectors.lower().endswith((".npy", ".npz"))
    named = given.vectors in getattr(data, "columns", ())
    return read(given.vectors) if is_file and not named else given.vectors


def sources(given: Given) -> list[str]:
    sheets = *(given.annotations or ()), *(given.column_annotations or ())
    return [path for path in (given.file, given.saved, given.vectors, *sheets) if path]


def keywords(given: Given, data: Any) -> dict[str, Any]:
    """Those of `cluster` that choose among the input's parts."""
    named: dict[str, Any] = {
        key: column_names(getattr(given, key), data)
        for key in ("columns", "ignore", "categories", "text")
    }
    shown = {
        "truth": given.truth and [given.truth],
        "annotations": [
            name
            for name in column_names(given.annotations, data) or ()
            if name in getattr(data, "columns", ()) or not os.path.isfile(name)
        ],
        "split": [name for name in [given.split] if name in getattr(data, "columns", ())],
    }
    for name, names in shown.items():
        if names and not hasattr(data, "columns"):
            raise InputError(f"{option(name)} names columns of a table, and this is an array.")
        named["ignore"] = [*(named["ignore"] or ()), *names] if names else named["ignore"]
    tfidf = {key: value for key in TFIDF if (value := getattr(given, key)) is not None}
    if tfidf.get("stop_words", "auto") not in ("auto", "none"):
        tfidf["stop_words"] = tfidf["stop_words"].split(",")
    return named | {
        "id": given.id,
        "weights": given.weights,
        "transpose": given.transpose,
        "tfidf": tfidf or None,
        "vectors": vectors_for(given, data),
    }


def prepared_input(
    given: Given,
    has_linkage: bool = True,
    finds: bool = False,
    adjusted: Callable[[Options], Options] | None = None,
) -> Prepared:
    if not has_linkage and given.linkage is not None:
        raise InputError(
            f"{option('linkage')} is for trees that are built from the bottom up. Drop it."
        )
    linkage = given.linkage if has_linkage else "average"
    options = checked_options(
        linkage, given.metric, given.scale, given.p, given.beta, given.neighbors, given.approximate
    )._replace(finds=finds)
    options = adjusted(options) if adjusted else options
    if given.distances and given.similarities:
        raise InputError(f"Give only one of {option('distances')} and {option('similarities')}.")
    with reading(given) as data:
        roles = not (given.distances or given.similarities), given.distances, given.similarities
        features, distances, similarities = (data if plays else None for plays in roles)
        selection = Selection(
            **keywords(given, data), unlisted=given.unlisted, repeats=given.repeats
        )
        return build.prepare(features, distances, similarities, options, selection)

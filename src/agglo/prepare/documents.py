"""Documents, to titles and sparse rows of TF-IDF."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from agglo.core.errors import InputError, counted, known_name, real_number, whole_number
from agglo.core.records import Vocabulary
from agglo.prepare import arrays, frames
from agglo.prepare.options import Selection
from agglo.prepare.tables import row_weights
from agglo.prepare.words import evident_stop_words, splitter

SETTINGS = ("min-df", "max-df", "ngrams", "stop-words", "sublinear", "numbers")
FEW_DOCUMENTS = 100
"""Among fewer, a term that most documents have may well be a topic, and is kept."""
MAX_DF, MIN_DF, DOCUMENTS_PER_USE = 0.5, 4, 150
"""Rare terms make outliers, which average linkage then splits off in place of topics."""
EMPTIED = 0.01
"""A default limit gives way if it would take every term from this share of the documents."""
TITLE = 80
NO_WORDS = (
    "No document has a word to cluster by. Check the text, or keep more terms with numbers=True, "
    'stop_words="none", min_df= or max_df=.'
)


class Documents(NamedTuple):
    texts: list[str]
    names: tuple[str, ...]
    columns: tuple[str, ...] | None
    id: str | None
    table: Any
    weights: Any


def read_documents(data: Any, selection: Selection, notes: list[str]) -> Documents:
    """Rows are named by `id`, by a table's index, or else by how their text begins."""
    for option in ("columns", "categories", "transpose"):
        if getattr(selection, option):
            raise InputError(
                f"{option}= is for tables of measurements, and not documents. Drop it."
            )
    frame, columns = _frame_and_columns(data, selection.text, "text=")
    notes += frame.attrs.get(frames.NOTES, ())
    parts = [frames.texts_of(frame[name]) for name in columns]
    id_column = next(iter(frames.find_columns(frame, selection.id, "id=")), None)
    names = frames.texts_of(frame[id_column]) if id_column else None
    if not pd.api.types.is_integer_dtype(frame.index):
        names = names or frames.index_names(frame)
        frame = frame.rename_axis(frame.index.name or "name").reset_index(allow_duplicates=True)
        frame = frames.as_frame(frame)
        id_column = id_column or frame.columns[0]
    names = names or tuple(_title(next(filter(None, row), "")) for row in zip(*parts, strict=True))
    weights = selection.weights
    if isinstance(weights, pd.Series):
        weights = frames.by_names(
            weights,
            names,
            len(frame),
            "weights=",
            data if arrays.is_table(data) and hasattr(data, "index") else None,
        )
    for name in frames.find_columns(frame, selection.weights_column, "weights="):
        weights = row_weights(frame, name, np.zeros(len(frame), bool))
    return Documents(_joined(parts), names, tuple(columns), id_column, frame, weights)


def fit_words(found: Documents, tfidf: Any, notes: list[str]) -> tuple[Any, Vocabulary]:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    if not isinstance(tfidf or {}, Mapping):
        raise InputError('tfidf= takes a dict of settings, such as {"ngrams": 2}.')
    given = {known_name(name, SETTINGS, "tfidf setting"): v for name, v in (tfidf or {}).items()}
    n, numbers = len(found.texts), bool(given.get("numbers", False))
    usual = min(max(n // DOCUMENTS_PER_USE, 1), MIN_DF)
    min_df = whole_number(given.get("min-df", usual), "min_df", 1)
    max_df = real_number(given.get("max-df", MAX_DF if n >= FEW_DOCUMENTS else 1), "max_df", 0, 1)
    ngrams, sublinear = (
        whole_number(given.get("ngrams", 1), "ngrams", 1, 5),
        given.get("sublinear", True),
    )
    stop_words, dropped = _stop_words(found.texts, given.get("stop-words", "auto"))
    counter = CountVectorizer(analyzer=splitter(stop_words, ngrams, numbers), dtype=np.float64)
    try:
        counts, terms = counter.fit_transform(found.texts), counter.get_feature_names_out()
    except ValueError:
        raise InputError(NO_WORDS) from None
    uses = np.bincount(counts.indices, minlength=len(terms))
    common = uses > max_df * n
    worded = np.count_nonzero(np.diff(counts.indptr))
    if "max-df" not in given and np.count_nonzero(counts @ ~common) < (1 - EMPTIED) * worded:
        common[:] = False
    while "min-df" not in given and min_df > 1:
        if np.count_nonzero(counts @ ((uses >= min_df) & ~common)) >= (1 - EMPTIED) * worded:
            break
        min_df -= 1
    keep = np.flatnonzero((uses >= min_df) & ~common)
    if not len(keep):
        raise InputError(NO_WORDS)
    counts = counts[:, keep]
    idf = TfidfTransformer().fit(counts).idf_
    vocabulary = Vocabulary(
        found.columns,
        tuple(terms[keep].tolist()),
        idf,
        stop_words,
        ngrams,
        bool(sublinear),
        numbers,
    )
    dropped += ["numbers (numbers=True keeps them)"] * (not numbers)
    if common.any():
        dropped.append(
            f"{counted(int(common.sum()), 'term')} in over {max_df:.0%} of documents (max_df=)"
        )
    dropped += [f"terms in fewer than {min_df} documents (min_df=)"] * (min_df > 1)
    without = f", without {'; '.join(dropped)}" if dropped else ""
    notes.append(f"Documents became TF-IDF over {counted(len(keep), 'term')}{without}.")
    return _weighed(counts, vocabulary), vocabulary


def new_documents(data: Any, vocabulary: Vocabulary) -> tuple[Any, Any]:
    """Their rows, under a vocabulary that is already fitted; and their table."""
    from sklearn.feature_extraction.text import CountVectorizer

    plain = arrays.holds_documents(data)
    frame, columns = _frame_and_columns(data, None if plain else vocabulary.columns, "The tree")
    split = splitter(vocabulary.stop_words, vocabulary.ngrams, vocabulary.numbers)
    counter = CountVectorizer(analyzer=split, vocabulary=vocabulary.terms, dtype=np.float64)
    texts = _joined([frames.texts_of(frame[name]) for name in columns])
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frames.as_frame(frame.reset_index(allow_duplicates=True))
    return _weighed(counter.transform(texts), vocabulary), frame


def _frame_and_columns(data: Any, text: Any, option: str) -> tuple[Any, list[str]]:
    if arrays.is_table(data) and len(data.shape) == 2:
        frame = frames.as_frame(data)
        named = frame.attrs.get(arrays.DOCUMENTS) if text is None else text
        columns = frames.find_columns(frame, named, option)
    elif arrays.holds_documents(data) and text is None:
        index = data.index if isinstance(data, pd.Series) else None
        frame, columns = pd.DataFrame({"text": pd.Series(list(data), index, object)}), ["text"]
    else:
        raise InputError(f"{option} needs a table with columns of text, or a list of documents.")
    if not len(frame) or not columns:
        raise InputError("There are no documents. Give at least one.")
    return frame, columns


def _joined(parts: list[tuple[str, ...]]) -> list[str]:
    return list(map("\n".join, zip(*parts, strict=True)))


def _title(text: str) -> str:
    title = " ".join(text[: 2 * TITLE].split())
    return title if len(title) <= TITLE else title[: TITLE - 3] + "..."


def _stop_words(texts: list[str], given: Any) -> tuple[tuple[str, ...], list[str]]:
    """The words, and how to say so."""
    if given is None or (isinstance(given, Iterable) and not isinstance(given, str)):
        return tuple(sorted({str(word).casefold() for word in given or ()})), []
    if known_name(given, ("auto", "none"), "stop_words") == "none":
        return (), []
    found = evident_stop_words(texts)
    said = [f"{' and '.join(found)} stop words (stop_words=)"] if found else []
    return tuple(sorted(set().union(*found.values()))), said


def _weighed(counts: Any, vocabulary: Vocabulary) -> Any:
    from sklearn.feature_extraction.text import TfidfTransformer

    weigher = TfidfTransformer(sublinear_tf=vocabulary.sublinear)
    weigher.idf_ = vocabulary.idf
    rows = csr_array(weigher.transform(counts, copy=False))
    rows.sort_indices()
    return rows

"""Documents, to titles and sparse rows of TF-IDF."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from agglo.core.errors import InputError, counted, known_name, option, real_number, whole_number
from agglo.core.records import Array
from agglo.prepare import arrays
from agglo.prepare.options import Selection
from agglo.prepare.scaling import row_squares
from agglo.prepare.tables import frames
from agglo.prepare.tables.columns import Kind, kind_of, named_as_title
from agglo.prepare.text.words import evident_stop_words, splitter
from agglo.tree.origin import Vocabulary

SETTINGS = ("min-df", "max-df", "ngrams", "stop-words", "sublinear", "numbers", "chars")
FEW_DOCUMENTS = 100
"""Among fewer, a term that most documents have may well be a topic, and is kept."""
MAX_DF, MIN_DF, DOCUMENTS_PER_USE = 0.5, 4, 150
"""Rare terms make outliers, which average linkage then splits off in place of topics."""
EMPTIED = 0.01
"""A default limit gives way if it would take every term from this share of the documents."""
TITLE = 80


class Documents(NamedTuple):
    texts: list[str]
    names: tuple[str, ...]
    parts: dict[str, Any]
    """The recipe's `id`, `text` and `named_by_text`."""
    table: Any
    indexed: Any
    """The table with its own index, which `table` has as a column."""


class Words(NamedTuple):
    rows: Any
    known_shares: Array
    """How much of each row's length would be left, had its other terms been kept as rare ones."""


def read_documents(data: Any, selection: Selection) -> Documents:
    """Rows are named by `id`, by a table's index, or else by how their text begins."""
    selection.refuse_measurement_options("documents")
    frame, columns = _frame_and_columns(data, selection.text, option("text"))
    parts = [frames.texts_of(frame[name]) for name in columns]
    id_column = next(iter(frames.find_columns(frame, selection.id, option("id"))), None)
    names = frames.texts_of(frame[id_column]) if id_column else None
    indexed = frame
    if not pd.api.types.is_integer_dtype(frame.index):
        names = names or frames.index_names(frame)
        if isinstance(frame.index, pd.MultiIndex):
            frame = frame.set_axis(list(frames.index_names(frame) or ()))
        frame = frame.rename_axis(frame.index.name or "name").reset_index(allow_duplicates=True)
        frame = frames.as_frame(frame)
        id_column = id_column or frame.columns[0]
    # Beside longer columns, the first may be a title. Otherwise it is the documents themselves.
    lengths, first = [sum(map(len, part)) for part in parts], columns[0]
    named_by_text = not names and not (
        lengths[0] < max(lengths) and (named_as_title(first) or kind_of(frame[first]) != Kind.PROSE)
    )
    names = names or tuple(map(_title, parts[0]))
    known = {"id": id_column, "text": tuple(columns), "named_by_text": named_by_text}
    return Documents(_joined(parts), names, known, frame, indexed)


def as_given(frame: Any, columns: Sequence[str]) -> tuple[Array, Array]:
    """For a metric that compares texts: a column of them, untrimmed, and which are there."""
    cells = frame[list(columns)].astype(object)
    parts = [
        tuple(cells[name].map(frames.spelled, na_action="ignore").fillna("")) for name in cells
    ]
    return np.array(_joined(parts), object)[:, None], cells.notna().any(axis=1).to_numpy()


def fit_words(found: Documents, selection: Selection, notes: list[str]) -> tuple[Words, Vocabulary]:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    if not isinstance(selection.tfidf or {}, Mapping):
        raise InputError('tfidf= takes a dict of settings, such as {"ngrams": 2}.')
    tfidf = {**(selection.usual_tfidf or {}), **(selection.tfidf or {})}
    given = {known_name(name, SETTINGS, "tfidf setting"): v for name, v in tfidf.items()}
    n, numbers = len(found.texts), bool(given.get("numbers", False))
    usual = min(max(n // DOCUMENTS_PER_USE, 1), MIN_DF)
    min_df = whole_number(given.get("min-df", usual), "min_df", 1)
    max_df = real_number(given.get("max-df", MAX_DF if n >= FEW_DOCUMENTS else 1), "max_df", 0, 1)
    ngrams = whole_number(given.get("ngrams", 1), "ngrams", 1, 5)
    sublinear = given.get("sublinear", True)
    chars = whole_number(given["chars"], "chars", 1, 10) if "chars" in given else 0
    if chars and ngrams > 1:
        raise InputError(f"Give only one of {option('chars')} and {option('ngrams')}.")
    stop_words, dropped = _stop_words(
        found.texts, "none" if chars else given.get("stop-words", "auto")
    )
    split = splitter(stop_words, ngrams, numbers, chars)
    counter, distinct = CountVectorizer(analyzer=split, dtype=np.float64), dict[str, int]()
    copies = [distinct.setdefault(text, len(distinct)) for text in found.texts]
    try:
        counts, terms = counter.fit_transform(distinct)[copies], counter.get_feature_names_out()
    except ValueError:
        raise _no_words() from None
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
        raise _no_words()
    rare, counts = counts[:, np.flatnonzero((uses < min_df) & ~common)], counts[:, keep]
    idf = TfidfTransformer().fit(counts).idf_
    vocabulary = Vocabulary(
        tuple(terms[keep].tolist()),
        idf,
        stop_words,
        ngrams,
        bool(sublinear),
        numbers,
        tuple(terms[common].tolist()),
        chars,
    )
    dropped += [f"numbers ({option('numbers', True)} keeps them)"] * (not numbers and not chars)
    if common.any():
        dropped.append(
            f"{counted(int(common.sum()), 'term')} in over {max_df:.0%} of documents "
            f"({option('max_df')})"
        )
    dropped += [f"terms in fewer than {min_df} documents ({option('min_df')})"] * (min_df > 1)
    without = f", without {'; '.join(dropped)}" if dropped else ""
    kind = f" of {counted(chars, 'character')}" * bool(chars)
    notes.append(f"Documents became TF-IDF over {counted(len(keep), 'term')}{kind}{without}.")
    return _weighed(counts, rare, vocabulary, n), vocabulary


def new_documents(data: Any, text: tuple[str, ...]) -> tuple[Any, list[str]]:
    """Their table, and its columns of text."""
    plain = arrays.holds_documents(data)
    frame, columns = _frame_and_columns(data, None if plain else text, "The tree")
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frames.as_frame(frame.reset_index(allow_duplicates=True))
    return frame, columns


def new_words(frame: Any, columns: list[str], vocabulary: Vocabulary, fitted_on: int) -> Words:
    """Under a vocabulary that was fitted on so many documents."""
    from sklearn.feature_extraction.text import CountVectorizer

    split = splitter(vocabulary.stop_words, vocabulary.ngrams, vocabulary.numbers, vocabulary.chars)
    texts = list(map(split, _joined([frames.texts_of(frame[name]) for name in columns])))
    unknown = sorted(set().union(*texts).difference(vocabulary.terms, vocabulary.common))
    terms, known = [*vocabulary.terms, *unknown], len(vocabulary.terms)
    counts = CountVectorizer(analyzer=list, vocabulary=terms, dtype=np.float64).transform(texts)
    return _weighed(counts[:, :known], counts[:, known:], vocabulary, fitted_on)


def _frame_and_columns(data: Any, text: Any, asker: str) -> tuple[Any, list[str]]:
    if arrays.is_table(data) and len(data.shape) == 2:
        frame = frames.as_frame(data)
        named = frame.attrs.get(arrays.DOCUMENTS) if text is None else text
        columns = frames.find_columns(frame, named, asker)
    elif arrays.holds_documents(data) and text is None:
        index = data.index if isinstance(data, pd.Series) else None
        frame, columns = pd.DataFrame({"text": pd.Series(list(data), index, object)}), ["text"]
    else:
        raise InputError(f"{asker} needs a table with columns of text, or a list of documents.")
    if not len(frame) or not columns:
        raise InputError("There are no documents. Give at least one.")
    return frame, columns


def _no_words() -> InputError:
    return InputError(
        "No document has a word to cluster by. Check the text, or keep more terms with "
        f"{option('numbers', True)}, {option('stop_words', 'none')}, {option('min_df')} or "
        f"{option('max_df')}."
    )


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
    said = [f"{' and '.join(found)} stop words ({option('stop_words')})"] if found else []
    return tuple(sorted(set().union(*found.values()))), said


def _weighed(counts: Any, unknown: Any, vocabulary: Vocabulary, fitted_on: int) -> Words:
    """`unknown` counts the terms that the vocabulary lacks. Their IDF is that of an unseen term."""
    rows, unknown = csr_array(counts), csr_array(unknown)
    for part in (rows, unknown) if vocabulary.sublinear else ():
        part.data = 1 + np.log(part.data)
    rows.data *= vocabulary.idf[rows.indices]
    squares = row_squares(rows)
    whole = squares + row_squares(unknown) * (1 + np.log(1 + fitted_on)) ** 2
    rows.data /= np.repeat(np.sqrt(squares), np.diff(rows.indptr))
    rows.sort_indices()
    return Words(rows, np.sqrt(np.divide(squares, whole, out=np.ones(len(whole)), where=whole > 0)))

"""Checking the outputs before the work, and writing them after it."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

from agglo.cli.inputs import sources
from agglo.cli.options import Given
from agglo.core import output
from agglo.core.errors import InputError, known_name, printable
from agglo.core.text import paragraph
from agglo.io import saving
from agglo.io.archive import writer
from agglo.io.write import labels, sheets
from agglo.tree.clusters import Clusters

PICTURES = (".png", ".svg", ".pdf")
FORMATS = (*sheets.FORMATS, *saving.FORMATS, *PICTURES, ".html")
FLAT_FORMATS = (*sheets.FORMATS, ".agglo", *PICTURES)


def check(given: Given, formats: tuple[str, ...]) -> None:
    output.check_outputs(given.output or [], formats, sources(given))
    if given.orientation is not None:
        known_name(given.orientation, ("upright", "sideways", "circular"), "orientation")
    if given.picture is not None:
        known_name(given.picture, ("dendrogram", "profiles", "scatter"), "picture")
    if given.with_rows and not _writes(given, ".html"):
        raise InputError("--with-rows is for the report. Add -o report.html.")
    for text in given.rename or ():
        if "=" not in text:
            raise InputError('--rename takes a label and a name, such as --rename "0=Cafes".')


def _writes(given: Given, suffix: str) -> bool:
    return any(Path(path).suffix.lower() == suffix for path in given.output or [])


def check_room(given: Given, rows: int, added: int, table: Any) -> None:
    if _writes(given, ".xlsx"):
        sheets.check_fits_excel(rows, added, table)


def write_results(given: Given, cuts: list[Clusters], found: dict[str, Any]) -> str:
    """A table of labels or an .agglo file gets every cut, and anything else the first."""
    writers: dict[Any, output.Writer] = {}
    holds, first = {}, cuts[0]
    for path in given.output or []:
        suffix = output.format_of(path, FORMATS)
        if suffix in sheets.FORMATS:
            scores = [("stability", found["stability"].scores)] if "stability" in found else []
            table = labels.label_table(cuts, scores)
            writers[path] = functools.partial(sheets.write_table, table)
            if suffix == ".xlsx":
                frames = {"clusters": table} | labels.profile_sheets(cuts)
                writers[path] = functools.partial(sheets.write_workbook, frames)
        elif suffix in saving.FORMATS:
            writers[path] = saving.writer_for(
                replace(first, further=tuple(cuts[1:]) or first.further), suffix, given.data
            )
            holds[path] = writer.contents(first.basis, given.data) * (suffix == ".agglo")
        elif suffix in PICTURES:
            writers[path] = picture_writer(functools.partial(_picture, given, first, found))
        else:
            from agglo.views.report import report

            page = report(first, data=given.with_rows, title=Path(sources(given)[0]).name, **found)
            writers[path], holds[path] = page.write, page.holds
    return write(writers, holds)


def write_table(given: Given, table: Any) -> str:
    return write(dict.fromkeys(given.output or [], functools.partial(sheets.write_table, table)))


def write(writers: dict[Any, output.Writer], holds: dict[Any, str] | None = None) -> str:
    said = {path: text or "" for path, text in output.write_all(writers).items()} | (holds or {})
    lines = (f"Wrote {printable(str(path))}. {said[path]}" for path in writers)
    return "\n".join(map(paragraph, lines))


def picture_writer(draw: Any) -> output.Writer:
    import matplotlib

    from agglo.views.plots.saving import write_picture

    matplotlib.use("agg")
    return lambda path: write_picture(draw(), path)


def _picture(given: Given, clusters: Clusters, found: dict[str, Any]) -> Any:
    from agglo import plot

    kind = (given.picture or ("dendrogram" if clusters.tree else "scatter")).lower()
    if kind != "dendrogram":
        return getattr(plot, kind)(clusters)
    return plot.dendrogram(clusters, orientation=given.orientation, support=found.get("support"))

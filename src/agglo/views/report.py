"""`report`: one HTML file, in which to explore the clusters, their branches and their rows."""

import base64
import gzip
import hashlib
import html
import json
import re
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from agglo.analysis.stability import Stability
from agglo.analysis.suggest import Suggestion, suggestion_for
from agglo.analysis.support import Support, support_for
from agglo.analysis.ties import ties_if_cheap
from agglo.core import output
from agglo.core.errors import InputError, counted, listed, option
from agglo.core.frozen import Frozen
from agglo.core.runtime.job import Job
from agglo.prepare.tables.frames import FILE
from agglo.tree.arguments import source_of, tree_and_clusters, without_text
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views import report_rows
from agglo.views.report_data import report_data
from agglo.views.summary import headline

STYLES = ("base", "controls", "groups", "print")
SCRIPTS = (
    *("dom", "tree", "groups", "address", "search", "profile", "cards", "treemap", "dendrogram"),
    *(
        "cutline",
        "heatmap",
        "scatter",
        "members",
        "finder",
        "workbook",
        "downloads",
        "views",
        "page",
    ),
)
"""Each comes after those that it imports."""


@dataclass(frozen=True, repr=False)
class Report(Frozen):
    """The page that `report` made. In Jupyter, this shows as the page itself.

    Attributes
    ----------
    html : str
        The whole page.
    holds : str
        What whoever shares the page should know of it.
    """

    html: str
    holds: str

    def __repr__(self) -> str:
        return f"<Report of {len(self.html) / 1e6:.1f} MB. {self.holds}>"

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" style="width:100%;height:900px;border:0"'
        return f'<iframe title="agglo report" {frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def write(self, path: Path) -> None:
        path.write_text(self.html, encoding="utf-8")


def report(
    clusters: Clusters | Tree,
    path: output.FilePath | None = None,
    *,
    data: bool = False,
    title: str | None = None,
    stability: Stability | None = None,
    support: Support | None = None,
    suggestion: Suggestion | None = None,
    threads: int | None = None,
) -> Report:
    """A page that works offline: what the clusters are, what is in each, and where a row is.

    By default it holds the row names and the groups' profiles, and no row's values or text. Past
    100,000 rows it keeps only the top of the tree.

    Parameters
    ----------
    clusters : Clusters or Tree
        The cut that the page opens with. A `Tree` is cut at its largest gap.
    path : str or path, optional
        The .html file to write, if any.
    data : bool, default False
        Put the rows in too, with all their columns, so that they can be opened and sorted.
    title : str, optional
        What to call the data. By default, the name of the file that `agglo.read` read.
    stability : Stability, optional
        What `agglo.stability` gave for these clusters, to be shown too.
    support : Support, optional
        What `agglo.support` gave for the tree, likewise.
    suggestion : Suggestion, optional
        What `agglo.suggest` gave. By default it is computed here.
    threads : int, optional
        By default, as many as the cores that the process may use.

    Returns
    -------
    Report
        In Jupyter, it shows as the page itself.
    """
    tree, cut = tree_and_clusters(clusters, "report")
    cut = cut or tree.cut()
    if path is not None:
        output.check_outputs([path], (".html", ".htm"))
    if stability is not None and stability.clusters.labels.tolist() != cut.labels.tolist():
        raise InputError("stability= is for other clusters. Compute it for these.")
    table = report_rows.table_to_show(tree.origin, tree.n_rows) if data else None
    with Job(threads, None) as job:
        support = support_for(tree, support)
        if tree.origin and tree.origin.source is not None:
            source_of(tree, "report")
            suggestion = suggestion or suggestion_for(tree, 0, job)
        cut = cut if data else without_text(cut)
        page = _page(
            cut,
            table,
            title=title or _file_name(tree),
            suggestion=suggestion,
            ties=ties_if_cheap(cut, job),
            stability=stability and replace(stability, clusters=cut),
            support=support and replace(support, tree=cut.tree),
        )
    if path is not None:
        output.write_all({path: page.write})
    return page


def _file_name(tree: Tree) -> str | None:
    table = tree.origin.table if tree.origin else None
    return None if table is None else table.attrs.get(FILE)


def _holds(clusters: Clusters, data: dict[str, Any]) -> str:
    if data["values"] is not None:
        return "The page holds every row, with all of its values and text."
    parts = ["every row's name"] * bool(data.get("names"))
    parts += ["the tree", "the profiles of its branches"]
    if data["mixes"]:
        parts.append(f"their shares of {listed([name for name, _ in data['mixes']])}")
    parts += ["a dot for each row in a scatter plot"] * bool(data["scatter"])
    said = f"The page holds {', '.join(parts[:-1])}, and {parts[-1]}."
    said += " A cluster that is all of one category tells that of its rows." * bool(data["mixes"])
    if data["places"] is None:
        return f"{said} It holds no single row."
    said += f" It has no row's own values or text; {report_rows.rows_option()} puts them in."
    if clusters.origin and clusters.origin.recipe.named_by_text:
        said += f" Rows go by number; {option('id')} names them."
    return said


def _subject(tree: Tree) -> str:
    """What the rows were compared by, in plain words."""
    recipe = tree.origin.recipe if tree.origin else None
    if recipe is None or recipe.metric is None:
        return "Grouped by the distances that were given."
    if recipe.vectors:
        return "Grouped by their embeddings."
    if recipe.text:
        return f"Grouped by their {'spelling' if recipe.traits.of_strings else 'words'}."
    names = () if recipe.transposed else recipe.columns or ()
    return f"Grouped by {', '.join(names)}." if 0 < len(names) <= 16 else ""


def _page(clusters: Clusters, table: Any, **findings: Any) -> Report:
    tree = clusters.tree
    assert tree is not None
    data, folder = report_data(tree, clusters, table), resources.files("agglo.views") / "page"
    template, style, script = (
        "\n".join((folder / f"{name}.{kind}").read_text(encoding="utf-8") for name in names)
        for kind, names in (("html", ["page"]), ("css", STYLES), ("js", SCRIPTS))
    )
    # The modules become one script, in which they need no imports.
    script = re.sub(r"(?m)^(import [^;]*;|export )", "", script)
    # Rows' text travels only as packed JSON, and reaches the page only as text nodes.
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    packed, holds = gzip.compress(text.encode(errors="replace"), 6, mtime=0), _holds(clusters, data)
    page = (
        jinja2.Environment(autoescape=True)
        .from_string(template)
        .render(
            headline=headline(clusters),
            subject=_subject(tree),
            notes=tree.notes,
            cut_notes=clusters.cut_notes,
            verdict=clusters.verdict,
            k=clusters.k,
            cut=counted(clusters.k, "cluster"),
            holds=holds,
            has_rows=table is not None,
            rows_option=report_rows.rows_option(),
            folded=data["places"] is None,
            most_rows=f"{report_rows.MOST_ROWS:,}",
            style=style,
            script=script,
            digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data=base64.b64encode(packed).decode(),
            **findings,
        )
    )
    return Report(page, holds)

"""Results in a real kernel."""

import pandas as pd
import pytest
from jupyter_client.manager import run_kernel

import agglo

CELL = """
import sys, agglo, pandas
tree = agglo.cluster(pandas.DataFrame({"x": [0, 1, 9]}, ["<b>a", "$b$", "c"]))
display(tree, tree.cut(2).rename({1: "far"}), "matplotlib.pyplot" in sys.modules)
"""


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_kernel_shows_the_summary_the_notes_and_a_dendrogram():
    messages = []
    with run_kernel() as client:
        client.execute_interactive(CELL, output_hook=messages.append, timeout=120)
    tree, clusters, plots = (
        m["content"]["data"] for m in messages if m["msg_type"] == "display_data"
    )
    for page in (tree["text/html"], clusters["text/html"]):
        assert all(
            part in page for part in ("Clustered 3 rows", "<svg", "Ward linkage, as", "&lt;b&gt;a")
        )
        assert "<b>a" not in page
    assert "1: far" in clusters["text/html"]
    assert plots["text/plain"] == "False"


@pytest.mark.parametrize(
    "result",
    [
        lambda: agglo.cluster([[1, 2]]).cut(1),
        lambda: agglo.Tree.from_scipy(agglo.linkage([[0], [1], [5]])).cut(2),
        lambda: agglo.buckshot([[0], [1], [5]], 2),
        lambda: agglo.cluster(pd.DataFrame({"x": range(0, 900, 3)})).cut(200),
        lambda: agglo.cluster([0, 1, 5]).cut(3, min_size=2),
    ],
)
def test_odd_results_show(result):
    clusters = result()
    assert f"{clusters.k} cluster" in clusters._repr_html_()

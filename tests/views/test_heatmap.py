from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from support.checks import refused

import agglo
from agglo.plot import heatmap
from agglo.views.colours import CATEGORIES, PALETTE

EXAMPLES = Path(__file__).parents[2] / "examples"
GENES = agglo.read(EXAMPLES / "expression.csv").set_index("gene")
SAMPLES = agglo.read(EXAMPLES / "samples.csv")


def shown(figure):
    """The cells, by the names that stand beside them."""
    main, table = figure.axes[0], {}
    figure.canvas.draw()
    down, across = (
        {label.get_position()[axis]: label.get_text() for label in labels}
        for axis, labels in ((1, main.get_yticklabels()), (0, main.get_xticklabels()))
    )
    for image in main.images:
        left, right, bottom, top = image.get_extent()
        rows = [name for place, name in down.items() if top < place < bottom]
        columns = [name for place, name in across.items() if left < place < right]
        for row, line in zip(rows, image.get_array().filled(np.nan), strict=True):
            table.setdefault(row, {}).update(zip(columns, line, strict=True))
    return pd.DataFrame(table).T


def legend_title(figure):
    return next(inset.get_title() for ax in figure.axes for inset in ax.child_axes)


def standardized(table):
    return (table - table.mean()) / table.std()


@pytest.mark.parametrize(
    ("options", "expected", "title"),
    [
        ({}, standardized(GENES), "each column"),
        ({"z_score": "rows"}, standardized(GENES.T).T, "each row"),
        ({"z_score": "columns", "metric": "cosine"}, standardized(GENES), "each column"),
        ({"metric": "correlation"}, standardized(GENES.T).T, "each row"),
        ({"metric": "spearman", "z_score": "none"}, GENES, "value"),
        ({"transpose": True}, standardized(GENES).T, "each row"),
        ({"z_score": "rows", "k": 4, "column_k": 3}, standardized(GENES.T).T, "each row"),
    ],
)
def test_cells_are_scaled_as_the_legend_says(options, expected, title):
    figure = heatmap(GENES, **options)
    pd.testing.assert_frame_equal(
        shown(figure),
        expected,
        check_like=True,
        check_names=False,
        check_index_type=False,
        check_column_type=False,
    )
    assert title in legend_title(figure)
    assert len(figure.axes[0].images) == options.get("k", 1) * options.get("column_k", 1)


def test_the_trees_are_of_the_most_variable_rows_as_scaled():
    top = GENES[GENES.std(axis=1).rank(ascending=False) <= 20]
    scaled, drawn = standardized(top.T).T, shown(heatmap(GENES, top=20, z_score="rows"))
    assert list(drawn.index) == list(top.index[agglo.cluster(scaled.to_numpy()).leaves])
    assert list(drawn.columns) == list(top.columns[agglo.cluster(scaled.T.to_numpy()).leaves])
    assert set(shown(heatmap(GENES.T, top=20)).columns) == set(top.index)
    tree = agglo.cluster(GENES)
    in_order = [name for name in GENES.index[tree.leaves] if name in top.index]
    assert list(shown(heatmap(tree, top=20)).index) == in_order


def test_few_genes_keep_all_their_samples():
    assert shown(heatmap(GENES, top=8)).shape == (8, 12)


def test_a_loaded_result_draws_and_joins_by_name(tmp_path):
    agglo.save(agglo.cluster(GENES).cut(3), tmp_path / "t.agglo")
    drawn = shown(
        heatmap(
            agglo.load(tmp_path / "t.agglo"), column_annotations=SAMPLES[::-1], split="condition"
        )
    )
    assert [name[:3] for name in drawn.columns[::4]] == ["col", "con", "hea"]


def test_a_split_by_a_sample_sheet_and_no_trees():
    figure = heatmap(GENES, column_annotations=SAMPLES[::-1], split="batch", row_tree=False)
    drawn, batch = shown(figure), SAMPLES.set_index("sample")["batch"]
    assert "".join(batch[drawn.columns]) == "A" * 6 + "B" * 6
    assert list(drawn.index) == list(GENES.index)
    assert list(shown(heatmap(GENES, column_tree=False)).columns) == list(GENES.columns)
    strip = next(
        ax for ax in figure.axes if [t.get_text() for t in ax.get_yticklabels()] == ["batch"]
    )
    fills = [{to_hex(cell) for cell in image.get_array()[0]} for image in strip.images]
    assert [len(each) for each in fills] == [1, 1]
    assert fills[0] != fills[1]
    assert not set(CATEGORIES) & set(PALETTE)
    by_rows = shown(heatmap(GENES, split=pd.Series(np.arange(80) % 2, GENES.index)))
    assert set(by_rows.index[:40]) == set(GENES.index[::2])


def test_a_sheet_is_joined_by_its_names_and_never_by_its_order():
    table = GENES.T.rename_axis("sample").reset_index()
    sheet = SAMPLES[::-1].reset_index(drop=True).replace("heat_1", "heat-1")
    drawn = shown(heatmap(table, sheet, split="condition"))
    assert [name[:3] for name in drawn.index] == ["col"] * 4 + ["con"] * 4 + ["hea"] * 4
    assert drawn.index[-1] == "heat_1"


def test_a_transposed_tables_own_columns_annotate_it():
    table = GENES.T.assign(condition=SAMPLES["condition"].to_numpy())
    drawn = shown(heatmap(table, transpose=True, split="condition"))
    assert [name[:3] for name in drawn.columns[::4]] == ["col", "con", "hea"]


@pytest.mark.parametrize("given", ["data", "similarities"])
def test_a_correlation_matrix_is_square_and_shows_r(given):
    r = GENES[:14].T.corr()
    figure = heatmap(**{given: r}, k=3)
    drawn, main = shown(figure), figure.axes[0]
    assert list(drawn.index) == list(drawn.columns)
    np.testing.assert_allclose(drawn, r.loc[drawn.index, drawn.columns], atol=1e-12)
    assert (main.images[0].get_clim(), legend_title(figure)) == ((-1, 1), "correlation, r")
    assert main.bbox.width == pytest.approx(main.bbox.height, rel=0.03)


def test_colours_and_size_are_as_asked():
    figure = heatmap(GENES, cmap="PiYG", vmin=-1, vmax=3, figsize=(7, 5))
    image = figure.axes[0].images[0]
    assert (image.get_cmap().name, image.get_clim()) == ("PiYG", (-1, 3))
    assert figure.get_size_inches().tolist() == [7, 5]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"z_score": 0}, "rows, columns"),
        ({"cmap": "rainbows"}, "colour map"),
        ({"vmin": 2, "vmax": 1}, "Swap"),
        ({"vmin": 100}, "values run from"),
        ({"top": 0}, "top=0"),
        ({"figsize": 8}, "width and a height"),
        ({"column_k": 13}, "column_k=13"),
        ({"split": "tissue"}, '"tissue"'),
        ({"column_annotations": [1, 2]}, "12 columns"),
        ({"colour": 1}, "colour="),
    ],
)
def test_bad_options_are_named(options, words):
    with refused(words):
        heatmap(GENES, **options)


def test_many_rows_are_averaged_within_their_clusters():
    rows = np.repeat([[0.0, 1], [50, 70]], [2000, 1001], axis=0)
    images = heatmap(rows, k=2, column_tree=False).axes[0].images
    assert sorted(np.unique(image.get_array()).tolist() for image in images) == [[0, 1], [50, 70]]


def test_the_command_takes_the_same_options(command):
    options = "--top 9 --z-score rows --k 2 --column-k 2 --no-row-tree --cmap PiYG --figsize 6x5"
    sheet = "--column-annotations", EXAMPLES / "samples.csv"
    code, out, _ = command(
        "heatmap", EXAMPLES / "expression.csv", *options.split(), *sheet, "-o", "h.svg"
    )
    assert (code, "9 most variable of 80 rows" in out) == (0, True)
    page = Path("h.svg").read_text()
    assert (
        page.count(">gene"),
        page.count(">cold_"),
        ">condition<" in page,
        'width="432pt"' in page,
    ) == (9, 4, True, True)

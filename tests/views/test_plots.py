import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex, to_rgb
from support.checks import refused

import agglo
from agglo import plot
from agglo.views.colours import colour
from agglo.views.sketch import sketch

RNG = np.random.default_rng(0)
ODD = ["$x_1$", "</script>", r"\frac{", "_hidden", "a"]


def names_on(ax):
    ax.figure.canvas.draw()
    return [label.get_text() for label in ax.get_xticklabels()]


def leaf_colours(ax, tree):
    """The colour of the line that ends at each row's leaf."""
    lines = ax.collections[0]
    found = {
        tree.leaves[round(path[0, 0])]: to_hex(shade)
        for path, shade in zip(lines.get_segments(), lines.get_colors(), strict=True)
        if path[0, 1] == 0 and path[0, 0] % 1 == 0
    }
    return [found[row] for row in range(tree.n)]


@pytest.mark.parametrize(
    ("rows", "k"),
    [([0, 0, 100, 101, 1], 2), (np.add.outer(np.arange(12) * 100, [0, 1]).ravel(), 12)],
)
def test_leaves_share_a_colour_exactly_when_they_share_a_label(rows, k):
    clusters = agglo.cluster(rows, linkage="average").cut(k)
    ax = plot.dendrogram(clusters)
    expected = [colour(label) for label in clusters.labels]
    assert leaf_colours(ax, clusters.tree) == expected
    assert sorted(int(text.get_text()) for text in ax.texts) == list(range(k))
    assert {to_hex(c) for c in plot.scatter(clusters).collections[0].get_facecolors()} == set(
        expected
    )


def test_clusters_have_distinct_colours():
    assert len({colour(label) for label in range(-2, 240)}) == 242


def test_the_axis_the_cut_and_inversions():
    tree = agglo.cluster([0, 1, 3, 6])
    ax = plot.dendrogram(tree.cut(height=2))
    assert (ax.get_ylabel(), ax.lines[0].get_ydata()[0]) == ("Ward height, sqrt(2 x increase)", 2)
    ax = plot.dendrogram(tree, increases=True)
    assert ax.get_ylabel() == "Increase in the sum of squares"
    assert max(path[:, 1].max() for path in ax.collections[0].get_segments()) == pytest.approx(
        49 / 3
    )
    ax = plot.dendrogram(agglo.cluster([(0, 0), (4, 0), (2, 3.6)], linkage="centroid"))
    assert any(path[1, 1] < path[0, 1] for path in ax.collections[0].get_segments())


@pytest.mark.parametrize("n", [5, 60, 170, 900])
@pytest.mark.parametrize("size", [None, (2.5, 2.5), (14, 3)])
@pytest.mark.parametrize("orientation", ["upright", "sideways"])
def test_names_never_overlap(n, size, orientation):
    table = pd.DataFrame(RNG.random((n, 2)), index=[f"Row {row}" for row in range(n)])
    given = size and plt.subplots(figsize=size, layout="constrained")[1]
    ax = plot.dendrogram(agglo.cluster(table).cut(3), orientation=orientation, ax=given)
    assert given in (None, ax)
    ax.figure.canvas.draw()
    labels = ax.get_xticklabels() if orientation == "upright" else ax.get_yticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("n", [3000, 100_000])
def test_a_chain_folds_into_counted_wedges(n):
    tree = agglo.cluster(np.cumsum(np.arange(n)), linkage="single")
    names = names_on(plot.dendrogram(tree.cut(2)))
    assert sum(int(name[1:-1].replace(",", "")) if "(" in name else 1 for name in names) == n
    assert f"{n - 11:,} rows" in sketch(tree, None)


def test_names_appear_as_typed_in_every_picture(tmp_path):
    table = pd.DataFrame(RNG.random((5, 5)), index=ODD, columns=ODD)
    clusters = agglo.cluster(table, metric="euclidean").cut(2)
    assert sorted(names_on(plot.dendrogram(clusters))) == sorted(ODD)
    for drawn in (
        plot.dendrogram(clusters, orientation="circular", support=agglo.support(clusters, runs=5)),
        plot.heatmap(clusters, pd.Series(ODD, ODD)),
        plot.scatter(clusters),
        plot.tanglegram(clusters, agglo.cluster(table[::-1], linkage="single")),
        plot.stability(agglo.stability(clusters, runs=5)),
    ):
        with plt.rc_context({"svg.fonttype": "none"}):
            drawn.figure.savefig(tmp_path / "t.svg")
        page = (tmp_path / "t.svg").read_text()
        assert (">$x_1$<" in page, "</script>" in page) == (True, False)


def test_annotations_are_joined_by_name():
    table = pd.DataFrame({"x": [0, 10, 1]}, index=list("abc"))
    figure = plot.heatmap(table, pd.Series({"c": "x", "a": "y", "b": "z", "d": "w"}))
    strip = next(ax for ax in figure.axes if names_on(ax) == ["annotation"])
    legend = next(ax.get_legend() for ax in figure.axes if ax.get_legend())
    key = {
        to_hex(p.get_facecolor()): t.get_text()
        for p, t in zip(legend.get_patches(), legend.get_texts(), strict=True)
    }
    shown = [key[to_hex(cell[0])] for cell in strip.images[0].get_array()]
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert dict(zip(names, shown, strict=True)) == {"a": "y", "b": "z", "c": "x"}
    with refused("4 values", "3 rows"):
        plot.heatmap(table, list("wxyz"))


def test_a_heatmap_shows_the_values_in_order_with_gaps_marked():
    table = pd.DataFrame(RNG.random((9, 4)), columns=list("pqrs"))
    table.iloc[2, 1] = np.nan
    tree = agglo.cluster(table, metric="correlation")
    main = plot.heatmap(tree, z_score="none").axes[0]
    expected = table[names_on(main)].to_numpy()[tree.leaves]
    np.testing.assert_array_equal(main.images[0].get_array().filled(np.nan), expected)


@pytest.mark.parametrize(
    "tree",
    [
        lambda: agglo.cluster([[1, 2, 3]]),
        lambda: agglo.cluster(np.ones((6, 3))),
        lambda: agglo.cluster(distances=[1, 2, 3, 4, 5, 6]),
        lambda: agglo.cluster([0, 10, 1, 13], connectivity=np.eye(4, k=2)),
        lambda: agglo.cluster(
            pd.DataFrame({"x": [1, None, 4, 9], "y": ["p", None, "q", "p"]}), metric="gower"
        ),
        lambda: agglo.divide(RNG.random((2000, 3)), k=5),
        lambda: agglo.cluster(RNG.random((30, 3)) * 1e200),
    ],
)
def test_odd_trees_draw(tree):
    clusters = tree().cut()
    assert has_marks(plot.heatmap(clusters).axes[0])
    assert has_marks(plot.scatter(clusters))
    # A lone row has no merge to draw, and fewer than three have no cut to score.
    assert has_marks(plot.dendrogram(clusters)) or clusters.tree.n == 1
    assert has_marks(plot.suggest(clusters).axes[1]) or clusters.tree.n < 3


def has_marks(ax):
    """Whether the picture changes when the lines, points and images of these axes are hidden."""

    def pixels():
        ax.figure.canvas.draw()
        return np.array(ax.figure.canvas.buffer_rgba())

    pixels()
    ax.figure.set_layout_engine("none")
    before = pixels()
    for artist in (*ax.lines, *ax.collections, *ax.images):
        artist.set_visible(False)
    return not np.array_equal(before, pixels())


def test_empty_axes_have_no_marks():
    ax = plot.scatter(agglo.cluster([0, 1, 3]).cut(2))
    ax.collections[0].remove()
    ax.plot([np.nan], [np.nan])
    assert not has_marks(ax)


def test_the_command_writes_pictures(command):
    pd.DataFrame(RNG.random((12, 4)), columns=list("pqrs")).assign(kind=list("ab") * 6).to_csv(
        "t.csv"
    )
    assert command("cluster", "t.csv", "-o", "t.png", "-o", "t.svg", "-o", "t.pdf")[0] == 0
    assert command("heatmap", "t.csv", "--annotations", "kind,p", "--k", 2, "-o", "h.svg")[0] == 0
    assert [Path(name).read_bytes()[:4] for name in ("t.png", "t.svg", "t.pdf")] == [
        b"\x89PNG",
        b"<?xm",
        b"%PDF",
    ]
    assert ">kind<" in Path("h.svg").read_text()


def test_the_terminal_drawing():
    clusters = agglo.cluster(pd.DataFrame([0, 1, 3, 6], list("ABCD")), linkage="complete").cut(2)
    lines = sketch(clusters.tree, clusters, unicode=False).splitlines()
    assert [line[:4] for line in lines[:4]] == ["1  D", "0  C", "0  A", "0  B"]
    assert all(line.isascii() for line in lines)
    assert lines[3].rstrip(" :").count("-") == pytest.approx(lines[0].count("-") / 6, abs=1)


def test_a_heatmap_shows_support_beside_its_annotations():
    tree = agglo.cluster([[0, 1], [1, 1], [5, 5], [6, 7]])
    support = agglo.Support(np.array([0.9499, 0.95, 1]), np.zeros(3), np.zeros(3), np.ones(1), 1)
    figure = plot.heatmap(tree, list("aabb"), support=support)
    shown = {text.get_text(): text.get_fontweight() for ax in figure.axes for text in ax.texts}
    assert shown == {"94": "normal", "95": "bold"}
    with pytest.raises(agglo.InputError, match="not for this tree"):
        plot.heatmap(agglo.cluster([[0, 1], [1, 1], [5, 5]]), support=support)


def test_a_folded_tree_shows_the_clusters_and_not_the_strays_above_them():
    rows = np.append(np.arange(300) % 3 * 50 + np.arange(300) / 300, 4.0 ** np.arange(5, 25))
    clusters = agglo.cluster(rows, linkage="average").cut(3, strays="nearest")
    ax = plot.dendrogram(clusters, max_leaves=3)
    assert [name.get_text() for name in ax.get_xticklabels()] == ["(100)"] * 3
    assert "20 in stray twigs" in ax.get_xlabel()


def band_numbers(ax):
    ax.figure.canvas.draw()
    return {int(text.get_text()): text.get_window_extent() for text in ax.texts}


def test_a_large_branch_gets_a_wide_wedge():
    rows = np.repeat([0, 100], [295, 5]) + RNG.normal(size=300)
    ax = plot.dendrogram(agglo.cluster(rows).cut(2), max_leaves=2)
    widths = sorted(np.ptp(path.vertices[:, 0]) for path in ax.collections[1].get_paths())
    assert widths[1] > 20 * widths[0]


@pytest.mark.parametrize("seed", range(4))
def test_every_cluster_of_a_folded_tree_is_drawn(seed):
    tree = agglo.cluster(np.random.default_rng(seed).standard_t(2, (1500, 3)), linkage="average")
    for clusters in (agglo.dynamic_cut(tree, deep_split=3), tree.cut(max_size=90, min_size=25)):
        assert set(band_numbers(plot.dendrogram(clusters))) == set(range(clusters.k))


def test_all_of_lungs_modules_are_drawn(shared_data):
    tree = agglo.cluster(agglo.read(shared_data / "tables" / "lung.csv"), metric="correlation")
    modules = agglo.dynamic_cut(tree)
    assert set(band_numbers(plot.dendrogram(modules))) == set(range(modules.k))


@pytest.mark.parametrize("orientation", ["upright", "sideways"])
def test_a_hundred_clusters_keep_their_numbers_and_colours(orientation):
    ax = plot.dendrogram(agglo.cluster(RNG.random((3000, 2))).cut(100), orientation=orientation)
    boxes = band_numbers(ax)
    assert len(boxes) == 100
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes.values(), 2))
    assert min(text.get_fontsize() for text in ax.texts) >= 5
    assert max(np.dot(to_rgb(colour(label)), [0.3, 0.59, 0.11]) for label in range(240)) < 0.8


@pytest.mark.parametrize("options", [{"metric": "haversine"}, {}])
def test_places_have_a_maps_proportions(options):
    table = pd.DataFrame({"lat": [59, 60, 61], "lon": [10, 14, 11]})
    ax = plot.scatter(agglo.cluster(table, **options).cut(2))
    assert (ax.get_xlabel(), ax.get_aspect()) == ("longitude", pytest.approx(2))


def test_profiles_show_means_in_the_users_units():
    table = pd.DataFrame({"pay": [1000, 3000, 2000, 90_000, 70_000], "kind": list("aabbb")})
    ax = plot.profiles(agglo.cluster(table).cut(2).rename({1: "rich"}))
    assert [text.get_text() for text in ax.texts] == [
        "2,000",
        "80,000",
        "33,200",
        "a: 67%",
        "b: 100%",
        "",
    ]
    assert names_on(ax) == ["0\n3", "1: rich\n2", "All rows\n5"]
    assert ax.get_yticklabels()[1].get_text() == "kind (not clustered)"
    with refused("named columns"):
        plot.profiles(agglo.cluster(["cat purrs", "bond yield"]).cut(2))

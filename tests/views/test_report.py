"""What the report shows, in a real browser."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from support.checks import refused
from support.pages import NAMES, TABLE, contents, count, depth, downloaded, saved, sizes

import agglo
from agglo.views import report_data, report_rows

EXAMPLES = Path(__file__).parents[2] / "examples"
CUSTOMERS = agglo.read(EXAMPLES / "customers.csv")
SEGMENTS = agglo.cluster(CUSTOMERS).cut(4)
VIEWS = ["clusters", "map", "tree", "heatmap", "scatter"]


def test_the_first_screen_names_the_data_and_describes_the_groups(opened):
    page, described = opened(SEGMENTS), agglo.describe(SEGMENTS)
    assert page.inner_text("h1") == "customers.csv: 60 rows in 4 clusters"
    assert sizes(page) == SEGMENTS.sizes.tolist()
    for label, text in enumerate(page.locator(".card").all_inner_texts()):
        own = CUSTOMERS.iloc[SEGMENTS.members(label)]
        assert described["distinctive"][label].split("; ")[0].lower() in text.lower()
        assert f"{own['income'].mean():,.0f}" in text
        channel, share = next(own["channel"].value_counts(normalize=True).items())
        assert f"{channel} {share:.0%}" in text
    assert "data=True" in page.inner_text("#listing")


def test_many_documents_open_as_a_map_with_area_for_size(opened):
    rng, topics = np.random.default_rng(0), np.repeat(["cat", "bond", "rain"], [300, 80, 20])
    texts = [
        f"{topic} {topic}{'abc'[rng.integers(3)]} {topic}{'xyz'[rng.integers(3)]}"
        for topic in topics
    ]
    page = opened(agglo.cluster(texts, tfidf={"max_df": 1}).cut(3))
    tiles = page.locator('g[aria-label^="Cluster"] > [data-size]')
    areas = tiles.evaluate_all(
        "all => all.map(r => r.width.baseVal.value * r.height.baseVal.value)"
    )
    np.testing.assert_allclose(np.divide(areas, sum(areas)), [0.75, 0.2, 0.05], rtol=1e-4)
    assert page.locator("#view text[transform]").count() == 0
    page.locator('g[aria-label^="Cluster 1"] text').first.click()
    assert "bond" in page.inner_text("#group-title")


def test_every_k_gives_the_librarys_clusters(opened):
    tree = agglo.cluster(TABLE[:40], linkage="centroid")
    page = opened(tree.cut(3))
    for k in range(1, tree.n + 1):
        page.fill("#k", str(k))
        shown = page.eval_on_selector_all("#members .chip", "all => all.map(c => +c.textContent)")
        assert shown == tree.cut(k).labels[tree.leaves].tolist()
        assert k == 1 or sizes(page) == tree.cut(k).sizes[:24].tolist()


def test_the_number_counts_the_clusters_that_are_shown(opened):
    clusters = agglo.cluster(CUSTOMERS).cut(10, min_size=4)
    page = opened(clusters)
    assert count(page) == len(sizes(page)) == clusters.k < 10
    for k in (clusters.k - 1, clusters.k + 1, clusters.k):
        page.fill("#k", str(k))
        assert len(sizes(page)) == k
    assert downloaded(page)["cluster"].tolist() == clusters.labels.tolist()


def test_k_counts_substantial_clusters_where_the_cut_did(opened):
    rng = np.random.default_rng(0)
    rows = rng.standard_t(2, (200, 2)) + 40 * np.eye(3, 2)[np.arange(200) % 3]
    rows[:2] = [[900, 0], [0, -700]]
    tree = agglo.cluster(pd.DataFrame(rows, columns=["x", "y"]), linkage="average", scale="none")
    clusters = tree.cut("auto")
    page = opened(clusters)
    assert (count(page), clusters.cut.strays) == (3, "nearest")
    assert page.inner_text("#verdict") == clusters.verdict
    assert f"{rows[clusters.members(0), 0].mean():.3g}" in page.locator(".card").first.inner_text()
    for k in (1, 2, 5, 8):
        page.fill("#k", str(k))
        apart = tree.cut(k, min_size=clusters.cut.min_size, strays="apart")
        assert downloaded(page)["cluster"].tolist() == apart.labels.tolist()
    page.fill("#k", "3")
    assert downloaded(page)["cluster"].tolist() == clusters.labels.tolist()


@pytest.mark.parametrize(
    "result",
    [
        lambda: agglo.dynamic_cut(agglo.cluster(TABLE, linkage="average"), deep_split=3),
        lambda: SEGMENTS.merge([0, 3], "both"),
        lambda: agglo.cluster([[1, 2]]).cut(1),
        lambda: agglo.cluster([0, 1, 5]).cut(3, min_size=2),
        lambda: agglo.cluster(distances=[1, np.inf, np.inf]).cut(2),
        lambda: agglo.Tree.from_scipy(agglo.linkage(TABLE[:7])).cut(3),
        lambda: agglo.divide(TABLE, k=6).cut(3),
        lambda: agglo.cluster(CUSTOMERS, metric="gower").cut(3),
    ],
)
def test_odd_results_show_in_every_view(opened, result):
    page = opened(clusters := result())
    assert downloaded(page)["cluster"].fillna(-1).tolist() == clusters.labels.tolist()
    for tab in page.locator("#tabs button").all():
        tab.click()
        page.locator("#view [data-open]").first.dispatch_event("click") if page.locator(
            "#view [data-open]"
        ).count() else None
    page.locator("#members button").first.click()
    page.click("#marked button")
    page.click("#more")
    assert page.locator("#members .found").count() == 1


def test_a_group_too_small_to_describe_says_so(opened):
    page = opened(agglo.cluster(TABLE[:7]).cut(5))
    assert "Too small to describe" in page.locator(".card").last.inner_text()
    page.locator(".card").last.click()
    assert "Too small to describe" in page.inner_text("#profile")


def test_what_was_checked_shows_only_at_its_own_cut(opened):
    clusters = agglo.cluster([0, 1, 3, 6], linkage="complete").cut(2)
    page = opened(clusters, stability=agglo.stability(clusters, runs=5))
    assert "tie rule" in page.inner_text("#ties")
    assert "no clear clusters" in page.inner_text("#verdict")
    assert "Euclidean distance" in page.inner_text("#decisions")
    page.click("#more")
    assert not any(map(page.is_visible, ["#stability", "#ties", "#verdict"]))
    page.click("#reset")
    assert "Jaccard" in page.inner_text("#stability")


def test_support_and_a_cut_other_than_the_suggested_one(opened):
    rng = np.random.default_rng(0)
    tree = agglo.cluster(rng.normal(size=(30, 5)) + 20 * np.eye(3, 5)[np.arange(30) % 3])
    page = opened(tree.cut(5), support=agglo.support(tree, runs=5))
    assert "opens at 5 clusters" in page.inner_text("#verdict")
    assert "of 28 branches" in page.inner_text("#support")


def test_rows_open_and_sort_and_every_view_shares_the_selection(opened):
    page, own = opened(SEGMENTS, data=True), CUSTOMERS.iloc[SEGMENTS.members(1)]
    page.locator(".card").nth(1).click()
    page.select_option("#sort", label="basket")
    ranked = own.sort_values("basket", ascending=False)
    assert page.locator("#members .label").all_inner_texts() == ranked["customer_id"].tolist()
    page.click("#direction")
    page.locator("#members button").first.click()
    assert page.locator("#row dd").all_inner_texts() == [*map(str, ranked.iloc[-1])]
    page.click("#tabs [value=scatter]")
    assert page.get_attribute(".dots", "d").count("M") == len(own)
    page.click("#tabs [value=heatmap]")
    page.locator('g[aria-label^="Cluster 2"]').click()
    assert (page.inner_text("#group-title .chip"), page.locator(".selected").count()) == ("2", 1)


def test_names_and_ids_reach_the_downloads(opened):
    page = opened(SEGMENTS.rename({1: "=Zoë"}))
    page.locator(".card").first.click()
    page.fill("#name", 'Cafés <&> "x"')
    expected = SEGMENTS.rename({0: 'Cafés <&> "x"', 1: "=Zoë"}).to_frame()
    book = pd.read_excel(saved(page, "xlsx"), engine="openpyxl", dtype=object)
    assert book["customer_id"].tolist() == CUSTOMERS["customer_id"].tolist()
    assert book[list(expected)].to_dict("list") == expected.to_dict("list")
    assert saved(page, "csv").read_bytes().startswith(b'\xef\xbb\xbf"row","customer_id","cluster"')
    assert "'=Zoë" in downloaded(page)["cluster_name"].tolist()
    assert downloaded(opened(agglo.cluster(TABLE)))["name"].tolist() == [
        *NAMES[:2],
        "'=1+1",
        *NAMES[3:],
    ]


@pytest.mark.parametrize("view", VIEWS)
def test_pictures_save_and_nothing_is_wider_than_a_phone_or_a_sheet(opened, view):
    table = TABLE[:30].set_axis(["x" * 300 + "\x01", *NAMES[:29]]).rename(columns={"x": "w" * 200})
    clusters = agglo.cluster(table).cut(12)
    page = opened(
        clusters,
        view,
        True,
        data=True,
        title="t" * 200,
        stability=agglo.stability(clusters, runs=2),
    )
    page.fill("#search", "xxx")
    page.keyboard.press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert ElementTree.parse(saved(page, "svg")).findall(".//{*}text")
    assert imread(saved(page, "png"), "png").std() > 0.02
    boxes = page.locator("button:visible, input:visible").evaluate_all(
        "all => all.map(b => Math.min(b.offsetWidth, b.offsetHeight))"
    )
    assert min(boxes) >= 36
    page.emulate_media(media="print")
    assert not page.evaluate(
        """[...document.querySelectorAll("body, #view, #members, pre, dl")].some(
            box => box.scrollWidth > box.clientWidth + 1
                || box.scrollHeight > box.clientHeight + 1)"""
    )


def test_every_clusters_number_has_contrast(opened):
    page = opened(agglo.cluster(TABLE).cut(200))
    page.click("#more-members")
    page.click("#more-members")
    pairs = page.locator("#members .chip").evaluate_all(
        "all => all.map(c => [c.style.color, c.style.background])"
    )
    channels = (
        np.array([[re.findall(r"\d+", each) for each in pair] for pair in pairs], float) / 255
    )
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    light = np.sort(linear @ [0.2126, 0.7152, 0.0722]) + 0.05
    assert (light[:, 1] / light[:, 0]).min() >= 4.5


def test_a_huge_tree_keeps_its_top_and_says_so(opened, monkeypatch):
    monkeypatch.setattr(report_rows, "MOST_ROWS", 100)
    monkeypatch.setattr(report_data, "KEPT_BRANCHES", 30)
    tree = agglo.cluster(TABLE)
    page = opened(tree.cut(3))
    page.fill("#k", "17")
    assert sizes(page) == tree.cut(17).sizes.tolist()
    assert "keeps only its top" in page.inner_text("header")
    assert not page.is_visible("#save-csv")
    with refused("data=True", "100 rows"):
        agglo.report(tree, data=True)


def test_it_works_inline(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_content(agglo.report(SEGMENTS)._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator(".card").nth(2).click()
    assert (depth(frame), errors) == (1, [])
    page.close()


@pytest.mark.parametrize("options", [{"ignore": "pay"}, {"text": "note"}])
def test_it_holds_names_and_no_rows_values_unless_asked(options):
    cells = {"x": [1.5, 2.25, 3, None, 77.125], "pay": [1, 1, 1, 1, 987], "note": ["cat"] * 5}
    clusters = agglo.cluster(pd.DataFrame(cells, list("pqrst")), **options).cut(2)
    found = agglo.report(clusters)
    data = json.loads(contents(found))
    assert (data["names"], "every row's name" in found.holds) == (list("pqrst"), True)
    assert not re.search(r"77\.1|pay|987\b", contents(found))
    assert (
        dict(json.loads(contents(agglo.report(clusters, data=True)))["values"])["x"] == cells["x"]
    )


def test_the_commands_page_names_its_options(command):
    assert command("cluster", EXAMPLES / "customers.csv", "--stability", "-o", "r.html")[0] == 0
    text = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", Path("r.html").read_text())
    assert "--with-rows" in text
    assert not re.search(r"\w=|agglo\.\w", text)
    out = command("cluster", EXAMPLES / "customers.csv", "--with-rows", "-o", "r.html")[1]
    assert "with all of its values" in out

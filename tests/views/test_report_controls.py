"""Cutting, moving about and searching in the report: by mouse, finger and keyboard."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.pages import NAMES, TABLE, centre, count, depth, downloaded, sizes

import agglo

SEGMENTS = agglo.cluster(agglo.read(Path(__file__).parents[2] / "examples" / "customers.csv")).cut(
    4
)
TITLES = [f"Coffee price {number}" for number in range(30)]
TITLES += [f"ARGENTINE grain {number}" for number in range(30)]
TITLES += ["Café Müller", "A long story " * 9 + "about tin"]
STORIES = pd.DataFrame({"title": TITLES, "body": [f"{title} in the news " * 9 for title in TITLES]})
STORIES.loc[3, "body"] += "zebra"


def test_a_drag_reaches_every_count_and_is_one_step_back(opened):
    page, seen = opened(SEGMENTS, "tree"), []
    x, y = centre(page, "#cut span")
    page.mouse.move(x, y)
    page.mouse.down()
    for step in range(0, 180, 4):
        page.mouse.move(x, y + step)
        seen.append(count(page))
    page.mouse.up()
    assert list(dict.fromkeys(seen)) == list(range(4, seen[-1] + 1))
    assert seen[-1] > 8
    assert downloaded(page)["cluster"].tolist() == SEGMENTS.tree.cut(seen[-1]).labels.tolist()
    page.go_back()
    assert count(page) == 4


def test_a_finger_drags_the_line(opened):
    page = opened(SEGMENTS, "tree", phone=True)
    page.locator("#cut span").scroll_into_view_if_needed()
    (x, y), touch = centre(page, "#cut span"), page.context.new_cdp_session(page)
    for kind, down in (("Start", 0), ("Move", 30), ("Move", 60), ("Move", 100), ("End", None)):
        points = [] if down is None else [{"x": x, "y": y + down}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert count(page) > 6


def test_inside_a_branch_only_a_real_drag_cuts_and_it_can_be_undone(opened):
    page = opened(agglo.cluster(TABLE).cut(12), "tree")
    page.locator('g[aria-label^="Cluster 0"] text').last.click()
    assert page.inner_text("#group-title .chip") == "0"
    x, y = centre(page, "#cut span")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 1, y + 1)
    assert count(page) == 12
    page.mouse.move(x, y + 200, steps=5)
    page.mouse.up()
    assert count(page) > 12
    page.click("#undo")
    assert (count(page), depth(page)) == (12, 1)


def test_the_keyboard_does_it_all(opened):
    page = opened(agglo.cluster(TABLE).cut(2), "tree")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "cut":
            break
    page.keyboard.press("ArrowDown")
    assert count(page) == 3
    for key in ("Tab", "ArrowLeft", "Enter", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert depth(page) == 2
    page.fill("#search", "row")
    page.keyboard.press("Escape")
    assert (depth(page), page.is_visible("#matches")) == (2, False)
    page.focus("#cut")
    page.keyboard.press("Escape")
    assert depth(page) == 1


@pytest.mark.parametrize(("view", "target"), [("clusters", ".card"), ("tree", ".band")])
def test_a_double_click_opens_once(opened, view, target):
    page = opened(agglo.cluster(TABLE).cut(2), view)
    page.mouse.dblclick(*centre(page, target))
    assert depth(page) == 1


def test_a_typed_number_is_one_step_and_swallows_no_click(opened):
    page = opened(SEGMENTS)
    page.click("#k", click_count=3)
    page.keyboard.type("12")
    page.locator(".card").first.click()
    assert (depth(page), page.inner_text("#undo")) == (1, "Back to 4")


def test_a_cluster_of_several_branches_opens_whole_and_keeps_its_place(opened):
    page = opened(SEGMENTS.merge([0, 3], "VIP"))
    page.locator(".card").first.click()
    assert sum(sizes(page)) == 30
    page.click("#more")
    page.click("#undo")
    assert page.input_value("#name") == "VIP"


def test_a_name_outlasts_its_clusters_strays(opened):
    rows = np.append(np.arange(90) % 3 * 50 + np.arange(90) / 90 * (1 + np.arange(90) % 3), -1e4)
    page = opened(agglo.cluster(rows).cut(3, strays="nearest").rename({0: "low"}))
    page.click("#more")
    assert (downloaded(page)["cluster_name"] == "low").sum() == 30
    assert "is in no cluster" in page.inner_text("#strays")


def test_the_address_restores_everything(opened):
    page = opened(SEGMENTS)
    page.click("#more")
    page.locator(".card").nth(1).click()
    page.fill("#name", "A & B=ç")
    page.locator("#members button").first.click()
    page.click("#tabs [value=tree]")
    before, shared = page.inner_text("body").replace("Back to 4\n", ""), opened(None)
    shared.goto(page.url)
    page.reload()
    for each in (page, shared):
        each.wait_for_selector("#marked:visible")
        assert each.inner_text("body").replace("Back to 4\n", "") == before
    for _ in range(3):
        page.go_back()
    assert (count(page), depth(page)) == (5, 0)
    assert "A & B=ç" in page.locator(".card").nth(1).inner_text()
    shared.goto(page.url.partition("#")[0] + "#k=999&at=-7.9999&row=77&view=x")
    assert (count(shared), depth(shared)) == (60, 0)


@pytest.mark.parametrize(
    ("query", "total", "first", "said"),
    [
        ("coffee", 30, 0, "30 matches"),
        ("tin", 31, 61, "1 match, 30 partial"),
        ("7, PRICE", 3, 7, "1 match, 2 partial"),
        ("cafe muller", 1, 60, "1 match"),
        ("zebra", 0, 0, "No matches"),
    ],
)
def test_search_lists_all_matches_and_whole_words_first(opened, query, total, first, said):
    page = opened(agglo.cluster(STORIES, text=["title", "body"]).cut(3))
    page.fill("#search", query)
    found = page.locator("#matches .label").all_inner_texts()
    assert page.inner_text("#match-count") == said
    assert (len(found), found[:1]) == (total, [TITLES[first]][:total])


def test_with_its_rows_it_finds_and_opens_text(opened):
    page = opened(agglo.cluster(STORIES, text=["title", "body"]).cut(3), data=True)
    page.fill("#search", "zebra")
    page.keyboard.press("Enter")
    assert page.locator("#row dd").last.inner_text() == STORIES["body"][3]


@pytest.mark.parametrize("phone", [False, True])
@pytest.mark.parametrize("name", NAMES[:2])
def test_a_match_is_shown_in_its_place_and_stays_marked(opened, name, phone):
    clusters = agglo.cluster(TABLE).cut(4)
    page = opened(clusters, "tree", phone)
    page.fill("#search", name[:9].upper())
    page.locator("#matches button").first.click()
    assert page.inner_text(".found").endswith(name)
    assert page.evaluate("[document.activeElement.id, scrollY]") == ["match-count", 0]
    steps = page.locator("#trail button").all_inner_texts()
    assert steps[1].startswith(f"Cluster {clusters.labels[NAMES.index(name)]}")
    assert len(steps) > 2
    for step in np.arange(len(steps))[::-1]:
        page.locator("#trail button").nth(int(step)).click()
        assert (
            page.locator("#view .mark", has_text="\u25cf").count()
            == page.locator(".found").count()
            == 1
        )

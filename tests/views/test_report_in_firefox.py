"""The report's main path in a second browser. Playwright cannot drive a stock Firefox."""

from pathlib import Path

import pandas as pd
import pytest

import agglo


@pytest.mark.filterwarnings("ignore")  # Mozilla's driver warns of its own old calls.
def test_cut_open_search_and_download(firefox, tmp_path):
    from marionette_driver import Wait
    from marionette_driver.marionette import Marionette

    tree = agglo.cluster(agglo.read(Path(__file__).parents[2] / "examples" / "customers.csv"))
    agglo.report(tree.cut(4), tmp_path / "r.html", data=True)
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    driver = Marionette(
        bin=firefox, headless=True, port=0, prefs=prefs, gecko_log=str(tmp_path / "log")
    )
    try:
        driver.start_session()
        driver.timeout.implicit = 20
        driver.set_window_rect(width=1280, height=1000)
        driver.navigate((tmp_path / "r.html").as_uri())

        def find(selector):
            return driver.find_element("css selector", selector)

        find(".card").click()
        assert find("#group-title .chip").text == "0"
        find("#trail button").click()
        for view in ("map", "heatmap", "scatter", "tree"):
            find(f"#tabs [value={view}]").click()
            assert find("#view svg").rect["height"] > 100
        mouse = driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=find("#cut span")).pointer_down()
        mouse.pointer_move(0, 100, origin="pointer").pointer_up().perform()
        k = int(find("#k").get_property("value"))
        find("#search").send_keys("0042\ue007")
        driver.refresh()
        assert (k > 4, find("#row h2").text) == (True, "0042")
        for kind in ("csv", "png"):
            find(f"#save-{kind}").click()
            Wait(driver, 20).until(
                lambda _, kind=kind: any(f.stat().st_size for f in tmp_path.glob(f"*.{kind}"))
            )
        labels = pd.read_csv(tmp_path / f"labels-k{k}.csv")["cluster"]
        assert labels.tolist() == tree.cut(k).labels.tolist()
    finally:
        driver.quit(in_app=False)
        driver.cleanup()

"""Reading a report, from its file or from a browser."""

import base64
import gzip
import re

import numpy as np
import pandas as pd

NAMES = ["</script><img src=x onerror=alert(1)>", "$x_1$", "=1+1", 'say "hi", Zoë']
NAMES += [f"row {row}" for row in range(4, 300)]
TABLE = pd.DataFrame(np.random.default_rng(0).integers(30, size=(300, 2)), NAMES, ["x", "y"])
TABLE = TABLE.astype(float)
TABLE.iloc[7] = np.nan


def contents(report):
    (packed,) = re.findall(r'octet-stream">([^<]*)', report.html)
    return gzip.decompress(base64.b64decode(packed)).decode()


def saved(page, kind):
    with page.expect_download() as download:
        page.click(f"#save-{kind}")
    return download.value.path()


def downloaded(page):
    return pd.read_csv(saved(page, "csv"))


def sizes(page):
    """Of the cards."""
    return page.eval_on_selector_all(".card", "all => all.map(card => +card.dataset.size)")


def count(page):
    return int(page.input_value("#k"))


def depth(page):
    return page.locator("#trail button").count() - 1


def centre(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

"""The docs' examples run in an empty folder, with a copy of `examples` in it."""

import shutil
from pathlib import Path

import matplotlib
import pytest


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")

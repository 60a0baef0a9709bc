import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import agglo
from agglo.jit import policy

policy.always_compile()  # Tests of the NumPy engines ask for them.
os.environ["MPLBACKEND"] = "Agg"

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=10,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=200
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"shared_data", "browser", "firefox", "torch"} & set(getattr(item, "fixturenames", ())):
            item.add_marker("optional")


@pytest.fixture(scope="session")
def shared_data():
    """Public data and R's results, which are kept beside the repository and not in it."""
    if not SHARED_DATA.is_dir():
        (pytest.fail if os.environ.get("AGGLO_NO_SKIPS") else pytest.skip)(f"no {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. Returns the code, output and errors."""
    from agglo.cli.main import run

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "140")

    def invoke(*arguments):
        code = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return code, out, err

    return invoke


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return agglo.read(tmp_path / name, **options)

    return read

"""What only a process of its own can show."""

import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import agglo

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"


def loaded_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_importing_and_help_load_nothing_heavy():
    heavy = {"scipy", "numba", "pandas", "sklearn", "matplotlib", "rich", "pyarrow"}
    assert not heavy & loaded_by("-c", "import agglo")[1]
    for flag, said in (("--help", "cluster"), ("--version", agglo.__version__)):
        out, modules = loaded_by("-m", "agglo", flag)
        assert said in out
        assert not heavy & modules


def test_a_small_table_needs_no_compiling():
    out, modules = loaded_by("-m", "agglo", "cluster", EXAMPLE)
    assert "4 clusters" in out
    assert not {"numba", "scipy", "sklearn"} & modules


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_during_long_work_leaves_nothing_behind(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random((200_000, 30), np.float32))
    arguments = [sys.executable, "-m", "agglo", "cluster", "a.npy", "-o", "o.csv", "--progress"]
    # A job that a shell started in the background would hand down an ignored SIGINT.
    heeding = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        arguments, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=heeding
    ) as process:
        seen = b""
        while b"Finding neighbours" not in seen and process.poll() is None:
            seen += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        seen += process.stderr.read()
    assert (process.returncode, b"Traceback" in seen) == (130, False)
    assert os.listdir(tmp_path) == ["a.npy"]

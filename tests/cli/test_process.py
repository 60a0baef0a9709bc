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


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_excel_write_leaves_no_rows_anywhere(number, tmp_path):
    script = (
        "import os, signal, time, agglo.io.write.sheets as s, agglo.cli.main as m\n"
        "signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
        f"def stop(): os.kill(os.getpid(), {number}); time.sleep(60)\n"
        "s._write_cell = lambda sheet, row, *_: row > 9 and stop()\n"
        "m.main()"
    )
    arguments = [sys.executable, "-c", script, "cluster", EXAMPLE, "-o", "o.xlsx"]
    done = subprocess.run(arguments, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert (done.returncode, os.listdir(tmp_path)) == (128 + number, [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["cluster", EXAMPLE], ["--help"]])
def test_a_full_standard_output(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "agglo", *arguments], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert done.stderr == b"Standard output cannot be written: No space left on device.\n"


def test_compiling_is_announced_once_and_only_where_a_bar_would_show(tmp_path):
    code = (
        "import sys, agglo; from agglo.jit import policy; policy.always_compile();"
        "[agglo.cluster([0, 1, 3], linkage=x, progress=eval(sys.argv[1]))"
        " for x in ('ward', 'single')]"
    )
    for progress, count in (("None", 0), ("True", 1)):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / progress)}
        command = [sys.executable, "-c", code, progress]
        said = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
        assert said.stderr.count("Compiling") == count

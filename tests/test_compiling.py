"""`agglo compile`. Compiling everything takes minutes, so these tests take a part of it."""

import subprocess
import sys

from agglo import compiling
from agglo.jit import policy

LATER = """
import agglo
from agglo.jit import store
store.write = lambda name, content: print("written", name * name.endswith(".nbc"), end="")
from scipy.sparse import eye_array
agglo.cluster(similarities=eye_array(9000, k=1) / 2, linkage="single")
"""


def test_a_later_process_loads_what_was_compiled(command, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiling, "FAMILIES", {"_listed": None})
    monkeypatch.setattr(compiling, "NARROW_TOO", ())
    monkeypatch.setattr(policy, "_loaded", set())
    code, out, _ = command("compile")
    assert (code, str(tmp_path) in out) == (0, True)
    later = subprocess.run([sys.executable, "-c", LATER], capture_output=True, text=True)
    assert (later.stdout, later.stderr) == ("written ", "")


def test_a_cache_that_cannot_be_written_is_an_error(command, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    code, _, error = command("compile")
    assert (code, "NUMBA_CACHE_DIR" in error) == (2, True)

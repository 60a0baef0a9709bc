"""A cache file that is damaged, or cannot be written, is a miss."""

from pathlib import Path

import pytest

from agglo.jit import store
from agglo.jit.kernels import kernel


def fresh_kernel():
    def double(x):
        return 2 * x

    return kernel(double)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[: len(b) // 2],
        lambda b: b[:99] + bytes(len(b) // 4) + b[99 + len(b) // 4 :],
    ],
    ids=["empty", "cut short", "zeroed"],
)
def test_a_damaged_file_is_made_again(damage, tmp_path):
    assert fresh_kernel()(2) == 4
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    for hits in (0, 1):
        double = fresh_kernel()
        assert (double(3), double.stats.cache_hits.total()) == (6, hits)


def test_a_folder_that_cannot_be_written_is_still_read(monkeypatch):
    assert fresh_kernel()(2) == 4
    monkeypatch.setattr(store, "write", lambda *_: None)
    double = fresh_kernel()
    assert (double(3), double(0.5), double.stats.cache_hits.total()) == (6, 1, 1)


def test_a_full_disk_only_means_no_cache(monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert fresh_kernel()(2) == 4

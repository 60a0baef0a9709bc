"""The folders that hold compiled code, and their files. One that cannot be used is passed over."""

import contextlib
import functools
import hashlib
import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@functools.cache
def digest() -> str:
    """Of all the source that a kernel can call. It names the folders, so none holds stale code."""
    layers = ("core", "rules", "jit", "distances", "engines")
    files = [path for layer in layers for path in (_PACKAGE / layer).rglob("*.py")]
    # As text, so that line ends do not count: Dask workers on another system compare this too.
    source = "".join(path.read_text("utf-8") for path in sorted(files))
    return hashlib.sha256(source.encode()).hexdigest()[:12]


def folders() -> list[Path]:
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    usual = [_PACKAGE / "jit" / "__pycache__", Path(user, "agglo")]
    named = os.environ.get("NUMBA_CACHE_DIR")
    name = f"agglo-{digest()}-{sys.implementation.cache_tag}"
    return [root / name for root in ([Path(named)] if named else usual)]


def read(name: str) -> list[bytes]:
    """Every copy. A folder need not be writable, as that of a container image seldom is."""
    copies = []
    for folder in folders():
        with contextlib.suppress(OSError):
            copies.append((folder / name).read_bytes())
    return copies


def write(name: str, content: bytes) -> Path | None:
    """Whole or not at all, into the first folder that takes it, which is returned."""
    for folder in folders():
        draft = folder / f"{name}.{os.urandom(8).hex()}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            return draft.replace(folder / name).parent
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
    return None

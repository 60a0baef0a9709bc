"""A kernel's cache on disk: one checksummed file for each signature and processor.

Numba's own has an index, in which processes that compile at the same time can confuse their
files, and it ignores a folder that it cannot write to.
"""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core import caching, compiler, serialize

from agglo.jit import store


class KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for saved in store.read(self._name(signature, context.codegen())):
            # Damaged machine code would still unpickle, and then crash the process or run.
            if len(saved) > 4 and saved[:4] == _checksum(saved[4:]):
                return compiler.CompileResult._rebuild(context, *pickle.loads(saved[4:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:
            payload = serialize.dumps(compiled._reduce())
            store.write(self._name(signature, compiled.codegen), _checksum(payload) + payload)

    def _name(self, signature: Any, codegen: Any) -> str:
        function, types = self._function, [_described(each) for each in signature]
        built_for = numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        about = function.__module__, function.__qualname__, function.__code__.co_code, types
        digest = hashlib.sha256(repr((about, built_for)).encode()).hexdigest()
        return f"{function.__name__}-{digest[:20]}.nbc"


def _described(kind: Any) -> Any:
    """A type's own name leaves out the module of a named tuple."""
    owner = getattr(kind, "instance_class", None)
    parts = map(_described, getattr(kind, "types", ()))
    return str(kind), owner and owner.__module__, *parts


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4)

"""All that touches numba: its options, and a cache that notices edits to any kernel."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # All but "ninf" and "nnan": minus infinity marks a dead path.
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def dispatcher(function: Callable[..., Any], inlined: bool) -> Any:
    if inlined:
        return numba.njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function)
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write: compile on every run
        compiled._cache = _KernelCache(function)
    return compiled


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba watches a kernel's own file alone, and would miss a helper edited elsewhere.
        return super()._index_key(signature, codegen), _digest_of_kernel_sources()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports every compiler registry, which doubles start-up time.
        with contextlib.suppress(OSError):
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        _announce_compiling()
        return None


@functools.cache
def _digest_of_kernel_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"vymova.jit" in source or b"NamedTuple" in source:
            digest.update(source)
    return digest.hexdigest()


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).warning(
        "Compiling for this computer. It takes some seconds, on the first run only."
    )

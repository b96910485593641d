"""The one way that kernels are compiled and cached.

Kernels release the interpreter lock and never allocate: callers pass the buffers in. That spares
them reference counting, and lets a cached kernel load without starting numba's compiler. numba
itself is imported at the first call of a kernel, so that commands which need none start quickly.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned: Any = np.uint64
"""An index of this type spares numba its check for negative ones, which slows inner loops."""

_FEW = 16
_FIRST_CALL = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, and keep the machine code for later runs."""
    return cast(Function, _Kernel(function))


def helper(function: Function) -> Function:
    """Compile a function that kernels call, inlined into each of them."""
    return cast(Function, _Helper(function))


def sized(function: Function, count: int) -> Function:
    """A kernel for `count` small items. A few run as plain Python, sooner than numba loads."""
    return cast(Function, cast(_Kernel, function).source) if count <= _FEW else function


class _Helper:
    def __init__(self, source: Callable[..., Any]) -> None:
        self.source, self.__doc__ = source, source.__doc__
        self._compiled: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return self.source(*arguments)

    @property
    def compiled(self) -> Any:
        if self._compiled is None:
            from vymova.jit_compiler import dispatcher

            with _FIRST_CALL:
                self._compiled = self._compiled or dispatcher(self.source, type(self) is _Helper)
        return self._compiled

    @property
    def _numba_type_(self) -> Any:
        """How numba learns the type of a global that it does not know."""
        return self.compiled._numba_type_


class _Kernel(_Helper):
    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

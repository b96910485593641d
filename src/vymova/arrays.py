"""Array types, and helpers for lists of lists kept as flat arrays with offsets."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

NONE = -1
"""In an array of numbers of things, no thing."""

_Rows = TypeVar("_Rows", bound=Array)


def ints(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, np.int32)


def doubled(rows: _Rows) -> _Rows:
    """Room for as many rows again."""
    return np.concatenate((rows, rows))  # type: ignore[return-value]


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each group starts in a flat array, followed by the total."""
    return ints(np.concatenate(([0], np.cumsum(sizes))))


def count_within(sizes: ArrayLike, total: float) -> int:
    """How many of the first items it takes to reach `total`, or all of them and one more."""
    return 1 + int(np.searchsorted(np.cumsum(sizes), total))


def owners(offsets: Ints) -> Ints:
    """The group of each element."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), offsets[1:] - offsets[:-1])


def members(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The elements of `groups`, in that order, and their offsets in the result."""
    starts = offsets[groups]
    sizes = offsets[groups + 1] - starts
    packed = offsets_of(sizes)
    return np.arange(packed[-1], dtype=np.int32) + np.repeat(starts - packed[:-1], sizes), packed


def in_context(values: _Rows, offsets: ArrayLike, rows: slice = slice(None)) -> _Rows:
    """For each of `rows`, those at `offsets` from it side by side. The end rows repeat."""
    wanted = np.add.outer(np.arange(*rows.indices(len(values))), offsets)
    found = values.take(wanted, axis=0, mode="clip")
    return found.reshape(len(wanted), wanted.shape[1] * values.shape[1])  # type: ignore[return-value]


def transformed(values: Floats, transform: Floats) -> Floats:
    """Each row through an affine transform, whose last column is the offset."""
    moved: Floats = values @ transform[:, :-1].T + transform[:, -1]
    return moved


def distinct_rows(rows: Array) -> tuple[Array, Ints]:
    """The different rows in the order of their first showing, and each row's number there."""
    whole = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}")[:, 0].tolist()
    numbers: dict[bytes, int] = {}
    found = ints([numbers.setdefault(each, len(numbers)) for each in whole])
    return np.frombuffer(bytearray().join(numbers), rows.dtype).reshape(len(numbers), -1), found

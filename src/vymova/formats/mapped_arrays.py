"""Safetensors files whose arrays are mapped into memory, and read only where they are used."""

from __future__ import annotations

import math
import mmap
import weakref
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from vymova.arrays import Array

_TYPES = {"U8": "<u1", "U16": "<u2", "U32": "<u4", "I32": "<i4", "F32": "<f4", "F64": "<f8"}
_LENGTH_BYTES = 8
_MAPPINGS: list[weakref.ref[mmap.mmap]] = []

DAMAGE = (OSError, ValueError, LookupError, RecursionError, msgspec.DecodeError)
"""What a file that is not ours, or not whole, may raise."""


class _Tensor(msgspec.Struct):
    dtype: str
    shape: list[int]
    data_offsets: tuple[int, int]


def as_bytes(arrays: Mapping[str, Array]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(e) for name, e in arrays.items()})


def map_arrays(path: Path) -> dict[str, Array]:
    """The library's own reader copies each array. These must not be written to."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    _MAPPINGS.append(weakref.ref(data, _MAPPINGS.remove))
    start = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    if start > len(data):
        raise ValueError(f"{path.name} is cut short")
    tensors = msgspec.json.decode(data[_LENGTH_BYTES:start], type=dict[str, _Tensor])
    return {
        name: np.frombuffer(
            data, _TYPES[each.dtype], math.prod(each.shape), start + each.data_offsets[0]
        ).reshape(each.shape)
        for name, each in tensors.items()
    }


def release_pages() -> None:
    """Give back the memory of all that was read so far. What is used again is mapped again."""
    for each in list(_MAPPINGS) if hasattr(mmap, "MADV_DONTNEED") else ():
        if (data := each()) is not None:
            data.madvise(mmap.MADV_DONTNEED)

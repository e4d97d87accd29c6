"""Copies a simulation's objects with their arrays still sharing memory.

Kernels write through views, and a plain copy or pickle gives each view memory of its own.
"""

import io
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

_CACHE_LINE = 64


class _Memory:
    """The bytes under any number of views, restored at the same place in a cache line."""

    def __init__(self, content: bytes, misalignment: int) -> None:
        raw = np.empty(len(content) + _CACHE_LINE, np.uint8)
        start = (misalignment - raw.ctypes.data) % _CACHE_LINE
        self.bytes = raw[start : start + len(content)]
        self.bytes[:] = np.frombuffer(content, np.uint8)


def _view(memory: _Memory, offset: int, shape: Any, strides: Any, dtype: np.dtype, writeable: bool) -> np.ndarray:
    view: np.ndarray = np.ndarray(shape, dtype, memory.bytes, offset, strides)
    view.flags.writeable = writeable
    return view


class _Owner:
    """Stands for an array that owns its memory, and is unpickled as a _Memory."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __reduce__(self) -> Any:
        return _Memory, (
            pickle.PickleBuffer(self.array.ravel("K").view(np.uint8).data),
            self.array.ctypes.data % _CACHE_LINE,
        )


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, shared: Sequence[object]) -> None:
        super().__init__(stream, protocol=5)
        self._shared = {id(thing): i for i, thing in enumerate(shared)}
        self._owners: dict[int, _Owner] = {}

    def persistent_id(self, thing: object) -> int | None:
        return self._shared.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        if not isinstance(thing, np.ndarray) or not thing.size or thing.dtype.hasobject:
            return NotImplemented
        root = base = thing
        while (base := getattr(base, "base", None)) is not None:  # type: ignore[assignment]
            root = base if isinstance(base, np.ndarray) else root
        owner = self._owners.setdefault(id(root), _Owner(root))
        offset = thing.ctypes.data - root.ctypes.data
        return _view, (owner, offset, thing.shape, thing.strides, thing.dtype, thing.flags.writeable)


def freeze(thing: object, shared: Sequence[object] = ()) -> bytes:
    """`thing` as bytes for `thaw`. The `shared` objects are referred to, not copied."""
    _Pickler(stream := io.BytesIO(), shared).dump(thing)
    return stream.getvalue()


def thaw(content: bytes, shared: Sequence[object] = ()) -> Any:
    """Only for what `freeze` made in answer to the user's own `pickle` or `deepcopy`, never for a file."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return shared[number]

    return Unpickler(io.BytesIO(content)).load()


class Cloneable:
    """Gives a class `copy.deepcopy` and `pickle` through `freeze`."""

    def _unchanging(self) -> Sequence[object]:
        """What copies may share."""
        return ()

    def __getstate__(self) -> bytes:
        return freeze(vars(self))

    def __setstate__(self, content: bytes) -> None:
        vars(self).update(thaw(content))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        copy, shared = object.__new__(type(self)), self._unchanging()
        vars(copy).update(thaw(freeze(vars(self), shared), shared))
        return copy

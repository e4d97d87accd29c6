"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from core.kernel_cache import Locator

# Without numba's runtime there is no atomic reference count on each array passed between kernels.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "fastmath": {"contract"}}
# Wrap an argument in this, or numba compiles the callee again for each literal and each integer width.
integer: Callable[[Any], int] = np.int64  # type: ignore[assignment]
single: Callable[[Any], float] = np.float32  # type: ignore[assignment]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and cache it in the user's cache folder."""
    config: Any = numba.config
    previous, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, f"{Locator.__module__}.{Locator.__name__}"
    try:
        return cast(F, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))
    except RuntimeError:  # there is nowhere to write a cache
        return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_LOCATOR_CLASSES = previous


def specialised[F: Callable[..., Any]](function: F, *arguments: Any) -> F:
    """A kernel's code for arguments of just these types. It spares each call numba's slow look at named tuples."""
    return cast(F, cast(Any, function).compile(tuple(map(numba.typeof, arguments))))


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def record(floats: str = "", integers: str = "", flags: str = "", *nested: tuple[str, np.dtype]) -> np.dtype:
    groups = ((floats, "f8"), (integers, "i8"), (flags, "?"))
    return np.dtype([*nested, *((name, kind) for names, kind in groups for name in names.split())], align=True)

"""Where compiled kernels are kept, and how the executable brings its own."""

import contextlib
import hashlib
import os
import platform
import shutil
import tempfile
from pathlib import Path

import numba
import platformdirs
from llvmlite.binding import get_host_cpu_features
from numba.core.caching import UserWideCacheLocator

_ROOT = Path(__file__).parents[1]
SHIPPED = _ROOT / "kernels"  # only in the executable: a cache for each family of processors
_DRAWN_ON = ("compiling.py", "simd.py", "task.py", "people.py")  # these shape kernels, but define none
_AVX2 = "avx2 bmi bmi2 f16c fma lzcnt movbe"
_X86_FAMILIES = {"x86-64-v4": f"{_AVX2} avx512f avx512bw avx512cd avx512dq avx512vl", "x86-64-v3": _AVX2}


def fingerprint(root: Path) -> str:
    """Names the cache. numba notices an edit only in a kernel's own file, not in the files that it draws on."""
    digest = hashlib.sha256(numba.__version__.encode())
    for package in ("core", "robot", "simulator", "agents", "ensemble", "deploy"):
        for path in sorted((root / package).rglob("*.py")):
            source = path.read_bytes()
            if b"compiling import" in source or path.name in _DRAWN_ON:
                digest.update(source)
    return digest.hexdigest()[:12]


def families() -> list[str]:
    """LLVM's names for the families of processors whose code this one can run, fastest first."""
    if platform.machine() in ("aarch64", "arm64"):
        return ["generic"]
    features = get_host_cpu_features()
    return [family for family, needed in _X86_FAMILIES.items() if all(map(features.get, needed.split()))]


def targeting(family: str) -> dict[str, str]:
    """The environment variables that make numba compile for a family, and not for this very processor."""
    return {"NUMBA_CPU_NAME": family, "NUMBA_CPU_FEATURES": ""}


def open_cache(shipped: Path) -> Path:
    """The user's cache. It begins as a copy of the fastest one in `shipped` that this processor can run, if any."""
    home = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("QuorumNav", False))
    usable = [family for family in families() if (shipped / family).is_dir()] if shipped.is_dir() else []
    if usable and "NUMBA_CPU_NAME" not in os.environ:
        os.environ.update(targeting(usable[0]))
        numba.config.reload_config()
    target = os.environ.get("NUMBA_CPU_NAME", "native")
    cache = home / f"kernels-{fingerprint(_ROOT)}-{target}"
    if target in usable and not cache.exists():
        with contextlib.suppress(OSError):  # another process was first, or there is nowhere to write
            home.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                shutil.copytree(shipped / target, Path(scratch, "copy")).rename(cache)
    return cache


CACHE = open_cache(SHIPPED)


class Locator(UserWideCacheLocator):
    """Knows a kernel by its source's text and place in the project, so that a cache serves wherever the project is."""

    def get_cache_path(self) -> str:
        return str(CACHE / Path(self._py_file).relative_to(_ROOT).parent)

    def get_source_stamp(self) -> str:
        return hashlib.sha256(Path(self._py_file).read_bytes()).hexdigest()

"""`peers` on the default preset, with numba, NumPy and PyTorch held to AVX2, which is all that many laptops have."""

import os
import subprocess
import sys

from benchmarks.common import ROOT

HELD = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


def run() -> None:
    """The libraries read these as they load, so it takes a new process."""
    subprocess.run([sys.executable, "-m", "benchmarks.speed.peers"], env=os.environ | HELD, cwd=ROOT, check=True)

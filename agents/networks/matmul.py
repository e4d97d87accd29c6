"""The inner loop of a matrix product, and a dense layer's two big products built on it.

PyTorch's BLAS leaves AVX-512 unused on AMD processors, where this is twice as fast. Elsewhere
PyTorch's own is used.
"""

import llvmlite.binding
import numpy as np

from core.compiling import helper, kernel
from core.simd import WIDTH, Lanes, load, store

COLUMNS = 2 * WIDTH
BEATS_BLAS = llvmlite.binding.get_host_cpu_name().startswith("znver") and llvmlite.binding.get_host_cpu_features().get(
    "avx512f", False
)
Sums = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]
Rows = tuple[int, int, int, int]


@helper
def accumulate(
    sums: Sums, left: np.ndarray, rows: Rows, begin: int, end: int, right: np.ndarray, at: int, stride: int
) -> Sums:
    """Add four rows of `left` times 32 columns of `right`: eight sums in flight keep the multipliers busy."""
    a0, a1, b0, b1, c0, c1, d0, d1 = sums
    a, b, c, d = np.uint64(rows[0]), np.uint64(rows[1]), np.uint64(rows[2]), np.uint64(rows[3])
    for i in range(begin, end):
        w0, w1, j = load(right, at + i * stride), load(right, at + i * stride + WIDTH), np.uint64(i)
        a0, a1 = a0 + w0 * left[a, j], a1 + w1 * left[a, j]
        b0, b1 = b0 + w0 * left[b, j], b1 + w1 * left[b, j]
        c0, c1 = c0 + w0 * left[c, j], c1 + w1 * left[c, j]
        d0, d1 = d0 + w0 * left[d, j], d1 + w1 * left[d, j]
    return a0, a1, b0, b1, c0, c1, d0, d1


@kernel
def add_product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out += left @ right. `right` and `out` are C-contiguous, and a multiple of COLUMNS wide."""
    (height, depth), width = left.shape, right.shape[1]
    # Blocks that keep `right` in the nearest cache while `left` is read in the order that it is stored.
    tall, deep = (4, depth) if left.strides[1] == 4 else (512, 32)
    for top in range(0, height, tall):
        for begin in range(0, depth, deep):
            for row in range(top, min(top + tall, height), 4):
                rows = (row, min(row + 1, height - 1), min(row + 2, height - 1), min(row + 3, height - 1))
                for column in range(0, width, COLUMNS):
                    a, b, c, d = (
                        rows[0] * width + column,
                        rows[1] * width + column,
                        rows[2] * width + column,
                        rows[3] * width + column,
                    )
                    sums = (
                        load(out, a), load(out, a + WIDTH), load(out, b), load(out, b + WIDTH),
                        load(out, c), load(out, c + WIDTH), load(out, d), load(out, d + WIDTH),
                    )  # fmt: skip
                    sums = accumulate(sums, left, rows, begin, min(begin + deep, depth), right, column, width)
                    for i, at in enumerate((a, a + WIDTH, b, b + WIDTH, c, c + WIDTH, d, d + WIDTH)):
                        store(out, at, sums[i])

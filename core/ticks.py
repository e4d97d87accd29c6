"""Round numbers for scales and axes."""

import math


def round_length(most: float) -> float:
    """The largest 1, 2 or 5 times a power of ten that is at most `most`."""
    decade = 10.0 ** math.floor(math.log10(most))
    return max(step * decade for step in (1, 2, 5) if step * decade <= most or step == 1)


def round_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    """About `most` round values at most, which span `low` to `high`, and their labels. No two labels are alike."""
    if high - low <= 1e-4 * max(abs(low), abs(high), 1e-4):
        low, high = low - (margin := max(abs(low) / 10, 1e-3) if low else 1), high + margin
    step = round_length(2.5 * (high - low) / most)
    values = [i * step for i in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    largest = max(map(abs, values))
    unit, suffix = (1e6, "M") if largest >= 1e6 else (1e3, "k") if largest >= 1e4 else (1, "")
    decimals = max(-math.floor(math.log10(step / unit) + 1e-9), 0)
    return values, [f"{value / unit:.{decimals}f}{suffix}" if value else "0" for value in values]

"""How well a scanner works, from its scans."""

import math
from collections import Counter
from typing import Any

import numpy as np

from deploy.scans import RETURNED, Scan, kinds_of


class Health:
    def __init__(self) -> None:
        self._rows: list[tuple[float, float, int, int]] = []
        self._sent_as: Counter[str] = Counter()

    def add(self, scan: Scan, recorded_at: float) -> None:
        self._last, lost = scan, np.asarray(scan.ranges)[kinds_of(scan)[1] != RETURNED]
        self._rows.append((scan.stamp, recorded_at - scan.stamp, len(scan.ranges), len(lost)))
        is_number = np.isfinite(lost)
        self._sent_as.update(
            {
                "NaN": np.isnan(lost).sum(),
                "inf": np.isinf(lost).sum(),
                "0": (lost[is_number] < scan.range_max).sum(),
                "the maximum or more": (lost[is_number] >= scan.range_max).sum(),
            }
        )

    def summary(self) -> dict[str, Any]:
        """In Hz, seconds, degrees and metres. The delay is from a scan's stamp to its recording."""
        (stamps, delays, beams, lost), scan = np.array(self._rows).T, self._last
        gaps = np.diff(stamps)
        return {
            "rate": len(gaps) / float(np.ptp(stamps)) if np.ptp(stamps) else None,
            "longest_gap": float(gaps.max(initial=0)),
            "out_of_order": int((gaps <= 0).sum()),
            "delay": float(np.median(delays)),
            "beams": [int(beams.min()), int(beams.max())],
            "field_of_view": min(math.degrees(abs(scan.angle_increment) * (len(scan.ranges) - 1)), 360),
            "range": [scan.range_min, scan.range_max],
            "no_return": float(lost.sum() / max(beams.sum(), 1)),
            "no_return_as": [name for name, count in self._sent_as.most_common() if count],
            "empty_scans": int((lost == beams).sum()),
        }


def in_words(health: dict[str, Any]) -> list[str]:
    beams = " to ".join(map(str, dict.fromkeys(health["beams"])))
    lost = f", sent as {' or '.join(health['no_return_as'])}" * bool(health["no_return_as"])
    view, (_, reach), rate = health["field_of_view"], health["range"], health["rate"] or 0
    lines = [
        f"{beams} beams over {view:.0f}°, to {reach:.3g} m, at {rate:.1f} Hz.",
        f"{health['no_return']:.0%} of beams have no return{lost}.",
        f"The longest gap is {health['longest_gap']:.2f} s, and scans are {health['delay']:z.2f} s old when recorded.",
    ]
    lines += [f"Scans with no return at all: {health['empty_scans']}."] * bool(health["empty_scans"])
    return lines + [f"Scans out of order: {health['out_of_order']}."] * bool(health["out_of_order"])

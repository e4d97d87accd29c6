"""`python dev.py bench [NAME]...` runs the named benchmarks, or all the timed ones. Keep the machine otherwise idle."""

import importlib
import os
import sys

GROUPS = {
    "speed": (
        "stepping",
        "trigonometry",
        "peers",
        "avx2",
        "cores",
        "mppi",
        "evaluation",
        "maps",
        "startup",
        "window",
        "latency",
    ),
    "quality": (
        "scans",
        "learning",
        "drivers",
        "quorum",
        "barn",
        "robots",
        "crowds",
        "indoors",
        "navigator",
        "ros",
        "continuous",
        "reliability",
        "intervals",
        "thesis_a2c",
    ),
    "endurance": ("kills", "monkey", "soak", "executable", "installs", "bundle"),
}
MODULES = {name: f"benchmarks.{group}.{name}" for group, names in GROUPS.items() for name in names}

if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    if unknown := set(sys.argv[1:]) - set(MODULES):
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(MODULES)}.")
    from benchmarks.common import NoDataError

    for name in sys.argv[1:] or GROUPS["speed"]:
        print(f"\n## {name}", flush=True)
        try:
            importlib.import_module(MODULES[name]).run()
        except NoDataError as error:
            print(f"Skipped: {error}")

"""`python dev.py bench [NAME]...` runs the named benchmarks, or all the timed ones. Keep the machine otherwise idle."""

import importlib
import os
import sys

TIMED = ("scans", "stepping", "peers", "evaluation", "maps", "startup", "window")
LONG = ("learning", "drivers", "quorum", "kills", "monkey", "soak", "executable")

if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    if unknown := set(sys.argv[1:]) - {*TIMED, *LONG}:
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(TIMED + LONG)}.")
    from benchmarks.common import NoDataError

    for name in sys.argv[1:] or TIMED:
        print(f"\n## {name}", flush=True)
        try:
            importlib.import_module(f"benchmarks.{name}").run()
        except NoDataError as error:
            print(f"Skipped: {error}")

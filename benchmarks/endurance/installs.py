"""Installs the committed project from a wheel and from a git URL, and does the main job outside the checkout.

Each goes into a folder of its own, and borrows only its libraries from this environment.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import ROOT, scratch, show

JOB = ("--screenshot a.png", "train ppo --out mine --steps 300000", "evaluate mine --map office --json")


def pip(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments), "--no-deps"], check=True)


def success(site: Path, folder: Path) -> float:
    """Open the window, train an agent and evaluate it, all by the installed command."""
    folder.mkdir()
    environment = os.environ | {"PYTHONPATH": str(site), "QUORUMNAV_HOME": str(folder), "SDL_VIDEODRIVER": "dummy"}
    program = site / "bin" / "quorumnav"
    *_, printed = (subprocess.check_output([program, *line.split()], cwd=folder, env=environment) for line in JOB)
    assert (folder / "a.png").exists()
    return float(json.loads(printed)[0]["success"])


def run() -> None:
    with scratch() as folder:
        url, rows = f"git+{ROOT.as_uri()}", []
        pip("wheel", url, "--wheel-dir", folder)
        for name, source in (("wheel", *folder.glob("*.whl")), ("git URL", url)):
            pip("install", source, "--target", folder / f"{name} site")
            rows.append((name, 100 * success(folder / f"{name} site", folder / name)))
    show(("Installed from", "Success on office of an agent that it trained, %"), rows)

"""Builds the wheel with one name in it: the other packages move beneath `quorumnav`, and their imports follow."""

import re
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGES = (
    "agents",
    "assets",
    "cli",
    "core",
    "deploy",
    "desktop",
    "ensemble",
    "experiments",
    "maps",
    "robot",
    "simulator",
)
_ANY = "|".join(PACKAGES)
# `from robot.model import ...`, and Gymnasium's entry points, such as "simulator.gym.single:NavigateEnv".
REFERENCE = re.compile(rf'(^ *from (?=(?:{_ANY})[\w.]* import )|"(?=(?:{_ANY})\.[\w.]+:\w+"))', re.MULTILINE)


class OneName(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        for package in ("quorumnav", *PACKAGES) if version != "editable" else ():
            for path in Path(self.root, package).rglob("*"):
                if path.is_dir() or "__pycache__" in path.parts:
                    continue
                name = Path("" if package == "quorumnav" else "quorumnav") / path.relative_to(self.root)
                if path.suffix == ".py":
                    source, path = path.read_text("utf-8"), Path(self._scratch.name, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(REFERENCE.sub(r"\1quorumnav.", source), "utf-8")
                build_data["force_include"][str(path)] = name.as_posix()

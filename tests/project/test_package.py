"""The wheel, and the shape of the code."""

import graphlib
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import grimp

import quorumnav
from hatch_build import PACKAGES
from tests.project.test_docs import blocks

ROOT = Path(__file__).parents[2]


def test_the_wheel_has_one_name_and_steps_an_environment_among_a_users_own_packages(tmp_path):
    """The benchmark `installs` does the rest of the job with it, which takes minutes to compile."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"quorumnav"}
        wheel.extractall(tmp_path / "site")
    (work := tmp_path / "work").mkdir()
    for name in PACKAGES:
        own = work / f"{name}.py" if name == "assets" else work / name / "__init__.py"
        own.parent.mkdir(exist_ok=True)
        own.write_text("raise SystemExit('the user\\'s own package was imported')")
    every_module = (
        "import importlib, pkgutil, quorumnav\n"
        "[importlib.import_module(m.name) for m in pkgutil.walk_packages(quorumnav.__path__, 'quorumnav.')]\n"
    )
    assets = "quorumnav.load_driver('quorum'), quorumnav.make_plan('ppo', 'hard')"
    (work / "manual.py").write_text("\n".join([blocks("python.md", "python")[0], every_module, assets]), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = ["-c", "from quorumnav.cli.app import main; main()", "robot", "info", "jackal"]
    for arguments in (command, ["manual.py"]):
        subprocess.run([sys.executable, *arguments], cwd=work, env=environment, check=True)


def test_no_modules_import_each_other_even_for_types():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    graphlib.TopologicalSorter(
        {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    ).prepare()


def test_the_reference_has_every_public_name_and_reading():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    readings = vars(quorumnav.Readings(quorumnav.load_robot(), 1)).keys() - {"arrays", "percepts"}
    names = [*quorumnav.__all__, *quorumnav.Step.__annotations__, *(name for name in readings if name[0] != "_")]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []

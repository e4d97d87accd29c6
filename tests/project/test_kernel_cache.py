import shutil
from pathlib import Path

from core.compiling import fingerprint

ROOT = Path(__file__).parents[2]


def test_an_edit_to_any_compiled_code_renames_the_cache_and_other_edits_do_not(tmp_path):
    for package in ROOT.glob("*/__init__.py"):
        if package.parent.name not in ("tests", "benchmarks", "assets"):
            shutil.copytree(package.parent, tmp_path / package.parent.name, ignore=shutil.ignore_patterns("*.pyc"))

    def renames(path):
        before = fingerprint(tmp_path)
        path.write_bytes(path.read_bytes() + b"\n")
        return fingerprint(tmp_path) != before

    compiled = [path for path in tmp_path.rglob("*.py") if {b"@helper", b"@kernel"} & set(path.read_bytes().split())]
    assert tmp_path / "agents/classical/bug.py" in compiled
    assert [path for path in compiled if not renames(path)] == []
    assert renames(tmp_path / "simulator/records.py")
    assert not renames(tmp_path / "agents/algorithms/ppo.py")

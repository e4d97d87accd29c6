import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from core.kernel_cache import families, fingerprint, targeting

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


USE_A_KERNEL = """
import numpy as np
from core.randomness import fill_uniform
fill_uniform(np.arange(2), 0, out := np.empty(2))
print(sum(fill_uniform.stats.cache_hits.values()), *out)
"""


@pytest.mark.skipif(not families(), reason="the executable brings no kernels for this processor")
def test_kernels_compiled_elsewhere_for_the_processors_family_are_used_without_compiling(tmp_path):
    def use(project, cache, **variables):
        environment = os.environ | variables | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(project)}
        return subprocess.check_output([sys.executable, "-c", USE_A_KERNEL], cwd=project, env=environment).split()

    family, elsewhere = families()[-1], tmp_path / "installed"
    hits, *numbers = use(ROOT, tmp_path / "build", **targeting(family))
    assert hits == b"0"
    shutil.copytree(ROOT / "core", elsewhere / "core")
    shutil.copytree(*(tmp_path / "build").iterdir(), elsewhere / "kernels" / family)
    (elsewhere / "kernels" / "another-family").mkdir()
    assert use(elsewhere, tmp_path / "user") == [b"1", *numbers]

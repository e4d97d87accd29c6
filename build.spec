"""PyInstaller's recipe for dist/QuorumNav. Run it with `python dev.py build`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)
from core.kernel_cache import SHIPPED, families, targeting

OWN = ("core", "robot", "simulator", "agents", "ensemble", "deploy", "experiments", "desktop", "cli", "quorumnav")
# Headers, tests, tools and fonts that come with the libraries and are never used.
UNUSED = re.compile(
    r"torch/(include/|test/|share/|bin/(?!torch_shm_manager))|torch/lib/\w*(test|jitbackend|backend_with)"
    r"|matplotlib/mpl-data/(sample_data|fonts/(afm|pdfcorefonts))|pygame/(docs|examples|tests)|onnx/backend/test"
)
# Between them these compile every kernel that watching, training and comparing use.
REHEARSAL = (
    "--screenshot a.png",
    "train ppo --steps 100000 --out run",
    "evaluate dwa bug planner --map open_room --episodes 1",
    "evaluate frontier explorer-ppo --map open_room --episodes 1 --task explore",
)


def compile_kernels(family):
    """Returns their cache, which spares the executable's first launch the compiling."""
    scratch = Path(workpath, "kernels", family).resolve()
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    apart = {"NUMBA_CACHE_DIR": str(scratch), "QUORUMNAV_HOME": str(scratch / "home"), "SDL_VIDEODRIVER": "dummy"}
    for command in REHEARSAL:
        arguments = [sys.executable, Path(SPECPATH, "main.py"), *command.split()]
        subprocess.run(arguments, cwd=scratch, env=os.environ | apart | targeting(family), check=True, stdout=subprocess.DEVNULL)
    return str(*scratch.glob("kernels-*"))


kernels = [(compile_kernels(family), f"{SHIPPED.name}/{family}") for family in families()]
analysis = Analysis(
    ["main.py"],
    datas=[("assets", "assets"), ("maps", "maps"), ("LICENSE", "."), *kernels, *collect_data_files("optuna.storages", include_py_files=True)],
    hiddenimports=[*(name for package in (*OWN, "rosbags", "cyclonedds") for name in collect_submodules(package)), "onnx", "onnxscript", "optuna", "tensorboardX"],
    excludes=["tkinter", "ray", "stable_baselines3", "irsim", "mujoco", "pytorch_mppi", "onnxruntime", "pytest", "mypy", "IPython", "imageio", "triton", "OpenGL"],
    noarchive=True,  # modules that are zipped one by one would make the archive far larger
    # numba caches a kernel by its source file, and onnxscript reads its own, so those must be real files.
    module_collection_mode=dict.fromkeys(("core", "robot", "simulator", "agents", "ensemble", "deploy", "onnxscript"), "py"),
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
)
binaries, datas = (
    [entry for entry in entries if not UNUSED.match(entry[0].replace("\\", "/")) and "__pycache__" not in entry[0]]
    for entries in (analysis.binaries, analysis.datas)
)
# On Windows only a console program can print. It hides the console that a double-click makes for it.
console = {"console": True, "hide_console": "hide-early"} if sys.platform == "win32" else {"console": False}
executable = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="QuorumNav", icon="assets/icon.png", **console)
folder = COLLECT(executable, binaries, datas, name="QuorumNav")
if sys.platform == "linux" and shutil.which("strip"):  # only the largest: stripping breaks the libraries that wheels patch
    for pattern in ("torch/lib/libtorch_*.so", "llvmlite/binding/*.so", "libpython*"):
        for library in Path(DISTPATH, "QuorumNav", "_internal").glob(pattern):
            subprocess.run(["strip", "--strip-unneeded", library], check=True)
if sys.platform == "darwin":
    BUNDLE(folder, name="QuorumNav.app", icon="assets/icon.png", bundle_identifier="org.quorumnav.app")

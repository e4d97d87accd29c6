"""Runs QuorumNav from a checkout: `python dev.py run [ARGS]`, `test [ARGS]`, `bench [ARGS]` or `build`.

It makes `.venv` and installs the pinned dependencies there: once, and again when they change or break.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PYTHONS = ((3, 14), (3, 15))
MACHINES = {"linux": ("x86_64", "aarch64"), "win32": ("AMD64",), "darwin": ("arm64",)}
WHEELS = (
    "QuorumNav's libraries have wheels for 64-bit Python 3.14 and 3.15, on Linux with glibc 2.28 or later (x86-64 or "
    "ARM), Windows (x86-64) and macOS 14 or later (Apple silicon)."
)
CPU_TORCH = "https://download.pytorch.org/whl/cpu"
COMPILE = "from desktop.warm_up import warm_up; warm_up(lambda share: None)"


def ask(*arguments: str) -> str:
    """What the environment's Python prints, or nothing if it fails."""
    try:
        return subprocess.run([PYTHON, *arguments], capture_output=True, text=True, errors="replace", check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ""


def is_sound() -> bool:
    """Whether the environment runs, is of this Python's version, and has its own pip."""
    probe = "import sys, pip; assert sys.prefix != sys.base_prefix; print(sys.version_info[:2], sys.platform)"
    return ask("-I", "-c", probe).strip() == f"{sys.version_info[:2]} {sys.platform}"


def packages() -> "set[str]":  # quoted, so that an old Python gets as far as the message below
    pattern = "Lib/site-packages/*/__init__.py" if os.name == "nt" else "lib/*/site-packages/*/__init__.py"
    return {path.parent.name for path in VENV.glob(pattern)}


def make_environment() -> None:
    if VENV.is_symlink() or VENV.is_file():
        VENV.unlink()
    try:
        venv.create(VENV, with_pip=True, clear=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Cannot make {VENV}: {error}. On Debian and Ubuntu, install python3-venv.")


def pip_install(*arguments: str) -> None:
    if subprocess.call([PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *arguments], stdout=sys.stderr):
        sys.exit(f"The installation failed; pip's messages are above. {WHEELS}")


def install(group: str) -> None:
    """Install requirements/GROUP.txt, unless that very list has been installed and is all still there."""
    if group == "test" and (wanted := (ROOT / ".python-version").read_text().strip()) != "{}.{}".format(
        *sys.version_info
    ):
        sys.exit(f"Run this with Python {wanted}: ONNX Runtime and Ray, which the tests use, have no later wheels.")
    lists = "".join(path.read_text("utf-8") for path in sorted((ROOT / "requirements").glob("*.txt")))
    digest, stamp = hashlib.sha256(lists.encode()).hexdigest(), VENV / f"installed-{group}"
    noted = stamp.read_text().split() if stamp.exists() else []
    if not (is_sound() and set(noted[1:]) <= packages()):
        if os.path.lexists(VENV):
            print(f"{VENV} is broken or was made by another Python, so it is made again.", file=sys.stderr)
        make_environment()
    elif noted[:1] == [digest]:
        return
    print(f"Installing the {group} dependencies into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    has_own_sources = re.search(r"\.((extra-)?index-url|find-links|no-index)=", ask("-m", "pip", "config", "list"))
    if sys.platform == "linux" and not has_own_sources:  # PyPI's build brings gigabytes of CUDA
        pip_install("--no-deps", "--index-url", CPU_TORCH, *re.findall(r"^torch==\S+", lists, re.MULTILINE))
    pip_install("-r", str(ROOT / "requirements" / f"{group}.txt"))
    for other in VENV.glob("installed-*"):  # an upgrade may have removed a package that they list
        other.write_text(" ".join([*other.read_text().split()[:1], *sorted(packages())]))
    stamp.write_text(" ".join([digest, *sorted(packages())]))


def call(*arguments: str, folder: Path | None = ROOT) -> None:
    """Run the environment's Python, and stop if it fails."""
    process = subprocess.Popen([PYTHON, *arguments], cwd=folder)
    while True:
        try:
            if status := process.wait():
                sys.exit(status)
            return
        except KeyboardInterrupt:  # the child has had the signal too, and may be saving
            continue


def run(arguments: "list[str]") -> None:
    install("run")
    if os.name != "nt":  # become the app, so that signals reach it
        os.execv(PYTHON, [str(PYTHON), str(ROOT / "main.py"), *arguments])
    call(str(ROOT / "main.py"), *arguments, folder=None)


def test(arguments: "list[str]") -> None:
    install("test")
    if not arguments:
        # Compiling meanwhile also spares each of pytest's workers from compiling the same kernels.
        with subprocess.Popen([PYTHON, "-c", COMPILE], cwd=ROOT):
            call("-m", "ruff", "check", ".")
            call("-m", "ruff", "format", "--check", "--quiet", ".")
            call("-m", "mypy")
            call("-c", "from importlinter.cli import lint_imports_command as lint; lint()", "--no-cache")
    call("-m", "pytest", *(arguments or ["-n", "2", "--dist", "worksteal"]))


def bench(arguments: "list[str]") -> None:
    install("test")
    call("-m", "benchmarks", *arguments)


def build(arguments: "list[str]") -> None:
    install("build")
    call("-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *arguments, "build.spec")
    folder = "QuorumNav.app" if sys.platform == "darwin" else "QuorumNav"
    print("Packing the archive.", file=sys.stderr)
    print(
        shutil.make_archive(
            str(ROOT / "dist" / f"QuorumNav-{sys.platform}"),
            "zip" if os.name == "nt" else "xztar",
            ROOT / "dist",
            folder,
        )
    )


if __name__ == "__main__":
    commands = {command.__name__: command for command in (run, test, bench, build)}
    if not (PYTHONS[0] <= sys.version_info[:2] <= PYTHONS[1] and platform.machine() in MACHINES.get(sys.platform, ())):
        sys.exit(f"This is Python {platform.python_version()} on {platform.system()} {platform.machine()}. {WHEELS}")
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    commands[sys.argv[1]](sys.argv[2:])

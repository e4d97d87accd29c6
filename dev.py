"""Runs QuorumNav from a checkout: `python dev.py run [ARGS]`, `test [ARGS]`, `bench [ARGS]` or `build`.

It makes `.venv` and installs the pinned dependencies there, once and again when they change.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(group: str) -> None:
    """Install requirements/GROUP.txt, unless that very list has been installed."""
    lists = sorted((ROOT / "requirements").glob("*.txt"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in lists)).hexdigest()
    stamp = VENV / f"installed-{group}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing the {group} dependencies into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, clear=True)
    command: list[str | Path] = [
        PYTHON,
        "-m",
        "pip",
        "install",
        "--disable-pip-version-check",
        "-r",
        ROOT / "requirements" / f"{group}.txt",
    ]
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit("The installation failed; pip's messages are above.")
    stamp.write_text(digest)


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


def run(arguments: list[str]) -> None:
    install("run")
    if os.name != "nt":  # become the app, so that signals reach it
        os.execv(PYTHON, [str(PYTHON), str(ROOT / "main.py"), *arguments])
    call(str(ROOT / "main.py"), *arguments, folder=None)


def test(arguments: list[str]) -> None:
    install("test")
    if not arguments:
        call("-m", "ruff", "check", ".")
        call("-m", "ruff", "format", "--check", "--quiet", ".")
        call("-m", "mypy")
        call("-c", "from importlinter.cli import lint_imports_command as lint; lint()", "--no-cache")
    call("-m", "pytest", *(arguments or ["-n", "2"]))


def bench(arguments: list[str]) -> None:
    install("test")
    call("-m", "benchmarks", *arguments)


def build(arguments: list[str]) -> None:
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
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("QuorumNav needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    commands[sys.argv[1]](sys.argv[2:])

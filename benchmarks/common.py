"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import quorumnav  # noqa: F401 (registers the environments)
from experiments.reports.tables import plain_table

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, str(ROOT / "main.py")]
ROBLEARN = ("square", "room", "test", "four_rooms", "diff_forms", "roblab")
WILLOW = "ros/willow/willow-2010-02-18-0.10.yaml"


class NoDataError(Exception):
    pass


def data(name: str) -> str:
    """A file among the real maps, which QUORUMNAV_DATA locates. docs/performance.md says where they come from."""
    path = Path(os.environ.get("QUORUMNAV_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        raise NoDataError(f"{path} is missing. Set QUORUMNAV_DATA to the folder of real maps.")
    return str(path)


def roblearn(name: str) -> str:
    return data(f"roblearn/{name}.world")


def rate(work: Callable[[], object], items: int = 1, seconds: float = 0.25) -> float:
    """Items a second: the median of three spells, after one call to warm up."""
    work()
    rates = []
    for _ in range(3):
        began, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < seconds:
            work()
            calls += 1
        rates.append(calls * items / elapsed)
    return float(np.median(rates))


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def measured(command: Sequence[object], **options: Any) -> tuple[float, float, int]:
    """A command's seconds, peak memory in MB and exit status."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    peak = 0.0
    while process.poll() is None:  # a child's own rusage would include this process's size at the fork
        peak = max(peak, memory(process.pid, "VmHWM"))
        time.sleep(0.01)
    return time.perf_counter() - began, peak, process.returncode


def memory(pid: int | str = "self", field: str = "VmRSS") -> float:
    """MB, from Linux's /proc."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1000 for line in lines if line.startswith(field)), 0.0)


def show(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    def written(cell: object) -> str:
        return (f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}") if isinstance(cell, float) else str(cell)

    print("", *plain_table([list(header), *([written(cell) for cell in row] for row in rows)]), sep="\n", flush=True)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def virtual_screen() -> Iterator[tuple[dict[str, str], Callable[[], bool]]]:
    """Starts Xvfb. Gives an environment with that display and an empty user folder, and a test for anything on show."""
    with scratch() as folder:
        command = [
            "Xvfb",
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1920x1080x24",
            "-fbdir",
            str(folder),
            "-nocursor",
            "-noreset",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            assert server.stdout
            display = ":" + server.stdout.readline().strip()
            pixels = np.memmap(folder / "Xvfb_screen0", np.uint8, "r")[-1080 * 1920 * 4 :].reshape(1080, 1920, 4)
            try:
                yield (
                    os.environ | {"DISPLAY": display, "QUORUMNAV_HOME": str(folder / "home")},
                    lambda: bool(pixels[540, 960, :3].any()),
                )
            finally:
                server.terminate()


def first_frame(command: Sequence[str], environment: dict[str, str], lit: Callable[[], bool], **options: Any) -> float:
    """Seconds from starting a command until its window has something in it."""
    while lit():
        time.sleep(0.01)
    began = time.perf_counter()
    with subprocess.Popen(command, env=environment, **options) as process:
        while not lit():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
        return time.perf_counter() - began

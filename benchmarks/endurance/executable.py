"""Unpacks the archive that `python dev.py build` made, and uses it with a clean environment and home. Linux only."""

import json
import shutil
import subprocess
import time

from benchmarks.common import ROOT, NoDataError, data, first_frame, measured, scratch, show, virtual_screen
from tests.support.ros_robot import driven, running

ARCHIVE = ROOT / "dist" / "QuorumNav-linux.tar.xz"


def run() -> None:
    if not ARCHIVE.exists():
        raise NoDataError("run `python dev.py build` first.")
    bag = data("bags/neato_ros1.bag")
    with scratch() as folder, virtual_screen() as (screen, lit):
        subprocess.run(["tar", "-xf", ARCHIVE, "-C", folder], check=True)
        (home := folder / "home").mkdir()
        program, environment = (
            str(folder / "QuorumNav" / "QuorumNav"),
            {"DISPLAY": screen["DISPLAY"], "HOME": str(home)},
        )
        clean = {"env": environment, "cwd": home}
        before = sorted((folder / "QuorumNav").rglob("*"))
        rows = [
            ("archive, MB", ARCHIVE.stat().st_size / 1e6),
            ("first frame, s", first_frame([program], environment, lit, cwd=home)),
        ]
        for when in ("first ever", "warm"):
            seconds, _, status = measured([program, "--screenshot", "a.png"], **clean)
            assert status == 0
            rows.append((f"drives and takes a screenshot, {when}, s", seconds))
        with running(program, **clean) as app:  # train by keyboard, then close the window in mid-run
            time.sleep(seconds + 2)  # until it has loaded
            subprocess.run(
                ["xdotool", "mousemove", "960", "540", "key", "--delay", "300", "2", "Return"], check=True, env=screen
            )
            curves = home / ".local/share/QuorumNav/runs/my-ppo/curves.csv"
            deadline = time.monotonic() + 120
            while not (curves.exists() and len(curves.read_text().splitlines()) > 12):
                assert app.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            app.terminate()
            app.wait(60)
        results = json.loads(
            subprocess.check_output(
                [program, "evaluate", "my-ppo", "--map", "office", "--json", "--report", "report"], **clean
            )
        )
        rows.append(("success on office of an agent trained in its window, %", 100 * results[0]["success"]))
        subprocess.run([program, "--walkers", "10", "--screenshot", "people.png"], check=True, **clean)
        replayed = json.loads(subprocess.check_output([program, "replay", bag, "--json"], **clean))
        rows.append(("scans of a ROS recording replayed", replayed["scans"]))
        with driven(2, folder, program=("env", f"HOME={home}", program)) as (robot, _):
            rows.append(("drives the MuJoCo stand-in to a goal over ROS 2", "yes" if robot.reaches(3, 0, 0) else "no"))
        shutil.copy(ROOT / "examples" / "convolution.py", home)
        for command in (
            "export quorum --out onnx",
            "train ppo --plugin convolution.py --out own --seconds 1",
            "train acktr --out acktr --seconds 1",
            "tune a2c --out tuned --trials 1 --steps 2000",
        ):
            subprocess.run([program, *command.split()], check=True, **clean)
        assert sorted((folder / "QuorumNav").rglob("*")) == before  # it writes nothing beside itself
    show(("The executable", ""), rows)

"""Kills a run fifty times, half of them in the middle of a save, and loads and resumes it after each."""

import random
import subprocess
import time

from agents.agent import load_agent
from agents.training.storage import load_checkpoint
from benchmarks.common import COMMAND, scratch

KILLS = 50


def run() -> None:
    rng, steps, torn = random.Random(0), [0], 0
    with scratch() as folder:
        out = folder / "run"
        (folder / "often.toml").write_text("generated_maps = 20\nvalidation_episodes = 8\nvalidations = 1000\n")
        command = [*COMMAND, "train", "ppo", "--out", str(out)]
        for kill in range(KILLS):
            plan = out / "run.toml"
            stamp = plan.stat().st_mtime_ns if kill else None
            with subprocess.Popen(
                [*command, *(["--resume"] if kill else ["--config", str(folder / "often.toml"), "--seconds", "60"])]
            ) as process:
                while (
                    not (out / "agent.toml").exists() or plan.stat().st_mtime_ns == stamp
                ):  # it rewrites its plan as it starts training
                    assert process.poll() is None
                    time.sleep(0.005)
                time.sleep(rng.uniform(0, 0.6))
                while kill % 2 and not any(out.glob(".*.partial")):
                    assert process.poll() is None
                process.kill()
            torn += any(out.glob(".*.partial"))
            load_agent(out)
            steps.append(load_checkpoint(out)[1].steps)
            assert steps[-1] >= steps[-2]
        subprocess.run([*command, "--resume", "--steps", str(steps[-1] + 20_000)], check=True)
    print(f"All {KILLS} kills left a run that loaded and resumed; {torn} of them cut a write short.")

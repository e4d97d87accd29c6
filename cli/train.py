"""quorumnav train"""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from cli.options import Device, Faults, People, Plugins, RayAddress, RobotName, Scale
from cli.progress import progress_bar

if TYPE_CHECKING:
    from agents.training.plan import Plan
    from agents.training.run import Run, Snapshot


def train(
    algorithm: Annotated[str, Argument(metavar="ALGO", help="a2c, ppo, acktr, dqn, nes or brs.")],
    out: Annotated[Path, Option(help="The folder for the run and its best agent.")],
    preset: Annotated[str | None, Option(help="default, hard, any, explore or thesis.")] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings that override the preset's.")] = None,
    maps: Annotated[
        list[str] | None, Option("--map", help="Train on this map or folder, not on generated maps. Repeatable.")
    ] = None,
    robot: RobotName = None,
    scale: Scale = None,
    walkers: Annotated[int | None, Option(help="How many people walk about.  [default: the preset's]")] = None,
    people: People = None,
    faults: Faults = None,
    start_from: Annotated[str | None, Option("--from", help="Begin with this agent's weights.")] = None,
    seconds: Annotated[float | None, Option(help="Train this long in all, not counting start-up.")] = None,
    steps: Annotated[
        int | None, Option(min=1, help="Train for this many steps in all. The result is reproducible.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Decides every random draw.  [default: 0]")] = None,
    seeds: Annotated[
        int | None, Option(min=1, max=1000, help="Train this many seeds, from --seed on, using every core.")
    ] = None,
    ray: RayAddress = None,
    continuous: Annotated[bool, Option("--continuous", help="Give any speed and turn rate. Not for dqn.")] = False,
    recurrent: Annotated[bool, Option("--recurrent", help="Give ppo or a2c a memory: a GRU.")] = False,
    device: Device = "cpu",
    threads: Annotated[int, Option(min=1, max=256, help="Cores for one run, to step its robots and to learn.")] = 1,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Also write TensorBoard logs.")] = False,
    resume: Annotated[bool, Option("--resume", help="Carry on with the run in --out.")] = False,
    plugins: Plugins = None,
) -> None:
    """Train an agent. Ctrl+C stops and saves it."""
    from agents.method import seeds_in
    from agents.training.opening import is_done, open_run
    from core.errors import UserError
    from core.plugins import loaded_parts

    if seconds is not None and steps is not None:
        raise UserError("give --seconds or --steps, not both.")
    if seconds is not None and not 0 < seconds < 1e9:
        raise UserError(f"--seconds must be a number above 0, not {seconds}.")
    choices: dict[str, Any] = {
        "config": config,
        "maps": maps or None,
        "robot": robot,
        "seed": seed,
        "seconds": seconds,
        "steps": steps,
        "continuous": continuous or None,
        "recurrent": recurrent,
    }
    hazards = {"walkers": walkers, "people": people, "faults": faults and [fault.lower() for fault in faults]}
    choices |= {"scale": scale, "rules": {name: value for name, value in hazards.items() if value is not None} or None}
    if seeds:
        from experiments.seeds import plan_seeds

        if tensorboard:
            raise UserError("--tensorboard follows one run. For several seeds, use `quorumnav plot`.")
        plans = plan_seeds(algorithm, out, seeds, resume, preset=preset, start_from=start_from, **choices)
        _train_seeds(plans, ray, threads, device)
        return
    if ray or (resume and seeds_in(out)):
        raise UserError(f"{'--ray shares out seeds' if ray else f'{out} is a folder of seeds'}, so give --seeds N too.")
    run = open_run(algorithm, out, preset, start_from, resume, loaded_parts(), **choices)
    if is_done(run):
        print(f"{out} has already trained for {run.snapshot.seconds:.0f} s and {run.snapshot.steps:,} steps. "
              "Give a larger --seconds or --steps to carry on.")  # fmt: skip
        return
    _report(_train_with_progress(run, threads, device, tensorboard), out)


def _train_seeds(plans: dict[Path, Plan], ray: str | None, threads: int, device: str) -> None:
    from experiments.reports.tables import plain_table
    from experiments.seeds import train_seeds
    from experiments.workers import open_workers

    with open_workers(ray) as workers, progress_bar("seeds") as show:
        endings = train_seeds(plans, workers, threads, device, show)
    table = [["Seed", "State", "Steps", "Seconds", "Validation success"]]
    for plan, end in zip(plans.values(), endings, strict=True):
        success = "" if end.success is None else f"{end.success:.1%}"
        table.append([str(plan.seed), end.state, f"{end.steps:,}", f"{end.seconds:.1f}", success])
    print(*plain_table(table), f"Saved in {next(iter(plans)).parent}.", sep="\n")
    for remark in dict.fromkeys(remark for end in endings for remark in end.remarks):
        print(remark, file=sys.stderr)
    if any(end.state == "diverged" for end in endings):
        raise Exit(1)


def _train_with_progress(run: Run, threads: int, device: str, tensorboard: bool) -> Snapshot:
    from agents.training.tensorboard import tensorboard_log

    logs = [tensorboard_log(run.folder / "tensorboard")] if tensorboard else []
    told: list[str] = []
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: run.stop())
    with progress_bar(run.plan.algorithm) as show:

        def watch(now: Snapshot) -> None:
            for notice in now.notices[len(told) :]:
                print(notice, file=sys.stderr)
                told.append(notice)
            show(
                now.share,
                f"success {now.latest('success') or 0:.0%}, {now.steps_per_second:,.0f} steps/s, "
                f"{now.seconds_left:.0f} s left",
            )
            for log in logs:
                log(now)

        return run.train(threads, watch, device)


def _report(end: Snapshot, out: Path) -> None:
    success = end.agent.record.get("validation_success") if end.agent else None
    best = "" if success is None else f" The best agent reaches {success:.1%} of its validation goals."
    print(f"{end.state.capitalize()} after {end.steps:,} steps in {end.seconds:.1f} s.{best} Saved in {out}.")
    if end.warning:
        print(end.warning, file=sys.stderr)
    if end.state == "diverged":
        raise Exit(1)

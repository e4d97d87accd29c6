"""quorumnav reproduce"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli.options import Device, Force, RayAddress, typed_command
from cli.progress import progress_bar


def reproduce(
    study: Annotated[str, Argument(help="thesis or evolution.")],
    out: Annotated[Path, Option(help="The folder for the runs and the report. Repeat the command to resume.")],
    quick: Annotated[bool, Option("--quick", help="A short form that only checks the machinery.")] = False,
    maps: Annotated[Path | None, Option(help="For the thesis: the folder of RobLearn's maps.")] = None,
    seeds: Annotated[int | None, Option(min=1, max=1000, help="[default: 1 for the thesis, 30 for evolution]")] = None,
    steps: Annotated[int | None, Option(min=1, help="For the thesis: train each agent this long instead.")] = None,
    device: Device = "cpu",
    ray: RayAddress = None,
    force: Force = False,
) -> None:
    """Repeat a paper's experiment, and write a report."""
    from core.errors import UserError, suggest
    from core.files import refuse_existing
    from experiments.reports.pages import PAGE, TABLE
    from experiments.reports.tables import plain_table
    from experiments.studies import evolution, thesis
    from experiments.workers import open_workers

    study = study.lower()
    if study not in ("thesis", "evolution"):
        raise UserError(f"no study named '{study}'. {suggest(study, ['thesis', 'evolution'])}")
    if study == "evolution" and (maps or steps or (seeds or 3) < 3):
        raise UserError("the evolution study has maps and a length of its own, and needs at least 3 seeds.")
    for name in (PAGE, TABLE):  # a resumed thesis study may rewrite its own report
        refuse_existing(out / name, force or (study == "thesis" and (out / "seed-0").is_dir()))
    with open_workers(ray) as workers, progress_bar(study) as show:
        if study == "thesis":
            sections = thesis.reproduce(out, workers, maps, seeds or 1, quick, show, steps, device, typed_command())
        else:
            sections = evolution.reproduce(
                out, workers, seeds or (5 if quick else evolution.SEEDS), quick, show, typed_command()
            )
    for section in sections:
        print(f"\n{section.heading}", *(plain_table(section.table) if section.table else ()), *section.points, sep="\n")
    print(f"\nThe report is {out / PAGE}.")

"""quorumnav plot"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli.options import Force

METRIC_HELP = "success, collision, reward, loss, entropy or validation_success. Repeatable.  [default: success, reward]"


def plot(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="A run's folder, or a folder of seeds.")],
    out: Annotated[Path, Option(metavar="FIGURE", help="A .pdf, .svg or .png file.")],
    metrics: Annotated[list[str] | None, Option("--metric", help=METRIC_HELP)] = None,
    against: Annotated[str, Option(help="steps or seconds.")] = "steps",
    force: Force = False,
) -> None:
    """Draw learning curves, with a 95% band over each method's seeds."""
    from core.errors import UserError
    from core.files import refuse_existing, write_atomically
    from core.names import distinct_labels, printable
    from experiments.reports.curves import curves_figure, load_curves
    from experiments.reports.figures import FORMATS, rendered

    if (form := out.suffix.lower().removeprefix(".")) not in FORMATS:
        raise UserError(f"{out}: a figure's name must end in .pdf, .svg or .png.")
    refuse_existing(out, force)
    folders = list(dict.fromkeys(run.expanduser().resolve() for run in runs))
    names = distinct_labels([printable(folder.name) for folder in folders], [*map(str, folders)])
    methods = {name: load_curves(folder) for name, folder in zip(names, folders, strict=True)}
    figure = curves_figure(methods, [metric.lower() for metric in metrics or ("success", "reward")], against.lower())
    write_atomically(out, rendered(figure, form))
    print(f"Saved {out}.")

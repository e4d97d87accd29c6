"""Gathers the commands, and turns a user's mistake into one line and exit status 2."""

import multiprocessing
import os
import sys

import typer

from cli import evaluate, export, maps, reproduce, select, train, tune, window

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(window.window)
for command in (train.train, evaluate.evaluate, select.select, reproduce.reproduce, tune.tune, export.export):
    app.command()(command)
app.add_typer(maps.app, name="map")


def main() -> None:
    multiprocessing.freeze_support()
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # The matrices here are small: more threads only fight the window and each other.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        sys.exit(app(prog_name="quorumnav", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        from simulator.errors import UserError

        is_usage = hasattr(error, "format_message")
        if not (is_usage or isinstance(error, UserError)):
            raise
        message = error.format_message() if is_usage else str(error)  # type: ignore[attr-defined]
        print("error:", " ".join(message.split("\n")), file=sys.stderr)
        sys.exit(2)

"""Gathers the commands, and turns a user's mistake into one line and exit status 2."""

import io
import multiprocessing
import os
import sys

import typer

from cli import benchmark, drive, evaluate, export, maps, plot, replay, reproduce, robots, select, train, tune, window

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(window.window)
for command in (train.train, evaluate.evaluate, select.select, reproduce.reproduce, tune.tune, export.export):
    app.command()(command)
app.command()(plot.plot)
app.command()(replay.replay)
app.command()(drive.drive)
app.add_typer(maps.app, name="map")
app.add_typer(robots.app, name="robot")
app.add_typer(benchmark.app, name="benchmark")


def main() -> None:
    multiprocessing.freeze_support()
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # The matrices here are small: more threads only fight the window and each other.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that the console's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        sys.exit(app(prog_name="quorumnav", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except Exception as error:
        from core.names import printable

        if (message := _explanation(error)) is None:
            raise
        print("error:", printable(" ".join(message.split("\n"))), file=sys.stderr)
        if isinstance(error, OSError) and not error.filename:
            sys.stdout = None  # or Python would fail again as it flushed the output on leaving
        sys.exit(2)


def _explanation(error: Exception) -> str | None:
    """What to tell the user, or None if the error is the program's own fault."""
    from core.errors import UserError
    from core.plugins import explain

    if hasattr(error, "format_message"):  # a mistake in the arguments
        return str(error.format_message())
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'cannot write the output'}: {error.strerror}."
    if isinstance(error, MemoryError):
        return "there is not enough memory for these settings. Use fewer robots, or a smaller map or network."
    return str(error) if isinstance(error, UserError) else explain(error)

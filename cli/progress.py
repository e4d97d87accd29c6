"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Gives a function that takes the share done and, if there are any, some words."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    columns = (TextColumn(title), BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, refresh_per_second=4, transient=True, disable=not console.is_terminal
    ) as progress:
        bar = progress.add_task("", total=1)
        yield lambda share, words="": progress.update(bar, completed=share, description=words)

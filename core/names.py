"""What a typed name means, and how to label things whose names are alike."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from core.errors import UserError

BUNDLED = "bundled:"  # in front of a name, it means QuorumNav's own, whatever files are about


def split_bundled(name: str) -> tuple[bool, str]:
    """Whether a name insists on the bundled thing, and the name itself."""
    insists = name.lower().startswith(BUNDLED)
    return insists, name[len(BUNDLED) :] if insists else name


def refuse_ambiguous(name: str, bundled: bool, paths: Sequence[Path]) -> None:
    """Stop if `name` could be more than one thing, and say how to name each."""
    distinct = list({path.resolve(): path for path in paths}.values())
    if bundled + len(distinct) > 1:
        ways = [f"{BUNDLED}{name.lower()} for the one that comes with QuorumNav"] * bundled
        ways += [f"{spelled(path)} for the {'folder' if path.is_dir() else 'file'}" for path in distinct]
        raise UserError(
            f"'{name}' could be {'two' if len(ways) == 2 else 'several'} things. Write {', or '.join(ways)}."
        )


def spelled(path: Path) -> str:
    """A path in a form that cannot be taken for a name."""
    return str(path) if path.is_absolute() or path.parts[:1] == ("..",) else f"./{path.as_posix()}"


def relative_to(folder: Path, path: Path) -> str:
    """The way from `folder` to `path`, which holds when both are moved together."""
    try:
        return spelled(Path(Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()))
    except ValueError:  # another Windows drive
        return str(path.resolve())


def printable(name: str) -> str:
    """A file's name may hold bytes that are no text. They become question marks."""
    return name.encode(errors="replace").decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def distinct_labels(names: Sequence[str], sources: Sequence[str]) -> list[str]:
    """`names`, with each that occurs twice replaced by as much of its source's path as tells it apart."""
    labels, paths = list(names), [PurePath(printable(source)).parts for source in sources]
    for depth in range(1, max(map(len, paths), default=0) + 1):
        counts = Counter(labels)
        labels = [
            PurePath(*parts[-depth:]).as_posix() if counts[label] > 1 and parts else label
            for label, parts in zip(labels, paths, strict=True)
        ]
    seen: Counter[str] = Counter()
    for i, label in enumerate(labels):
        seen[label] += 1
        labels[i] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return labels

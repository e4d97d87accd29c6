"""The user's own code: loading a file of it, finding what an agent needs in it, and saying where it went wrong.

Nothing here runs a file unless the user has named it.
"""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from core.errors import UserError, blame
from core.files import read_bytes
from core.settings import Settings

LOADED: dict[Path, ModuleType] = {}


class Parts(NamedTuple):
    """What a user may put in the place of QuorumNav's own."""

    network: Callable[..., Any] | None = None
    reward: Callable[..., Any] | None = None
    observation: Callable[..., Any] | None = None


STOCK = Parts()


class Need(Settings, frozen=True, kw_only=True):
    """One part, as a run or an agent records it."""

    name: str
    file: str  # without its folder
    digest: str  # of its source, by which it is known in a renamed file


class Needs(Settings, frozen=True, kw_only=True, omit_defaults=True):
    network: Need | None = None
    reward: Need | None = None
    observation: Need | None = None


def run_file(path: Path) -> ModuleType:
    """Run a Python file. It can import the files beside it."""
    with blame(path):
        if path.suffix.lower() != ".py":
            raise UserError("a plug-in is a Python file, whose name ends in .py.")
        path = path.expanduser().resolve()
        source = read_bytes(path)
    module = LOADED[path] = ModuleType(f"plugin_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path += [str(path.parent)] * (str(path.parent) not in sys.path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        message = explain(error)
        del LOADED[path]
        raise UserError(message or f"{path.name}: {error}") from error
    return module


def explain(error: BaseException) -> str | None:
    """One line on an error that came from inside a plug-in, if it did."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in LOADED]
    if not frames:
        return None
    last, words = frames[-1], str(error).partition("\n")[0]
    return f"{Path(last.filename).name}, line {last.lineno}, in {last.name}: {type(error).__name__}: {words}"


def defined_in(module: ModuleType) -> dict[str, Any]:
    """A plug-in's own public classes and functions, by name."""
    own = {name: thing for name, thing in vars(module).items() if getattr(thing, "__module__", "") == module.__name__}
    return {name: thing for name, thing in own.items() if callable(thing) and not name.startswith("_")}


def parts_of(module: ModuleType) -> Parts:
    """What a plug-in calls `network`, `reward` and `observation`. Its only nn.Module needs no such name."""
    found = {role: vars(module).get(role) for role in Parts._fields}
    own, torch = defined_in(module), sys.modules.get("torch")
    likely = {role: [name for name in own if role in name.lower()] for role in Parts._fields}
    likely["network"] = [
        n for n, kind in own.items() if torch and isinstance(kind, type) and issubclass(kind, torch.nn.Module)
    ]
    if len(likely["network"]) == 1:
        found["network"] = found["network"] or own[likely["network"][0]]
    for role, part in found.items():
        if (part is not None and not callable(part)) or (role not in vars(module) and not part and likely[role]):
            hint = f"Add `{role} = {[*likely[role], 'NAME'][0]}`, or `{role} = None` for QuorumNav's own."
            raise UserError(f"{Path(str(module.__file__)).name}: it does not say which is its {role}. {hint}")
    return Parts(**found)


def name_of(part: Any) -> str:
    part = getattr(part, "func", part)  # a partial's
    return str(getattr(part, "__name__", type(part).__name__))


def need_of(part: Any) -> Need:
    code = getattr(part, "func", part)
    code = code if inspect.isclass(code) or inspect.isroutine(code) else type(code)
    try:
        file, source = Path(inspect.getfile(code)).name, inspect.getsource(code)
    except OSError, TypeError:  # typed at a prompt
        file = source = ""
    return Need(name=name_of(part), file=file, digest=hashlib.sha256(source.encode()).hexdigest()[:12] * bool(source))


def needs_of(parts: Parts) -> Needs | None:
    return Needs(**{role: need_of(part) for role, part in parts._asdict().items() if part}) if any(parts) else None


def part_names(needs: Needs | None) -> dict[str, str]:
    return {role: need.name for role in Parts._fields if (need := getattr(needs, role, None))}


def find_parts(needs: Needs | None, given: Parts, who: str) -> Parts:
    """Each part that is needed: the one `given`, or else from the plug-ins that the user has named."""
    found = {}
    for role in Parts._fields:
        if (need := getattr(needs, role, None)) is None:
            if getattr(given, role):
                raise UserError(f"{who} was not trained with a {role} of your own, so it cannot take one.")
            continue
        things = [getattr(module, name, None) for module in reversed(LOADED.values()) for name in (role, need.name)]
        offers = [(need_of(thing), thing) for thing in things if callable(thing) and name_of(thing) == need.name]
        fitting = [thing for offer, thing in offers if offer.digest == need.digest or not need.file]
        fitting += [thing for offer, thing in offers if offer.file == need.file]
        if not (getattr(given, role) or fitting):
            raise UserError(
                f"{who} needs the {role} '{need.name}' from {need.file or 'your own code'}. If you trust that, name "
                f"it with --plugin {need.file or 'FILE.py'}, or in Python pass {role}={need.name}."
            )
        found[role] = getattr(given, role) or fitting[0]
    return Parts(**found)


def check_output(
    who: str, what: str, values: Any, shape: tuple[int, ...], active: np.ndarray | None = None
) -> np.ndarray:
    """`values` as float32, if they have this shape and the `active` rows are finite."""
    try:
        array = np.asarray(values, np.float32)
    except TypeError, ValueError, RuntimeError:
        raise UserError(f"{who} must return {what} as an array of numbers, not {type(values).__name__}.") from None
    if array.shape != shape:
        got = "nothing" if values is None else f"{what} of shape {array.shape}"
        raise UserError(f"{who} returned {got}. Return the shape {shape}, with a row for each robot.")
    if not (finite := np.isfinite(array)).all() and not finite[... if active is None else active].all():
        raise UserError(f"{who} returned NaN or infinity in its {what}. Look for a division by 0, or the log of 0.")
    return array


def loaded_parts() -> Parts:
    """Those of every plug-in that has been named, to train with."""
    found = [{role: part for role, part in parts_of(module)._asdict().items() if part} for module in LOADED.values()]
    roles = [role for parts in found for role in parts]
    if LOADED and not roles:
        raise UserError("the plug-in has nothing to train with. Define `network`, `reward` or `observation` in it.")
    for role in set(roles):
        if roles.count(role) > 1:
            raise UserError(f"two plug-ins have a {role}. Name only one of them.")
    return Parts(**{role: part for parts in found for role, part in parts.items()})

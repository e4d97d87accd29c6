"""A robot, its maps, the rules and the observation: what a preset says about the simulator."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from assets import ASSETS
from core.errors import UserError, suggest
from core.names import BUNDLED
from core.settings import Settings, convert, merge, read_toml
from robot.model import DEFAULT_ROBOT, Robot, load_robot
from robot.perception.observations.encoder import Observation
from simulator.rules import Rules
from simulator.worlds.formats import MapSource, built_in_first
from simulator.worlds.generators.suites import suite_layouts
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import layouts_of, load_map_sets

PRESETS = {path.stem: path for path in sorted((ASSETS / "presets").glob("*.toml"))}


class Scenario(Settings, frozen=True, kw_only=True):
    """Without `maps`, episodes run on `generated_maps` generated ones."""

    robot: str | Robot = DEFAULT_ROBOT
    maps: tuple[str, ...] = ()
    scale: Annotated[float, Meta(ge=0)] = 0.0  # metres a pixel or unit, for maps that have none of their own
    generated_maps: Annotated[int, Meta(ge=1, le=20_000)] = 350
    rules: Rules = Rules()
    observation: Observation = Observation()

    def layouts(self, maps: Sequence[MapSource] = ()) -> tuple[Layout, ...]:
        """The given maps, or else the scenario's own."""
        girth = load_robot(self.robot).girth
        if maps or self.maps:
            return layouts_of(load_map_sets(maps or self.maps, girth, self.scale or None))
        return suite_layouts("mixed", "training", girth, self.generated_maps)


def read_preset(name: str) -> dict[str, Any]:
    if name.lower() not in PRESETS:
        raise UserError(f"no preset named '{name}'. {suggest(name, PRESETS)}")
    table = read_toml(PRESETS[name.lower()])
    robot = {"robot": BUNDLED + table["robot"]} if "robot" in table else {}
    return table | robot | {"maps": [*map(built_in_first, table.get("maps", ()))]}


def load_scenario(preset: str = "default", **changes: Any) -> Scenario:
    """A preset's scenario. `changes` are its settings, or those of its rules, by name."""
    table = {key: value for key, value in read_preset(preset).items() if key in Scenario.__struct_fields__}
    rules = {key: changes.pop(key) for key in list(changes) if key not in Scenario.__struct_fields__}
    return convert(merge(merge(table, changes), {"rules": rules}), Scenario)

"""The Train screen's form: what to train, on what, and for how long."""

from functools import cache
from types import ModuleType
from typing import Any

import msgspec

from agents.agent import AgentDriver
from agents.training.glossary import GROUPS, HELP, changes_for, settings_of
from agents.training.plan import ALGORITHMS, Plan, change_plan, make_plan, plan_from
from core.errors import UserError
from core.plugins import LOADED, needs_of, parts_of
from core.settings import names_at
from desktop.library import Library
from desktop.scene import Scene, can_drive
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, chips, following, scrolling, text_field
from desktop.widgets.menu import menu, toggled
from desktop.widgets.settings import as_text, as_value, edit_settings
from desktop.widgets.ui import Ui
from robot.driver import Driver
from robot.model import Robot, load_robot
from simulator.scenario import PRESETS
from simulator.worlds.formats import built_in_first

ALGORITHM_TIPS = {
    "a2c": "Advantage actor-critic: one step on each short rollout.",
    "ppo": "Proximal policy optimisation: reuses each rollout, in cautious steps. A good first choice.",
    "acktr": "Actor-critic along the natural gradient, within a trust region.",
    "dqn": "Learns each action's value from replayed experience.",
    "nes": "Natural evolution strategies: no gradients, only ranked trials.",
    "brs": "Basic random search over a linear policy.",
}
PRESET_TIP = (
    "default learns quickest; hard is for buildings and crowds; any drives any robot; explore has no goal; "
    "thesis is Orellana's experiment."
)
SCRATCH, WATCHED, NO_PLUGIN = "scratch", "the one on show", "none"
COST = "rules.collision_cost"


class TrainForm:
    """A preset's plan, with the user's `edits` to its settings, as they were typed.

    Attributes:
        maps: their sources.
        robot: WATCHED, a name from the library, or the robot of a run that was cloned.
    """

    def __init__(self, library: Library, scene: Scene) -> None:
        self.library, self._scene = library, scene
        self.algorithm, self.preset, self.start_from, self.seeds = "ppo", "default", SCRATCH, 1
        self.robot: str | Robot = WATCHED
        self.maps: list[str] = []
        self.edits: dict[str, str] = {}
        self.plugin, self._plugins_seen = NO_PLUGIN, 0
        self._filled_for: object = None
        self._fill()

    def _robot(self) -> Robot | None:
        """None leaves it to the thesis's preset, or to the agent to start from, if that suits only its own robot."""
        if isinstance(self.robot, Robot):
            return self.robot
        if self.robot != WATCHED:
            return load_robot(self.library.robots().get(self.robot, self.robot))
        is_bound = self.start_from != SCRATCH and not self.library.driver(self.start_from).any_robot
        return None if self.preset == "thesis" or is_bound else self._scene.drive.robot

    def _fill(self) -> None:
        """Work out the usual settings for what is chosen. A robot with a real drive has others."""
        wanted = (self.algorithm, self.preset, self.start_from, self.robot, self._scene.drive.robot)
        if wanted == self._filled_for:
            return
        self._filled_for = wanted
        try:
            robot = msgspec.to_builtins(self._robot())
            if self.start_from == SCRATCH:
                self.base = make_plan(self.algorithm, self.preset, robot=robot)
            else:
                self.base = plan_from(self.library.source_of(self.start_from), self.algorithm, robot=robot)
        except UserError:
            self.start_from, self.robot = SCRATCH, WATCHED
            raise
        self.usual = settings_of(self.base)

    def choose(self, algorithm: str) -> None:
        if algorithm != self.algorithm:
            self.edits = {path: text for path, text in self.edits.items() if not path.startswith("learner.")}
        self.algorithm = algorithm

    def _text(self, path: str) -> str:
        return self.edits.get(path, as_text(self.usual[path]))

    def set(self, values: dict[str, Any]) -> None:
        self._fill()
        for path, value in values.items():
            self.edits[path] = as_text(value)
            if self.edits[path] == as_text(self.usual[path]):
                del self.edits[path]

    def clone(self, plan: Plan) -> None:
        """Fill the form so that it makes this plan again."""
        parents = {self.library.source_of(name): name for name in self.library.runs}
        self.algorithm, self.preset, self.robot, self.seeds = plan.algorithm, "default", load_robot(plan.robot), 1
        self._filled_for = None
        self.maps, self.edits, self.plugin = list(plan.maps), {}, NO_PLUGIN
        self.start_from = parents.get(plan.start_from, plan.start_from) or SCRATCH
        self.set(settings_of(plan))
        self.edits = {path: text for path, text in self.edits.items() if not path.startswith("people.")}
        rules = {
            name: getattr(plan.rules, name) for name in ("people", "time_limit", "max_steps", "prior_map", "recording")
        }
        unlisted = msgspec.to_builtins({"plugin": plan.plugin, "scale": plan.scale, "rules": rules})
        self.base = change_plan(self.base, **unlisted)
        self.usual = settings_of(self.base)

    def draw(self, ui: Ui, side: Box) -> None:
        library = self.library
        self._fill()
        algorithm = chips(ui, side.cut_top(ROW - 2, 5), ALGORITHMS, self.algorithm, ALGORITHM_TIPS)
        if algorithm := algorithm or (following(ALGORITHMS, self.algorithm) if ui.key("A", "Next algorithm") else None):
            self.choose(algorithm)
        tip = "Generated maps make an agent that drives anywhere. Tick maps of your own to specialise it."
        labels = [library.map_label(source) for source in self.maps]

        def maps() -> dict[str, list[str]]:
            return library.map_groups() | {"Others": labels}

        if name := menu(ui, side.cut_top(ROW, 5), "Maps", ", ".join(labels) or "generated", maps, "M", tip, labels):
            self.maps = toggled(self.maps, self.maps[labels.index(name)] if name in labels else library.maps()[name])
        costs = ("0", "1", "4", "10", "30", "100")
        if cost := menu(ui, side.cut_top(ROW, 5), "Cost of a collision", self._text(COST), costs, "C", HELP[COST]):
            self.set({COST: float(cost)})
        left, right = side.cut_top(ROW, 5).grid(2, gap=5)
        if (seconds := text_field(ui, left, "Time (s)", self._text("seconds"), "T", HELP["seconds"])) != self._text(
            "seconds"
        ):
            self.edits["seconds"] = seconds
            self.set({"steps": 0})
        tip = "Train several seeds. Compare then judges the method, and not one lucky agent."
        self.seeds = int(menu(ui, right, "Seeds", str(self.seeds), ("1", "3", "5"), tip=tip) or self.seeds)
        if files := [path.name for path, module in list(LOADED.items()) if _trains(module)]:
            if len(files) > self._plugins_seen:  # one that has just been loaded is probably wanted
                self.plugin, self._plugins_seen = files[-1], len(files)
            tip = "Train with this file's network, reward and observation. Drop another .py file on the window."
            self.plugin = (
                menu(ui, side.cut_top(ROW, 5), "Plug-in", self.plugin, [NO_PLUGIN, *files], "U", tip) or self.plugin
            )

    def draw_all(self, ui: Ui, box: Box) -> None:
        """Every setting, with its help."""
        preset, robot, start = box.cut_top(ROW, 10).grid(3)
        if name := menu(ui, preset, "Preset", self.preset, list(PRESETS), "P", PRESET_TIP):
            self.preset, self.edits = name, {}
        shown = self.robot if isinstance(self.robot, str) else self.robot.name
        robots = {"": [WATCHED]} | self.library.robot_groups()
        self.robot = menu(ui, robot, "Robot", shown, robots, "B", "Its size, actions and lidar.") or self.robot
        tip = "Begin with random weights, or with those of an agent."
        self.start_from = menu(ui, start, "Start from", self.start_from, self._parents, "F", tip) or self.start_from
        with scrolling(ui, box, "settings") as column:
            for title, helps in GROUPS.items():
                ui.heading(column, title)
                edit_settings(ui, column, helps, self.usual, self.edits, self._choices)

    def _parents(self) -> dict[str, list[str]]:
        critic = getattr(self.base.learner, "critic", "shared" if self.algorithm == "dqn" else "none")

        def suits(driver: Driver) -> bool:
            if not isinstance(driver, AgentDriver):
                return False
            network, robot = driver.agent.card.network, load_robot(self.base.robot)
            fits = network.critic == critic or (network.critic != "none" and hasattr(self.base.learner, "critic"))
            return fits and (self.robot == WATCHED or can_drive(driver, robot, driver.agent.card.task))

        return {"": [SCRATCH]} | self.library.drivers(suits)

    def _choices(self, path: str) -> list[str]:
        return names_at(Plan, path.replace("learner", self.algorithm))

    def plan(self) -> Plan:
        self._fill()
        values = {
            path: as_value(path, text, self.usual[path]) for path, text in self.edits.items() if path in self.usual
        }
        budget = {name: values.get(name, self.usual[name]) for name in ("seconds", "steps")}
        if not any(budget.values()):
            raise UserError("Time must be above 0.")
        if len(scales := set(filter(None, map(self.library.scale_of, self.maps)))) > 1 or (
            scales and len(self.maps) > 1
        ):
            raise UserError(
                "a picture's scale applies to the whole run. Train on it alone, or save it from the Editor first."
            )
        changes = changes_for(self.base, values | budget)
        changes |= {"maps": [*map(built_in_first, self.maps)] or None, "scale": min(scales, default=None)}
        for module in (module for path, module in LOADED.items() if path.name == self.plugin):
            changes["plugin"] = msgspec.to_builtins(needs_of(parts_of(module)))
        return change_plan(self.base, **changes)


@cache
def _trains(module: ModuleType) -> bool:
    """Whether a plug-in has parts to train with. One that is unclear about them says so when it is used."""
    try:
        return any(parts_of(module))
    except UserError:
        return True

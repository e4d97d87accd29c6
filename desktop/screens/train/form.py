"""The Train screen's form: what to train, on what, and for how long."""

from functools import cache
from types import ModuleType
from typing import Any

import msgspec

from agents.agent import bundled_agents
from agents.training.plan import ALGORITHMS, USUAL_SECONDS, Plan, make_plan, plan_from
from core.errors import UserError
from core.plugins import LOADED, needs_of, parts_of
from desktop.library import Library
from desktop.scene import Scene
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, chips, following, text_field, toggle
from desktop.widgets.menu import menu, toggled
from desktop.widgets.numbers import typed_number
from desktop.widgets.ui import Ui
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
SCRATCH, WATCHED, NO_PLUGIN = "scratch", "the one on show", "none"


class TrainForm:
    def __init__(self, library: Library, scene: Scene) -> None:
        self._scene = scene
        self.library, self._bundled = library, list(bundled_agents())
        self.preset, self.robot, self.start_from, self.seed = "default", WATCHED, SCRATCH, "0"
        self.maps: list[str] = []
        self.continuous, self.recurrent, self.seeds = False, False, 1
        self.plugin, self._plugins_seen = NO_PLUGIN, 0
        self._choose("ppo")

    def _choose(self, algorithm: str) -> None:
        """Fill the fields with the preset's values for an algorithm."""
        settings = make_plan(algorithm, self.preset, robot=self._robot()).learner
        self._filled_for = self.robot, self._scene.drive.robot
        self.algorithm, self.seconds = algorithm, f"{USUAL_SECONDS[algorithm]:g}"
        self.rate, self.hidden = f"{settings.learning_rate:g}", " ".join(map(str, settings.hidden))

    def _robot(self) -> Any:
        """None leaves it to the thesis's preset, or to the agent to start from, if that suits only its own robot."""
        if self.robot != WATCHED:
            return self.library.robots().get(self.robot)
        is_bound = self.start_from != SCRATCH and not self.library.driver(self.start_from).any_robot
        return None if self.preset == "thesis" or is_bound else msgspec.to_builtins(self._scene.drive.robot)

    def draw(self, ui: Ui, side: Box) -> None:
        library = self.library
        if self._filled_for != (self.robot, self._scene.drive.robot):  # a real drive has other defaults
            seconds = self.seconds
            self._choose(self.algorithm)
            self.seconds = seconds
        ui.key_cap(ui.heading(side, "Algorithm"), "A")
        algorithm = chips(ui, side.cut_top(ROW - 2), ALGORITHMS, self.algorithm, ALGORITHM_TIPS)
        if algorithm := algorithm or (following(ALGORITHMS, self.algorithm) if ui.key("A", "Next algorithm") else None):
            self._choose(algorithm)
        tip = "Generated maps make an agent that drives anywhere. Tick maps of your own to specialise it."
        if name := menu(
            ui,
            side.cut_top(ROW),
            "Maps",
            ", ".join(self.maps) or "generated",
            lambda: list(library.maps()),
            "M",
            tip,
            self.maps,
        ):
            self.maps = toggled(self.maps, name)
        tip = (
            "default learns quickest; hard is for buildings and crowds; any drives any robot; explore has no goal; "
            "thesis is Orellana's experiment."
        )
        if preset := menu(ui, side.cut_top(ROW), "Preset", self.preset, list(PRESETS), "P", tip):
            self.preset = preset
            self._choose(self.algorithm)
        robots = [WATCHED, *library.robots()]
        self.robot = (
            menu(ui, side.cut_top(ROW), "Robot", self.robot, robots, "B", "Its size, actions and lidar.") or self.robot
        )
        tip = "Begin with random weights, or with those of an agent."
        starts = [SCRATCH, *self._bundled, *(name for name, run in library.runs.items() if run.snapshot.agent)]
        self.start_from = (
            menu(ui, side.cut_top(ROW), "Start from", self.start_from, starts, "F", tip) or self.start_from
        )
        if files := [path.name for path, module in list(LOADED.items()) if self._trains(module)]:
            if len(files) > self._plugins_seen:  # one that has just been loaded is probably wanted
                self.plugin, self._plugins_seen = files[-1], len(files)
            tip = "Train with this file's network, reward and observation. Drop another .py file on the window."
            self.plugin = (
                menu(ui, side.cut_top(ROW), "Plug-in", self.plugin, [NO_PLUGIN, *files], "U", tip) or self.plugin
            )
        left, right = side.cut_top(ROW).grid(2)
        self.seconds = text_field(ui, left, "Seconds", self.seconds, "T", "How long to train.")
        self.seed = text_field(ui, right, "Seed", self.seed, "K", "Another seed makes another agent.")
        left, right = side.cut_top(ROW).grid(2)
        self.rate = text_field(ui, left, "Rate", self.rate, "R", "The learning rate. Too high a rate diverges.")
        self.hidden = text_field(ui, right, "Layers", self.hidden, "L", "The width of each hidden layer.")
        left, right = side.cut_top(ROW).grid(2)
        self.continuous = toggle(ui, left, "Continuous", self.continuous, tip="Any speed and turn rate. Not for dqn.")
        self.recurrent = toggle(ui, right, "Memory", self.recurrent, tip="A recurrent network, for ppo and a2c.")
        tip = "Train several seeds. Compare then judges the method, and not one lucky agent."
        self.seeds = int(menu(ui, side.cut_top(ROW), "Seeds", str(self.seeds), ("1", "3", "5"), tip=tip) or self.seeds)

    @staticmethod
    @cache
    def _trains(module: ModuleType) -> bool:
        """Whether a plug-in has parts to train with. One that is unclear about them says so when it is used."""
        try:
            return any(parts_of(module))
        except UserError:
            return True

    def plan(self) -> Plan:
        if not (seconds := typed_number("Seconds", self.seconds)):
            raise UserError("Seconds must be above 0.")
        learner = {
            "learning_rate": typed_number("Rate", self.rate),
            "hidden": [
                int(typed_number("Layers", width, whole=True)) for width in self.hidden.replace(",", " ").split()
            ],
        }
        known = self.library.maps()
        maps = [known[name] for name in self.maps if name in known]
        if len(scales := set(filter(None, map(self.library.scale_of, maps)))) > 1 or (scales and len(maps) > 1):
            raise UserError(
                "a picture's scale applies to the whole run. Train on it alone, or save it from the Editor first."
            )
        changes: dict[str, Any] = {
            "preset": self.preset,
            "maps": [*map(built_in_first, maps)] or None,
            "scale": min(scales, default=None),
            "robot": self._robot(),
            "seconds": seconds,
            "continuous": self.continuous,
            "recurrent": self.recurrent,
            "seed": int(typed_number("Seed", self.seed, whole=True)),
            self.algorithm: learner,
        }
        for module in (module for path, module in LOADED.items() if path.name == self.plugin):
            changes["plugin"] = msgspec.to_builtins(needs_of(parts_of(module)))
        if self.start_from == SCRATCH:
            return make_plan(self.algorithm, **changes)
        del changes["preset"]
        return plan_from(self.library.source_of(self.start_from), self.algorithm, **changes)

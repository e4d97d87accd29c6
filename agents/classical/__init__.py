"""Drivers that learn nothing. Each chooses where to head, and all but `dwa` leave the wheels to its scoring."""

from agents.classical.bug import TangentBug
from agents.classical.planner import Planner
from agents.classical.steering import Steering
from agents.classical.targets import DynamicWindow, FrontierExplorer, Mapper

CLASSICAL: dict[str, type[Steering]] = {
    kind.name: kind for kind in (DynamicWindow, TangentBug, Mapper, FrontierExplorer, Planner)
}

"""Drivers that learn nothing. Each chooses where to head, and all but `dwa` leave the wheels to its scoring."""

from agents.classical.bug import TangentBug
from agents.classical.drivers import DynamicWindow, FrontierExplorer, Mapper
from agents.classical.planner import Planner
from agents.classical.steering import Steering

CLASSICAL: dict[str, type[Steering]] = {
    kind.name: kind for kind in (DynamicWindow, TangentBug, Mapper, FrontierExplorer, Planner)
}

"""Drivers that learn nothing. `mppi` samples plans. The others choose where to head, and steer as `dwa` does."""

from agents.classical.bug import TangentBug
from agents.classical.drivers import DynamicWindow, FrontierExplorer, Mapper
from agents.classical.mppi import MPPI
from agents.classical.planner import Planner
from agents.classical.steering import Classical

CLASSICAL: dict[str, type[Classical]] = {
    kind.name: kind for kind in (DynamicWindow, TangentBug, Mapper, MPPI, FrontierExplorer, Planner)
}

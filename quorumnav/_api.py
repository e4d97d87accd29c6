"""Where each public name comes from."""

from agents.agent import AgentDriver
from agents.training.gymnasium_driver import GymnasiumDriver
from agents.training.plan import Plan, make_plan
from agents.training.run import Run, Snapshot
from agents.training.shortcut import train
from core.errors import UserError
from core.task import Outcome
from deploy.export import export
from deploy.navigator import Command, Navigator
from deploy.odometry import Odometry
from deploy.scans import Scan
from ensemble.catalogue import load_driver, load_plugin
from ensemble.ensemble import Ensemble
from ensemble.rules import Poll, rule
from ensemble.saving import save_ensemble
from experiments.comparison import Comparison
from experiments.evaluation import Result, evaluate
from robot.driver import ContinuousDriver, Driver
from robot.model import Robot, load_robot
from robot.prior_map import PriorMap
from robot.readings import Readings
from simulator.own_reward import Step
from simulator.prior_maps import load_prior_map
from simulator.worlds.formats import load_map
from simulator.worlds.world import Region, World

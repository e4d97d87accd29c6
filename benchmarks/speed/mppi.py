"""One decision of `mppi` beside pytorch-mppi, with the same route, obstacles, people, samples, horizon and costs.

Both are handed the robot's perception. The peer checks for contact once a step, which is less work than ours does.
"""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from pytorch_mppi import MPPI_Batched
from scipy.stats import spearmanr
from torch import Tensor

from agents.classical import mppi
from benchmarks.common import WILLOW, data, rate, show
from ensemble.catalogue import load_driver
from robot import clearance
from robot.driver import choose
from robot.model import load_robot
from robot.motion import after_latency
from robot.perception.people import forecast
from robot.perception.people.tracks import People
from robot.perception.surroundings import ALL, Surroundings
from robot.readings import Readings
from simulator.packing import PackedWorlds
from simulator.rules import Rules
from simulator.simulation import Simulation
from simulator.worlds.map_sets import load_map_sets

ROBOT = load_robot("kobuki")


@cache
def _compiled(helper: Any) -> Any:
    """A kernel's helper, such that Python can call it."""
    return numba.njit(helper.py_func)


class Problem:
    """What N robots know, as tensors. A state is x, y, heading, speed, turn rate, metres along, contact and cost."""

    def __init__(self, driver: Any, readings: Readings) -> None:
        self.scales, self.weights, self.stride, *_ = driver._arguments
        memory, tracks = readings.perceive(Surroundings).memory, readings.perceive(People).tracks
        walls, crowds, starts, seconds = [], [], [], self.stride * mppi.STEPS
        for i, reading in enumerate(readings.status):
            people, discs, points = forecast.new_scratch()
            reach, near = self.scales.top_speed * seconds, (memory.points[i, ALL], memory.counts[i, ALL])
            count = _compiled(forecast.forecast_people)(tracks[i], reading, seconds, reach, forecast.Doubt(), people)
            kept = _compiled(forecast.walls_without)(people, count, *near, 0.0, discs, points)
            walls.append(torch.tensor(points[:, : max(kept, 1)].T + clearance.FAR * (not kept)))
            crowds.append(torch.tensor(people[:, :count].T))
            starts.append([*_compiled(after_latency)(reading, readings.commands[i], self.scales.dynamics), 0, 0, 0])
        pad = torch.nn.utils.rnn.pad_sequence
        self.walls, self.people = pad(walls, True, clearance.FAR), pad(crowds, True)[:, None].unbind(-1)
        self.route, self.starts = torch.tensor(driver._routes.values)[:, None].unbind(2), torch.tensor(starts)

    def _along_route(self, metres: Tensor) -> list[Tensor]:
        """x, y and the speed limit."""
        x, y, along, limit = (row.expand(*metres.shape, -1) for row in self.route)
        i = (along <= metres[..., None]).sum(-1, keepdim=True).clamp(1, along.shape[-1] - 1)
        share = (metres[..., None] - along.gather(-1, i - 1)) / (along.gather(-1, i) - along.gather(-1, i - 1) + 1e-9)
        rows = ((x, share), (y, share), (limit, share.clamp(0, 1)))
        return [row.gather(-1, i - 1).lerp(row.gather(-1, i), part)[..., 0] for row, part in rows]

    def _project(self, x: Tensor, y: Tensor, within: Tensor) -> tuple[Tensor, Tensor]:
        xs, ys, along, _ = self.route
        ex, ey, dx, dy = xs.diff(), ys.diff(), x[..., None] - xs[..., :-1], y[..., None] - ys[..., :-1]
        share = (dx * ex + dy * ey) / (ex * ex + ey * ey + 1e-9)
        share = torch.cat([share[..., :1].clamp(max=1), share[..., 1:].clamp(0, 1)], -1)
        off = ((dx - ex * share) ** 2 + (dy - ey * share) ** 2).where(along[..., :-1] <= within[..., None], math.inf)
        least, i = off.min(-1, keepdim=True)
        return (along[..., :-1] + share * ex.hypot(ey)).gather(-1, i)[..., 0], least[..., 0].sqrt()

    def _peril(self, x: Tensor, y: Tensor, by_x: Tensor, by_y: Tensor, begins: Any, seconds: float) -> Tensor:
        px, py, vx, vy, radius, blur, spread, stray, belief = self.people
        dx, dy = px + vx * begins - x[..., None], py + vy * begins - y[..., None]
        ux, uy, doubt = vx * seconds - by_x[..., None], vy * seconds - by_y[..., None], forecast.Doubt()
        share = (-(dx * ux + dy * uy) / (ux * ux + uy * uy + 1e-9)).clamp(0.3, 1)
        sigma, contact = blur + stray + spread * (begins + seconds / 2) + 1e-9, radius + self.scales.body.radius
        gap = ((dx + ux * share).hypot(dy + uy * share) - contact) / sigma
        bell = (1 + (gap + 0.5).relu() ** 2 * doubt.tail) ** -3
        return ((bell + (-gap).relu() * doubt.depth) * contact / (contact + sigma) * belief).sum(-1)

    def step(self, states: Tensor, commands: Tensor, step: int) -> Tensor:
        scales, weights, stride, dynamics = self.scales, self.weights, self.stride, self.scales.dynamics
        x, y, heading, speed, turn_rate, along, hit, _ = states.reshape(len(self.starts), -1, 8).unbind(-1)
        wanted, wanted_turn = commands.reshape(len(self.starts), -1, 2).unbind(-1)

        def ramp(value: Tensor, target: Tensor, limit: float) -> tuple[Tensor, Tensor]:
            change = (target - value).clamp(-limit * stride, limit * stride)
            return (value + change) * stride - change * change.abs() / (2 * limit), value + change

        length, speed = ramp(speed, wanted, dynamics.acceleration)
        turn, turn_rate = ramp(turn_rate, wanted_turn, dynamics.turn_acceleration)
        by_x, by_y = length * (heading + turn / 2).cos(), length * (heading + turn / 2).sin()
        gap = torch.cdist(torch.stack([x + by_x, y + by_y], -1), self.walls).amin(-1) - scales.body.radius
        hit = hit.maximum((gap < scales.margin).float())
        by_x, by_y, heading = by_x * (1 - hit), by_y * (1 - hit), heading + turn * (1 - hit)
        seconds = (step + 1) * stride
        peril = self._peril(x, y, by_x, by_y, dynamics.latency + seconds - stride, stride) / (1 + seconds)
        x, y = x + by_x, y + by_y
        along, off = self._project(x, y, along.relu() + scales.top_speed * stride + scales.near)
        aim_x, aim_y, _ = self._along_route(along.relu() + 1.5 * scales.near + 0.2 * speed.abs())
        settled = heading + turn_rate * turn_rate.abs() / (2 * dynamics.turn_acceleration)
        error = ((torch.atan2(aim_y - y, aim_x - x) - settled + math.pi) % math.tau - math.pi).abs()
        room = clearance.CREEP + (gap - scales.margin).relu() / (1.5 * scales.sway)
        if step == mppi.STEPS - 1:
            by_x, by_y = (speed * (1 - hit) * mppi.ONWARD_STRIDE * part for part in (heading.cos(), heading.sin()))
            for k in range(mppi.ONWARD):
                later = seconds + k * mppi.ONWARD_STRIDE
                chance = self._peril(
                    x + k * by_x, y + k * by_y, by_x, by_y, dynamics.latency + later, mppi.ONWARD_STRIDE
                )
                peril = peril + chance * mppi.ONWARD_STRIDE / stride / (1 + later + mppi.ONWARD_STRIDE)
        cost = (
            -along / (scales.top_speed * stride * (mppi.STEPS + 1) / 2)
            + weights.alignment * off / scales.lane
            + weights.heading * error
            + weights.clearance * (0.1 / (gap.clamp(0, clearance.WIDE) + 0.1) - 0.2) / 0.8
            + weights.collision * hit * (1 - step / mppi.STEPS)
            + weights.overspeed * (speed - self._along_route(along)[2].minimum(room)).relu() / scales.top_speed
            + weights.reversing * (-wanted).relu() / scales.top_speed
            + weights.people * peril
        )
        return torch.stack([x, y, heading, speed, turn_rate, along, hit, cost / mppi.STEPS], -1).reshape(-1, 8)

    def last_costs(self, samples: np.ndarray) -> np.ndarray:
        """The last robot's cost of each of (K, STEPS, 2) samples."""
        states, total = self.starts.repeat_interleave(len(samples), 0), 0
        for step, commands in enumerate(torch.tensor(samples).float().unbind(1)):
            states = self.step(states, commands.repeat(len(self.starts), 1), step)
            total += states[-len(samples) :, -1].numpy()
        return total


def side_by_side(source: str, count: int) -> list[float]:
    """Microseconds for each robot's decision: ours and the peer's, their ratio, and how well the costs agree."""
    (map_set,) = load_map_sets([source], ROBOT.girth)
    simulation = Simulation(PackedWorlds(map_set.layouts, Rules(walkers=5)), ROBOT, count, restarts=True)
    driver: Any = load_driver("mppi")
    driver.start(ROBOT, count)
    readings = simulation.reset(0)
    for _ in range(30):
        simulation.step(choose(driver.decide(readings), readings.allowed))
    ours, problem = 1e6 / rate(lambda: driver.decide(readings), count), Problem(driver, readings)
    bounds, samples, shares = (driver._arguments[i] for i in (4, -3, -2))
    weights, (low, high) = problem.weights, torch.tensor(bounds).float()
    peer = MPPI_Batched(
        problem.step, lambda states, *_: states[:, -1], 8,
        torch.diag((torch.tensor([weights.speed_noise, weights.turn_noise]) * high) ** 2), count, len(samples),
        mppi.STEPS, lambda_=weights.temperature, u_min=low, u_max=high, step_dependent_dynamics=True,
    )  # fmt: skip
    theirs = 1e6 / rate(lambda: peer.command(problem.starts), count, 0.5)
    return [ours, theirs, theirs / ours, float(spearmanr(-shares, problem.last_costs(samples)).statistic)]


@torch.inference_mode()
def run() -> None:
    torch.set_num_threads(1)
    places = {"office": "office", "Willow Garage": data(WILLOW)}
    rows = [(name, count, *side_by_side(source, count)) for name, source in places.items() for count in (1, 32)]
    show(("Map", "Robots", "mppi, µs", "pytorch-mppi, µs", "Ratio", "Rank correlation of the costs"), rows)

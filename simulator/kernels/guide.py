"""Keeps each robot's chart and plan up to date, and tells drivers where the plan leads."""

import math

import numpy as np

from simulator.kernels import chart
from simulator.kernels.chart import BLOCKED, MARGIN, SIDE, STUCK, STUCK_ONE, SWEPT, TIGHT
from simulator.kernels.hunches import extend_walls
from simulator.kernels.jit import helper, integer, kernel
from simulator.kernels.search import cost_of, search

STALE_COST = 250  # by which a path may grow dearer before it is planned again
REPLAN_EVERY = 24  # decisions
PATIENCE = 12  # decisions in one place before the way ahead is marked as stuck
NEAR, FAR = 5, 30  # cells along the path to the two points that drivers are told of

# The guidance, in metres in the robot's frame: a near point, the farthest one in sight, and the path's length.
NEAR_X, NEAR_Y, AIM_X, AIM_Y, REMAINING = range(5)


@helper
def _offset(at: int, x: float, y: float) -> tuple[float, float]:
    return at % SIDE + 0.5 - x, at // SIDE + 0.5 - y


@helper
def _is_stale(sheet: np.void, cells: np.ndarray, path: np.ndarray, x: float, y: float) -> bool:
    """Move the cursor up to the robot. Returns whether it has left the path, or the path has grown dearer."""
    nearest = math.inf
    for i in range(sheet["cursor"], min(sheet["cursor"] + 12, sheet["length"])):
        dx, dy = _offset(integer(path[i, 0]), x, y)
        if dx * dx + dy * dy < nearest:
            sheet["cursor"], nearest = i, dx * dx + dy * dy
    dearer = 0
    for i in range(sheet["cursor"] + 1, sheet["length"] - 1):
        dearer += cost_of(integer(cells[path[i, 0]])) - path[i, 1]
    return nearest > 16 or dearer > STALE_COST


@helper
def _in_sight(cells: np.ndarray, x: float, y: float, at: int) -> bool:
    dx, dy = _offset(at, x, y)
    steps = int(math.sqrt(dx * dx + dy * dy) * 1.3) + 1
    for step in range(2, steps):
        if cells[int(y + dy * step / steps) * SIDE + int(x + dx * step / steps)] & (TIGHT | STUCK):
            return False
    return True


@helper
def _mark_stuck(sheet: np.void, cells: np.ndarray, path: np.ndarray, x: float, y: float) -> bool:
    """If the robot has stayed in one place for long, make the way ahead dearer."""
    if math.hypot(x - sheet["anchor_x"], y - sheet["anchor_y"]) > 5:
        sheet["anchor_x"], sheet["anchor_y"], sheet["anchored_at"] = x, y, sheet["ticks"]
    if sheet["ticks"] - sheet["anchored_at"] < PATIENCE or not sheet["length"]:
        return False
    sheet["anchored_at"] = sheet["ticks"]
    ahead = path[min(sheet["cursor"] + 3, sheet["length"] - 1), 0]
    chart.include(sheet, float(ahead % SIDE), float(ahead // SIDE))
    for i in range(-1, 2):
        for j in range(-1, 2):
            if cells[ahead + i * SIDE + j] & STUCK != STUCK:
                cells[ahead + i * SIDE + j] += STUCK_ONE
    return True


@kernel
def guide(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: np.ndarray, max_range: float,
    still: np.ndarray, status: np.ndarray, cell: float, explores: bool, sheets: np.ndarray, charts: np.ndarray,
    paths: np.ndarray, best: np.ndarray, heap: np.ndarray, guidance: np.ndarray,
) -> None:  # fmt: skip
    """Draw each active robot's scan on its chart, plan again if need be, and fill its row of `guidance`."""
    for robot in range(len(status)):
        now, sheet, cells, path = status[robot], sheets[robot], charts[robot], paths[robot]
        if not now["active"]:
            continue
        heading, to_goal = now["heading"], now["goal_distance"]
        along_x, along_y = math.cos(heading + now["goal_bearing"]), math.sin(heading + now["goal_bearing"])
        if sheet["serial"] != now["serial"]:
            sheet["serial"], ahead = now["serial"], min(to_goal / 2, SIDE * cell / 4)
            chart.wipe(sheet, cells, now["x"] + ahead * along_x, now["y"] + ahead * along_y, cell)
        x, y = (now["x"] - sheet["left"]) / cell, (now["y"] - sheet["bottom"]) / cell
        if min(x, y, SIDE - x, SIDE - y) < SIDE / 10:
            right, up = int(x - min(max(x, SIDE / 4), 3 * SIDE / 4)), int(y - min(max(y, SIDE / 4), 3 * SIDE / 4))
            chart.scroll(sheet, cells, right, up, cell)
            x, y = x - right, y - up
        sheet["ticks"] += 1
        chart.erase_gone(sheet, cells, x, y, heading, bins[robot], angles, cell, max_range)
        chart.draw_scan(
            sheet,
            cells,
            x,
            y,
            heading,
            bins[robot],
            directions,
            cell,
            max_range,
            noise[robot],
            still[robot],
        )
        chart.include(sheet, x, y)
        if not explores:
            extend_walls(sheet, cells, x, y, heading, bins[robot], directions, cell, max_range)

        stale = _is_stale(sheet, cells, path, x, y) | _mark_stuck(sheet, cells, path, x, y)
        goal, due = -1, sheet["ticks"] - sheet["planned_at"] >= REPLAN_EVERY
        if explores:
            stale = sheet["length"] > 0 and (stale or (cells[path[sheet["length"] - 1, 0]] & SWEPT) > 0)
        else:  # a goal beyond the chart is sought at its edge
            goal_x = min(max(x + to_goal / cell * along_x, MARGIN), SIDE - MARGIN)
            goal_y = min(max(y + to_goal / cell * along_y, MARGIN), SIDE - MARGIN)
            chart.include(sheet, goal_x, goal_y)
            goal = int(goal_y) * SIDE + int(goal_x)
            stale |= math.hypot(goal_x - sheet["goal_x"], goal_y - sheet["goal_y"]) > 2 + to_goal / cell / 16
            if stale or due:
                sheet["goal_x"], sheet["goal_y"] = goal_x, goal_y
        if stale or due:
            search(sheet, cells, int(y) * SIDE + int(x), goal, heading, best, heap, path)

        last = sheet["length"] - 1
        near = aim = min(sheet["cursor"] + NEAR, last)
        while near > sheet["cursor"] + 2 and not _in_sight(cells, x, y, integer(path[near, 0])):
            near = aim = near - 1
        while aim < min(sheet["cursor"] + FAR, last) and _in_sight(cells, x, y, integer(path[min(aim + 3, last), 0])):
            aim = min(aim + 3, last)
        cos, sin = math.cos(heading), math.sin(heading)
        for column, i in ((NEAR_X, near), (AIM_X, aim)):
            dx, dy = (0.0, 0.0) if last < 0 else _offset(integer(path[i, 0]), x, y)
            if i == last and not explores and to_goal < FAR * cell:
                dx, dy = to_goal / cell * along_x, to_goal / cell * along_y
            guidance[robot, column], guidance[robot, column + 1] = (
                (dx * cos + dy * sin) * cell,
                (dy * cos - dx * sin) * cell,
            )
        guidance[robot, REMAINING] = (sheet["length"] - sheet["cursor"]) * cell


@kernel
def probe_unswept(status: np.ndarray, sheets: np.ndarray, charts: np.ndarray, cell: float, out: np.ndarray) -> None:
    """(N, directions, 2) the share of unswept cells within 6 m and from 6 to 12 m, up to the first wall."""
    steps = int(6 / cell)
    for robot in range(len(status)):
        now, sheet = status[robot], sheets[robot]
        if not now["active"]:
            continue
        x, y = (now["x"] - sheet["left"]) / cell, (now["y"] - sheet["bottom"]) / cell
        for direction in range(out.shape[1]):
            angle = now["heading"] + 2 * math.pi * direction / out.shape[1]
            dx, dy = math.cos(angle), math.sin(angle)
            out[robot, direction, 0] = out[robot, direction, 1] = 0
            for step in range(2, min(2 * steps, int(min(x, y, SIDE - x, SIDE - y)) - 1)):
                value = charts[robot, int(y + step * dy) * SIDE + int(x + step * dx)]
                if value & BLOCKED:
                    break
                if not value & SWEPT:
                    out[robot, direction, step // steps] += 1 / steps

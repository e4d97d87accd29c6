"""Keeps each robot's occupancy grid and planned path up to date, and tells drivers where the path leads."""

import math
import mmap

import numpy as np

from core.compiling import helper, integer, kernel
from core.geometry import rotation
from robot.clearance import margin_of
from robot.perception.binning import BinnedScan
from robot.perception.mapping import occupancy_grid
from robot.perception.mapping.occupancy_grid import (
    BLOCKED,
    CELL_PER_RADIUS,
    HEADER,
    MARGIN,
    POINT,
    SHADED,
    SIDE,
    STUCK,
    STUCK_ONE,
    SWEPT,
    TIGHT,
    TRODDEN,
)
from robot.perception.mapping.path_planning import CELL, COST, HEAP_SIZE, LONGEST_PATH, cost_at, search
from robot.perception.mapping.priors import extend_walls
from robot.perception.people.tracks import People
from robot.readings import Readings

STALE_COST = 250  # by which a path may grow dearer before it is planned again
REPLAN_EVERY = 12.0  # s
PATIENCE = 13  # cells that a robot could have driven, after turning round, before the way ahead is marked as stuck
DRAW_EVERY = 0.29  # s at most between the scans that are drawn
DRAW_AFTER = 0.9  # cells of travel
WAYPOINTS = 24  # two cells apart
NEAR, FAR = 5, 30  # cells along the path to the two points that drivers are told of

# The guidance, in metres in the robot's frame: a near point, the farthest one in sight, and the path's length.
NEAR_X, NEAR_Y, AIM_X, AIM_Y, REMAINING = range(5)


@helper
def _offset(at: int, x: float, y: float) -> tuple[float, float]:
    return at % SIDE + 0.5 - x, at // SIDE + 0.5 - y


@helper
def _is_stale(header: np.void, cells: np.ndarray, path: np.ndarray, x: float, y: float) -> bool:
    """Move the cursor up to the robot. Returns whether it has left the path, or the path has grown dearer."""
    nearest = math.inf
    for i in range(header["cursor"], min(header["cursor"] + 12, header["length"])):
        dx, dy = _offset(integer(path[i, CELL]), x, y)
        if dx * dx + dy * dy < nearest:
            header["cursor"], nearest = i, dx * dx + dy * dy
    dearer = 0
    for i in range(header["cursor"] + 1, header["length"] - 1):
        dearer += cost_at(cells, integer(path[i, CELL]), integer(cells[path[i, CELL]])) - path[i, COST]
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
def _mark_stuck(header: np.void, cells: np.ndarray, path: np.ndarray, x: float, y: float, patience: float) -> bool:
    """If the robot has stayed in one place for long, make the way ahead dearer."""
    if math.hypot(x - header["anchor_x"], y - header["anchor_y"]) > 4:
        header["anchor_x"], header["anchor_y"], header["anchored_at"] = x, y, header["now"]
    if header["now"] - header["anchored_at"] < patience - 1e-6 or not header["length"]:
        return False
    header["anchored_at"] = header["now"]
    ahead = path[min(header["cursor"] + 3, header["length"] - 1), CELL]
    occupancy_grid.include(header, float(ahead % SIDE), float(ahead // SIDE))
    for i in range(-1, 2):
        for j in range(-1, 2):
            if cells[ahead + i * SIDE + j] & STUCK != STUCK:
                cells[ahead + i * SIDE + j] += STUCK_ONE
    return True


@kernel
def place_grids(status: np.ndarray, cell: float, headers: np.ndarray, grids: np.ndarray) -> None:
    """Begin a blank grid for each new episode, and move a grid on when its robot nears the edge."""
    for robot in range(len(status)):
        reading, header, cells = status[robot], headers[robot], grids[robot]
        if not reading["active"]:
            continue
        if header["serial"] != reading["serial"]:
            header["serial"], ahead = reading["serial"], min(reading["goal_distance"] / 2, SIDE * cell / 4)
            course = reading["heading"] + reading["goal_bearing"]
            middle = reading["x"] + ahead * math.cos(course), reading["y"] + ahead * math.sin(course)
            occupancy_grid.wipe(header, cells, *middle, cell)
        x, y = (reading["x"] - header["left"]) / cell, (reading["y"] - header["bottom"]) / cell
        if min(x, y, SIDE - x, SIDE - y) < SIDE / 10:
            right, up = int(x - min(max(x, SIDE / 4), 3 * SIDE / 4)), int(y - min(max(y, SIDE / 4), 3 * SIDE / 4))
            occupancy_grid.scroll(header, cells, right, up, cell)


@kernel
def draw_prior(headers: np.ndarray, grids: np.ndarray, robot: int, occupied: np.ndarray, cell: float) -> None:
    occupancy_grid.draw_prior(headers[robot], grids[robot], occupied, cell)


@kernel
def guide(
    bins: np.ndarray, angles: np.ndarray, directions: np.ndarray, noise: np.ndarray, max_range: float,
    still: np.ndarray, status: np.ndarray, cell: float, patience: float, explores: bool, headers: np.ndarray,
    grids: np.ndarray, paths: np.ndarray, best: np.ndarray, heap: np.ndarray, guidance: np.ndarray,
    waypoints: np.ndarray,
) -> None:  # fmt: skip
    """Draw each active robot's scan on its grid, plan again if need be, and fill its row of `guidance`."""
    for robot in range(len(status)):
        reading, header, cells, path = status[robot], headers[robot], grids[robot], paths[robot]
        if not reading["active"]:
            continue
        heading, to_goal = reading["heading"], reading["goal_distance"]
        along_x, along_y = math.cos(heading + reading["goal_bearing"]), math.sin(heading + reading["goal_bearing"])
        x, y = (reading["x"] - header["left"]) / cell, (reading["y"] - header["bottom"]) / cell
        header["now"] = reading["stamp"]
        moved = math.hypot(x - header["x"], y - header["y"])
        if moved > DRAW_AFTER or header["now"] - header["drawn_at"] > DRAW_EVERY:
            header["ticks"], header["drawn_at"] = header["ticks"] + 1, header["now"]
            occupancy_grid.erase_gone(header, cells, x, y, heading, bins[robot], angles, cell, max_range)
            scan = (x, y, heading, bins[robot], directions, cell, max_range)
            occupancy_grid.draw_scan(header, cells, *scan, noise[robot], still[robot])
            if not (explores or header["mapped"]):
                extend_walls(header, cells, *scan)
        occupancy_grid.include(header, x, y)

        stale = _is_stale(header, cells, path, x, y) | _mark_stuck(header, cells, path, x, y, patience)
        goal, due = -1, header["now"] - header["planned_at"] >= REPLAN_EVERY - 1e-6
        if explores:
            stale = header["length"] > 0 and (stale or (cells[path[header["length"] - 1, CELL]] & SWEPT) > 0)
        else:  # a goal beyond the grid is sought at its edge
            goal_x = min(max(x + to_goal / cell * along_x, MARGIN), SIDE - MARGIN)
            goal_y = min(max(y + to_goal / cell * along_y, MARGIN), SIDE - MARGIN)
            occupancy_grid.include(header, goal_x, goal_y)
            goal = int(goal_y) * SIDE + int(goal_x)
            stale |= math.hypot(goal_x - header["goal_x"], goal_y - header["goal_y"]) > 2 + to_goal / cell / 16
            if stale or due:
                header["goal_x"], header["goal_y"] = goal_x, goal_y
        if stale or due:
            search(header, cells, int(y) * SIDE + int(x), goal, heading, best, heap, path)

        last = header["length"] - 1
        near = aim = min(header["cursor"] + NEAR, last)
        while near > header["cursor"] + 2 and not _in_sight(cells, x, y, integer(path[near, CELL])):
            near = aim = near - 1
        while aim < min(header["cursor"] + FAR, last) and _in_sight(
            cells, x, y, integer(path[min(aim + 3, last), CELL])
        ):
            aim = min(aim + 3, last)
        cos, sin = math.cos(heading), math.sin(heading)
        for k in range(-1, WAYPOINTS):
            i = near if k < 0 else min(aim + 2 * k, last)
            dx, dy = (0.0, 0.0) if last < 0 else _offset(integer(path[i, CELL]), x, y)
            if (
                i == last
                and not explores
                and math.hypot(dx * cell - to_goal * along_x, dy * cell - to_goal * along_y) < 8 * cell
            ):
                dx, dy = to_goal / cell * along_x, to_goal / cell * along_y
            point = guidance[robot] if k < 0 else waypoints[robot, k]
            point[0], point[1] = (dx * cos + dy * sin) * cell, (dy * cos - dx * sin) * cell
        guidance[robot, AIM_X], guidance[robot, AIM_Y] = waypoints[robot, 0, 0], waypoints[robot, 0, 1]
        guidance[robot, REMAINING] = (header["length"] - header["cursor"]) * cell


@kernel
def probe_unswept(status: np.ndarray, headers: np.ndarray, grids: np.ndarray, cell: float, out: np.ndarray) -> None:
    """(N, directions, 2) the share of unswept cells within 6 m and from 6 to 12 m, up to the first wall."""
    steps = int(6 / cell)
    for robot in range(len(status)):
        reading, header = status[robot], headers[robot]
        if not reading["active"]:
            continue
        x, y = (reading["x"] - header["left"]) / cell, (reading["y"] - header["bottom"]) / cell
        for direction in range(out.shape[1]):
            angle = reading["heading"] + 2 * math.pi * direction / out.shape[1]
            dx, dy = math.cos(angle), math.sin(angle)
            out[robot, direction, 0] = out[robot, direction, 1] = 0
            for step in range(2, min(2 * steps, int(min(x, y, SIDE - x, SIDE - y)) - 1)):
                value = grids[robot, int(y + step * dy) * SIDE + int(x + step * dx)]
                if value & BLOCKED:
                    break
                if not value & SWEPT:
                    out[robot, direction, step // steps] += 1 / steps


class GridPlanner:
    """Each robot's own occupancy grid, and a path on it to the goal.

    Attributes:
        cells: (N, SIDE × SIDE), as `occupancy_grid` describes; `headers` places them.
        status: the readings', with each pose in the grid's frame: the prior map's if there is one, or else odometry's.
        guidance: (N, 5), with the columns NEAR_X to REMAINING.
        waypoints: (N, WAYPOINTS, 2) the path from its farthest point in sight on, in the robot's frame.
    """

    explores = False

    def __init__(self, readings: Readings) -> None:
        count = len(readings.status)
        self._odometry = readings.status
        self.status = readings.status.copy() if readings.prior_map else readings.status
        robot = readings.robot
        self.cell = (robot.girth.passing + margin_of(robot) * (not robot.is_ideal)) * CELL_PER_RADIUS
        patience = max(PATIENCE * self.cell / robot.top_speed + math.pi / (robot.top_turn_rate or 1), 4.0)
        self.headers = np.zeros(count, HEADER)
        self.headers["serial"] = -1
        # NumPy would ask for huge pages, and a small map would then pay for clearing all of each grid.
        self.cells = np.frombuffer(mmap.mmap(-1, count * SIDE**2 * 4, access=mmap.ACCESS_COPY), np.uint32).reshape(
            count, -1
        )
        self.paths = np.zeros((count, LONGEST_PATH, 2), np.int32)
        self.guidance = np.zeros((count, 5), np.float32)
        self.waypoints = np.zeros((count, WAYPOINTS, 2), np.float32)
        scratch = (np.zeros(SIDE**2, np.int64), np.empty(HEAP_SIZE, np.int64))
        self._arguments = (
            self.cell,
            patience,
            self.explores,
            self.headers,
            self.cells,
            self.paths,
            *scratch,
            self.guidance,
            self.waypoints,
        )

    def update(self, readings: Readings) -> None:
        bins = readings.perceive(BinnedScan)
        still = readings.perceive(People).still
        status = self.status
        if readings.prior_map:
            status[:] = readings.status
            status[["x", "y", "heading"]] = status[["map_x", "map_y", "map_heading"]]
        place_grids(status, self.cell, self.headers, self.cells)
        if readings.prior_map:
            for robot in np.flatnonzero(readings.active & ~self.headers["mapped"]).tolist():
                draw_prior(self.headers, self.cells, robot, readings.prior_map(robot).blocked, self.cell)
        guide(bins.surface, bins.angles, bins.directions, bins.noise, bins.max_range, still, status, *self._arguments)

    def returns(self, robot: int) -> np.ndarray:
        """(K, 2) the cells that hold a return, in metres in the odometry frame."""
        header = self.headers[robot]
        drawn = self.cells[robot].reshape(SIDE, -1)[header["low_y"] : header["high_y"] + 1]
        return self._centres(robot, np.flatnonzero(drawn & POINT) + header["low_y"] * SIDE)

    def plan(self, robot: int) -> np.ndarray:
        """(K, 2) the rest of the path, in metres in the odometry frame."""
        return self._centres(robot, self.paths[robot, self.headers[robot]["cursor"] : self.headers[robot]["length"], 0])

    def walls_on_plan(self, robot: int) -> np.ndarray:
        """(K, 2) the part of that which leads through something that the robot has seen, for want of a better way."""
        path = self.paths[robot, self.headers[robot]["cursor"] + 1 : self.headers[robot]["length"], 0]
        values = self.cells[robot, path]
        return self._centres(robot, path[(values & BLOCKED > 0) & (values & (SHADED | TRODDEN) == SHADED)])

    def _centres(self, robot: int, cells: np.ndarray) -> np.ndarray:
        rows, columns = np.divmod(cells, SIDE)
        corner = (self.headers[robot]["left"], self.headers[robot]["bottom"])
        points, ours, theirs = (
            (np.column_stack([columns, rows]) + 0.5) * self.cell + corner,
            self.status[robot],
            self._odometry[robot],
        )
        turn = rotation(theirs["heading"] - ours["heading"])
        return np.asarray((points - (ours["x"], ours["y"])) @ turn + (theirs["x"], theirs["y"]))


class FrontierPlanner(GridPlanner):
    """A grid whose plan leads to the nearest floor that has not been swept. `unswept` is `probe_unswept`'s."""

    explores = True
    DIRECTIONS = 16

    def __init__(self, readings: Readings) -> None:
        super().__init__(readings)
        self.unswept = np.zeros((len(readings.status), self.DIRECTIONS, 2), np.float32)

    def update(self, readings: Readings) -> None:
        super().update(readings)
        probe_unswept(self.status, self.headers, self.cells, self.cell, self.unswept)

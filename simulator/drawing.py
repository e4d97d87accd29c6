"""Draws worlds and robots with pygame."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
import pygame
from numpy.typing import ArrayLike

from assets import COLOURS, member_colour
from core.geometry import rotation
from robot.model import Lidar, Robot
from simulator.simulation import Simulation
from simulator.worlds.floor import Floor
from simulator.worlds.raster import SURFACE
from simulator.worlds.roadmap import paint
from simulator.worlds.world import Bounds, Region, World

Pose = tuple[float, float, float]
Colour = str | pygame.Color
_BADGES = ((16, 0, 1), (4, 45, 1), (3, 0, 1), (4, 0, 1), (3, 180, 1), (10, 0, 0.45), (8, 0, 0.4))  # corners, turn, dent
FOG = 70  # the brightness, out of 255, of what has not been covered


@dataclass(frozen=True)
class Camera:
    """Shows the point (x, y) in the middle of a surface of `size` pixels, at `zoom` pixels a metre."""

    x: float
    y: float
    zoom: float
    size: tuple[int, int]

    @classmethod
    def fitting(cls, bounds: Bounds, size: tuple[int, int]) -> Camera:
        left, bottom, right, top = bounds
        zoom = 0.94 * min(size[0] / max(right - left, 1e-3), size[1] / max(top - bottom, 1e-3))
        return cls((left + right) / 2, (bottom + top) / 2, zoom, size)

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        return np.asarray(
            (np.asarray(points)[..., :2] - (self.x, self.y)) * (self.zoom, -self.zoom) + np.divide(self.size, 2)
        )

    def to_metres(self, pixel: tuple[float, float]) -> tuple[float, float]:
        return self.x + (pixel[0] - self.size[0] / 2) / self.zoom, self.y - (pixel[1] - self.size[1] / 2) / self.zoom

    def zoomed(self, factor: float, about: tuple[float, float]) -> Camera:
        """Zoom, keeping the pixel `about` over the same place."""
        zoom, (x, y) = min(max(self.zoom * factor, 0.05), 800.0), self.to_metres(about)
        return replace(self, x=x + (self.x - x) * self.zoom / zoom, y=y + (self.y - y) * self.zoom / zoom, zoom=zoom)

    def following(self, x: float, y: float, share: float) -> Camera:
        """Slid just enough to keep a point within the middle `share` of the view."""
        across, down = (share * side / 2 / self.zoom for side in self.size)
        return replace(self, x=min(max(self.x, x - across), x + across), y=min(max(self.y, y - down), y + down))

    @property
    def pen(self) -> int:
        """A line width that suits the surface."""
        return max(round(min(self.size) / 420), 1)

    @property
    def hair(self) -> int:
        """Likewise, for fine lines."""
        return max(self.pen // 2, 1)


def blend(first: Colour, second: Colour, share: float) -> pygame.Color:
    return pygame.Color(first).lerp(second, min(max(share, 0.0), 1.0))


@cache
def _palette(theme: str) -> list[pygame.Color]:
    """Colours by signed distance, which gives every wall a smooth outline."""
    sides = [COLOURS.solid] * SURFACE + [COLOURS.floor] * SURFACE
    return [blend(COLOURS.wall, side, abs(value - 127.5) / 127.5 * 1.5 - 0.5) for value, side in enumerate(sides)]


def render_world(world: World, camera: Camera, pen: int = 0) -> pygame.Surface:
    """`pen` is that of the whole view, if this is a tile of it."""
    width, height = camera.size
    left, bottom = camera.to_metres((0, height))
    reach = min(max(camera.zoom * 0.03, 1.0), (pen or camera.pen) + 0.4)
    image = pygame.image.frombytes(
        paint(world, left, bottom, 1 / camera.zoom, (height, width), reach).tobytes(), camera.size, "P", True
    )
    image.set_palette(_palette(COLOURS.theme))
    surface = pygame.Surface(camera.size, depth=32)
    surface.blit(image)
    for ring in world.low:
        outline = camera.to_pixels(ring).clip(-2e4, 2e4).tolist()
        pygame.draw.polygon(surface, COLOURS.low, outline)
        pygame.draw.aalines(surface, COLOURS.trail, True, outline)
    return surface


def tint_unused(surface: pygame.Surface, camera: Camera, floor: Floor) -> None:
    """Colour the floor that is cut off, and more faintly the margin round a building."""
    grid, (width, height) = floor.grid, camera.size
    left, top = (np.array(camera.to_metres((0.5, 0.5))) - grid.corner) / grid.cell
    step = 1 / camera.zoom / grid.cell
    columns = (left + 1 + np.arange(width) * step).clip(0, grid.shape[1] + 1).astype(int)
    rows = (top + 1 - np.arange(height) * step).clip(0, grid.shape[0] + 1).astype(int)
    image = pygame.image.frombytes(np.pad(floor.zones, 1)[rows].take(columns, axis=1).tobytes(), camera.size, "P")
    image.set_palette([pygame.Color(colour) for colour in ("black", "black", COLOURS.cut_off, COLOURS.margin)])
    overlay = _overlay(camera.size)
    overlay.blit(image)
    surface.blit(overlay, special_flags=shading())


def shading() -> int:
    """The blend that makes a patch stand out from the floor."""
    return pygame.BLEND_RGB_ADD if COLOURS.theme == "dark" else pygame.BLEND_RGB_SUB


@lru_cache(maxsize=4)
def _overlay(size: tuple[int, int]) -> pygame.Surface:
    return pygame.Surface(size, depth=32)


def add_light(surface: pygame.Surface, outline: np.ndarray, colour: Colour) -> None:
    """Brighten a polygon of (K, 2) pixels, so that what is under it shows through."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    area = pygame.Rect(low - 1, high - low + 3).clip(surface.get_rect())
    if not area:
        return
    overlay = _overlay(surface.get_size())
    overlay.fill(0, area)
    pygame.draw.polygon(overlay, colour, outline.tolist())
    surface.blit(overlay, area, area, shading())


def _beam_ends(camera: Camera, pose: Pose, ranges: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(K, 2) pixels. Beams are cut short beyond the view, since filling costs by the polygon's height."""
    farthest = math.dist(pose[:2], (camera.x, camera.y)) + math.hypot(*camera.size) / camera.zoom
    directions = np.column_stack([np.cos(angles + pose[2]), np.sin(angles + pose[2])])
    return camera.to_pixels(pose[:2] + np.minimum(ranges, farthest)[:, None] * directions)


def draw_dots(surface: pygame.Surface, pixels: np.ndarray, colour: Colour, side: int) -> None:
    """Squares of `side` pixels around (K, 2) pixels."""
    corners = (pixels - side / 2).clip(-1, 2e4).astype(int)
    x, y = corners[((corners >= 0) & (corners <= np.subtract(surface.get_size(), side))).all(axis=1)].T
    canvas, ink = pygame.surfarray.pixels2d(surface), surface.map_rgb(pygame.Color(colour)) % 2**32
    for i in range(side * side):
        canvas[x + i % side, y + i // side] = ink


def draw_fan(surface: pygame.Surface, camera: Camera, pose: Pose, scan: np.ndarray, lidar: Lidar) -> None:
    """The space that the scan shows to be free, with a dot at each return."""
    stride, pose = max(lidar.beams // 300, 1), _lidar_pose(pose, lidar)
    ranges = np.minimum.reduceat(scan, np.arange(0, lidar.beams, stride))
    ends = _beam_ends(camera, pose, ranges, lidar.angles[::stride] + (stride - 1) / 2 * lidar.spacing)
    add_light(surface, np.vstack([camera.to_pixels(pose), ends]), COLOURS.fan)
    draw_dots(surface, ends[ranges < lidar.max_range], COLOURS.muted, camera.pen + 1)


def draw_line(surface: pygame.Surface, camera: Camera, points: ArrayLike, colour: Colour, width: int = 0) -> None:
    """A line through (K, 2) points in metres. It is fine, unless it has a `width`."""
    width = width or camera.hair
    pixels, ink = camera.to_pixels(points).clip(-2e4, 2e4).tolist(), pygame.Color(colour)
    if len(pixels) < 2:
        return
    if width == 1:
        pygame.draw.aalines(surface, ink, False, pixels)
    elif len(pixels) > 40:
        pygame.draw.lines(surface, ink, False, pixels, width)
    else:
        for start, end in pairwise(pixels):
            pygame.draw.aaline(surface, ink, start, end, width)


def draw_disc(
    surface: pygame.Surface,
    camera: Camera,
    centre: ArrayLike,
    radius: float,
    colour: Colour,
    width: int = 0,
    least: float = 2,
) -> None:
    """A disc, or a ring `width` pixels wide, of `radius` metres but at least `least` pixels."""
    (x, y), size = camera.to_pixels(centre).tolist(), max(radius * camera.zoom, least)
    if -size < x < camera.size[0] + size and -size < y < camera.size[1] + size and size < 4000:
        pygame.draw.aacircle(surface, colour, (x, y), size, width)


def draw_mark(surface: pygame.Surface, centre: ArrayLike, number: int, size: float) -> None:
    """A driver's badge, about a pixel. Its shape tells it apart where its colour cannot."""
    points = (_badge(number % len(_BADGES)) * size + np.clip(centre, -2e4, 2e4)).tolist()
    pygame.draw.polygon(surface, member_colour(number), points)
    pygame.draw.aalines(surface, member_colour(number), True, points)


@cache
def _badge(number: int) -> np.ndarray:
    corners, turn, dent = _BADGES[number]
    angles = np.arange(corners) * math.tau / corners + math.radians(turn)
    radii = np.where(np.arange(corners) % 2, dent, 1) * (1.3 if corners < 12 else 1)
    return np.asarray(np.column_stack([np.sin(angles), -np.cos(angles)]) * radii[:, None])


def draw_cross(surface: pygame.Surface, centre: ArrayLike, size: float, width: int = 1) -> None:
    """Marks a collision or a veto, about a pixel."""
    x, y = np.clip(centre, -2e4, 2e4).tolist()
    for slope in (size, -size):
        pygame.draw.aaline(surface, COLOURS.bad, (x - size, y - slope), (x + size, y + slope), width)


def draw_goal(surface: pygame.Surface, camera: Camera, goal: Region) -> None:
    if not goal.radius:
        return
    draw_disc(surface, camera, goal[:2], goal.radius, COLOURS.good, camera.pen, least=3 * camera.pen)
    draw_disc(surface, camera, goal[:2], goal.radius * 0.6, COLOURS.good, camera.pen, least=2 * camera.pen)
    draw_disc(surface, camera, goal[:2], min(goal.radius / 4, 0.1), COLOURS.good, least=camera.pen)


def point_to_goal(surface: pygame.Surface, camera: Camera, pose: Pose, goal: Region) -> None:
    """If the goal is out of view, an arrow at the edge points from the robot to it."""
    here, there, margin = camera.to_pixels(pose), camera.to_pixels(goal[:2]), 14 * camera.pen
    edge = there.clip(margin, np.subtract(camera.size, margin))
    if goal.radius and math.dist(edge, there) > margin and (length := math.dist(here, there)):
        along = (there - here) / length * 4.5 * camera.pen
        aside = along[::-1] * (1, -1)
        arrow = edge + np.array([1.6 * along, aside - along, -0.4 * along, -aside - along])
        pygame.draw.polygon(surface, COLOURS.good, arrow.tolist())


def draw_robot(surface: pygame.Surface, camera: Camera, pose: Pose, robot: Robot, colour: Colour | None = None) -> None:
    """Its true outline, with an arrowhead for its heading, and a dot for a lidar that has a mount."""
    colour = colour or COLOURS.robot
    scale = max(3 * camera.pen / camera.zoom / robot.radius, 1)  # it stays visible on a large map

    def placed(points: ArrayLike) -> np.ndarray:
        return camera.to_pixels(np.multiply(points, scale) @ rotation(pose[2]) + pose[:2])

    def fill(points: ArrayLike, ink: Colour) -> None:
        pygame.draw.polygon(surface, ink, placed(points).tolist())
        pygame.draw.aalines(surface, ink, True, placed(points).tolist())

    if np.abs(placed([(robot.radius, robot.radius), (-robot.radius, -robot.radius)])).max() > 2e4:
        return
    size = robot.radius
    if robot.footprint:
        fill(robot.footprint, colour)
        size = max(min(np.abs(robot.footprint).max(axis=0)), size / 3)
    else:
        draw_disc(surface, camera, pose, robot.radius * scale, colour)
    fill(np.array([(0.85, 0), (-0.4, 0.55), (-0.15, 0), (-0.4, -0.55)]) * size, COLOURS.background)
    if robot.lidar.mount:
        x, y, yaw = robot.lidar.pose
        ends = placed([(x, y), (x + 0.5 * size * np.cos(yaw), y + 0.5 * size * np.sin(yaw))]).tolist()
        pygame.draw.aaline(surface, COLOURS.trail, ends[0], ends[1], camera.pen)
        pygame.draw.aacircle(surface, COLOURS.trail, ends[0], max(0.2 * size * scale * camera.zoom, 1))


def _lidar_pose(pose: Pose, lidar: Lidar) -> Pose:
    x, y = np.array(lidar.pose[:2]) @ rotation(pose[2]) + pose[:2]
    return x, y, pose[2] + lidar.pose[2]


def draw_simulation(
    surface: pygame.Surface, camera: Camera, simulation: Simulation, robot: int = 0, fan: bool = True
) -> None:
    """One robot with its fan, its walkers and its goal or its fog, over its world."""
    pose, body = simulation.pose(robot), simulation.robot
    scan = simulation.readings.scan[robot]
    if simulation.explores:
        draw_fog(surface, camera, simulation, robot)
    if fan:
        draw_fan(surface, camera, pose, scan, body.lidar)
    if fan and simulation.camera_on and simulation.layout(robot).world.low:
        cone, eye = body.in_camera(body.lidar.angles), _lidar_pose(pose, body.lidar)
        ends = _beam_ends(camera, eye, np.minimum(scan[cone], body.camera.max_range), body.lidar.angles[cone])
        add_light(surface, np.vstack([camera.to_pixels(eye), ends]), COLOURS.camera)
    draw_walkers(surface, camera, simulation.walker_circles(robot))
    draw_goal(surface, camera, simulation.goal(robot))
    draw_robot(surface, camera, pose, body)


def draw_walkers(surface: pygame.Surface, camera: Camera, circles: np.ndarray) -> None:
    """(K, 3, 3) as `Simulation.walker_circles` gives them. What the lidar can see is filled."""
    reach = np.divide(camera.size, 2 * camera.zoom) + 1
    for body, *legs in circles[(np.abs(circles[:, 0, :2] - (camera.x, camera.y)) < reach).all(axis=1)].tolist():
        has_legs = legs[0] != body
        draw_disc(surface, camera, body[:2], body[2], COLOURS.walker, width=camera.hair * has_legs)
        for x, y, radius in legs * has_legs:
            draw_disc(surface, camera, (x, y), radius, COLOURS.walker, least=1)


def draw_fog(surface: pygame.Surface, camera: Camera, simulation: Simulation, robot: int) -> None:
    """Darken what the robot has not covered, and mark the artifacts that it has found."""
    roadmap, covered = simulation.layout(robot).route_map, simulation.covered[robot]
    grid = covered[: len(roadmap.parts)].reshape(roadmap.rows, roadmap.columns)
    low, high = (
        ((np.array(camera.to_metres(pixel)) - roadmap.corner) / roadmap.tile_size + slack)
        .clip(0, grid.shape[::-1])
        .astype(int)
        for pixel, slack in (((0, camera.size[1]), -1), ((camera.size[0], 0), 2))
    )
    shade = _overlay(surface.get_size())
    shade.fill((FOG,) * 3)
    if (high > low).all():
        lifted = np.pad(grid[low[1] : high[1], low[0] : high[0]], 1)
        lifted = lifted[1:-1] | lifted[2:] | lifted[:-2]  # one tile wider, to show the walls beside it
        lifted = lifted[:, 1:-1] | lifted[:, 2:] | lifted[:, :-2]
        tiles = pygame.surfarray.make_surface(np.where(lifted[::-1].T[..., None], (255,) * 3, (FOG,) * 3))
        corner = camera.to_pixels(np.array([low[0], high[1]]) * roadmap.tile_size + roadmap.corner)
        shade.blit(
            pygame.transform.scale(tiles, ((high - low) * roadmap.tile_size * camera.zoom).tolist()), corner.tolist()
        )
    surface.blit(shade, special_flags=pygame.BLEND_RGB_MULT)
    for tile in simulation.artifacts[robot][covered[simulation.artifacts[robot]]]:
        diamond = camera.to_pixels(roadmap.spots[tile] + roadmap.corner).clip(-2e4, 2e4) + 4 * camera.pen * np.array(
            [(0, 1), (1, 0), (0, -1), (-1, 0)]
        )
        pygame.draw.polygon(surface, COLOURS.good, diamond.tolist())

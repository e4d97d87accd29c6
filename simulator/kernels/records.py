"""The record types that the simulation's kernels read and write."""

import numpy as np


def record(floats: str = "", integers: str = "", flags: str = "", *nested: tuple[str, np.dtype]) -> np.dtype:
    groups = ((floats, "f8"), (integers, "i8"), (flags, "?"))
    return np.dtype([*nested, *((name, kind) for names, kind in groups for name in names.split())], align=True)


# `first_camera_beam` to `last_camera_beam` also see low obstacles, from `camera_near` to `camera_far`.
_LIDAR_FLOATS = (
    "beams_per_turn min_range max_range noise echo_range first_camera_beam last_camera_beam camera_near camera_far"
)
LIDAR = np.dtype(
    [("beams", "i8"), ("first_angle", "f8"), *((name, "f4") for name in _LIDAR_FLOATS.split())], align=True
)

# Positions are in the map's frame. The index counts from (left, bottom) and a roadmap from its own
# corner, which keeps float32 exact enough in frames far from the origin.
# A robot that restarts goes on by `stride` episodes. `next_world` overrides its next episode's world, unless it is -1.
STATE = record(
    "x y heading goal_x goal_y goal_radius to_go seconds driven driven_to_goal score total_reward "
    "walkers_planned_until coverage",
    "seed episode stride next_world key world region goals steps outcome part tiles_covered artifacts_found walkers",
    "guarded hit_walker",
)
STATUS = record("x y heading goal_bearing goal_distance", "last_action key serial", "active fresh")
GRID = record("left bottom tile_size", "at rows columns")  # a roadmap, whose tiles begin at `at`
WORLD = record(
    "left bottom",
    "root first_route routes walkers first_haunt haunts faults",
    "",
    ("grid", GRID),
    ("walker_grid", GRID),
)
REGION = record("x y radius jitter heading heading_range", "field_at first_onward onward part part_tiles")
WALKER = record("x y vx vy speed", "haunt blocked")
RULES = record(
    "radius period time_limit collision_cost detour_cost crowding_cost",
    "",
    "draws_worlds in_order new_goal pays_progress restarts explores",
    ("lidar", LIDAR),
)

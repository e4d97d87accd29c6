"""The records and bundles of arrays that the simulation's kernels read and write.

Positions are in the map's frame. The spatial index counts from a world's (left, bottom) and a roadmap from its own
corner, which keeps float32 exact enough in frames far from the origin.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from core.compiling import record
from simulator.worlds.people import Crowd

# `first_camera_beam` to `last_camera_beam` also see low obstacles, from `camera_near` to `camera_far`.
_LIDAR_FLOATS = (
    "beams_per_turn min_range max_range noise echo_range first_camera_beam last_camera_beam camera_near camera_far"
)
LIDAR = np.dtype(
    [("beams", "i8"), ("first_angle", "f8"), *((name, "f4") for name in _LIDAR_FLOATS.split())], align=True
)
# One robot. `to_go` is the shortest path's length and `progress` its fall in the last step; `key` seeds the episode.
# A robot that restarts goes on by `stride` episodes. `next_world` overrides its next episode's world, unless it is -1.
# `jerk` sums the changes of `acceleration` from step to step, and `next_person` is the next of a recording to appear.
STATE = record(
    "x y heading goal_x goal_y goal_radius goal_bearing goal_distance to_go progress seconds driven driven_to_goal "
    "speed turn_rate time_limit score total_reward walkers_planned_until coverage "
    "least_gap close_seconds acceleration jerk",
    "seed episode stride next_world key world region goals steps outcome part tiles_covered artifacts_found walkers "
    "next_person",
    "guarded hit_walker ran_into",
)
GRID = record("left bottom tile_size", "at rows columns")  # a roadmap, whose tiles begin at `at`
WORLD = record(
    "left bottom",
    "root first_route routes walkers first_destination destinations faults first_walk walks",
    "",
    ("grid", GRID),
    ("walker_grid", GRID),
    ("crowd", record(" ".join(Crowd.__struct_fields__))),
)
REGION = record("x y radius jitter heading heading_range", "field_at first_onward onward part part_tiles")
# Contact is with a disc of `radius`, which is also what the lidar sees, unless there is a `leg_radius`.
# `way` is the direction to the destination, and `blocked` and `resting` are seconds. One who walks alone is their own
# `leader`, and `person` is their number in a recording. One who follows a walk goes round its `stops`.
WALKER = record(
    "x y vx vy speed radius leg_radius facing walked courtesy way_x way_y wish_x wish_y blocked resting",
    "destination leader person first_stop stops",
    "has_trolley",
)
WALK = record("x y", "first_stop stops")  # where it begins, and its places in `destinations`
PERSON = record("appears leaves radius leg_radius", "first stop")  # of a recording, with their rows of its trails
TAKE = record("seconds x y heading left_out_within")  # when an episode begins in a recording, and the map's pose in it
RULES = record(
    "radius period acceleration turn_acceleration latency mount_x mount_y mount_yaw time_limit seconds_per_metre "
    "distance_error turn_error drift localisation_error collision_cost detour_cost crowding_cost "
    "goal_reward progress_reward step_cost metre_worth step_worth speed_change_cost turn_change_cost",
    "",
    "draws_worlds in_order new_goal pays_progress restarts explores has_inertia misjudges judges_by_scan",
    ("lidar", LIDAR),
)


class MapArrays(NamedTuple):
    """Any number of worlds, laid end to end. A WORLD or a REGION says where its own parts begin."""

    worlds: np.ndarray  # WORLD
    regions: np.ndarray  # REGION
    routes: np.ndarray  # (routes, 2) a start's and a goal's region
    onward: np.ndarray  # the goals that may follow each goal
    destinations: np.ndarray  # where in `fields` each of the walkers' destinations is
    walks: np.ndarray  # WALK
    blocks: np.ndarray  # the spatial indexes
    spots: np.ndarray  # (tiles, 2) the roadmaps' points
    links: np.ndarray  # (tiles,) which neighbours each is joined to
    fields: np.ndarray  # metres from each tile to a goal or a destination
    people: np.ndarray  # PERSON; with these two, the `Recording` that is played, if any
    trails: np.ndarray
    takes: np.ndarray


class Stream(IntEnum):
    """The counters with which random numbers are drawn from an episode's key. A series counts down from its own."""

    HEADING = -1
    START_JITTER = -2
    DRIFT = -50
    BLIND_SECTOR = -51
    ODOMETRY = -52
    LOCALISATION = -53
    WORLD = -99
    NEXT_GOAL = -100
    WALKERS = -1000
    ARTIFACTS = -10_000


class StepStream(IntEnum):
    """Likewise, from a step's key. Drivers have the counters from 0 up."""

    SLIP = -1
    EXTRA_NOISE = -2
    DROPPED_BEAMS = -3

import math
import weakref

import numpy as np
import pytest

from core.errors import UserError
from maps import BUNDLED_MAPS
from simulator.worlds.formats import load_map
from simulator.worlds.generators.families import FAMILIES, generate
from simulator.worlds.layout import Layout, resample
from simulator.worlds.roadmap import free_area
from simulator.worlds.world import Region
from tests.support import reference
from tests.support.builders import room, task

R = 0.175


def test_the_shortest_path_in_the_open_is_straight_to_the_edge():
    assert Layout(room(), R).shortest(1, 1, Region(8, 4, 0.5)) == pytest.approx(math.hypot(7, 3) - 0.5, abs=0.01)


def test_the_shortest_path_round_a_pillar_is_two_tangents_and_an_arc():
    grown = 1 + R
    expected = 2 * math.sqrt(9 - grown**2) + 2 * grown * math.asin(grown / 3) - 0.3
    assert Layout(room(circles=[(5, 5, 1)]), R).shortest(2, 5, Region(8, 5, 0.3)) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(("door", "passable"), [(0.34, False), (0.41, True)])
def test_a_door_is_open_only_if_the_robot_fits(door, passable):
    for offset in np.linspace(0, 0.2, 7):
        layout = Layout(room(walls=[(5, 0, 5, 4 + offset), (5, 4 + offset + door, 5, 10)]), R)
        assert math.isfinite(layout.shortest(2, 2, Region(8, 8, 0.3))) == passable


@pytest.mark.parametrize("family", FAMILIES)
def test_drawn_routes_can_be_driven(family):
    world = generate(family, 3)
    layout = Layout(world, R)
    for start, goal in layout.routes(True)[::97]:
        path = layout.shortest_path(*layout.regions[start][:2], layout.regions[goal])
        assert (
            reference.clearance(world, resample(path, 0.05)).min() > R - 0.05
        )  # a link between two spots may shave a corner, by less than a cell
        assert math.dist(path[-1], layout.regions[goal][:2]) == pytest.approx(layout.regions[goal].radius, abs=0.01)


@pytest.mark.parametrize(
    ("ends", "words"),
    [
        ((5, 5, 0, 1, 1), r"start at \(5, 5\) is in a wall"),
        ((0.1, 5, 0, 1, 1), "within the robot's radius"),
        ((1, 1, 0, 5, 5), r"goal at \(5, 5\) is in a wall"),
        ((1, 1, 0, 15, 5), "outside the map"),
        ((1, 1, 0, 9, 5), "out of reach"),
    ],
)
def test_bad_regions_are_named(ends, words):
    with pytest.raises(UserError, match=words):
        Layout(room(boxes=[(4, 4, 6, 6)], walls=[(8, 0, 8, 10)], regions=task(*ends)), R).routes(True)


def test_a_map_with_no_room_says_so():
    with pytest.raises(UserError, match="no room"):
        Layout(room(0.3, 5), R).routes(True)


def test_missing_goals_are_drawn_where_the_start_can_reach():
    layout = Layout(room(walls=[(3, 0, 3, 10)], regions=[Region(1, 1, 0.5, goal=False)]), R)
    assert len(layout.routes(True)) > 5
    assert max(region.x for region in layout.regions) < 3


def test_free_area_counts_overlaps_once():
    assert free_area(room(boxes=[(1, 1, 3, 3), (2, 2, 4, 4)], circles=[(7, 7, 1)])) == pytest.approx(
        100 - 7 - math.pi, abs=0.05
    )


@pytest.mark.parametrize("name", BUNDLED_MAPS)
def test_bundled_maps_are_drivable(name):
    assert len(Layout(load_map(name), R).routes(True)) >= 2


def test_generation_is_seeded():
    for family in FAMILIES:
        first, again, other = (generate(family, seed).segments for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)


def test_a_layout_is_freed_without_the_cycle_collector():
    layout = Layout(room(), R)
    layout.shortest(1, 1, layout.regions[layout.routes(True)[0, 1]])
    watcher = weakref.ref(layout)
    del layout
    assert watcher() is None

"""Plans are read as a person sees them, and starts and goals lie where a person would put them."""

import io
import json
import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from core.errors import UserError
from core.geometry import rotation
from core.task import Outcome
from ensemble.catalogue import load_driver
from experiments.evaluation import evaluate
from robot.model import load_robot
from simulator.worlds.floor import Zone
from simulator.worlds.formats import load_map
from simulator.worlds.formats.tasks import read_tasks
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import load_map_sets, load_task_map_sets
from simulator.worlds.mending import door_near, with_floor_at, with_gap
from simulator.worlds.roadmap import free_area
from simulator.worlds.tracing import trace
from simulator.worlds.world import Region, World, corners
from tests.support.builders import AHEAD, ROBOT, ahead, room, simulate, step, task
from tests.worlds.test_formats import CSV, GRID, YAML, picture

WALL = '<rect x="5" y="0" width="0.4" height="5" {}/>'
HEADER = '<rect x="1" y="1" width="6" height="4" {}/>'
LAYER = '<g xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" inkscape:label="{}">{}</g>'


@pytest.fixture
def drawn(write):
    def load(body, scale=None):
        page = 'xmlns="http://www.w3.org/2000/svg" width="8000mm" height="6000mm" viewBox="0 0 8 6"'
        return load_map(write("plan.svg", f"<svg {page}>{body}</svg>"), scale)

    return load


def saved(image):
    image.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def places(world):
    return np.array([region[:2] for region in Layout(world, ROBOT.radius).regions])


@pytest.mark.parametrize(
    "body",
    [
        WALL.format('aria-label="partition"'),
        WALL.format('fill="#b4b4b4"'),
        '<pattern id="p" width=".1" height=".1" patternUnits="userSpaceOnUse">'
        '<path d="M0 0L.1 .1" stroke="black" stroke-width=".02"/></pattern>' + WALL.format('fill="url(#p)"'),
        '<svg x="4" width="4" height="6" viewBox="0 0 40 60"><rect x="10" width="4" height="50"/></svg>',
        "<style>:root {--ink: #222}</style>" + WALL.format('style="fill: var(--ink)"'),
        '<path d="M5 0V5" stroke="black" stroke-width="0.00001"/>',
        '<path d="M5 0V5" stroke="black" stroke-width="2" vector-effect="non-scaling-stroke"/>',
        LAYER.format("Doors and walls", WALL.format("")),
    ],
)
def test_a_wall_is_a_wall_however_it_is_written(drawn, body):
    assert ahead(drawn(body), 1, 3) == pytest.approx(4, abs=0.015)


@pytest.mark.parametrize(
    "body",
    [
        HEADER.format('style="fill: light-dark(#fff, #111)"'),
        '<style>g.rooms > rect {fill: white}</style><g class="rooms">' + HEADER.format("") + "</g>",
        HEADER.format('class="room"') + "<style>.room {fill: none}</style>",
        "<symbol>" + HEADER.format("") + "</symbol>",
        '<path d="M0 0h.5v.5h-.5z M1 1h6v4H1z M2 2v2h4V2z"/>',
        '<clipPath id="c"><rect width="2" height="2"/></clipPath>' + HEADER.format('clip-path="url(#c)"'),
        HEADER.format('fill="#cfe8ff" stroke="black" stroke-width=".1"'),
    ],
)
def test_floor_is_floor_however_it_is_written(drawn, body):
    assert not drawn(body).is_solid(4, 3)


def test_what_is_left_out_is_listed_and_a_true_scale_is_kept(drawn):
    world = drawn(LAYER.format("Doors", WALL.format("")) + "<text>Hall</text>", scale=0.05)
    assert world.bounds == pytest.approx((0, 0, 8, 6)) and not world.is_solid(5.2, 3)
    assert "true scale" in world.notes[0] and world.notes[1] == "Left out: 'Doors', text."


def test_a_dotted_grid_is_no_wall_and_the_margin_gets_no_places(drawn):
    grid = "".join(f"M{i} 0V6M0 {i}H8" for i in range(1, 8))
    dots = f'<path d="{grid}" stroke="#444" stroke-width=".01" stroke-dasharray=".03 .05"/>'
    found = places(drawn(dots + HEADER.format('fill="none" stroke="black" stroke-width=".1"')))
    assert (found > 1).all() and (found < (7, 5)).all() and (np.ptp(found, axis=0) > (4, 2.4)).all()


def test_an_svg_reads_no_other_file(drawn, write):
    dark = write("dark.png", picture(np.zeros((4, 4))))
    other = write("other.svg", '<svg xmlns="http://www.w3.org/2000/svg"><rect id="a" width="8" height="6"/></svg>')
    image = f'<image href="{dark}" width="8" height="6"/>'
    body = (
        f'{image}<use href="{other}#a"/><pattern id="p" width="8" height="6">{image}</pattern>'
        f'<filter id="f"><feImage href="{dark}"/></filter><rect width="8" height="6" fill="url(#p)" filter="url(#f)"/>'
    )
    assert free_area(drawn(body)) == pytest.approx(48, abs=0.01)


@pytest.mark.parametrize(
    ("paper", "ink"),
    [("white", "#c8c8c8"), ("#14408c", "white"), ("#202020", "#e0e0e0"), ("#b9a77e", "#5a4628"), ("white", "orange")],
)
def test_a_pictures_walls_are_found_whatever_their_colour(write, paper, ink):
    pen = ImageDraw.Draw(image := Image.new("RGB", (160, 120), paper))
    pen.rectangle((0, 0, 159, 119), outline=ink, width=3)
    pen.rectangle((100, 0, 103, 90), ink)
    assert ahead(load_map(write("plan.png", saved(image)), 0.05), 1, 3) == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("turn", [0, 90, 27])
def test_a_door_swing_is_opened(write, turn):
    pen = ImageDraw.Draw(image := Image.new("L", (700, 700), 255))
    pen.rectangle((150, 200, 550, 500), outline=0, width=8)
    pen.rectangle((346, 200, 353, 500), 0)
    pen.rectangle((346, 320, 353, 365), 255)
    pen.line((353, 320, 398, 320), 0, 2)
    pen.arc((308, 275, 398, 365), 0, 90, 0, 2)
    world = load_map(write("plan.png", saved(image.rotate(turn, Image.BICUBIC, fillcolor=255))), 0.02)
    along = (places(world) - 7) @ rotation(-math.radians(turn))[:, 0]
    assert world.notes == ("1 door swing is opened.",) and along.min() < -2 and along.max() > 2


def test_places_lie_on_the_circuit_that_holds_the_origin(write):
    pen = ImageDraw.Draw(image := Image.new("L", (300, 300), 254))
    for box in ((50, 50, 250, 250), (75, 75, 225, 225)):
        pen.ellipse(box, outline=0, width=3)
    write("plan.png", saved(image))
    radii = np.hypot(*(places(load_map(write("a.yaml", YAML.replace("-2.0, 1.0", "-6.3, -15")))) - (8.7, 0)).T)
    assert (radii > 7.5).all() and (radii < 10).all()


def test_places_reach_into_every_aisle():
    found = places(room(40, 12, boxes=[(x, 3, x + 1.5, 12) for x in (27.5, 30, 32.5, 35, 37.5)]))
    assert all(((found > (x, 3)) & (found < (x + 1, 12))).all(axis=1).any() for x in (29, 31.5, 34, 36.5, 39))


def test_cut_off_floor_is_reported(cli, write):
    path = write("flat.toml", "size = [12, 5]\nwalls = [[[8, 0], [8, 5]]]")
    assert json.loads(cli("map", "info", path, "--json")[1])["cut_off_m2"] == pytest.approx(20, rel=0.06)
    assert "m² of floor (33%) is cut off" in cli("evaluate", "dwa", "--map", path, "--episodes", 1)[1]


def two_rooms(kind):
    if kind in ("thin", "box"):
        return room(12, 5, walls=[(8, 0, 8, 5)]) if kind == "thin" else room(12, 5, boxes=[(7.85, -1, 8.15, 6)])
    free = np.pad(np.ones((50, 120), bool), 3)
    free[:, 82:85] = False
    border = 30 * (kind == "islands")
    return World(
        kind, trace(np.pad(free, border, constant_values=True), 0.1, (-0.3 - border / 10,) * 2), floor_at=(2, 2)
    )


@pytest.mark.parametrize("kind", ["thin", "box", "traced", "islands"])
def test_cut_off_floor_can_be_made_the_floor_or_given_a_door(kind):
    world = two_rooms(kind)
    floor = Layout(world, ROBOT.radius).floor
    assert floor.zone_at(10, 2) == Zone.CUT_OFF and (places(with_floor_at(world, 10, 2))[:, 0] > 8).all()
    assert door_near(floor, 10, 2) is None
    opened = with_gap(world, door_near(floor, 8.3, 2))
    assert [ahead(opened, 6, y) for y in (1.4, 1.7, 2.3, 2.6)] == pytest.approx([2, 6, 6, 2], abs=0.2)
    assert np.ptp(places(opened)[:, 0]) > 9 and opened.is_solid(-0.15, 2)


def test_the_picture_that_is_named_is_the_one_that_is_read(write):
    pixels = np.full((40, 60), 254)
    write("lab.pgm", picture(pixels, "PPM"))
    write("lab.yaml", YAML.replace("plan.png", "lab.pgm"))
    pixels[:, 30:32] = 0
    assert load_map(write("lab.png", picture(pixels))).is_solid(1.1, 3)


def test_a_goal_counts_only_from_its_own_side_of_a_wall():
    regions = task(3, 5, 0, 5.2, 5, radius=0.8)
    with pytest.raises(UserError, match="out of reach"):
        Layout(room(walls=[(5, 0, 5, 10)], regions=regions), ROBOT.radius).routes(True)
    around = room(walls=[(5, 2, 5, 10)], regions=regions)
    simulation = simulate(around, guard=False)
    step(simulation, AHEAD, 6)
    assert simulation.pose()[0] > 4.5 and simulation.outcomes[0] != Outcome.GOAL
    assert Layout(around, ROBOT.radius).shortest(3, 5, Region(5.2, 5, 0.8)) > 5


def test_overlapping_floors_are_their_union(write):
    floors = [corners(0, 0, 6, 4).tolist(), corners(4, 2, 9, 8).tolist(), corners(9, 2, 11, 4).tolist()]
    world = load_map(write("a.toml", f"floors = {floors}"))
    assert (free_area(world), ahead(world, 1, 3)) == pytest.approx((54, 10), rel=1e-3)
    assert evaluate([load_driver("planner")], [world], 20)[0].metrics["success"].all()


def test_ros_maps_with_decimal_commas_extra_keys_and_masks(write, tmp_path):
    write("plan.png", picture(np.full((40, 60), 254)))
    with pytest.raises(UserError, match="decimal comma"):
        load_map(write("a.yaml", YAML.replace("-2.0, 1.0, 0.0", "3,25, 1, 0")))
    write("a.yaml", YAML + "model: lab\nframe_id: map\n")
    write("a_keepout.yaml", YAML)
    write("slow.yaml", YAML.replace("0.25", "0") + "mode: scale\n")
    (map_set,) = load_map_sets([tmp_path], ROBOT.radius)
    assert map_set.name == "a" and "a_keepout.yaml (a mask), slow.yaml (not a map)" in map_set.remarks()[0]


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.yaml", "amcl:\n  ros__parameters:\n    alpha1: 0.2", "Nav2's parameters"),
        ("a.yaml", "properties: {}\nlayers:\n  - name: walls", "Flatland"),
        ("a.yaml", "world:\n  height: 10", "IR-SIM"),
        ("a.world", 'include "map.inc"\nfloorplan\n(\n)', "Stage"),
        ("a.pdf", "%PDF", "a document"),
    ],
)
@pytest.mark.parametrize("read", [load_map, load_robot])
def test_another_tools_file_is_named_for_what_it_is(write, read, name, text, kind):
    with pytest.raises(UserError, match=f"this is .*{kind}"):
        read(write(name, text))


def test_a_scenario_made_for_another_size_is_scaled(write):
    scenario = write("a.scen", "version 1\n0\tgrid.map\t8\t6\t0\t0\t4\t4\t8\n")
    ((map_set, _),) = load_task_map_sets([write("grid.map", GRID)], scenario, ROBOT.radius)
    assert [region[:2] for region in map_set.layouts[0].regions] == [(0.5, 2.5), (2.5, 0.5)]


@pytest.mark.parametrize(
    "text",
    [
        "start_x,start_y,heading (deg),goal_x,goal_y,goal_radius [cm]\n1,1.5,90,7,5,50\n2,4,-45,7,3,40\n",
        "start_x,start_y,heading,goal_x,goal_y,goal_radius\nm,m,deg,m,m,m\n1,1.5,90,7,5,.5\n2,4,-45,7,3,.4\n",
        "start_x,start_y,heading,goal_x,goal_y,goal_radius\n1,1.5,90°,7,5,.5\n2,4,-45°,7,3,400 mm\n",
        "name,start_x,start_y,heading_deg,goal_x,goal_y,goal_radius\n#1 hall,1,1.5,90,7,5,.5\n# a comment\n"
        "#2 lab,2,4,-45,7,3,.4\nTotal,3,5.5,45,14,8,.9\n",
        "start_x,start_y,heading_deg,goal_x,goal_y,goal_radius\n1,1.5,90,7,5,.5\n2,4,-45,7,3,.4\n3,5.5,45,14,8,.9\n",
    ],
)
def test_tasks_honour_units_labels_and_totals(write, text):
    assert np.array([values for _, values in read_tasks(write("tasks.csv", text))]) == pytest.approx(
        np.array([[1, 1.5, math.pi / 2, 7, 5, 0.5], [2, 4, -math.pi / 4, 7, 3, 0.4]])
    )


def test_a_heading_that_can_only_be_degrees_is_refused(write):
    with pytest.raises(UserError, match="heading_deg"):
        read_tasks(write("tasks.csv", CSV.replace("0.25", "90")))

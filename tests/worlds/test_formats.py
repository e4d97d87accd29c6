import io
import math

import numpy as np
import pytest
from PIL import Image

from core.errors import NeedsScaleError, UserError
from robot.model import BUNDLED_ROBOTS, load_robot
from simulator.physics.scanner import ideal_scans
from simulator.worlds.formats import load_map, native
from simulator.worlds.formats.tasks import read_tasks
from simulator.worlds.layout import Layout
from simulator.worlds.map_sets import load_map_sets, load_task_map_sets
from simulator.worlds.roadmap import free_area
from simulator.worlds.tracing import trace
from simulator.worlds.world import Region, World
from tests.support import reference
from tests.support.builders import ROBOT, ahead

TOML = """version = 1
size = [8, 6]  # Küche
walls = [[[2, 0], [2, 3], [3, 3]]]
boxes = [[5, 1, 6, 2]]
low_boxes = [[5, 4, 6, 5]]
circles = [[4, 4.5, 0.5]]
regions = [{ at = [1, 1], heading = 90, goal = false }, { at = [7, 5], radius = 0.4, start = false }]
"""
WORLD = "# Küche\n0 0 8 0\n8 0 8 6\n8 6 0 6\n0 6 0 0\n2.5 0 2.5 3\n4 4.5 0.5\n"
YAML = (
    "image: plan.png\nresolution: 0.1\norigin: [-2.0, 1.0, 0.0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.25 "
    "# Küche\n"
)
CSV = "start_x,start_y,heading,goal_x,goal_y,goal_radius\n1,1.5,0.25,7,5,0.5\n2,4,-1,7,3,0.4\n"
GRID = "type octile\nheight 3\nwidth 4\nmap\n....\n.@T.\n...@\n"
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="8000mm" height="6000mm" viewBox="0 0 800 600">
<g transform="translate(100 0)"><rect id="box" x="400" y="400" width="100" height="100"/>
<path d="M 100,600 V 300" style="fill:none;stroke:#000"/></g><circle cx="400" cy="150" r="50"/></svg>"""
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf16": lambda text: text.encode("utf-16"),
    "ansi": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
}


def picture(pixels, kind="PNG"):
    content = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(content, kind)
    return content.getvalue()


@pytest.fixture
def plan(write):
    """A 4 × 3 m room in the savers' grey, with a block in its upper left."""
    pixels = np.full((40, 60), 205)
    pixels[5:35, 10:50] = 254
    pixels[5:15, 10:20] = 0
    return write("plan.png", picture(pixels))


def same(first, second):
    return np.array_equal(first.segments, second.segments) and np.array_equal(first.circles, second.circles)


def test_native_maps_read_and_round_trip(write):
    world = load_map(write("a.toml", TOML))
    assert (world.bounds, len(world.segments), len(world.circles), len(world.low)) == ((0, 0, 8, 6), 14, 1, 1)
    assert world.regions[0][:7] == (1, 1, 0.5, True, False, 0, (math.pi / 2, math.pi / 2))
    again = load_map(write("b.toml", native.to_text(world)))
    assert same(world, again)
    assert [region[:7] for region in again.regions] == [region[:7] for region in world.regions]


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(
    ("name", "text"), [("a.toml", TOML), ("a.world", WORLD), ("a.yaml", YAML), ("a.map", GRID), ("a.svg", SVG)]
)
def test_files_as_people_save_them(write, plan, name, text, form):
    assert same(load_map(write(name, text)), load_map(write(name.upper(), SAVED_AS[form](text))))


@pytest.mark.parametrize(
    "text",
    [
        WORLD.replace(" ", "\t"),
        WORLD.replace(" ", ","),
        WORLD.replace(" ", ", "),
        WORLD.replace(".", ","),
        WORLD.replace(" ", ";").replace(".", ","),
        "My lab\nx1 y1 x2 y2\n" + WORLD,
    ],
)
def test_world_separators(write, text):
    assert same(load_map(write("a.world", WORLD)), load_map(write("b.world", text)))


def test_a_box_of_four_walls_is_solid_and_does_not_widen_the_bounds(write):
    world = load_map(write("a.world", WORLD + "7 1 8.2 1\n7 1 7 2\n8.2 1 8.2 2\n7 2 8.2 2\n"))
    assert world.is_solid(7.5, 1.5) and (len(world.segments), world.bounds) == (9, (0, 0, 8, 6))


def test_world_with_nodes_and_without_a_border(write):
    write("a.node", "# x y r\n1 1 0.5 True FALSE 3 90 90\n7 5 0.4 false true 3 0 0\n")
    world = load_map(write("a.world", WORLD))
    assert (len(world.segments), world.regions[1][:6]) == (5, (7, 5, 0.4, False, True, 3))
    assert load_map(write("open.world", "0 0 2 0\n5 5 1\n")).bounds == (-1, -1, 7, 7)


@pytest.mark.parametrize(
    "text",
    [
        *(form(CSV) for form in SAVED_AS.values()),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        CSV.upper().replace("_", " "),
        "My tasks,,,,,\n,,,,,\n" + CSV + ",,,,,\n",
        "sep=,\n" + CSV,
        CSV.replace("-1", "\N{MINUS SIGN}1").replace("radius\n", "radius\nm,m,rad,m,m,m\n"),
        CSV.split("\n", 1)[1],
        'note,goal_radius,goal_y,goal_x,heading,start_y,start_x\n"a; b, #1",0.5,5,7,"0,25",1.5,1\n,0.4,3,7,-1,4,2\n',
    ],
)
def test_tasks_as_spreadsheets_save_them(write, text):
    assert [values for _, values in read_tasks(write("tasks.csv", text))] == [
        [1, 1.5, 0.25, 7, 5, 0.5],
        [2, 4, -1, 7, 3, 0.4],
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CSV.replace("heading", "headng"), "Did you mean 'heading'"),
        (CSV.replace("0.25", "nan"), "line 2, heading: 'nan' is not a finite"),
        (CSV.replace(".", ","), "line 2: found 9 values"),
        (CSV.replace("0.4", "0"), "line 3: goal_radius"),
        ("", "no tasks"),
    ],
)
def test_bad_tasks(write, text, words):
    with pytest.raises(UserError, match=words):
        read_tasks(write("tasks.csv", text))


def test_a_ros_map_is_in_its_own_frame_and_unknown_space_is_solid(write, plan):
    world = load_map(write("a.yaml", YAML))
    assert world.bounds == pytest.approx((-1, 1.5, 3, 4.5))
    assert free_area(world) == pytest.approx(11, abs=0.01)
    assert world.is_solid(-0.5, 4) and not world.is_solid(-0.5, 2)
    assert load_map(write("b.yaml", YAML.replace("0.0]", f"{math.pi / 2}]"))).bounds == pytest.approx(
        (-5.5, 2, -2.5, 6)
    )
    assert load_map(write("c.yaml", YAML.replace("negate: 0", "negate: true"))).bounds == pytest.approx(
        (-1, 3.5, 0, 4.5)
    )


@pytest.mark.parametrize(
    "text",
    [
        YAML.replace("plan.png", "/home/someone/maps/PLAN.png"),
        YAML.replace("plan.png", r"C:\maps\plan.png"),
        YAML.replace("0.0]", "-nan]"),
        YAML.replace("0.0]", "0.0, 0.0]"),
        YAML.replace("free_thresh: 0.25", ""),
        YAML.replace(" #", "\t#").replace("resolution", "Resolution"),
    ],
)
def test_ros_files_as_found_in_the_wild(write, plan, text):
    assert same(load_map(write("a.yaml", YAML)), load_map(write("b.yaml", text)))


def test_tracing_stays_within_a_cell_and_keeps_thin_walls_shut():
    rng = np.random.default_rng(0)
    for _ in range(8):
        free = rng.random((24, 24)) > 0.25
        world = World("noise", trace(free, 1.0))
        centres = np.argwhere(np.ones_like(free))[:, ::-1] + 0.5
        wrong = np.array([world.is_solid(x, y) for x, y in centres]) == free.ravel()
        assert wrong.mean() < 0.1
        assert reference.clearance(world, centres[wrong]).max(initial=0) < 0.5
    diagonal = World("diagonal", trace(~np.eye(60, dtype=bool), 0.1))
    assert Layout(diagonal, 0.02).shortest(1, 4, Region(4, 1, 0.1)) == math.inf
    assert ideal_scans(Layout(diagonal, 0.1), ROBOT, np.array([[2, 4, -math.pi / 4]]))[0, 540] < 1.45


def test_tracing_keeps_a_door_open():
    free = np.ones((60, 60), bool)
    free[:, 30], free[26:35, 30] = False, True  # 0.45 m
    assert Layout(World("door", trace(free, 0.05)), 0.175).shortest(0.5, 0.5, Region(2.5, 0.5, 0.1)) < 4


def test_a_picture_needs_a_scale_and_transparency_is_floor(write):
    pixels = np.zeros((30, 60, 4))
    pixels[:10, :20, 3] = 255
    path = write("floor.png", picture(pixels))
    with pytest.raises(NeedsScaleError, match="--scale"):
        load_map(path)
    world = load_map(path, 0.1)
    assert world.bounds == pytest.approx((0, 0, 6, 3))
    assert world.is_solid(1, 2.5) and not world.is_solid(1, 0.5)


def test_routes_on_a_picture_stay_inside_the_building(write):
    pixels = np.full((100, 100), 255)
    pixels[20:80, 20:80] = 0
    pixels[22:78, 22:78] = 255
    assert all(
        2 < region.x < 8 and 2 < region.y < 8
        for region in Layout(load_map(write("house.png", picture(pixels)), 0.1), 0.175).regions
    )


def test_svg_units_transforms_and_paint(write):
    world = load_map(write("a.svg", SVG))
    assert world.bounds == pytest.approx((0, 0, 8, 6))
    assert [ahead(world, 1, y) for y in (1, 4.5, 3.5)] == pytest.approx([1, 2.5, 7], abs=0.015)
    assert world.is_solid(5.5, 1.5)


def test_svg_layers_curves_clones_and_nodes(write):
    extra = """<g style="display:none"><rect width="800" height="600"/></g><text x="9" y="9">Hall</text>
    <rect x="0" y="0" width="150" height="600" fill="#eee"/><use href="#box" x="200" y="-300"/>
    <ellipse cx="700" cy="400" rx="60" ry="30" transform="rotate(20 700 400)"/>
    <rect x="190" y="400" width="20" height="100" fill="#fff"/>
    <circle cx="100" cy="100" r="40" fill="red"><title>s id:2 a:-90,45</title></circle></svg>"""
    world = load_map(write("a.svg", SVG.replace("</svg>", extra)))
    assert free_area(world) == pytest.approx(48 - 2 - math.pi * (0.25 + 0.18), abs=0.1)
    assert [ahead(world, 1, y) for y in (0.5, 1.5, 2.7)] == pytest.approx([1, 4, 1], abs=0.015)  # the white door
    assert (*world.regions[0][:6], *world.regions[0].heading) == pytest.approx(
        (1, 5, 0.4, True, False, 2, -math.pi / 2, math.pi / 4)
    )


def test_an_svg_on_a_sheet_of_paper_needs_a_scale(write):
    path = write("a.svg", SVG.replace("8000mm", "200mm").replace("6000mm", "150mm"))
    with pytest.raises(NeedsScaleError):
        load_map(path)
    assert load_map(path, 0.02).bounds == pytest.approx((0, 0, 16, 12))


def test_movingai_maps_and_scenarios(write):
    path = write("grid.map", GRID)
    assert free_area(load_map(path)) == pytest.approx(9, abs=0.02)
    scenario = write("grid.map.scen", "version 1\n0\tmaps/grid.map\t4\t3\t0\t0\t2\t2\t4\n")
    ((map_set, count),) = load_task_map_sets([path], scenario, 0.175)
    assert (count, [region[:2] for region in map_set.layouts[0].regions]) == (1, [(0.5, 2.5), (2.5, 0.5)])
    assert len(load_map(scenario).regions) == 2


LAUGHS = (
    '<!DOCTYPE s [<!ENTITY a "aaaaaaaaaa">'
    + "".join(f'<!ENTITY {chr(98 + i)} "{f"&{chr(97 + i)};" * 10}">' for i in range(12))
    + "]><svg>&m;</svg>"
)
CLONES = "".join(f'<g id="g{i + 1}">' + f'<use href="#g{i}"/>' * 10 + "</g>" for i in range(12))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.toml", TOML.replace("circles", "circels"), "Did you mean 'circles'"),
        ("a.toml", TOML.replace("radius", "radus"), r"regions\[1\].*Did you mean 'radius'"),
        ("a.toml", TOML.replace("4.5", "nan"), r"circles\[0\]\[1\] is nan"),
        ("a.toml", TOML.replace("version = 1", "version = 3"), "newer"),
        ("a.toml", TOML.replace("[8, 6]", "[8, 6"), "line 3"),
        ("a.toml", TOML.replace("[8, 6]", "[8e3, 6]"), "limit is 5,000 m"),
        ("a.toml", TOML + "polygons = [[[0, 0], [2, 2], [2, 0], [0, 2]]]", "crosses itself"),
        ("a.toml", "size = " + "[" * 5000 + "]" * 5000, "nested"),
        ("a.toml", b"\x89PNG\0\1\2", "not a text file"),
        ("a.world", WORLD + "1 2\n", "line 8: found 2 numbers"),
        ("a.world", WORLD + "1 inf 3\n", "line 8.*finite"),
        ("a.world", "1 2 x 4\n" + WORLD, "line 1: 'x' is not a number"),
        ("a.yaml", YAML.replace("0.1", ".inf"), "resolution"),
        ("a.yaml", YAML.replace("-2.0", "nan"), "origin x.*finite"),
        ("a.yaml", YAML.replace("plan.png", "gone.pgm"), "'gone.pgm' is missing"),
        ("a.yaml", YAML.replace("free_thresh", "free_tresh"), "Did you mean 'free_thresh'"),
        ("a.yaml", YAML.replace("0.25", "0"), "no room for the robot"),
        ("a.yaml", "origin: " + "[" * 3000, "nested|YAML"),
        ("a.pgm", b"P5 100 100 255\n" + bytes(50), "cut short"),
        ("a.pgm", b"P5 90000 90000 255\n", "million pixels"),
        ("a.svg", LAUGHS, "entities"),
        ("a.svg", SVG.replace("</svg>", CLONES + "</svg>"), "more than 200,000 elements"),
        ("a.svg", SVG.replace("</svg>", '<g id="o"><use href="#o"/></g></svg>'), "nested"),
        ("a.svg", SVG.replace('x="400"', 'x="NaN"'), "not a finite number"),
        ("a.svg", SVG.replace('x="400"', 'x="1e999"'), "not a finite number"),
        ("a.map", GRID.replace("...@", "..@"), "line 7: found 3 cells"),
        ("a.xyz", "0", "not a kind of map"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_maps_get_one_clear_line(write, plan, name, content, words):
    with pytest.raises(UserError, match=words) as refusal:
        load_map(write(name, content), 0.01)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", TOML),
        ("a.world", WORLD),
        ("a.yaml", YAML),
        ("a.map", GRID),
        ("a.svg", SVG),
        ("a.csv", CSV),
        ("r.toml", BUNDLED_ROBOTS["burger"].read_text()),
    ],
    ids=lambda value: value[:7],
)
def test_fuzzed_files_are_read_or_refused(write, plan, name, text):
    rng, read = np.random.default_rng(7), {"a.csv": read_tasks, "r.toml": load_robot}.get(name, load_map)
    pieces, refused = (
        [
            *'0123456789-.,;:[]{}"#=<>/ \n\t%&*!e',
            "nan",
            "1e308",
            "1e-320",
            "\0",
            "é",
            "true",
            "99999999999999999999999",
            "",
        ],
        0,
    )
    tries = 40 if name.endswith(".svg") else 400  # each SVG is drawn
    for _ in range(tries):
        mutant = list(text)
        for at in rng.integers(len(text), size=rng.integers(1, 4)):
            mutant[at] = pieces[rng.integers(len(pieces))]
        try:
            read(write(name, "".join(mutant)))
        except UserError:
            refused += 1
    assert tries / 20 < refused < tries


def test_names_and_folders(write, plan, tmp_path):
    with pytest.raises(UserError, match="Did you mean 'office'"):
        load_map("ofice")
    for name in ("m10.world", "m2.world"):
        write(name, WORLD)
    assert [map_set.name for map_set in load_map_sets([tmp_path, "maze:3"], 0.175)] == ["m2", "m10", "maze:3"]


def test_every_real_map_opens(data):
    for map_set in load_map_sets(data.glob("ros/*/"), 0.175):
        assert len(map_set.layouts[0].routes(True))
    for path in [
        *data.glob("movingai/*"),
        *data.glob("*/*.world"),
        data / "svg/krzos/floorplan.svg",
    ]:
        assert len(Layout(load_map(path), 0.175).routes(True))
    assert len(Layout(load_map(data / "svg/ha-floorplan/home.svg", 0.09), 0.175).routes(True))


@pytest.mark.parametrize(
    ("name", "scale"),
    [("square", 0.001), ("four_rooms", 0.001), ("diff_forms", 0.001), ("test", 0.0012), ("room", 0.0012)],
)
def test_roblearns_drawings_match_their_worlds(data, name, scale):
    drawn, converted = load_map(data / f"roblearn/svg/{name}.svg", scale), load_map(data / f"roblearn/{name}.world")
    assert np.array([region[:6] for region in drawn.regions]) == pytest.approx(
        np.array([region[:6] for region in converted.regions]), abs=1e-3
    )
    poses = np.array([(*region[:2], 1.0) for region in converted.regions])
    ours, theirs = (ideal_scans(Layout(world, 0.175), ROBOT, poses) for world in (drawn, converted))
    errors = np.abs(ours - theirs)  # a pixel is at most 1 cm here, and a grazing beam magnifies it
    assert np.median(errors) < 0.01 and (errors < 0.05).mean() > 0.98

"""The window as a lecturer uses it, through real events."""

import math
import threading
import time
from itertools import combinations

import msgspec
import numpy as np
import pygame
import pytest
from PIL import Image

from agents.training.glossary import HELP, settings_of
from agents.training.plan import ALGORITHMS, make_plan
from assets import COLOURS, THEMES
from core.task import Outcome
from core.ticks import round_ticks
from desktop import theme
from desktop.jobs import Turns
from desktop.screens.train.differences import described
from desktop.widgets.chart import smoothed
from ensemble.catalogue import load_driver
from ensemble.count import Count, reason
from experiments.interactive.impact import cause_of
from robot.model import load_robot
from simulator.drawing import render_world
from simulator.worlds.formats import load_map
from tests.support.user import User


def test_first_sight_and_the_tour_with_the_mouse_alone():
    with User() as user:
        app, stage = user.app, user.app.watch.arena.stage
        assert (
            stage.camera.zoom * app.scene.drive.robot.radius >= 11 and app.scene.drive.simulation.state["walkers"] == 5
        )
        assert {"random", "vote", "probability"} < set(app.ui.controls) and not {"rank", "Sabotage"} & set(
            app.ui.controls
        )
        user.click("Pause")
        x, y, heading = app.scene.drive.simulation.pose()
        user.drag(*[user.pixel(stage, x + 0.8 * math.cos(heading), y + 0.8 * math.sin(heading))] * 2)
        user.click("Train")
        assert app.tour.number == 1
        for cost in ("1", "30"):
            user.pick("Cost of a collision", cost)
            user.click("Start training")
        runs = app.shell.library.runs
        user.until(lambda: all(run.snapshot.curves for run in runs.values()))
        assert [run.plan.rules.collision_cost for run in runs.values()] == [30, 1]
        user.until(lambda: all(run.snapshot.latest("entropy") for run in runs.values()))
        user.post(pygame.MOUSEMOTION, pos=app.ui.controls["Chart Entropy"].center)
        user.frames(2)
        assert [line.split(":")[0] for line in app.ui.readout.splitlines()] == ["my-ppo", "my-ppo-2"]
        for name in runs:
            user.click("Train")
            user.click(f"Run {name}")
            user.click("Join")
        assert {*runs} < {member.name for member in app.scene.drive.ensemble.members} and app.tour.number == 3
        app.shell.library.stop_all()
        user.click("Race")
        user.settle()
        user.click("Start the race")
        assert app.race.rivals[0] in runs and app.shell.preferences.toured and not app.shell.faults


def start_small(user, steps):
    user.press("2")
    user.click("All settings")
    user.pick("Robot", "turtlebot2")
    for label, text in (("Goal reward", "5"), ("Robots", "32"), ("Episode steps", "40"), ("Generated maps", "7"),
                        ("Validation episodes", "8"), ("Steps", str(steps)), ("Heedless", "0,5")):  # fmt: skip
        user.fill(label, text)
    user.click("Start training")
    user.settle()


def test_settings_curves_snapshots_and_clones(user):
    start_small(user, 30_000)
    screen, runs = user.app.train, user.app.shell.library.runs
    plan = runs["my-ppo"].plan
    assert (plan.rules.goal_reward, plan.ppo.robots, plan.steps, plan.rules.people) == (
        5,
        32,
        30_000,
        "realistic, heedless=0.5",
    )

    user.click("seconds")
    user.click("Smoothing")
    user.click("Chart Reward")
    assert screen.curves.smoothing == pytest.approx(0.5, abs=0.05) and "Chart Loss" not in user.app.ui.controls
    user.post(pygame.MOUSEMOTION, pos=user.app.ui.controls["Chart Reward"].center)
    user.frames(2)
    assert user.app.ui.readout.endswith(" s")
    user.press("Esc")
    user.click("Tile 1")
    assert user.app.screen is user.app.replay and len(user.app.replay.replay.poses) > 1

    user.press("2")
    user.click("Watch it learn")
    user.settle()
    steps = [agent.record["steps"] for agent, _ in screen.lesson.drives]
    assert steps[0] == 0 and len(steps) >= 9 and len({replay.poses[0] for _, replay in screen.lesson.drives}) == 1
    assert len({replay.poses[-1] for _, replay in screen.lesson.drives}) > 3
    user.click("Moment")
    assert screen.lesson.chosen in (4, 5)

    user.click("Clone")
    assert screen.form.plan() == plan
    user.fill("Step cost", "0.1")
    user.click("Start training")
    user.click("Its settings")
    first, second = (described(run.plan) for run in user.app.shell.library.runs.values())
    assert [path for path in first if first[path] != second[path]] == ["rules.step_cost"] and len(screen.overlaid) == 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_setting_of_a_learner_has_its_help(algorithm):
    plan = make_plan(algorithm)
    assert {f"learner.{name}" for name in plan.learner.__struct_fields__} <= set(settings_of(plan)) <= set(HELP)


def test_train_here_uses_the_form_and_leaves_no_map(user, home):
    user.press("6", "T")
    user.settle()
    user.press("2")
    user.click("a2c")
    user.pick("Cost of a collision", "100")
    user.press("1")
    user.pick("Walkers", "3")
    user.settle()
    user.click("Train here")
    plan = user.app.shell.library.runs["my-a2c"].plan
    assert (plan.rules.collision_cost, plan.rules.walkers) == (100, 3) and plan == user.app.train.form.plan()
    assert load_map(plan.maps[0]).bounds == (0, 0, 12, 8) and not (home / "maps").exists()


@pytest.mark.parametrize(
    ("rule", "totals", "prices", "words"),
    [("vote", [2, 1, 0], [0] * 3, "2 votes of 3."),
     ("probability", [1.6, 1.4, 0], [0] * 3, "1.60 against 1.40"),
     ("arbiter", [0.3, 0.7, 0], [0, 2.5, 0], "prices its risk 2.5 higher"),
     ("random", [1, 0, 0], [0] * 3, "of a and b")],
)  # fmt: skip
def test_why_the_winner_won(rule, totals, prices, words):
    ballots, allowed = np.array([[0.6, 0.4, 0], [0.9, 0.1, 0], [0.1, 0.9, 0]]), np.array([True, True, False])
    assert words in reason(Count(ballots, allowed, 0, np.array(totals), np.array(prices), np.ones(3), rule), "abc")


def test_the_ballot_adds_up_and_layers_show_what_the_robot_knows(user):
    user.frames(20, 0.1)
    user.press("Space")
    count = user.app.scene.drive.count
    result = (count.totals + 1e-4) * np.exp(-count.prices) * count.allowed
    assert count.result == pytest.approx(result / result.sum(), abs=1e-4) and count.winner == count.result.argmax()
    user.click("probability")
    assert user.app.scene.drive.count.totals.sum() == pytest.approx(5, abs=1e-3)
    for layer in ("its own map", "its plan", "its network's input", "its laser scan"):
        view = user.window.get_surface().subsurface(user.app.watch.arena.stage.box)
        before = pygame.image.tobytes(view, "RGB")
        user.pick("Layers", layer)
        assert pygame.image.tobytes(view, "RGB") != before


def test_rules_side_by_side_and_a_saved_ensemble(user):
    user.pick("Map", "open_room")
    user.settle()
    user.click("vote")
    user.click("Side by side")
    user.settle()
    ghosts = user.app.replay.replay.ghosts
    assert [*ghosts] == ["vote", "random", "probability", "arbiter"] and len(
        {one.poses[0] for one in ghosts.values()}
    ) == 1
    assert len({one.poses[-1] for one in ghosts.values()}) > 2
    user.press("1")
    user.click("Save as")
    user.type("ours")
    user.press("Enter")
    assert (load_driver("ours").rule, len(load_driver("ours").members)) == ("vote", 5)
    user.click("Driver")
    assert user.app.ui.popup.options[0] == "ours"
    user.press("Esc")
    user.click("Members")
    assert not {"thesis-ppo", "frontier", "quorum"} & set(user.app.ui.popup.options)


def test_one_menu_entry_is_the_thesiss_experiment(user):
    user.pick("Driver", "thesis")
    user.settle()
    drive = user.app.scene.drive
    assert (len(drive.robot.actions), drive.guarded, drive.ensemble.rule, len(drive.ensemble.members)) == (
        7,
        False,
        "vote",
        3,
    )
    user.restart()
    assert not user.app.scene.drive.guarded and user.app.shell.preferences.guard  # for any other driver
    user.pick("Driver", "quorum")
    user.settle()
    assert user.app.scene.drive.guarded


def test_a_crash_is_explained_kept_filmed_and_driven_again(user, home):
    user.pick("Walkers", "3")
    user.settle()
    user.press("G", "Space")
    drive = user.app.scene.drive
    drive.place((2, 9.2, math.pi), drive.simulation.goal())
    user.hold("W")
    while drive.outcome == Outcome.RUNNING:
        user.frames(1, 0.1)
    user.hold("W", down=False)
    user.press("Y")
    before = user.app.replay.replay
    assert user.app.replay.cause == "The robot hit an obstacle that its scan showed. The guard was off."
    user.restart()
    user.press("5")
    user.settle()
    screen = user.app.replay
    assert screen.replay.poses == before.poses and screen.cause == cause_of(before)
    user.click("Time")
    user.press("+", "+", "G")
    user.settle()
    with Image.open(home / "pictures/replay.gif") as gif:
        gif.seek(gif.n_frames - 1)
        red, green, _ = np.array(gif.convert("RGB"), int)[-30:, -90:].T
    assert (red > green + 80).any()  # the outcome, in the caption
    moment = screen.replay.moment(screen.seconds)
    user.click("Take over here")
    user.settle()
    simulation = user.app.scene.drive.simulation
    assert user.app.scene.drive.manual and simulation.pose() == pytest.approx(before.poses[moment])
    assert simulation.state["speed"] == before.traces[moment].speed > 0
    assert simulation.walker_circles() == pytest.approx(before.walkers[moment])
    user.hold("S")
    user.frames(40, 0.1)
    assert user.app.scene.drive.tally[Outcome.COLLISION] == 0


def test_compare_ticks_rules_marks_the_best_and_survives_a_restart(user):
    user.pick("Robot", "turtlebot2")
    user.settle()
    user.press("3")
    for menu, option in (
        ("Drivers", "quorum"),
        ("Drivers", "ppo"),
        ("Maps", "office"),
        ("Rules", "vote"),
        ("Rules", "rank"),
    ):
        user.pick(menu, option)
    user.fill("Episodes", "10")
    user.fill("Time limit", "70")
    user.press("Enter")
    user.settle()
    before = user.app.compare.findings
    assert [line.label for line in before.lines] == ["dwa", "by vote", "by rank"] and "score" not in before.columns
    assert [before.best(line, "success") for line in before.lines] == [False, True, True] and "leads" in before.headline
    user.restart()
    user.press("3")
    user.settle()
    screen = user.app.compare
    assert msgspec.json.encode(screen.findings) == msgspec.json.encode(before)
    failure = next(one for one in before.lines[0].endings if one.outcome != Outcome.GOAL)
    user.drag(*[user.pixel(screen.stage, failure.x, failure.y)] * 2)
    user.settle()
    assert user.app.replay.replay.title.startswith("dwa on trap") and "changed" not in user.said


def test_the_editor_sizes_the_room_and_draws_a_walk(user, home):
    user.press("6", "Z")
    user.type("14 x 6 m")
    user.press("Enter", "P")
    for start, end in (((2, 1), (12, 1)), ((12, 1), (12, 5))):
        user.drag(*(user.pixel(user.app.editor.canvas.stage, *point) for point in (start, end)))
    user.press("Ctrl+S")
    user.type("hall")
    user.press("Enter", "T")
    user.settle()
    saved, simulation = load_map(home / "maps/hall.toml"), user.app.scene.drive.simulation
    assert saved.bounds == (0, 0, 14, 6) and [walk.tolist() for walk in saved.walks] == [[[2, 1], [12, 1], [12, 5]]]
    simulation.place((5, 5, 0), simulation.goal()._replace(x=2, y=5))
    visits = []
    for _ in range(1500):
        simulation.step(np.array([-1]))
        gaps = np.linalg.norm(saved.walks[0] - simulation.walker_circles()[0, 0, :2], axis=1)
        visits += [int(gaps.argmin())] * bool(gaps.min() < 1.5 and visits[-1:] != [gaps.argmin()])
    assert visits[:6] == [0, 1, 2, 1, 0, 1]


def test_the_editor_edits_a_robot(user, home):
    user.press("6")
    user.click("A robot")
    user.fill("Footprint", "0.3 0.2 -0.3 0.2 -0.3 -0.2")
    user.fill("Speed", "-0,2 1,1")
    user.fill("Field of view", "900")
    assert "field_of_view" in user.app.editor.workshop.fault
    user.restart()
    user.press("6")
    user.click("A robot")
    user.fill("Field of view", "180")
    user.click("Save and drive it")
    user.press("Enter", "Enter")
    user.settle()
    robot = load_robot(home / "robots/my-robot.toml")
    assert robot == user.app.scene.drive.robot
    assert (len(robot.footprint), robot.top_speed, robot.lidar.field_of_view) == (3, 1.1, 180)


def test_keys_on_a_russian_keyboard_and_a_held_backspace(user):
    user.post(pygame.KEYDOWN, key=ord("ц"), scancode=pygame.KSCAN_W, mod=0)
    user.frames(2)
    assert user.app.scene.drive.pilot.throttle == 1
    user.post(pygame.KEYUP, key=ord("ц"), scancode=pygame.KSCAN_W, mod=0)
    user.press("7", "K")
    user.type("1234567890")
    user.hold("Backspace")
    user.frames(4, 0.05)
    assert user.app.traps.seed == "123456789"
    user.frames(20, 0.05)
    assert user.app.traps.seed == ""


def test_the_pointer_on_a_dense_screen(user):
    user.app.ui.inputs.density, (x, y) = 2, user.app.ui.controls["Traps"].center
    user.drag(*[(x // 2, y // 2)] * 2)
    assert user.app.screen is user.app.traps


def test_the_tiles_of_a_view_make_one_picture(user):
    user.press("6", "N", "A", "+")
    user.drag((700, 300), (737, 391), button=3)
    stage = user.app.editor.canvas.stage
    whole = pygame.surfarray.array3d(render_world(world := user.app.editor.history.world, stage.camera)).astype(int)
    tiled = pygame.surfarray.array3d(stage.show(user.app.ui, stage.box, world))
    assert np.abs(whole - tiled).max() <= 4


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [(0, 93_000, "0 20k 40k 60k 80k 100k"), (-0.31, 0.12, "-0.4 -0.2 0 0.2"), (34.8, 34.8, "30 32 34 36 38 40")],
)
def test_ticks_are_round_and_differ(low, high, labels):
    assert round_ticks(low, high, 5)[1] == labels.split()


def test_smoothing_does_not_lag():
    line = np.arange(100.0)
    assert smoothed(line, 1)[20:80] == pytest.approx(line[20:80]) and smoothed(np.ones(50), 1) == pytest.approx(1)


@pytest.mark.parametrize("name", THEMES)
def test_meanings_are_told_apart_without_colour_vision(name):
    """In CIELAB, through the matrices of Machado et al. (2009) for protanopia, deuteranopia and tritanopia."""
    sights = np.reshape([
        0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052,
        0.367, 0.861, -0.228, 0.280, 0.673, 0.047, -0.012, 0.043, 0.969,
        1.256, -0.077, -0.179, -0.078, 0.931, 0.148, 0.005, 0.691, 0.304,
    ], (3, 3, 3))  # fmt: skip
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    colours = [*THEMES[name]["members"], *(THEMES[name][key] for key in ("good", "bad", "walker", "robot", "wall"))]
    linear = (np.array([pygame.Color(colour)[:3] for colour in colours]) / 255) ** 2.2
    for sight in (np.eye(3), *sights):
        x, y, z = np.cbrt(to_xyz @ (sight @ linear.T).clip(0, 1))
        lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
        assert min(math.dist(*pair) for pair in combinations(lab, 2)) > 10


@pytest.mark.parametrize(
    ("size", "view"),
    [((1024, 640), "largest"), ((1024, 640), "light"), ((1920, 1080), "largest"), ((3840, 2160), "light")],
)
def test_controls_fit_the_window_and_do_not_overlap(size, view):
    with User(size) as user:
        usual = theme.px(100)
        user.pick("View", view)
        assert theme.px(100) > usual if view == "largest" else COLOURS.background == "#ffffff"
        for keys in ("1", "Tab", "Y", "2", "I", "3", "4", "6", "7", "8"):
            user.press(keys)
            boxes = list(user.app.ui.controls.values())
            assert all(user.window.get_surface().get_rect().contains(box) for box in boxes)
            assert all(len(box.inflate(-2, -2).collidelistall(boxes)) == 1 for box in boxes), keys
            user.press("F1")
            assert len(user.app.shell.dialog.shortcuts) > 8
            user.press("Esc")
        assert not user.app.shell.faults


def test_a_map_too_narrow_for_people_still_opens(write):
    with User(robot="burger") as user:
        user.drop(write("duct.toml", "size = [6, 0.45]"))
        assert user.app.scene.drive.layout.world.name == "duct" and "no room for walkers" in user.said


def test_threads_take_turns_in_order():
    turns, order = Turns(1), []

    def work(name):
        for _ in range(3):
            with turns:
                order.append(name)

    threads = [threading.Thread(target=work, args=name) for name in "ab"]
    with turns:
        for waiting, thread in enumerate(threads, 2):
            thread.start()
            while turns._asked < waiting:
                time.sleep(0.001)
    for thread in threads:
        thread.join()
    assert order[:2] == ["a", "b"] and sorted(order) == [*"aaabbb"]

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

from agents.agent import load_agent
from agents.training.plan import make_plan
from core.task import Outcome
from desktop.jobs import CancelledError
from robot.model import BUNDLED_ROBOTS
from robot.perception.people.tracks import People
from simulator.worlds.formats import load_map
from tests.driving.test_robot_files import NAV2
from tests.support.builders import crossing, walker_positions
from tests.support.monkey import rampage
from tests.support.user import User
from tests.worlds.test_formats import TOML, picture

NASTY = "<b>=1+1"


def test_it_opens_with_the_quorum_driving_smoothly(user):
    drive, poses = user.app.scene.drive, []
    for _ in range(120):
        user.frames()
        poses.append(drive.simulation.pose()[:2])
    strides = np.linalg.norm(np.diff(poses, axis=0), axis=1)
    assert drive.ensemble.name == "quorum" and strides.sum() > 0.5 and strides.max() <= 0.7 * 2 / 60 + 1e-9
    assert drive.robot.name == "Kobuki"
    user.press("]", "]", "]", "]")
    user.until(lambda: drive.tally[Outcome.GOAL] >= 2)


def test_people_are_chosen_by_kind_and_by_setting_and_are_tracked(user):
    user.pick("Walkers", "20")
    user.settle()
    user.pick("People", "slow")
    user.settle()
    user.pick("People", "bodies = 1…")
    user.frames(2)
    user.type("0.5")
    user.press("Enter")
    user.settle()
    drive = user.app.scene.drive
    assert drive.simulation.packed.rules.people == "slow, bodies=0.5" and drive.simulation.walkers["leg_radius"].any()
    user.until(lambda: drive.simulation.readings.percepts[People].tracks["heeded"].any())


def test_pause_step_and_changes_in_mid_episode(user):
    drive = user.app.scene.drive
    user.press("Space", ".")
    seconds = drive.simulation.state["seconds"][0]
    user.click("vote")
    user.press("G", "L")
    user.pick("Members", "nes")
    user.pick("Sabotage", "nes random")
    assert (drive.ensemble.rule, drive.guarded, drive.ensemble.members[-1].name) == (
        "vote",
        False,
        "nes",
    ) and drive.ensemble.sabotage
    user.click("Member nes")
    assert drive.action == drive.count.choices[-1] and drive.simulation.state["seconds"][0] == seconds
    user.click("Step")
    assert drive.simulation.state["seconds"][0] == pytest.approx(seconds + 0.1)
    user.pick("Driver", "bug")
    assert user.app.scene.drive is drive and drive.ensemble.name == "bug" and drive.episode == 0


def test_placing_the_goal_and_the_robot(user):
    user.press("Space")
    drive, stage = user.app.scene.drive, user.app.watch.arena.stage
    user.drag(*[user.pixel(stage, 10, 6.6)] * 2)
    user.drag(user.pixel(stage, 3, 6.7), user.pixel(stage, 3, 7.6))
    assert drive.simulation.goal()[:2] == pytest.approx((10, 6.6), abs=0.05)
    assert drive.simulation.pose() == pytest.approx((3, 6.7, math.pi / 2), abs=0.05)
    user.drag(*[user.pixel(stage, 14, 11.4)] * 2)
    assert "in a wall" in user.said and drive.simulation.goal().x == pytest.approx(10, abs=0.05)


def test_zoom_and_pan(user):
    stage = user.app.watch.arena.stage
    before, spot = stage.camera, user.pixel(stage, 5, 5)
    user.post(pygame.MOUSEMOTION, pos=spot)
    user.post(pygame.MOUSEWHEEL, y=3)
    user.frames(2)
    assert stage.camera.zoom > 1.5 * before.zoom and user.pixel(stage, 5, 5) == pytest.approx(spot, abs=1)
    user.drag(spot, (spot[0] + 50, spot[1]), button=3)
    assert user.pixel(stage, 5, 5)[0] == pytest.approx(spot[0] + 50, abs=1)
    user.press("0")
    assert stage.camera == before


def test_keys_ramp_a_real_drive_up_and_back_and_nav2s_parameters_make_a_robot(user, write, home):
    drive, speeds = user.app.scene.drive, []
    drive.place((2, 9.2, 0), drive.simulation.goal())
    for key, frames in (("W", 50), ("S", 110)):
        user.hold(key)
        for _ in range(frames):
            user.frames()
            speeds.append(drive.simulation.readings.velocities[0, 0])
        user.hold(key, down=False)
    assert max(speeds) > 0.3 > 0 > speeds[-1] and np.abs(np.diff(speeds)).max() < 0.6 / 60 + 1e-9
    user.drop(write("params.yaml", NAV2))
    assert user.app.scene.drive.robot.footprint and (home / "robots/params.toml").exists() and "latency" in user.said
    user.click("Given map")
    user.settle()
    assert user.app.scene.drive.simulation.readings.prior_map


def use_the_ideal_robot(user):
    user.pick("Robot", "turtlebot2")
    user.settle()


def test_a_key_takes_over_in_the_next_frame(user):
    use_the_ideal_robot(user)
    drive = user.app.scene.drive
    heading = drive.simulation.pose()[2]
    user.hold("A")
    user.frames()
    assert drive.manual and drive.simulation.pose()[2] == pytest.approx(heading + 1.25 / 60)
    user.hold("A", down=False)
    user.frames(2)
    pose = drive.simulation.pose()
    user.frames(40)
    assert drive.simulation.pose() == pose
    user.press("Enter")
    user.frames(20)
    assert not drive.manual and drive.simulation.pose() != pose


def test_a_run_trains_joins_the_ensemble_and_survives_closing(user):
    user.press("2")
    user.fill("Time (s)", "300")
    user.click("Start training")
    run = user.app.shell.library.runs["my-ppo"]
    user.until(lambda: len(run.snapshot.episodes) == 12 and len(run.snapshot.curves) > 1)
    user.click("Join")
    member = user.app.scene.drive.ensemble.members[-1]
    first = member.agent
    user.until(lambda: member.agent is not first)
    user.press("2", "Space")
    user.until(lambda: run.snapshot.state == "paused")
    steps = run.snapshot.steps
    user.restart()
    assert (
        user.app.shell.library.runs["my-ppo"].snapshot.state,
        user.app.shell.library.runs["my-ppo"].snapshot.steps,
    ) == (
        "stopped",
        steps,
    )
    assert user.app.scene.drive.ensemble.members[-1].name == "my-ppo"

    user.press("2", "F2")
    user.type("=1+1 é")
    user.press("Enter")
    folder = user.app.shell.library.runs["=1+1 é"].folder
    assert load_agent(folder)
    user.press("Del", "Esc")
    assert folder.exists()
    user.press("Del", "Enter")
    assert not folder.exists()


def test_errors_become_messages(user):
    user.press("2")
    user.click("All settings")
    user.fill("Learning rate", "fast")
    user.click("Start training")
    assert "Learning rate: 'fast' is not a number" in user.said
    user.app.shell.jobs.start("Dividing", lambda job: 1 / 0)
    user.settle()
    assert "ZeroDivisionError" in user.said and isinstance(user.app.shell.faults.pop(), ZeroDivisionError)


def test_dropping_maps_and_robots_and_training_there(user, write):
    user.drop(write("bad.toml", "size = [1"))
    assert "bad.toml" in user.said and user.app.scene.drive.layout.world.name == "office"
    user.drop(write("plan.png", picture(np.full((40, 80), 255))))
    user.type("12")
    user.press("Enter")
    user.settle()
    assert user.app.scene.drive.layout.world.bounds == pytest.approx((0, 0, 12, 6))
    user.drop(write("mine.toml", BUNDLED_ROBOTS["burger"].read_bytes()))
    assert (user.app.scene.drive.robot.radius, user.app.scene.drive.ensemble.name) == (0.105, "quorum")
    user.click("Train here")
    run = user.app.shell.library.runs["my-ppo"]
    user.until(lambda: run.snapshot.agent)
    assert (run.snapshot.agent.card.robot.radius, Path(run.plan.maps[0]).name, run.plan.scale) == (
        0.105,
        "plan.png",
        0.15,
    )


def test_the_open_dialog(user, write):
    user.press("O", "Ctrl+L")
    user.type(str(write(f"{NASTY}.toml".replace("<", "").replace(">", ""), f'name = "{NASTY}"\n{TOML}').parent))
    user.press("Enter")
    user.click("File: b=1+1.toml")
    user.settle()
    assert user.app.scene.drive.layout.world.name == NASTY


def test_a_dropped_recording_plays_as_a_crowd_that_the_robot_tracks(user, write):
    user.drop(write("crowd.txt", crossing()))
    user.settle()
    scene = user.app.scene
    assert scene.drive.layout.world.name == "crowd" and scene.drive.simulation.packed.recording
    user.until(lambda: scene.drive.simulation.readings.percepts[People].tracks["heeded"].any())
    user.press("Y")
    user.frames(3)
    user.press("1")
    user.pick("Map", "office")
    user.settle()
    assert not scene.drive.simulation.packed.recording


def test_hazards_and_exploring(user):
    user.pick("Walkers", "5")
    user.pick("Faults", "blind")
    user.press("X")
    user.settle()
    simulation = user.app.scene.drive.simulation
    assert (
        simulation.explores and len(walker_positions(simulation)) == 5 and (simulation.readings.scan == 20).sum() >= 160
    )
    covered = simulation.state["coverage"][0]
    user.frames(30, 0.1)
    assert simulation.state["coverage"][0] > covered


def test_the_editor(user, home):
    user.press("6")
    editor = user.app.editor

    def draw(tool, start, end):
        user.press(tool)
        user.drag(*(user.pixel(editor.canvas.stage, *point) for point in (start, end)))

    draw("S", (2, 2), (2, 2))
    draw("G", (10, 2), (10, 2))
    draw("W", (6.1, 0.05), (5.9, 7.95))
    user.settle()
    assert editor.history.world.walls.tolist() == [[6, 0, 6, 8]] and "out of reach" in editor.verdict
    draw("V", (6, 4), (6, 6))
    user.settle()
    assert editor.history.world.walls.tolist() == [[6, 2, 6, 10]] and not editor.faults
    user.press("Del")
    assert not len(editor.history.world.walls)
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Y")
    draw("B", (3, 5), (4, 6))
    draw("C", (8, 6), (8.5, 6))
    draw("L", (1, 6), (2, 7))
    user.restart()
    user.press("6", "Ctrl+S")
    user.type("lab")
    user.press("Enter")
    saved = load_map(home / "maps/lab.toml")
    assert (saved.walls.tolist(), saved.circles.tolist(), len(saved.rings), len(saved.low)) == (
        [[6, 2, 6, 10]],
        [[8, 6, 0.5]],
        2,
        1,
    )
    user.press("T")
    user.settle()
    assert user.app.scene.drive.layout.world.name == "lab" and not list(home.glob("drafts/*.toml"))
    user.press("6", "A", "Ctrl+S")
    user.type("lab")
    user.press("Enter", "Esc")
    assert user.app.editor.history.world.name == "rooms:1" and len(load_map(home / "maps/lab.toml").walls) == 1


def test_an_edit_survives_a_crash(home):
    code = (
        "from tests.support.user import User; import os; u = User(); u.press('6', 'C'); "
        "u.drag((700, 400), (700, 400)); u.settle(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 9
    with User() as user:
        assert len(user.app.editor.history.world.circles) == 1 and "unsaved map" in user.said


def test_compare_sort_failures_replay_and_report(user, home):
    user.press("3")
    user.fill("Episodes", "8")
    user.fill("Time limit", "70")
    user.press("Enter")
    user.settle()
    screen = user.app.compare
    user.click("Column Success")
    user.click("Column Success")
    worst = screen.findings.lines[screen.table.order[0]]
    assert (worst.driver, worst.map) == ("dwa", "trap") and any(
        "beats dwa" in line for line in screen.findings.sentences
    )
    user.press("Ctrl+S")
    user.click(f"Cell {screen.table.order[0]} Time-outs")
    user.click("Episode 3")
    user.settle()
    replay = user.app.replay
    assert user.app.screen is replay and replay.replay.title == "dwa on trap, episode 3"
    user.click("Time")
    assert replay.seconds == pytest.approx(35, abs=1) and not replay.playing
    user.press("P")
    user.settle()
    assert (home / "pictures/replay.png").exists() and (home / "reports/comparison/report.html").exists()


def race_to_the_goal(user, name):
    user.press("4")
    user.pick("Map", "open_room")
    user.fill("Your name", name)
    user.settle()
    user.press("Enter")
    user.hold("↑")
    user.frames(29, 0.1)
    screen = user.app.race
    assert screen.phase == "countdown" and screen.race.seconds == 0
    for _ in range(2000):
        bearing = screen.race.simulation.readings.status["goal_bearing"][0]
        for key, down in (("←", bearing > 0.15), ("→", bearing < -0.15), ("↑", abs(bearing) < 0.8)):
            user.hold(key, down)
        user.frames(1, 0.05)
        user.app.ui.inputs.waiting.clear()
        if screen.phase == "over":
            return screen.race


def test_a_race_is_kept_between_launches_and_appears_in_compare(user):
    race = race_to_the_goal(user, NASTY)
    assert race.result().metrics["success"][0] == 1 and race.simulation.state["driven"][0] <= 0.6 * race.seconds + 1e-6
    user.restart()
    user.press("4")
    user.pick("Map", "open_room")
    user.settle()
    (entry,) = user.app.race.entries
    assert (entry.player, entry.outcome, entry.seconds) == (NASTY, "goal", race.seconds)
    user.press("3")
    for name in ("office", "trap", "open_room"):
        user.pick("Maps", name)
    user.fill("Episodes", "5")
    user.press("Enter")
    user.settle()
    rows = [(row[0].text, row[1].text) for row in user.app.compare.table.rows]
    assert rows[3:5] == [
        (f"{NASTY} (person)", f"open_room ({NASTY}'s races)"),
        ("quorum", f"open_room ({NASTY}'s races)"),
    ]
    assert user.app.compare.answer.comparison.results[3].metrics["spl"][0] == pytest.approx(entry.spl)


def test_rivals_stop_driving_a_course_that_is_no_longer_wanted(user):
    user.press("4")
    user.settle()
    user.app.race.course += 1
    user.frames()
    abandoned = user.app.shell.jobs.running[-1]
    user.app.race.course += 1
    user.settle()
    assert isinstance(abandoned.future.exception(), CancelledError) and user.app.race.race.ghosts


def test_two_copies_of_the_app_lose_no_result(user):
    code = "from tests.front_ends.test_window import *; u = User(); [race_to_the_goal(u, 'Other') for _ in range(2)]; "
    code += "u.app.close()"
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) as other:
        for _ in range(2):
            race_to_the_goal(user, "This")
    race_to_the_goal(user, "This")
    assert (
        other.returncode == 0
        and sorted(entry.player for entry in user.app.race.entries) == ["Other"] * 2 + ["This"] * 3
    )


def test_a_gamepad_races_with_the_robots_eyes(user):
    use_the_ideal_robot(user)
    user.press("4", "E")
    user.settle()
    user.post(pygame.JOYBUTTONDOWN, button=0)
    user.frames(33, 0.1)
    simulation = user.app.race.race.simulation
    heading = simulation.pose()[2]
    user.post(pygame.JOYAXISMOTION, axis=0, value=1.0)
    user.frames(1, 0.05)
    assert math.remainder(simulation.pose()[2] - heading, math.tau) == pytest.approx(-1.25 * 0.05)
    view = pygame.surfarray.array3d(user.window.get_surface())[340:, 100:]
    assert not (view == pygame.Color("#1c2430")[:3]).all(axis=2).mean() > 0.01  # no floor is drawn


def test_the_trap_screen_learns(user, monkeypatch):
    monkeypatch.setattr("desktop.screens.traps.PAUSE", 0)
    user.press("7")
    user.click("Q-learning")
    user.press("Enter")
    user.settle()
    assert user.app.traps.curves["Q-learning"][-1][1] > user.app.traps.optimum - 10


def test_settings_are_remembered_and_a_damaged_file_is_set_aside(user, home):
    user.pick("Map", "slalom")
    user.settle()
    user.pick("Driver", "dqn")
    user.restart()
    assert (user.app.scene.drive.layout.world.name, user.app.scene.drive.ensemble.name) == ("slalom", "dqn")
    (home / "settings.toml").write_text("map = [")
    user.app = type(user.app)(user.request)
    assert "settings.toml" in user.said and (home / "settings-unreadable.toml").read_text() == "map = ["


def test_random_use_breaks_nothing(user, tmp_path):
    assert len(rampage(user, 400, 0, tmp_path)) == len(user.app.screens)


def test_one_click_on_tinted_floor_makes_it_the_floor_or_opens_a_door(user, write, home):
    text = "size = [12, 5]\nwalls = [[[8, 0], [8, 5]]]"
    user.drop(path := write("flat.toml", text))
    watch, surface = user.app.watch, user.window.get_surface()
    user.press("Space")

    def click(x, y):
        user.drag(*[user.pixel(watch.arena.stage, x, y)] * 2)
        user.settle()
        return [region.x for region in user.app.scene.drive.layout.regions]

    red, _, blue, _ = surface.get_at(user.pixel(watch.arena.stage, 10, 4))
    assert red > blue and "33%" in user.app.scene.drive.layout.floor.summary
    assert min(click(10, 2)) > 8
    across = click(7.8, 2)
    assert min(across) < 3 and max(across) > 9 and not user.app.scene.drive.layout.floor.summary
    assert path.read_text() == text and [file.name for file in (home / "maps").iterdir()] == ["flat-edited.toml"]


def test_a_renamed_run_stays_itself_in_the_ensemble(user, home):
    library = user.app.shell.library
    user.app.train.start(make_plan("a2c", steps=500, generated_maps=7, validation_episodes=4), "mine")
    user.settle()
    user.click("Join")
    user.settle()
    member = user.app.scene.drive.ensemble.members[-1]
    weights = member.agent.digest
    user.press("2", "F2")
    user.type("older")
    user.press("Enter")
    user.app.train.start(make_plan("a2c", steps=500, generated_maps=7, validation_episodes=4, seed=1), "mine")
    user.settle()
    user.press("1")
    assert member.name == "older" and member.agent.digest == weights
    (home / "runs/older").rename(home / "runs/elsewhere")
    library.resume("older")
    user.settle()
    assert "moved, renamed or deleted" in user.said and not (home / "runs/older").exists()


def test_the_window_keeps_triton_out_of_its_process():
    code = "from desktop.launch import open_window; open_window(); import triton"
    ended = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "import of triton halted" in ended.stderr

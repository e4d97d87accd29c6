"""What a replay says about a collision with a person."""

import numpy as np
import pytest

import quorumnav
from experiments.evaluation import Trial
from experiments.interactive.impact import cause_of
from experiments.interactive.replay import record_episode
from robot.perception.people.tracks import People
from simulator.worlds.editing import added, blank_world
from simulator.worlds.map_sets import load_map_sets
from simulator.worlds.recordings import recording_of


class Steady(quorumnav.ContinuousDriver):
    def __init__(self, speed):
        self.speed = speed

    def steer(self, readings):
        readings.perceive(People)
        return np.array([[self.speed, 0]])


@pytest.mark.parametrize(
    ("speed", "start", "end", "words"),
    [(0, (9, 4), (1, 4), "A person in front walked into the robot. It had been tracking them for"),
     (0, (1, 4), (9, 4), "A person behind it walked into the robot. It had not seen them"),
     (0, (5, 7.5), (5, 0.5), "A person on its left walked into"),
     (0.6, (8, 4), (8, 4), "The robot ran into a person in front, at 0.6 m/s. They were in its scan, but")],
)  # fmt: skip
def test_who_hit_whom_and_whether_they_were_seen(speed, start, end, words):
    world = added(blank_world(), "regions", quorumnav.Region(5, 4, 0.3, goal=False, heading=(0, 0), exact=True))
    world = added(world, "regions", quorumnav.Region(11, 7, 0.3, start=False))
    robot, played = quorumnav.load_robot("kobuki"), recording_of([np.array([(0, *start), (8, *end)], float)])
    played.takes["seconds"] = 0
    trial = Trial(load_map_sets([world], robot.girth)[0], robot, 1, played=played, guard=False, time_limit=8)
    assert cause_of(record_episode(trial, Steady(speed), 0)).startswith(words)

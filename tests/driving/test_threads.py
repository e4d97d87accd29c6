import threading
import time

import numpy as np
import pytest

from ensemble.catalogue import load_driver
from ensemble.ensemble import Ensemble
from experiments.evaluation import Trial, run_trials
from experiments.threads import in_threads
from robot.driver import Driver
from robot.model import load_robot
from simulator.worlds.map_sets import load_map_sets


def trials():
    robot = load_robot()
    return [Trial(one, robot, 3, walkers=2, time_limit=15) for one in load_map_sets(["trap", "office"], robot.girth)]


def test_threads_change_no_result_even_when_a_member_also_drives_alone():
    quorum = load_driver("quorum")
    drivers = [quorum, *quorum.members[2:4], load_driver("bug"), load_driver("planner")]
    serial, threaded = (run_trials(drivers, trials(), True, threads=threads) for threads in (1, 4))
    for one, other in zip(serial, threaded, strict=True):
        assert one.summary() == other.summary()
        assert all(map(np.array_equal, one.episodes.paths, other.episodes.paths, strict=True))
    assert serial[0].disagreements.disputed == threaded[0].disagreements.disputed > 0


def test_a_users_driver_is_neither_copied_nor_called_from_another_thread():
    class Counting(Driver):
        callers = frozenset()

        def decide(self, readings):
            self.callers |= {threading.current_thread()}
            return np.ones(readings.allowed.shape)

    run_trials([Ensemble("vote", [load_driver("dwa"), own := Counting()])], trials(), threads=4)
    assert own.callers == {threading.current_thread()}


def test_the_first_error_stops_the_other_jobs_and_is_the_one_raised():
    def endless(tick):
        while True:
            tick(0.5)
            time.sleep(0.001)

    def broken(tick):
        raise KeyError("the cause")

    with pytest.raises(KeyError, match="the cause"):
        in_threads([endless, broken, endless], 2, lambda share: None)

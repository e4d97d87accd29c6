"""Plays a recording to a driver, to see what it would have done. The robot still goes where it went."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.errors import UserError
from deploy.odometry import Odometry
from deploy.ros.bags import Bag, open_bag
from deploy.ros.frames import frame_of, pose_of, seconds_of
from deploy.ros.health import Health, in_words
from deploy.ros.moments import DrawnMap, Moment, moment_of
from deploy.ros.session import Session
from robot.driver import Driver
from robot.model import Robot

MOST_MOMENTS, MOST_MAPS = 6000, 200  # that are kept for showing, evenly spread


class Played(NamedTuple):
    report: dict[str, Any]
    moments: list[Moment]
    drawn: DrawnMap


def _follow_transforms(session: Session) -> None:
    """Without a topic for it, odometry is the transform that leads from `odom`."""
    for child, link in session.frames.links.items():
        if (parent := frame_of(link.header.frame_id)).rpartition("/")[2].startswith("odom") and child != "map":
            session.odometry = Odometry(*pose_of(link.transform.translation, link.transform.rotation), seconds_of(link))
            session.odometry_frame, session.base_frame = parent, child


def _survey(bag: Bag, session: Session) -> Odometry | None:
    """Give the session every transform, so that it knows the mount from the start. Returns the last odometry."""
    for kind, message, _ in bag.messages("odometry", "transforms"):
        session.take(kind, message)
    if not bag.odometry_topic:
        _follow_transforms(session)
    last, session.odometry = session.odometry, None
    return last


def replay_bag(
    path: Path, driver: Driver, robot: Robot, goal: Sequence[Sequence[float]] | None = None,
    scan_topic: str | None = None, odometry_topic: str | None = None, keep: bool = False,
    report: Callable[[float], None] = lambda share: None,
) -> Played:  # fmt: skip
    """The goal is in the odometry's frame, or else is the last pose. Moments are kept only if asked for."""
    with open_bag(path, scan_topic, odometry_topic) as bag:
        session, health, reasons = Session(driver, robot, goal_radius=0), Health(), Counter[str]()
        last, moments, speeds, driving, people = _survey(bag, session), list[Moment](), list[float](), 0, 0
        session.go_to(goal or [last[:2] if last else (0, 0)])
        every, ahead = math.ceil(bag.scans / MOST_MOMENTS), np.array(robot.actions)[:, 0] > 0
        for kind, message, recorded_at in bag.messages("scan", "odometry" if bag.odometry_topic else "transforms"):
            session.take(kind, message)
            if kind == "transforms":
                _follow_transforms(session)
            if kind != "scan" or not (scan := session.scan):
                continue
            report(len(speeds) / bag.scans)
            health.add(scan, recorded_at)
            if not last:  # it stands on purpose, so each scan begins a new errand
                session.odometry = Odometry(0, 0, 0, scan.stamp)
                session.go_to(goal or [(0, 0)])
            command = session.step(max(scan.stamp, session.odometry.stamp if session.odometry else 0))
            is_mapped = moments and len(speeds) % max(bag.scans // MOST_MAPS, 1)
            if moment := moment_of(session, moments[-1].returns if is_mapped else None if keep else np.zeros(0)):
                driving, people = driving + (moment.allowed & ahead).any(), max(people, len(moment.tracks))
                moments += [moment] * (keep and len(speeds) % every == 0)
            reasons[command.reason] += 1
            speeds.append(command.linear)
        if not (session.navigator and session.navigator.planner):
            raise UserError(f"no scan could be used: {reasons.most_common(1)[0][0] if reasons else 'there is none'}.")
    assert session.goal
    summary = {
        "recording": str(path), "driver": driver.name, "robot": robot.name, "scans": len(speeds),
        "driving": int(driving) / len(speeds), "speed": float(np.mean(speeds)), "most_people": people,
        "reasons": {reason: count / len(speeds) for reason, count in reasons.most_common() if reason},
        "goal": session.goal[1][-1, :2].tolist(), "scan_topic": bag.scan_topic,
        "odometry": bag.odometry_topic or ("transforms" if last else None),
        "mount": [*session.mount[:2], math.degrees(session.mount.heading)], "mount_recorded": session.is_mount_known,
        "scanner": health.summary(),
    }  # fmt: skip
    return Played(summary, moments, DrawnMap.of(session.navigator.planner))


def sentences(report: dict[str, Any]) -> list[str]:
    x, y, yaw = report["mount"]
    odometry = (
        f"odometry from {report['odometry']}" if report["odometry"] else "no odometry, so it is taken to stand still"
    )
    source = "the recording's transforms say" if report["mount_recorded"] else "the robot's file says"
    return [
        f"{report['scans']:,} scans on {report['scan_topic']}, and {odometry}.",
        f"The scanner is at ({x:.2f}, {y:.2f}) m and turned {yaw:.0f}°, as {source}.",
        *in_words(report["scanner"]),
        f"{report['driver']} on {report['robot']} could drive forward on {report['driving']:.0%} of scans.",
        f"The most people tracked at once: {report['most_people']}.",
        *(f"On {share:.1%} of scans: {reason}." for reason, share in report["reasons"].items()),
    ]

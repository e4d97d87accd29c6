"""quorumnav drive"""

import signal
from pathlib import Path
from typing import Annotated

from typer import Option

from cli.options import DriverName, Plugins, RobotName, Waypoints, waypoints_of


def drive(
    ros: Annotated[int, Option(min=1, max=2, help="2 needs no ROS installed; 1 uses rospy.")],
    driver: DriverName = "quorum",
    robot: RobotName = None,
    goal: Waypoints = None,
    max_speed: Annotated[float | None, Option(help="A cap in m/s.  [default: the robot's top speed]")] = None,
    watch: Annotated[bool, Option("--watch", help="Only watch: publish the plan and status, but no velocity.")] = False,
    map_file: Annotated[Path | None, Option("--map", help="The building's map. Goals are then in its frame.")] = None,
    keep_out: Annotated[Path | None, Option(metavar="MASK.yaml", help="A keep-out mask of Nav2's.")] = None,
    scan: Annotated[str, Option(metavar="TOPIC")] = "/scan",
    odometry: Annotated[str, Option("--odom", metavar="TOPIC")] = "/odom",
    velocity: Annotated[str, Option("--cmd-vel", metavar="TOPIC")] = "/cmd_vel",
    goal_topic: Annotated[str, Option(metavar="TOPIC", help="[default: RViz's]")] = "",
    stamped: Annotated[
        bool | None, Option("--stamped/--unstamped", help="TwistStamped or Twist.  [default: what a ROS 2 base takes]")
    ] = None,
    domain: Annotated[int | None, Option(help="ROS 2's domain.  [default: ROS_DOMAIN_ID, or 0]")] = None,
    plugins: Plugins = None,
) -> None:
    """Drive a ROS robot to the goals that RViz gives. Nothing moves before there is one. Ctrl+C stops it."""
    from core.errors import UserError
    from deploy.ros.link import Topics
    from deploy.ros.live import Live, connect
    from deploy.ros.session import MAP, Session
    from ensemble.catalogue import load_driver
    from robot.model import load_robot
    from simulator.prior_maps import load_prior_map

    chosen = load_driver(driver)
    if not (body := robot or chosen.robot):
        raise UserError("say which robot this is, with --robot: its size and brakes decide what is safe.")
    chosen.check_task("goal")
    prior_map = load_prior_map(map_file, keep_out) if map_file or keep_out else None
    session = Session(chosen, load_robot(body), prior_map=prior_map, max_speed=max_speed)
    session.go_to(waypoints_of(goal), MAP if prior_map else "")
    for name in {"SIGTERM", "SIGHUP", "SIGBREAK"} & set(vars(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    said = [""]

    def tell(live: Live) -> bool:
        if live.status != said[0]:
            print(live.status)
        said[0] = live.status
        return True

    Live(session, connect(ros, Topics(scan, odometry, velocity, goal_topic, stamped), domain), not watch).run(tell)

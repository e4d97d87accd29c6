"""Robot: a live robot, over ROS."""

import numpy as np

from assets import COLOURS
from deploy.odometry import Pose
from deploy.ros.link import Topics
from deploy.ros.live import Live, connect
from deploy.ros.moments import Moment, moment_of
from deploy.ros.session import Session
from desktop.jobs import Job
from desktop.scene import Scene
from desktop.screens.screen import SIDE, Screen
from desktop.shell import Shell
from desktop.theme import BODY, LARGE, px
from desktop.widgets.box import Box
from desktop.widgets.controls import ROW, button, chips, text_field, toggle
from desktop.widgets.numbers import typed_number
from desktop.widgets.sensed import draw_choice, draw_sensed, ground_round
from desktop.widgets.stage import Stage
from desktop.widgets.ui import Ui

GROUND = ground_round(np.zeros((1, 2)), 2000)
FIELDS = {
    "Scan": (Topics().scan, "The topic of its laser scans."),
    "Odometry": (Topics().odometry, "The topic of its odometry."),
    "Velocity": (Topics().velocity, "The topic on which its base takes commands."),
    "Domain": ("", "ROS 2's domain. Leave it empty for ROS_DOMAIN_ID, or else 0."),
    "Speed cap": ("0.3", "In metres a second."),
}


class RobotScreen(Screen):
    title = "Robot"
    purpose = (
        "Show and drive a real robot over ROS. It uses the driver and the robot that are chosen on Watch. Nothing "
        "touches the network until you press Connect, and nothing moves until you switch Drive on and click a goal. "
        "Stop, or Space, takes the goal away. Keep an emergency stop within reach: none of this has run on hardware."
    )

    def __init__(self, shell: Shell, scene: Scene) -> None:
        super().__init__(shell)
        self.scene, self.stage, self.version = scene, Stage(), "ROS 2"
        self.fields = {label: usual for label, (usual, _) in FIELDS.items()}
        self.live: Live | None = None
        self.moment: Moment | None = None
        self._job: Job | None = None

    @property
    def moving(self) -> bool:
        return self._job in self.shell.jobs.running

    def _connect(self) -> None:
        fields, version, robot = self.fields, int(self.version[-1]), self.scene.drive.robot
        topics = Topics(fields["Scan"].strip(), fields["Odometry"].strip(), fields["Velocity"].strip())
        cap = typed_number("Speed cap", fields["Speed cap"])
        domain = int(typed_number("Domain", fields["Domain"], whole=True)) if fields["Domain"].strip() else None
        driver, self.live, self.moment = self.shell.library.driver(self.scene.choices.driver), None, None
        driver.check_task("goal")

        def work(job: Job) -> None:
            def goes_on(live: Live) -> bool:
                self.live, self.moment = live, moment_of(live.session)
                return not job.cancelled

            Live(Session(driver, robot, max_speed=cap), connect(version, topics, domain), may_move=False).run(goes_on)

        self._job = self.shell.jobs.start("Connected to a robot", work)
        self.stage.look_at(0, 0, px(70))

    def draw(self, ui: Ui, box: Box, seconds: float) -> None:
        side, live = ui.panel(box.cut_right(SIDE + 20, 8)), self.live if self.moving else None
        if live:
            self._draw_controls(ui, side, live)
        else:
            self._draw_form(ui, side)
        if not (live and (moment := self.moment)):
            words = live.status.capitalize() if live else "Connecting…" if self.moving else "Not connected"
            ui.text(ui.panel(box), words, size=LARGE, bold=True, align="centre")
            return
        self.stage.keep_in_view(*moment.pose[:2])
        draw_sensed(self.stage.show(ui, box, GROUND), self.stage.camera, moment)
        colour = COLOURS.bad if live.status.startswith(("blind", "blocked", "lost", "the ")) else COLOURS.text
        ui.bubble(live.status.capitalize(), colour, BODY, midtop=(box.centerx, box.y + px(8)))
        self.stage.navigate(ui)
        if ui.clicked(self.stage.box) or ui.key("P", "Put the goal at the pointer"):
            live.session.go_to([(moment.frame.inverse() @ Pose(*self.stage.pointer(ui)))[:2]])
        draw_choice(ui, side, moment, [member.name for member in live.session.driver.members])

    def _draw_form(self, ui: Ui, side: Box) -> None:
        ui.paragraph(
            side, f"{self.scene.choices.driver} will drive a {self.scene.drive.robot.name}.", COLOURS.text, BODY
        )
        ui.paragraph(side, "Choose both on Watch. The robot's size and brakes decide what is safe.")
        self.version = chips(ui, side.cut_top(ROW), ("ROS 2", "ROS 1"), self.version) or self.version
        for label, (_, tip) in FIELDS.items():
            self.fields[label] = text_field(ui, side.cut_top(ROW), label, self.fields[label], tip=tip)
        if button(ui, side.cut_top(ROW), "Connect", "Enter", "Listen to the robot.", enabled=not self.moving):
            self._connect()

    def _draw_controls(self, ui: Ui, side: Box, live: Live) -> None:
        ui.fill(stop := side.cut_top(84, 10), COLOURS.bad)
        ui.text(stop, "Stop", "#ffffff", 2 * LARGE, True, align="centre")
        if ui.activated(stop, "Stop", "Space", "Stop the robot, and take its goal away.") or ui.key("Esc"):
            live.session.go_to(None)
        drive, leave = side.cut_top(ROW, 10).grid(2)
        tip = "Send its commands to the base. With this off it only watches."
        if toggle(ui, drive, "Drive", live.may_move, "D", tip) != live.may_move:
            live.session.go_to(None)  # a goal that was only tried out must not set it off
            live.may_move ^= True
        if button(ui, leave, "Disconnect", "X") and self._job:
            self._job.cancelled = True
        ui.paragraph(side, "Click the floor to give it a goal, or give one in RViz.")

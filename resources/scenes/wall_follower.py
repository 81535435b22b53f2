"""Follows the wall on the left with the lidar, until the floor turns dark."""

import math

GAP = 0.13  # m, from the wall
SPEED = 8.0  # rad/s, of a wheel


class Controller:
    def setup(self, robot):
        self.robot = robot
        self.dark_for = 0.0

    def step(self, inputs, outputs, dt):
        robot = self.robot
        self.dark_for += dt * (robot.get("line_middle.brightness") < 0.4)
        # Ray 180 points ahead, and ray 270 to the left. Find the nearest wall from the front right to the rear left.
        ranges = robot.get("lidar.ranges")[150:320]
        bearing = math.radians(ranges.argmin() - 30)
        # Keep that wall square to the left, turning towards it if it is too far away.
        error = bearing - math.pi / 2 + max(-0.6, min(0.6, 5 * (ranges.min() - GAP)))
        forward, turn = SPEED * max(0.0, math.cos(error)) ** 2, 5 * max(-1.0, min(1.0, 2 * error))
        if self.dark_for > 0.6:  # The whole robot is on the goal.
            forward = turn = 0.0
        robot.set("left.targetvel", forward - turn)
        robot.set("right.targetvel", forward + turn)

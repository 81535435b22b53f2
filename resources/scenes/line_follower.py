"""Follows a dark line with three line sensors."""

SPEED = 7.0  # rad/s, of a wheel


class Controller:
    def setup(self, robot):
        self.robot = robot
        self.offset = 0.0  # Where the line was last seen: 1 is under the left sensor, and -1 under the right.

    def step(self, inputs, outputs, dt):
        robot = self.robot
        left, middle, right = (robot.get(f"line_{side}.brightness") < 0.4 for side in ("left", "middle", "right"))
        if left or middle or right:
            self.offset = (left - right) / (left + middle + right)
        robot.set("left.targetvel", SPEED * (1 - 0.5 * abs(self.offset) - 0.7 * self.offset))
        robot.set("right.targetvel", SPEED * (1 - 0.5 * abs(self.offset) + 0.7 * self.offset))

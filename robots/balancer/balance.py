"""Balances from the IMU and the encoders. Input 0 drives forwards, and input 1 turns left."""

import math

RADIUS = 0.045  # m, of a wheel
COUNTS = 2048  # ticks in one turn of a wheel


class Controller:
    def setup(self, robot):
        self.robot = robot
        self.lean = 0.0  # rad, forwards
        self.speed = 0.0  # m/s
        self.acceleration = 0.0  # m/s²
        self.goal = self.travelled()

    def travelled(self):
        """An encoder turns with the chassis, so the lean adds to what the wheels have rolled."""
        ticks = (self.robot.get("left_encoder.ticks") + self.robot.get("right_encoder.ticks")) / 2
        return RADIUS * (ticks * math.tau / COUNTS + self.lean)

    def step(self, inputs, outputs, dt):
        robot = self.robot
        forward, _, up = robot.get("imu.accel")
        rate = robot.get("imu.gyro")[1]
        # A complementary filter follows the gyro, and removes its drift slowly with the direction of gravity.
        forward -= self.acceleration
        self.lean += rate * dt + (math.atan2(-forward, up) - self.lean) * dt / 2.0

        self.goal += 0.25 * inputs[0] * dt
        error = max(-0.3, min(0.3, self.travelled() - self.goal))
        # The wheels accelerate to get under the weight. To go back to the goal, the robot must first lean that way.
        self.acceleration = 40 * self.lean + 4 * rate + 4 * error + 4.5 * (self.speed - 0.25 * inputs[0])
        self.speed += self.acceleration * dt
        turn = 2.5 * inputs[1]
        if abs(self.lean) > 0.8:  # It has fallen over.
            self.speed = self.acceleration = turn = 0.0
        robot.set("left.targetvel", self.speed / RADIUS - turn)
        robot.set("right.targetvel", self.speed / RADIUS + turn)

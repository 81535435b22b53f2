"""A tripod gait: three legs sweep slowly along the ground while the other three swing quickly over the top.

Inputs 0 to 3 are right, left, forward and back, in radians of phase a second. Outputs 0 to 5 are the legs' angles.
"""

import math

SLOW_PHASE = math.radians(120)  # A leg is slow while its phase is within this of zero.
SLOW_RATE = 0.4


def leg_angle(phase):
    phase = math.remainder(phase, math.tau)
    slow = min(abs(phase), SLOW_PHASE)
    fast_rate = (math.pi - SLOW_RATE * SLOW_PHASE) / (math.pi - SLOW_PHASE)
    return math.copysign(SLOW_RATE * slow + fast_rate * (abs(phase) - slow), phase)


class Controller:
    def __init__(self):
        self.phase = 0.0

    def step(self, inputs, outputs, dt):
        turn, forward = inputs[0] - inputs[1], inputs[2] - inputs[3]
        turning = abs(turn) > 0.1
        self.phase = math.remainder(self.phase + (turn if turning else forward) * dt, math.tau)
        way = -1 if turning else 1
        first, second = leg_angle(self.phase), leg_angle(way * self.phase + math.pi)
        outputs[:6] = first, way * second, first, second, way * first, second

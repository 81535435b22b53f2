"""Input 0 is the time in seconds. Output 0 is an angle, and output 1 its speed, without which a servo would lag."""

import math


class Controller:
    def step(self, inputs, outputs, dt):
        outputs[0] = math.sin(inputs[0] / 3)
        outputs[1] = math.cos(inputs[0] / 3) / 3

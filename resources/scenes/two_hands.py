"""Steers one of two hands at a time, and keeps each above the table and within its arm's reach. Up is y.

Inputs                                        Outputs
  0-2    move along x, y, z                     0      1 if the right arm is driven, plus 2 if that hand holds
  3-5    turn about x, y, z                     60     always 1
  6      close (1) or open (-1)
  7      change arms
The left hand's start at 20, and the right hand's at 40:
  0-2    its goal's position                    0-2    its goal's velocity
  3-6    its goal's rotation, w x y z           3-5    its goal's angular velocity
  7-13   its own position and rotation          6      the speed of its jaws' target
  14-16  its arm's base, on the table
  17     whether it holds
"""

import itertools
import math

FIRST_CHANNELS = (20, 40)
SPEED = 0.15
TURN_SPEED = math.radians(60)
JAW_SPEED = 0.07
JAW_TIME = 0.35
"""Long enough for the jaws' whole stroke."""
RAMP = 0.25
"""Seconds from rest to full speed, so that a tap on a key is a fine move. A stop takes a fifth of that."""
BUTTON_REST = 0.4
"""Seconds between two presses. A held button lapses for a moment when the window stalls, and that is no new press."""
STEEPEST = math.radians(60)
SHOULDER = 0.21
WRIST = 0.13
"""From the pinch back to the wrist."""
NEAREST, FURTHEST = 0.17, 0.51
"""The wrist's least distance from the base's axis, and its greatest from the shoulder."""
CLEARANCE, HIGHEST = 0.001, 0.22
LEASH, TURN_LEASH = 0.016, 0.11
"""How far a goal may lead its hand. A hand that is blocked then does not leap when it comes free."""
CORNERS = [
    (x * across, y * along, z)
    for across, along, z in ((0.008, 0.03, 0.008), (0.02, 0.041, -0.054))
    for x, y in itertools.product((-1, 1), repeat=2)
]
"""Of the open fingers and of the palm, in the frame of the pinch."""
SPRING_BACK = 20.0
"""Per second: how fast a hand closes on a boundary, or comes back from beyond it."""


def axes_of(w, x, y, z):
    """Return the rows of a quaternion's matrix."""
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def fenced(velocity, outward, room):
    """Return a velocity that slides along a boundary, which is `room` away in the direction `outward`."""
    length = math.hypot(*outward)
    excess = dot(velocity, outward) / length - SPRING_BACK * room if length > 1e-9 else 0
    return [v - excess * n / length for v, n in zip(velocity, outward, strict=True)] if excess > 0 else velocity


def leashed(velocity, lead, most):
    """Return a velocity that stops before it takes the goal's `lead` past `most`. It keeps its direction."""
    length = math.hypot(*lead)
    gaining, allowed = dot(velocity, lead), SPRING_BACK * max(most - length, 0) * length
    return [v * allowed / gaining for v in velocity] if gaining > allowed else velocity


def steer(sticks, hand):
    """Return the goal's velocity and its angular velocity, given one hand's inputs."""
    goal, rows, place, own_rows, base = hand[:3], axes_of(*hand[3:7]), hand[7:10], axes_of(*hand[10:14]), hand[14:17]
    pointing = [row[2] for row in rows]
    lean = math.acos(max(-1, min(1, -pointing[1])))
    turn = [(dot(rows[j], own_rows[i]) - dot(rows[i], own_rows[j])) / 2 for i, j in ((1, 2), (2, 0), (0, 1))]
    spin = leashed([TURN_SPEED * it for it in sticks[3:]], turn, TURN_LEASH)
    spin = fenced(spin, (-pointing[2], 0, pointing[0]), STEEPEST - lean)

    x, y, z = (g - WRIST * p - b for g, p, b in zip(goal, pointing, base, strict=True))
    out, furthest = math.hypot(x, z), math.sqrt(max(FURTHEST**2 - (y - SHOULDER) ** 2, 0))
    height = goal[1] - base[1] + min(dot(rows[1], corner) for corner in CORNERS)
    velocity = leashed([SPEED * it for it in sticks[:3]], [g - p for g, p in zip(goal, place, strict=True)], LEASH)
    velocity = fenced(velocity, (x, 0, z), furthest - out)
    velocity = fenced(velocity, (-x, 0, -z), out - NEAREST)
    velocity = fenced(velocity, (0, 1, 0), HIGHEST - height)
    return *fenced(velocity, (0, -1, 0), height - CLEARANCE), *spin


class Controller:
    def __init__(self):
        self.arm = 0
        self.button_up_for = math.inf
        self.sticks = [0.0] * 6
        self.jaw_runs = [0.0, 0.0]
        """For how much longer each hand's jaws close or, if negative, open."""
        self.started = False

    def step(self, inputs, outputs, dt):
        values = inputs[:60].tolist()
        changing = values[7] > 0.5
        if changing and self.button_up_for > BUTTON_REST:
            self.arm, self.sticks = 1 - self.arm, [0.0] * 6
        self.button_up_for = 0.0 if changing else self.button_up_for + dt
        if abs(values[6]) > 0.3:
            self.jaw_runs[self.arm] = math.copysign(JAW_TIME, values[6])
        for axis, was in enumerate(self.sticks):
            change = max(-1, min(1, values[axis])) - was
            most = dt / RAMP * (5 if change * was < 0 else 1)
            self.sticks[axis] = was + max(-most, min(most, change))

        for arm, first in enumerate(FIRST_CHANNELS):
            moving = arm == self.arm and any(self.sticks)
            outputs[first : first + 6] = steer(self.sticks, values[first:]) if moving else 0
            if (moving or not self.started) and not any(outputs[first + 3 : first + 6]):
                outputs[first + 4] = 1e-9  # A goal holds its orientation only once it has been turned.
            run = self.jaw_runs[arm]
            outputs[first + 6] = -math.copysign(JAW_SPEED, run) if run else 0
            self.jaw_runs[arm] = math.copysign(max(abs(run) - dt, 0), run)
        outputs[0] = self.arm + 2 * values[FIRST_CHANNELS[self.arm] + 17]
        outputs[60] = 1
        self.started = True

"""Dimensions, the units that a file may write, and the units in which it means its bare numbers."""

from __future__ import annotations

import math
from typing import NamedTuple

from sim_backend.model.scene import STANDARD_GRAVITY


class Dimension(NamedTuple):
    """Exponents of length, angle, mass and time."""

    length: float = 0
    angle: float = 0
    mass: float = 0
    time: float = 0

    def times(self, other: Dimension, power: float = 1) -> Dimension:
        return Dimension(*(mine + theirs * power for mine, theirs in zip(self, other, strict=True)))

    def suits(self, other: Dimension) -> bool:
        """Return whether two dimensions match apart from angle, as N·m and N·m/rad do."""
        return (self.length, self.mass, self.time) == (other.length, other.mass, other.time)

    def stands_for(self, needed: Dimension) -> bool:
        """Whether a value in this dimension will do. Real files leave the seconds out of speeds and dampers."""
        if needed in (SPEED, ANGULAR_SPEED, ACCELERATION, ANGULAR_ACCELERATION) and self == needed._replace(time=0):
            return True
        return self.suits(needed) or (needed in (DAMPING, ANGULAR_DAMPING) and self.times(TIME).suits(needed))

    @property
    def symbol(self) -> str:
        """Return the SI unit, such as `N·m/rad`."""
        if self in _SYMBOLS:
            return _SYMBOLS[self]
        powers = (("kg", self.mass), ("m", self.length), ("rad", self.angle), ("s", self.time))
        over = [name + _raised(power) for name, power in powers if power > 0]
        under = [name + _raised(-power) for name, power in powers if power < 0]
        return "/".join(["·".join(over) or ("1" if under else ""), *under])


def _raised(power: float) -> str:
    return {1.0: "", 2.0: "²", 3.0: "³"}.get(power, f"^{power:g}")


NUMBER = Dimension()
LENGTH = Dimension(length=1)
ANGLE = Dimension(angle=1)
MASS = Dimension(mass=1)
TIME = Dimension(time=1)
RATE = Dimension(time=-1)
SPEED = Dimension(length=1, time=-1)
ANGULAR_SPEED = Dimension(angle=1, time=-1)
ACCELERATION = Dimension(length=1, time=-2)
ANGULAR_ACCELERATION = Dimension(angle=1, time=-2)
DENSITY = Dimension(length=-3, mass=1)
INERTIA = Dimension(length=2, mass=1)
FORCE = Dimension(length=1, mass=1, time=-2)
TORQUE = Dimension(length=2, mass=1, time=-2)
PRESSURE = Dimension(length=-1, mass=1, time=-2)
STIFFNESS = Dimension(mass=1, time=-2)
DAMPING = Dimension(mass=1, time=-1)
ANGULAR_STIFFNESS = Dimension(length=2, angle=-1, mass=1, time=-2)
ANGULAR_DAMPING = Dimension(length=2, angle=-1, mass=1, time=-1)

_SYMBOLS = {
    FORCE: "N",
    TORQUE: "N·m",
    PRESSURE: "Pa",
    STIFFNESS: "N/m",
    DAMPING: "N·s/m",
    ANGULAR_STIFFNESS: "N·m/rad",
    ANGULAR_DAMPING: "N·m·s/rad",
}
_FACTORS = {
    LENGTH: {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3},
    MASS: {"kg": 1.0, "g": 1e-3},
    TIME: {"hour": 3600.0, "h": 3600.0, "min": 60.0, "second": 1.0, "s": 1.0, "ms": 1e-3},
    RATE: {"Hz": 1.0, "kHz": 1e3},
    ANGLE: {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180},
    ANGULAR_SPEED: {"rpm": math.tau / 60},
    FORCE: {"kN": 1e3, "MN": 1e6, "N": 1.0, "mN": 1e-3, "kgf": STANDARD_GRAVITY},
    TORQUE: {"Nm": 1.0, "mNm": 1e-3, "kgfcm": STANDARD_GRAVITY / 100},
    ACCELERATION: {"G": STANDARD_GRAVITY},
    PRESSURE: {"Pa": 1.0, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9},
    NUMBER: {"%": 1e-2},
}
UNITS = {name: (factor, dimension) for dimension, factors in _FACTORS.items() for name, factor in factors.items()}
"""This gives each unit's size in SI, and its dimension."""


_MEASURED = (LENGTH, ANGLE, MASS, TIME, SPEED, ANGULAR_SPEED, DENSITY, STIFFNESS, DAMPING, *_SYMBOLS)
DIMENSION_OF = {dimension.symbol: dimension for dimension in _MEASURED}
"""This finds a dimension by the symbol of its SI unit."""


class Units(NamedTuple):
    """The units of a file's bare numbers, as their sizes in SI, in the order of `Dimension`."""

    length: float = 1.0
    rotation: float = 1.0
    mass: float = 1.0
    time: float = 1.0

    def factor(self, dimension: Dimension) -> float:
        return math.prod(math.pow(unit, power) for unit, power in zip(self, dimension, strict=True))


SI = Units()

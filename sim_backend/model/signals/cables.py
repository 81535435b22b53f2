"""The signals of cables, their materials and grippers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from msgspec.structs import replace

from sim_backend.model.cables import DIRECTIONS, USUAL_DAMPING, Cable, CableMaterial, CrossSection, GripFrame
from sim_backend.model.signals.rows import Attribute

_UNROUTED = 10**5
"""Stands for the number of segments while a file is being read."""
_LARGEST = 1e30
_MAY_BE_NONE = ("yield_bend", "yield_twist", "min_bend_radius", "max_twist", "max_tension")
_OVERRULED = {
    "density": ("mass_per_length",),
    "young": tuple(name for way in DIRECTIONS for name in (f"young_{way}", f"{way}_stiffness")),
    "damping": tuple(f"damping_{way}" for way in DIRECTIONS),
    **{f"young_{way}": (f"{way}_stiffness",) for way in DIRECTIONS},
}
"""What would otherwise hide a value that is written."""


class CableSource(Protocol):
    """What these rows need of the subsystem that serves them."""

    def state_of(self, cable: str) -> Any: ...
    def grip(self, gripper: str) -> GripFrame: ...
    def material(self, path: str) -> CableMaterial: ...
    def section_of(self, material: str) -> CrossSection | None: ...
    def set_material(self, material: CableMaterial) -> None: ...


Row = Attribute[CableSource]
_Size = tuple[str, Callable[[Cable], int], int]
"""How the manual writes a size, that size for a cable, and how many components make a row."""
_SINGLE: _Size = ("1", lambda _: 1, 0)
_SEGMENTS: _Size = ("*n*", lambda cable: cable.segments or _UNROUTED, 0)
_BETWEEN: _Size = ("*n* − 1", lambda cable: (cable.segments or _UNROUTED) - 1, 0)
_POINTS: _Size = ("*n* + 1 by 3", lambda cable: 3 * ((cable.segments or _UNROUTED) + 1), 3)
_NODES: _Size = ("nodes by 3", lambda cable: 3 * len(cable.nodes), 3)


def _cable(name: str, unit: str, help: str, size: _Size, reader: Callable[[Any], Any]) -> Row:
    def read(it: CableSource, path: str) -> float | tuple[float, ...]:
        values: list[float] = np.ravel(reader(it.state_of(path))).tolist()
        return values[0] if len(values) == 1 else tuple(values)

    text, count, columns = size
    return Row(
        name, unit, help, read, size_of=lambda model, path: count(model.cable[path]), size_text=text, columns=columns
    )


def _material(name: str, unit: str, help: str) -> Row:
    """What a material does not state itself is worked out for the first cable that is made of it."""

    def read(it: CableSource, path: str) -> float:
        present, section = it.material(path), it.section_of(path)
        figures = _figures(present, section) if section else {}
        return float(figures.get(name, getattr(present, name) or 0.0))

    def write(it: CableSource, path: str, value: float) -> None:
        present, section = it.material(path), it.section_of(path)
        if section and not present.young:  # The directions that it leaves unstated should not change with this one.
            present = replace(present, young=present.young_in("bend", section))
        changes: dict[str, float | None] = dict.fromkeys(_OVERRULED.get(name, ()))
        changes[name] = value or None if name in _MAY_BE_NONE else value
        if (changed := replace(present, **changes)) != it.material(path):
            it.set_material(changed)

    def check(value: float) -> str:
        if name == "poisson":
            return "" if 0 <= value <= 1 else "must be from 0 to 1"
        if value > _LARGEST:
            return f"cannot be past {_LARGEST:g}"
        if value < 0 or not (value or name in _MAY_BE_NONE or name.startswith("damping")):
            return f"cannot be {'negative' if value else 'zero'}"
        return ""

    return Row(name, unit, help, read, write, check)


def _figures(material: CableMaterial, section: CrossSection) -> dict[str, float]:
    about_x, about_y, twist, stretch = material.stiffnesses(section)
    return {
        "density": material.line_density(section) / section.area,
        "mass_per_length": material.line_density(section),
        "young": material.young or material.young_in("bend", section),
        "damping": USUAL_DAMPING if material.damping is None else material.damping,
        "bend_stiffness": min(about_x, about_y),
        "twist_stiffness": twist,
        "stretch_stiffness": stretch,
        **{f"young_{way}": material.young_in(way, section) for way in DIRECTIONS},
        **{f"damping_{way}": material.damping_in(way, section) for way in DIRECTIONS},
    }


# fmt: off
CABLE = (
    _cable("points", "m", "The ends of its segments, in the world frame", _POINTS, lambda it: it.positions),
    _cable("tension", "N", "The tension of each segment", _SEGMENTS, lambda it: it.tension),
    _cable("curvature", "1/m", "The curvature between adjacent segments", _BETWEEN, lambda it: it.curvature),
    _cable("twist", "rad/m", "The twist between adjacent segments", _BETWEEN, lambda it: it.twist),
    _cable("bend_torque", "N·m", "The bending torque between adjacent segments", _BETWEEN, lambda it: it.bend_torque),
    _cable("twist_torque", "N·m", "The twisting torque between adjacent segments", _BETWEEN,
           lambda it: it.twist_torque),
    _cable("contact_force", "N", "The sum of the normal forces on each segment", _SEGMENTS,
           lambda it: it.touches.force),
    _cable("nodes", "m", "Where each of its nodes is now, in the world frame", _NODES,
           lambda it: it.points_at(it.cable.route.node_at)),
    _cable("length", "m", "Its present length", _SINGLE, lambda it: it.spans.sum()),
    _cable("rest_length", "m", "Its length without tension", _SINGLE, lambda it: it.cable.rest_length),
    _cable("mass", "kg", "Mass", _SINGLE, lambda it: it.points["mass"].sum()),
    _cable("min_bend_radius", "m", "Its current minimum bend radius", _SINGLE, lambda it: it.min_bend_radius),
)
# fmt: on
MATERIAL = (
    _material("density", "kg/m³", "Density. Writing it overrides mass_per_length"),
    _material("young", "Pa", "Young's modulus. Writing it sets every direction"),
    _material("poisson", "", "Poisson's ratio"),
    _material("damping", "s", "Viscous stress over modulus times rate of strain. Writing it sets every direction"),
    *(_material(f"young_{way}", "Pa", f"Young's modulus in {way}") for way in DIRECTIONS),
    *(_material(f"damping_{way}", "s", f"Damping in {way}") for way in DIRECTIONS),
    _material("yield_bend", "N·m", "The bending torque at which it yields; 0 for none"),
    _material("yield_twist", "N·m", "The twisting torque at which it yields; 0 for none"),
    _material("mass_per_length", "kg/m", "Mass per length"),
    _material("bend_stiffness", "N·m²", "EI"),
    _material("twist_stiffness", "N·m²", "GJ"),
    _material("stretch_stiffness", "N", "EA"),
    _material("min_bend_radius", "m", "The rated minimum bend radius; 0 for no limit"),
    _material("max_twist", "rad/m", "The rated maximum twist; 0 for no limit"),
    _material("max_tension", "N", "The rated maximum tension; 0 for no limit"),
)
GRIPPER = (
    Row("holding", "", "1 while it holds a cable", lambda it, path: float(bool(it.grip(path).cable))),
    Row("at", "m", "The length along the cable at which it holds", lambda it, path: it.grip(path).at),
    Row("force", "N", "The cable's force on it, in world axes", lambda it, path: it.grip(path).force, size=3),
)

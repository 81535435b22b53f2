"""The signals and the console commands of cables, their materials and grippers."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from sim_backend import formats
from sim_backend.cables.running import Cables
from sim_backend.cables.strand import Strand
from sim_backend.formats import limits
from sim_backend.formats.syntax.units import LENGTH
from sim_backend.model.cables import DIRECTIONS, USUAL_DAMPING, CableMaterial, CrossSection
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.runtime.signal_registry import Access
    from sim_backend.runtime.simulator import Simulation

_READERS: dict[str, Callable[[Strand], Any]] = {
    "points": lambda strand: strand.points["x"],
    "contact_force": lambda strand: strand.touches.force,
    "nodes": lambda strand: strand.points_at(strand.cable.route.node_at),
    "length": lambda strand: strand.spans.sum(),
    "rest_length": lambda strand: strand.cable.rest_length,
    "mass": lambda strand: strand.points["mass"].sum(),
}
_MAY_BE_NONE = ("yield_bend", "yield_twist", "min_bend_radius", "max_twist", "max_tension")
_OVERRULED = {
    "density": ("mass_per_length",),
    "young": tuple(name for way in DIRECTIONS for name in (f"young_{way}", f"{way}_stiffness")),
    "damping": tuple(f"damping_{way}" for way in DIRECTIONS),
    **{f"young_{way}": (f"{way}_stiffness",) for way in DIRECTIONS},
}
"""What would otherwise hide a value that is written."""


def cable(cables: Cables, path: str, attribute: str) -> Access:
    reader = _READERS.get(attribute) or attrgetter(attribute)

    def read() -> float | tuple[float, ...]:
        values: list[float] = np.ravel(reader(cables.strand(path))).tolist()
        return values[0] if len(values) == 1 else tuple(values)

    return read, None


def gripper(cables: Cables, path: str, attribute: str) -> Access:
    if attribute == "holding":
        return lambda: float(bool(cables.grip(path).cable)), None
    return lambda: getattr(cables.grip(path), attribute), None


def material(cables: Cables, path: str, attribute: str) -> Access:
    """What the material does not state itself is worked out for the first cable that is made of it."""
    kinds = (kind for strand in cables.strands.values() for kind in strand.cable.makeup)
    section = next((section for name, section in kinds if name == path), None)

    def read() -> float:
        present = cables.materials[path]
        figures = _figures(present, section) if section else {}
        return float(figures.get(attribute, getattr(present, attribute) or 0.0))

    def write(value: float) -> None:
        if attribute == "poisson" and not 0 <= value <= 1:
            raise LinkworkError(f"{path}.poisson must be from 0 to 1.")
        if value > limits.MAGNITUDE:
            raise LinkworkError(f"{path}.{attribute} cannot be past {limits.MAGNITUDE:g}.")
        if value < 0 or not (value or attribute in _MAY_BE_NONE or attribute.startswith(("damping", "poisson"))):
            raise LinkworkError(f"{path}.{attribute} cannot be {'negative' if value else 'zero'}.")
        present = cables.materials[path]
        if section and not present.young:  # The directions that it leaves unstated should not change with this one.
            present = replace(present, young=present.young_in("bend", section))
        changes: dict[str, float | None] = dict.fromkeys(_OVERRULED.get(attribute, ()))
        changes[attribute] = value or None if attribute in _MAY_BE_NONE else value
        if (changed := replace(present, **changes)) != cables.materials[path]:
            cables.set_material(changed)

    return read, write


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


def rebind(sim: Simulation, name: str) -> str:
    sim.cables.rebind(name)
    sim.trial.wear.rebound(sim.cables.strand(name))
    return f"{name} is now at rest as it lies."


def clamp(sim: Simulation, name: str, at: str, connector: str, joint: str = "ball") -> str:
    if joint.lower() not in ("ball", "lock"):
        raise LinkworkError(f'A clamp is a ball or a lock, not "{joint}".')
    place = formats.parse_quantity(at, LENGTH)
    sim.cables.clamp(name, place, connector, "lock" if joint.lower() == "lock" else "ball")
    return f"Clamped {name} to {connector} at {place:.6g} m."

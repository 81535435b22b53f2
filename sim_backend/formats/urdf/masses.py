"""The mass properties of each link: as stated, as repaired, or as estimated."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim_backend.formats.meshes.mass import MassProperties, combined, inertia_error, mass_of_primitive
from sim_backend.formats.meshes.solids import Solid
from sim_backend.formats.urdf.fields import FieldReader, first
from sim_backend.formats.urdf.links import UrdfLink
from sim_backend.model.pose import FloatArray
from sim_backend.model.shapes import MeshShape

DENSITY = 1000.0
"""An estimate uses this density, in kg/m³."""
_NOMINAL_MASS_FRACTION = 0.01
"""A moving link with no inertial and no shape gets this fraction of the lightest link's mass."""
_LEAST_MASS = 1e-12
WEIGHTLESS = MassProperties(0.0, np.zeros(3), np.zeros((3, 3)))


class MassEstimator:
    """Reads each link's `<inertial>`, repairs an impossible one, and estimates a missing one from the shapes."""

    def __init__(self, fields: FieldReader, solids: Mapping[str, Solid]) -> None:
        self.from_shapes: set[UrdfLink] = set()
        """The mass or inertia of these links had to come from their shapes."""
        self._fields, self._solids = fields, solids

    def mass_properties(
        self, links: Sequence[UrdfLink], moving: Sequence[Sequence[UrdfLink]]
    ) -> dict[UrdfLink, MassProperties]:
        """Return each link's mass properties. Each set in `moving` is one rigid body, which must have some mass."""
        masses = {link: self._stated(link) for link in links}
        empty = [body for body in moving if not any(masses[link].mass for link in body)]
        for link in (link for body in empty for link in body):
            self.from_shapes.add(link)
            if estimate := self._estimate(link):
                masses[link] = estimate
                sentence = f"With no mass stated, it is estimated from the shapes at {DENSITY:g} kg/m³: {{}}."
                self._fields.assume(link.element, sentence, f"{link.name} ({estimate.mass:.3g} kg)")
        nominal_mass = _NOMINAL_MASS_FRACTION * min((it.mass for it in masses.values() if it.mass > 1e-3), default=1.0)
        for link, *_ in (body for body in empty if not any(masses[link].mass for link in body)):
            masses[link] = MassProperties(nominal_mass, np.zeros(3), _ball(nominal_mass))
            sentence = f"With no mass and no shape, what moves is estimated at {nominal_mass:.3g} kg: {{}}."
            self._fields.assume(link.element, sentence, link.name)
        return masses

    def _stated(self, link: UrdfLink) -> MassProperties:
        fields = self._fields
        if not (inertial := first(link.element, "inertial")):
            return WEIGHTLESS
        fields.check(inertial, ("origin", "mass", "inertia"))
        mass, pose, tensor = (
            fields.amount(first(inertial, "mass"), "value"),
            fields.pose(inertial),
            first(inertial, "inertia"),
        )
        xx, xy, xz, yy, yz, zz = (fields.number(tensor, f"i{axes}") for axes in ("xx", "xy", "xz", "yy", "yz", "zz"))
        if mass < _LEAST_MASS:
            return WEIGHTLESS
        stated = MassProperties(mass, np.zeros(3), np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])).placed(pose, 1)
        moments, axes = np.linalg.eigh(stated.inertia)
        if moments[0] <= max(1e-12 * moments[2], 1e-30):
            self.from_shapes.add(link)
            shapes = self._estimate(link)
            inertia = shapes.inertia * mass / shapes.mass if shapes else _ball(mass)
            repair = (
                f"by that of {'the shapes' if shapes else 'a small ball'}, since a principal moment is not positive"
            )
            fields.assume(tensor or inertial, f"An impossible inertia is replaced {repair}: {{}}.", link.name)
        elif inertia_error(stated.inertia):
            moments[:2] += (moments[2] - moments[:2].sum()) / 2
            inertia = axes * moments @ axes.T
            repair = "by raising its two lesser moments until they add up to the greatest"
            fields.assume(tensor or inertial, f"An impossible inertia is repaired {repair}: {{}}.", link.name)
        else:
            inertia = stated.inertia
        return stated._replace(inertia=(inertia + inertia.T) / 2)

    def _estimate(self, link: UrdfLink) -> MassProperties | None:
        parts = []
        for shape in link.solids[True] or link.solids[False]:
            geometry = shape.geometry
            unit = (
                self._solids[geometry.mesh].mass[0] if isinstance(geometry, MeshShape) else mass_of_primitive(geometry)
            )
            parts.append(unit.placed(shape.pose, DENSITY))
        return combined(parts) if sum(part.mass for part in parts) >= _LEAST_MASS else None


def _ball(mass: float) -> FloatArray:
    radius = (3 * mass / DENSITY / (4 * math.pi)) ** (1 / 3)
    return np.diag([0.4 * mass * radius**2] * 3)

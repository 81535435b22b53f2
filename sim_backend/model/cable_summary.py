"""A cable's length, mass and segments as routed, before anything is simulated."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.cables import Cable
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.scene import Model


class CableSummary(Struct, frozen=True):
    """The figures that `linkwork check` and the editor show for a routed cable."""

    path: str
    segments: int
    segment_length: float
    """This is the mean length of the segments."""
    largest_error: float
    length: float
    mass: float

    def __str__(self) -> str:
        segment, error = MILLIMETRE.from_si(self.segment_length), round(MILLIMETRE.from_si(self.largest_error), 3)
        return (
            f"{self.length:.5g} m, {self.mass:.4g} kg, {self.segments} segments "
            f"of {segment:.4g} mm, largest error {error:.3g} mm"
        )


def summarize_cable(model: Model, cable: Cable) -> CableSummary:
    densities = {kind: model.cable_material[kind[0]].line_density(kind[1]) for kind in set(cable.makeup)}
    mass = sum(densities[kind] * length for kind, length in zip(cable.makeup, cable.route.lengths, strict=True))
    count, length = cable.segments, cable.rest_length
    return CableSummary(cable.path, count, length / count, cable.route.error, length, mass)

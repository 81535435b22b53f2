"""The signals of mechanical energy, for the whole scene, a robot and a body."""

from __future__ import annotations

from typing import Protocol

from sim_backend.model.signals.rows import Attribute


class EnergySource(Protocol):
    """What these rows need of the subsystem that serves them. The empty name of a robot stands for the whole scene."""

    def kinetic(self, robot: str) -> float: ...
    def potential(self, robot: str) -> float: ...
    def elastic(self, robot: str) -> float: ...
    def kinetic_of_body(self, body: str) -> float: ...
    def potential_of_body(self, body: str) -> float: ...


Row = Attribute[EnergySource]
_GRAVITATIONAL = "Gravitational potential energy, from the height of the origin"
# fmt: off
MACHINE = (
    Row("kinetic_energy", "J", "Kinetic energy of the bodies, rotors, cables, wires and sheaves",
        lambda it, robot: it.kinetic(robot)),
    Row("potential_energy", "J", f"{_GRAVITATIONAL}, of the bodies, cables and wires",
        lambda it, robot: it.potential(robot)),
    Row("elastic_energy", "J", "Energy stored in springs, the springs of drives, cables and wires",
        lambda it, robot: it.elastic(robot)),
)
BODY = (
    Row("kinetic_energy", "J", "Kinetic energy of its translation and rotation",
        lambda it, body: it.kinetic_of_body(body)),
    Row("potential_energy", "J", f"{_GRAVITATIONAL}, less the share that is compensated",
        lambda it, body: it.potential_of_body(body)),
)
# fmt: on

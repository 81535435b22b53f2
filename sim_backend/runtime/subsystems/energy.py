"""The subsystem that sums the mechanical energy of the scene, or of one robot, when it is read."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from sim_backend.dynamics.cable_records import LOCK, SHEAVE
from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.cabling.wire_state import WireState
from sim_backend.model.energy import kinetic_energy, potential_energy, spring_energy
from sim_backend.model.joints import Joint
from sim_backend.model.pose import conjugate, multiply, rotation_vector, swing_twist_rotation, vec3, wrap
from sim_backend.model.signals import energy as rows
from sim_backend.runtime.subsystem import Subsystem
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.wires import Wiring


class Energy(Subsystem):
    """Serves the signals of energy. It has no state, and costs nothing in a step."""

    signals = {"clock": rows.MACHINE, "robot": rows.MACHINE, "body": rows.BODY}

    def kinetic_of_body(self, body: str) -> float:
        return kinetic_energy(self.host.model.body[body], self.host.world.motion(body))

    def potential_of_body(self, body: str) -> float:
        model = self.host.model
        return potential_energy(model.body[body], self.host.world.motion(body), model.gravity)

    def kinetic(self, robot: str) -> float:
        model, world = self.host.model, self.host.world
        rotors = (path for path, axis in model.axis.items() if axis.armature and _owns(robot, path))
        return math.fsum(
            [
                *(self.kinetic_of_body(path) for path in model.body if _owns(robot, path)),
                *(model.axis[path].armature * world.axis(path).vel ** 2 / 2 for path in rotors),
                *map(_cable_kinetic, self._cables(robot)),
                *map(_wire_kinetic, self._wires(robot)),
            ]
        )

    def potential(self, robot: str) -> float:
        model = self.host.model
        chains = [*(it.points for it in self._cables(robot)), *(it.live for it in self._wires(robot))]
        bodies = (self.potential_of_body(path) for path in model.body if _owns(robot, path))
        return math.fsum([*bodies, *(-points["mass"] @ points["x"] @ model.gravity for points in chains)])

    def elastic(self, robot: str) -> float:
        loose = self.host.world.state.loose
        joints = (it for it in self.host.model.joints if it.path not in loose and _owns(robot, it.path))
        cables, wires = map(_cable_elastic, self._cables(robot)), map(_wire_elastic, self._wires(robot))
        return math.fsum([*map(self._joint_elastic, joints), *cables, *wires])

    def _joint_elastic(self, joint: Joint) -> float:
        states = [self.host.world.axis(path) for path in joint.axis_paths]
        errors = [
            wrap(it.targetpos - it.pos) if axis.turns and axis.cyclic and not axis.limited else it.targetpos - it.pos
            for axis, it in zip(joint.axes, states, strict=True)
        ]
        stretches = [axis.passive_rest - it.pos for axis, it in zip(joint.axes, states, strict=True)]
        if joint.ball:  # Its springs are linear in the rotation vector to where they are unloaded.
            back = conjugate(swing_twist_rotation(vec3(it.pos for it in states[-3:])))
            target = swing_twist_rotation(vec3(it.targetpos for it in states[-3:]))
            rest = swing_twist_rotation(vec3(it.passive_rest for it in joint.axes[-3:]))
            errors[-3:], stretches[-3:] = (rotation_vector(multiply(it, back)) for it in (target, rest))
        passive = sum(it.passive_spring * stretch**2 / 2 for it, stretch in zip(joint.axes, stretches, strict=True))
        return passive + sum(spring_energy(it.spring, error, it.flim) for it, error in zip(states, errors, strict=True))

    def _cables(self, robot: str) -> Iterator[CableState]:
        cabling = self.host.subsystem(Cabling)
        return (cabling.state_of(path) for path in self.host.model.cable if _owns(robot, path))

    def _wires(self, robot: str) -> Iterator[WireState]:
        return (it for it in self.host.subsystem(Wiring).wires.values() if _owns(robot, it.path))


def _owns(robot: str, path: str) -> bool:
    return not robot or path.startswith(f"{robot}/")


def _cable_kinetic(cable: CableState) -> float:
    """The fourth speed of a cable's point is the roll of the segment that starts there."""
    points, squares = cable.points, cable.points["vel"] ** 2
    return float(points["mass"] @ squares[:, :3].sum(axis=1) + points["spin"][:-1] @ squares[:-1, 3]) / 2


def _cable_elastic(cable: CableState) -> float:
    """Sum the stretch of the segments, the bend and twist of the hinges, and the half hinges beside each lock."""
    points, segments = cable.points, cable.points[:-1]
    rates = segments["stiffness"] / segments["length"][:, None]
    twice = rates[:, 3] @ (cable.spans - segments["length"]) ** 2
    twice += (points["hinge"] * (points["strain"] - points["rest"]) ** 2).sum()
    rates[:, 2] += segments["trapeze"] * segments["usual_tension"].clip(0) / segments["length"]
    for lock in cable.fixings[cable.fixings["kind"] == LOCK]:
        for side, strain in enumerate(lock["strain"] - lock["rest"]):
            if 0 <= (segment := lock["point"] - cable.first - 1 + side) < len(segments):
                twice += 2 * rates[segment, :3] @ strain**2
    return float(twice) / 2


def _wire_kinetic(wire: WireState) -> float:
    """The fourth speed of a wire's point is that at which rope runs through it, which moves half of each neighbour."""
    points, elements = wire.live, wire.fixings["element"]
    velocities, flows = points["vel"][:, :3], points["vel"][:, 3]
    lengths = points["length"][:-1]
    flowing = wire.summary["line_density"][0] * (np.append(lengths, 0.0) + np.append(0.0, lengths)) / 2
    sheaves = elements[elements["kind"] == SHEAVE]
    twice = points["mass"] @ (velocities**2).sum(axis=1) + 2 * (velocities * points["drift"]).sum() + flowing @ flows**2
    return float(twice + sheaves["inertia"] @ (sheaves["rim_speed"] / sheaves["radius"]) ** 2) / 2


def _wire_elastic(wire: WireState) -> float:
    """A slack segment holds no energy, and neither does the arc on a sheave, which does not stretch."""
    points = wire.live
    straight = (points["arc"][:-1] == 0) & (points["length"][:-1] > 0)
    segments, spans = points[:-1][straight], np.linalg.norm(np.diff(points["x"], axis=0), axis=1)[straight]
    stretch = (spans + segments["kink"] - segments["length"]).clip(0)
    return float((segments["stiffness"][:, 3] / segments["length"]) @ stretch**2) / 2

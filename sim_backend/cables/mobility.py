"""The ways in which bodies can give way to a cable: their trees' joints, and what the drives add to their inertia."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.cables.records import BODY, FREEDOM, GEAR, Table
from sim_backend.kinematics.forest import Branch
from sim_backend.model.pose import UNIT_VECTORS, Vec3, matrix_rotation, rotate, scale
from sim_backend.model.state import Push
from sim_backend.physics import World

_MARGIN = 0.9
"""The share of its inertia that a body is credited with."""
_STIFF_SPRING = 0.09
"""The share of spring × step² that a drive is stable with as its inertia, whatever its damper."""
_GEARED = 100.0
"""The inertia that holds a gear, in kg or kg·m², for each kilogram of the model."""


def body_table(world: World) -> Table:
    model = world.model
    bodies = np.zeros(len(model.bodies) + 1, BODY)
    bodies["holding"], bodies["rot"][:, 0] = -1, 1.0
    for row, body in zip(bodies, model.bodies, strict=False):
        moments, axes = np.linalg.eigh(body.inertia)
        row["principal"] = matrix_rotation(axes * np.linalg.det(axes))
        # A body that gives more than expected is unstable, and one that is damped needs a wider margin.
        rates = body.linear_damping, body.angular_damping
        linear, angular = (_MARGIN * (1 + math.exp(-rate * world.timestep)) / 2 for rate in rates)
        row["mass"], row["moments"] = linear * max(body.mass, 1e-12), angular * np.maximum(moments, 1e-15)
        row["centre"] = body.center
    return bodies


class Mobility:
    """Closed loops are left open here. Like contact between bodies, they make a body heavier than it seems."""

    def __init__(self, world: World, bodies: Table) -> None:
        self.forest = forest = world.forest
        self._world, self._bodies, model = world, bodies, world.model
        self._rows: list[tuple[int, int, bool, int, int, Vec3, Vec3]] = []
        self._keys: dict[object, int] = {}
        self._of_axis: dict[str, int] = {}
        bodies["freedom"] = -1
        bodies["root"] = [*(model.body_index[forest.root_of[body.path]] for body in model.bodies), len(model.bodies)]
        for index, body in enumerate(model.bodies):
            if body.dynamical and body.path not in forest.branch_to:
                for slides in (True, False):
                    for axis in UNIT_VECTORS:  # In the ground's frame, so that a steady force stays so as it spins.
                        self._add((body.path, slides, axis), index, len(model.bodies), index, slides, axis, body.center)
        for branch in forest.branch_to.values():
            self._add_joint(branch)
        self.freedoms = np.zeros(len(self._rows), FREEDOM)
        for name, column in zip(
            ("frame", "holder", "slides", "parent", "root", "axis", "pivot"),
            zip(*self._rows, strict=True),
            strict=False,
        ):
            self.freedoms[name] = column
        inertia, roots = _GEARED * sum(body.mass for body in model.bodies), self.freedoms["root"]
        ends = [(self._of_axis.get(gear.up, -1), self._of_axis.get(gear.down, -1), gear.ratio) for gear in model.gears]
        rows = [
            (up, down, ratio, inertia) for up, down, ratio in ends if min(up, down) >= 0 and roots[up] == roots[down]
        ]
        self.gears = np.array(rows, GEAR)
        self._drives, self._excesses = self.freedoms["drive"], self.freedoms["excess"]
        self._efforts, self._limits = self.freedoms["effort"], self.freedoms["flim"]
        self._pushes: dict[str, Push] | None = None

    def _add(self, key: object, body: int, frame: int, holder: int, slides: bool, axis: Vec3, pivot: Vec3) -> None:
        self._keys[key] = len(self._rows)
        row = self._bodies[body]
        self._rows.append((frame, holder, slides, row["freedom"], row["root"], axis, pivot))
        row["freedom"] = len(self._rows) - 1

    def _add_joint(self, branch: Branch) -> None:
        model, joint = self._world.model, branch.joint
        child, sock, plug = model.body_index[branch.child], model.connector[joint.sock], model.connector[joint.plug]
        self._bodies["freedom"][child] = self._bodies["freedom"][model.body_index[branch.parent]]
        turning = [axis for axis in joint.axes if axis.turns]
        for path, axis in zip(joint.axis_paths, joint.axes, strict=True):
            # The second of two hinges turns with the plug. Three span every direction, so the socket's will do.
            end = plug if len(turning) == 2 and axis is turning[1] else sock
            direction = scale(rotate(end.pose.rot, UNIT_VECTORS[axis.index % 3]), -1.0 if branch.reversed else 1.0)
            frame, holder = model.body_index[end.body], model.body_index[plug.body]
            self._add(path, child, frame, holder, not axis.turns, direction, plug.pose.trn)
            self._of_axis[path] = len(self._rows) - 1

    def carry_on(self, earlier: Mobility) -> None:
        """Take over the running means of the freedoms that the two share."""
        shared = [key for key in self._keys if key in earlier._keys]
        new, old = ([mobility._keys[key] for key in shared] for mobility in (self, earlier))
        for name in ("mean", "mean_effort", "mean_imbalance"):
            self.freedoms[name][new] = earlier.freedoms[name][old]

    def update(self, timestep: float) -> None:
        """Take in the drives and the pushes of the step that the world has just taken."""
        self._weigh_drives(timestep)
        model, pushes = self._world.model, self._world.state.pushes
        if pushes != self._pushes:
            self._pushes, known = dict(pushes), self._bodies["push"]
            known[:-1] = np.outer([body.mass for body in model.bodies], (*model.gravity, 0, 0, 0))
            for path, push in pushes.items():
                known[model.body_index[path]] += (*push.force, *push.torque)

    def _weigh_drives(self, timestep: float) -> None:
        """Over a step, a damper acts as an inertia of damping × step. Half of that is counted, to be stable."""
        axes = self._world.state.axes
        for path, freedom in self._of_axis.items():
            axis = axes[path]
            self._efforts[freedom], self._limits[freedom] = axis.effort, axis.flim
            law = axis.spring * (axis.targetpos - axis.pos) + axis.damper * (axis.targetvel - axis.vel)
            saturated = abs(axis.effort) >= 0.99 * axis.flim and law * axis.effort > axis.effort**2
            self._excesses[freedom] = law - axis.effort if saturated else 0.0
            # The spring acts from where the step starts, which takes away from the damper.
            damping = max(axis.damper - axis.spring * timestep / 2, 2 * _STIFF_SPRING * axis.spring * timestep)
            self._drives[freedom] = damping * timestep / 2

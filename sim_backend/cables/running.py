"""The cables of a running simulation, and what a user can do to them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from sim_backend.cables.grasping import Grasp
from sim_backend.cables.obstacles import Obstacles, sunk
from sim_backend.cables.solver import Solver, StepError
from sim_backend.cables.strand import Strand
from sim_backend.model.cables import Anchor, Cable, CableFrame, CableMaterial, Fixing, GripFrame
from sim_backend.model.names import full_name
from sim_backend.model.pose import Pose
from sim_backend.model.scene import STANDARD_GRAVITY, Model
from sim_backend.model.source import NOWHERE, LinkworkError, Problem
from sim_backend.physics import World

_CLEARANCE = 4.0
"""How far from an anchor, in radii, a cable still passes through the body that it is fixed to."""
_PULL_SAG = 0.02
"""How far a pull's spring stretches under the weight of the cable and its loads."""


class Cables:
    """If there are `strands`, call `before_step` before each step of the world, and `after_part` after each part."""

    _announced = False

    def __init__(self, world: World, announce: Callable[[str], None]) -> None:
        self.strands: dict[str, Strand] = {}
        self.grasps: dict[str, Grasp] = {}
        self.materials: dict[str, CableMaterial] = {}
        """As they are now, which signals may have made different from the model's."""
        self._world, self._announce, self._model = world, announce, Model()
        self._solver: Solver | None = None
        self._obstacles: Obstacles | None = None
        self.failure: Problem | None = None

    @property
    def touchable(self) -> list[str]:
        """The names that `Touches.touched` counts in: the bodies, the ground and the cables."""
        return [*self._model.body, "ground", *self.strands]

    @property
    def timestep(self) -> float:
        return self._world.timestep

    @property
    def solver(self) -> Solver:
        assert self._solver, "there are no cables"
        return self._solver

    def adopt(self) -> None:
        """Go over to the world's present model. A cable that is laid as it was keeps its state."""
        old, model = self._model, self._world.model
        written = {it.path: replace(it, origin=NOWHERE) for it in old.cable_materials}
        self.materials = {
            it.path: self.materials[it.path] if written.get(it.path) == replace(it, origin=NOWHERE) else it
            for it in model.cable_materials
        }
        self._model, earlier, self.strands = model, {} if self.failure else self.strands, {}
        self.failure = None
        if not model.cables:
            self._solver, self.grasps, self._world.loads = None, {}, {}
            return
        self._obstacles = Obstacles(model, self._obstacles)
        start, fresh = {body.path: body.pose for body in model.bodies}, []
        for cable in model.cables:
            strand = earlier.get(cable.path)
            if strand and _laid_alike(strand.cable, cable):
                self._carry_over(strand, cable)
            else:
                strand = Strand(cable, start)
                strand.clearances = [self._clearance(strand, anchor, start[anchor.body]) for anchor in strand.anchors]
                fresh.append(strand)
            self.strands[cable.path] = strand
            strand.furnish(self.materials, self._world.timestep)
        if any(self._world.motion(it.body).pose != start[it.body] for strand in fresh for it in strand.anchors):
            laying = Solver(self._world, fresh, self._obstacles)
            laying.put_bodies(np.array([(*pose.trn, *pose.rot) for pose in (*start.values(), Pose())]))
            self._guarded(laying.follow, 1e-6)
        self._gather(old, {strand.cable.path for strand in fresh})

    def _carry_over(self, strand: Strand, cable: Cable) -> None:
        # By place and connector, since a lock may have rolled since it was laid.
        dropped = {(it.at, it.connector) for it in set(strand.cable.route.anchors) - set(cable.route.anchors)}
        kept = [
            i
            for i, it in enumerate(strand.anchors)
            if it.body in self._model.body and (it.at, it.connector) not in dropped
        ]
        strand.cable, strand.fixings = cable, strand.fixings[[0, *(i + 1 for i in kept)]]
        strand.anchors, strand.clearances = [strand.anchors[i] for i in kept], [strand.clearances[i] for i in kept]

    def _gather(self, old: Model, fresh: set[str]) -> None:
        """Make the solver anew, with the bodies' and the grippers' state carried over from the one for `old`."""
        assert self._obstacles
        model, strands, earlier = self._model, list(self.strands.values()), self._solver
        solver = self._solver = Solver(self._world, strands, self._obstacles, len(model.grippers))
        holds = {path: grasp.hold for path, grasp in self.grasps.items()}
        self.grasps = {}
        for gripper, fixing in zip(model.grippers, solver.grips, strict=True):
            grasp = self.grasps[gripper.path] = Grasp(gripper, self._world, solver, fixing, strands)
            if (hold := holds.get(gripper.path)) and hold.cable in self.strands.keys() - fresh:
                grasp.resume(hold)
        shared = [path for path in model.body if path in old.body]
        self._world.loads = {path: load for path, load in self._world.loads.items() if path in shared}
        if earlier:
            new_rows, old_rows = ([it.body_index[path] for path in shared] for it in (model, old))
            solver.mobility.carry_on(earlier.mobility)
            for name in ("wrench", "mean", "drift", "borne"):
                solver.bodies[name][new_rows] = earlier.bodies[name][old_rows]
            if not fresh:  # An edit may have moved what the cables are fixed to.
                solver.poses[new_rows] = earlier.poses[old_rows]
                solver.put_bodies(solver.poses)
                self._guarded(solver.follow, 1e-6)

    def _clearance(self, strand: Strand, anchor: Anchor, body: Pose) -> tuple[float, float]:
        """Return the stretch round an anchor that lies in or beside its body, and so must not be pushed out of it."""
        cable = strand.cable
        radii = np.array([min(it.width, it.height) / 2 for _, it in (*cable.makeup, cable.makeup[-1])])
        margin = _CLEARANCE * float(np.interp(anchor.at, cable.places, radii))
        inside = sunk(self._model, self._model.body[anchor.body], body, strand.points["x"], 0.9 * radii)
        clear, buried = cable.places[~inside], cable.places[inside]
        before = clear[clear < anchor.at - margin].max(initial=-math.inf)
        after = clear[clear > anchor.at + margin].min(initial=math.inf)
        buried = buried[(before < buried) & (buried < after)]
        return buried.min(initial=anchor.at) - margin, buried.max(initial=anchor.at) + margin

    def before_step(self) -> None:
        if self.failure:
            raise LinkworkError(self.failure)
        if not Cables._announced:
            Cables._announced = True
            self._announce("Preparing the cable solver. The first time, it has to be compiled.")
        self._guarded(self.solver.catch_up)

    def after_part(self, seconds: float, part: int) -> None:
        """Cables keep pace with a divided step. A force that was held over all of it would make their loads bounce."""
        self._guarded(self.solver.step, seconds, part)
        for grasp in self.grasps.values():
            grasp.step()

    def _guarded(self, work: Callable[..., None], *arguments: float) -> None:
        """Do what may step the cables. If that fails they stay as they were, and the next step says why."""
        if self.failure:
            return
        try:
            work(*arguments)
        except StepError as error:
            cable = max(self.strands.values(), key=lambda it: np.abs(it.points["vel"]).max()).cable
            message = (
                f'The state of "{cable.path}" {error}, so the run stopped. Look for an extreme force or stiffness, or '
                "a cable that starts inside something, or try a shorter time step; then reset."
            )
            self.failure = Problem.at(cable.origin.span, message)

    def strand(self, name: str) -> Strand:
        """Return a cable by its path or a tail of it, having followed any body that was placed far off."""
        strand = self.strands.get(name) or self.strands[full_name(name, self.strands, "cable")]
        self._guarded(self.solver.catch_up)
        return strand

    def frames(self, *, running: bool) -> tuple[CableFrame, ...]:
        if self.strands and not running:
            self._guarded(self.solver.catch_up, 0.0)
        return tuple(strand.frame() for strand in self.strands.values())

    def grip(self, path: str) -> GripFrame:
        return self.grasps[path].frame() if path in self.grasps else GripFrame()

    def set_material(self, material: CableMaterial) -> None:
        self.materials[material.path] = material
        for strand in self.strands.values():
            strand.furnish(self.materials, self._world.timestep)

    def rebind(self, name: str) -> None:
        strand = self.strand(name)
        strand.rebind({anchor.body: self._world.motion(anchor.body).pose for anchor in strand.anchors})

    def clamp(self, name: str, at: float, connector: str, joint: Fixing = "ball") -> None:
        """Tie a connector's body to a place on a cable, as both lie."""
        strand, model = self.strand(name), self._model
        found = model.connector[full_name(connector, model.connector, "connector")]
        at, body = _on(strand.cable, at), self._world.motion(found.body).pose
        anchor = Anchor(at, found.path, found.body, body.inverse() @ strand.pose_at(at), joint)
        strand.add_anchor(anchor)
        strand.clearances.append(self._clearance(strand, anchor, body))
        strand.furnish(self.materials, self._world.timestep)
        self._gather(model, set())

    def pull(self, name: str, at: float, target: Sequence[float] | None, stiffness: float | None = None) -> None:
        """Pull a place on a cable towards a point, on a damped spring. Without a `target`, let go."""
        strand, model = self.strand(name), self._model
        fixing = strand.fixings[0]
        if target is None:
            fixing["on"] = 0
            return
        if len(target) != 3 or not all(abs(value) < 1e6 for value in target):
            raise LinkworkError("A cable is pulled towards a point: three finite numbers.")
        if stiffness is None:
            roots = self._world.forest.root_of
            loose = {roots[it.body] for it in strand.anchors if model.body[roots[it.body]].dynamical}
            mass = strand.points["mass"].sum() + sum(body.mass for body in model.bodies if roots[body.path] in loose)
            stiffness = mass * STANDARD_GRAVITY / _PULL_SAG
        if not 0 < stiffness < 1e15:
            raise LinkworkError("The stiffness of a pull must be a positive number.")
        strand.place(fixing, _on(strand.cable, at))
        fixing["on"], fixing["trn"], fixing["stiffness"] = 1, target, stiffness


def _laid_alike(old: Cable, new: Cable) -> bool:
    lays = [(it.rebind, it.route.points, it.route.frames, it.route.lengths) for it in (old, new)]
    return lays[0] == lays[1] and set(new.route.anchors) <= set(old.route.anchors)


def _on(cable: Cable, at: float) -> float:
    if not 0 <= at <= cable.rest_length * (1 + 1e-4):
        raise LinkworkError(f'"{cable.path}" is {cable.rest_length:.6g} m long, so it has no place at {at:.6g} m.')
    return min(at, cable.rest_length)

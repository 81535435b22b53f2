"""A model in motion. `state` is plain data; what pybullet moves is read back into it only when asked for."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Collection, Iterable

import numpy as np

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.relative import gap, nearest_positions, nearest_speeds
from sim_backend.model.joints import Joint
from sim_backend.model.pose import IDENTITY, ZERO, FloatArray, Pose, Vec3, add, scale
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import AxisState, Motion, Push, State
from sim_backend.physics.couplings import joint_motion, slackness
from sim_backend.physics.engine import Engine, Site, pybullet
from sim_backend.physics.island import Island
from sim_backend.physics.lumps import principal_axes
from sim_backend.physics.pace import Pace
from sim_backend.physics.reactions import spin_momentum
from sim_backend.physics.restitution import HARD_SLIDE, HARD_TURN
from sim_backend.physics.scenery import GROUND, coasted
from sim_backend.physics.stage import Stage

_TAUT, _SLACK = 0.45, 0.65
"""A distance or cone joint is built below the first slackness, and taken out again above the second."""
_REVIEW_EVERY = 4
"""Steps between looks at what has begun or ceased to turn fast."""
_RUNAWAY = 1e8
"""A speed or a distance past this has left the range in which pybullet computes."""


class World:
    def __init__(self, timestep: float) -> None:
        self.timestep = timestep
        self.model = Model()
        self.state = State()
        self.forest = Forest(self.model, ())
        self.measuring = False
        """Whether every step must be ready for `reaction`, and not only one that asks to be."""
        self.loads: dict[str, Push] = {}
        """What cables exert on bodies in the coming step, besides the pushes of `state`."""
        self.pulls: dict[str, Push] = {}
        """What the mouse exerts, likewise."""
        self.writes = 0
        """Counts the times that bodies were placed by hand."""
        self._engine = Engine(timestep)
        self._stage = Stage(self._engine)
        self._pace = Pace(timestep)
        self._steps = self._whole_steps = 0
        """The engine's, and the caller's."""
        self._slack: set[str] = set()
        self._pushed: dict[str, Push] = {}
        self.load(self.model, self.state)

    def close(self) -> None:
        self._engine.close()

    def load(self, model: Model, state: State, moved: Collection[str] = ()) -> None:
        """Change to another model. Bodies that it shares with the present one carry on, unless they are `moved`.

        `state` is taken over, and must hold the same `AxisState` objects for those that carry on.
        """
        stale = self._islands_moved_by(moved)
        before = self.model, copy.copy(self.state)
        self._adopt(model, state)
        try:
            self._build(stale)
        except LinkworkError:
            self._adopt(*before)
            raise
        for path in moved:
            if path in self._stage.scenery:
                self._stage.scenery[path].write(self.state.bodies[path])
        self._engine.setGravity(*model.gravity)
        slowest_bounce = 2 * max(HARD_SLIDE, math.hypot(*model.gravity) * self.timestep)
        self._engine.setPhysicsEngineParameter(restitutionVelocityThreshold=slowest_bounce)

    def _adopt(self, model: Model, state: State) -> None:
        self.model = model
        for field in State.__struct_fields__:
            setattr(self.state, field, getattr(state, field))

    def _build(self, stale: Collection[Island] = ()) -> None:
        model, state = self.model, self.state
        forest = Forest(model, state.loose)
        tethers = [joint for joint in forest.loops if not joint.places]
        slack = {
            j.path for j in tethers if slackness(j, joint_motion(model, j, state.bodies).pose) > (_TAUT + _SLACK) / 2
        }
        self._stage.build(forest, state, slack, stale)
        for island in self._stage.islands:
            if island.bodies_read < 0:  # It was just made from the state.
                island.bodies_read = island.axes_read = self._steps
        self._engine.expect_loops(bool(forest.loops))
        self.forest, self._tethers, self._slack = forest, tethers, slack
        self._breakable = [
            joint
            for joint in model.joints
            if min(joint.break_force, joint.break_torque) < math.inf and joint.path not in state.loose
        ]
        self._damped = [
            body for body in model.bodies if body.dynamical and (body.linear_damping or body.angular_damping)
        ]
        self._jointed = [island for island in self._stage.islands if island.plan.branches or island.plan.closers]
        branches = [(b, island) for island in self._jointed for b in (*island.plan.branches, *island.plan.closers)]
        self._island_of_joint = {branch.joint.path: island for branch, island in branches}
        for joint in model.joints:
            if joint.path not in self._island_of_joint:
                for path in joint.axis_paths:
                    state.axes[path].effort = 0.0
        self._survey()

    def _survey(self) -> None:
        """List what needs attention at every step."""
        self._review_due = True
        self._busy = [island for island in self._jointed if island.busy]
        fixed = ((path, self.state.bodies[path]) for path in self._stage.scenery if path != GROUND)
        self._coasting = {
            path: [m for island in self._jointed for m in island.multibodies if m.layout.root.path == path]
            for path, motion in fixed
            if any(motion.vel) or any(motion.angvel)
        }

    def step(self, *, measure: bool = False, after_part: Callable[[float, int], None] | None = None) -> list[Joint]:
        """Advance by one step, and return the joints that broke. With `measure`, `reaction` can be asked after it.

        `after_part` is called after each part of the step, with the part's length and its number from 0.
        """
        if self._review_due or not self._whole_steps % _REVIEW_EVERY:
            self._review()
        self._whole_steps += 1
        broken = []
        for part in range(parts := self._pace.substeps):
            broken += self._substep(measure=measure and part == parts - 1)
            if after_part:
                after_part(self._engine.timestep, part)
        self._stage.restitution.after_step()
        return broken

    def _review(self) -> None:
        fastest, before = max((island.review() for island in self._jointed), default=0.0), self._pace.substeps
        for_impact = self._stage.darts.steps_needed(self.timestep, (_REVIEW_EVERY + 1) * self.timestep, self.motion)
        if self._pace.review(fastest, self._whole_steps * self.timestep, for_impact):
            self._engine.set_timestep(self.timestep / self._pace.substeps)
            for island in self._jointed:
                island.change_step(before / self._pace.substeps)
        if self._review_due or not self._whole_steps % (2 * _REVIEW_EVERY):
            self._stage.tumbling.review()
        self._busy = [island for island in self._jointed if island.busy]
        self._review_due = False

    def _substep(self, *, measure: bool) -> list[Joint]:
        if self.state.pushes or self.loads or self.pulls or self._damped or self._pushed:
            self._push()
        for path, multibodies in self._coasting.items():
            self._stage.scenery[path].write(self.state.bodies[path])
            for multibody in multibodies:
                multibody.write_base(self.state.bodies[path])
        if self._stage.friction.busy:
            self._stage.friction.before_step(self._site_motion, self._stage.fixed_sites)
        if measure or self.measuring or self._breakable:
            for island in self._jointed:
                island.remember()
        for island in self._busy:
            island.before_step(self._stage.restitution)
        if self._stage.tumbling.active:
            self._stage.tumbling.before_step()

        self._engine.step()
        self._steps += 1

        for path in self._coasting:
            self.state.bodies[path] = coasted(self.state.bodies[path], self._engine.timestep)
        stale = [island for island in self._busy if island.after_step()]
        for island in self._busy:
            if island.fully_driven:
                island.axes_read = self._steps
        broken = [joint for joint in self._breakable if self._overloaded(joint)]
        if stale or broken or (self._tethers and any(self._tether_changed(joint) for joint in self._tethers)):
            self.read_all()
            self.state.broken.update(joint.path for joint in broken)
            self.state.loose.update(joint.path for joint in broken)
            self._build(stale)
        return broken

    def _push(self) -> None:
        self._pushed = self.loads | self.state.pushes
        for path in self.loads.keys() & self.state.pushes.keys():
            load, push = self.loads[path], self.state.pushes[path]
            self._pushed[path] = Push(add(load.force, push.force), add(load.torque, push.torque))
        for path, pull in self.pulls.items():
            push = self._pushed.get(path, Push())
            self._pushed[path] = Push(add(pull.force, push.force), add(pull.torque, push.torque))
        for body in self._damped:
            moments, rot = principal_axes(body.inertia)
            inertial = self.motion(body.path).carrying(Pose(body.center, rot))
            linear, angular = (
                math.expm1(-rate * self._engine.timestep) / self._engine.timestep
                for rate in (body.linear_damping, body.angular_damping)
            )
            push = self._pushed.get(body.path, Push())
            force = add(push.force, scale(inertial.vel, linear * body.mass))
            self._pushed[body.path] = Push(force, add(push.torque, scale(spin_momentum(moments, inertial), angular)))
        for path, push in self._pushed.items():
            if island := self._stage.island_of.get(path):
                centre = self.motion(path).pose.apply(self.model.body[path].center)
                self._engine.applyExternalForce(*island.site_of[path], push.force, centre, pybullet.WORLD_FRAME)
                self._engine.applyExternalTorque(*island.site_of[path], push.torque, pybullet.WORLD_FRAME)
                part = island.part_of[path]  # It weighs nothing only if it is held by a fixed body.
                slide = math.hypot(*push.force) / (part.mass or math.inf) / HARD_SLIDE
                turn = math.hypot(*push.torque) / (min(part.moments) or math.inf) / HARD_TURN
                for multibody in island.multibodies if max(slide, turn) * self.timestep > 1 else ():
                    self._stage.restitution.mute(multibody)

    def _overloaded(self, joint: Joint) -> bool:
        force, torque = self.reaction(joint)
        return math.hypot(*force) > joint.break_force or math.hypot(*torque) > joint.break_torque

    def _tether_changed(self, joint: Joint) -> bool:
        measure = slackness(joint, self._joint_motion(joint).pose)
        return measure < _TAUT if joint.path in self._slack else measure > _SLACK

    def _site_motion(self, site: Site) -> Motion:
        owner = self._stage.owners[site]
        return Motion(IDENTITY) if owner == GROUND else self.motion(owner)

    def motion(self, body: str) -> Motion:
        island = self._stage.island_of.get(body)
        if island and island.bodies_read != self._steps:
            island.read_bodies()
            island.bodies_read = self._steps
        return self.state.bodies[body]

    def axis(self, path: str) -> AxisState:
        joint = self.model.joint_of_axis[path]
        island = self._island_of_joint.get(joint.path)
        if not island:
            self._measure_loose(joint)
        elif island.axes_read != self._steps:
            island.read_axes()
            island.axes_read = self._steps
        return self.state.axes[path]

    def _measure_loose(self, joint: Joint) -> None:
        axes, plug = [self.state.axes[path] for path in joint.axis_paths], self._joint_motion(joint)
        if math.isfinite(sum(plug.pose.rot) + sum(plug.vel) + sum(plug.angvel)):
            positions = nearest_positions(joint, plug.pose, [axis.pos for axis in axes])
            for axis, pos, vel in zip(axes, positions, nearest_speeds(joint, positions, plug), strict=True):
                axis.pos, axis.vel = pos, vel

    def _joint_motion(self, joint: Joint) -> Motion:
        return joint_motion(self.model, joint, {end: self.motion(end) for end in self.model.ends(joint)})

    def read_all(self) -> State:
        """Bring the whole of `state` up to date, and return it."""
        for body in self.model.bodies:
            self.motion(body.path)
        for path in self.model.axis:
            self.axis(path)
        return self.state

    def poses(self) -> FloatArray:
        """Return `x y z w x y z` of every body, shape (bodies, 7)."""
        poses = np.empty((len(self.model.bodies), 7))
        poses[self._stage.rows] = self._stage.moving_poses()
        for path in self._stage.scenery:
            if path != GROUND:
                pose = self.state.bodies[path].pose
                poses[self.model.body_index[path]] = (*pose.trn, *pose.rot)
        return poses

    def contacts(self) -> FloatArray:
        """Return the point and the normal force of each contact that bore load in the last step, shape (n, 6)."""
        points = self._engine.getContactPoints()
        return np.array([(*point[6], *scale(point[7], point[9])) for point in points if point[9] > 0]).reshape(-1, 6)

    def overlapping(self, depth: float) -> set[str]:
        """Return the bodies that reach deeper than that into something with which they collide, as they lie now."""
        self._engine.performCollisionDetection()
        points = (point for point in self._engine.getContactPoints() if point[8] < -depth)
        sites = (site for point in points for site in ((point[1], point[3]), (point[2], point[4])))
        return {self._stage.owners.get(site, GROUND) for site in sites} - {GROUND}

    def gap(self, joint: Joint) -> float:
        """Return the distance between the plug and where the joint would have it."""
        child = self.forest.branch_to
        if any(end in child and child[end].joint is joint for end in self.model.ends(joint)):
            return 0.0
        return gap(joint, self._joint_motion(joint).pose)[0]

    def reaction(self, joint: Joint) -> tuple[Vec3, Vec3]:
        """Return the socket's force and torque on the plug in the last step, in world axes, about the plug."""
        island = self._island_of_joint.get(joint.path)
        return island.reaction(joint, self.model.gravity, self._pushed) if island else (ZERO, ZERO)

    def runaway(self) -> str | None:
        """Return the body whose state is furthest from being finite, if any has stopped being so."""

        def size(path: str) -> float:
            motion = self.motion(path)
            total = math.hypot(*motion.pose.trn, *motion.pose.rot, *motion.vel, *motion.angvel)
            return math.inf if math.isnan(total) else total

        suspects = [b.path for island in self._stage.islands if not island.within(_RUNAWAY) for b in island.plan.bodies]
        return max(suspects, key=size, default=None)

    def write(self, bodies: Iterable[str]) -> None:
        """Make pybullet follow `state` after the motion of these bodies, or of their joints, was changed there."""
        bodies = list(bodies)
        self.writes += 1
        for path in bodies:
            if path in self._stage.scenery:
                self._stage.scenery[path].write(self.state.bodies[path])
        if stale := [island for island in self._islands_moved_by(bodies) if not island.write()]:
            self._build(stale)
        self._survey()

    def _islands_moved_by(self, bodies: Collection[str]) -> list[Island]:
        moved = set(bodies)
        direct = {self._stage.island_of.get(path) for path in moved}
        return [
            island
            for island in self._stage.islands
            if island in direct or any(multibody.layout.root.path in moved for multibody in island.multibodies)
        ]

    def retune(self, axis: str) -> None:
        """Take note that an axis's spring or damper was changed in `state`."""
        island = self._island_of_joint.get(self.model.joint_of_axis[axis].path)
        if island and not island.retune():
            self.read_all()
            self._build([island])
        self._survey()

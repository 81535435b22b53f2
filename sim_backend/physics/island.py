"""A set of bodies that joints and gears tie together, as it exists in pybullet."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from sim_backend.model.joints import Gear, Joint
from sim_backend.model.pose import ZERO, Vec3, rotate, scale, vec3
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Surface
from sim_backend.model.state import Motion, Push, State
from sim_backend.physics.colliders import ShapeStore
from sim_backend.physics.couplings import coupling_of, needs_gimbal
from sim_backend.physics.drives import Drives
from sim_backend.physics.engine import Engine, Site, pybullet
from sim_backend.physics.fingers import Fingers
from sim_backend.physics.layout import Layout
from sim_backend.physics.losses import Losses
from sim_backend.physics.lumps import Part
from sim_backend.physics.multibody import Multibody
from sim_backend.physics.plans import Plan
from sim_backend.physics.reactions import Load, balancing, contact_loads, inertial_load
from sim_backend.physics.restitution import Restitution
from sim_backend.physics.whirl import Whirl

_GEAR_CORRECTION = 0.5
_OPENING = 3e-4
"""A loop that is this many metres apart shows the solver to have stopped too soon."""
_THOROUGH_SECONDS = 0.03
_SLOW = 1e-3
"""In radians a step. Slower than this, pybullet's own centrifugal forces are good enough."""


class Island:
    def __init__(
        self, engine: Engine, shapes: ShapeStore, model: Model, plan: Plan, layouts: list[Layout], state: State
    ) -> None:
        self.plan = plan
        self.multibodies = [Multibody(engine, shapes, layout) for layout in layouts]
        self._engine, self._model, self._state = engine, model, state
        parts = [((multibody.id, index), part) for multibody in self.multibodies for index, part in multibody.parts]
        self.site_of = {body: site for site, part in parts for body in part.members}
        self.part_of = {body: part for _, part in parts for body in part.members}
        """The mass that moves with each body, which is more than its own where fixed joints have been merged."""
        self._welds = [
            (engine.add_constraint(site, self.site_of[part.body], pybullet.JOINT_FIXED), site, self.site_of[part.body])
            for site, part in parts
            if part.twin
        ]
        self._couplings = [(m, coupling) for m in self.multibodies for coupling in m.layout.couplings]
        self._axis_site = {
            e.axis: (m.id, e.link) for m, coupling in self._couplings for e in coupling.elements if e.axis
        }
        self._drifting: list[Gear] = []
        self._gears = [self._add_gear(gear) for gear in plan.gears]
        for multibody in self.multibodies:
            multibody.write_base(state.bodies[multibody.layout.root.path])
            multibody.write_joints()
        self._drives = [
            Drives(engine, model, multibody, state) for multibody in self.multibodies if multibody.layout.links
        ]
        self._find_active()
        self._losses = Losses(engine, [(site, model.axis[path]) for path, site in self._axis_site.items()])
        self._fingers = Fingers(engine, model, plan.gears, self.multibodies)
        self._freedoms = sum(3 if e.kind == "ball" else 1 for _, coupling in self._couplings for e in coupling.elements)
        self._floats = any(multibody.layout.base.part for multibody in self.multibodies)
        self._whirls: list[Whirl] = []
        self._whirling = False
        self._remembered: dict[Site, Motion] = {}
        self.axes_read = self.bodies_read = -1
        """The step at which the state was last brought up to date."""

    def _add_gear(self, gear: Gear) -> int:
        down, up = self._axis_site[gear.down], self._axis_site[gear.up]
        corrected = gear.positional and down[0] == up[0]  # Across multibodies, pybullet reads the wrong joint.
        if gear.positional and not corrected:
            self._drifting.append(gear)
        settings = {"relativePositionTarget": gear.offset, "erp": _GEAR_CORRECTION} if corrected else {"erp": 0.0}
        return self._engine.add_constraint(down, up, pybullet.JOINT_GEAR, gearRatio=-gear.ratio, **settings)

    @property
    def busy(self) -> bool:
        """Whether it has work to do at every step."""
        return bool(self._active or self._drifting or self._losses or self._fingers or self._whirling)

    def colliders(self) -> Iterator[tuple[str, Site, Surface]]:
        """Yield each collider with each body that has a share in it."""
        for multibody in self.multibodies:
            for index, link in enumerate((multibody.layout.base, *multibody.layout.links), -1):
                if link.collider:
                    yield from ((owner, (multibody.id, index), link.collider.surface) for owner in link.owners)

    def boxy_sites(self) -> Iterator[Site]:
        """Yield the colliders that are all boxes, and free to rock."""
        for multibody in (it for it in self.multibodies if it.layout.base.part):
            links = enumerate((multibody.layout.base, *multibody.layout.links), -1)
            yield from ((multibody.id, index) for index, link in links if link.collider and link.collider.boxy)

    def review(self) -> float:
        """Settle what care it needs. Return the greatest speed that the step has to follow, in rad/s."""
        firm, looped = sum(drives.firm for drives in self._active), bool(self.plan.closers)
        if firm:
            swings = not (looped or self._floats) and self._freedoms > firm + len(self.plan.gears)
        else:
            swings = self._freedoms > (0 if self._floats else 1 + len(self.plan.gears))
        fastest = 0.0
        if swings or looped:
            jointed = (it for it in self.multibodies if any(link.element for link in it.layout.links))
            self._whirls = self._whirls or [Whirl(self._engine, multibody) for multibody in jointed]
            fastest = max((whirl.fastest() for whirl in self._whirls), default=0.0)
        self._whirling = swings and fastest * self._engine.timestep > _SLOW
        if not self._whirling:
            self._forget_whirl()
        if looped and self._widest_gap() > _OPENING:
            self._engine.be_thorough(_THOROUGH_SECONDS)
        return fastest

    def _widest_gap(self) -> float:
        poses = ((it, zip(it.parts, it.raw_poses(), strict=True)) for it in self.multibodies)
        centres = {(it.id, part[0]): pose[0] for it, pairs in poses for part, pose in pairs}
        return max(math.dist(centres[twin], centres[body]) for _, twin, body in self._welds)

    def change_step(self, ratio: float) -> None:
        for drives in self._drives:
            drives.change_step(ratio)
        self._forget_whirl()

    def _forget_whirl(self) -> None:
        for whirl in self._whirls:
            whirl.forget()

    def before_step(self, restitution: Restitution) -> None:
        self._losses.before_step()
        self._fingers.before_step()
        for drives in self._active:
            drives.before_step(restitution)
        if self._whirling:
            for whirl in self._whirls:
                whirl.before_step()

    def after_step(self) -> bool:
        """Return whether it must be built again."""
        for gear in self._drifting:
            up, down = (self._engine.getJointState(*self._axis_site[axis]) for axis in (gear.up, gear.down))
            self._engine.resetJointState(*self._axis_site[gear.down], gear.ratio * up[0] + gear.offset, down[1])
        singular = False
        for drives in self._active:
            singular |= drives.after_step()
        return singular

    def retune(self) -> bool:
        """Take note of changed gains. Return False if it must be built again for them."""
        if any(coupling.gimbal != needs_gimbal(coupling.joint, self._state) for _, coupling in self._couplings):
            return False
        for drives in self._drives:
            drives.retune()
        self._find_active()
        return True

    def _find_active(self) -> None:
        self._active = [drives for drives in self._drives if drives.active]
        couplings = [coupling for _, coupling in self._couplings]
        elements = [element for coupling in couplings for element in coupling.elements]
        simple = all(element.axis for element in elements) and not any(coupling.joint.ball for coupling in couplings)
        self.fully_driven = simple and len(elements) == sum(len(drives.active) for drives in self._active)
        """Whether `after_step` brings every axis up to date."""

    def write(self) -> bool:
        """Move everything to where the state has it. Return False if it must be built again to get there."""
        if any(coupling.gimbal or not coupling.joint.places for _, coupling in self._couplings):
            return False
        for _, coupling in self._couplings:
            present = coupling_of(self._model, coupling.joint, self._state)
            for element, new in zip(coupling.elements, present.elements, strict=True):
                element.pos, element.vel, element.rot, element.angvel = new.pos, new.vel, new.rot, new.angvel
        for multibody in self.multibodies:
            multibody.write_base(self._state.bodies[multibody.layout.root.path])
            multibody.write_joints()
        self._remembered = {}
        self._forget_whirl()
        return self.retune()

    def read_axes(self) -> None:
        for multibody in self.multibodies:
            multibody.read_axes(self._state)

    def read_bodies(self) -> None:
        for _, part, motion in self._part_motions():
            for body, pose in part.members.items():
                self._state.bodies[body] = motion.carrying(pose)

    def within(self, bound: float) -> bool:
        """Return whether every position and speed is a number smaller than `bound`."""
        return all(multibody.magnitude() < bound for multibody in self.multibodies)

    def remember(self) -> None:
        """Keep the present motion, so that `reaction` can be asked about the coming step."""
        self._remembered = {site: motion for site, _, motion in self._part_motions()}

    def reaction(self, joint: Joint, gravity: Vec3, pushes: Mapping[str, Push]) -> tuple[Vec3, Vec3]:
        """Return the socket's force and torque on the plug over the step since `remember`, about the plug."""
        found = [(multibody, coupling) for multibody, coupling in self._couplings if coupling.joint.path == joint.path]
        if not (found and self._remembered):
            return ZERO, ZERO
        multibody, coupling = found[0]
        beyond = multibody.layout.spans[joint.path]
        loads = list(contact_loads(self._engine, multibody.id, beyond))
        plug = self._model.connector[joint.plug]
        point = self._state.bodies[plug.body].pose.apply(plug.pose.trn)
        merged_beyond: set[str] = set()
        for child, branch in multibody.layout.merged.items():
            if branch.joint.path == joint.path or branch.parent in merged_beyond:
                merged_beyond.add(child)
        for site, part, after in self._part_motions():
            before = self._remembered[site]
            if plug.body in part.members:
                point = (before.pose @ part.members[plug.body]).apply(plug.pose.trn)
            whole = site[0] == multibody.id and site[1] in beyond
            if whole:
                loads.append(inertial_load(part, before, after, gravity, self._engine.timestep))
                loads += self._weld_loads(site)
            for body in (body for body in part.members if whole or body in merged_beyond):
                own = Part.of(self._model.body[body])
                frames = [motion.carrying(part.members[body] @ own.body_from_inertial) for motion in (before, after)]
                if not whole:
                    loads.append(inertial_load(own, frames[0], frames[1], gravity, self._engine.timestep))
                if push := pushes.get(body):
                    loads.append((frames[0].pose.trn, push.force, push.torque))
        force, torque = balancing(loads, point)
        return (scale(force, -1.0), scale(torque, -1.0)) if coupling.reversed else (force, torque)

    def _weld_loads(self, site: Site) -> Iterator[Load]:
        for weld, twin, body in self._welds:
            if site in (twin, body):
                exerted = self._engine.getConstraintState(weld)
                sign, frame = 1.0 if site == twin else -1.0, self._remembered[twin].pose
                yield frame.trn, scale(vec3(exerted[:3]), sign), scale(rotate(frame.rot, vec3(exerted[3:])), sign)

    def _part_motions(self) -> Iterator[tuple[Site, Part, Motion]]:
        for multibody in self.multibodies:
            for (index, part), motion in zip(multibody.parts, multibody.inertial_motions(), strict=True):
                yield (multibody.id, index), part, motion

    def remove(self) -> None:
        self._losses.remove()
        for drives in self._drives:
            drives.remove()
        for constraint in (*self._gears, *(weld[0] for weld in self._welds)):
            self._engine.removeConstraint(constraint)
        for multibody in self.multibodies:
            self._engine.removeBody(multibody.id)

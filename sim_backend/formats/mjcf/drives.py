"""MuJoCo's joints, actuators, fixed tendons and joint equalities, as axes with drives and as gears."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import mujoco
from msgspec.structs import replace

from sim_backend.formats.mjcf.compiling import CompiledModel, name_of
from sim_backend.model.joints import AXIS_NAMES, UNLIMITED, Axis, Gear

_JOINT, _TRANSMISSION = mujoco.mjtJoint, mujoco.mjtTrn
Weights = dict[int, float]
"""A length is the sum of these joints' positions, each times its weight."""


class DriveReader:
    """Works out the axes of every joint but the free ones, and the gears between them."""

    def __init__(self, source: CompiledModel, paths: Mapping[int, str]) -> None:
        self._source, self._m, self._paths = source, source.m, paths
        self.axes = {joint: self._passive(joint) for joint in paths}
        self.gears: list[Gear] = []
        self._ratios: dict[tuple[int, int], float] = {}
        """This holds how far the second joint of each geared pair moves for one unit of the first."""
        for index in range(self._m.neq):
            self._equality(index)
        for index in range(self._m.ntendon):
            self._tendon(index)
        self._actuated: set[int] = set()
        for index in range(len(self._m.actuator_trntype)):
            self._actuator(index)

    def _change(self, joint: int, **values: object) -> None:
        self.axes[joint] = tuple(replace(it, **values) for it in self.axes[joint])

    def _reference(self, joint: int) -> float:
        return float(self._m.qpos0[self._m.jnt_qposadr[joint]])

    def _passive(self, joint: int) -> tuple[Axis, ...]:
        m, dof, name = self._m, self._m.jnt_dofadr[joint], name_of(self._m.joint(joint), "joint")
        damping, friction, armature = (float(it[dof]) for it in (m.dof_damping, m.dof_frictionloss, m.dof_armature))
        axis = Axis("twist", cyclic=False, damping=damping, friction=friction, armature=armature)
        axis = replace(axis, passive_spring=max(float(m.jnt_stiffness[joint]), 0.0))
        if m.jnt_stiffness[joint] < 0:
            self._source.note("A negative stiffness is left out: {}.", [name], "joint")
        if m.dof_dampingpoly[dof].any() or m.jnt_stiffnesspoly[joint].any():
            self._source.note("Only the linear term of a stiffness or damping is kept: {}.", [name], "joint")
        if m.jnt_springyield[joint]:
            self._source.note("A joint's spring is elastic, and does not yield: {}.", [name], "joint")
        if m.jnt_type[joint] == _JOINT.mjJNT_BALL:
            self._source.note("A ball joint's range is left out: {}.", [name] * int(m.jnt_limited[joint]), "joint")
            return tuple(replace(axis, name=it) for it in AXIS_NAMES[3:])
        low, high = m.jnt_range[joint].tolist() if m.jnt_limited[joint] else UNLIMITED
        if not low <= (start := self._reference(joint)) <= high:
            self._source.note("A joint whose reference is out of range starts at its limit: {}.", [name], "joint")
        start = min(max(start, low), high)
        axis = replace(axis, range=(low, high), pos=start, targetpos=start, rest=start)
        if axis.passive_spring:
            axis = replace(axis, passive_rest=float(m.qpos_spring[m.jnt_qposadr[joint]]))
        return (replace(axis, name="z") if m.jnt_type[joint] == _JOINT.mjJNT_SLIDE else axis,)

    def _weights(self, tendon: int) -> Weights:
        """Return the joints of a fixed tendon. A spatial one has none."""
        m, weights = self._m, Weights()
        for wrap in range(m.tendon_adr[tendon], m.tendon_adr[tendon] + m.tendon_num[tendon]):
            if m.wrap_type[wrap] == mujoco.mjtWrap.mjWRAP_JOINT and m.wrap_prm[wrap]:
                weights[int(m.wrap_objid[wrap])] = weights.get(int(m.wrap_objid[wrap]), 0.0) + float(m.wrap_prm[wrap])
        return weights

    def _hold(self, weights: Weights, low: float, high: float, tag: str, name: str) -> bool:
        """Keep a length within bounds, by a joint's range or by a gear. Return whether either can."""
        weights = {joint: weight for joint, weight in weights.items() if weight}
        if len(weights) == 1:
            ((joint, weight),) = weights.items()
            (low, high), (least, most) = sorted((low / weight, high / weight)), self.axes[joint][0].range
            self._change(joint, range=(min(max(low, least), most), max(min(high, most), least)))
        elif len(weights) == 2 and high - low < 1e-9:
            (down, down_weight), (up, up_weight) = weights.items()
            ratio, origin = -up_weight / down_weight, self._source.origin(tag, name)
            self.gears.append(Gear(self._paths[up], self._paths[down], ratio, low / down_weight, True, origin))
            self._ratios |= {(up, down): ratio, (down, up): 1 / ratio}
        else:
            return False
        return True

    def _equality(self, index: int) -> None:
        """Read `y - y0 = a0 + a1·(x - x0)`, where x and y are joints or tendons, and x may be absent."""
        m, name = self._m, name_of(self._m.equality(index), "equality")
        of_tendons = m.eq_type[index] == mujoco.mjtEq.mjEQ_TENDON
        if not of_tendons and m.eq_type[index] != mujoco.mjtEq.mjEQ_JOINT:
            return
        (constant, slope, *higher), weights = m.eq_data[index, :5].tolist(), Weights()
        sides = [(int(it), factor) for it, factor in ((m.eq_obj1id[index], 1), (m.eq_obj2id[index], -slope)) if it >= 0]
        parts = [(self._weights(it) if of_tendons else {it: 1.0}, factor) for it, factor in sides]
        for joint, weight in ((joint, weight * factor) for part, factor in parts for joint, weight in part.items()):
            weights[joint] = weights.get(joint, 0.0) + weight
        length = constant + sum(weight * self._reference(joint) for joint, weight in weights.items())
        tag, usable = "tendon" if of_tendons else "joint", m.eq_active0[index] and all(part for part, _ in parts)
        if not usable or not self._hold(weights, length, length, tag, name):
            sentence = "An equality that is inactive, or ties a spatial tendon or over two joints, is left out: {}."
            self._source.note(sentence, [name], "equality")
        elif any(higher) and len(sides) == 2:
            self._source.note("Only the linear terms of an equality's polynomial are kept: {}.", [name], "equality")

    def _tendon(self, index: int) -> None:
        m, name, weights = self._m, name_of(self._m.tendon(index), "tendon"), self._weights(index)
        if not weights:
            self._source.note("A spatial tendon is left out: {}.", [name], "spatial")
            return
        low, high = m.tendon_range[index].tolist()
        if m.tendon_limited[index] and not self._hold(weights, low, high, "fixed", name):
            self._source.note("The range of a tendon over several joints is left out: {}.", [name], "fixed")
        if any(it[index] for it in (m.tendon_stiffness, m.tendon_damping, m.tendon_frictionloss, m.tendon_armature)):
            self._source.note("A tendon's own spring, damping, friction and inertia are left out: {}.", [name], "fixed")

    def _actuator(self, index: int) -> None:
        """Read a force of `gain·ctrl - kp·length - kv·speed`. With neither kp nor kv, the actuator is a motor."""
        m, name = self._m, name_of(self._m.actuator(index), "actuator")
        kind, target = _TRANSMISSION(m.actuator_trntype[index]), int(m.actuator_trnid[index, 0])
        on_joint = kind in (_TRANSMISSION.mjTRN_JOINT, _TRANSMISSION.mjTRN_JOINTINPARENT)
        weights = {target: 1.0} if on_joint else self._weights(target) if kind == _TRANSMISSION.mjTRN_TENDON else {}
        gear = float(m.actuator_gear[index, 0])
        linear = m.actuator_gaintype[index] == mujoco.mjtGain.mjGAIN_FIXED
        if not weights or not linear or not gear or any(len(self.axes.get(it, ())) != 1 for it in weights):
            sentence = "Only a servo on a hinge, a slide or a fixed tendon becomes a drive. These are left out: {}."
            self._source.note(sentence, [name], "actuator")
            return
        weights = {joint: weight * gear for joint, weight in weights.items()}
        for joint, weight in weights.items():
            axis = self.axes[joint][0]
            armature, damping = (weight**2 * float(it[index]) for it in (m.actuator_armature, m.actuator_damping))
            self._change(joint, armature=axis.armature + armature, damping=axis.damping + damping)
        group = int(m.actuator_group[index])
        in_disabled_group = 0 <= group <= 30 and m.opt.disableactuator >> group & 1
        if in_disabled_group or m.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_ACTUATION:
            return
        affine = m.actuator_biastype[index] == mujoco.mjtBias.mjBIAS_AFFINE
        kp, kv = (max(0.0, -float(it)) * bool(affine) for it in m.actuator_biasprm[index, 1:3])
        if not kp and not kv:
            self._source.note("A motor is no servo, so it gives its joint no drive: {}.", [name], "actuator")
            return
        if m.actuator_dyntype[index] != mujoco.mjtDyn.mjDYN_NONE:
            self._source.note("An actuator's activation dynamics are left out: {}.", [name], "actuator")
        force = (
            self._limit(m.actuator_forcerange[index], name, "actuator") if m.actuator_forcelimited[index] else math.inf
        )
        first, *others = weights
        if all((first, it) in self._ratios for it in others):  # Geared joints move as one, so one drive is exact.
            weights = {first: weights[first] + sum(weights[it] * self._ratios[first, it] for it in others)}
        else:
            self._source.note(
                "A servo on a tendon is shared among its joints, each with a drive: {}.", [name], "actuator"
            )
        for joint, weight in weights.items():
            self._drive(joint, abs(weight) * sum(map(abs, weights.values())), kp, kv, abs(weight) * force)

    def _limit(self, bounds: Sequence[float], name: str, tag: str) -> float:
        if not math.isclose(-bounds[0], bounds[1]):
            self._source.note("A force range that differs by direction becomes the greater limit: {}.", [name], tag)
        return float(max(map(abs, bounds)))

    def _drive(self, joint: int, leverage: float, kp: float, kv: float, force: float) -> None:
        m, axis = self._m, self.axes[joint][0]
        force += axis.flim if joint in self._actuated else 0.0
        if m.jnt_actfrclimited[joint]:
            force = min(force, self._limit(m.jnt_actfrcrange[joint], name_of(m.joint(joint), "joint"), "joint"))
        self._change(joint, spring=axis.spring + leverage * kp, damper=axis.damper + leverage * kv, flim=force)
        self._actuated.add(joint)

"""MuJoCo's tree of bodies, its loops and its keyframes, as a model."""

from __future__ import annotations

import math
import re

import mujoco
import numpy as np
from msgspec.structs import replace

from sim_backend.formats.mjcf.compensation import read_compensation
from sim_backend.formats.mjcf.compiling import CompiledModel, name_of
from sim_backend.formats.mjcf.drives import DriveReader
from sim_backend.formats.mjcf.shapes import GeomReader
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.joints import onto
from sim_backend.model.bodies import Body, Camera, Connector
from sim_backend.model.joints import AXIS_NAMES, Axis, Joint
from sim_backend.model.load_report import LoadReport
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import IDENTITY, Pose, mat3, rotation_matrix, swing_twist_angles, unit_quat, vec3
from sim_backend.model.programs import Target
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Origin, Problem

_JOINT, _EQUALITY = mujoco.mjtJoint, mujoco.mjtEq
_CARRIER_SHARE = 1e-6
"""The body between two joints of one MuJoCo body has this fraction of that body's mass and inertia."""


def translate(context: LoadContext, document: Element, name: str) -> tuple[Model, LoadReport]:
    source = CompiledModel(context, document)
    model = _Translation(source, name).model()
    if not model.bodies:
        raise LinkworkError(Problem.at(document.head, "The file holds no <body>, so there is no robot to load."))
    _note_the_rest(source)
    moving = int((source.m.jnt_type != _JOINT.mjJNT_FREE).sum())
    return model, LoadReport(source.m.nbody - 1, moving, float(source.m.body_mass.sum()), source.assumptions())


class _Translation:
    def __init__(self, source: CompiledModel, robot: str) -> None:
        self._source, self._m, self._robot = source, source.m, robot
        self._taken: set[str] = set()
        self._bodies: dict[str, Body] = {}
        self._connectors: list[Connector] = []
        self._joints: list[Joint] = []
        m = self._m
        jointed = np.flatnonzero(m.jnt_type != _JOINT.mjJNT_FREE).tolist()
        self._joint_paths = {it: self._path(name_of(m.joint(it), "joint"), "joint") for it in jointed}
        self._body_paths = {it: self._path(name_of(m.body(it), "body"), "link") for it in range(m.nbody)}
        self._geoms, self._drives = GeomReader(source, robot), DriveReader(source, self._joint_paths)
        self._compensation = read_compensation(source)

    def model(self) -> Model:
        m, geoms = self._m, self._geoms
        for index in range(m.nbody):
            self._add_body(index)
        for index in range(m.neq):
            self._add_loop(index)
        for index in range(m.nsite):
            name, pose = name_of(m.site(index), "site"), _pose(m.site_pos[index], m.site_quat[index])
            body, origin = self._body_paths[m.site_bodyid[index]], self._source.origin("site", name)
            self._connectors.append(Connector(self._path(name, "site"), body, pose, origin))
        cameras = tuple(filter(None, map(self._camera, range(m.ncam))))
        world = self._body_paths[0]
        if not self._bodies[world].shapes and world not in {it.body for it in self._connectors} | {
            it.body for it in cameras
        }:
            del self._bodies[world], self._body_paths[0]
        frames = [Connector(f"{it}/frame", it, origin=self._bodies[it].origin) for it in self._body_paths.values()]
        tops = [it for it in self._body_paths if it and not m.body_parentid[it]]
        if tops:  # The base is that of the largest tree, since a file may hold loose objects beside its robot.
            top = max(tops, key=lambda it: (m.body_rootid == it).sum())
            hangs = m.body_jntnum[top] and m.jnt_type[m.body_jntadr[top]] != _JOINT.mjJNT_FREE
            base = world if hangs else self._body_paths[top]
            self._bodies[base] = replace(self._bodies[base], root=True)
        return Model(
            up="z",
            gravity=vec3(m.opt.gravity * (not m.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY)),
            ground=geoms.ground,
            bodies=tuple(self._bodies.values()),
            connectors=(*frames, *self._connectors),
            joints=tuple(self._joints),
            gears=tuple(self._drives.gears),
            cameras=cameras,
            contact_groups=tuple(geoms.contact_groups(self._body_paths)),
            targets=tuple(map(self._target, range(m.nkey))),
            meshes=geoms.meshes,
            images=geoms.images,
        )

    def _path(self, name: str, kind: str) -> str:
        """Return a path that nothing else has. In MJCF, a joint and a body may share a name."""
        name = re.sub(r"^\.+$|/", "_", name)
        names = numbered_names(f"{name}_{kind}") if name in self._taken else [name]
        self._taken.add(name := next(it for it in names if it not in self._taken))
        return f"{self._robot}/{name}"

    def _add_body(self, index: int) -> None:
        m, d, path = self._m, self._source.d, self._body_paths[index]
        axes, joints = rotation_matrix(unit_quat(m.body_iquat[index])), self._joints_of(index)
        body = self._bodies[path] = Body(
            path,
            _pose(d.xpos[index], d.xquat[index]),
            float(m.body_mass[index]),
            vec3(m.body_ipos[index]),
            mat3(axes * m.body_inertia[index] @ axes.T),
            dynamical=bool(m.body_parentid[index] or m.body_jntnum[index]),
            shapes=self._geoms.shapes(index),
            origin=self._source.origin("body", m.body(index).name) if index else self._source.origin("worldbody"),
            meets_ground=self._geoms.meets_ground(index),
            gravity_compensation=self._compensation[index],
        )
        parent = self._bodies[self._body_paths[m.body_parentid[index]]]
        if m.body_parentid[index] and not joints:
            weld = Joint(self._path(f"{name_of(m.body(index), 'body')}_fixed", "joint"), "fixjoint", "", "")
            self._join(weld, parent, body, body.pose, body.origin)
        # MuJoCo lets a body collide with its parent only if that is fixed to the world.
        collide = not m.body_weldid[m.body_parentid[index]]
        for joint in joints:
            child = body if joint == joints[-1] else self._carrier(index, joint)
            kind = {_JOINT.mjJNT_BALL: "balljoint", _JOINT.mjJNT_SLIDE: "slider"}.get(
                _JOINT(m.jnt_type[joint]), "hinge"
            )
            ball = kind == "balljoint"
            made = Joint(self._joint_paths[joint], kind, "", "", self._drives.axes[joint], ball, collide=collide)
            frame = body.pose @ Pose(vec3(m.jnt_pos[joint])) @ (IDENTITY if ball else onto(vec3(m.jnt_axis[joint])))
            reference = IDENTITY if ball else made.motion([float(m.qpos0[m.jnt_qposadr[joint]])])
            self._join(made, parent, child, frame, self._source.origin("joint", m.joint(joint).name), reference)
            parent = child

    def _joints_of(self, body: int) -> list[int]:
        first = self._m.body_jntadr[body]
        return [it for it in range(first, first + self._m.body_jntnum[body]) if it in self._joint_paths]

    def _carrier(self, index: int, joint: int) -> Body:
        """Add the all but massless body between two joints of one body, like the cross of a universal joint."""
        m, body = self._m, self._bodies[self._body_paths[index]]
        welded = m.body_weldid == index
        mass, moment = (_CARRIER_SHARE * float(it) for it in (m.body_mass[welded].sum(), m.body_inertia[welded].max()))
        path = self._path(f"{name_of(m.joint(joint), 'joint')}_carrier", "link")
        carrier = Body(path, body.pose, mass, body.center, mat3(moment * np.eye(3)), origin=body.origin)
        compensation = float(np.average(self._compensation, weights=m.body_mass * welded)) if mass else 0.0
        self._bodies[path] = replace(carrier, gravity_compensation=compensation)
        return self._bodies[path]

    def _join(self, joint: Joint, a: Body, b: Body, frame: Pose, origin: Origin, motion: Pose = IDENTITY) -> None:
        """Add a joint whose plug is at `frame` in the world, where the joint has made that `motion`."""
        sock = Connector(f"{joint.path}/sock", a.path, a.pose.inverse() @ frame @ motion.inverse(), origin)
        plug = Connector(f"{joint.path}/plug", b.path, b.pose.inverse() @ frame, origin)
        self._connectors += (sock, plug)
        self._joints.append(replace(joint, sock=sock.path, plug=plug.path, origin=origin))

    def _add_loop(self, index: int) -> None:
        m, kind, name = self._m, _EQUALITY(self._m.eq_type[index]), name_of(self._m.equality(index), "equality")
        if kind not in (_EQUALITY.mjEQ_CONNECT, _EQUALITY.mjEQ_WELD):
            return
        welds, ends, data = kind == _EQUALITY.mjEQ_WELD, [m.eq_obj1id[index], m.eq_obj2id[index]], m.eq_data[index]
        if m.eq_objtype[index] == mujoco.mjtObj.mjOBJ_SITE:
            frames, ends = [_pose(m.site_pos[it], m.site_quat[it]) for it in ends], m.site_bodyid[ends].tolist()
        elif welds:
            frames = [_pose(data[3:6], data[6:10]), Pose(vec3(data[:3]))]
        else:
            frames = [Pose(vec3(data[:3])), Pose(vec3(data[3:6]))]
        a, b = (self._bodies[self._body_paths[it]] for it in ends)
        if a is b:
            return
        if not welds:
            frames[1] = Pose(frames[1].trn, (b.pose.inverse() @ a.pose @ frames[0]).rot)
        path, origin = self._path(name, "joint"), self._source.origin("weld" if welds else "connect", name)
        sock, plug = (
            Connector(f"{path}/sock", a.path, frames[0], origin),
            Connector(f"{path}/plug", b.path, frames[1], origin),
        )
        axes = () if welds else tuple(map(Axis, AXIS_NAMES[3:]))
        joint = Joint(path, "fixjoint" if welds else "point_to_point", sock.path, plug.path, axes, ball=not welds)
        self._connectors += (sock, plug)
        self._joints.append(replace(joint, enabled=bool(m.eq_active0[index]), collide=True, origin=origin))

    def _camera(self, index: int) -> Camera | None:
        m, name = self._m, name_of(self._m.camera(index), "camera")
        if m.cam_mode[index] != mujoco.mjtCamLight.mjCAMLIGHT_FIXED:
            self._source.note("A camera that tracks a body is left out: {}.", [name], "camera")
            return None
        pose, fov = _pose(m.cam_pos[index], m.cam_quat[index]), math.tan(math.radians(m.cam_fovy[index]) / 2)
        body = self._body_paths[m.cam_bodyid[index]]
        return Camera(self._path(name, "camera"), body, pose, fov, self._source.origin("camera", name))

    def _target(self, index: int) -> Target:
        m, name, qpos = self._m, name_of(self._m.key(index), "key"), self._m.key_qpos[index]
        positions: dict[str, float] = {}
        for joint, path in self._joint_paths.items():
            at = m.jnt_qposadr[joint]
            if m.jnt_type[joint] == _JOINT.mjJNT_BALL:
                angles = swing_twist_angles(unit_quat(qpos[at : at + 4]))
                positions |= {f"{path}/{axis}": it for axis, it in zip(AXIS_NAMES[3:], angles, strict=True)}
            else:
                positions[path] = float(qpos[at])
        free = [slice(at, at + 7) for at in m.jnt_qposadr[m.jnt_type == _JOINT.mjJNT_FREE]]
        if m.key_qvel[index].any() or any(not np.allclose(qpos[it], m.qpos0[it]) for it in free):
            sentence = "A keyframe becomes a target, which holds neither speeds nor the place of a free body: {}."
            self._source.note(sentence, [name], "key")
        return Target(self._path(name, "target"), self._robot, positions, self._source.origin("key", name))


def _pose(position: np.ndarray, quaternion: np.ndarray) -> Pose:
    return Pose(vec3(position), unit_quat(quaternion))


def _note_the_rest(source: CompiledModel) -> None:
    m = source.m
    kinds = (("sensor", m.nsensor, m.sensor), ("light", m.nlight, m.light), ("skin", m.nskin, m.skin))
    for kind, count, item in kinds:
        source.note(f"A <{kind}> is left out: {{}}.", (name_of(item(it), kind) for it in range(count)), kind)
    source.note("Deformable bodies (<flex>) are left out: {}.", [str(m.nflex)] * bool(m.nflex), "flexcomp")
    source.note("Plug-ins are left out: {}.", [str(m.nplugin)] * bool(m.nplugin), "plugin")
    free = m.jnt_type[m.dof_jntid] == _JOINT.mjJNT_FREE
    passive = m.jnt_stiffness[m.dof_jntid] + m.dof_damping + m.dof_armature + m.dof_frictionloss
    resisted = np.isin(np.arange(m.nbody), m.dof_bodyid[free & (passive > 0)])
    for sentence, chosen in (
        ("A mocap body is fixed where it stands: {}.", m.body_mocapid >= 0),
        ("The stiffness, damping, friction and armature of a free joint are left out: {}.", resisted),
    ):
        source.note(sentence, (name_of(m.body(int(it)), "body") for it in np.flatnonzero(chosen)), "body")
    first, second, _, first_rolling, second_rolling = m.pair_friction.T
    directional = (m.pair_dim > 1) & (first != second) | (m.pair_dim == 6) & (first_rolling != second_rolling)
    for sentence, kind, chosen in (
        ("Adhesion is left out: {}.", "geom", m.geom_adhesion != 0),
        ("A surface's own velocity is left out: {}.", "geom", m.geom_surfacevel.any(axis=1)),
        ("A pair's adhesion is left out: {}.", "pair", m.pair_adhesion != 0),
        ("A pair has its first coefficients of sliding and of rolling in every direction: {}.", "pair", directional),
    ):
        source.note(sentence, (name_of(getattr(m, kind)(int(it)), kind) for it in np.flatnonzero(chosen)), kind)
    medium = [it for it in ("density", "viscosity", "wind") if np.any(getattr(m.opt, it))]
    source.note("The medium exerts no force here: {}.", medium, "option")

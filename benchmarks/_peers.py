"""What a `Simulation` has loaded, built again in bare pybullet and in MuJoCo by way of Linkwork's own exports.

Each engine steps at the simulation's time step, and reads the same things by Linkwork's paths. Places have z up.
"""

import itertools
import tempfile
from pathlib import Path

import mujoco
import numpy as np
import pybullet
from msgspec.structs import replace
from pybullet_utils.bullet_client import BulletClient

from sim_backend.formats.export import export_mjcf, export_urdf
from sim_backend.formats.export.losses import Losses
from sim_backend.formats.export.tree import Names, spanning_forest, z_up
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.streams import silenced

STRONGEST = 1e9
"""pybullet needs a number for a force that has no limit."""


def driven_model(sim):
    """Return the simulation's model with z up, and with the gains and targets that its drives have now."""
    model, state = sim._simulator.model, sim._simulator.world.state

    def driven(axis, path):
        names = ("spring", "damper", "targetpos", "targetvel")
        return replace(axis, **{name: getattr(state.axes[path], name) for name in names})

    joints = tuple(replace(it, axes=tuple(map(driven, it.axes, it.axis_paths))) for it in model.joints)
    return z_up(replace(model, joints=joints))


class Linkwork:
    def __init__(self, sim):
        self._sim, self.step = sim, sim.step

    def pos(self, axis):
        return self._sim.get(f"{axis}.pos")

    def effort(self, axis):
        return self._sim.get(f"{axis}.effort")

    def place(self, body):
        x, y, z = self._sim.get(f"{body}.trn")
        return np.array((x, y, z) if self._sim._simulator.model.up == "z" else (x, -z, y))

    def twist(self, body, torque):
        """Apply a torque about the z of a scene that has y up, until it is changed."""
        self._sim.set(f"{body}.torque", (0, 0, torque))

    def remove(self, body):
        self._sim.set(f"{body}.trn", (100, 100, 100))


class MuJoCo:
    """`settings` is "exported", MuJoCo's own "default", or "tuned" to be as stiff as its manual allows."""

    def __init__(self, sim, settings="exported"):
        source = driven_model(sim)
        self._names = Names(source)
        with tempfile.TemporaryDirectory() as folder:
            export_mjcf(source, file := Path(folder, "model.xml"))
            spec = mujoco.MjSpec.from_file(str(file))
            spec.memory = 1 << 28
            model = self._model = spec.compile()
        model.opt.timestep = sim.timestep
        if settings == "default":  # Its manual recommends this integrator, and stiff drives need it.
            model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
            model.eq_solref[:], model.eq_solimp[:, :3] = (0.02, 1), (0.9, 0.95, 0.001)
        elif settings == "tuned":
            model.opt.integrator, model.opt.cone = mujoco.mjtIntegrator.mjINT_DISCRETE, mujoco.mjtCone.mjCONE_ELLIPTIC
            model.opt.impratio, model.opt.noslip_iterations = 10, 5
            for kind in ("geom", "pair", "eq", "jnt"):
                getattr(model, f"{kind}_solref")[:] = 2 * sim.timestep, 1
                getattr(model, f"{kind}_solimp")[:, :3] = 0.9999, 0.9999, 0.001
        self._data = mujoco.MjData(model)
        if model.nkey:
            mujoco.mj_resetDataKeyframe(model, self._data, 0)
        for path, axis in source.axis.items():
            if axis.vel and mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, self._names[path]) >= 0:
                self._data.joint(self._names[path]).qvel = axis.vel
        mujoco.set_mju_user_warning(lambda _: None)  # It would write a log into the working folder.

    @property
    def diverged(self):
        """Whether MuJoCo has found its state unsound, and so has started the run again."""
        return bool(self._data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number)

    def step(self, count):
        mujoco.mj_step(self._model, self._data, count)

    def pos(self, axis):
        return self._data.joint(self._names[axis]).qpos[0]

    def effort(self, axis):
        return self._data.actuator(self._names[axis]).force[0]

    def place(self, body):
        mujoco.mj_kinematics(self._model, self._data)
        return self._data.body(self._names[body]).xpos.copy()

    def twist(self, body, torque):
        self._data.body(self._names[body]).xfrc_applied[4] = -torque

    def remove(self, body):
        index = self._model.body(self._names[body]).id
        self._model.body_contype[index] = self._model.body_conaffinity[index] = 0
        shapes = self._model.geom_bodyid == index
        self._model.geom_contype[shapes] = self._model.geom_conaffinity[shapes] = 0


def _pose(trn, rot):
    return Pose(trn, (rot[3], *rot[:3]))


class Pybullet:
    """Its solver has the default settings, its own motors stand for the drives, and nothing sleeps.

    `urdf` is the file of a lone robot, to be loaded in place of the export, which has no ball joints or capsules.
    """

    def __init__(self, sim, urdf=None):
        model = self._model = driven_model(sim)
        self._links, self._joints, self._frames, self._torques = {}, {}, {}, {}
        forest = spanning_forest(model, Losses())
        with silenced(1):  # pybullet prints from C, with no line ends, which would spoil the tables.
            engine = self._engine = BulletClient(pybullet.DIRECT)
            for root in dict.fromkeys(forest.root_of.values()):
                self._add_tree(forest, root, urdf, sim._simulator.world.contact_filter() if urdf else None)
        engine.setGravity(*model.gravity)
        engine.setTimeStep(sim.timestep)
        if model.ground:
            plane = engine.createCollisionShape(pybullet.GEOM_PLANE)
            plane = engine.createMultiBody(0, plane, -1, (0, 0, model.ground.height), useMaximalCoordinates=True)
            engine.changeDynamics(plane, -1, lateralFriction=model.ground.surface.dynamic_friction**0.5)
        for joint in forest.loops:
            self._close_loop(joint)
        for gear in model.gears:
            ends = *self._joints[gear.down], *self._joints[gear.up]
            row = engine.createConstraint(*ends, pybullet.JOINT_GEAR, (0, 0, 1), (0, 0, 0), (0, 0, 0))
            offset = self.pos(gear.down) - gear.ratio * self.pos(gear.up)
            engine.changeConstraint(
                row, gearRatio=-gear.ratio, maxForce=STRONGEST, erp=0.2, relativePositionTarget=offset
            )

    def _add_tree(self, forest, root, urdf, collide):
        model, engine = self._model, self._engine
        branches = [it for it in forest.branch_to.values() if forest.root_of[it.child] == root]
        bodies = tuple(model.body[it] for it in (root, *(it.child for it in branches)))
        tree = replace(model, bodies=bodies, joints=tuple(it.joint for it in branches), gears=(), contact_groups=())
        start, names = bodies[0].pose if urdf else IDENTITY, Names(tree)
        with tempfile.TemporaryDirectory() as folder:
            file = urdf or Path(folder, "tree.urdf")
            if not urdf:
                export_urdf(tree, file)
            body = engine.loadURDF(
                str(file),
                start.trn,
                (*start.rot[1:], start.rot[0]),
                useMaximalCoordinates=not branches and bodies[0].dynamical,  # These are quicker for loose bodies.
                useFixedBase=not bodies[0].dynamical,
                flags=pybullet.URDF_USE_INERTIA_FROM_FILE
                | pybullet.URDF_IGNORE_VISUAL_SHAPES
                | pybullet.URDF_USE_SELF_COLLISION * bool(urdf),
            )
        index = {engine.getJointInfo(body, it)[1].decode(): it for it in range(engine.getNumJoints(body))}
        self._links[root] = body, -1
        for branch in branches:
            link = self._links[branch.child] = self._joints[branch.joint.path] = body, index[names[branch.joint.path]]
            if branch.joint.axes:
                self._add_motor(link, branch.joint)
        for it in bodies:
            self._frames[it.path] = self._centre(it.path).inverse() @ it.pose
            friction = max((shape.surface.dynamic_friction for shape in it.shapes if shape.collision), default=0)
            # pybullet multiplies two frictions, where Linkwork takes their geometric mean.
            engine.changeDynamics(*self._links[it.path], lateralFriction=friction**0.5)
            engine.changeDynamics(*self._links[it.path], linearDamping=0, angularDamping=0)
        for a, b in itertools.combinations((it.path for it in bodies), 2) if collide else ():
            if not collide(a, b):
                engine.setCollisionFilterPair(body, body, self._links[a][1], self._links[b][1], False)

    def _add_motor(self, link, joint):
        engine, axis = self._engine, joint.axes[0]
        limit = min(axis.flim, STRONGEST)
        if joint.ball:
            engine.setJointMotorControlMultiDof(*link, pybullet.POSITION_CONTROL, (0, 0, 0, 1), force=[limit] * 3)
            return
        engine.resetJointState(*link, axis.pos, axis.vel)
        if axis.spring:
            engine.setJointMotorControl2(*link, pybullet.POSITION_CONTROL, axis.targetpos, force=limit)
        else:
            stall = min(limit, axis.damper * abs(axis.targetvel))
            engine.setJointMotorControl2(*link, pybullet.VELOCITY_CONTROL, targetVelocity=axis.targetvel, force=stall)

    def _close_loop(self, joint):
        """One point closes a loop, since all of those in the benchmarks are planar."""
        ends = [self._model.connector[it] for it in (joint.sock, joint.plug)]
        links = itertools.chain(*(self._links[it.body] for it in ends))
        points = (self._frames[it.body].apply(it.pose.trn) for it in ends)
        row = self._engine.createConstraint(*links, pybullet.JOINT_POINT2POINT, (0, 0, 0), *points)
        self._engine.changeConstraint(row, maxForce=STRONGEST)

    def _centre(self, body):
        tree, link = self._links[body]
        if link < 0:
            return _pose(*self._engine.getBasePositionAndOrientation(tree))
        return _pose(*self._engine.getLinkState(tree, link, computeForwardKinematics=True)[:2])

    def step(self, count):
        advance = self._engine.stepSimulation
        for _ in range(count):
            for link, torque in self._torques.items():
                self._engine.applyExternalTorque(*link, (0, -torque, 0), pybullet.WORLD_FRAME)
            advance()

    def pos(self, axis):
        return self._engine.getJointState(*self._joints[axis])[0]

    def effort(self, axis):
        return self._engine.getJointState(*self._joints[axis])[3]

    def place(self, body):
        return np.array((self._centre(body) @ self._frames[body]).trn)

    def twist(self, body, torque):
        self._torques[self._links[body]] = torque

    def remove(self, body):
        self._engine.removeBody(self._links[body][0])

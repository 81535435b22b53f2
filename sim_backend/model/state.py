"""Everything that changes while a model runs, as plain data keyed by path."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.joints import Axis
from sim_backend.model.pose import ZERO, Pose, Vec3, add, cross, subtract
from sim_backend.model.scene import Model


class Motion(Struct, frozen=True):
    """The pose and velocity of a frame. `vel` is the velocity of its origin."""

    pose: Pose
    vel: Vec3 = ZERO
    angvel: Vec3 = ZERO

    def velocity_at(self, point: Vec3) -> Vec3:
        return add(self.vel, cross(self.angvel, subtract(point, self.pose.trn)))

    def carrying(self, offset: Pose) -> Motion:
        """Return the motion of a frame that is fixed to this one."""
        pose = self.pose @ offset
        return Motion(pose, self.velocity_at(pose.trn), self.angvel)


class AxisState(Struct):
    """The position, speed and drive settings of one axis during a run."""

    pos: float
    vel: float
    targetpos: float
    targetvel: float
    spring: float
    damper: float
    flim: float
    effort: float = 0.0
    rest: float = 0.0
    ik_stiffness: float = 0.0
    ik_locked: bool = False

    @classmethod
    def of(cls, axis: Axis) -> AxisState:
        return cls(**{name: getattr(axis, name) for name in cls.__struct_fields__ if name != "effort"})

    def exert(self) -> None:
        """Set `effort` to what the spring and the damper give at this position and speed."""
        effort = self.spring * (self.targetpos - self.pos) + self.damper * (self.targetvel - self.vel)
        self.effort = min(max(effort, -self.flim), self.flim)


class Push(Struct, frozen=True):
    """A force at a body's centre of mass and a torque, both in the world frame."""

    force: Vec3 = ZERO
    torque: Vec3 = ZERO


class State(Struct):
    """The state of all bodies and joints. In a tree, the root's motion and the axes determine the other bodies."""

    bodies: dict[str, Motion] = {}
    axes: dict[str, AxisState] = {}
    pushes: dict[str, Push] = {}
    """Only bodies with an applied force or torque have an entry."""
    loose: set[str] = set()
    """These joints are disabled or broken, and so constrain nothing."""
    broken: set[str] = set()

    @classmethod
    def of(cls, model: Model) -> State:
        """Return the state in which a model starts."""
        state = cls(
            bodies={body.path: Motion(body.pose, body.vel, body.angvel) for body in model.bodies},
            axes={path: AxisState.of(axis) for path, axis in model.axis.items()},
            loose={joint.path for joint in model.joints if not joint.enabled},
        )
        state.load_springs(model)
        return state

    def load_springs(self, model: Model) -> None:
        """Give each `spring` that holds the force of its present stretch, which takes no step to find."""
        for path in model.spring_axes:
            if model.joint_of_axis[path].path not in self.loose:
                self.axes[path].exert()

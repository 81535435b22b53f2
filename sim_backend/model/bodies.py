"""Rigid bodies, and the connectors, cameras and lights that are attached to them."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.pose import IDENTITY, UNIT_VECTORS, ZERO, Mat3, Pose, Vec3
from sim_backend.model.shapes import Shape
from sim_backend.model.source import NOWHERE, Origin


class Body(Struct, frozen=True):
    """A rigid body: its initial motion, its mass properties and its shapes."""

    path: str
    pose: Pose = IDENTITY
    """This is the initial pose, in the world frame."""
    mass: float = 1.0
    center: Vec3 = ZERO
    """This is the centre of mass, in the body's frame."""
    inertia: Mat3 = UNIT_VECTORS
    """The inertia is about the centre of mass, in the body's axes."""
    dynamical: bool = True
    """If false, forces do not move it and it keeps its velocity."""
    root: bool = False
    """If true, the body is preferred as the root of a tree that has no fixed body."""
    vel: Vec3 = ZERO
    """This is the initial velocity of the body's origin, in the world frame."""
    angvel: Vec3 = ZERO
    linear_damping: float = 0.0
    """Both damping rates are in 1/s."""
    angular_damping: float = 0.0
    shapes: tuple[Shape, ...] = ()
    origin: Origin = NOWHERE
    meets_ground: bool = True
    """If false, it passes through the ground."""
    gravity_compensation: float = 0.0
    """A force at its centre of mass cancels this share of its weight. Above 1, the body rises."""


class Connector(Struct, frozen=True):
    """A frame on a body."""

    path: str
    body: str
    pose: Pose = IDENTITY
    """The pose is in the body's frame."""
    origin: Origin = NOWHERE


class Camera(Struct, frozen=True):
    """A camera on a body. It looks along its frame's -z, with +y up."""

    path: str
    body: str
    pose: Pose = IDENTITY
    fov: float = 0.3
    """This is the tangent of half the vertical angle of view."""
    origin: Origin = NOWHERE


class Light(Struct, frozen=True):
    """A lamp at its frame's origin or, if `directional`, a far light that shines along its frame's -z."""

    path: str
    body: str
    pose: Pose = IDENTITY
    color: Vec3 = (1.0, 1.0, 1.0)
    directional: bool = False
    origin: Origin = NOWHERE

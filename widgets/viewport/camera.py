"""Camera mathematics. Pixels are logical ones, counted from the top left corner."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim_backend.model.pose import FloatArray, Vec3

FIELD_OF_VIEW = 0.36
"""This is the tangent of half the vertical field of view."""
TURN_PER_PIXEL = math.radians(0.35)
DISTANCE_RANGE = (1e-4, 1e5)

LEVEL_AXES: dict[str, FloatArray] = {"y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]), "z": np.eye(3)}
"""Each up axis has the rows of a right-handed frame: two directions along the ground, then up."""
STANDARD_VIEWS = {"front": (0.0, -1.0, 0.0), "top": (0.0, 0.0, 1.0), "side": (1.0, 0.0, 0.0)}
"""Each gives the direction of the eye, in level axes."""
_ORTHOGRAPHIC_DEPTH = 50
"""An orthographic view shows what lies within this many times its focus."""


class Ray(NamedTuple):
    """A half-line in the world."""

    origin: FloatArray
    direction: FloatArray
    """The direction is a unit vector."""

    def at(self, distance: float) -> FloatArray:
        return self.origin + distance * self.direction

    def to_plane(self, point: FloatArray, normal: FloatArray) -> float | None:
        """Return how far ahead the ray meets a plane, if it does."""
        slope = float(self.direction @ normal)
        distance = float((point - self.origin) @ normal) / slope if abs(slope) > 1e-12 else -1.0
        return distance if distance >= 0 else None


@dataclass(frozen=True, eq=False)
class CameraView:
    """One view of the world, in perspective or orthographic."""

    eye: FloatArray
    axes: FloatArray
    """The rows are the camera's right, up and backward directions in the world."""
    fov: float
    width: float
    height: float
    focus: float
    """The camera's target is this far ahead."""
    orthographic: bool = False
    """Everything then looks as large as it would in perspective at the target."""

    @property
    def focal_length(self) -> float:
        """The focal length in pixels: a metre at a depth of one metre looks this long."""
        return self.height / (2 * self.fov)

    def depth(self, points: FloatArray) -> FloatArray:
        return np.asarray((self.eye - points) @ self.axes[2])

    def metres_per_pixel(self, points: FloatArray) -> FloatArray:
        return np.maximum(self.scaling(self.depth(points)), 1e-9) / self.focal_length

    def scaling(self, depths: FloatArray) -> FloatArray:
        """Return the depths by which things at these depths are scaled down in the picture."""
        return np.full_like(depths, self.focus) if self.orthographic else depths

    def pixels(self, points: FloatArray) -> FloatArray:
        """Return the pixels of points that lie ahead of the eye, shape (..., 2)."""
        local, zoom = (points - self.eye) @ self.axes.T, (self.focal_length, -self.focal_length)
        return np.asarray((self.width / 2, self.height / 2) + local[..., :2] / self.scaling(-local[..., 2:]) * zoom)

    def project(self, point: ArrayLike) -> tuple[float, float] | None:
        """Return the pixel of a point, which may lie outside the picture, or nothing if it is behind the eye."""
        x, y, z = (self.axes @ (np.asarray(point) - self.eye)).tolist()
        if not z < 0:
            return None
        z = -self.focus if self.orthographic else z
        return self.width / 2 - x / z * self.focal_length, self.height / 2 + y / z * self.focal_length

    def sees(self, point: ArrayLike, within: float = 1.0) -> bool:
        """Return whether a point is in the picture, or in a middle part of it that is `within` times as wide."""
        pixel = self.project(point)
        if pixel is None:
            return False
        return max(abs(2 * pixel[0] / self.width - 1), abs(2 * pixel[1] / self.height - 1)) <= within

    def area(self, points: FloatArray, margin: float) -> FloatArray:
        """Return two corners in clip space, as `x y x y`, that enclose the points with so many pixels to spare."""
        right, up, back = np.einsum("ij,nj->in", self.axes, points - self.eye)
        if not (back < 0).all():
            return np.array([-1.0, -1.0, 1.0, 1.0])
        pixels = np.array([right, up]) * (self.focal_length / self.scaling(-back))
        corners = np.array([pixels.min(axis=1) - margin, pixels.max(axis=1) + margin])
        return np.ravel(np.clip(2 * corners / (self.width, self.height), -1, 1))

    def ray(self, x: float, y: float) -> Ray:
        direction = np.array([x - self.width / 2, self.height / 2 - y, -self.focal_length]) @ self.axes
        if self.orthographic:
            return Ray(self.eye + self.focus * (direction / self.focal_length + self.axes[2]), -self.axes[2])
        return Ray(self.eye, direction / np.linalg.norm(direction))

    def matrix(self, near: float) -> FloatArray:
        """Return world to clip space. The far plane is at infinity, which costs no precision and shows the horizon."""
        view = np.eye(4)
        view[:3] = np.column_stack([self.axes, -self.axes @ self.eye])
        if self.orthographic:
            scales = np.array([self.height / (self.width * self.fov), 1 / self.fov, -2 / _ORTHOGRAPHIC_DEPTH])
            parallel = np.diag([*scales / self.focus, 1.0])
            parallel[2, 3] = -1
            return np.asarray(parallel @ view)
        projection = np.diag([self.height / (self.width * self.fov), 1 / self.fov, -(1 - 4e-6), 0.0])
        projection[2, 3], projection[3, 2] = -2 * near, -1
        return projection @ view


@dataclass(eq=False)
class Orbit:
    """A camera that circles a target and keeps the horizon level."""

    up: str = "y"
    target: FloatArray = field(default_factory=lambda: np.zeros(3))
    distance: float = 3.0
    azimuth: float = math.radians(-55)
    """The eye's azimuth is counter-clockwise from +x. Robots face +x, so the default shows their front."""
    elevation: float = math.radians(16)
    orthographic: bool = False

    @property
    def axes(self) -> FloatArray:
        ca, sa = math.cos(self.azimuth), math.sin(self.azimuth)
        ce, se = math.cos(self.elevation), math.sin(self.elevation)
        level: FloatArray = np.array([[-sa, ca, 0], [-se * ca, -se * sa, ce], [ce * ca, ce * sa, se]])
        return level @ LEVEL_AXES[self.up]

    def lens(self, width: float, height: float, clearance: float = 0.0) -> CameraView:
        """An orthographic eye stands back by at least `clearance`, so that zooming in never cuts into the scene."""
        axes, focus = self.axes, max(self.distance, clearance * self.orthographic)
        fov = FIELD_OF_VIEW * (self.distance / focus)
        return CameraView(self.target + focus * axes[2], axes, fov, width, height, focus, self.orthographic)

    def look_along(self, towards_eye: Vec3) -> None:
        """Take the orthographic view from a direction of the world."""
        distance = self.distance
        self.look(self.target + towards_eye, self.target)
        self.distance, self.orthographic = distance, True

    def look(self, eye: ArrayLike, target: ArrayLike) -> None:
        self.target = np.array(target, dtype=float)
        x, y, z = (LEVEL_AXES[self.up] @ (np.asarray(eye) - self.target)).tolist()
        self.distance = float(np.clip(math.hypot(x, y, z), *DISTANCE_RANGE))
        self.azimuth = math.atan2(y, x) if x or y else -math.pi / 2
        self.elevation = math.atan2(z, math.hypot(x, y))

    def turn(self, right: float, down: float) -> None:
        """Turn the world as if its near side were dragged by so many pixels. That leaves an orthographic view."""
        self.orthographic = False
        self.azimuth -= right * TURN_PER_PIXEL
        self.elevation = min(max(self.elevation + down * TURN_PER_PIXEL, -math.pi / 2), math.pi / 2)

    def pan(self, right: float, down: float) -> None:
        """Slide the world across the picture by so many metres."""
        self.target = self.target + np.array([-right, down, 0.0]) @ self.axes

    def zoom(self, factor: float, towards: FloatArray) -> None:
        """Multiply the distance by `factor`, keeping the point `towards` at its pixel."""
        distance = float(np.clip(self.distance * factor, *DISTANCE_RANGE))
        self.target = towards + (self.target - towards) * (distance / self.distance)
        self.distance = distance

    def fit(self, points: FloatArray, aspect: float, margin: float) -> None:
        """Centre the points, shape (n, 3), so that the picture is `margin` times as large as they need."""
        axes = self.axes
        self.target = (points.min(axis=0) + points.max(axis=0)) / 2
        slopes = np.array([aspect, 1.0]) * FIELD_OF_VIEW / margin
        local = (points - self.target) @ axes.T
        if self.orthographic:
            self.distance = float(np.clip((np.abs(local[:, :2]) / slopes).max(), *DISTANCE_RANGE))
            return
        # The eye must lie behind four planes, each through the outermost point on its side.
        high = (local[:, :2] + slopes * local[:, 2:]).max(axis=0)
        low = (local[:, :2] - slopes * local[:, 2:]).min(axis=0)
        distance = max(((high - low) / (2 * slopes)).max(), 1.2 * local[:, 2].max())
        self.distance = float(np.clip(distance, *DISTANCE_RANGE))
        # Near points move across the picture faster than far ones, so the middle is found by iteration.
        shift = (high + low) / 2
        depths = self.distance - local[:, 2:]
        for _ in range(8):
            seen = (local[:, :2] - shift) / depths
            ends = np.array([seen.argmin(axis=0), seen.argmax(axis=0)])
            shift += (seen.min(axis=0) + seen.max(axis=0)) / (1 / depths[ends, 0]).sum(axis=0)
        self.target = self.target + shift @ axes[:2]

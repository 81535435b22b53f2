"""Where the user looks from: framing, gestures, following a body, and looking through a robot's camera."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from sim_backend.model.pose import FloatArray, Vec3, rotation_matrix
from widgets.viewport.camera import LEVEL_AXES, CameraView, Orbit
from widgets.viewport.picking import cast
from widgets.viewport.scene_graph import SceneGraph

FRAMING_MARGIN = 1.25
MOBILE_FRAMING_MARGIN = 1.9
_FOLLOW_TIME = 0.25
"""The camera follows a body with this time constant, in seconds, which hides the bobbing of a gait."""
_SLACK = 0.16
"""A followed body may stray from its place by this fraction of the camera's distance."""


class Navigator:
    """Moves the camera: it orbits, frames, follows a body or looks through a robot's camera."""

    def __init__(self, graph: SceneGraph) -> None:
        self._graph = graph
        self.orbit = Orbit()
        self.following: str | None = None
        self.looking_through: str | None = None
        self._size = (640.0, 480.0)
        self._framed: tuple[FloatArray, float] | None = None
        """These points were last framed. Until the camera moves, resizing the view frames them again."""
        self._mobile_base: str | None = None
        self._anchor = np.zeros(3)
        """A mobile robot may move round this point without drawing the camera along."""

    @property
    def lens(self) -> CameraView:
        for camera in self._graph.model.cameras:
            if camera.path == self.looking_through:
                pose = self._graph.pose(camera.body) @ camera.pose
                axes = rotation_matrix(pose.rot).T
                return CameraView(np.array(pose.trn), axes, max(camera.fov, 1e-4), *self._size, self._graph.size)
        return self._free_lens

    @property
    def _free_lens(self) -> CameraView:
        if not self.orbit.orthographic:
            return self.orbit.lens(*self._size)
        nearest = float(((self._graph.poses[:, :3] - self.orbit.target) @ self.orbit.axes[2]).max(initial=0))
        return self.orbit.lens(*self._size, nearest + self._graph.size)

    @property
    def _only_mobile_robot(self) -> bool:
        return bool(self._mobile_base) and len(self._graph.model.robots) == 1 and not self._graph.model.file

    def resize(self, width: float, height: float) -> None:
        self._size = (max(width, 1.0), max(height, 1.0))
        if self._framed:
            self._fit(*self._framed)

    def model_changed(self, *, reframe: bool) -> None:
        model = self._graph.model
        bases = [model.body.get(robot.root) for robot in model.robots]
        mounted = {model.ends(joint)[1] for joint in model.joints}
        free = [base.path for base in bases if base and base.dynamical and base.path not in mounted]
        mobile_base = free[0] if len(free) == 1 else None
        if mobile_base and (reframe or mobile_base != self._mobile_base):
            self._anchor = np.array(model.body[mobile_base].pose.trn)
        self._mobile_base = mobile_base
        if reframe or self.orbit.up != model.up:
            self.orbit = Orbit(model.up)
            along_x, across, _ = np.ptp(self._graph.corners() @ LEVEL_AXES[model.up].T, axis=0)
            if across > 2 * along_x and not mobile_base:  # A long thing is best seen from its side.
                self.orbit.azimuth = math.radians(-28)
            self.frame_all()
            if model.view and model.view.eye != model.view.target:
                self._framed = None
                self.orbit.look(model.view.eye, model.view.target)
        if self.following not in model.body:
            self.following = None
        self.look_through(self.looking_through)

    @property
    def steered(self) -> bool:
        """Whether the camera is where it was put, and not where framing put it."""
        return self._framed is None

    def look_from(self, eye: Vec3, target: Vec3) -> None:
        """Place the camera, unless a mobile robot would then be out of sight, as one is that was watched far away."""
        orbit = Orbit(self.orbit.up)
        orbit.look(eye, target)
        if not self._mobile_base or orbit.lens(*self._size).sees(self._anchor):
            self.orbit, self._framed = orbit, None

    def look_along(self, towards_eye: Vec3) -> None:
        self.looking_through = None
        self.orbit.look_along(towards_eye)
        if self._framed:
            self._fit(*self._framed)

    def frame_all(self) -> None:
        self.following = None
        self._fit(self._graph.corners(), MOBILE_FRAMING_MARGIN if self._only_mobile_robot else FRAMING_MARGIN)

    def frame_selection(self) -> None:
        graph = self._graph
        bodies = graph.selection.bodies | {
            graph.model.body_index[graph.model.connector[path].body] for path in graph.selection.connectors
        }
        if bodies or graph.selection.cables:
            self.frame_bodies(bodies, graph.selection.cables)
        else:
            self.frame_all()

    def frame_bodies(self, bodies: set[int], cables: Collection[str] = ()) -> None:
        if self._graph.model.body_index.get(self.following or "") not in bodies:
            self.following = None
        self._fit(self._graph.corners(bodies, cables), MOBILE_FRAMING_MARGIN if bodies else FRAMING_MARGIN)

    def frame_points(self, points: FloatArray) -> None:
        self.following = None
        self._fit(points, FRAMING_MARGIN)

    def _fit(self, points: FloatArray, margin: float) -> None:
        self.looking_through = None
        self.orbit.fit(points, self._size[0] / self._size[1], margin)
        self._framed = points, margin
        self._drop_anchor()

    def follow(self, body: str | None) -> None:
        self.following = body if body in self._graph.model.body else None
        if self.following:
            self.looking_through = self._framed = None
        self._drop_anchor()

    def look_through(self, camera: str | None) -> None:
        self.looking_through = camera if any(each.path == camera for each in self._graph.model.cameras) else None
        if self.looking_through:
            self.following = None

    def turn(self, right: float, down: float) -> None:
        self._take_over()
        self.orbit.turn(right, down)

    def spin(self, angle: float) -> None:
        """Turn the world counter-clockwise about the up axis, as seen from above."""
        self._take_over()
        self.orbit.azimuth -= angle
        self.orbit.orthographic = False

    def depth_at(self, x: float, y: float) -> float:
        """Return the depth of what shows at a pixel. Sky and far ground count as the target, or gestures would leap."""
        lens = self._free_lens
        hit = None if lens.orthographic else cast(self._graph, lens.ray(x, y))
        if hit is None:
            return lens.focus
        depth = float(lens.depth(hit.point))
        return depth if hit.body else min(depth, 2 * lens.focus)

    def pan(self, right: float, down: float, depth: float) -> None:
        """Drag whatever lies at `depth` by so many pixels."""
        self._take_over()
        self.following = None
        metres = float(self.lens.scaling(np.array(depth))) / self.lens.focal_length
        self.orbit.pan(right * metres, down * metres)
        self._drop_anchor()

    def zoom(self, factor: float, x: float, y: float) -> None:
        """Zoom towards a pixel, or towards the body that is being followed."""
        self._take_over()
        towards = self.orbit.target
        if not self.following:
            lens = self.lens
            ray = lens.ray(x, y)
            towards = ray.at(self.depth_at(x, y) / float(-ray.direction @ lens.axes[2]))
        self.orbit.zoom(factor, towards)
        self._drop_anchor()

    def _take_over(self) -> None:
        self.looking_through = self._framed = None

    def _drop_anchor(self) -> None:
        if self._mobile_base:
            self._anchor = np.array(self._graph.pose(self._mobile_base).trn)

    def keep_robot_in_view(self, *, restarted: bool) -> None:
        """Draw the camera along when the only free robot is about to walk out of the picture."""
        if not self._mobile_base or self.following:
            return
        if not self.looking_through and not self.lens.sees(self._anchor):
            self._drop_anchor()  # The user is looking at something else.
            return
        up = np.array(self._graph.model.up_vector)
        gap = self._graph.pose(self._mobile_base).trn - self._anchor
        gap -= (gap @ up) * up
        length = float(np.linalg.norm(gap))
        slack = _SLACK * self.orbit.distance * min(1.0, self._size[0] / self._size[1])
        if length > slack:
            shift = gap if restarted else gap * (1 - slack / length)
            self._anchor = self._anchor + shift
            # Among other things, the robot has most of the picture to roam in.
            if self._only_mobile_robot or not self.lens.sees(self._graph.pose(self._mobile_base).trn, within=0.6):
                self.orbit.target = self.orbit.target + shift
                self._framed = None

    def glide(self, seconds: float) -> bool:
        """Move towards the followed body for so long. Return whether there is still a visible way to go."""
        if not self.following:
            return False
        goal = np.array(self._graph.pose(self.following).apply(self._graph.model.body[self.following].center))
        gap = (self.orbit.target - goal) * math.exp(-seconds / _FOLLOW_TIME)
        length = float(np.linalg.norm(gap))
        slack = _SLACK * self.orbit.distance
        if length > slack:  # A fast body must not outrun the camera.
            gap *= (slack + (length - slack) * math.exp(-seconds / (0.1 * _FOLLOW_TIME))) / length
        self.orbit.target = goal + gap
        self._drop_anchor()
        return length / self.lens.focus * self.lens.focal_length > 0.3

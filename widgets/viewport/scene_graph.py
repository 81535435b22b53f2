"""A model at one moment: where its parts are, what is selected, and the batches that show it."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.cables import CableFrame
from sim_backend.model.joints import Joint
from sim_backend.model.pose import FloatArray, Pose
from sim_backend.model.rotations import carried, composed, matrices, pose_row, row_pose
from sim_backend.model.scene import Model
from sim_backend.model.wires import WireFrame
from widgets.viewport import batches
from widgets.viewport.batches import Batch
from widgets.viewport.camera import CameraView
from widgets.viewport.coils import Coil
from widgets.viewport.meshes import ShadedMesh
from widgets.viewport.options import ViewMode
from widgets.viewport.parts import DrawnParts
from widgets.viewport.theme import ALARM
from widgets.viewport.tubes import BoundingBoxes, Tube, TubeMesh
from widgets.viewport.wire_tubes import WireTube, follow, taut_frames

_CORNERS: FloatArray = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_DETAIL_RADII = (9.0, 30.0)
"""A primitive gets its next level of detail above each of these radii, in pixels."""
_CROWD = 150
"""In a batch of more copies than this, those radii grow, which bounds the number of triangles."""
_FARTHEST = 1e6
"""A body that has been flung further than this many metres is not drawn."""


@dataclass
class HighlightedParts:
    """The parts of a model that the view highlights for the selected paths."""

    bodies: set[int] = field(default_factory=set)
    axes: set[str] = field(default_factory=set)
    joints: set[str] = field(default_factory=set)
    connectors: set[str] = field(default_factory=set)
    cables: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, model: Model, paths: Iterable[str]) -> HighlightedParts:
        found = cls()
        for path in paths:
            if joint := model.joint.get(path) or model.joint_of_axis.get(path):
                if joint.kind == "spring":
                    found.cables.add(joint.path)
                    continue
                found.joints.add(joint.path)
                found.axes.update(joint.axis_paths if path == joint.path else [path])
                found.bodies.add(model.body_index[model.ends(joint)[1]])
            elif path in model.body_index:
                found.bodies.add(model.body_index[path])
            elif path in model.connector:
                found.connectors.add(path)
            elif path in model.cable or path in model.wire:
                found.cables.add(path)
            elif robot := model.robot.get(path):
                found.bodies.update(index for body, index in model.body_index.items() if robot.owns(body))
        return found


@dataclass(frozen=True, eq=False)
class PlacedParts:
    """The parts in the world, a row each."""

    poses: FloatArray
    middles: FloatArray
    reach: FloatArray
    """These are the half extents of each part's bounds along the world's axes."""
    sane: NDArray[np.bool_]


@dataclass
class RenderPasses:
    """The batches of one picture, sorted by render pass."""

    opaque: list[Batch] = field(default_factory=list)
    translucent: list[Batch] = field(default_factory=list)
    """Translucent batches are sorted with the farthest first."""
    casters: list[Batch] = field(default_factory=list)
    selected: list[Batch] = field(default_factory=list)


class SceneGraph:
    """Holds what the view draws: the model's parts and cables, at their present poses."""

    def __init__(self) -> None:
        self.mode = ViewMode.VISUAL
        self.meshes: dict[str, ShadedMesh] = {}
        self._paths: Sequence[str] = ()
        self.alarmed: Sequence[str] = ()
        """These bodies are drawn red."""
        self.hidden: frozenset[str] = frozenset()
        """These bodies are neither drawn nor met by a ray."""
        self.preview: dict[str, Pose] = {}
        """Bodies are drawn at these poses during a drag, whatever the frames say."""
        self.revision = 0
        """The revision changes whenever any part moves, comes or goes."""
        self.set_model(Model())

    def set_model(self, model: Model) -> None:
        self.model = model
        self.meshes = {key: self.meshes.get(key) or ShadedMesh(mesh) for key, mesh in model.meshes.items()}
        self.poses = np.array([pose_row(body.pose) for body in model.bodies]).reshape(-1, 7)
        self.contacts: FloatArray = np.zeros((0, 6))
        self.tubes = {cable.path: Tube(cable) for cable in model.cables}
        self.wires: dict[str, WireTube] = {}
        follow(self.wires, taut_frames(model), model)
        self.coils: dict[str, Coil] = {}
        self.loose: Collection[str] = ()
        """These springs are broken or disabled, and are not drawn."""
        self.select(self._paths)
        self.set_mode(self.mode)
        self.coils = {joint.path: self._coil(joint) for joint in model.joints if joint.kind == "spring"}
        corners = self.corners()
        self.size = max(float(np.linalg.norm(np.ptp(corners, axis=0))), 1e-3)
        """The size is the diagonal of the scene as it starts."""

    def _coil(self, joint: Joint) -> Coil:
        """A coil's width goes by the smaller of its two bodies."""
        ends = (self.parts.radius[self.parts.body == self.model.body_index[it]] for it in self.model.ends(joint))
        size = min((2 * float(radii.max()) for radii in ends if len(radii)), default=0.1)
        return Coil(joint, self.connector_pose(joint.sock), self.connector_pose(joint.plug), size)

    def set_mode(self, mode: ViewMode) -> None:
        self.mode = mode
        self.parts = DrawnParts(self.model, mode, self.meshes)
        self.set_poses(self.poses)

    def set_poses(self, poses: FloatArray) -> None:
        parts = self.parts
        sane = np.abs(poses).max(axis=1) < _FARTHEST
        self.poses = np.where(sane[:, None], poses, self.poses)
        index = self.model.body_index
        sane[[index[path] for path in self.hidden if path in index]] = False
        for path in self.preview.keys() & index.keys():
            self.poses[index[path]] = pose_row(self.preview[path])
        world = composed(self.poses[parts.body], parts.pose)
        reach = np.einsum("nij,nj->ni", np.abs(matrices(world[:, 3:])), parts.half)
        self.placed = PlacedParts(world, carried(world, parts.middle), reach, sane[parts.body])
        for coil in self.coils.values():
            coil.stretch(self.connector_pose(coil.joint.sock), self.connector_pose(coil.joint.plug))
        self.revision += 1

    def set_cables(self, frames: Sequence[CableFrame]) -> bool:
        """Return whether any has moved."""
        moved = [tube.lay(it.points, it.frames) for tube, it in zip(self.tubes.values(), frames, strict=False)]
        self.revision += any(moved)
        return any(moved)

    def set_wires(self, frames: Sequence[WireFrame]) -> bool:
        """Return whether any has moved, come or gone."""
        moved = bool(frames) and follow(self.wires, frames, self.model)
        self.revision += moved
        return moved

    @property
    def all_tubes(self) -> list[TubeMesh]:
        return [*self.tubes.values(), *self.wires.values(), *self.coils.values()]

    @property
    def shown_tubes(self) -> list[TubeMesh]:
        return [tube for tube in self.all_tubes if tube.source not in self.hidden and tube.source not in self.loose]

    @property
    def boxes(self) -> BoundingBoxes:
        placed = self.placed
        parts = BoundingBoxes(placed.middles, placed.reach, self.parts.half, placed.sane & self.parts.casts_shadow)
        return BoundingBoxes(*map(np.concatenate, zip(parts, *(tube.boxes for tube in self.shown_tubes), strict=True)))

    def select(self, paths: Sequence[str]) -> None:
        self._paths = tuple(paths)
        self.selection = HighlightedParts.of(self.model, paths)

    def pose(self, body: str) -> Pose:
        return row_pose(self.poses[self.model.body_index[body]])

    def connector_pose(self, path: str) -> Pose:
        connector = self.model.connector[path]
        return self.pose(connector.body) @ connector.pose

    def corners(self, bodies: Iterable[int] | None = None, cables: Collection[str] = ()) -> FloatArray:
        """Return points that enclose some bodies and cables, or everything, shape (n, 3)."""
        chosen = list(range(len(self.poses)) if bodies is None else bodies)
        around = [tube.corners() for tube in self.all_tubes if bodies is None or tube.source in cables]
        if not around or np.isin(self.parts.body, chosen).any():
            around.append(self._body_corners(chosen))
        return np.concatenate(around)

    def _body_corners(self, chosen: list[int]) -> FloatArray:
        """Return the corners of the bodies' bounds, or of a small box round bodies that have no shape."""
        shown = np.isin(self.parts.body, np.array(chosen, dtype=int))
        if not shown.any():
            origins: FloatArray = self.poses[chosen, :3] if chosen else np.zeros((1, 3))
            return (origins[:, None] + (0.1 if chosen else 0.5) * _CORNERS).reshape(-1, 3)
        offsets = (_CORNERS * self.parts.half[shown, None]) @ matrices(self.placed.poses[shown, 3:]).transpose(0, 2, 1)
        points: FloatArray = self.placed.middles[shown, None] + offsets
        return points.reshape(-1, 3)

    def near(self, lens: CameraView) -> float:
        """Return the farthest near plane that cuts nothing, since depth is the finer the farther that is."""
        boxes = self.boxes
        depths, radius = lens.depth(boxes.middles), boxes.radius
        nearest = float((depths - radius)[depths + radius > 0].min(initial=np.inf))
        if self.model.ground:
            nearest = min(nearest, abs(float(lens.eye @ self.model.up_vector) - self.model.ground.height) / 2)
        return float(np.clip(0.9 * nearest, 0.004 * lens.focus, 0.2 * lens.focus))

    def layers(self, lens: CameraView, blur: float = 0.0) -> RenderPasses:
        """Sort the parts into batches. Surfaces may lose details that look smaller than `blur` pixels."""
        parts, placed = self.parts, self.placed
        rows = parts.rows.copy()
        rows[:, batches.POSITION], rows[:, batches.ROTATION] = placed.poses[:, :3], placed.poses[:, 3:]
        selected = np.isin(parts.body, np.fromiter(self.selection.bodies, int), kind="table")
        rows[:, batches.TINT] = selected
        if self.alarmed:
            alarmed = np.isin(parts.body, [self.model.body_index.get(path, -1) for path in self.alarmed])
            rows[alarmed, batches.COLOR], rows[alarmed, batches.EMISSIVE] = ALARM, (0.6, 0.0, 0.0)
        depths = lens.depth(placed.middles)
        pixels = np.sort(parts.half, axis=1)[:, 1] * lens.focal_length / np.maximum(np.abs(lens.scaling(depths)), 1e-9)
        layers = RenderPasses()
        translucent: list[tuple[float, Batch]] = []
        for look, span in parts.groups.items():
            members = np.arange(span.start, span.stop)[placed.sane[span]]
            # Solid parts go front to back, so that hidden pixels are never shaded.
            members = members[np.argsort(-depths[members] if look.translucent else depths[members])]
            crowding = max(1.0, len(members) / _CROWD) ** 0.3
            details = np.searchsorted(_DETAIL_RADII, pixels[members] / (crowding * (1 + blur / 4)))
            if look.mesh or look.translucent:
                details[:] = details.max(initial=0)
            for detail in np.flatnonzero(np.bincount(details))[::-1].tolist():
                same = members[details == detail]
                tolerance = blur * float(lens.scaling(depths[same] - parts.radius[same] / 2).min()) / lens.focal_length
                batch = Batch(parts.surface(look, detail, tolerance), rows[same], look.texture, look.projection)
                if look.translucent:
                    translucent.append((float(depths[same].mean()), batch))
                else:
                    layers.opaque.append(batch)
                if look.casts_shadow:
                    layers.casters.append(batch)
                if selected[same].any():
                    layers.selected.append(Batch(batch.surface, batch.rows[selected[same]]))
        layers.translucent = [batch for _, batch in sorted(translucent, key=lambda pair: -pair[0])]
        return layers

"""The planar linkage that a scene holds on one plane: its links, its pins, and what lies at a point."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from sim_backend.editing.scene.outline import Outline
from sim_backend.editing.scene.transforms import Poses
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import rotation_from_axes
from sim_backend.kinematics.forest import Partition
from sim_backend.kinematics.forward import connector_pose
from sim_backend.kinematics.planar import PlanarMechanism, moving_with
from sim_backend.model.pose import NO_ROTATION, UNIT_VECTORS, Pose, Vec3, cross, dot, rotate, scale, vec3
from sim_backend.model.shapes import Box

SEAT = "seat"
"""A fixed body's connector is a pivot if it has a child of this name, which carries the disc that marks it."""
_ABOVE_THE_GROUND = 0.05
_PARALLEL = 1 - 1e-6


class LinkagePin(NamedTuple):
    """Connectors that hinges hold on one axis, with those of moving bodies first."""

    connectors: tuple[str, ...]
    hinges: tuple[str, ...]
    pivot: str
    """This is the connector that is on a fixed body, if there is one."""


class Spot(NamedTuple):
    """A point of the plane, and the pin or else the moving body that lies there."""

    point: Vec3
    body: str = ""
    pin: LinkagePin | None = None


class Configuration(NamedTuple):
    """Where all the bodies and axes of a scene are at one moment."""

    poses: Poses
    positions: Mapping[str, float]


def own_bars(outline: Outline) -> dict[str, Node]:
    """Return the bar of each body of the scene's own text that has one."""
    bars = (it for it in outline.nodes.values() if it.tag == "bar" and not outline.is_foreign(it))
    return {it.parent.path: it for it in bars if it.parent and it.parent.path in outline.model.body}


def plane_facing(outline: Outline, normal: Vec3) -> Pose:
    """Return the plane of the links that face this way or the opposite one, or else a new plane by the origin."""
    up = outline.model.up_vector
    offset = _ABOVE_THE_GROUND * abs(dot(normal, up))
    for pose in (outline.model.body[it].pose for it in own_bars(outline)):
        if abs(dot(facing := rotate(pose.rot, UNIT_VECTORS[2]), normal)) > _PARALLEL:
            normal, offset = facing, dot(pose.trn, facing)
            break
    normal = vec3(round(it, 9) for it in normal)
    right = cross(up, normal) if abs(dot(up, normal)) < _PARALLEL else UNIT_VECTORS[0]
    return Pose(scale(normal, offset), rotation_from_axes(normal, right) or NO_ROTATION)


class Linkage:
    """The bars that lie in the xy plane of `plane`, with all that is joined to them."""

    def __init__(self, outline: Outline, plane: Pose) -> None:
        self.outline, self.model, self.plane = outline, outline.model, plane
        model = self.model
        self.bars = {body: bar for body, bar in own_bars(outline).items() if self._in_plane(model.body[body].pose)}
        self.bodies = moving_with(model, self.bars)
        self.joints = [it for it in model.joints if not set(self.bodies).isdisjoint(model.ends(it))]
        self.pins = self._find_pins()

    @property
    def start(self) -> Configuration:
        model = self.model
        return Configuration({it.path: it.pose for it in model.bodies}, {p: it.pos for p, it in model.axis.items()})

    def mechanism(self, now: Configuration) -> PlanarMechanism:
        return PlanarMechanism(self.model, self.plane, self.bodies, *now)

    def flattened(self, point: Vec3) -> Vec3:
        return self.plane.apply((*self.plane.inverse().apply(point)[:2], 0.0))

    def place_of(self, pin: LinkagePin, poses: Poses) -> Vec3:
        return self.flattened(connector_pose(self.model, poses, pin.connectors[0]).trn)

    def spot_at(self, point: Vec3, poses: Poses, reach: float, grid: float, under: str = "") -> Spot:
        """Return the pin within `reach` of a point, or else the topmost body there, or else the nearest grid point.

        On a link the point goes to the centre line, at a multiple of `grid` along it. The body `under` comes last.
        """
        pins = [(math.dist(place := self.place_of(pin, poses), point), place, pin) for pin in self.pins]
        if pins and (nearest := min(pins, key=lambda it: it[0]))[0] < reach:
            body = self.model.connector[nearest[2].connectors[0]].body
            return Spot(nearest[1], body if body in self.bodies else "", nearest[2])
        newest_first = self.bodies[::-1]
        for body in sorted(newest_first, key=lambda it: it == under):
            if self._covers(body, poses[body], point):
                x, y, _ = poses[body].inverse().apply(point)
                y = 0.0 if body in self.bars and abs(y) <= self.bars[body]["width"] / 2 else y
                return Spot(self.flattened(poses[body].apply((_rounded(x, grid), _rounded(y, grid), 0.0))), body)
        return Spot(self.on_grid(point, grid))

    def on_grid(self, point: Vec3, grid: float) -> Vec3:
        x, y, _ = self.plane.inverse().apply(point)
        return self.plane.apply((_rounded(x, grid), _rounded(y, grid), 0.0))

    def _covers(self, body: str, pose: Pose, point: Vec3) -> bool:
        for shape in self.model.body[body].shapes:
            if isinstance(shape.geometry, Box):
                local = (pose @ shape.pose).inverse().apply(point)
                if all(abs(local[axis]) <= shape.geometry.size[axis] / 2 for axis in (0, 1)):
                    return True
        return False

    def _in_plane(self, pose: Pose) -> bool:
        local = self.plane.inverse() @ pose
        return abs(local.trn[2]) < 1e-4 and rotate(local.rot, UNIT_VECTORS[2])[2] > _PARALLEL

    def _find_pins(self) -> list[LinkagePin]:
        model, groups, start = self.model, Partition(), self.start.poses
        hinges = [it for it in self.joints if it.kind == "hinge"]
        seats = (it.removesuffix(f"/{SEAT}") for it in model.connector if it.endswith(f"/{SEAT}"))
        found = [it.path for bar in self.bars.values() for it in bar.each("connector") if "axis" not in it.written]
        found += [end for it in self.joints if it.kind in ("hinge", "spring") for end in (it.sock, it.plug)]
        found += [it for it in seats if it in model.connector and self._in_plane(connector_pose(model, start, it))]
        for hinge in hinges:
            groups.join(hinge.sock, hinge.plug)

        def is_fixed(connector: str) -> bool:
            return not model.body[model.connector[connector].body].dynamical

        members: dict[str, list[str]] = {}
        for path in sorted((it for it in dict.fromkeys(found) if it in model.connector), key=is_fixed):
            members.setdefault(groups.find(path), []).append(path)
        return [
            LinkagePin(
                tuple(ends), tuple(it.path for it in hinges if it.sock in ends), ends[-1] if is_fixed(ends[-1]) else ""
            )
            for ends in members.values()
        ]


def _rounded(value: float, step: float) -> float:
    return round(value / step) * step if step else value

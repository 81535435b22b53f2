"""The shapes and the mass of a `bar`, the flat link of a planar linkage."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sim_backend.formats.meshes.mass import MassProperties, mass_of_primitive
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.pose import ZERO, Pose, Vec3, axis_angle
from sim_backend.model.shapes import Appearance, Box, Cylinder, Shape, Surface

LAYER_PITCH = 1.25
"""Layers lie this many thicknesses apart."""
_PIN = Appearance((0.78, 0.8, 0.84), (0.6, 0.6, 0.6))


def along_bar(connector: Node) -> Vec3:
    """Return the point of its bar from which a connector's `trn` counts."""
    bar = connector.parent
    return (connector["along"] * bar["length"], 0.0, 0.0) if bar and bar.tag == "bar" else ZERO


def layer_height(bar: Node) -> float:
    return float(bar["layer"] * LAYER_PITCH * bar["thickness"])


def _arms(bar: Node, pins: Sequence[Vec3]) -> Iterator[tuple[Pose, float]]:
    """Yield the middle and the length of the bar, and of an arm from each of its ends to each pin that is off it."""
    length = bar["length"]
    lines = [(0j, complex(length))]
    for x, y, _ in pins:
        if abs(y) > bar["width"] / 2:
            lines += [(0j, complex(x, y)), (complex(length), complex(x, y))]
        elif not -bar["width"] / 2 <= x <= length + bar["width"] / 2:
            lines.append((complex(min(max(x, 0), length)), complex(x, y)))
    for start, end in lines:
        middle, way = (start + end) / 2, end - start
        turn = axis_angle((0, 0, 1), math.atan2(way.imag, way.real))
        yield Pose((middle.real, middle.imag, layer_height(bar)), turn), abs(way)


def bar_shapes(bar: Node, pins: Sequence[Vec3], appearance: Appearance, surface: Surface) -> Iterator[Shape]:
    """Yield its shapes in its own frame. The pins are only drawn."""
    width, thickness = bar["width"], bar["thickness"]
    for middle, length in _arms(bar, pins):
        pieces: list[tuple[Box | Cylinder, Pose]] = [(Box((length, width, thickness)), middle)]
        pieces += [(Cylinder(width / 2, thickness), middle @ Pose((side * length / 2, 0, 0))) for side in (-1, 1)]
        for geometry, pose in pieces:
            yield Shape(geometry, pose, appearance=appearance, surface=surface, origin=bar.origin)
    for x, y, z in pins:
        low, high = min(z, layer_height(bar) - 0.6 * thickness), max(z, layer_height(bar) + 0.6 * thickness)
        yield Shape(
            Cylinder(width / 5, high - low), Pose((x, y, (low + high) / 2)), False, True, _PIN, origin=bar.origin
        )


def bar_masses(bar: Node, pins: Sequence[Vec3]) -> Iterator[MassProperties]:
    """Yield the properties of each arm at a density of 1: those of a box with half a disc at each end."""
    width, thickness = bar["width"], bar["thickness"]
    disc = mass_of_primitive(Cylinder(width / 2, thickness))
    for middle, length in _arms(bar, pins):
        box = mass_of_primitive(Box((length, width, thickness)))
        # The centroid of a half disc lies 4r/3π beyond its straight edge.
        apart = disc.mass * (length**2 / 4 + length * 2 * width / (3 * math.pi))
        inertia = box.inertia + disc.inertia + np.diag([0, apart, apart])
        yield MassProperties(box.mass + disc.mass, np.zeros(3), inertia).placed(middle, 1.0)

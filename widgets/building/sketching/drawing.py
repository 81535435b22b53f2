"""What the sketch draws over the view: the grid, and the symbols of pins, pivots and motors."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.editing.scene.adding import round_number
from sim_backend.editing.scene.linkage import Linkage, LinkagePin
from sim_backend.editing.scene.transforms import Poses
from sim_backend.model.pose import Pose, vec3
from widgets.scene_tools.pointing import placed
from widgets.viewport.camera import CameraView
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT

_CELL_PIXELS = 14.0
_GROUND_SYMBOL = np.array([(0, 0, 0), (-11, -20, 0), (-17, -20, 0), (17, -20, 0), (11, -20, 0), (0, 0, 0)], dtype=float)
_ARC = np.linspace(math.radians(-20), math.radians(200), 20)


def pixel_size(lens: CameraView) -> float:
    """Return the metres that a pixel covers at the camera's target."""
    return lens.focus / lens.focal_length


def grid_cell(lens: CameraView) -> float:
    return round_number(_CELL_PIXELS * pixel_size(lens))


def draw_grid(sketch: Sketch, plane: Pose) -> None:
    """Draw the grid round the camera's target, with every fifth line stronger."""
    lens, cell = sketch.lens, grid_cell(sketch.lens)
    middle = np.round(np.array(plane.inverse().apply(vec3(lens.eye - lens.focus * lens.axes[2]))[:2]) / cell)
    half = np.ceil(np.array([lens.width, lens.height]) * pixel_size(lens) / (2 * cell)) + 1
    low, high = middle - half, middle + half
    for axis in (0, 1):
        for index in range(int(low[axis]), int(high[axis]) + 1):
            ends = np.array([(*low, 0.0), (*high, 0.0)])
            ends[:, axis] = index
            sketch.line(placed(ends * cell, plane), sketch.theme.text, 1.0, 0.05 if index % 5 else 0.14)


def draw_pins(sketch: Sketch, linkage: Linkage, poses: Poses) -> None:
    for pin in linkage.pins:
        place = Pose(linkage.place_of(pin, poses), linkage.plane.rot)
        pixel = float(sketch.lens.metres_per_pixel(np.array(place.trn)))
        if pin.pivot:
            sketch.line(placed(_GROUND_SYMBOL * pixel, place), sketch.theme.text, 1.5)
        if sense := _motor_sense(linkage, pin):
            arc = placed(np.column_stack([np.cos(_ARC), np.sin(_ARC), 0 * _ARC])[::sense] * 32 * pixel, place)
            sketch.line(arc, HIGHLIGHT, 2.0)
            sketch.arrow(arc[-2], arc[-1], HIGHLIGHT)
        sketch.dot(place.trn, sketch.theme.text, 4.0)


def _motor_sense(linkage: Linkage, pin: LinkagePin) -> int:
    """Return 1 for a motor that turns counter-clockwise, −1 for one that turns clockwise, and otherwise 0."""
    axes = (linkage.model.axis[it] for it in pin.hinges)
    return next((int(np.sign(it.targetvel)) for it in axes if it.damper and it.targetvel), 0)

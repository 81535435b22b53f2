"""The state of one wire, or of one piece of a wire that was cut, and what can be read from it."""

from __future__ import annotations

import copy
import math
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from sim_backend.collision.shapes import FRICTION_RULES
from sim_backend.dynamics.cable_records import CABLE, FIXING, POINT, TOUCH, TOUCHES, WINCH
from sim_backend.model.cables import CableMaterial
from sim_backend.model.pose import FloatArray, Pose, Vec3, vec3
from sim_backend.model.wires import WinchFrame, Wire, WireElement, WireFrame, arc_points
from sim_backend.native.layout import Row, Table

_SPARE_POINTS = 192
"""A wire has room for this many points, and for four more for each that is pinned."""


class Pin(Struct, frozen=True):
    """What pins a point of a wire: an element, and the body that it is on."""

    element: WireElement
    body: str


class WireState:
    """Its four tables are its whole state. They become views when they are gathered into the solver's tables."""

    def __init__(self, path: str, wire: Wire, points: Table, fixings: Table, pins: Sequence[Pin]) -> None:
        """Take over rows, in which each pinned point gives the number of its fixing."""
        self.path, self.wire, self.pins = path, wire, tuple(pins)
        self.sources: tuple[str, ...] = (wire.path,)
        """It is made of these wires of the model, and has the material and the appearance of the first."""
        self.threaded: Collection[tuple[str, int]] = ()
        """It was laid through these shapes, each a body and a number, and does not collide with them."""
        self.first, self.fixings = 0, fixings
        self._allocate(max(_SPARE_POINTS + 4 * len(pins), len(points)))
        self.points[: len(points)] = points
        self.points["touches"] = 0
        self.summary["points"] = len(points)
        pinned = np.flatnonzero(points["fixing"] >= 0)
        rows = points["fixing"][pinned]
        fixings["point"], fixings["segment"] = 0, 0
        fixings["point"][rows], fixings["segment"][rows] = pinned, np.minimum(pinned, len(points) - 2)
        fixings["share"][rows] = pinned == len(points) - 1

    def _allocate(self, capacity: int) -> None:
        self.summary, self.points = np.zeros(1, CABLE), np.zeros(capacity, POINT)
        self.contacts = np.zeros(TOUCHES * capacity, TOUCH)
        self.summary["wire"], self.summary["capacity"] = 1, capacity

    @property
    def layout(self) -> tuple[object, ...]:
        """Two states that agree in this can take each other's rows."""
        return self.path, self.sources, [pin.element.path for pin in self.pins], int(self.summary["capacity"][0])

    def outline(self) -> WireState:
        """Return a copy without the rows, which a snapshot of the world holds."""
        other = copy.copy(self)
        other.summary, other.points, other.contacts, other.fixings = (
            self.summary.copy(), np.zeros(0, POINT), np.zeros(0, TOUCH), np.zeros(0, FIXING),
        )  # fmt: skip
        return other

    def blank(self) -> WireState:
        """Return a copy of an outline, with empty rows for a snapshot to be restored into."""
        other = copy.copy(self)
        other._allocate(int(self.summary["capacity"][0]))
        other.fixings = np.zeros(len(self.pins), FIXING)
        return other

    def set_material(self, material: CableMaterial) -> None:
        """Fill in everything that depends on its material and its radius."""
        wire, points, summary, section = self.wire, self.live, self.summary, self.wire.section
        stiffness, density = material.stiffnesses(section)[3], material.line_density(section)
        points["round"], points["area"] = 1, section.area
        points["radius"] = points["outer"] = points["rounding"] = points["half"] = wire.radius
        points["stiffness"][:, 3], points["lag"][:, 2] = stiffness, material.damping_in("stretch", section)
        points["clear_a"] = points["clear_b"] = -1
        masses = density * points["length"][:-1]
        points["mass"] = (np.append(masses, 0.0) + np.append(0.0, masses)) / 2
        for fixing in self.fixings[(self.fixings["element"]["kind"] == WINCH) & (self.fixings["on"] > 0)]:
            if (stored := fixing["element"]["stored"]) < math.inf:
                points["mass"][fixing["point"] - self.first] += density * stored
        summary["line_density"], summary["drag"], summary["resolution"] = density, wire.drag, wire.resolution
        summary["friction"] = wire.surface.static_friction, wire.surface.dynamic_friction
        summary["friction_rule"] = FRICTION_RULES[wire.surface.friction_rule]

    @property
    def live(self) -> Table:
        """The rows of the points that it has now."""
        return self.points[: self.summary["points"][0]]

    @property
    def rest_length(self) -> float:
        return float(self.live["length"].sum())

    @property
    def length(self) -> float:
        """Return its stretched length, in which a segment that is slack counts with its rest length."""
        segments = self.live[:-1]
        stretch = (segments["span"] + segments["kink"] - segments["length"]).clip(0)
        return float(segments["length"].sum() + stretch[segments["arc"] == 0].sum())

    @property
    def mass(self) -> float:
        """Return the mass of the rope that is off its winches."""
        return float(self.summary["line_density"][0] * self.rest_length)

    @property
    def momentum(self) -> FloatArray:
        points = self.live
        return np.asarray(points["mass"] @ points["vel"][:, :3] + points["drift"].sum(axis=0))

    @property
    def tension(self) -> FloatArray:
        """Return the greatest tension of each segment in the last step. An arc has the mean of its neighbours'."""
        segments = self.live[:-1]
        tension, arcs = np.array(segments["tension"]), np.flatnonzero(segments["arc"])
        tension[arcs] = (tension[arcs - 1] + tension[arcs + 1]) / 2
        return tension

    @property
    def end_tension(self) -> tuple[float, float]:
        pins, last = self.points["fixing"], self.summary["points"].item() - 1
        return self._end_tension(pins.item(0)), self._end_tension(pins.item(last))

    def _end_tension(self, index: int) -> float:
        if index < 0:
            return 0.0
        on_winch = self.pins[index].element.kind == "winch"
        return float((self.fixings["element"]["tension"] if on_winch else self.fixings["peak_force"]).item(index))

    @property
    def peak_tension(self) -> float:
        segments = self.summary["points"].item() - 1
        return float(max(*self.points["tension"][:segments].tolist(), *self.end_tension))

    def fixing_of(self, element: str) -> Row | None:
        return next(
            (row for pin, row in zip(self.pins, self.fixings, strict=True) if pin.element.path == element), None
        )

    def tensions_at(self, fixing: Row, gravity: Vec3) -> tuple[float, float]:
        """Return the tension where the wire meets a sheave or an eye, and where it leaves it."""
        return self.tensions_beside(fixing["point"] - self.first, gravity) if fixing["on"] else (0.0, 0.0)

    def tensions_beside(self, point: int, gravity: Vec3) -> tuple[float, float]:
        """Return the tension before a point that rope runs through, and after it or after the arc that it starts."""
        sides = self.points[[point - 1, point + self.points["arc"][point]]]
        weights = self.summary["line_density"][0] * sides["length"] / 2 * (sides["tangent"] @ gravity) * (-1, 1)
        before, after = (sides["tension"] + weights).clip(0).tolist()
        return before, after

    def line(self, poses: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return its points with the arcs round sheaves, their places, and the tension between each two."""
        points, tension = self.live, self.tension
        line, places = np.array(points["x"]), np.append(0.0, points["length"][:-1].cumsum())
        for index in np.flatnonzero(points["arc"][:-1])[::-1]:
            fixing, element = self.fixings[points["fixing"][index]], self.pins[points["fixing"][index]].element
            body = poses[fixing["body"]].tolist()
            frame = Pose(tuple(body[:3]), tuple(body[3:7])) @ Pose(
                vec3(fixing["element"]["centre"]), tuple(fixing["rot"])
            )
            rim = arc_points(element, frame, vec3(line[index]), max(points["length"][index] / element.radius, 0.0))[
                1:-1
            ]
            if rim:
                between = np.linspace(places[index], places[index + 1], len(rim) + 2)[1:-1]
                line, places = np.insert(line, index + 1, rim, axis=0), np.insert(places, index + 1, between)
                tension = np.insert(tension, index + 1, [tension[index]] * len(rim))
        return line, places, tension

    def frame(self, poses: FloatArray) -> WireFrame:
        line, places, tension = self.line(poses)
        winches = tuple(
            WinchFrame(
                pin.element.path,
                float(it["paid_out"]),
                max(float(it["stored"]), 0.0),
                float(it["force"]),
                float(it["targetvel"]),
            )
            for pin, it in zip(self.pins, self.fixings["element"], strict=True)
            if it["kind"] == WINCH
        )
        return WireFrame(self.path, line, tension, self.wire.radius, winches, self.wire.path, places)

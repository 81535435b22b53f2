"""One cable while it runs: its rows of the tables, filled from the model, and what can be read from them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from sim_backend.collision.shapes import FRICTION_RULES
from sim_backend.dynamics.cable_records import BALL, CABLE, FIXING, LOCK, POINT, PULL, SHORT, TOUCH, TOUCHES
from sim_backend.dynamics.cabling.parts import Parts
from sim_backend.dynamics.records import USUAL_STEP
from sim_backend.model.cables import DIRECTIONS, Anchor, Cable, CableFrame, CableMaterial, anchor_as_it_lies
from sim_backend.model.polylines import along, chords
from sim_backend.model.pose import FloatArray, Pose, Quat, Vec3, conjugate, multiply, rotation_vector, unit_quat, vec3
from sim_backend.native.layout import Row, Table

_RIGID = 1e3
"""A contact is at least this many times as stiff as a segment's inertia over the usual step, at most its square."""
_SOFTEST = 1e7
"""A cable resists being squashed with its modulus of bending, but with no less than this, in Pa."""
_ANCHORED = 100.0
"""An anchor is this many times as stiff as a segment."""
_VISCOUS = 2.0
"""That is with its damper, at this many times the rate of steps. A load would ring on a softer anchor."""
FINE = 0.7
"""A segment of no more than this many radii is short enough for a knot that is pinched on an edge."""
_ROUNDING = 1 / 3
"""Between cables, a rectangle's corners have this share of its half width as their radius, or its half thickness."""
_OF_MAKEUP = ("round", "half", "area", "radius", "outer", "core", "rounding", "stiffness", "trapeze", "lag", "yields")
"""These fields of a point follow from its segment's material and section alone."""
_MARGIN = 20.0
"""Long segments are divided when they come within this many radii of a twist or a knot."""


def turn_between(start: Quat, end: Quat) -> Vec3:
    """Return the strain between two frames: the rotation vector from the first to the second, in its own axes."""
    return rotation_vector(multiply(conjugate(start), end))


class Touches(Struct, frozen=True, eq=False):
    """What pressed on each segment in the last step. These may be views, which the next step overwrites."""

    force: FloatArray
    """The sum of the normal forces, in N."""
    touched: Table
    """What pressed hardest, as an index of `Cables.touchable`, or -1 for nothing."""
    slip: FloatArray
    """How far that slid over the segment, in metres."""


class CableState:
    """Its four tables and its `parts` are its whole state. The tables become views when the solver gathers them.

    The tables have a row for each of the solver's points. The readings have one for each of the model's.
    """

    def __init__(self, cable: Cable, start: Mapping[str, Pose]) -> None:
        """Lay the cable along its route, with its anchors' bodies at `start`."""
        self.cable = cable
        self.anchors: list[Anchor] = []
        self.clearances: list[tuple[float, float]] = []
        """For each anchor, the stretch of cable that makes no contact with its body."""
        self._first_lags: FloatArray | None = None
        """Anchors are made for the damping that it was laid with. Stiffening one under load would be a shock."""
        self.first = 0
        """The row of its first point in the solver's table."""
        self.parts = Parts(np.ones(cable.segments, dtype=np.int64))
        self.summary, self.contacts = np.zeros(1, CABLE), np.zeros(TOUCHES * (cable.segments + 1), TOUCH)
        self.fixings = np.zeros(1, FIXING)
        """The first is the pull, and then each anchor has one."""
        self.fixings["kind"], self.fixings["rot"] = PULL, (1.0, 0.0, 0.0, 0.0)
        self.points = points = np.zeros(cable.segments + 1, POINT)
        frames = [*cable.route.frames, cable.route.frames[-1]]
        points["x"], points["q"], points["place"] = cable.route.points, frames, cable.places
        points["length"][:-1] = cable.route.lengths
        points["strain"][1:-1] = [turn_between(a, b) for a, b in itertools.pairwise(frames[:-1])]
        points["touched"], points["wrap_shape"], points["sunk"] = -1, -1, 1
        for anchor in cable.route.anchors:
            self.add_anchor(anchor)
        if cable.rebind:
            self.rebind(start)

    def add_anchor(self, anchor: Anchor) -> None:
        """Fix it to a body. A lock parts a hinge in two, which share the rest angles that the hinge had."""
        self.anchors.append(anchor)
        self.fixings = np.concatenate([self.fixings, np.zeros(1, FIXING)])
        fixing = self.fixings[-1]
        fixing["kind"], fixing["on"] = LOCK if anchor.joint == "lock" else BALL, 1
        fixing["slides"] = anchor.joint == "slide" and self.cable.segments > 1
        fixing["trn"], fixing["rot"] = anchor.pose.trn, anchor.pose.rot
        self.place(fixing, anchor.at)
        fixing["rest"] = np.outer([-0.5, 0.5], self.points["rest"][fixing["point"] - self.first])

    def make_room(self, parts: Parts) -> None:
        """Give it blank tables for other parts, which a snapshot of the world is about to fill."""
        self.parts, count = parts, int(parts.marks[-1]) + 1
        self.points, self.contacts = np.zeros(count, POINT), np.zeros(TOUCHES * count, TOUCH)
        self.points["wrap_shape"], self.points["place"] = -1, np.interp(range(count), parts.marks, self.cable.places)

    @property
    def places(self) -> FloatArray:
        """The place of each of the solver's points."""
        return np.asarray(self.points["place"])

    def divisible(self, finely: bool) -> Table:
        """Which of the solver's segments are too long for a knot, or for a kink, and are neither fixed nor stated."""
        segments, fixed = self.points[:-1], self.fixings[1:][self.fixings["slides"][1:] == 0]
        long = segments["length"] > (FINE if finely else SHORT) * segments["radius"]
        for held in (fixed["segment"], fixed["point"] - 1, fixed["point"]):
            long[(held - self.first).clip(0, len(long) - 1)] = False
        return np.asarray(long & (self.cable.routing != "direct"))

    @property
    def finely_divided(self) -> bool:
        """Whether it has been divided for a kink. All that runs up to its knots is then divided as finely."""
        segments = self.points[:-1]
        return bool((segments["length"] <= FINE * segments["radius"])[self.parts.spread(self.parts.counts) > 1].any())

    def place(self, fixing: Row, at: float) -> None:
        places = self.places
        segment = min(max(int(places.searchsorted(at)) - 1, 0), len(places) - 2)
        share = min(max((at - places[segment]) / (places[segment + 1] - places[segment]), 0.0), 1.0)
        fixing["segment"], fixing["share"] = self.first + segment, share
        fixing["point"] = self.first + segment + (share > 0.5)

    def rebind(self, bodies: Mapping[str, Pose]) -> None:
        """Make the present bends and twists those of rest."""
        self.points["rest"] = self.points["strain"]
        self.points["moment"] = self.fixings["moment"] = self.points["sharper"] = self.fixings["sharper"] = 0.0
        self.summary["calm"] = 0
        for anchor, fixing in zip(self.anchors, self.fixings[1:], strict=True):
            back, point = conjugate((bodies[anchor.body] @ anchor.pose).rot), fixing["point"] - self.first
            for side, segment in enumerate((max(point - 1, 0), min(point, len(self.points) - 2))):
                fixing["rest"][side] = rotation_vector(multiply(back, unit_quat(self.points["q"][segment])))

    def set_materials(self, materials: Mapping[str, CableMaterial], timestep: float) -> None:
        """Fill in everything that depends on its materials and cross-sections."""
        cable, points, segments = self.cable, self.points, self.points[:-1]
        kinds = {kind: index for index, kind in enumerate(dict.fromkeys(cable.makeup))}
        table = np.zeros(len(kinds), POINT)
        for row, (name, section) in zip(table, kinds, strict=True):
            material, half = materials[name], (section.width / 2, section.height / 2)
            row["round"], row["half"], row["area"] = section.round, half, section.area
            row["radius"], row["outer"] = min(half), half[0] if section.round else math.hypot(*half)
            row["rounding"] = half[0] if section.round else min(*half, _ROUNDING * max(half))
            row["core"] = row["half"] - row["rounding"]
            row["stiffness"], row["lag"] = (
                material.stiffnesses(section),
                [material.damping_in(it, section) for it in DIRECTIONS],
            )
            row["trapeze"] = (sum(section.second_moments) - section.torsion_constant) / section.area
            row["yields"] = material.yield_bend or math.inf, material.yield_twist or math.inf
            row["squash"] = material.young_in("bend", section)
            row["mass"] = material.line_density(section)
            row["spin"] = row["mass"] * sum(section.second_moments) / section.area
        chosen, lengths = self.parts.spread(table[[kinds[kind] for kind in cable.makeup]]), segments["length"]
        for name in _OF_MAKEUP:
            segments[name], points[name][-1] = chosen[name], chosen[name][-1]
        masses = chosen["mass"] * lengths
        points["mass"] = (np.append(masses, 0.0) + np.append(0.0, masses)) / 2
        points["spin"] = np.append(chosen["spin"] * lengths, 1.0)
        summary, surface = self.summary, cable.surface
        summary["damping"], summary["drag"] = (cable.linear_damping, cable.angular_damping), cable.drag
        summary["friction"] = surface.static_friction, surface.dynamic_friction
        summary["friction_rule"], summary["mass"] = FRICTION_RULES[surface.friction_rule], masses.sum()
        summary["length"], summary["flat"] = cable.rest_length, not chosen["round"].all()
        inertial, axial = masses / USUAL_STEP**2, chosen["stiffness"][:, 3]
        hardest = _RIGID**2 * inertial * self.parts.spread(self.parts.counts)  # Dividing a segment must not soften it.
        segments["contact_stiffness"] = np.clip(axial / chosen["radius"], _RIGID * inertial, hardest)
        across = np.maximum(chosen["squash"], _SOFTEST) * math.pi * chosen["radius"]
        segments["squash"] = np.maximum(across, _RIGID * inertial)

        # A hinge is the halves of two segments in series.
        give = lengths[:, None] / 2 / chosen["stiffness"][:, :3]
        hinges, lag = points[1:-1], give * chosen["lag"][:, [0, 0, 1]]
        hinges["hinge"] = 1 / (give[:-1] + give[1:])
        hinges["hinge_lag"] = (lag[:-1] + lag[1:]) * hinges["hinge"]
        points["hinge_yields"] = math.inf
        hinges["hinge_yields"] = np.minimum(chosen["yields"][:-1], chosen["yields"][1:])
        if self._first_lags is None:
            self._first_lags = np.array(segments["lag"][:, 2])
        segments["near_long"], segments["halvable"] = self._near_long(), self.divisible(finely=True)
        first_lags = self.parts.spread(self._first_lags)
        for fixing in self.fixings[1:]:
            segment = fixing["segment"] - self.first
            viscous = 1 + _VISCOUS * first_lags[segment] / timestep
            fixing["stiffness"] = _ANCHORED * max(
                viscous * axial[segment] / lengths[segment], masses[segment] / timestep**2
            )
            if fixing["kind"] == LOCK:
                points["hinge"][fixing["point"] - self.first] = 0.0

    def _near_long(self) -> Table:
        segments, before = self.points[:-1], np.append(0, self.divisible(self.finely_divided).cumsum())
        starts, ends, margins = segments["place"], self.points["place"][1:], _MARGIN * segments["radius"]
        return np.asarray(before[starts.searchsorted(ends + margins)] > before[ends.searchsorted(starts - margins)])

    def pose_at(self, at: float) -> Pose:
        return anchor_as_it_lies(self.places, self.points["x"], self.points["q"][:-1], at)

    def points_at(self, places: FloatArray | tuple[float, ...]) -> FloatArray:
        return along(self.points["x"], self.places, places)

    @property
    def positions(self) -> FloatArray:
        return np.asarray(self.points["x"][self.parts.marks])

    @property
    def orientations(self) -> FloatArray:
        """The frame of each segment. That of a divided one is its middle part's, or halfway between two."""
        frames, marks = self.points["q"], self.parts.marks
        if not self.parts.divided:
            return np.array(frames[:-1])
        one, two = frames[(marks[:-1] + marks[1:] - 1) // 2], frames[(marks[:-1] + marks[1:]) // 2]
        both = one + two * np.sign((one * two).sum(axis=1, keepdims=True))
        return np.asarray(both / np.linalg.norm(both, axis=1, keepdims=True))

    @property
    def spans(self) -> FloatArray:
        """The present length of each of the solver's segments."""
        segments = self.points[:-1]
        return np.asarray(chords(self.points["x"]) + segments["bow"] + segments["wound"] + segments["misfit"])

    @property
    def tension(self) -> FloatArray:
        return np.array(self.parts.greatest(self.points["tension"][:-1]))

    @property
    def curvature(self) -> FloatArray:
        return self.parts.at_hinges(self._curvatures[1:-1])

    @property
    def min_bend_radius(self) -> float:
        """This counts the bends at locked ends, which are often the tightest."""
        most = float(self._curvatures.max())
        return 1 / most if most else math.inf

    @property
    def twist(self) -> FloatArray:
        return self.parts.at_hinges(self.points["strain"][1:-1, 2] / self._hinge_spans)

    @property
    def bend_torque(self) -> FloatArray:
        """This counts what a sharp bend adds, but not past the torque at which the cable yields."""
        plain, sharp = (np.hypot(*self._moments(sharpened)[:, :2].T) for sharpened in (0.0, 1.0))
        return self.parts.at_hinges(np.maximum(plain, np.minimum(sharp, self.points["hinge_yields"][1:-1, 0])))

    @property
    def twist_torque(self) -> FloatArray:
        return self.parts.at_hinges(self._moments(0.0)[:, 2])

    @property
    def touches(self) -> Touches:
        segments, parts = self.points[:-1], self.parts
        touched, slip = (parts.of_greatest(segments[name], segments["hardest"]) for name in ("touched", "slip"))
        return Touches(parts.total(segments["contact_force"]), touched, slip)

    @property
    def anchor_loads(self) -> FloatArray:
        """The cable's force and torque on each anchor, about the anchor, in world axes. Shape (anchors, 6)."""
        return np.hstack([self.fixings["force"][1:], self.fixings["torque"][1:]])

    @property
    def _hinge_spans(self) -> FloatArray:
        spans = self.spans
        return (spans[:-1] + spans[1:]) / 2

    @property
    def _curvatures(self) -> FloatArray:
        """The curvature at every point. Within a lock it is that of the side that bends more."""
        strain = self.points["strain"] + self.points["sharper"]
        halves = np.concatenate([[0.0], self.spans / 2, [0.0]])
        curvatures: FloatArray = np.hypot(strain[:, 0], strain[:, 1]) / (halves[:-1] + halves[1:])
        for fixing in self.fixings[self.fixings["kind"] == LOCK]:
            point = fixing["point"] - self.first
            bends = fixing["strain"] + fixing["sharper"]
            sides = zip(bends.tolist(), halves[point : point + 2].tolist(), strict=True)
            curvatures[point] = max(curvatures[point], *(math.hypot(x, y) / half for (x, y, _), half in sides if half))
        return curvatures

    def _moments(self, sharpened: float) -> FloatArray:
        """Return the moment at every inner point. Within a lock it is that of the side that bears more."""
        points = self.points
        moments: FloatArray = points["moment"] + sharpened * points["hinge"] * points["sharper"]
        for fixing in self.fixings[self.fixings["kind"] == LOCK]:
            if 0 < (point := fixing["point"] - self.first) < len(points) - 1:
                halves = points[point - 1 : point + 1]
                hinges = 2 * halves["stiffness"][:, :3] / halves["length"][:, None]
                sides = (fixing["moment"] + sharpened * hinges * fixing["sharper"]) * [[-1.0], [1.0]]
                moments[point] = sides[np.linalg.norm(sides, axis=1).argmax()]
        return moments[1:-1]

    def frame(self) -> CableFrame:
        points, pull = self.points, self.fixings[0]
        segment = pull["segment"] - self.first
        held = (
            (1 - pull["share"]) * points["x"][segment] + pull["share"] * points["x"][segment + 1] if pull["on"] else ()
        )
        return CableFrame(
            self.positions,
            self.orientations,
            self.tension,
            self.curvature,
            self.twist,
            self.bend_torque,
            self.twist_torque,
            np.array(self.touches.force),
            tuple(self.anchors),
            (vec3(held), vec3(pull["trn"])) if pull["on"] else None,
        )

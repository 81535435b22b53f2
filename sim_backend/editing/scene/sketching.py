"""The edits that draw a planar linkage. They write ordinary bodies, hinges, sliders and springs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

from sim_backend.editing import markup
from sim_backend.editing.scene import adding, deleting, transforms, value_text
from sim_backend.editing.scene.adding import add_element
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.linkage import SEAT, Configuration, Linkage, LinkagePin, Spot
from sim_backend.formats.scenebuilder.bars import LAYER_PITCH
from sim_backend.formats.syntax.units import ANGLE, LENGTH
from sim_backend.kinematics.forward import connector_pose
from sim_backend.model.extent import bounds
from sim_backend.model.pose import UNIT_VECTORS, Pose, Vec3, add, axis_angle, dot, rotate, scale, subtract, wrap
from sim_backend.model.source import LinkworkError

_COLOURS = ("#e8833a", "#4a90d9", "#55b685", "#8e6bbf", "#e2574c", "#2fa8a0", "#d9719f")
_MOTOR_SPEED = "180[deg/s]"
_MOTOR_RATE = 1000.0
"""A motor's damper is this, in 1/s, times the inertia of the whole linkage at the end of its longest link."""
_SPRING_RATES = {"spring": (150.0, "[N/m]"), "damper": (1.0, "[N*s/m]")}
"""These are per kilogram of the linkage, which then swings about twice a second."""


class Sketcher:
    """Makes one edit to a linkage as it stands `now`, and makes that pose the start. `width` is for a first link."""

    def __init__(self, editor: SceneEditor, linkage: Linkage, now: Configuration, width: float) -> None:
        self._editor, self._linkage, self._now, self._plane = editor, linkage, now, linkage.plane
        self._poses = {body: now.poses[body] for body in linkage.bodies}
        bars = list(linkage.bars.values())
        self._width: float = bars[-1]["width"] if bars else width
        self._thickness: float = bars[-1]["thickness"] if bars else width / 4
        self._longest = max((bar["length"] for bar in bars), default=width)
        self._mass = sum(linkage.model.body[body].mass for body in linkage.bodies)

    def keep_pose(self) -> None:
        with self._change("Drag the Linkage"):
            pass

    def add_link(self, start: Spot, end: Spot) -> str:
        """Add a link in a layer of its own, hinged to whatever lies at its ends."""
        x, y, _ = subtract(*(self._plane.inverse().apply(it.point) for it in (end, start)))
        if math.hypot(x, y) < self._width / 4:
            raise LinkworkError("A link's two ends must lie apart.")
        if start.body and self._bodies_at(start) & self._bodies_at(end):
            raise LinkworkError("Both ends are on one link, so the new link could never move against it.")
        with self._change("Add Link"):
            sizes = {"length": math.hypot(x, y), "width": self._width, "thickness": self._thickness}
            bar = {
                "name": "bar",
                "unit_length": "mm",
                **{name: value_text.number(it, 1e-3) for name, it in sizes.items()},
            }
            bar |= {"layer": str(self._free_layer()), "vmat": "colour", "pmat": adding.material(self._editor, "steel")}
            ends = [markup.tag("connector", {"name": "start"}), markup.tag("connector", {"name": "end", "along": "1"})]
            pose = Pose(start.point, self._plane.rot) @ Pose(rot=axis_angle(UNIT_VECTORS[2], math.atan2(y, x)))
            body = self._add_body("link", pose, [markup.tag("bar", bar, ends)])
            for spot, name in ((start, "start"), (end, "end")):
                if spot.body or spot.pin:
                    self._add_hinge(self._connector_at(spot), f"{body}/bar/{name}")
            return body

    def add_pin(self, body: str, spot: Spot) -> str:
        """Give a link a further pin, hinged to whatever lies there. Off its centre line, that makes it a triangle."""
        if body in self._bodies_at(spot) and spot.pin:
            raise LinkworkError(f'"{body}" has a pin there already.')
        with self._change("Add Pin"):
            pin = self._add_connector(body, spot.point)
            if spot.pin or spot.body not in ("", body):
                self._add_hinge(self._connector_at(spot), pin)
            return body

    def toggle_ground(self, spot: Spot) -> list[str]:
        """Hinge a pin to the frame, or free one that is. Return the new joint, if there is one."""
        if spot.pin and spot.pin.pivot:
            with self._change("Free Pin"):
                deleting.delete(self._editor, [spot.pin.pivot])
                return []
        with self._change("Ground Pin"):
            pivot = self._add_pivot(spot.point)
            return [self._add_hinge(pivot, self._connector_at(spot))] if spot.body else []

    def move_pivot(self, pin: LinkagePin, point: Vec3) -> None:
        with self._change("Move Pivot"):
            shift = subtract(point, self._linkage.place_of(pin, self._now.poses))
            transforms.move(self._editor, [pin.pivot], Pose(shift), {})

    def add_slider(self, spot: Spot, towards: Spot) -> str:
        """Let a pin slide on the line to another point, where the position is zero.

        The rail is on the frame, unless that point is on the side of another link.
        """
        way = self._plane.inverse().apply(spot.point), self._plane.inverse().apply(towards.point)
        x, y, _ = subtract(*way)
        if not spot.body:
            raise LinkworkError("A slider starts at a pin, or on a link.")
        if math.hypot(x, y) < self._width / 4:
            raise LinkworkError("The second point gives the slider's direction, so it must lie apart from the pin.")
        sign = 1.0 if (round(x, 9), y) > (0, 0) else -1.0  # It counts to the right, or else upwards.
        turn = Pose(rot=self._plane.rot) @ Pose(rot=axis_angle(UNIT_VECTORS[2], math.atan2(sign * y, sign * x)))
        carrier = "" if towards.pin or towards.body in self._bodies_at(spot) else towards.body
        with self._change("Add Slider"):
            block = self._add_block(Pose(spot.point, turn.rot))
            self._add_hinge(self._connector_at(spot), f"{block}/pin")
            holder = carrier or self._frame()
            direction = rotate((self._pose(holder).inverse() @ turn).rot, UNIT_VECTORS[0])
            normal = {"axis": " ".join(f"{round(it, 6):zg}" for it in direction), "normal": "z"}
            rail = self._add_connector(holder, towards.point, "rail", normal)
            ends = {"sock": rail, "plug": f"{block}/rail", "pos": self._lengths(sign * math.hypot(x, y))}
            joint = add_element(self._editor, "slider", ends)
            self._hold_roots()
            if not carrier:
                self._draw_rail(block, rail)
            return joint

    def add_spring(self, start: Spot, end: Spot) -> str:
        """Add a spring that is unloaded as drawn. An end that is on nothing is fixed to the frame."""
        if start.body == end.body or (length := math.dist(start.point, end.point)) < self._width / 4:
            raise LinkworkError("A spring goes from one link to another, or to the ground.")
        with self._change("Add Spring"):
            sock, plug = (self._connector_at(it) for it in sorted((start, end), key=lambda it: bool(it.body)))
            gains = {name: f"{rate * self._mass:.2g}{unit}" for name, (rate, unit) in _SPRING_RATES.items()}
            ends = {"sock": sock, "plug": plug, "unit_length": "mm", "length": value_text.number(length, 1e-3)}
            return add_element(self._editor, "spring", ends | gains)

    def toggle_motor(self, spot: Spot) -> str:
        """Have a pin's hinge turn at a steady speed, or stop driving it."""
        model = self._linkage.model
        if not spot.pin or not spot.pin.hinges:
            raise LinkworkError("A motor goes on a pin that is grounded, or that joins two links.")
        pivot = spot.pin.pivot
        hinge = min(spot.pin.hinges, key=lambda it: (not model.axis[it].damper, model.joint[it].sock != pivot))
        drive: dict[str, str | None] = {"damper": None, "targetvel": None}
        if not model.axis[hinge].damper:
            damper = adding.round_number(_MOTOR_RATE * self._mass * self._longest**2)
            drive = {"damper": f"{damper:g}[Nm*s/rad]", "targetvel": _MOTOR_SPEED}
        with self._change("Motor"):
            self._editor.apply(self._editor.setting(self._editor.outline[hinge], drive))
        return hinge

    @contextmanager
    def _change(self, label: str) -> Iterator[None]:
        editor = self._editor
        with editor.change(label):
            axes = (path for joint in self._linkage.joints if joint.places for path in joint.axis_paths)
            transforms.keep_pose(editor, self._poses, {path: self._now.positions[path] for path in axes})
            editor.refresh()
            yield

    def _hold_roots(self) -> None:
        """A new joint may give a tree another root, whose own place in the text is out of date."""
        self._editor.refresh()
        transforms.keep_pose(self._editor, self._poses, {})
        self._editor.refresh()

    def _lengths(self, *values: float) -> str:
        return value_text.numbers(values, LENGTH, self._editor.outline.root.units)

    def _pose(self, body: str) -> Pose:
        self._editor.refresh()
        return self._poses.get(body) or self._editor.model.body[body].pose

    def _bodies_at(self, spot: Spot) -> set[str]:
        return {self._linkage.model.connector[it].body for it in spot.pin.connectors} if spot.pin else {spot.body}

    def _free_layer(self) -> int:
        """Return the first layer that lies clear above every body of the linkage."""
        model, pitch = self._linkage.model, LAYER_PITCH * self._thickness
        bodies = [(model.body[it], self._plane.inverse() @ model.body[it].pose) for it in self._linkage.bodies]
        top = float(bounds(bodies, model.meshes)[1][2]) if bodies else 0.0
        return max(1, math.ceil((top + self._thickness / 2) / pitch))

    def _add_body(self, name: str, pose: Pose, parts: list[str]) -> str:
        colour = markup.tag("vmat", {"name": "colour", "colorname": _COLOURS[len(self._poses) % len(_COLOURS)]})
        attributes = value_text.pose_attributes(pose, self._editor.outline.root.units) | {"auto_mass": "true"}
        body = add_element(self._editor, "body", attributes, [*parts, colour], name=name)
        self._poses[body] = pose
        return body

    def _add_block(self, pose: Pose) -> str:
        height, steel = self._free_layer() * LAYER_PITCH * self._thickness, adding.material(self._editor, "steel")
        size = self._lengths(2.5 * self._width, 1.5 * self._width, self._thickness)
        parts = [
            markup.tag("connector", {"name": "pin"}),
            markup.tag("connector", {"name": "rail", "axis": "x", "normal": "z"}),
            markup.tag("connector", {"name": "centre", "trn": self._lengths(0, 0, height)}),
            markup.tag("box", {"name": "shape", "size": size}),
            markup.tag("attach", {"connector": "centre", "shape": "shape", "vmat": "colour", "pmat": steel}),
        ]
        return self._add_body("block", pose, parts)

    def _add_connector(self, body: str, point: Vec3, name: str = "point", more: dict[str, str] | None = None) -> str:
        """On a link, it keeps its share of the length when that changes."""
        x, y, z = self._pose(body).inverse().apply(point)
        bar, place = self._linkage.bars.get(body), {}
        if bar:
            place["along"], x = value_text.number(x / bar["length"]), 0.0
        if math.hypot(x, y, z) > 1e-6:
            place["trn"] = value_text.numbers((x, y, z), LENGTH, (bar or self._editor.outline[body]).units)
        return add_element(self._editor, "connector", place | (more or {}), name=name, parent=bar.path if bar else body)

    def _connector_at(self, spot: Spot) -> str:
        if spot.pin:
            return spot.pin.connectors[0]
        return self._add_connector(spot.body, spot.point) if spot.body else self._add_pivot(spot.point)

    def _add_hinge(self, sock: str, plug: str) -> str:
        self._editor.refresh()
        model = self._editor.model
        a, b = (self._pose(model.connector[it].body) @ model.connector[it].pose for it in (sock, plug))
        w, _, _, z = (a.inverse() @ b).rot
        angle = value_text.numbers([wrap(2 * math.atan2(z, w))], ANGLE, self._editor.outline.root.units)
        name = "pin" if model.body[model.connector[sock].body].dynamical else "pivot"
        hinge = add_element(self._editor, "hinge", {"sock": sock, "plug": plug, "pos": angle}, name=name)
        self._hold_roots()
        return hinge

    def _frame(self) -> str:
        """Return the fixed body of this plane, which is added if there is none."""
        self._editor.refresh()
        outline = self._editor.outline
        for node in outline.root.each("body"):
            body = outline.model.body[node.path]
            if "boss" in node.children and not body.dynamical and not any(value_text.differs(body.pose, self._plane)):
                return body.path
        boss = {"radius": self._lengths(0.75 * self._width), "height": self._lengths(self._thickness)}
        parts = [
            markup.tag("cylinder", {"name": "boss", **boss, "collision": "false"}),
            markup.tag("vmat", {"name": "colour", "colorname": "slategray"}),
        ]
        attributes = value_text.pose_attributes(self._plane, outline.root.units) | {"dynamical": "false"}
        return add_element(self._editor, "body", attributes, parts, name="frame")

    def _add_pivot(self, point: Vec3) -> str:
        frame = self._frame()
        parts = [
            markup.tag("connector", {"name": SEAT}),
            markup.tag("attach", {"connector": SEAT, "shape": "boss", "vmat": "colour"}),
        ]
        place = {"trn": self._lengths(*self._plane.inverse().apply(point))}
        return add_element(self._editor, "connector", place, parts, name="point", parent=frame)

    def _draw_rail(self, block: str, rail: str) -> None:
        """Draw the rail as far as the block can go, and no further than the longest link each way."""
        linkage = Linkage(self._editor.outline, self._plane)
        now, ends = linkage.start, []
        zero, grip = connector_pose(linkage.model, now.poses, rail), now.poses[block].trn
        way = rotate(zero.rot, UNIT_VECTORS[2])
        for side in (-1, 1):
            mechanism = linkage.mechanism(now)
            mechanism.drag(block, grip, add(grip, scale(way, side * self._longest)))
            ends.append(dot(subtract(mechanism.poses[block].trn, zero.trn), way) + side * 2 * self._width)
        size = self._lengths(self._thickness, self._width / 2, ends[1] - ends[0])
        parts = [
            markup.tag("box", {"name": "shape", "size": size, "collision": "false"}),
            markup.tag("attach", {"connector": ".", "shape": "shape", "vmat": "colour"}),
        ]
        middle = {"trn": self._lengths(-self._thickness, 0, sum(ends) / 2)}
        add_element(self._editor, "connector", middle, parts, name="middle", parent=rail)

"""The tools that reeve a wire, cut one, and add a retractor, with their dialogs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit

from sim_backend.commands.wires import Cut
from sim_backend.editing.scene import reeving, retractors
from sim_backend.editing.scene.adding import round_number
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.reeving import WirePlan, WireStop
from sim_backend.editing.scene.retractors import Retractor
from sim_backend.formats.syntax import units as u
from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.cables import Cable
from sim_backend.model.findings import figure
from sim_backend.model.pose import ZERO, vec3
from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.model.source import LinkworkError, Problem
from widgets.cables.dialogs import NumbersDialog
from widgets.cables.fields import LENGTH_ENTRY, SHEET, SheetEntry, SheetField
from widgets.cables.tools import ClickTool, RouteTool
from widgets.common.text import tooltip
from widgets.scene_tools.session import EditSession
from widgets.viewport.sketch import Sketch
from widgets.viewport.tools import Pointer

_STEEL_ROPE = {"mass_per_length": 4000.0, "stretch_stiffness": 5e10}
"""These factors of the diameter's square are typical of a six-strand steel rope with a steel core."""
_FORCE = SheetEntry("", "N", "N", u.FORCE)
_WINCH = {"stored": SheetEntry("On the drum", "m", "m", u.LENGTH), "flim": _FORCE._replace(title="Greatest pull")}


class WireDialog(NumbersDialog):
    """Asks for the rope, the sheaves and the winch of a new wire."""

    def __init__(self, session: EditSession, stops: Sequence[WireStop]) -> None:
        super().__init__(session, "Add a Wire", "Add")
        self._stops, self._poses, model = stops, session.poses(), session.editor.model
        legs = [math.dist(a.spot.point, b.spot.point) for a, b in itertools.pairwise(stops)]
        size = max(sum(legs), 1e-3)
        diameter = min(round_number(size / 600), 0.05)
        elements = reeving.plan_elements(stops, diameter / 2, diameter)
        self.name = QLineEdit(session.outline.unused_name(session.outline.root, "wire"))
        self.name.setMaxLength(40)
        self.form.addRow("Name", self.name)
        self.diameter = self.field(LENGTH_ENTRY._replace(title="Diameter"), diameter)
        self.material = self.choice("Material", {"From a data sheet": ""} | {it: it for it in model.cable_material})
        self.sheet = {name: self.field(SHEET[name]) for name in (*_STEEL_ROPE, "max_tension")}
        self.sheave = self.field(LENGTH_ENTRY._replace(title="Sheave diameter"), 20 * diameter)
        self.efficiency = self.field(SheetEntry("Sheave efficiency", "%", "", u.NUMBER), 98)
        self.winch = {name: self.field(kind) for name, kind in _WINCH.items()}
        self.speed = self.field(SheetEntry("Winch speed", "m/s", "[m/s]", u.SPEED), min(round_number(size / 20), 1.0))
        for field in (self.sheet["max_tension"], *self.winch.values()):
            field.setPlaceholderText("no limit")
        self.keys = QCheckBox("Drive it with Page Up, Page Down and the right stick")
        taken = {port.signal for controller in model.controllers for port in controller.inputs}
        self.keys.setChecked(taken.isdisjoint(reeving.WINCH_INPUTS))
        self.keys.toggled.connect(self.speed.setEnabled)
        self.speed.setEnabled(self.keys.isChecked())
        self.form.addRow(self.keys)
        self.keep = QCheckBox("Start the scene in this pose")
        self.keep.setToolTip(tooltip("A wire is reeved taut in the pose in which the scene starts"))
        bodies = (model.body[stop.spot.body] for stop in stops if stop.spot.body)
        self.keep.setChecked(any(math.dist(it.pose.trn, self._poses.get(it.path, it.pose).trn) > 1e-3 for it in bodies))
        self.form.addRow(self.keep)
        self.form.setRowVisible(self.keep, self.keep.isChecked())
        self.form.setRowVisible(self.sheave, any(it.needs_wheel for it in elements))
        self.form.setRowVisible(self.efficiency, any(it.kind == "sheave" for it in elements))
        for row in (*self.winch.values(), self.speed, self.keys):
            self.form.setRowVisible(row, elements[0].kind == "winch")
        self.diameter.setFocus()
        self.diameter.selectAll()

    def outcome(self) -> str:
        for field in self.sheet.values():
            self.form.setRowVisible(field, not self.material.currentData())
        wire, line = reeving.planned(self._plan())
        self._new_material()
        self.session.show_preview([line])
        return f"{figure(wire.rest_length)} m of wire, laid taut. Empty figures are those of a steel rope."

    def apply(self) -> bool:
        client, name = self.session.bench.client, self.name.text().strip() or "wire"
        axes = zip(client.model.axis, client.frame.axes if client.frame else (), strict=False)
        positions = {path: axis.pos for path, axis in axes} if self.keep.isChecked() else None
        material = self.material.currentData() or self._new_material()
        edit = partial(reeving.add_wire, self.session.editor, name, self._plan(), material, self._poses, positions)
        return self.session.attempt(edit, selects=True)

    def _plan(self) -> WirePlan:
        radius, efficiency = _needed(self.diameter) / 2, self.efficiency.value() or 100.0
        if _needed(self.sheave) <= 4 * radius and self.form.isRowVisible(self.sheave):
            raise LinkworkError("A sheave must be more than twice as wide as the wire is thick.")
        if efficiency > 100:
            raise LinkworkError("A sheave's efficiency is at most 100%.")
        winch = {name: field.written(value) for name, field in self.winch.items() if (value := field.value())}
        attributes = {"winch": winch, "sheave": {"efficiency": f"{efficiency / 100:.6g}"}}
        elements = reeving.plan_elements(self._stops, radius, _needed(self.sheave) / 2)
        return WirePlan(elements, radius, attributes, _needed(self.speed) if self.keys.isChecked() else None)

    def _new_material(self) -> dict[str, str]:
        typical = {name: float(f"{value * _needed(self.diameter) ** 2:.2g}") for name, value in _STEEL_ROPE.items()}
        for name, value in typical.items():
            self.sheet[name].suggest(value)
        values = {name: field.value() or typical.get(name) for name, field in self.sheet.items()}
        return {name: self.sheet[name].written(value) for name, value in values.items() if value}


class WireTool(RouteTool[WireStop]):
    """Reeves a new wire through clicked points."""

    name = "wire"

    @property
    def hint(self) -> str:
        if not self.stops:
            return "Click where the winch is. Shift fixes this end instead."
        if len(self.stops) == 1:
            return "Click each sheave, and last the wire's end. Shift makes an eye."
        return "" if self.dialog else "Click the next point, or press Enter if that was the end. Esc takes one back."

    def stop_at(self, spot: SurfacePoint, pointer: Pointer) -> WireStop:
        graph = pointer.graph
        wheel = reeving.wheel_at(graph.model, spot, graph.pose(spot.body)) if spot.body else None
        return WireStop(spot, bool(pointer.modifiers & Qt.KeyboardModifier.ShiftModifier), wheel)

    def ask(self) -> QDialog:
        return WireDialog(self.session, self.stops)

    def draw(self, sketch: Sketch) -> None:
        super().draw(sketch)
        for index, stop in enumerate(self.stops[:-1] if len(self.stops) > 1 else self.stops):
            names = ("sheave", "eye") if index else ("winch", "fixed end")
            sketch.label(stop.spot.point, names[stop.plain])


class RetractorDialog(NumbersDialog):
    """Asks for the stroke and the spring of a retractor."""

    def __init__(self, session: EditSession, cable: Cable, node: int) -> None:
        super().__init__(session, f"Add a Retractor to {cable.path}", "Add")
        self._cable, self._node, self._model = cable, node, session.editor.model
        weight = STANDARD_GRAVITY * summarize_cable(self._model, cable).mass
        self.stroke = self.field(LENGTH_ENTRY._replace(title="Stroke"), round_number(cable.rest_length / 10))
        self.preload = self.field(_FORCE._replace(title="Pull when retracted"), round_number(weight))
        self.full_force = self.field(_FORCE._replace(title="Pull at full stroke"), 3 * round_number(weight))
        self.stroke.setFocus()
        self.stroke.selectAll()

    def outcome(self) -> str:
        retractor = self._retractor()
        pose, ends = retractors.track(self._model, self._cable, self._node, retractor.stroke)
        body = self._model.body[self._model.connector[self._cable.nodes[self._node].connector].body]
        now = self.session.poses().get(body.path, body.pose) @ body.pose.inverse() @ pose
        self.session.show_preview([np.array([now.apply((0.0, 0.0, end)) for end in ends])])
        return f"Clamp {self._node + 1} rides on a sprung carriage, which starts retracted. The line is its stroke."

    def apply(self) -> bool:
        edit = partial(retractors.add_retractor, self.session.editor, self._cable.path, self._node, self._retractor())
        return self.session.attempt(edit, selects=True)

    def _retractor(self) -> Retractor:
        retractor = Retractor(_needed(self.stroke), self.preload.value() or 0.0, _needed(self.full_force))
        if retractor.full_force <= retractor.preload:
            raise LinkworkError("A spring pulls harder at full stroke than when it is retracted.")
        return retractor


class RetractorTool(ClickTool):
    """Puts the clamp that is nearest to a click on a spring retractor."""

    name = "retractor"

    @property
    def hint(self) -> str:
        return "Click a cable at the clamp that the retractor is to pull back."

    def spot(self, pointer: Pointer) -> SurfacePoint | None:
        return SurfacePoint("", vec3(hit.point), ZERO) if (hit := pointer.cable_hit()) else None

    def click(self, pointer: Pointer) -> bool:
        if hit := pointer.cable_hit():
            cable = pointer.graph.model.cable[hit.cable]
            try:
                RetractorDialog(self.session, cable, retractors.nearest_clamp(cable, hit.at)).open()
            except LinkworkError as error:
                self.session.bench.messages.failed.emit(Problem(str(error)))
            self.end()
        return True


class CutTool(ClickTool):
    """Cuts a wire where it is clicked. The cut belongs to the run, and lasts until Reset."""

    name = "cut"

    @property
    def hint(self) -> str:
        return "Click a wire to cut it there. Reset makes it whole again."

    def begin(self) -> None:
        self.session.view.toolbox.activate(self)
        self.session.view.setFocus()

    def spot(self, pointer: Pointer) -> SurfacePoint | None:
        return SurfacePoint("", vec3(hit.point), ZERO) if (hit := pointer.wire_hit()) else None

    def click(self, pointer: Pointer) -> bool:
        if hit := pointer.wire_hit():
            self.session.bench.client.send(Cut(hit.cable, hit.at), self.session.bench.messages.show_reply)
            self.end()
        return True


def _needed(field: SheetField) -> float:
    if not (value := field.value()):
        raise LinkworkError(f"{field.kind.title} is needed.")
    return value

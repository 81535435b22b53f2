"""The dialogs for a new cable's data sheet and for the lengths of spans. Both show the cable as it would be laid."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from sim_backend.editing.scene import cabling
from sim_backend.editing.scene.cabling import Plan, Stop
from sim_backend.formats import units as u
from sim_backend.formats.cable_routes import routed
from sim_backend.formats.values import real
from sim_backend.model.cable_summary import dry_run
from sim_backend.model.cables import Cable, CableMaterial, CrossSection
from sim_backend.model.findings import figure
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from widgets.building.dialogs import FormDialog
from widgets.building.workshop import Workshop
from widgets.text import Label, restyle, tooltip

_TYPICAL_DENSITY, _TYPICAL_MODULUS = 1600.0, 30e6
"""Of a sheathed flexible cable, taken as one solid, for a data sheet that leaves them out."""
_SLACK = 1.15
_SPANS_SEEN = 5


class Figure(NamedTuple):
    title: str
    symbol: str
    suffix: str
    """The same unit as a file writes it."""
    dimension: u.Dimension
    bare: u.Units = u.SI


_LENGTH = Figure("", "mm", "mm", u.LENGTH, u.Units(length=1e-3))
_RIGIDITY = u.TORQUE.times(u.LENGTH)
SHEET = {
    "mass_per_length": Figure("Mass", "g/m", "[g/m]", u.MASS.times(u.LENGTH, -1), u.Units(mass=1e-3)),
    "bend_stiffness": Figure("Bending stiffness", "N·m²", "[N*m^2]", _RIGIDITY),
    "twist_stiffness": Figure("Twisting stiffness", "N·m²", "[N*m^2]", _RIGIDITY),
    "stretch_stiffness": Figure("Stretch stiffness", "N", "N", u.FORCE),
    "min_bend_radius": _LENGTH._replace(title="Least bend radius"),
    "max_twist": Figure("Most twist", "°/m", "[deg/m]", u.ANGLE.times(u.LENGTH, -1), u.Units(rotation=math.pi / 180)),
    "max_tension": Figure("Most tension", "N", "N", u.FORCE),
}


class FigureField(QLineEdit):
    """A positive number in its unit, or in another that is typed with it, or nothing."""

    def __init__(self, kind: Figure, value: float | None = None) -> None:
        super().__init__()
        self.kind, self._size = kind, kind.bare.factor(kind.dimension)
        self.setAccessibleName(kind.title)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setMaxLength(60)
        self.setText(f"{value / self._size:.7g}" if value else "")

    def value(self) -> float | None:
        restyle(self, "wrong", False)
        if not (text := "".join(self.text().split())):
            return None
        try:
            value = real(text, self.kind.dimension, self.kind.bare)
            if not 0 < value < 1e15:
                raise LinkworkError("it must be above zero.")
        except LinkworkError as error:
            restyle(self, "wrong", True)
            raise LinkworkError(f"{self.kind.title}: {error}") from error
        return value

    def suggest(self, value: float) -> None:
        self.setPlaceholderText(f"about {figure(value / self._size)}")

    def written(self, value: float) -> str:
        return f"{value / self._size:.6g}{self.kind.suffix}"


class _LayingDialog(FormDialog):
    """It stays open, with all that was typed, until the edit has been made."""

    def __init__(self, shop: Workshop, title: str, verb: str) -> None:
        super().__init__(shop, title, verb)
        self.spans: list[FigureField] = []
        self.form.setVerticalSpacing(3)

    def field(self, kind: Figure, value: float | None = None, form: QFormLayout | None = None) -> FigureField:
        made = FigureField(kind, value)
        made.textChanged.connect(self.preview)
        (self.form if form is None else form).addRow(Label(f"{kind.title}, {kind.symbol}"), made)
        return made

    def add_spans(self, distances: Sequence[float], lengths: Sequence[float | None]) -> None:
        form = self.form
        if len(distances) > _SPANS_SEEN:
            sheet, scroll = QWidget(), QScrollArea()
            form = QFormLayout(sheet)
            form.setVerticalSpacing(3)
            scroll.setWidget(sheet)
            scroll.setWidgetResizable(True)
            scroll.setFrameShape(QFrame.Shape.NoFrame)
            scroll.setFixedHeight(_SPANS_SEEN * (self.fontMetrics().height() + 10))
            self.form.addRow(scroll)
        for number, (distance, length) in enumerate(zip(distances, lengths, strict=True), 1):
            self.spans.append(self.field(_LENGTH._replace(title=f"Span {number}"), length, form))
            self.spans[-1].setPlaceholderText(f"straight: {1000 * distance:.0f}")
            self.spans[-1].setToolTip(tooltip(f"Its ends are {1000 * distance:.1f} mm apart"))

    def lengths(self, distances: Sequence[float]) -> list[float | None]:
        lengths = [field.value() for field in self.spans]
        for field, length, distance in zip(self.spans, lengths, distances, strict=True):
            if length and length < distance * (1 - 1e-4):
                restyle(field, "wrong", True)
                raise LinkworkError(f"{field.kind.title} cannot reach: its ends are {1000 * distance:.1f} mm apart.")
        return lengths

    def laid(self) -> tuple[Model, Cable, Cable]:
        """Return a model with its material, the cable as it would start, and the cable as it should be shown."""
        raise NotImplementedError

    def apply(self) -> bool:
        raise NotImplementedError

    def preview(self) -> None:
        try:
            model, cable, shown = self.laid()
        except LinkworkError as error:
            self.note.setText(error.problems[0].message)
            restyle(self.note, "tone", "error")
        else:
            self.note.setText(f"{dry_run(model, cable)}.")
            restyle(self.note, "tone", "faint")
            self.shop.show_ghosts([np.array(shown.route.points)])

    def accept(self) -> None:
        self.preview()
        if self.note.property("tone") != "error" and self.apply():
            super().accept()


class SpansDialog(_LayingDialog):
    def __init__(self, shop: Workshop, cable: Cable) -> None:
        super().__init__(shop, f"Spans of {cable.path}", "Change")
        self._model, self._cable = shop.bench.link.model, cable
        points = cabling.node_points(self._model, cable, {})
        self._distances = list(itertools.starmap(math.dist, itertools.pairwise(points)))
        self.add_spans(self._distances, [node.length for node in cable.nodes[1:]])
        self._texts = [field.text() for field in self.spans]

    def laid(self) -> tuple[Model, Cable, Cable]:
        lengths = zip(self._cable.nodes, (None, *self.lengths(self._distances)), strict=True)
        cable = routed(self._model, replace(self._cable, nodes=tuple(replace(it, length=new) for it, new in lengths)))
        return self._model, cable, cable

    def apply(self) -> bool:
        changed = {index: it.value() for index, it in enumerate(self.spans) if it.text() != self._texts[index]}
        self.shop.attempt(partial(cabling.set_spans, self.shop.editor, self._cable.path, changed))
        return True  # A refusal is shown above the view, where it may offer a way on.


class CableDialog(_LayingDialog):
    def __init__(self, shop: Workshop, stops: Sequence[Stop]) -> None:
        super().__init__(shop, "Add a Cable", "Add")
        self._stops, self._model, self._poses = stops, shop.editor.model, shop.poses()
        size = sum(math.dist(a.spot.point, b.spot.point) for a, b in itertools.pairwise(stops))
        diameter = 0.008 if 0.2 < size < 5 else float(f"{size / 100:.1g}")
        self.name = QLineEdit(shop.outline.unused_name(shop.outline.root, "cable"))
        self.name.setMaxLength(40)
        self.form.addRow("Name", self.name)
        self.diameter = self.field(_LENGTH._replace(title="Diameter"), diameter)
        known = {it.path: it.path for it in self._model.cable_materials}
        self.material = self.choice("Material", {"From a data sheet": ""} | known)
        self.sheet = {name: self.field(kind) for name, kind in SHEET.items()}
        for name in ("min_bend_radius", "max_twist", "max_tension"):
            self.sheet[name].setPlaceholderText("no limit")
        self.joint = self.choice("Clamps", {"Hold its direction": "lock", "Let it swivel": "ball"})
        self.form.setRowVisible(self.joint, any(stop.fixed for stop in stops))
        distances = self._distances(diameter / 2)
        lengths = [
            math.ceil(1000 * _SLACK * distance) / 1000 if a.fixed and b.fixed else None
            for distance, (a, b) in zip(distances, itertools.pairwise(stops), strict=True)
        ]
        self.add_spans(distances, lengths)
        self.diameter.setFocus()
        self.diameter.selectAll()

    def laid(self) -> tuple[Model, Cable, Cable]:
        plan = self._plan()
        for field in self.sheet.values():
            self.form.setRowVisible(field, not self.material.currentData())
        material = self._model.cable_material.get(self.material.currentData()) or self._new_material(plan.section)
        shown = cabling.planned(plan, self._model)
        start = cabling.at_start(plan.seats, self._model, self._poses)
        cable = shown if start == plan.seats else cabling.planned(plan._replace(seats=start), self._model)
        return Model(cable_materials=(replace(material, path=""),)), cable, shown

    def apply(self) -> bool:
        plan, material = self._plan(), self.material.currentData()
        if not material:
            made = self._new_material(plan.section)
            material = {key: it.written(value) for key, it in self.sheet.items() if (value := getattr(made, key))}
        name = self.name.text().strip() or "cable"
        return self.shop.attempt(
            partial(cabling.add_cable, self.shop.editor, name, plan, material, self._poses), selects=True
        )

    def _distances(self, radius: float) -> list[float]:
        """A span must reach both now and when the robots are as they start."""
        seats = cabling.seats(self._stops, radius)
        start = cabling.at_start(seats, self._model, self._poses)
        return list(map(max, cabling.distances(seats), cabling.distances(start)))

    def _plan(self) -> Plan:
        if not (diameter := self.diameter.value()):
            raise LinkworkError("It needs a diameter.")
        seats, lengths = cabling.seats(self._stops, diameter / 2), self.lengths(self._distances(diameter / 2))
        return Plan(seats, lengths, CrossSection(diameter, diameter), self.joint.currentData())

    def _new_material(self, section: CrossSection) -> CableMaterial:
        """What is left out is estimated, and the estimate shows in its empty field."""
        stated = {name: field.value() for name, field in self.sheet.items()}
        mass, bend = _TYPICAL_DENSITY * section.area, _TYPICAL_MODULUS * section.second_moments[0]
        stated["mass_per_length"] = stated["mass_per_length"] or float(f"{mass:.3g}")
        stated["bend_stiffness"] = stated["bend_stiffness"] or float(f"{bend:.3g}")
        material = replace(CableMaterial(""), **stated)
        _, _, twist, stretch = material.stiffnesses(section)
        for field, value in zip(self.sheet.values(), (mass, bend, twist, stretch), strict=False):
            field.suggest(value)
        return material

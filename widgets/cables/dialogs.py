"""The dialogs for a new cable, for the lengths of its spans, and for its data sheet."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QHBoxLayout, QLineEdit, QScrollArea, QWidget

from sim_backend.editing.scene import cabling, value_text
from sim_backend.editing.scene.cabling import CablePlan, PlannedNode, Waypoint
from sim_backend.formats.scenebuilder.cable_routes import routed
from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.cables import Cable, CableMaterial, CrossSection
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.droop import bend_stiffness_from_droop
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.spans import spans
from widgets.cables.fields import LENGTH_ENTRY, LIFE, LIMITS, SHEET, SheetEntry, SheetField
from widgets.cables.inspector import CableInspector
from widgets.common.text import Label, restyle, tooltip
from widgets.scene_tools.dialogs import FormDialog
from widgets.scene_tools.session import EditSession

_TYPICAL_DENSITY, _TYPICAL_BENDING, _TYPICAL_STRETCHING = 1600.0, 30e6, 1e9
"""These values stand in for those that a data sheet omits, and treat a sheathed cable as one solid. Its strands slide
past each other when it bends but not when it is pulled, so it has two moduli.
"""
_DROOP_TEST = "Clamp the cable level. Give the length that sticks out, and how far its tip hangs below the clamp"
_SLACK = 1.15
_SPANS_SEEN = 5
_ROWS_BELOW = 5
"""The note, the buttons and the title bar take the height of this many rows."""
_UNMOVED = 1e-3


class NumbersDialog(FormDialog):
    """A dialog of numeric fields that stays open, with all that was typed, until the edit succeeds."""

    def __init__(self, session: EditSession, title: str, verb: str) -> None:
        super().__init__(session, title, verb)
        self.sheet: dict[str, SheetField] = {}
        self.form.setVerticalSpacing(3)

    def field(self, kind: SheetEntry, value: float | None = None, form: QFormLayout | None = None,
              remark: QWidget | None = None) -> SheetField:  # fmt: skip
        made, label = SheetField(kind, value), Label(f"{kind.title}, {kind.symbol}")
        made.textChanged.connect(self.preview)
        form = self.form if form is None else form
        if remark:
            made.setFixedWidth(self.fontMetrics().horizontalAdvance("straight: 00000"))
            row = QHBoxLayout()
            row.setSpacing(8)
            row.addWidget(made)
            row.addWidget(remark, 1)
            form.addRow(label, row)
        else:
            form.addRow(label, made)
        return made

    def add_sheet(self, material: CableMaterial) -> None:
        self.sheet = {name: self.field(kind, getattr(material, name)) for name, kind in SHEET.items()}
        self.droop = [SheetField(LENGTH_ENTRY._replace(title=title)) for title in ("Overhang", "Sag")]
        row = self.droop_row = QHBoxLayout()
        row.setSpacing(4)
        for field in self.droop:
            field.setPlaceholderText(field.kind.title.lower())
            field.setToolTip(tooltip(_DROOP_TEST))
            field.textChanged.connect(self.preview)
            row.addWidget(field)
        self.form.insertRow(self.form.rowCount() - len(SHEET) + 2, Label("or a droop test, mm"), row)
        for name in LIMITS:
            self.sheet[name].setPlaceholderText("no limit")

    def take_droop(self) -> None:
        """Fill in the bending stiffness from the droop test, once both of its lengths are given."""
        overhang, sag = (field.value() for field in self.droop)
        stiffness = self.sheet["bend_stiffness"]
        stiffness.setReadOnly(bool(overhang and sag))
        if overhang and sag:
            if not (mass := self.sheet["mass_per_length"].value()):
                raise LinkworkError("The droop test needs the mass, since the cable sags under its own weight.")
            with QSignalBlocker(stiffness):
                stiffness.setText(f"{bend_stiffness_from_droop(mass, overhang, sag):.3g}")

    def suggest(self, material: CableMaterial, section: CrossSection) -> None:
        """Show in the empty fields what the material then has."""
        about_x, about_y, twist, stretch = material.stiffnesses(section)
        values = material.line_density(section), min(about_x, about_y), twist, stretch
        for field, value in zip(self.sheet.values(), values, strict=False):
            field.suggest(value)

    def outcome(self) -> str:
        """Return what the fields come to, or raise what is wrong with them."""
        raise NotImplementedError

    def apply(self) -> bool:
        raise NotImplementedError

    def preview(self) -> None:
        try:
            text, tone = self.outcome(), "faint"
        except LinkworkError as error:
            text, tone = error.problems[0].message, "error"
        self.note.setText(text)
        restyle(self.note, "tone", tone)

    def accept(self) -> None:
        self.preview()
        if self.note.property("tone") != "error" and self.apply():
            super().accept()


class SheetDialog(NumbersDialog):
    """Edits the mass, stiffnesses and limits of a cable's material."""

    def __init__(self, session: EditSession, cable: Cable) -> None:
        super().__init__(session, f"Data Sheet of {cable.material}", "Change")
        self._material, self._section = session.bench.client.model.cable_material[cable.material], cable.section
        self.add_sheet(self._material)
        for name, kind in LIFE.items():
            self.sheet[name] = self.field(kind, getattr(self._material, name))
            self.sheet[name].setPlaceholderText("not rated" if kind.symbol == "cycles" else "its limit")
        self._texts = {name: field.text() for name, field in self.sheet.items()}

    def outcome(self) -> str:
        self.take_droop()
        material = replace(self._material, **{name: field.value() for name, field in self.sheet.items()})
        moduli = material.young, material.young_bend, material.young_twist, material.young_stretch
        if not any((*moduli, material.bend_stiffness, material.twist_stiffness, material.stretch_stiffness)):
            raise LinkworkError("It needs a stiffness.")
        self.suggest(material, self._section)
        return "Another limit judges the same run again. Any other change needs a new run."

    def apply(self) -> bool:
        editor = self.session.editor
        changed = {
            name: field.written(value) if (value := field.value()) else None
            for name, field in self.sheet.items()
            if field.text() != self._texts[name]
        }

        if "bend_stiffness" in changed:
            changed["droop"] = None

        def edit() -> None:
            with editor.change("Change Data Sheet") as outline:
                editor.apply(editor.setting(outline[self._material.path], changed))

        if changed:
            self.session.attempt(edit)
        return True  # A refusal is shown above the view, where it may offer a way on.


class _LayingDialog(NumbersDialog):
    """A dialog for span lengths. The view previews the cable, with the number of each span."""

    def __init__(self, inspector: CableInspector, session: EditSession, title: str, verb: str) -> None:
        super().__init__(session, title, verb)
        self.inspector = inspector
        self.spans: list[SheetField] = []
        self.finished.connect(lambda: inspector.number_spans([]))

    def add_spans(
        self, distances: Sequence[float], lengths: Sequence[float | None], remarks: Sequence[QWidget] = ()
    ) -> None:
        form, row = self.form, self.fontMetrics().height() + 10
        spare = self.screen().availableSize().height() - form.sizeHint().height()
        seen = min(max(spare // row - _ROWS_BELOW, 2), _SPANS_SEEN)
        if len(distances) > seen:
            sheet, scroll = QWidget(), QScrollArea()
            form = QFormLayout(sheet)
            form.setVerticalSpacing(3)
            scroll.setWidget(sheet)
            scroll.setWidgetResizable(True)
            scroll.setFrameShape(QFrame.Shape.NoFrame)
            scroll.setFixedHeight(seen * row)
            self.form.addRow(scroll)
        for number, (distance, length) in enumerate(zip(distances, lengths, strict=True), 1):
            remark = remarks[number - 1] if remarks else None
            self.spans.append(self.field(LENGTH_ENTRY._replace(title=f"Span {number}"), length, form, remark))
            self.spans[-1].setPlaceholderText(f"straight: {MILLIMETRE.from_si(distance):.0f}")
            self.spans[-1].setToolTip(tooltip(f"Its ends are {MILLIMETRE.text(distance, 1)} apart"))

    def lengths(self, distances: Sequence[float]) -> list[float | None]:
        lengths = [field.value() for field in self.spans]
        for field, length, distance in zip(self.spans, lengths, distances, strict=True):
            if length and length < distance * (1 - 1e-4):
                restyle(field, "wrong", True)
                raise LinkworkError(
                    f"{field.kind.title} cannot reach: its ends are {MILLIMETRE.text(distance, 1)} apart."
                )
        return lengths

    def show_laid(self, cable: Cable) -> None:
        points, ends = np.array(cable.route.points), np.array(cable.route.node_at)
        self.session.show_preview([points])
        self.inspector.number_spans(points[np.searchsorted(cable.places, (ends[:-1] + ends[1:]) / 2)].tolist())


class SpansDialog(_LayingDialog):
    """Edits the lengths of a cable's spans, and shows beside each the limits that it has exceeded."""

    def __init__(self, inspector: CableInspector, session: EditSession, cable: Cable) -> None:
        super().__init__(inspector, session, f"Spans of {cable.path}", "Change")
        model, poses, found = session.bench.client.model, session.poses(), inspector.findings_of(cable.path)
        self._model, self._cable = model, cable
        self._now = replace(model, bodies=tuple(replace(it, pose=poses.get(it.path, it.pose)) for it in model.bodies))
        self._distances = list(itertools.starmap(math.dist, itertools.pairwise(cabling.node_points(model, cable, {}))))
        judged = spans(cable, found, inspector.findings.materials) if found and inspector.verdicts else []
        broken = (", ".join(it.rated_title.lower() for it in span.failed) for span in judged)
        self.remarks = [Label(f"fails: {it}", "error") if it else Label("passes", "faint") for it in broken]
        self.add_spans(self._distances, [node.length for node in cable.nodes[1:]], self.remarks)
        self._texts = [field.text() for field in self.spans]
        first = next((field for field, span in zip(self.spans, judged, strict=False) if span.failed), self.spans[0])
        first.setFocus()
        first.selectAll()

    def outcome(self) -> str:
        lengths = zip(self._cable.nodes, (None, *self.lengths(self._distances)), strict=True)
        cable = routed(self._model, replace(self._cable, nodes=tuple(replace(it, length=new) for it, new in lengths)))
        self.session.show_preview([])
        with contextlib.suppress(LinkworkError):  # It need only reach at the start, and things may have moved apart.
            self.show_laid(routed(self._now, cable))
        return f"{summarize_cable(self._model, cable)}."

    def apply(self) -> bool:
        changed = {index: it.value() for index, it in enumerate(self.spans) if it.text() != self._texts[index]}
        self.session.attempt(partial(cabling.set_spans, self.session.editor, self._cable.path, changed))
        return True  # A refusal is shown above the view, where it may offer a way on.


class CableDialog(_LayingDialog):
    """Asks for the name, material and span lengths of a new cable."""

    def __init__(self, inspector: CableInspector, session: EditSession, stops: Sequence[Waypoint]) -> None:
        super().__init__(inspector, session, "Add a Cable", "Add")
        self._stops, self._model, self._poses = stops, session.editor.model, session.poses()
        client = session.bench.client
        axes = zip(client.model.axis, client.frame.axes if client.frame else (), strict=False)
        self._positions = {path: axis.pos for path, axis in axes}
        size = sum(math.dist(a.spot.point, b.spot.point) for a, b in itertools.pairwise(stops))
        diameter = 0.008 if 0.2 < size < 5 else float(f"{size / 100:.1g}")
        self.name = QLineEdit(session.outline.unused_name(session.outline.root, "cable"))
        self.name.setMaxLength(40)
        self.form.addRow("Name", self.name)
        self.diameter = self.field(LENGTH_ENTRY._replace(title="Diameter"), diameter)
        known = {it.path: it.path for it in self._model.cable_materials}
        self.material = self.choice("Material", {"From a data sheet": ""} | known)
        self.add_sheet(CableMaterial(""))
        self.joint = self.choice("Clamps", {"Hold its direction": "lock", "Let it swivel": "ball"})
        self.form.setRowVisible(self.joint, any(stop.fixed for stop in stops))
        self.keep = QCheckBox("Start the scene in this pose")
        self.keep.setToolTip(tooltip("A cable is fitted in the pose in which the scene starts"))
        seats = cabling.plan_nodes(stops, diameter / 2)
        pairs = zip(seats, cabling.at_start(seats, self._model, self._poses), strict=True)
        self.keep.setChecked(any(any(value_text.differs(now.pose, start.pose, _UNMOVED)) for now, start in pairs))
        self.keep.toggled.connect(self.preview)
        distances = self._distances(diameter / 2)
        lengths = [
            math.ceil(MILLIMETRE.from_si(_SLACK * distance)) * MILLIMETRE.size if a.fixed and b.fixed else None
            for distance, (a, b) in zip(distances, itertools.pairwise(stops), strict=True)
        ]
        self.add_spans(distances, lengths)
        if self.keep.isChecked():
            self.form.addRow(self.keep)
        self.diameter.setFocus()
        self.diameter.selectAll()

    def outcome(self) -> str:
        for field in self.sheet.values():
            self.form.setRowVisible(field, not self.material.currentData())
        self.form.setRowVisible(self.droop_row, not self.material.currentData())
        self.take_droop()
        plan = self._plan()
        material = self._model.cable_material.get(self.material.currentData()) or self._new_material(plan.section)
        shown = cabling.planned(plan, self._model, self._poses)
        start = self._at_start(plan.seats)
        cable = shown if start == plan.seats else cabling.planned(plan._replace(seats=start), self._model)
        self.show_laid(shown)
        return f"{summarize_cable(Model(cable_materials=(replace(material, path=''),)), cable)}."

    def apply(self) -> bool:
        plan, material = self._plan(), self.material.currentData()
        if not material:
            made = self._new_material(plan.section)
            material = {key: it.written(value) for key, it in self.sheet.items() if (value := getattr(made, key))}
        name = self.name.text().strip() or "cable"
        positions = self._positions if self.keep.isChecked() else None
        edit = partial(cabling.add_cable, self.session.editor, name, plan, material, self._poses, positions)
        return self.session.attempt(edit, selects=True)

    def _at_start(self, seats: Sequence[PlannedNode]) -> Sequence[PlannedNode]:
        return seats if self.keep.isChecked() else cabling.at_start(seats, self._model, self._poses)

    def _distances(self, radius: float) -> list[float]:
        """A span must reach both now and when the robots are as they start."""
        seats = cabling.plan_nodes(self._stops, radius)
        return list(map(max, cabling.distances(seats), cabling.distances(self._at_start(seats))))

    def _plan(self) -> CablePlan:
        if not (diameter := self.diameter.value()):
            raise LinkworkError("It needs a diameter.")
        seats, lengths = cabling.plan_nodes(self._stops, diameter / 2), self.lengths(self._distances(diameter / 2))
        return CablePlan(seats, lengths, CrossSection(diameter, diameter), self.joint.currentData())

    def _new_material(self, section: CrossSection) -> CableMaterial:
        """What is left out is estimated, and the estimate shows in its empty field."""
        typical = {
            "mass_per_length": _TYPICAL_DENSITY * section.area,
            "bend_stiffness": _TYPICAL_BENDING * section.second_moments[0],
            "stretch_stiffness": _TYPICAL_STRETCHING * section.area,
        }
        stated = {name: field.value() for name, field in self.sheet.items()}
        stated |= {name: stated[name] or float(f"{value:.2g}") for name, value in typical.items()}
        material = replace(CableMaterial(""), **stated)
        self.suggest(material, section)
        return material

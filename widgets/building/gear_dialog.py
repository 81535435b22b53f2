"""Add > Gear, Rack or Screw, which couples two joints."""

from __future__ import annotations

from sim_backend.editing.scene.adding import add_element
from sim_backend.model.scene import Model
from widgets.common.spin import spin_box
from widgets.core.actions import Action
from widgets.scene_tools.dialogs import FormDialog
from widgets.scene_tools.session import EditSession

_KINDS = {"Gear pair": "ratio", "Rack and pinion": "radius", "Screw": "lead"}
_FIGURES = {
    "ratio": (-0.5, "", "The driven joint moves this far for each unit of the driving one."),
    "radius": (20.0, " mm", "The pinion's pitch radius."),
    "lead": (5.0, " mm", "The travel in one turn."),
}
"""Each gives the first value, its unit and its meaning."""


def gear_action(session: EditSession) -> Action:
    def ask() -> None:
        session.in_scene(lambda: GearDialog(session).open())

    return Action(
        "add_gear", "Gear, Rack &or Screw…", ask, "Add", "machines", "cog-outline", help="Couple two joints",
        enabled=lambda: session.usable and len(_axes(session.bench.client.model)) > 1,
    )  # fmt: skip


def _axes(model: Model) -> list[str]:
    return [path for joint in model.joints if joint.places and not joint.ball for path in joint.axis_paths]


class GearDialog(FormDialog):
    """Asks which two joints to couple, and how. It starts with those that are selected."""

    def __init__(self, session: EditSession) -> None:
        super().__init__(session, "Couple Joints", "Add")
        self._model = session.editor.model
        axes = _axes(self._model)
        first, second, *_ = dict.fromkeys([*(it for it in session.paths if it in axes), *axes])
        if self._model.axis[second].turns and not self._model.axis[first].turns:
            first, second = second, first
        self._shown = ""
        self.figure = spin_box(-1e4, 1e4, 0, decimals=4)
        self.backlash = spin_box(0, 360, 0, decimals=3)
        self.efficiency = spin_box(1, 100, 1, decimals=1)
        self.efficiency.setValue(100)
        self.efficiency.setSuffix(" %")
        self.up = self.choice("Driving joint", dict.fromkeys([first, *axes]))
        self.down = self.choice("Driven joint", dict.fromkeys([second, *axes]))
        self.kind = self.choice("Kind", _KINDS)
        for label, box in (("Ratio", self.figure), ("Backlash", self.backlash), ("Efficiency", self.efficiency)):
            self.form.addRow(label, box)
        self.figure.valueChanged.connect(self.preview)
        self.accepted.connect(self._add)

    def preview(self) -> None:
        up, down = (self._model.axis[it.currentText()] for it in (self.up, self.down))
        turns_to_slide = up.turns and not down.turns
        self.kind.setEnabled(turns_to_slide)
        if turns_to_slide == (self.kind.currentIndex() == 0):
            self.kind.setCurrentIndex(int(turns_to_slide))
        name = self.kind.currentData()
        value, unit, meaning = _FIGURES[name]
        if name != self._shown:
            self._shown = name
            self.figure.setSuffix(unit)
            self.figure.setValue(value)
            label = self.form.labelForField(self.figure)
            label.setProperty("text", name.title())
        self.backlash.setSuffix("°" if down.turns else " mm")
        fault = "Choose two different joints." if self.up.currentText() == self.down.currentText() else ""
        fault = fault or ("" if self.figure.value() else f"The {name} cannot be zero.")
        self.note.setText(fault or f"{meaning} A negative one reverses the direction.")
        self.buttons.buttons()[0].setEnabled(not fault)

    def _add(self) -> None:
        name, up, down = self.kind.currentData(), self.up.currentText(), self.down.currentText()
        attributes = {"up": up, "down": down, name: f"{self.figure.value():.10g}{self.figure.suffix().strip()}"}
        if self.backlash.value():
            attributes["backlash"] = f"{self.backlash.value():g}{'deg' if self._model.axis[down].turns else 'mm'}"
        if self.efficiency.value() < 100:
            attributes["efficiency"] = f"{self.efficiency.value() / 100:g}"
        called = {"ratio": "gear", "radius": "rack", "lead": "screw"}[name]
        self.session.add(lambda: add_element(self.session.editor, "gear", attributes, name=called))

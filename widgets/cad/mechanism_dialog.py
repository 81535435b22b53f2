"""Shows the links and joints that an assembly's bores suggest, for the user to accept or change."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QHeaderView, QTreeWidget, QTreeWidgetItem

from sim_backend.editing.cad import mechanism
from sim_backend.editing.cad.suggestions import SuggestedJoint, suggest
from sim_backend.model.wording import counted, first_names
from widgets.scene_tools.dialogs import FormDialog
from widgets.scene_tools.pointing import cylinder_lines
from widgets.scene_tools.session import EditSession

_KINDS = {"Hinge": "hinge", "Slider": "slider", "Fixed": "fixjoint", "None": ""}
_RPM = math.tau / 60
_PARTS = Qt.ItemDataRole.UserRole


class MechanismDialog(FormDialog):
    """A part that is unticked stays a body of its own. Choosing a row selects its parts in the view."""

    def __init__(self, session: EditSession, parts: Sequence[str]) -> None:
        self._found = suggest(session.editor.model, parts)
        super().__init__(session, "Links and Joints", "Make Them")
        self.tree = QTreeWidget()
        self.tree.setColumnCount(2)
        self.tree.setHeaderHidden(True)
        self.tree.setMinimumSize(330, 250)
        self.tree.setIndentation(14)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.setColumnWidth(1, 84)
        self.form.addRow(self.tree)
        self._link_of = {part: link[0] for link in self._found.links for part in link}
        self.ticks: dict[str, QTreeWidgetItem] = {}
        self.kinds: list[QComboBox] = []
        self._rows: list[QTreeWidgetItem] = []
        self._fill_links(self._heading("Links"))
        self._fill_joints(self._heading("Joints" if self._found.joints else "No more bores line up"))
        self.base = self.choice("Fixed link", {_short(it[0]): it[0] for it in self._found.links})
        self.motor = self.choice("Motor on", {"No joint": -1})
        for index, joint in enumerate(self._found.joints):
            self.motor.addItem(self._title(joint), index)
        self.speed = QDoubleSpinBox()
        self.speed.setSuffix(" rpm")
        self.speed.setDecimals(1)
        self.speed.setRange(-1e4, 1e4)
        self.speed.setValue(30)
        self.form.addRow("Speed", self.speed)
        self.tree.currentItemChanged.connect(self._show_row)
        self.tree.itemChanged.connect(self.preview)
        self.motor.activated.connect(lambda index: index and self.tree.setCurrentItem(self._rows[index - 1]))
        self.accepted.connect(self._build)

    def preview(self) -> None:
        driven, joints = self.motor.currentData(), self._found.joints
        if driven >= 0 and self.kinds[driven].currentData() != "hinge":
            self.motor.setCurrentIndex(0)
        self.speed.setEnabled(self.motor.currentData() >= 0)
        link_of = {part: link[0] for link in self._links() for part in link}
        held = {link_of[part] for it in self._joints() for part in it.parts} | {link_of[self.base.currentData()]}
        held |= {
            link_of.get(end, "")
            for it in self.session.editor.model.joints
            for end in self.session.editor.model.ends(it)
        }
        loose = [_short(it) for it in dict.fromkeys(link_of.values()) if it not in held]
        warning = f"Nothing holds {first_names(loose, 4)}. Use Join afterwards."
        self.note.setText(warning if loose else "Every link is held.")
        shown = [it for it, row in zip(joints, self._rows, strict=True) if row is self.tree.currentItem()]
        self.session.show_preview(
            [np.array(line) for it in shown or self._joints() for line in cylinder_lines(it.face)]
        )

    def _heading(self, text: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.tree, [text])
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        (font := item.font(0)).setBold(True)
        item.setFont(0, font)
        item.setExpanded(True)
        return item

    def _fill_links(self, heading: QTreeWidgetItem) -> None:
        for link in self._found.links:
            row = QTreeWidgetItem(heading, [_short(link[0]), counted(len(link), "part")])
            row.setData(0, _PARTS, link)
            for part in link[1:]:
                tick = self.ticks[part] = QTreeWidgetItem(row, [_short(part)])
                tick.setData(0, _PARTS, [part])
                tick.setCheckState(0, Qt.CheckState.Checked)

    def _fill_joints(self, heading: QTreeWidgetItem) -> None:
        for joint in self._found.joints:
            row, kind = QTreeWidgetItem(heading, [self._title(joint)]), QComboBox()
            row.setData(0, _PARTS, list(joint.parts))
            for text, tag in _KINDS.items():
                kind.addItem(text, tag)
            kind.setCurrentIndex(kind.findData(joint.kind))
            kind.currentIndexChanged.connect(self.preview)
            self.tree.setItemWidget(row, 1, kind)
            self.kinds.append(kind)
            self._rows.append(row)

    def _title(self, joint: SuggestedJoint) -> str:
        first, second = (_short(self._link_of[it]) for it in joint.parts)
        return f"{first} – {second}, Ø{2000 * joint.face.radius:.4g} mm"

    def _show_row(self, row: QTreeWidgetItem | None) -> None:
        self.session.bench.selection.set((row and row.data(0, _PARTS)) or [])
        self.preview()

    def _links(self) -> list[list[str]]:
        apart = [part for part, tick in self.ticks.items() if tick.checkState(0) != Qt.CheckState.Checked]
        return [[it for it in link if it not in apart] for link in self._found.links] + [[it] for it in apart]

    def _joints(self) -> list[SuggestedJoint]:
        pairs = zip(self._found.joints, self.kinds, strict=True)
        return [joint._replace(kind=kind.currentData()) for joint, kind in pairs if kind.currentData()]

    def _build(self) -> None:
        driven, motor = self.motor.currentData(), None
        if driven >= 0:
            motor = mechanism.Motor(self._found.joints[driven]._replace(kind="hinge"), self.speed.value() * _RPM)
        session, base = self.session, self.base.currentData()
        if session.attempt(partial(mechanism.build, session.editor, self._links(), self._joints(), base, motor)):
            session.bench.selection.set([])


def _short(path: str) -> str:
    return path.rpartition("/")[2]

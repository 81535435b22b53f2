"""A small form in a dialog, the questions for a file, and the dialogs for a mesh and for repeating."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from sim_backend.editing.scene import adding, copying
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.extent import bounds
from sim_backend.model.pose import Pose, Vec3, rotation_matrix, vec3
from widgets.common.dialog_position import stand_beside_the_view
from widgets.common.save_dialogs import with_ending
from widgets.common.text import Label
from widgets.scene_tools.free_space import free_spot
from widgets.scene_tools.pointing import box_line
from widgets.scene_tools.session import EditSession

_MESH_UNITS = {"Millimetres": 1e-3, "Centimetres": 1e-2, "Inches": 0.0254, "Metres": 1.0}
_MOST_PREVIEWED = 200


def ask_for_file(parent: QWidget, title: str, endings: Iterable[str], start: Path, then: Callable[[Path], object],
                 *, saving: bool = False) -> QFileDialog:  # fmt: skip
    """Open a dialog, and return at once. A name that is typed for saving gets the first of `endings`."""
    endings = list(endings)
    patterns = " ".join(f"*{it} *{it.upper()}" if not saving else f"*{it}" for it in endings) or "*"
    if not (start.parent if saving else start).is_dir():  # Qt would show its parent, and offer it as a file's name.
        start = Path.cwd() / start.name if saving else Path.cwd()
    dialog = QFileDialog(parent.window(), title, str(start), f"Files ({patterns})")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if saving:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(endings[0] if endings else "")
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)

    def on_chosen() -> None:
        if file := with_ending(
            parent.window(), Path(dialog.selectedFiles()[0]), endings[0] if saving and endings else ""
        ):
            then(file)
        else:
            dialog.rejected.emit()

    dialog.accepted.connect(on_chosen)
    dialog.open()
    return dialog


class FormDialog(QDialog):
    """A form that stands beside the view, so that the view can preview what it would make."""

    def __init__(self, session: EditSession, title: str, verb: str) -> None:
        super().__init__(session.view.window())
        self.session = session
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = QFormLayout(self)
        self.note = Label("", "faint", wrap=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(lambda: session.show_preview([]))

    def choice(self, label: str, options: Mapping[str, object]) -> QComboBox:
        box = QComboBox()
        for text, value in options.items():
            box.addItem(text, value)
        box.currentIndexChanged.connect(self.preview)
        self.form.addRow(label, box)
        return box

    def open(self) -> None:
        self.note.setMinimumHeight(2 * self.fontMetrics().height())
        self.form.addRow(self.note)
        self.form.addRow(self.buttons)
        self.preview()
        stand_beside_the_view(self)
        super().open()

    def preview(self) -> None:
        """Update the preview after any field has changed."""


class MeshDialog(FormDialog):
    """Asks for the unit and the up axis of a mesh that is to be added."""

    def __init__(self, session: EditSession, file: Path, foot: Vec3 | None) -> None:
        size = np.ptp(adding.mesh_bounds(file), axis=0)
        super().__init__(session, f"Add {file.name}", "Add")
        self._size, self._given, self._foot = size, foot, (0.0, 0.0, 0.0)
        # The guess is the unit that suits the scene's size best. Inches are too near to centimetres to guess.
        usual = adding.usual_size(session.editor.model)
        guess = min((1e-3, 1.0), key=lambda unit: abs(math.log(max(size.max(), 1e-12) * unit / usual)))
        self.unit = self.choice("Its numbers are in", _MESH_UNITS)
        self.up = self.choice("Its up axis is", {"Z": "z", "Y": "y"})
        self.up.setCurrentIndex(file.suffix.lower() in (".obj", ".gltf", ".glb"))
        self.unit.setCurrentIndex(self.unit.findData(guess))
        self.accepted.connect(
            lambda: session.add(
                partial(
                    adding.add_mesh, session.editor, file, self.unit.currentData(), self.up.currentData(), self._foot
                )
            )
        )

    def preview(self) -> None:
        size, model = self._size * self.unit.currentData(), self.session.editor.model
        self.note.setText(f"It will measure {' × '.join(f'{MILLIMETRE.from_si(it):.5g}' for it in size.round(4))} mm.")
        standing = size if self.up.currentData() == model.up else size[[0, 2, 1]]
        width = max(float((standing * (1 - np.array(model.up_vector))).max()), 1e-4)
        self._foot = self._given or free_spot(self.session.view, model, min(width, 10 * adding.usual_size(model)))
        corners = (np.array([[-0.5], [0.5]]) + np.array(model.up_vector) / 2) * standing
        self.session.show_preview([box_line(corners, Pose(self._foot))])


class RepeatDialog(FormDialog):
    """Asks how to repeat the selection along a line or an arc.

    Directions are those of the first body, so a domino that is turned starts a row that is turned.
    """

    def __init__(self, session: EditSession, paths: list[str], bodies: list[str]) -> None:
        super().__init__(session, "Repeat", "Repeat")
        model = session.outline.model
        first = model.body[bodies[0]].pose
        up, axes = np.array(model.up_vector), rotation_matrix(first.rot).T
        self._frame = first if np.abs(axes @ up).max() > 0.999 else Pose(first.trn)
        self._axes, self._up = rotation_matrix(self._frame.rot).T, up
        placed = ((model.body[path], self._frame.inverse() @ model.body[path].pose) for path in bodies)
        self._corners = bounds(placed, model.meshes)
        self._size = np.maximum(np.ptp(self._corners, axis=0), 1e-3)
        self._upright = int(np.abs(self._axes @ up).argmax())
        self.count, self.spacing, self.turn = QSpinBox(), QDoubleSpinBox(), QDoubleSpinBox()
        self.count.setRange(2, copying.MOST_COPIES + 1)
        self.count.setValue(10)
        self.spacing.setRange(0.1, 1e6)
        self.spacing.setDecimals(1)
        self.spacing.setSuffix(" mm")
        self.turn.setRange(-360, 360)
        self.turn.setDecimals(1)
        self.turn.setValue(90)
        self.turn.setSuffix("°")
        self.form.addRow("How many in all", self.count)
        self.path = self.choice("Along", {"A line": False, "An arc": True})
        level = sorted({0, 1, 2} - {self._upright}, key=lambda axis: round(self._size[axis], 6))
        ways = {f"Its {sign}{'xyz'[axis]}": 2 * axis + (sign == "−") for axis in level for sign in "+−"}
        self.direction = self.choice(
            "Direction", ways | {"Up": 2 * self._upright + (self._axes[self._upright] @ up < 0).item()}
        )
        self.form.addRow("From one to the next", self.spacing)
        self.form.addRow("Turn to the left", self.turn)
        self._suggest_spacing()
        self.direction.currentIndexChanged.connect(self._suggest_spacing)
        for box in (self.count, self.spacing, self.turn):
            box.valueChanged.connect(self.preview)
        self.count.selectAll()
        self.accepted.connect(lambda: session.add(partial(copying.repeat, session.editor, paths, self.motions())))

    def motions(self) -> list[Pose]:
        axis, backwards = divmod(self.direction.currentData(), 2)
        along, copies = self._axes[axis] * (-1 if backwards else 1), self.count.value() - 1
        spacing, turn = MILLIMETRE.to_si(self.spacing.value()), math.radians(self.turn.value())
        if not self.path.currentData() or not turn or axis == self._upright:
            return copying.along_line(vec3(along * spacing), copies)
        angle = turn / (copies + math.isclose(abs(turn), math.tau))  # A whole circle does not end on its start.
        centre = self._frame.apply(vec3(self._corners.mean(axis=0))) + np.cross(self._up, along) * spacing / (
            2 * math.sin(angle / 2)
        )
        return copying.along_arc(vec3(centre), vec3(self._up), angle, copies)

    def preview(self) -> None:
        motions = self.motions()
        self.turn.setEnabled(self.path.currentData())
        length = MILLIMETRE.brief(MILLIMETRE.to_si(self.spacing.value()) * len(motions))
        self.note.setText(f"{len(motions)} more, over {length}.")
        self.session.show_preview([box_line(self._corners, it @ self._frame) for it in motions[:_MOST_PREVIEWED]])

    def _suggest_spacing(self) -> None:
        """A stack touches. Upright slabs stand near enough to knock each other over."""
        axis = self.direction.currentData() // 2
        thickness, height = self._size[axis], self._size[self._upright]
        spacing = thickness if axis == self._upright else max(1.5 * thickness, thickness + 0.4 * height)
        self.spacing.setValue(MILLIMETRE.from_si(spacing))

"""The widgets of the property form: one for each type in the table of elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from sim_backend.commands.files import Check
from sim_backend.editing.scene import properties, value_text
from sim_backend.editing.scene.outline import posed_robot
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.shapes import color
from sim_backend.formats.step import is_step
from sim_backend.formats.storage.files import resolve_relative
from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.formats.syntax.schema import AttributeSpec
from sim_backend.model.joints import Axis
from sim_backend.model.pose import Vec3
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Reply
from widgets.building.tree import rename
from widgets.building.variable_menu import offer_variables
from widgets.common.text import Label, restyle
from widgets.common.theme import set_icon
from widgets.scene_tools.dialogs import ask_for_file
from widgets.scene_tools.session import EditSession

_MIXED = "mixed"


class AttributeField(QWidget):
    """Shows one attribute of one or more things, and changes it for all."""

    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__()
        self.session, self.paths, self.spec = session, paths, spec
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(3)

    @property
    def nodes(self) -> list[Node]:
        return [node for path in self.paths if (node := self.session.outline.nodes.get(path))]

    def refresh(self) -> None:
        raise NotImplementedError

    def take_label(self, label: QWidget) -> None:
        """Let the label beside this field act for it."""

    def commit(self, *texts: str | None) -> bool:
        return self.session.attempt(
            partial(properties.set_value, self.session.editor, self.paths, self.spec.name, texts)
        )


class TextField(AttributeField):
    """Edits an attribute as text: a box for each component, and then the unit of a bare number."""

    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(session, paths, spec)
        self.boxes = [QLineEdit() for _ in range(properties.count_of(spec))]
        for index, box in enumerate(self.boxes):
            box.setMinimumWidth(30)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.setAccessibleName(f"{spec.name} {index + 1}")
            box.editingFinished.connect(partial(self._finish, index))
            self.row.addWidget(box, 1)
        offer_variables(session, paths, spec, self.boxes)
        self.unit = Label("", "faint")
        self.row.addWidget(self.unit)

    def refresh(self) -> None:
        nodes, spec = self.nodes, self.spec
        columns = zip(*(self.texts_of(node) for node in nodes), strict=True)
        blanks = ("minimum", "maximum") if spec.type == "interval" else ("none",) * len(self.boxes)
        for box, texts, blank in zip(self.boxes, columns, blanks, strict=False):
            if not box.isModified():
                agreed = len(set(texts)) == 1
                box.setPlaceholderText(blank if agreed else _MIXED)
                if (text := texts[0] if agreed else "") != box.text():
                    box.setText(text)
                    box.setCursorPosition(0)
                    if box.hasFocus():
                        box.selectAll()
        if nodes and spec.type in ("real", "vector", "interval", "rotation", "inertia"):
            self.unit.setText(properties.shown_unit(nodes[0], spec)[0])

    def take_label(self, label: QWidget) -> None:
        if len(self.boxes) == 1:
            box = self.boxes[0]
            label.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            label.customContextMenuRequested.connect(
                lambda at: box.customContextMenuRequested.emit(box.mapFromGlobal(label.mapToGlobal(at)))
            )

    def texts_of(self, node: Node) -> list[str]:
        if self.spec.type == "name":
            return [node.path.rpartition("/")[2]]
        body = self.session.outline.model.body.get(node.path)
        if self.spec.name == "mass" and body and node["auto_mass"]:
            return [f"{body.mass / properties.shown_unit(node, self.spec)[1]:.4g}"]
        return properties.shown(node, self.spec)

    def _finish(self, index: int) -> None:
        box = self.boxes[index]
        if not box.isModified():
            return
        box.setModified(False)
        if self.spec.type == "name":
            rename(self.session, self.paths[0], box.text())
            return
        cleared = not box.text().strip() and self.spec.type == "interval"
        done = self.commit(*(box.text() if cleared or it is box else None for it in self.boxes))
        box.setModified(not done and box.hasFocus())  # What is wrong stays to be mended, until the focus leaves.
        restyle(box, "wrong", box.isModified())


class ViewAngleField(TextField):
    """Edits a camera's vertical angle of view in degrees. The file holds the tangent of half that angle."""

    def refresh(self) -> None:
        super().refresh()
        self.unit.setText("°")

    def texts_of(self, node: Node) -> list[str]:
        return [f"{math.degrees(2 * math.atan(node[self.spec.name])):.4g}"]

    def commit(self, *texts: str | None) -> bool:
        def edit() -> None:
            angle = AxisScale(Axis("twist"), "pos").parse(texts[0] or "")
            if not 0 < angle < math.pi:
                raise LinkworkError("The field of view must be more than 0° and less than 180°.")
            properties.set_value(self.session.editor, self.paths, self.spec.name, [f"{math.tan(angle / 2):.6g}"])

        return self.session.attempt(edit)


class FileField(TextField):
    """Edits a file name, with a button to browse for it."""

    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(session, paths, spec)
        self.button = QToolButton()
        set_icon(self.button, "folder-open-outline")
        self.button.setToolTip("Choose a file")
        self.button.clicked.connect(self._choose)
        self.row.insertWidget(1, self.button)
        self.unit.hide()

    def commit(self, *texts: str | None) -> bool:
        """A STEP file is first converted in the simulation's process, which shows its progress and leaves it cached."""
        file = resolve_relative(self.nodes[0].span().file, (texts[0] or "").strip())
        if not (is_step(file) and file.is_file()):
            return super().commit(*texts)
        session = self.session
        edit = partial(properties.set_value, session.editor, self.paths, self.spec.name, texts)
        scene = session.editor.model.file

        def on_converted(reply: Reply) -> None:
            if not reply.ok:
                session.bench.messages.show_first_error(reply)
            elif session.editor.model.file == scene and all(path in session.outline.nodes for path in self.paths):
                session.attempt(edit)

        session.bench.client.send(Check(str(file)), on_converted)
        return True

    def _choose(self) -> None:
        folder = Path(self.nodes[0].span().file).parent
        endings = (*self.spec.options, ".urdf", ".xacro", ".arm") if self.spec.name == "source" else self.spec.options
        ask_for_file(
            self, "Choose a File", endings, folder, lambda it: self.commit(value_text.relative_name(it, folder))
        )


class FlagField(AttributeField):
    """Edits a boolean attribute with a check box."""

    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(session, paths, spec)
        self.box = QCheckBox()
        self.box.setAccessibleName(spec.name)
        self.box.clicked.connect(lambda on: self.commit(str(on).lower()))
        self.row.addWidget(self.box)

    def refresh(self) -> None:
        values = set(map(self._value, self.nodes))
        self.box.setChecked(values == {True})
        self.box.setText(_MIXED if len(values) > 1 else "")

    def _value(self, node: Node) -> bool:
        """A robot's own files may have freed its base."""
        model = self.session.outline.model
        robot = model.robot.get(node.path) if self.spec.name == "free" else None
        return model.body[robot.root].dynamical if robot else bool(node[self.spec.name])


class ChoiceBox(QComboBox):
    """A combo box that ignores the mouse wheel."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setPlaceholderText(_MIXED)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, because scrolling the form must not edit the scene."""
        event.ignore()


class ChoiceField(AttributeField):
    """Edits an attribute that is one of a list of words, or a path to one of several elements."""

    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(session, paths, spec)
        self.picker = ChoiceBox()
        self.picker.setAccessibleName(spec.name)
        self.picker.activated.connect(self._chosen)
        self.row.addWidget(self.picker, 1)

    def refresh(self) -> None:
        spec, nodes = self.spec, self.nodes
        if spec.type == "path":
            offered = properties.choices(self.session.outline, nodes[0], spec) if nodes else []
            targets = (it.target(spec.name, posed_robot(it) if it.tag == "pose" else None) for it in nodes)
            values = {it.path if it else "" for it in targets}
        else:
            offered, values = list(spec.options), {node[spec.name] or "" for node in nodes}
        self.picker.clear()
        for value in dict.fromkeys([*([] if spec.required or spec.default else [""]), *offered, *sorted(values)]):
            self.picker.addItem(value or "none", value)
        self.picker.setCurrentIndex(self.picker.findData(min(values)) if len(values) == 1 else -1)

    def _chosen(self) -> None:
        value, session = self.picker.currentData(), self.session
        if self.spec.type == "path":
            session.attempt(partial(properties.set_target, session.editor, self.paths, self.spec.name, value))
        else:
            self.commit(value)


class ColourField(AttributeField):
    """Edits the colour of a material or a light, or that of the material which an `attach` applies."""

    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(session, paths, spec)
        self._colour = QColor()
        self.button = QPushButton()
        self.button.setAccessibleName(spec.name)
        self.button.clicked.connect(self._choose)
        self.row.addWidget(self.button)
        self.row.addStretch()

    def refresh(self) -> None:
        values = [self._colour_of(node) for node in self.nodes] or [None]
        self._colour = QColor.fromRgbF(*(values[0] or (0.8, 0.8, 0.8)))
        swatch = QPixmap(14, 14)
        swatch.fill(self._colour)
        self.button.setIcon(QIcon(swatch))
        self.button.setText(_MIXED if len(set(values)) > 1 else self._colour.name() if values[0] else "none")

    def _colour_of(self, node: Node) -> Vec3 | None:
        if node.tag in ("attach", "bar"):
            return color(vmat, "diffuse") if (vmat := node.target("vmat")) else None
        if self.spec.type == "colorname":
            return color(node, "diffuse" if node.tag == "vmat" else "color")
        return node[self.spec.name][:3] if node[self.spec.name] else None

    def _choose(self) -> None:
        dialog = QColorDialog(self._colour, self.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(self._take)
        dialog.open()

    def _take(self, colour: QColor) -> None:
        if self.nodes[0].tag in ("attach", "bar"):
            self.session.attempt(partial(properties.set_colour, self.session.editor, self.paths, colour.name()))
        elif self.spec.type == "colorname":
            self.commit(colour.name())
        else:
            self.commit(" ".join(f"{it:.3g}" for it in (colour.redF(), colour.greenF(), colour.blueF())))


_FIELDS: dict[str, Callable[[EditSession, list[str], AttributeSpec], AttributeField]] = {
    "boolean": FlagField,
    "choice": ChoiceField,
    "path": ChoiceField,
    "color": ColourField,
    "colorname": ColourField,
    "file": FileField,
}


def field_for(session: EditSession, paths: list[str], spec: AttributeSpec) -> AttributeField:
    kind = ViewAngleField if spec.name == "fov" else _FIELDS.get(spec.type, TextField)
    return kind(session, paths, spec)


def align_units(fields: Iterable[AttributeField]) -> None:
    """Make the units of a form one column, so that its boxes end in line."""
    units = [field.unit for field in fields if isinstance(field, TextField)]
    widths = [unit.fontMetrics().horizontalAdvance(text) for unit in units for text in (unit.text(), "mm")]
    for unit in units:
        unit.setMinimumWidth(max(widths) + 1)

"""The context menu of a number in the property form, which offers to make it a variable."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QLineEdit

from sim_backend.editing.scene import parameterizing
from sim_backend.formats.syntax.schema import AttributeSpec
from widgets.scene_tools.session import EditSession


def offer_variables(session: EditSession, paths: list[str], spec: AttributeSpec, boxes: Sequence[QLineEdit]) -> None:
    for index, box in enumerate(boxes if spec.type in parameterizing.NUMERIC_TYPES else ()):
        box.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        box.customContextMenuRequested.connect(partial(_show_menu, session, paths, spec.name, index, box))


def _show_menu(session: EditSession, paths: list[str], attribute: str, index: int, box: QLineEdit, at: QPoint) -> None:
    def make(name: str) -> None:
        if session.attempt(
            partial(parameterizing.make_variable, session.editor, paths, attribute, index, name.strip())
        ):
            session.bench.messages.said.emit(f"${name.strip()} has a slider in the Variables panel.")

    def ask() -> None:
        dialog = QInputDialog(box.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Make a Variable")
        dialog.setLabelText("A new name, or that of a variable to share:")
        dialog.setTextValue(parameterizing.suggested_name(session.editor, paths[0], attribute, index))
        dialog.textValueSelected.connect(make)
        dialog.open()

    menu = box.createStandardContextMenu()
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    first, action = menu.actions()[0], menu.addAction("Make a &Variable…")
    action.setEnabled(all(path in session.outline.nodes for path in paths) and "$" not in box.text())
    action.triggered.connect(ask)
    menu.insertAction(first, action)
    menu.insertSeparator(first)
    menu.popup(box.mapToGlobal(at))

"""The Help menu: the list of shortcuts, made from the action records, and the version."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from app.actions.menus import plain_text, shortcut_text
from widgets.core.actions import Action, MenuName

_OTHER_CONTROLS = {
    "Anywhere": (("The next or previous control", "Tab or Shift+Tab"),),
    "In the view": (
        ("Orbit", "Drag, or Ctrl+arrows"),
        ("Pan", "Right-drag, Shift+drag or Ctrl+Shift+arrows"),
        ("Zoom", "Wheel, + or -"),
        ("Select a body", "Click"),
        ("Select several", "Ctrl+click"),
        ("Frame a body", "Double-click"),
        ("Cancel a drag, or leave a tool", "Esc"),
    ),
    "In the joint list": (("Apply the entry", "Enter"), ("Previous or next joint", "Up or Down")),
    "In the library": (("Open and run", "Enter"), ("Add to the scene, and more", "Menu key")),
    "On the timeline": (("A frame back or on", "Left or Right"), ("The start or the end", "Home or End")),
    "In the console": (("Complete", "Tab"), ("Earlier or later command", "Up or Down")),
}


def help_actions(window: QWidget, all_records: Callable[[], Sequence[Action]]) -> list[Action]:
    from PySide6.QtWidgets import QMessageBox

    def show_shortcuts() -> None:
        ShortcutList(window, all_records()).show()

    def show_version() -> None:
        from importlib.metadata import version

        text = f"Linkwork {version('linkwork')}\n\nA desktop workbench for articulated machines."
        QMessageBox.about(window, "About Linkwork", text)

    return [
        Action("shortcuts", "&Keys and Mouse", show_shortcuts, "Help", icon="keyboard-outline", shortcuts=("F1",)),
        Action("about", "&About Linkwork", show_version, "Help", icon="information-outline"),
    ]


class ShortcutList(QDialog):
    """The dialog that lists every shortcut and mouse gesture."""

    def __init__(self, window: QWidget, records: Sequence[Action]) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Keys and Mouse")
        self.table = QTreeWidget()
        self.table.setColumnCount(2)
        self.table.setHeaderHidden(True)
        self.table.setRootIsDecorated(False)
        sections: dict[str, Sequence[tuple[str, str]]] = dict(_OTHER_CONTROLS)
        for menu in get_args(MenuName):
            listed = (record for record in records if record.menu == menu and record.shortcuts)
            sections[f"{menu} menu"] = [(record.help or plain_text(record), shortcut_text(record)) for record in listed]
        bold = self.font()
        bold.setBold(True)
        for title, rows in sections.items():
            if rows:
                section = QTreeWidgetItem(self.table, [title])
                section.setFont(0, bold)
                section.addChildren([QTreeWidgetItem(list(row)) for row in rows])
        self.table.expandAll()
        self.table.setAllColumnsShowFocus(True)
        self.table.resizeColumnToContents(0)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.close)
        layout = QVBoxLayout(self)
        layout.addWidget(self.table)
        layout.addWidget(buttons)
        self.resize(self.table.columnWidth(0) + self.table.sizeHintForColumn(1) + 50, window.height() * 5 // 6)

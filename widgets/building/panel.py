"""The Scene panel: buttons that add and arrange things, above the tree of what there is."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSizePolicy, QToolButton, QVBoxLayout

from widgets.building.tree import SceneTree
from widgets.common.text import Label, placeholder
from widgets.core.panel import LazyPanel
from widgets.scene_tools.session import EditSession

_EMPTY = "Click a shape or the robot above to add it, or drag a robot from the Library into the view."


class ScenePanel(LazyPanel):
    """Shows the scene tree, under the buttons that add and arrange things."""

    layout_key = "ScenePanel"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session.bench, "Scene")
        self._session = session
        self.tree = SceneTree(session)
        self.tree.setParent(self)
        self.tree.hide()
        self.buttons: dict[QAction, QToolButton] = {}
        self._button_rows: dict[str, Sequence[QAction]] = {}
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # It shares a narrow column.
        session.changed.connect(self._refresh)
        session.changed.connect(self.actions_changed)
        session.bench.selection.watch(self._on_selection)

    def add_buttons(self, title: str, actions: Sequence[QAction]) -> None:
        """Add a row of buttons. Call this before the window is shown."""
        self._button_rows[title] = actions

    def _make_widgets(self) -> None:
        self.filter = QLineEdit()
        self.filter.setPlaceholderText("Filter by name or kind")
        self.filter.setClearButtonEnabled(True)
        self._advice = placeholder(_EMPTY)
        self._rows = QVBoxLayout()
        self._rows.setContentsMargins(6, 2, 4, 4)
        self._rows.setSpacing(1)
        self._rows.addWidget(self.filter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self._rows)
        layout.addWidget(self._advice)
        layout.addWidget(self.tree, 1)
        self.tree.show()
        self.filter.textChanged.connect(self.tree.set_filter)
        for title, actions in self._button_rows.items():
            self._add_row(title, actions)

    def _add_row(self, title: str, actions: Sequence[QAction]) -> None:
        row, label = QHBoxLayout(), Label(title, "faint")
        row.setSpacing(0)
        label.setFixedWidth(self.fontMetrics().horizontalAdvance("Edit0"))
        row.addWidget(label)
        for action in actions:
            button = self.buttons[action] = QToolButton()
            button.setDefaultAction(action)
            button.setIconSize(QSize(18, 18))
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            row.addWidget(button)
        row.addStretch()
        self._rows.insertLayout(self._rows.count() - 1, row)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._refresh()
        super().changeEvent(event)

    def _fill(self) -> None:
        if self.tree.state() != SceneTree.State.EditingState:
            self.tree.refresh()
            self._advice.setVisible(self._session.outline.model.empty)

    def _on_selection(self) -> None:
        if self._on_show:
            self.tree.show_selection()
        else:
            self._stale = True

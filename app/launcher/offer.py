"""The start-menu entry from inside the window: an offer at the first start, and a switch in the menu."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from app.launcher import entry
from app.settings import SettingsStore
from sim_backend.model.source import LinkworkError
from widgets.common.text import Label
from widgets.core.actions import Action
from widgets.core.panel import Messages


def launcher_action(messages: Messages) -> Action:
    def toggle() -> None:
        if entry.remove():
            messages.said.emit("Linkwork has been taken out of the start menu.")
        else:
            _install(messages)

    return Action("launcher", "Show in the Start &Menu", toggle, "Help", "launcher", checked=entry.entry().exists)


def _install(messages: Messages) -> None:
    entry.install()
    messages.said.emit("Linkwork is now in the start menu.")


class LauncherOffer(QWidget):
    """The status bar's offer to add Linkwork to the start menu, shown until it is answered."""

    def __init__(self, settings: SettingsStore, messages: Messages) -> None:
        super().__init__()
        self._settings, self._messages = settings, messages
        self.add, self.decline = QPushButton("Add"), QPushButton("No Thanks")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 4, 0)
        for widget in (Label("Add Linkwork to the start menu?", "accent"), self.add, self.decline):
            layout.addWidget(widget)
        for button in (self.add, self.decline):  # A click would leave the focus to whatever is next when they go.
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.add.clicked.connect(self._accept)
        self.decline.clicked.connect(self._end)

    @staticmethod
    def is_due(settings: SettingsStore) -> bool:
        return not settings.values.launcher_answered and not entry.entry().exists()

    def _accept(self) -> None:
        try:
            _install(self._messages)
        except LinkworkError as error:
            self._messages.failed.emit(error.problems[0])
        else:
            self._end()

    def _end(self) -> None:
        self._settings.values.launcher_answered = True
        self._settings.save()
        self.hide()

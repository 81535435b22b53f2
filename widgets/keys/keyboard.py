"""Decides, for each key, whether it drives a robot or goes to the widget that has the focus."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QDialog,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from sim_backend.model.signals import KEYS
from widgets.core.panel import Workbench
from widgets.keys.mapping import keys_of, working_controllers

_QT_SPELLINGS = {"pageup": "PageUp", "pagedown": "PageDown"}
_NAMES = {Qt.Key["Key_" + _QT_SPELLINGS.get(name, name.capitalize())].value: name for name in KEYS}
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


def key_name(event: QKeyEvent) -> str:
    """Return the key's name as an input, unless it is none or is part of a command."""
    return "" if event.modifiers() & _COMMAND_MODIFIERS else _NAMES.get(event.key(), "")


class KeyboardRouter(QObject):
    """Routes each key either to the robots or to the focused widget.

    Watches only the focused widget: a filter on the whole application would pass every event through Python.
    """

    focus_moved = Signal()

    def __init__(self, bench: Workbench, view: QWidget) -> None:
        super().__init__(view)
        self._bench = bench
        self._view = view
        self._held: dict[int, str] = {}
        """Held keys are tracked by scan code, since a modifier pressed meanwhile changes a key's name."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus)
        bench.client.died.connect(self.release_all)

    @property
    def typing(self) -> bool:
        focused = QApplication.focusWidget()
        return focused is not None and _takes_text(focused)

    def release_all(self) -> None:
        self._held.clear()
        self._publish()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.WindowDeactivate):
            self.release_all()
        if not isinstance(event, QKeyEvent) or not isinstance(watched, QWidget):
            return False
        code = event.nativeScanCode() or event.key()
        if event.type() == QEvent.Type.KeyRelease:
            if code not in self._held:
                return False
            if not event.isAutoRepeat():
                del self._held[code]
                self._publish()
            return True
        name = self._held.get(code) or self._driving_key(watched, event)
        if event.type() == QEvent.Type.ShortcutOverride:
            if name or (event.key() == Qt.Key.Key_Space and isinstance(watched, QAbstractButton)):
                event.accept()
                return True
            return False
        if name and not event.isAutoRepeat():
            self._held[code] = name
            self._publish()
        return bool(name)

    def _driving_key(self, focused: QWidget, event: QKeyEvent) -> str:
        client, name = self._bench.client, key_name(event)
        if not name or _takes_text(focused):
            return ""
        if not client.running and focused is not self._view and not self._view.isAncestorOf(focused):
            return ""
        controllers = working_controllers(client.model, client.frame)
        return name if any(name in keys_of(controller) for controller in controllers) else ""

    def _on_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        self.release_all()
        if old:
            old.removeEventFilter(self)
        if new and not isinstance(new, QMenu | QMenuBar) and not isinstance(new.window(), QDialog):
            new.installEventFilter(self)
        self.focus_moved.emit()

    def _publish(self) -> None:
        self._bench.inputs.set("keyboard", {f"key.{name}": 1.0 for name in self._held.values()})


def _takes_text(widget: QWidget) -> bool:
    return isinstance(widget, QLineEdit | QAbstractSpinBox | QPlainTextEdit | QTextEdit) and not widget.isReadOnly()

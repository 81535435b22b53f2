"""Reads the gamepads on the window's own thread, so that a frozen window holds no input."""

from __future__ import annotations

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from sim_backend.control.gamepads import Gamepads, ResponseCurve
from sim_backend.model.source import LinkworkError
from widgets.core.panel import Workbench

_READ_MS = 8
_SEARCH_MS = 400
"""Gamepads are searched for at this interval while none is plugged in."""
_FIRST_MS = 1000
"""The first poll waits this long, so that starting SDL does not delay the window."""


class PadReader(QObject):
    """Polls the gamepads, and feeds their values to the held inputs."""

    plugged = Signal()
    """`names` or `trouble` has changed."""
    response_changed = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.names: dict[str, str] = {}
        """This maps the prefix of each gamepad's signals to its product name."""
        self.trouble = ""
        self.response = ResponseCurve()
        self._bench = bench
        self._gamepads: Gamepads | None = None
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._read)
        self._timer.start(_FIRST_MS)

    def set_response(self, response: ResponseCurve) -> None:
        self.response = response
        self.response_changed.emit()

    def _read(self) -> None:
        if not self._gamepads:
            try:
                gamepads = self._gamepads = Gamepads()
            except LinkworkError as error:
                self.trouble = str(error)
                self._timer.stop()
                self.plugged.emit()
                return
            self.destroyed.connect(lambda: gamepads.close())
            self._timer.start(_SEARCH_MS)
        self._gamepads.response = self.response
        values = self._gamepads.poll()
        self._bench.inputs.set("gamepads", values if QApplication.activeWindow() else {})
        if (names := {slot: pad.name for slot, pad in sorted(self._gamepads.pads.items())}) != self.names:
            self.names = names
            self._timer.start(_READ_MS if names else _SEARCH_MS)
            self.plugged.emit()

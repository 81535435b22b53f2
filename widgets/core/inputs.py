"""Gathers the inputs of every device, and keeps the worker told while any is held."""

from __future__ import annotations

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.session import Inputs
from sim_backend.model.signals import INPUT_LIFETIME
from widgets.core.client import SimulationClient


class HeldInputs(QObject):
    """Merges the inputs of every device, and sends them again for as long as any is held."""

    changed = Signal()

    def __init__(self, client: SimulationClient) -> None:
        super().__init__(client)
        self.values: dict[str, float] = {}
        """The values are keyed by signal name, such as `key.up`. Those at zero are left out."""
        self.captured = False
        """Inputs drive nothing while a dialog captures them."""
        self._client = client
        self._by_device: dict[str, dict[str, float]] = {}
        self._heartbeat = QTimer(self)
        self._heartbeat.timeout.connect(self._send)

    def set(self, device: str, values: dict[str, float]) -> None:
        """Replace all that one device holds."""
        self._by_device[device] = values
        merged: dict[str, float] = {}
        for held in self._by_device.values():
            merged |= {name: value for name, value in held.items() if value > merged.get(name, 0.0)}
        if merged == self.values:
            return
        self.values = merged
        self._send()
        if merged:
            self._heartbeat.start(round(INPUT_LIFETIME * 1000 / 5))
        else:
            self._heartbeat.stop()
        self.changed.emit()

    def _send(self) -> None:
        self._client.send(Inputs({} if self.captured else self.values))

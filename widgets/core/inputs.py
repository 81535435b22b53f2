"""Gathers the inputs of every device, and keeps the worker told while any is held."""

from __future__ import annotations

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.session import Inputs
from sim_backend.model.signals import INPUT_LIFETIME
from widgets.core.client import SimulationLink


class HeldInputs(QObject):
    changed = Signal()

    def __init__(self, link: SimulationLink) -> None:
        super().__init__(link)
        self.values: dict[str, float] = {}
        """By signal name, such as `key.up`. Those at zero are left out."""
        self.captured = False
        """While the user shows which input they mean, it drives nothing."""
        self._link = link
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
        self._link.send(Inputs({} if self.captured else self.values))

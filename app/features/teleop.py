"""Ties the teleoperation panel to what only the application has: the settings and the status bar."""

from __future__ import annotations

from PySide6.QtWidgets import QStatusBar

from app.settings import SettingsStore
from widgets.common.text import Label, tooltip
from widgets.teleop.panel import TeleopPanel
from widgets.teleop.response import pad_list


def connect_driving(panel: TeleopPanel, settings: SettingsStore, status: QStatusBar) -> None:
    def remember() -> None:
        settings.values.gamepad = panel.pads.response

    def show_pads() -> None:
        count = len(panel.pads.names)
        text = "Gamepad: connected" if count == 1 else f"{count} gamepads" if count else ""
        label.setText("No gamepad support" if panel.pads.trouble else text)
        label.setToolTip(tooltip(pad_list(panel.pads)))

    label = Label(tone="faint")
    label.setObjectName("gamepads")
    panel.pads.plugged.connect(show_pads)
    panel.pads.response = settings.values.gamepad
    panel.pads.response_changed.connect(remember)
    status.addPermanentWidget(label)

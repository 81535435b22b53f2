"""Inputs as the user sees them: by name, and as key caps."""

from __future__ import annotations

import re

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from widgets.common.theme import colours

_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_PRINTED = {"pageup": "PgUp", "pagedown": "PgDn"}
_OPPOSITES = {"up": "down", "down": "up", "left": "right", "right": "left", "plus": "minus", "minus": "plus"}
_DIRECTED = re.compile(r"(dpad_|axis\d+_|)(up|down|left|right|plus|minus)(\d?)")


def opposite(signal: str) -> str:
    """Return the other half of a stick's axis, or the opposite arrow, if there is one."""
    device, _, control = signal.partition(".")
    parts = _DIRECTED.fullmatch(control)
    return f"{device}.{parts[1]}{_OPPOSITES[parts[2]]}{parts[3]}" if parts else ""


def cap_text(signal: str) -> str:
    device, _, control = signal.partition(".")
    if parts := _DIRECTED.fullmatch(control):
        group = {"dpad_": "D", "1": "L", "2": "R"}.get(parts[1] or parts[3], parts[1].rstrip("_"))
        control = group + (_ARROWS | {"plus": "+", "minus": "−"})[parts[2]]
    control = _PRINTED.get(control, control)
    number = device.removeprefix("joy") if device != "key" else ""
    return (f"{number}:" if number else "") + control[0].upper() + control[1:].replace("utton", "")


def input_label(signal: str) -> str:
    device, _, control = signal.partition(".")
    if device == "key":
        return f"Key {cap_text(signal)}"
    parts = _DIRECTED.fullmatch(control)
    stick = parts and {"1": "left stick", "2": "right stick"}.get(parts[3])
    what = f"{stick} {_ARROWS[parts[2]]}" if parts and stick else cap_text(f"joy.{control}")
    return f"Gamepad{' ' + device[3:] if device[3:] else ''} {what}"


def cap_width(painter: QPainter, signal: str, height: float) -> float:
    return max(height + 2, painter.fontMetrics().horizontalAdvance(cap_text(signal)) + 8)


def draw_cap(painter: QPainter, area: QRectF, signal: str, down: bool) -> None:
    """A key is square, and a gamepad's control is round."""
    theme, radius = colours(), 4 if signal.startswith("key.") else area.height() / 2
    painter.setPen(QColor(theme.accent if down else theme.disabled))
    painter.setBrush(QColor(theme.accent if down else theme.button))
    painter.drawRoundedRect(area, radius, radius)
    painter.setPen(QColor(theme.on_accent if down else theme.text))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, cap_text(signal))

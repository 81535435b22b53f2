"""A box for a number with a unit."""

from __future__ import annotations

from PySide6.QtWidgets import QDoubleSpinBox


def spin_box(low: float, high: float, value: float, suffix: str = "", decimals: int = 2) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(low, high)
    box.setValue(value)
    box.setSuffix(suffix)
    return box

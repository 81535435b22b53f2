"""The row of buttons under the plots."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QToolButton, QWidget

from widgets.common.buttons import RowButton
from widgets.common.text import ElidedLabel
from widgets.core.panel import Messages


class ToolsRow(QWidget):
    """Holds the readout of the time, the choice of what the plots are drawn against, and the buttons."""

    def __init__(self, messages: Messages) -> None:
        super().__init__()
        self._messages = messages
        self._labelled: list[QToolButton] = []
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(4, 0, 0, 0)
        self._row.setSpacing(2)
        self.readout = ElidedLabel(tone="faint")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout.setMinimumWidth(self.fontMetrics().horizontalAdvance("t = 00.000 s") + 1)
        self._row.addWidget(self.readout, 1)
        self.against = QComboBox()
        self.against.setToolTip("Draw the plots against time, or against one of the plotted signals")
        self.against.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.against.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.against.setMinimumContentsLength(9)
        self._row.addWidget(self.against)

    def add_button(
        self, text: str, icon: str, tip: str, run: Callable[[], None], checked: bool | None = None
    ) -> QToolButton:

        button = RowButton(text, icon, tip)
        button.setCheckable(checked is not None)
        button.setChecked(bool(checked))
        button.setIconSize(QSize(14, 14))
        button.clicked.connect(lambda: self._messages.attempt(run))
        self._row.addWidget(button)
        self._labelled += [button] if text else []
        return button

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Drop the labels from the right until the rest fit. Squeezed alike, nearly all buttons would lose theirs."""
        for button in self._labelled:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for button in reversed(self._labelled):
            if self._row.sizeHint().width() + self.readout.minimumWidth() > self.width():
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def offer_signals(self, labels: Mapping[str, str], chosen: str) -> None:
        """List the signals that may lie along x, by name. Time has an empty name."""
        self.against.clear()
        for name, label in {"": "time", **labels}.items():
            self.against.addItem(f"vs {label}", name)
        self.against.setCurrentIndex(self.against.findData(chosen))
        self.against.view().setMinimumWidth(self.against.view().sizeHintForColumn(0) + 24)

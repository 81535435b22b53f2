"""The strip above the view while sketching: what a click makes, and the linkage's degrees of freedom."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QHBoxLayout, QSizePolicy, QToolButton

from widgets.common.text import Label, restyle

MODES = {
    "drag": ("Drag a link to see it move, or a pivot to shift it. Click to select.",),
    "link": ("Click where a link starts.", "Click where it ends. Esc ends the chain."),
    "pin": ("Click the link that gets another pin.", "Click the pin's place: on the link, or off it."),
    "ground": ("Click a pin to ground it, or again to free it.",),
    "slider": ("Click the pin that slides.", "Click a point on the line that it follows."),
    "spring": ("Click one end of the spring.", "Click its other end: on a link, or in the open."),
    "motor": ("Click a pin to drive it, or again to stop that.",),
}
"""Each mode has a hint for each click that it takes."""


class SketchStrip(QFrame):
    """A button for each of `MODES`, and a readout of the degrees of freedom."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        self.freedom = Label(tone="strong")
        row, group = QHBoxLayout(self), QButtonGroup(self)
        row.setContentsMargins(4, 3, 8, 3)
        row.setSpacing(2)
        for name, hints in MODES.items():
            button = self.buttons[name] = QToolButton()
            button.setText(name.title())
            button.setToolTip(hints[0])
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setCheckable(True)
            button.clicked.connect(partial(self._choose, name))
            group.addButton(button)
            row.addWidget(button)
        self.freedom.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row.addWidget(self.freedom, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # It must not push the docks aside.
        self.hide()

    def show_mobility(self, degrees: int, redundant: int, *, empty: bool) -> None:
        text = f"{degrees} degree{'' if degrees == 1 else 's'} of freedom"
        self.freedom.setText("" if empty else text + (f", {redundant} redundant" if redundant else ""))
        self.freedom.setToolTip("Counted in the plane, from the rank of the joints' constraints in this pose")
        restyle(self.freedom, "tone", "error" if not degrees else "accent" if degrees == 1 else "strong")

    def _choose(self, name: str, *_checked: bool) -> None:
        self.chosen.emit(name)

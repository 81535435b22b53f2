"""A box in which a number is typed with or without its unit."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from sim_backend.model.display_units import Unit
from sim_backend.model.source import LinkworkError, Problem
from widgets.common.text import restyle, tooltip

Report = Callable[[Problem], object]


class EntryField(QLineEdit):
    """Passes what is typed to `take`, which may refuse it. The refusal goes to `report`."""

    def __init__(self, report: Report, name: str, take: Callable[[str], object]) -> None:
        super().__init__()
        self._report, self._take = report, take
        self.setAccessibleName(name)
        self.setToolTip(tooltip(name))
        self.editingFinished.connect(self._enter)

    def show_text(self, text: str) -> None:
        """Show the present value, unless the user is typing another."""
        if not self.isModified() and self.text() != text:
            whole = self.hasSelectedText() and self.selectedText() == self.text()
            self.setText(text)
            self.setCursorPosition(0)
            if whole:  # The user is about to type over it.
                self.selectAll()
            restyle(self, "wrong", False)

    def _enter(self) -> None:
        if self.isModified():
            self.setModified(False)
            try:
                self._take(self.text().strip())
            except LinkworkError as error:
                restyle(self, "wrong", True)
                self._report(Problem(f"{self.accessibleName()}: {error}"))


class NumberField(EntryField):
    """Shows an SI value in a unit. What is typed goes through `parse` to `take`, either of which may refuse it."""

    def __init__(
        self, report: Report, name: str, unit: Unit, parse: Callable[[str], float], take: Callable[[float], object]
    ) -> None:
        super().__init__(report, name, lambda text: take(parse(text)))
        self._unit = unit
        self.setAlignment(Qt.AlignmentFlag.AlignRight)

    def show_value(self, value: float) -> None:
        self.show_text(self._unit.brief(value))

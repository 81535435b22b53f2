"""The line under the text: how many problems there are, the one at the cursor, and where the cursor is."""

from __future__ import annotations

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QWidget

from sim_backend.model.wording import counted
from widgets.common.text import Label, restyle, tooltip
from widgets.common.theme import colours, icon
from widgets.editor.page import DocumentPage


class Footer(QWidget):
    """Shows the count of problems, the problem at the cursor and the cursor's position."""

    next_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tally = QToolButton()
        self.tally.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.tally.setToolTip("Go to the next problem (F8)")
        self.tally.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tally.clicked.connect(self.next_wanted)
        self.message = Label(wrap=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.message.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)  # A fixed height keeps the text still.
        self.place = Label("", "faint")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(2, 1, 6, 1)
        layout.addWidget(self.tally)
        layout.addWidget(self.message, 1)
        layout.addWidget(self.place)
        self.hide()

    def describe(self, page: DocumentPage | None, note: str) -> None:
        """`note` shows unless the cursor's line has a problem."""
        self.setVisible(page is not None)
        if not page:
            return
        theme, cursor = colours(), page.textCursor()
        errors = sum(problem.severity == "error" for problem in page.problems)
        counts = ((errors, "error"), (len(page.problems) - errors, "warning"))
        self.tally.setText(", ".join(counted(n, word) for n, word in counts if n) or "No problems")
        look = ("close-circle", theme.error) if errors else ("alert", theme.warning) if page.problems else ("check",)
        self.tally.setIcon(icon(*look))
        line = cursor.block()
        first, last = (page.mirror.offset(line.position() + at) for at in (0, line.length() - 1))
        here = next((it for it in page.problems if first <= page.range_of(it)[0] <= last), None)
        self.message.setText(here.message if here else note)
        self.message.setToolTip(tooltip(self.message.text()))
        restyle(self.message, "tone", "faint" if not here else "error" if here.severity == "error" else "")
        self.place.setText(f"{cursor.blockNumber() + 1}:{page.caret - first + 1}")

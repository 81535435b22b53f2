"""Questions that need an answer before anything else is done."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

_LINES_SHOWN = 12


def ask(
    window: QWidget,
    title: str,
    text: str,
    answers: Mapping[str, Callable[[], object]],
    listed: Sequence[str] = (),
    *,
    cancelled: Callable[[], object] = lambda: None,
) -> None:
    """Open a box with these answers and Cancel, and return at once. The first answer is the default.

    The lines of `listed` follow the text.
    """
    box = QMessageBox(QMessageBox.Icon.Question, title, text, QMessageBox.StandardButton.Cancel, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    if listed:
        more = [f"and {len(listed) - _LINES_SHOWN} more, in the details"] if listed[_LINES_SHOWN:] else []
        box.setText("\n".join([text, "", *listed[:_LINES_SHOWN], *more]))
        box.setDetailedText("\n".join(listed) if more else "")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    roles = (QMessageBox.ButtonRole.AcceptRole, QMessageBox.ButtonRole.DestructiveRole)
    buttons = [box.addButton(name, roles[index > 0]) for index, name in enumerate(answers)]
    box.setDefaultButton(buttons[0])

    def answer() -> None:
        chosen = (run for button, run in zip(buttons, answers.values(), strict=True) if box.clickedButton() is button)
        next(chosen, cancelled)()

    box.finished.connect(answer)
    box.open()

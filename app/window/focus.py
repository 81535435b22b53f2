"""Where Tab takes the keyboard, and the ring that shows where it is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cmp_to_key

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QScrollArea,
    QSlider,
    QTabBar,
    QToolButton,
    QWidget,
)

from widgets.core.panel import Panel
from widgets.viewport import Viewport

_UNMARKED = (QAbstractScrollArea, QSlider, QToolButton, Viewport)
"""These widgets do not always show by themselves that they have the keyboard."""


def pass_tab(window: QWidget, panels: Sequence[Panel], *, forward: bool) -> None:
    """Go through each panel in sight, and then the rest of the window.

    Qt's own order is that of making, and leads through the panels that lie behind other tabs.
    """

    def place(widget: QWidget) -> int:
        return next((index for index, panel in enumerate(panels) if panel.isAncestorOf(widget)), len(panels))

    seen = [*(panel.in_sight for panel in panels), True]
    focus, view = QApplication.focusWidget(), window.findChild(Viewport)
    if focus and not focus.isVisible() and view and view.isVisible():
        # Qt also comes here when the focused widget is hidden. On a button, the Space that means Run would press it.
        view.setFocus()
        return
    stops = [it for it in _in_reading_order(window) if it is focus or (_is_stop(it) and seen[place(it)])]
    stops = sorted(stops, key=place)[:: 1 if forward else -1]
    if stops:
        _give_keyboard(stops[(stops.index(focus) + 1) % len(stops) if focus in stops else 0])


def focus_within(panel: Panel) -> None:
    """Give the keyboard to the largest thing in a panel that takes it, which is its list or its text."""
    children: Iterable[QWidget] = panel.findChildren(QWidget)
    field = max(filter(_is_stop, children), key=lambda it: it.width() * it.height(), default=panel)
    field.activateWindow()
    _give_keyboard(field)


def _in_reading_order(parent: QWidget) -> Iterator[QWidget]:
    def compare(first: QWidget, second: QWidget) -> int:
        one, other = first.geometry(), second.geometry()
        level = one.top() < other.bottom() and other.top() < one.bottom()
        return one.left() - other.left() if level else one.top() - other.top()

    children = (it for it in parent.children() if isinstance(it, QWidget) and it.isVisible() and not it.isWindow())
    for child in sorted(children, key=cmp_to_key(compare)):
        yield child
        yield from _in_reading_order(child)


def _is_stop(widget: QWidget) -> bool:
    """Ctrl+Tab does the work of the docks' own tabs."""
    takes = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()
    dock_tabs = isinstance(widget, QTabBar) and widget.parentWidget() is widget.window()
    return takes and widget.isVisible() and widget.isEnabled() and not dock_tabs


def _give_keyboard(field: QWidget) -> None:
    field.window().setAttribute(
        Qt.WidgetAttribute.WA_KeyboardFocusChange
    )  # The style draws no focus mark without this.
    if field.hasFocus():
        return
    field.setFocus(Qt.FocusReason.TabFocusReason)
    above = field.parentWidget()
    while above:
        if isinstance(above, QScrollArea):
            above.ensureWidgetVisible(field, 4, 4)
        above = above.parentWidget()
    if isinstance(field, _UNMARKED) and field.hasFocus():
        FocusRing(field)


class FocusRing(QWidget):
    """A focus ring that lies over a widget until that widget loses the keyboard."""

    def __init__(self, field: QWidget) -> None:
        super().__init__(field)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setGeometry(field.rect())
        field.installEventFilter(self)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        elif event.type() == QEvent.Type.FocusOut:
            self.hide()
            self.deleteLater()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().accent(), 2))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 4, 4)

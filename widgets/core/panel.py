"""What a panel is, and all that it may know."""

from __future__ import annotations

from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from sim_backend.editing.documents import Documents
from sim_backend.model.source import Problem
from widgets.core.actions import Action
from widgets.core.client import SimulationLink
from widgets.core.document_sync import Follower
from widgets.core.inputs import HeldInputs
from widgets.core.selection import Selection


class Messages(QObject):
    """Where anything in the window tells the user something."""

    failed = Signal(Problem)
    """Shown above the view, and listed as a problem."""
    said = Signal(str)
    """Shown for a while in the status bar."""
    source_wanted = Signal(Problem)
    """Brings the editor up at that file and place."""
    plot_wanted = Signal(list)
    """The names of signals to show in the plots."""
    tune_wanted = Signal(str)
    """The axis whose drive is to be tuned."""


@dataclass
class Workbench:
    link: SimulationLink
    selection: Selection
    inputs: HeldInputs
    messages: Messages
    documents: Documents = field(default_factory=Documents)
    """Edit these, and the simulation follows."""
    follower: Follower = field(init=False)

    def __post_init__(self) -> None:
        self.follower = Follower(self.link, self.documents)
        self.follower.failed.connect(self.messages.failed)


class Panel(QWidget):
    """The content of one dock. Its window title is the dock's, and may change."""

    wants_showing = Signal()
    actions_changed = Signal()
    """Something that its actions' text or state depends on has changed, other than the link and the selection."""

    def __init__(self, bench: Workbench, title: str) -> None:
        super().__init__()
        self.bench = bench
        self.setWindowTitle(title)

    @property
    def in_sight(self) -> bool:
        """A dock behind another's tab still counts as visible, but Qt has moved it off the window."""
        window = self.window()
        return self.isVisible() and QRectF(window.rect()).contains(self.mapTo(window, QRectF(self.rect()).center()))

    def make_room(self, lines: int) -> None:
        """Grow to so many lines of text, or to two fifths of the window."""
        dock, window = self.parentWidget(), self.window()
        line = self.fontMetrics().height()
        wanted = min(lines * line, window.height() * 2 // 5)
        # What is asked for includes the tabs, and a dock's height does not.
        if isinstance(dock, QDockWidget) and isinstance(window, QMainWindow) and dock.height() + 2 * line < wanted:
            window.resizeDocks([dock], [wanted], Qt.Orientation.Vertical)

    def action_records(self) -> list[Action]:
        return []


class LazyPanel(Panel):
    """Behind another tab it puts its work off, so that it costs other panels nothing."""

    def __init__(self, bench: Workbench, title: str) -> None:
        super().__init__(bench, title)
        self._stale, self._on_show = True, False

    def set_on_show(self, on_show: bool) -> None:
        self._on_show = on_show
        if on_show and self._stale:
            self._refresh()

    def _refresh(self) -> None:
        self._stale = not self._on_show
        if self._on_show:
            self._fill()

    def _fill(self) -> None:
        """Bring the content up to date."""

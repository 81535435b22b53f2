"""What a panel is, and all that it may know."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from sim_backend.editing.documents import Documents
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Reply
from widgets.core.actions import Action
from widgets.core.client import SimulationClient
from widgets.core.document_sync import DocumentSync
from widgets.core.inputs import HeldInputs
from widgets.core.selection import Selection


class Messages(QObject):
    """The signals by which any part of the window informs the user, or asks to have something shown."""

    failed = Signal(Problem)
    """The problem is shown above the view, and listed in the problems panel."""
    said = Signal(str)
    """The text is shown for a while in the status bar."""
    source_wanted = Signal(Problem)
    """The editor is to come up at the problem's file and place."""
    folder_consent_wanted = Signal(str)
    """The user is to be asked whether the controllers in this folder may always run."""
    plot_wanted = Signal(list)
    """The named signals are to be plotted."""
    cable_lengths_wanted = Signal()
    """A study is to search for span lengths that pass the cable check."""
    tune_wanted = Signal(str)
    """The drive of the named axis is to be tuned."""

    def attempt(self, action: Callable[[], object]) -> None:
        """Call `action`, and show the problem if it raises a `LinkworkError`."""
        try:
            action()
        except LinkworkError as error:
            self.failed.emit(error.problems[0])

    def show_first_error(self, reply: Reply) -> None:
        errors = (it for it in reply.problems if it.severity == "error")
        self.failed.emit(next(errors, Problem(reply.text)))

    def show_reply(self, reply: Reply) -> None:
        if reply.ok:
            self.said.emit(reply.text)
        else:
            self.failed.emit(Problem(reply.text))


class ReplaceGuard(Protocol):
    """Calls `then` once unsaved edits have been saved or discarded, and `cancelled` if that does not happen."""

    def __call__(self, then: Callable[[], object], cancelled: Callable[[], object] = ...) -> None: ...


def _unguarded(then: Callable[[], object], cancelled: Callable[[], object] = lambda: None) -> None:
    then()


@dataclass
class Workbench:
    """Everything that a panel may know: the client, the selection, the inputs and the documents."""

    client: SimulationClient
    selection: Selection
    inputs: HeldInputs
    messages: Messages
    documents: Documents = field(default_factory=Documents)
    """The simulation follows every edit of these documents."""
    before_replacing: ReplaceGuard = field(default_factory=lambda: _unguarded)
    """Whatever would replace all that is open goes through this, which first asks about unsaved edits."""
    sync: DocumentSync = field(init=False)

    def __post_init__(self) -> None:
        self.sync = DocumentSync(self.client, self.documents)
        self.sync.failed.connect(self.messages.failed)

    def show_bodies(self, paths: Iterable[str]) -> None:
        """Select those of a notice's bodies and cables that the model still has."""
        model = self.client.model
        self.selection.set(path for path in paths if path in model.body or path in model.cable)


class Panel(QWidget):
    """The content of one dock. Its window title is the dock's, and may change."""

    layout_key = ""
    """Saved layouts name the panel's dock by this key, so it must never change."""

    wants_showing = Signal()
    suggested = Signal()
    """It has something new to show, and is to come to the front if the layout has it."""
    needed_changed = Signal()
    actions_changed = Signal()
    """Something that its actions' text or state depends on has changed, other than the client and the selection."""

    def __init__(self, bench: Workbench, title: str) -> None:
        super().__init__()
        self.bench = bench
        self.needed = True
        self.built = False
        self.setWindowTitle(title)
        self.wants_showing.connect(self.build)

    def build(self) -> None:
        """Call `_make_widgets`, the first time only. The panel's dock does this when it comes to the front."""
        if not self.built:
            self.built = True
            self._make_widgets()

    def _make_widgets(self) -> None:
        """Make the panel's costly widgets, and bring them up to date. Most panels lie behind a tab at the start.

        Actions, tools and state belong in `__init__`. Whatever needs these widgets sooner calls `build` first.
        """

    def set_needed(self, needed: bool) -> None:
        """Say whether what is open has anything for this panel. If not, it takes no room in the window."""
        self.needed = needed
        self.needed_changed.emit()

    @property
    def in_sight(self) -> bool:
        """A dock behind another's tab still counts as visible, but Qt has moved it off the window."""
        window = self.window()
        return self.isVisible() and QRectF(window.rect()).contains(self.mapTo(window, QRectF(self.rect()).center()))

    def grow_to(self, lines: int) -> None:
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
    """A panel that defers its updates while it lies behind another tab."""

    def __init__(self, bench: Workbench, title: str) -> None:
        super().__init__(bench, title)
        self._stale, self._on_show = True, False

    def set_on_show(self, on_show: bool) -> None:
        self._on_show = on_show
        if on_show:
            self.build()
            if self._stale:
                self._refresh()

    def _refresh(self) -> None:
        self._stale = not self._on_show
        if self._on_show:
            self._fill()

    def _fill(self) -> None:
        """Bring the content up to date."""

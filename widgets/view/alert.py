"""The strip above the view that says what has just gone wrong, and offers a restart if the worker has died."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QToolButton

from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.files import Check, Reread
from sim_backend.commands.joints import Hold
from sim_backend.commands.run import Reset, Run
from sim_backend.commands.session import Serve
from sim_backend.model.source import Problem
from sim_backend.worker.messages import NoticeEvent, Reply
from widgets.common.text import Label
from widgets.common.theme import set_icon
from widgets.core.panel import Workbench

_LONGEST = 400
"""A message is cut at this many characters. The problems panel has all of it."""


class AlertBar(QFrame):
    """Shows the latest error above the view, with a button that recovers a lost connection."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setObjectName("alert")
        self._client = bench.client
        self.label = Label(wrap=True)
        self.label.setMinimumWidth(1)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.restart = QPushButton("Restart")
        self.restart.clicked.connect(lambda: bench.client.host.recover())
        self._cause: Problem | None = None
        self.edit = QPushButton("Edit")
        self.edit.setToolTip("Go to that line in the editor")
        self.edit.clicked.connect(lambda: bench.messages.source_wanted.emit(self._cause))
        self._notice: NoticeEvent | None = None
        self.select = QPushButton("Select")
        self.select.setToolTip("Select the bodies that this concerns")
        self.select.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.select.clicked.connect(lambda: bench.show_bodies(self._notice.bodies if self._notice else ()))
        self._dismiss = QToolButton()
        self._dismiss.setToolTip("Dismiss")
        set_icon(self._dismiss, "close")
        self._dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 5, 5, 5)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.select)
        layout.addWidget(self.edit)
        layout.addWidget(self.restart)
        layout.addWidget(self._dismiss)
        self.hide()

        bench.messages.failed.connect(lambda problem: self._show(str(problem), problem))
        bench.client.noticed.connect(self._on_notice)
        bench.client.went_back.connect(self.hide)
        bench.client.died.connect(self._on_died)
        bench.client.replied.connect(self._on_reply)
        bench.client.loaded.connect(self._on_loaded)
        bench.client.state_changed.connect(self._on_state)

    def _on_died(self, reason: str) -> None:
        outage = self._client.host.outage
        self.restart.setText(outage.button)
        self._show(f"{reason} {outage.advice}")

    def _on_notice(self, notice: NoticeEvent) -> None:
        """A notice that the results may be wrong is not pushed aside by a milder one."""
        milder = notice.problem.severity == "warning" and not notice.serious
        if not (milder and not self.isHidden() and self._notice and self._notice.serious):
            self._show(str(notice.problem), notice.problem if notice.bodies else None, notice)

    def _show(self, text: str, cause: Problem | None = None, notice: NoticeEvent | None = None) -> None:
        self._cause, self._notice = cause, notice
        self.select.setVisible(bool(notice and notice.bodies))
        self.edit.setVisible(cause is not None and cause.line > 0)
        self.label.setText(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")
        self.restart.setVisible(not self._client.alive)
        self._dismiss.setVisible(self._client.alive)
        self.show()

    def _on_reply(self, command: Command, reply: Reply) -> None:
        if not reply.ok and not isinstance(command, Console | Reread | Check):  # Console and editor show their own.
            self._show(reply.text, next((it for it in reply.problems if it.severity == "error"), None))
        elif reply.ok and isinstance(command, Run | Reset | Hold | Serve) and not self._still_holds:
            self.hide()

    @property
    def _still_holds(self) -> bool:
        """Whether it shows a notice of the present run, which stays until it is dismissed."""
        return self._notice in self._client.notices

    def _on_loaded(self) -> None:
        if not self._client.model.empty:
            self.hide()

    def _on_state(self) -> None:
        if self._client.alive and not self.restart.isHidden():
            self.restart.hide()
            self.hide()

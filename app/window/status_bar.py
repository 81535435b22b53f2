"""The status bar: simulated time, the speed achieved, frames a second, and the latest news."""

from __future__ import annotations

import time
from collections import deque

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStatusBar

from sim_backend.commands.base import Command
from sim_backend.commands.cables import AskFindings
from sim_backend.commands.console import Console
from sim_backend.commands.session import Serve
from sim_backend.worker.messages import Reply
from widgets.common.text import ElidedLabel, Label, restyle
from widgets.core.panel import Workbench

_NEWS_MS = 8000


class StatusBar(QStatusBar):
    """Shows the simulated time, the speed, the frame rate and the latest message."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._drawn: deque[float] = deque(maxlen=30)
        self.time, self.speed, self.rate, self.news = Label(), Label(), Label(tone="faint"), ElidedLabel()
        self.selected = ElidedLabel(tone="faint")
        for label, widest in ((self.time, "t = 000.000 s"), (self.speed, "00.00× real time"), (self.rate, "000 fps")):
            label.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest) + 24)
            self.addWidget(label)
        self.addWidget(self.news, 1)
        self.addWidget(self.selected)
        self.service = Label()
        self.addPermanentWidget(self.service)
        self.setSizeGripEnabled(False)
        self._said = ""
        self._expiry = QTimer(self)
        self._expiry.setSingleShot(True)
        self._expiry.timeout.connect(lambda: self._say(""))
        bench.client.readouts_due.connect(self._refresh)
        bench.client.state_changed.connect(self._refresh)
        bench.client.started.connect(self._drawn.clear)
        bench.client.replied.connect(self._on_reply)
        bench.messages.said.connect(self._say)
        bench.selection.watch(lambda: self.selected.setText(", ".join(bench.selection.paths)))
        self._refresh()

    def count_picture(self) -> None:
        """Call whenever the view has drawn."""
        self._drawn.append(time.monotonic())

    def _on_reply(self, command: Command, reply: Reply) -> None:
        if not isinstance(command, AskFindings | Console | Serve):
            self._say(reply.text if reply.ok else "")

    def _say(self, text: str) -> None:
        self._said = text.partition("\n")[0]
        if text:
            self._expiry.start(_NEWS_MS)
        self._refresh()

    def _refresh(self) -> None:
        client, drawn = self._bench.client, self._drawn
        frame = client.frame
        self.news.setText(f"Loading {client.loading}…" if client.loading else (frame and frame.activity) or self._said)
        self.time.setText(f"t = {frame.time:.{2 if client.running else 3}f} s" if frame else "")
        if client.looking_back:
            self.speed.setText("Looking back")
        elif frame and client.running:
            self.speed.setText(f"{frame.real_time_factor:.2f}× real time")
        else:
            self.speed.setText("Not running" if not client.alive else "Stopped" if frame else "Starting…")
        self.service.setText(client.host.status)
        restyle(self.service, "tone", "accent" if client.alive else "error")
        timed = client.running and len(drawn) > 1 and drawn[-1] > drawn[0]
        self.rate.setText(f"{(len(drawn) - 1) / (drawn[-1] - drawn[0]):.0f} fps" if timed else "")

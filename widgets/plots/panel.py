"""The plots panel: a list of signals, and plots one above another on one time axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sim_backend.commands.session import Watch
from sim_backend.editing.drives import tunable
from sim_backend.formats.data.tables import write_table
from sim_backend.model.names import find_signal
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Samples
from widgets.common.buttons import RowButton
from widgets.common.save_dialogs import ask_where_to_save, save_picture
from widgets.common.signal_drag import dragged_signals
from widgets.common.text import ElidedLabel, placeholder
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench
from widgets.plots.picker import SignalPicker
from widgets.plots.traces import Trace, Traces, table_of
from widgets.plots.tuner import Tuner

if TYPE_CHECKING:
    from widgets.plots.chart import Chart

MOST_TRACES = 64
FOLLOWED_SECONDS = 20.0
_MOST_COMPONENTS = 4
_REDRAW_MS = 100
_RACING_MS, _RACING_SPEED = 400, 2.0
"""A run that is faster than this scrolls by too quickly to be read, and wants the processor."""


class PlotsPanel(Panel):
    """Plots chosen signals against time."""

    layout_key = "PlotsPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Plots")
        self.traces = Traces()
        self.charts: list[Chart] = []
        self._zoom: tuple[float, float] | None = None
        self._pointed: float | None = None
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._draw_if_seen)
        self._stale = False

        self.picker = SignalPicker(bench.client)
        self.picker.chosen.connect(self.plot)
        self.tuner = Tuner(bench, self.traces)
        self.tuner.hide()
        self.tuner.trying.connect(self.plot)
        self.tuner.changed.connect(self._show_tuner)
        self.verdict = ElidedLabel()
        self.verdict.setContentsMargins(4, 2, 0, 0)
        self.verdict.hide()
        self.sheet = QWidget()
        self.sheet.setObjectName("sheet")
        self._stack = QVBoxLayout(self.sheet)
        self._stack.setContentsMargins(0, 0, 0, 0)
        self._stack.setSpacing(0)
        self._empty = placeholder("Drag a signal here from this list or from the joint list, or double-click it.")
        self._stack.addWidget(self._empty)
        self._scroll = QScrollArea()
        self._scroll.setWidget(self.sheet)
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setMinimumHeight(24)
        plots = QVBoxLayout()
        plots.setSpacing(1)
        plots.addWidget(self.verdict)
        plots.addWidget(self._scroll, 1)
        plots.addWidget(self._build_tools())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(5)
        layout.addWidget(self.picker)
        layout.addWidget(self.tuner)
        layout.addLayout(plots, 1)
        self.setAcceptDrops(True)

        bench.client.loaded.connect(self._on_loaded)
        bench.client.sampled.connect(self._on_samples)
        bench.client.timeline.changed.connect(self._draw_soon)
        bench.client.started.connect(self._follow_if_left_behind)
        bench.messages.plot_wanted.connect(self.plot)
        bench.messages.tune_wanted.connect(self.tune)

    def action_records(self) -> list[Action]:
        def choices() -> list[Action]:
            return [
                Action("csv", "As a &Table (CSV)…", self._export_csv),
                Action("png", "As a &Picture (PNG)…", self._export_png),
            ]

        # fmt: off
        return [
            Action("export_plots", "Export the P&lots", menu="File", group="export", icon="chart-line",
                   enabled=lambda: bool(self.charts), choices=choices),
            Action("find_signal", "Plot a Si&gnal", self._find, "View", "focus", "chart-line", ("Ctrl+G",)),
            Action("tune", "T&une a Joint", self._tune_chosen, "Simulation", "joints", "tune-variant", ("Ctrl+T",),
                   "Change the selected joint's gains, and plot its step response",
                   enabled=lambda: bool(self.bench.client.model.axis)),
        ]
        # fmt: on

    def plot(self, names: Sequence[str], onto: Chart | None = None, *, apart: bool = False) -> None:
        """Plot signals `onto` a plot, or `apart` in a new one. A plot has one unit, so each may go elsewhere."""
        try:
            wanted = self._components(names)
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            return
        candidates = [] if apart else [onto, *self.charts] if onto else list(self.charts)
        count = len(self.charts)
        for name, unit in wanted.items():
            holder = next((chart for chart in self.charts if name in chart.entries), None)
            if not (chart := next((chart for chart in candidates if chart.si_symbol == unit), None)):
                candidates.append(chart := self._new_chart(unit))
            if chart is not holder and (not holder or onto or apart):
                if holder:
                    holder.remove(name)
                chart.add(self.traces.by_name.setdefault(name, Trace(name, unit)), self.picker.label(name))
        self.wants_showing.emit()
        self._tidy()
        if len(self.charts) > count:
            self._grow_to_fit()

    def tune(self, axis: str) -> None:
        self.tuner.take(axis)
        self.plot(self.tuner.signals)
        self._grow_to_fit()
        self.tuner.fields["spring"].setFocus()
        self.tuner.fields["spring"].selectAll()

    def remove(self, *names: str) -> None:
        for name in names:
            del self.traces.by_name[name]
            next(chart for chart in self.charts if name in chart.entries).remove(name)
        self._tidy()

    @property
    def times_shown(self) -> tuple[float, float]:
        if self._zoom:
            return self._zoom
        start, end = self.traces.span(previous=self.previous.isChecked())
        if not self.whole.isChecked():
            moment = self.bench.client.timeline.moment
            now = self.traces.now if moment is None else min(moment + FOLLOWED_SECONDS / 2, self.traces.now)
            start = max(start, now - FOLLOWED_SECONDS)
            end = min(end, start + FOLLOWED_SECONDS)
        return start, max(end, start + 1.0)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dragged_signals(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.readout.setText("Drop it on a plot, or here for a plot of its own.")

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._read_out()

    def dropEvent(self, event: QDropEvent) -> None:
        place = event.position().toPoint()
        under = (chart for chart in self.charts if chart.isAncestorOf(self.childAt(place) or self))
        onto, beside = next(under, None), place.x() < self._scroll.mapTo(self, QPoint()).x()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if not beside:  # The plot is deferred, since the legend entry that is being dragged may go.
            QTimer.singleShot(0, self, partial(self.plot, dragged_signals(event.mimeData()), onto, apart=not onto))
        self._read_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._stale:
            self._draw_soon()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            for chart in self.charts:
                chart.restyle()
        super().changeEvent(event)

    def _build_tools(self) -> QWidget:
        self.tools = QWidget()
        self.tools.hide()
        row = QHBoxLayout(self.tools)
        row.setContentsMargins(4, 0, 0, 0)
        row.setSpacing(2)
        self.readout = ElidedLabel(tone="faint")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout.setMinimumWidth(self.fontMetrics().horizontalAdvance("t = 00.000 s"))
        row.addWidget(self.readout, 1)

        def button(text: str, icon: str, tip: str, run: Callable[[], None], checked: bool | None = None) -> QToolButton:
            made = RowButton(text, icon, tip)
            made.setCheckable(checked is not None)
            made.setChecked(bool(checked))
            made.setIconSize(QSize(14, 14))
            made.clicked.connect(lambda: self._reporting(run))
            row.addWidget(made)
            return made

        self.fit = button("Unzoom", "magnify-minus-outline", "Follow the run again (double-click)", self._unzoom)
        tip = f"Show all that is kept, not only the last {FOLLOWED_SECONDS:g} s"
        self.whole = button("Whole run", "arrow-expand-horizontal", tip, self._unzoom, False)
        tip = "Show the run before the last reset as a faint trace"
        self.previous = button("Previous", "history", tip, self._draw, True)
        button("Tune", "tune-variant", "Change a joint's gains, and plot its step response", self._tune_chosen)
        button("CSV", "table-arrow-right", "Export every step of this run, in SI units", self._export_csv)
        button("PNG", "image-outline", "Export a picture of the plots", self._export_png)
        button("Clear", "close", "Remove every plot", lambda: self.remove(*self.traces.by_name))
        return self.tools

    def _reporting(self, run: Callable[[], None]) -> None:
        try:
            run()
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])

    def _components(self, names: Sequence[str]) -> dict[str, str]:
        """Return the unit of each single number in these signals, by its full name."""
        table = signals_of(self.bench.client.model)
        found: dict[str, str] = {}
        for name in names:
            signal, index = find_signal(name, table)
            size = signal.attribute.size
            if index is None and size > _MOST_COMPONENTS:
                raise LinkworkError(f"{signal.name} has {size} components. Type one in the search, as in {name}[0].")
            indexes = range(size) if index is None else [index]
            found |= {signal.name if size == 1 else f"{signal.name}[{each}]": signal.unit for each in indexes}
        if len(found.keys() | self.traces.by_name.keys()) > MOST_TRACES:
            raise LinkworkError(f"At most {MOST_TRACES} signals can be plotted at once.")
        return found

    def _new_chart(self, unit: str) -> Chart:
        from widgets.plots.chart import Chart  # pyqtgraph is slow to import.

        chart = Chart(unit)
        chart.moved.connect(self._zoom_to)
        chart.pointed.connect(self._point)
        chart.clicked.connect(self._seek)
        chart.double_clicked.connect(self._unzoom)
        chart.removed.connect(self.remove)
        self.charts.append(chart)
        self._stack.addWidget(chart, 1)
        return chart

    def _tidy(self) -> None:
        for chart in [chart for chart in self.charts if not chart.entries]:
            self.charts.remove(chart)
            chart.hide()
            chart.deleteLater()
        for chart in self.charts:
            chart.show_times(chart is self.charts[-1])
        self._empty.setVisible(not self.charts)
        self.tools.setVisible(bool(self.charts))
        if not self.charts:
            self._zoom = self._pointed = None
        self.bench.client.send(Watch(tuple(self.traces.by_name)))
        self.actions_changed.emit()
        self._draw_soon()

    def _grow_to_fit(self) -> None:
        self.grow_to(5 + 8 * len(self.charts) + 4 * bool(self.tuner.axis))

    def _tune_chosen(self) -> None:
        model, plotted = self.bench.client.model, (name.rpartition(".")[0] for name in self.traces.by_name)
        if not (axis := next((it for it in (*self.bench.selection.paths, *plotted) if tunable(model, it)), "")):
            raise LinkworkError("Select the hinge or the slider to tune, in the joint list.")
        self.tune(axis)

    def _show_tuner(self) -> None:
        tuning = bool(self.tuner.axis)
        self.picker.setVisible(not tuning)
        self.tuner.setVisible(tuning)
        self.verdict.setVisible(tuning)
        self.verdict.setText(self.tuner.result or "Click Try, or type a gain and press Enter.")

    def _find(self) -> None:
        self.tuner.take("")
        self.wants_showing.emit()
        self.picker.search.setFocus()
        self.picker.search.selectAll()

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh and self.charts:
            table = signals_of(loaded.model)
            self.traces.start_run()
            self.remove(
                *(name for name in self.traces.by_name if name not in table and name.rpartition("[")[0] not in table)
            )

    def _on_samples(self, samples: Samples) -> None:
        self.traces.take(samples)
        self._draw_soon()

    def _zoom_to(self, start: float, end: float) -> None:
        self._zoom = (start, end)
        self._draw()

    def _unzoom(self) -> None:
        self._zoom = None
        for chart in self.charts:
            chart.fits_values = True
        self._draw()

    def _follow_if_left_behind(self) -> None:
        """A zoom stays for the next run if that will pass through it, which is how two gains are compared."""
        if self._zoom and self._zoom[1] < self.traces.now:
            self._unzoom()

    def _point(self, time: float | None) -> None:
        self._pointed = time
        self._read_out()

    def _seek(self, time: float) -> None:
        if not self.bench.client.running:  # A stray click should not stop a run.
            self.bench.client.timeline.seek(time, snap=True)

    def _draw_soon(self) -> None:
        """Each drawing has the whole window composed again, which costs far more than the curves do."""
        if self.charts and not self._pause.isActive():
            frame = self.bench.client.frame
            racing = frame and frame.running and frame.real_time_factor > _RACING_SPEED
            self._pause.start(_RACING_MS if racing else _REDRAW_MS)

    def _draw_if_seen(self) -> None:
        self._stale = not self.in_sight
        if not self._stale:
            self._draw()

    def _draw(self) -> None:
        start, end = self.times_shown
        for chart in self.charts:
            chart.draw(start, end, previous=self.previous.isChecked())
        self.fit.setEnabled(self._zoom is not None or not all(chart.fits_values for chart in self.charts))
        self._read_out()

    def _read_out(self) -> None:
        cursor = self.bench.client.timeline.moment if self._pointed is None else self._pointed
        time = self.traces.now if cursor is None else cursor
        for chart in self.charts:
            chart.read_out(time, line=cursor is not None, previous=self.previous.isChecked())
        waiting = not self.bench.client.running and all(len(trace.run) < 2 for trace in self.traces.by_name.values())
        self.readout.setText(f"t = {time:z.3f} s" + ". Run to draw." * waiting)

    def _export_csv(self) -> None:
        if file := ask_where_to_save(self, "Export the Plots as a Table", "CSV tables", "csv"):
            write_table(file, table_of([entry.trace for chart in self.charts for entry in chart.entries.values()]))
            self.bench.messages.said.emit(f"Saved {file}")

    def _export_png(self) -> None:
        if file := ask_where_to_save(self, "Export the Plots as a Picture", "PNG pictures", "png"):
            self._draw()
            buttons = [entry.remove for chart in self.charts for entry in chart.entries.values()]
            for button in buttons:
                button.hide()
            image = self.sheet.grab().toImage()
            for button in buttons:
                button.show()
            save_picture(image, file)
            self.bench.messages.said.emit(f"Saved {file}")

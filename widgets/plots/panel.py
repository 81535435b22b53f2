"""The plots panel: a list of signals, and plots one above another on one time axis."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QInputDialog, QScrollArea, QVBoxLayout, QWidget

from sim_backend.commands.session import WatchSignals
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Samples
from widgets.common.signal_drag import dragged_signals
from widgets.common.text import ElidedLabel, placeholder
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench
from widgets.plots.paths import TraceTool
from widgets.plots.traces import Trace, Traces

if TYPE_CHECKING:
    from widgets.plots.chart import Chart

FOLLOWED_SECONDS = 20.0
_REDRAW_MS = 100
_RACING_MS, _RACING_SPEED = 400, 2.0
"""A run that is faster than this scrolls by too quickly to be read, and wants the processor."""


class PlotsPanel(Panel):
    """Plots chosen signals against time, or against one of them."""

    layout_key = "PlotsPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Plots")
        self.traces = Traces()
        self.charts: list[Chart] = []
        self.against = ""
        """This plotted signal lies along x. Without one, time does."""
        self.tracer = TraceTool(bench.client)
        self.tracer.paths_changed.connect(self._watch)
        self._zoom: tuple[float, float] | None = None
        self._pointed: float | None = None
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._draw_if_seen)
        self._stale = False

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
            Action("trace", "Trace a Point", self.tracer.wanted.emit, "View", "traces", "vector-curve", ("P",),
                   "Click a point of a body to draw its path"),
            Action("clear_traces", "Clear the Traces", partial(self.tracer.set_points, ()), "View", "traces",
                   enabled=lambda: bool(self.tracer.paths)),
        ]
        # fmt: on

    def plot(self, names: Sequence[str], onto: Chart | None = None, *, apart: bool = False) -> None:
        """Plot signals `onto` a plot, or `apart` in a new one. A plot has one unit, so each may go elsewhere."""
        try:
            wanted = self.traces.components(self.bench.client.model, names)
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            return
        self.build()
        count = len(self.charts)
        self._place(wanted, onto, apart=apart)
        self.wants_showing.emit()
        self._tidy()
        if len(self.charts) > count:
            self._grow_to_fit()

    @property
    def arrangement(self) -> tuple[tuple[str, ...], ...]:
        """The signals of each plot."""
        each = (tuple(name for name in chart.entries if name in self.traces.by_name) for chart in self.charts)
        return tuple(filter(None, each))

    def arrange(self, plots: Sequence[Sequence[str]], against: str) -> None:
        """Have just these plots, leaving out any signal that the model lacks."""
        if not (plots or self.built):
            return
        self.build()
        if plots != self.arrangement:
            self.remove(*self.traces.by_name)
            for names in plots:
                wanted: dict[str, str] = {}
                for name in names:
                    with contextlib.suppress(LinkworkError):
                        wanted |= self.traces.components(self.bench.client.model, [name])
                self._place(wanted, None, apart=True)
        self.draw_against(against)
        if self.charts:
            self.wants_showing.emit()
            self._grow_to_fit()

    def draw_against(self, signal: str) -> None:
        self.against, self._zoom = signal, None
        self._tidy()

    def pin(self, name: str) -> None:
        """Keep this run in the plots under a name, in place of any other of that name."""
        name = name.strip() or "Pinned"
        self.remove(*(it.name for it in self.traces.pinned.values() if it.pin == name))
        self.add_pinned(self.traces.copies(name))

    def add_pinned(self, traces: Sequence[Trace]) -> None:
        """Show pinned runs beside their signals, leaving out any whose signal is not plotted."""
        if not (plotted := [trace for trace in traces if trace.signal in self.traces.by_name]):
            return
        self.remove(*(trace.name for trace in plotted if trace.name in self.traces.pinned))
        for trace in plotted:
            self.traces.pinned[trace.name] = trace
            chart = next(chart for chart in self.charts if trace.signal in chart.entries)
            chart.add(trace, f"{self.picker.label(trace.signal)} ({trace.pin})")
        self._tidy()

    def _place(self, wanted: dict[str, str], onto: Chart | None, *, apart: bool) -> None:
        candidates = [] if apart else [onto, *self.charts] if onto else list(self.charts)
        for name, unit in wanted.items():
            holder = next((chart for chart in self.charts if name in chart.entries), None)
            if not (chart := next((chart for chart in candidates if chart.si_symbol == unit), None)):
                candidates.append(chart := self._new_chart(unit))
            if chart is not holder and (not holder or onto or apart):
                if holder:
                    holder.remove(name)
                chart.add(self.traces.by_name.setdefault(name, Trace(name, unit)), self.picker.label(name))

    def tune(self, axis: str) -> None:
        self.build()
        self.tuner.take(axis)
        self.plot(self.tuner.signals)
        self._grow_to_fit()
        self.tuner.fields["spring"].setFocus()
        self.tuner.fields["spring"].selectAll()

    def remove(self, *names: str) -> None:
        """Take curves out. A signal takes its pinned runs with it."""
        for name in {*names, *(it.name for it in self.traces.pinned.values() if it.signal in names)}:
            del (self.traces.pinned if name in self.traces.pinned else self.traces.by_name)[name]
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

    def _make_widgets(self) -> None:
        from widgets.plots.numbers import NumbersTable
        from widgets.plots.picker import SignalPicker
        from widgets.plots.tuner import Tuner

        bench = self.bench
        self.numbers = NumbersTable()
        self.numbers.hide()
        self.numbers.changed.connect(self._draw)
        self.numbers.limited.toggled.connect(self._limit_numbers)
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
        plots.addWidget(self.numbers)
        plots.addWidget(self._build_tools())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(5)
        layout.addWidget(self.picker)
        layout.addWidget(self.tuner)
        layout.addLayout(plots, 1)
        self.setAcceptDrops(True)

    def _build_tools(self) -> QWidget:
        from widgets.plots.tools_row import ToolsRow

        self.tools = ToolsRow(self.bench.messages)
        self.tools.hide()
        self.tools.against.activated.connect(lambda: self.draw_against(self.tools.against.currentData()))
        self.readout, button = self.tools.readout, self.tools.add_button
        self.fit = button("", "magnify-minus-outline", "Follow the run again (double-click)", self._unzoom)
        tip = f"Show all that is kept, not only the last {FOLLOWED_SECONDS:g} s"
        self.whole = button("Whole run", "arrow-expand-horizontal", tip, self._unzoom, False)
        tip = "Show the run before the last reset as a faint trace"
        self.previous = button("Previous", "history", tip, self._draw, True)
        self.pin_button = button("Pin", "pin-outline", "Keep this run under a name, to compare", self._ask_to_pin)
        tip = "Show each curve's minimum, maximum, peak, mean and RMS"
        self.numbers_button = button("Numbers", "sigma", tip, self._toggle_numbers, False)
        button("Tune", "tune-variant", "Change a joint's gains, and plot its step response", self._tune_chosen)
        button("CSV", "table-arrow-right", "Export every step of this run, in SI units", self._export_csv)
        button("PNG", "image-outline", "Export a picture of the plots", self._export_png)
        button("", "close", "Remove every plot", lambda: self.remove(*self.traces.by_name))
        return self.tools

    def _ask_to_pin(self) -> None:
        dialog = QInputDialog(self.window())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Pin This Run")
        dialog.setLabelText("Its name in the legend:")
        taken = {trace.pin for trace in self.traces.pinned.values()}
        dialog.setTextValue(next(name for count in itertools.count(1) if (name := f"Run {count}") not in taken))
        dialog.textValueSelected.connect(self.pin)
        dialog.open()

    def _toggle_numbers(self) -> None:
        self._tidy()
        self._grow_to_fit()

    def _limit_numbers(self) -> None:
        start, end = self.times_shown
        self.numbers.set_stretch(start + (end - start) / 4, end - (end - start) / 4)

    def _new_chart(self, unit: str) -> Chart:
        from widgets.plots.chart import Chart  # pyqtgraph is slow to import.

        chart = Chart(unit)
        chart.moved.connect(self._zoom_to)
        chart.pointed.connect(self._point)
        chart.clicked.connect(self._seek)
        chart.double_clicked.connect(self._unzoom)
        chart.removed.connect(self.remove)
        chart.stretched.connect(self.numbers.set_stretch)
        self.charts.append(chart)
        self._stack.addWidget(chart, 1)
        return chart

    def _tidy(self) -> None:
        for chart in [chart for chart in self.charts if not chart.entries]:
            self.charts.remove(chart)
            chart.hide()
            chart.deleteLater()
        signals = list(self.traces.by_name)
        self.against = self.against if self.against in signals and len(signals) > 1 else ""
        self.tools.offer_signals({name: self.picker.label(name) for name in signals}, self.against)
        shown = [it for it in self.charts if any((e.trace.signal or n) != self.against for n, e in it.entries.items())]
        for chart in self.charts:
            chart.setVisible(chart in shown)
            chart.show_times(chart is shown[-1])
        self.numbers.setVisible(bool(self.charts) and self.numbers_button.isChecked())
        self._empty.setVisible(not self.charts)
        self.tools.setVisible(bool(self.charts))
        if not self.charts:
            self._zoom = self._pointed = None
        self._watch()
        self._draw_soon()

    def _watch(self) -> None:
        traced = (name for path in self.tracer.paths for name in path.signals)
        self.bench.client.send(WatchSignals(tuple(dict.fromkeys((*self.traces.by_name, *traced)))))
        self.actions_changed.emit()

    def _grow_to_fit(self) -> None:
        self.grow_to(5 + 8 * len(self.charts) + 4 * bool(self.tuner.axis) + 5 * self.numbers_button.isChecked())

    def _tune_chosen(self) -> None:
        from sim_backend.editing.drives import tunable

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
        self.wants_showing.emit()
        self.tuner.take("")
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
            chart.show_stretch(None if self.against else self.numbers.stretch)
            if self.against:
                times = self.numbers.stretch or (start, end)
                chart.draw_against(self.traces, self.against, *times, previous=self.previous.isChecked())
            else:
                chart.draw(start, end, previous=self.previous.isChecked())
        if not self.numbers.isHidden():
            self.numbers.fill({it.name.text(): it.trace for chart in self.charts for it in chart.entries.values()})
        self.fit.setEnabled(self._zoom is not None or not all(chart.fits_values for chart in self.charts))
        self._read_out()

    def _read_out(self) -> None:
        cursor = self.bench.client.timeline.moment if self._pointed is None else self._pointed
        time = self.traces.now if cursor is None else cursor
        for chart in self.charts:
            chart.read_out(time, line=cursor is not None, previous=self.previous.isChecked())
        waiting = not self.bench.client.running and all(len(trace.run) < 2 for trace in self.traces.by_name.values())
        self.readout.setText("Run to draw." if waiting else f"t = {time:z.3f} s")

    def _export_csv(self) -> None:
        from widgets.plots.export import export_table

        if file := export_table(self.sheet, self.charts):
            self.bench.messages.said.emit(f"Saved {file}")

    def _export_png(self) -> None:
        from widgets.plots.export import export_picture

        self._draw()
        if file := export_picture(self.sheet, self.charts):
            self.bench.messages.said.emit(f"Saved {file}")

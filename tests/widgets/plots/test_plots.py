import csv
import itertools
import math
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QToolButton

from widgets.core.panel import Messages
from widgets.plots.tools_row import ToolsRow
from widgets.plots.traces import Series

# A mass of 2 kg on a spring of 50 N/m: 5 rad/s, and with 4 N·s/m a damping ratio of 0.2.
OSCILLATOR = """<scene format="1" up="y"><gravity accel="0 0 0"/>
  <box name="cube" size="0.1 0.1 0.1"/>
  <body name="wall" dynamical="false"><connector name="c"/></body>
  <body name="mass" mass="2"><connector name="c"/><attach connector="c" shape="cube"/></body>
  <slider name="=rail" sock="wall/c" plug="mass/c" spring="50" damper="4"/>
</scene>"""


def step_response(times, damping):
    damped = 5 * math.sqrt(1 - damping**2)
    swing = np.cos(damped * times) + 5 * damping / damped * np.sin(damped * times)
    return 0.1 * (1 - np.exp(-5 * damping * times) * swing)


class Arrivals(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.DragMove
        return False


def drag(user, source, target, point=None):
    """A drag runs an event loop of its own, so a timer moves the pointer, and lets go once the plots have felt it."""
    arrivals, timer = Arrivals(), QTimer()
    user.window.plots.installEventFilter(arrivals)
    QApplication.processEvents()  # The layout must have settled.
    start = source.rect().center() if point is None else point
    places = itertools.chain(
        ((source, start + QPoint(step, 0)) for step in (4, 16, 24)),
        ((target, target.rect().center() + QPoint(step % 2, 0)) for step in range(300)),
    )

    def move():
        """It handles no events, or the drag would begin in here and the timer would never fire again."""
        widget, point = next(places, (target, None))
        if point is None or arrivals.count >= 3:
            timer.stop()
            subprocess.run(["xdotool", "mouseup", "1"], check=True)
        else:
            place = widget.mapToGlobal(point)
            subprocess.run(["xdotool", "mousemove", str(place.x()), str(place.y())], check=True)

    user.point_at(source, start)
    user.xdotool("mousedown", 1)
    timer.timeout.connect(move)
    timer.start(30)
    user.wait(lambda: not timer.isActive())


def pixel(chart, time):
    middle = sum(chart.area.viewRange()[1]) / 2
    return chart.canvas.mapFromScene(chart.area.mapViewToScene(QPointF(time, middle)))


def test_a_plotted_step_response_matches_the_formula_and_the_previous_run_stays(user, write, tmp_path, monkeypatch):
    plots = user.window.plots
    user.ask(f"load {write('mass.xml', OSCILLATOR)}")
    user.window.menus.actions["find_signal"].trigger()
    user.enter(plots.picker.search, "rail pos")
    user.wait(lambda: plots.charts)
    (chart,), (trace,) = plots.charts, plots.traces.by_name.values()
    for line in ("set =rail.targetpos 0.1", "step 720", "reset", "set =rail.damper 14", "set =rail.targetpos 0.1"):
        user.ask(line)
    user.ask("step 720")

    entry = chart.entries["=rail.pos"]
    user.wait(lambda: len(entry.curve.getData()[0]) == 721)
    for curve, damping in ((entry.faint, 0.2), (entry.curve, 0.7)):
        times, millimetres = curve.getData()
        assert times == pytest.approx(np.arange(721) / 240)
        assert millimetres / 1000 == pytest.approx(step_response(times, damping), abs=0.002)

    user.point_at(chart.canvas, pixel(chart, math.pi / (5 * math.sqrt(0.96))))  # The first run's peak.
    user.wait(entry.before.text)
    assert float(entry.before.text().split()[0]) == pytest.approx(
        100 + 100 * math.exp(-0.2 * math.pi / 0.96**0.5), abs=2
    )
    user.xdotool("click", "--delay", 0, 4)
    user.wait(lambda: np.ptp(plots.times_shown) < 2.9)

    buttons = {button.text(): button for button in plots.findChildren(QToolButton)}
    monkeypatch.setattr("widgets.plots.export.ask_where_to_save", lambda *given: tmp_path / f"out.{given[-1]}")
    buttons["CSV"].click()
    buttons["PNG"].click()
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["time [s]", "'=rail.pos [m]"]
    assert np.array(rows, float)[:, 1] == pytest.approx(trace.run.values)
    assert QImage(str(tmp_path / "out.png")).size() == plots.sheet.size()


def test_signals_dragged_from_the_lists_get_a_plot_for_each_unit_on_one_time_axis(user):
    plots = user.window.plots
    user.ask("load lbr3")
    user.window.menus.actions["find_signal"].trigger()
    user.wait(lambda: not plots.visibleRegion().isEmpty())
    drag(user, user.row("lbr3/Joint1").name, plots.sheet)
    user.wait(lambda: plots.charts and plots.charts[0].isVisible() and plots.readout.text().endswith("to draw."))
    plots.picker.search.setText("joint1 effort")
    drag(user, plots.picker.list.viewport(), plots.charts[0].canvas, QPoint(30, 8))
    user.wait(lambda: len(plots.charts) == 2)
    angles, efforts = plots.charts
    assert list(angles.entries) == ["lbr3/Joint1.pos", "lbr3/Joint1.targetpos"]
    assert (angles.unit.symbol, efforts.unit.symbol) == ("°", "N·m")

    user.ask("set Joint1.targetpos 30deg")
    user.ask("step 480")
    user.wait(lambda: angles.entries["lbr3/Joint1.targetpos"].value.text() == "30.00°")
    user.point_at(efforts.canvas)
    user.xdotool("click", "--delay", 0, 4)
    user.wait(lambda: np.ptp(plots.times_shown) < 1.9)
    assert angles.area.viewRange()[0] == efforts.area.viewRange()[0]

    user.ask("load rhex")
    assert len(plots.charts) == 2
    user.ask("load joints")
    assert not plots.charts


def test_a_signal_that_does_not_exist_is_refused_by_name(user):
    user.ask("load lbr3")
    user.window.plots.plot(["Joint1.poss"])
    assert 'Did you mean "Joint1.pos"' in user.alert
    assert not user.window.plots.charts


@given(st.lists(st.integers(0, 40), max_size=30))
def test_a_series_keeps_exactly_its_newest_samples(batches):
    series, count = Series(16), 0
    for size in batches:
        times = np.arange(count, count := count + size, dtype=float)
        series.extend(times, -times)
    assert list(series.times) == list(-series.values) == list(range(count))[-16:]


@given(st.integers(0, 49_999))
def test_a_spike_of_one_step_shows_however_far_out_the_zoom(place):
    series, values = Series(), np.zeros(50_000)
    values[place] = 7
    series.extend(np.arange(50_000) / 240, values)
    times, drawn = series.outline(0, 50_000 / 240, 300)
    assert len(drawn) < 700
    assert times[drawn.argmax()] == pytest.approx(place / 240, abs=50_000 / 240 / 300)
    assert drawn.max() == 7


def test_a_narrow_row_of_buttons_keeps_the_first_labels_whole(qtbot):
    row = ToolsRow(Messages())
    qtbot.addWidget(row)
    buttons = [row.add_button(text, "history", text, lambda: None) for text in ("Whole run", "Previous", "Export")]
    row.resize(row.sizeHint().width() + row.readout.minimumWidth() - 5, 30)
    row.grab()
    labelled = [it.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonTextBesideIcon for it in buttons]
    assert labelled == [True, True, False]
    row.grab()
    assert all(it.width() >= it.sizeHint().width() for it in buttons)

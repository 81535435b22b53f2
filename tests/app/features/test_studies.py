"""Variables, studies, traces and remembered views, in the real window."""

import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QInputDialog
from study_scenes import BALANCE, STACK, G

from sim_backend.commands.files import Load
from widgets.plots.pins_file import pins_file
from widgets.study import workspace as workspace_module


def load(user, source):
    user.ask(Load(str(source), alone=True))


def answer(user, text):
    user.wait(lambda: isinstance(it := QApplication.activeWindow(), QInputDialog) and it.isVisible())
    user.type(text)
    user.press("Return")
    user.wait(user.window.isActiveWindow)


def show(user, panel):
    panel.wants_showing.emit()
    user.wait(lambda: panel.in_sight)


def test_the_slider_of_a_count_moves_by_whole_numbers(user, write):
    load(user, write("stack.xml", STACK))
    show(user, variables := user.window.studies.variables)
    row = variables.rows["count"]
    assert (row.slider.minimum(), row.slider.value(), row.slider.maximum()) == (1, 4, 8)
    assert not variables.notations["gap"].whole
    row.slider.setFocus()
    user.wait(row.slider.hasFocus)
    user.press("Right")
    user.wait(lambda: len(user.client.model.bodies) == 5 and user.window.bench.sync.settled)
    user.enter(row.box, "2.5")
    user.wait(lambda: "a whole number is needed" in user.alert)
    assert 'name="count" value="5"' in next(iter(user.window.bench.documents.texts().values()))


def test_a_number_becomes_a_variable_whose_slider_moves_the_model_in_one_undo_step(user, write):
    load(user, write("balance.xml", BALANCE))
    window, documents = user.window, user.window.bench.documents
    window.bench.selection.set(["beam/tail"])
    show(user, properties := window.building.properties)
    user.wait(lambda: "trn" in properties.fields and properties.fields["trn"].isVisible())
    user.click(properties.fields["trn"].boxes[0], button=3)
    user.wait(QApplication.activePopupWidget)
    user.press("v")
    answer(user, "tail")
    variables = window.studies.variables
    user.wait(lambda: "tail" in variables.notations)
    (before,) = documents.texts().values()
    assert '<var name="tail" value="-0.1"/>' in before
    assert 'trn="$tail 0 0"' in before

    show(user, variables)
    slider = variables.rows["tail"].slider
    user.point_at(slider)
    user.xdotool("mousedown", 1)
    user.wait(slider.isSliderDown)
    for share in (0.3, -0.1):
        user.point_at(slider, QPoint(round(share * slider.width()), slider.height() // 2))
        user.wait(lambda: user.client.frame and user.pose("weight")[0] < -0.11)
    user.wait(lambda: user.client.frame and user.pose("weight")[0] == pytest.approx(-0.15, abs=1e-4))
    user.xdotool("mouseup", 1)
    user.wait(lambda: not slider.isSliderDown())
    documents.undo()
    assert list(documents.texts().values()) == [before]
    user.wait(lambda: variables.rows["tail"].box.text() == "-100")


def test_a_study_is_set_up_run_sorted_watched_applied_and_stored(user, write, tmp_path, monkeypatch):
    load(user, write("balance.xml", BALANCE))
    panel, documents = user.window.studies.panel, user.window.bench.documents
    panel.open()
    inside = panel.workspace
    user.wait(lambda: panel.in_sight and inside.form.isVisible())
    user.enter(inside.form.varied["counter"][1], "1,2")
    user.wait(lambda: inside.form.varied["counter"][1].text() == "1,2")
    inside.form.seconds.setText("0.3")
    inside.form.start.setText("0.2")
    user.click(inside.run)
    user.wait(lambda: inside.result)
    assert (inside.result.runs, len(inside.chart.chart.series)) == (10, 2)

    runs, header = inside.runs, inside.runs.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(3) + 20, 8))
    user.wait(lambda: runs.model().index(0, 0).data() == "2")
    assert float(runs.model().index(0, 3).data()) == pytest.approx(G * (2 * 0.225 - 0.2), rel=1e-3)
    user.click(runs.viewport(), runs.visualRect(runs.model().index(0, 1)).center())
    user.wait(lambda: user.client.frame and user.client.frame.time > 0.29)
    assert (user.client.model.body["weight"].mass, documents.texts()) == (2, {})
    assert "run 2 of the study" in panel.preview.notice.text

    user.click(inside.apply)
    user.wait(documents.texts)
    (text,) = documents.texts().values()
    assert text == BALANCE.replace('"0.3"', '"0.225"').replace('value="1"', 'value="2"')
    documents.undo()
    user.wait(lambda: user.window.bench.sync.settled and user.client.model.body["weight"].mass == 1)

    monkeypatch.setattr(workspace_module, "ask_where_to_save", lambda *given: tmp_path / f"out.{given[-1]}")
    for button in (inside.csv, inside.report, inside.store):
        button.click()  # The tooltip of the last one may cover the next.
    user.wait(lambda: user.client.model.studies)
    assert user.client.model.studies[0].vary == {"arm": "0.225:0.375:5", "counter": "1,2"}
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 11
    assert "<svg" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert not user.alert


def test_a_new_study_ends_the_run_that_is_shown_and_a_tolerance_study_has_no_goal(user, write):
    load(user, write("balance.xml", BALANCE))
    panel = user.window.studies.panel
    panel.open()
    inside = panel.workspace
    inside.form.kind.setCurrentText("Search")
    assert inside.form.goal.currentText() == "Minimise"
    inside.form.kind.setCurrentText("Tolerance")
    assert inside.form.goal.currentText() == "None"
    inside.form.runs.setText("4")
    inside.form.seconds.setText("0.1")
    inside.run.click()
    user.wait(lambda: inside.result)
    panel.preview.show(inside.result.table, 1)
    inside.run.click()
    assert not panel.preview.showing
    user.wait(lambda: inside.result)


def test_a_study_shows_its_time_left_and_stops(user, write):
    load(user, write("balance.xml", BALANCE))
    user.window.studies.panel.open()
    inside = user.window.studies.panel.workspace
    inside.form.kind.setCurrentText("Tolerance")
    inside.form.runs.setText("100000")
    user.wait(inside.run.isVisible)
    user.click(inside.run)
    user.wait(lambda: inside.status.text().endswith("left") and inside.runs.model().rowCount() > 1)
    user.click(inside.run)
    user.wait(lambda: inside.result)
    assert inside.findings.text().startswith("Stopped after")
    assert inside.chart.chart.bins[1].sum() == inside.result.runs


def test_plots_give_numbers_pins_and_one_signal_against_another_and_come_back(user):
    load(user, "fourbar")
    plots, view = user.window.plots, user.window.view_panel.view
    plots.plot(["drive.pos", "drive.effort"])
    user.window.view_panel.take_keyboard()
    user.press("p")
    user.wait(lambda: plots.tracer.active and user.client.frame and plots.in_sight)
    pin = user.pose("fourbar/coupler")[:3]
    user.click(view, view.project(tuple(pin)).toPoint())
    user.wait(lambda: plots.tracer.paths)
    traced = plots.tracer.paths[0].point
    user.ask("set through.enabled 0")
    user.ask("set drive.targetvel 2*pi")
    user.ask("run 1.2")
    user.wait(lambda: plots.traces.now > 1.19)
    path = np.array(plots.tracer.paths[0].rows)[:, 1:]
    assert np.linalg.norm((path - user.pose("fourbar/crank")[:3])[:, :2], axis=1) == pytest.approx(0.1, abs=1e-4)
    assert np.ptp(path, axis=0).max() == pytest.approx(0.2, abs=1e-3)

    user.click(plots.numbers_button)
    user.wait(plots.numbers.isVisible)
    plots.numbers.limited.setChecked(True)
    plots.numbers.set_stretch(0.5, 1.0)
    figures = [float(plots.numbers.table.item(0, column).text()) for column in range(1, 6)]
    assert figures == pytest.approx([180, 360, 360, 270, 360 * math.sqrt(7 / 12)], rel=0.01)

    user.click(plots.pin_button)
    answer(user, "fast")
    user.wait(lambda: plots.traces.pinned)
    user.ask("reset")
    plots.draw_against("fourbar/drive.pos")
    pinned = plots.charts[1].entries["fourbar/drive.effort (fast)"]
    user.wait(lambda: plots.charts[0].isHidden() and pinned.curve.getData()[0].max() == pytest.approx(360, rel=0.01))

    view.look_from((1.0, 1.0, 1.0), (0.0, 0.4, 0.0))
    load(user, "dominoes")
    assert (plots.charts, plots.tracer.paths) == ([], [])
    load(user, "fourbar")
    assert plots.arrangement == (("fourbar/drive.pos",), ("fourbar/drive.effort",))
    assert (plots.against, plots.tracer.paths[0].point) == ("fourbar/drive.pos", traced)
    assert view.lens.eye == pytest.approx((1, 1, 1))
    turned = plots.traces.pinned["fourbar/drive.pos (fast)"].run
    assert (len(plots.traces.pinned), turned.at(1.0)) == (2, pytest.approx(2 * math.pi, rel=0.01))

    plots.remove("fourbar/drive.pos (fast)")
    load(user, "dominoes")
    load(user, "fourbar")
    assert list(plots.traces.pinned) == ["fourbar/drive.effort (fast)"]

    file = pins_file(user.client.model.robots[0].file)
    load(user, "dominoes")
    file.write_bytes(b"of a later version")
    load(user, "fourbar")
    assert "pinned runs cannot be read" in user.alert
    user.ask("run 0.1")
    plots.pin("new")
    load(user, "dominoes")
    assert file.read_bytes() == b"of a later version"


def test_pinned_runs_outlast_the_views_of_files_that_were_opened_later(user, monkeypatch):
    monkeypatch.setattr("app.features.views._MOST_FILES", 1)
    plots = user.window.plots
    for source, signal in (("fourbar", "drive.pos"), ("lbr3", "Joint1.pos"), ("dominoes", "kinetic_energy")):
        load(user, source)
        plots.plot([signal])
        user.ask("run 0.1")
        if source == "fourbar":
            user.wait(lambda: len(plots.traces.by_name["fourbar/drive.pos"].run.times))
            plots.pin("kept")
    load(user, "fourbar")
    assert list(plots.traces.pinned) == ["fourbar/drive.pos (kept)"]
    load(user, "lbr3")
    assert plots.charts == []

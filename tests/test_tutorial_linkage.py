"""The tutorial's slider-crank is built by mouse in the real window, and does what the page says."""

import math
from pathlib import Path

import numpy as np
import pytest
from linkage_sketcher import CRANKPIN, Sketching
from PySide6.QtWidgets import QApplication, QScrollArea

PAGE = " ".join((Path(__file__).resolve().parents[1] / "docs" / "tutorial-linkage.md").read_text("utf-8").split())


def stroke(angle, rod=0.2):
    return 0.06 * np.cos(angle) + np.sqrt(rod**2 - (0.06 * np.sin(angle)) ** 2)


def peak_torque(stiffness, speed, model):
    """By Lagrange's equation at a steady speed, the torque is the derivative of the energy by the crank's angle."""
    angle = np.linspace(0, math.tau, 2001)
    crank, rod, block = (model.body[it] for it in ("link", "link_2", "block"))
    pin, piston = 0.06 * np.exp(1j * angle), stroke(angle)
    middle, tilt = (pin + piston) / 2, np.angle(piston - pin)
    rates = [np.abs(np.gradient(it, angle, edge_order=2)) for it in (middle, tilt, piston)]
    kinetic = speed**2 / 2 * (rod.mass * rates[0] ** 2 + rod.inertia[2][2] * rates[1] ** 2 + block.mass * rates[2] ** 2)
    energy = kinetic + 9.80665 * (crank.mass + rod.mass) * middle.imag + stiffness * (piston - 0.2) ** 2 / 2
    losses = model.axis["spring"].damper * speed * rates[2] ** 2
    return np.abs(np.gradient(energy, angle) + losses).max()


def test_a_sprung_slider_crank_is_sketched_in_15_clicks_checked_and_improved(user):
    sketching, client, menus = Sketching(user), user.client, user.window.menus
    sketching.slider_crank()
    sketching.click(menus.toolbar.widgetForAction(menus.actions["run"]))
    assert f"{sketching.clicks} clicks" in PAGE
    user.wait(lambda: user.axis("pivot").pos > 1.5 * math.pi)
    user.press("F5")
    user.wait(lambda: not client.running)
    assert user.axis("slider").pos == pytest.approx(stroke(user.axis("pivot").pos, math.hypot(0.2, 0.06)), abs=1e-5)
    assert sketching.view.graph.coils["spring"].points[-1] == pytest.approx(user.pose("block")[:3], abs=1e-5)
    user.press("ctrl+r")
    user.wait(lambda: client.frame and client.frame.time == 0)

    sketching.mode("drag")
    sketching.edit(lambda: sketching.drag(sketching.at(CRANKPIN), sketching.at((-0.1, 0.2, 0))))
    assert user.axis("pivot").pos == pytest.approx(math.pi / 4, abs=0.03)
    user.click(*sketching.at((-0.06, 0.12, 0)))
    user.wait(lambda: sketching.bench.selection.paths == ("link_2",))
    sketching.fill("length", "200")
    assert user.axis("slider").pos == pytest.approx(stroke(user.axis("pivot").pos), abs=1e-6)

    sketching.tab("Joints")
    user.enter(user.row("pivot").entry, "90")
    user.wait(lambda: user.row("slider").position.text() == "190.8 mm")
    user.wait(lambda: user.row("spring").state.text().startswith("209.2 mm"))
    assert all(f"{1000 * it:.1f} mm" in PAGE for it in (stroke(math.pi / 2), 0.4 - stroke(math.pi / 2)))
    user.click(user.row("pivot").release)
    user.wait(lambda: not user.axis("pivot").held)
    user.press("ctrl+r")
    user.wait(lambda: client.frame and client.frame.time == 0)

    sketching.tab("Properties")
    properties = sketching.parts.properties
    user.click(*sketching.at((-0.2, 0.1, 0)))
    user.wait(lambda: sketching.bench.selection.paths == ("pivot",))
    user.wait(lambda: "targetvel" in properties.fields)
    properties.findChild(QScrollArea).ensureWidgetVisible(properties.fields["targetvel"])
    sketching.fill("targetvel", "300rpm")
    user.click(*sketching.at((0.14, 0.1, 0)))
    user.wait(lambda: sketching.bench.selection.paths == ("spring",) and "length" in properties.fields)
    sketching.settle()
    user.click(properties.fields["spring"].boxes[0], button=3)
    user.wait(QApplication.activePopupWidget)
    user.press("v")
    sketching.dialog()
    user.type("k")
    sketching.confirm()

    user.window.studies.panel.open()
    study = user.window.studies.panel.workspace
    user.wait(lambda: study.form.isVisible() and "k" in study.form.varied)
    study.form.kind.setCurrentText("Search")
    for box, text in ((study.form.varied["k"][1], "0:400"), (study.form.runs, "30")):
        box.setText(text)
    study.form.seconds.setText("0.6")
    study.form.start.setText("0.2")
    user.click(study.run)
    user.wait(lambda: study.result)
    before, best = study.result.rows[0], study.result.best
    for row in (before, best):
        assert row["peak_effort"] == pytest.approx(peak_torque(row["k"], 10 * math.pi, client.model), rel=0.03)
    assert best["k"] == pytest.approx(175, abs=5)
    assert f"from {before['peak_effort']:.2f} N·m to {best['peak_effort']:.2f} N·m" in PAGE

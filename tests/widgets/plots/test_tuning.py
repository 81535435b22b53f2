"""Tuning a drive beside its plot, in the real window."""

import math

import numpy as np
import pytest
from urdf_text import inertial, joint, link, robot

from widgets.plots.step_response import StepResponse

# It turns about the upright, so gravity does nothing, with an inertia of 0.04 kg·m².
TURNTABLE = robot(link("a"), link("b", inertial()), joint("j", "continuous", "a", "b", '<axis xyz="0 0 1"/>'))
MAPPED = """<conf><controllers><controller name="through">
  <input channel="0" path="key.a"/><output channel="0" path="j.targetpos"/>
</controller></controllers></conf>"""


def test_the_figures_of_a_first_order_lag_are_those_of_the_formula():
    times = np.linspace(0, 4, 4001)
    response = StepResponse.of(times, 3 - 2 * (1 - np.exp(-times / 0.3)), 3, 1)
    assert response == pytest.approx((0.3 * math.log(9), 0, 0.3 * math.log(50), 0), abs=2e-3)


def test_a_swing_that_passes_the_target_as_the_run_ends_has_not_settled():
    times = np.linspace(0, 2.5 * math.pi, 500)
    response = StepResponse.of(times, 1 - np.cos(times), 0, 1)
    assert (response.overshoot, response.settling) == (pytest.approx(1, abs=1e-3), None)


def test_typed_gains_are_tried_on_a_mapped_joint_and_saved_in_the_conf_file(user, write):
    conf, plots = write("table_conf.xml", MAPPED), user.window.plots
    user.ask(f'load "{write("table.urdf", TURNTABLE)}"')
    user.click(user.row("table/j").name)
    user.wait(lambda: user.window.bench.selection.paths)
    user.press("ctrl+t")
    user.wait(lambda: plots.built and plots.tuner.fields["spring"].hasFocus())
    tuner = plots.tuner
    user.type("-4")
    user.press("Return")
    user.wait(lambda: user.alert == "Spring: it cannot be negative.")
    assert not user.window.bench.documents.unsaved

    user.press("ctrl+a")
    user.type("4\t0.8*0.3")  # 10 rad/s, and a damping ratio of 0.3.
    user.press("Return")
    user.wait(lambda: tuner.result)
    overshoot = float(tuner.result.split("overshoot ")[1].partition("%")[0]) / 100
    assert overshoot == pytest.approx(math.exp(-0.3 * math.pi / math.sqrt(1 - 0.3**2)), abs=0.03)
    user.type("0.8")
    user.press("Return")
    user.wait(lambda: "overshoot 0%" in tuner.result)
    before = user.window.plots.traces.by_name["table/j.pos"].previous
    assert before.values.max() == pytest.approx(math.radians(10) * (1 + overshoot), rel=0.01)
    user.wait(lambda: not user.axis("table/j").held)

    user.press("ctrl+s")
    user.wait(lambda: '<drive path="j" spring="4[Nm/rad]" damper="0.8[Nm*s/rad]"/>' in conf.read_text())

"""A notice reaches the user in Python, on the command line and in the window."""

import subprocess
import sys

import pytest
from troubled_scenes import CRUSH, OVERLAP, SCENES, over_pin

import linkwork


@pytest.mark.parametrize("case", SCENES)
def test_python_and_the_command_line_say_which_bodies_when_and_why(write, case):
    (text, bodies), kind = SCENES[case], case.split(",")[0]
    file, serious = write("scene.xml", text), kind != "weak drive"
    with linkwork.Simulation() as sim:
        sim.load(file)
        start = sim.snapshot()
        sim.advance(1)
        notice = next(it for it in sim.notices if it.kind == kind)
        assert (set(notice.bodies) >= bodies, notice.serious) == (True, serious)
        assert f"at {notice.time:.3f} s" in notice.problem.message
        sim.restore(start)
        assert sim.notices == []
    script = write("script.txt", "run 1\nreset\n")
    command = [sys.executable, "-m", "app", "run", file, "--script", script]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert f"warning: {notice.problem}" in done.stderr
    assert done.returncode == serious


def test_the_window_shows_a_notice_and_selects_its_bodies(user, write):
    window, selection = user.window, user.window.bench.selection
    user.ask(f"load {write('scene.xml', OVERLAP)}")
    user.ask("step 24")
    assert 'mm deep in "carton" at 0.000 s' in user.alert
    user.click(window.view_panel.alert.select)
    user.wait(lambda: set(selection.paths) == {"crate", "carton"})
    selection.set([])
    window.problems.wants_showing.emit()
    table = window.problems.table
    user.wait(lambda: window.problems.in_sight)
    user.click(table.viewport(), table.visualItemRect(table.topLevelItem(0)).center())
    user.wait(lambda: set(selection.paths) == {"crate", "carton"})
    user.ask("reset")
    assert (window.problems.problems, user.alert) == ((), "")


def test_going_back_to_before_a_notice_takes_it_away(user, write):
    user.ask(f"load {write('scene.xml', CRUSH)}")
    user.ask("step 240")
    assert user.client.timeline.marks[0].time == user.client.notices[0].time > 0.25
    user.client.timeline.seek(0.1)
    user.ask("set ram.vel 0 0 0")
    user.ask("step 240")
    assert (user.window.problems.problems, user.client.timeline.marks, user.alert) == ((), [], "")


def test_a_cable_that_catches_only_as_each_point_goes_by_gets_a_notice_too(write):
    with linkwork.Simulation() as sim:
        sim.load(write("scene.xml", over_pin(hand_speed=0.15)))
        sim.advance(3.3)
        assert "coarse" in [it.kind for it in sim.notices]

import json
import math

import pytest

import linkwork
from sim_backend.commands.joints import Hold
from sim_backend.commands.playback import RunProgram
from sim_backend.commands.session import SetSpeed


def test_store_poses_put_them_in_sequence_play_that_and_export_it(user, home, tmp_path, monkeypatch):
    panel = user.window.programs.poses
    user.ask("load lbr3")
    user.window.programs.wants_showing.emit()
    for count, degrees in enumerate((40, -20), 1):
        user.ask(Hold("lbr3/Joint1", "pos", math.radians(degrees)))
        user.click(panel.buttons["map-marker-plus-outline"])
        user.wait(lambda count=count: panel.poses.count() == count)
        user.click(panel.buttons["playlist-plus"])
        user.wait(lambda count=count: panel.moves.topLevelItemCount() == count)
    panel.poses.item(0).setText("<b>out")
    user.wait(lambda: panel.moves.topLevelItem(0).text(0) == "<b>out")
    panel.moves.topLevelItem(1).setText(2, "500ms")
    user.wait(lambda: panel.moves.topLevelItem(1).text(2) == "0.5 s")
    saved = json.loads((home / "poses" / "lbr3_poses.json").read_text())
    assert saved["format"] == 1
    assert saved["sequences"]["Sequence 1"] == [
        {"pose": "<b>out", "seconds": 2, "wait": 0},
        {"pose": "Pose 2", "seconds": 2, "wait": 0.5},
    ]

    user.ask("reset")
    user.ask(SetSpeed(10))
    user.window.plots.plot(["Joint1.targetpos"])
    replies = []
    user.client.replied.connect(lambda command, reply: isinstance(command, RunProgram) and replies.append(reply))
    panel.buttons["playlist-play"].click()
    user.wait(lambda: replies)
    run = user.window.plots.traces.by_name["lbr3/Joint1.targetpos"].run
    targets = [math.degrees(run.at(time)) for time in (1, 2, 3, 4, 4.5)]
    assert targets == pytest.approx([20, 40, 10, -20, -20], abs=45 / 240)  # This is one step at the top speed.
    user.wait(lambda: abs(math.degrees(user.axis("lbr3/Joint1").pos) + 20) < 0.1)
    user.ask("stop")
    user.ask("reset")

    monkeypatch.setattr("widgets.programs.poses_page.ask_where_to_save", lambda *_: tmp_path / "moves.csv")
    panel.buttons["table-arrow-right"].click()
    user.wait((tmp_path / "moves.csv").exists)
    assert (tmp_path / "moves.csv").read_text().startswith("time [s],Joint0 [deg],Joint1 [deg]")
    with linkwork.Simulation() as sim:
        sim.load("lbr3")
        sim.command(f"play {tmp_path / 'moves.csv'}")
        assert (sim.time, sim.get("Joint1.targetpos")) == pytest.approx((4.5, math.radians(-20)), abs=0.01)

    panel.buttons["delete-outline"].click()
    assert (panel.poses.count(), panel.moves.topLevelItemCount()) == (1, 1)
    panel.buttons["undo"].click()
    assert json.loads((home / "poses" / "lbr3_poses.json").read_text()) == saved


def test_a_file_of_a_newer_version_is_reported_and_left_alone(user, home):
    file = home / "poses" / "lbr3_poses.json"
    file.parent.mkdir()
    file.write_text('{"format": 2}')
    user.ask("load lbr3")
    user.window.programs.poses.buttons["map-marker-plus-outline"].click()
    assert user.alert.startswith("lbr3_poses.json: The poses cannot be read")
    assert file.read_text() == '{"format": 2}'


def test_an_unreadable_file_is_listed_on_load_before_the_program_panel_is_shown(user, home):
    (home / "poses").mkdir()
    (home / "poses" / "lbr3_poses.json").write_text('{"format": 1, "poses": ')
    user.ask("load lbr3")
    (problem,) = user.window.problems.problems
    assert (problem.severity, problem.file.endswith("lbr3_poses.json")) == ("warning", True)
    assert not user.window.programs.built

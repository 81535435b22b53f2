import json
import shutil
from pathlib import Path

import pytest
from programmer import Programmer

import linkwork
from sim_backend.commands.joints import Hold
from sim_backend.commands.session import SetSpeed

RELEASED = Path(__file__).parents[2] / "data" / "released_poses"
PANDA = '<scene format="1">\n  <ground/>\n  <robot name="panda" source="panda"/>\n{}</scene>\n'


@pytest.fixture
def builder(user):
    user.window.programs.wants_showing.emit()
    return Programmer(user)


def counts(builder):
    return builder.page.targets.topLevelItemCount(), builder.page.steps.topLevelItemCount()


def moves(builder):
    return [step for step in builder.steps if step.startswith("Move")]


def test_what_is_taught_in_a_scene_is_saved_with_it_and_no_other_scene_can_touch_it(user, builder, write, home):
    first, second = (write(name, PANDA.format("")) for name in ("first.xml", "second.xml"))
    user.ask(f'load "{first}"')
    user.ask(Hold("panda/panda_joint1", "pos", 0.5))
    builder.press("teach joints")
    builder.press("Move")
    assert counts(builder) == (1, 1)
    assert not (home / "poses").exists()
    assert first.read_text() == PANDA.format("")
    for keys, expected in (("ctrl+z", (1, 0)), ("ctrl+shift+z", (1, 1))):
        user.press(keys)
        builder.settle(lambda expected=expected: counts(builder) == expected)
    user.press("ctrl+s")
    user.wait(lambda: "<program" in first.read_text())

    user.ask(f'load "{second}"')
    builder.settle(lambda: counts(builder) == (0, 0))
    builder.press("teach joints")
    user.window.close()
    next(it for it in builder.dialog().buttons() if "Discard" in it.text()).click()
    user.wait(lambda: not user.window.isVisible())
    assert second.read_text() == PANDA.format("")
    with linkwork.Simulation() as sim:
        sim.load(first)
        assert sim.run_program("cycle").ok
        assert sim.get("panda_joint1.pos") == pytest.approx(0.5, abs=0.02)


def test_a_released_poses_file_opens_whole_in_a_scene_which_then_changes_only_its_copy(user, builder, home, tmp_path):
    (home / "poses").mkdir()
    file = Path(shutil.copy(RELEASED / "panda_poses.json", home / "poses"))
    user.ask(f'load "{shutil.copy(RELEASED / "cell.xml", tmp_path)}"')
    builder.settle(lambda: (counts(builder)[0], len(moves(builder))) == (7, 8))
    assert not builder.bench.documents.unsaved
    builder.choose_target("Pose 7")
    builder.press("delete target")
    assert (counts(builder)[0], len(moves(builder))) == (6, 7)
    assert file.read_bytes() == (RELEASED / "panda_poses.json").read_bytes()
    for name, joints in list(json.loads(file.read_text())["poses"].items())[:6]:
        expected = {f"panda/{joint}": value for joint, value in joints.items()}
        assert user.client.model.target[name.replace(" ", "_")].joints == pytest.approx(expected, abs=1e-6)
    user.ask("load panda")
    builder.page.robots.activated.emit(1)
    alone = builder.panel.poses
    assert (alone.isVisible(), alone.poses.count(), alone.moves.topLevelItemCount()) == (True, 7, 8)


def test_a_released_sequence_still_lifts_its_box(user, builder, home, tmp_path):
    (home / "poses").mkdir()
    shutil.copy(RELEASED / "panda_poses.json", home / "poses")
    user.ask(f'load "{shutil.copy(RELEASED / "cell.xml", tmp_path)}"')
    user.ask(SetSpeed(20))
    heights = []
    user.client.frame_arrived.connect(lambda _: heights.append(user.pose("part")[1]))
    builder.run()
    assert max(heights) > 0.3
    assert not builder.bench.documents.unsaved


def test_a_robot_that_is_alone_takes_its_poses_into_a_new_scene(user, builder):
    user.ask("load panda")
    alone = builder.panel.poses
    user.ask(Hold("panda/panda_joint1", "pos", 0.5))
    for button in ("map-marker-plus-outline", "playlist-plus", "robot-industrial-outline"):
        user.wait(alone.buttons[button].isEnabled)
        user.click(alone.buttons[button])
    builder.settle(lambda: builder.page.isVisible() and builder.steps == ["Move Pose 1"])
    builder.press("Line")
    assert builder.steps == ["Move Pose_1", "Line target"]


def test_keep_this_pose_after_scrubbing_back_keeps_the_moment_that_is_shown(user, builder, write):
    ball = '<body name="ball" trn="2 30 0"/>\n'
    user.ask(f'load "{write("scene.xml", PANDA.format(ball))}"')
    for line in ("run 0.5", "set panda_joint1.targetpos 1", "run 1"):
        user.ask(line)
    user.client.timeline.seek(0.4, snap=True)
    builder.settle(lambda: user.client.looking_back)
    shown = user.client.frame
    builder.edit(lambda: user.press("ctrl+shift+k"))
    for line in ("get time", "reset"):
        user.ask(line)
        assert user.client.frame.poses[:, :3] == pytest.approx(shown.poses[:, :3], abs=1e-3)
        assert [it.pos for it in user.client.frame.axes] == pytest.approx([it.pos for it in shown.axes], abs=1e-3)

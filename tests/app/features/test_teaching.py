import json
import math
import shutil
from pathlib import Path

import pytest
from scene_builder import Builder

import linkwork
from sim_backend.commands.joints import Hold
from sim_backend.commands.session import SetSpeed

RELEASED = Path(__file__).parents[2] / "data" / "released_poses"
STORE, ADD, DELETE, PLAY = "map-marker-plus-outline", "playlist-plus", "delete-outline", "playlist-play"
PANDA = '<scene format="1">\n  <ground/>\n  <robot name="panda" source="panda"/>\n{}</scene>\n'


@pytest.fixture
def builder(user):
    user.window.poses.wants_showing.emit()
    return Builder(user)


def press(builder, button, until):
    builder.user.click(builder.window.poses.buttons[button])
    builder.settle(until)


def counts(builder):
    return builder.window.poses.poses.count(), builder.window.poses.moves.topLevelItemCount()


def test_what_is_taught_in_a_scene_is_saved_with_it_and_no_other_scene_can_touch_it(user, builder, write, home):
    first, second = (write(name, PANDA.format("")) for name in ("first.xml", "second.xml"))
    user.ask(f'load "{first}"')
    user.ask(Hold("panda/panda_joint1", "pos", 0.5))
    press(builder, STORE, lambda: counts(builder) == (1, 0))
    press(builder, ADD, lambda: counts(builder) == (1, 1))
    assert not (home / "poses").exists()
    assert first.read_text() == PANDA.format("")
    for keys, expected in (("ctrl+z", (1, 0)), ("ctrl+shift+z", (1, 1))):
        user.press(keys)
        builder.settle(lambda expected=expected: counts(builder) == expected)
    user.press("ctrl+s")
    user.wait(lambda: "<program" in first.read_text())

    user.ask(f'load "{second}"')
    builder.settle(lambda: counts(builder) == (0, 0))
    press(builder, STORE, lambda: counts(builder) == (1, 0))
    user.window.close()
    next(it for it in builder.dialog().buttons() if "Discard" in it.text()).click()
    user.wait(lambda: not user.window.isVisible())
    assert second.read_text() == PANDA.format("")
    with linkwork.Simulation() as sim:
        sim.load(first)
        assert sim.run_program("Sequence_1").ok
        assert sim.get("panda_joint1.pos") == pytest.approx(0.5, abs=0.01)


def test_a_released_poses_file_opens_whole_in_a_scene_which_then_changes_only_its_copy(user, builder, home, tmp_path):
    (home / "poses").mkdir()
    file = Path(shutil.copy(RELEASED / "panda_poses.json", home / "poses"))
    user.ask(f'load "{shutil.copy(RELEASED / "cell.xml", tmp_path)}"')
    builder.settle(lambda: counts(builder) == (7, 8))
    assert not builder.bench.documents.unsaved
    user.window.poses.poses.setCurrentRow(6)
    press(builder, DELETE, lambda: counts(builder) == (6, 7))
    assert file.read_bytes() == (RELEASED / "panda_poses.json").read_bytes()
    for name, joints in list(json.loads(file.read_text())["poses"].items())[:6]:
        expected = {f"panda/{joint}": value for joint, value in joints.items()}
        assert user.client.model.target[name.replace(" ", "_")].joints == pytest.approx(expected, abs=1e-6)
    user.ask("load panda")
    user.window.poses.robots.setCurrentIndex(1)
    user.window.poses.robots.activated.emit(1)
    assert counts(builder) == (7, 8)


def test_a_finger_that_grips_is_stored_at_its_target_so_the_sequence_lifts_the_box(user, builder, tmp_path):
    poses = json.loads((RELEASED / "panda_poses.json").read_text())["poses"]
    user.ask(f'load "{shutil.copy(RELEASED / "cell.xml", tmp_path)}"')
    user.ask(SetSpeed(math.inf))

    def teach():
        count = counts(builder)[0] + 1
        press(builder, STORE, lambda: counts(builder)[0] == count)
        press(builder, ADD, lambda: counts(builder)[1] == count)

    def pose_arm(name):
        for joint, value in list(poses[name].items())[:7]:
            user.ask(Hold(f"panda/{joint}", "pos", value))

    user.ask(Hold("panda/panda_finger_joint1", "pos", 0.04))
    for name in ("Pose 2", "Pose 3"):
        pose_arm(name)
        teach()
    user.ask("run")
    user.ask(Hold("panda/panda_finger_joint1", "pos", 0))
    user.ask("run 1")
    assert user.axis("panda/panda_finger_joint1").pos == pytest.approx(0.02, abs=1e-3)
    teach()
    pose_arm("Pose 5")
    teach()
    user.ask("reset")
    user.click(user.window.poses.buttons[PLAY])
    user.wait(lambda: user.client.frame.time > 8.5)
    assert user.pose("part")[1] > 0.3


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

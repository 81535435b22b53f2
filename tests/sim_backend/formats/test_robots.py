import json
import math
import os

import pytest

from sim_backend.formats import state_file, write_saved_state
from sim_backend.model.pose import Pose, axis_angle, rotate
from sim_backend.model.source import LinkworkError

ARM = """<sphere name="s" radius="0.1"/>
<body name="tip"><connector name="c" trn="-1 0 0"/></body>
<body name="base"><connector name="c"/><attach connector="c" shape="s"/></body>
<hinge name="j" sock="base/c" plug="tip/c" range="-2 2"/>"""
Z_UP = '<orientation front="0 1 0" up="0 0 1" offset="-0.5"/>'


def ports(inside, law="through"):
    return f'<controllers><controller name="{law}">\n{inside}</controller></controllers>'


def test_alone_a_robot_has_sky_and_ground_under_its_lowest_point(model):
    found = model(ARM)
    assert (found.up, found.sky, found.ground.height, found.file) == ("y", True, pytest.approx(-0.1), "")
    assert model(ARM, '<orientation offset="-3"/>').ground.height == 0


def test_for_a_scene_a_robot_comes_bare_and_under_the_name_given(model):
    found = model(ARM, name="other", up="z")
    assert (found.up, found.sky, found.ground, found.robots[0].root) == ("z", False, None, "other/base")


@pytest.mark.parametrize(("up", "vector"), [("y", (0, 1, 0)), ("z", (0, 0, 1))])
def test_orientation_turns_front_and_up_onto_the_scenes_and_raises_the_robot(model, up, vector):
    found = model(ARM + '<gravity accel="0 0 -2"/>', Z_UP, up=up)
    pose = found.body["r/base"].pose
    assert (*rotate(pose.rot, (0, 1, 0)), *rotate(pose.rot, (0, 0, 1))) == pytest.approx((1, 0, 0, *vector))
    assert (*pose.trn, *found.gravity) == pytest.approx([x * factor for factor in (0.5, -2) for x in vector])


def test_the_root_of_the_conf_file_stays_where_it_is_written(model):
    found = model(ARM.replace('name="base"', 'name="base" auto_tree="true"'), '<root path="tip"/>')
    assert (*found.body["r/tip"].pose.trn, *found.body["r/base"].pose.trn) == pytest.approx((0, 0, 0, -1, 0, 0))


def test_free_unfixes_the_base_if_it_has_a_mass(model, error, pair):
    assert model(pair, free=True).body["r/a"].dynamical
    assert "needs a mass" in error('<body dynamical="false" mass="0"/>', free=True).message


def test_assembly_stages_name_joints_and_axes_in_full(model, pair):
    conf = '<assembly spring="7"><stage max_count="9"><disable path="s"/><lock path="s" angle="5cm"/></stage>'
    conf += '<stage><free path="s/z"/></stage></assembly>'
    assembly = model(pair + '<slider name="s" sock="a/c" plug="b/c"/>', conf).robots[0].assembly
    assert (assembly.spring, assembly.damper, assembly.stages[0].max_count) == (7, 5, 9)
    actions = [(it.verb, it.path, it.position) for stage in assembly.stages for it in stage.actions]
    assert actions == [("disable", "r/s", 0), ("lock", "r/s", 0.05), ("free", "r/s", 0)]


def test_ports_hold_full_signal_names_and_other_laws_are_kept(model):
    inside = "".join(f'<input channel="200" path="{path}"/>' for path in ("Key.Up", "tip.trn[1]", "time", "com[0]"))
    inside += (
        '<output channel="1" path="j.targetpos" gain="2*pi" type="diff"/><output channel="2" path="gait_2.enabled"/>'
    )
    first, second = model(ARM, ports(inside, "gait") + ports("", "gait")).controllers
    assert (first.path, second.path, first.law, first.robot) == ("r/gait", "r/gait_2", "gait", "r")
    assert [port.signal for port in first.inputs] == ["key.up", "r/tip.trn[1]", "time", "r.com[0]"]
    outputs = [(it.channel, it.signal, it.gain, it.integrates) for it in first.outputs]
    assert outputs == [(1, "r/j.targetpos", math.tau, True), (2, "r/gait_2.enabled", 1, False)]


@pytest.mark.parametrize(
    ("conf", "cause"),
    [
        (ports('<input channel="0" path="key.upp"/>'), 'Did you mean "key.up"'),
        (ports('<input channel="0" path="tip.trn"/>'), "Pick one"),
        (ports('<input channel="0" path="tip.trn[3]"/>'), "components 0 to 2"),
        (ports('<input channel="256" path="key.up"/>'), "last channel"),
        (ports('<output channel="0" path="j.effort"/>'), "not written"),
        (ports('<output path="j.vel"/>'), '"channel" is missing'),
        ('\n<root path="bass"/>', 'Did you mean "base"'),
        ('\n<orientation front="0 2 0" up="0 1 0"/>', "parallel"),
        ('\n<assembly><stage><lock path="tip"/></stage></assembly>', "names a body, where a joint"),
        ("\n<desc>", "Broken XML"),
    ],
)
def test_a_mistake_in_the_conf_file_is_reported_there(error, conf, cause):
    problem = error(ARM, conf)
    assert str(problem).startswith("r_conf.xml:2: ")
    assert cause in problem.message


@pytest.fixture
def saved(tmp_path):
    return state_file(tmp_path / "r.xml")


def test_a_saved_state_brings_the_robot_back_as_it_stood(model, saved):
    write_saved_state(saved, Pose((1, 2, 3), axis_angle((0, 1, 0), math.pi / 2)), {"j": math.pi / 6})
    found = model(ARM + '<body name="apart" trn="0 0 7"/>')
    assert found.body["r/tip"].pose.trn == pytest.approx((1, 2.5, 3 - math.sqrt(0.75)))
    assert (found.axis["r/j"].targetpos, found.robots[0].state_file) == (math.pi / 6, str(saved))
    assert found.body["r/apart"].pose.trn == (0, 0, 7)
    assert model(ARM, saved_state=False).axis["r/j"].pos == 0


@pytest.mark.parametrize(("first", "second"), ["yz", "zy"])
def test_a_state_saved_with_one_up_axis_is_upright_with_the_other(model, saved, first, second):
    expected = model(ARM, Z_UP, up=second).body["r/tip"].pose
    write_saved_state(saved, model(ARM, Z_UP, up=first).body["r/base"].pose, {}, up=first)
    assert model(ARM, Z_UP, up=second).body["r/tip"].pose.matrix() == pytest.approx(expected.matrix())


def test_the_ground_stays_put_under_a_robot_saved_at_rest_on_it(model, saved):
    write_saved_state(saved, Pose((0, 0.0999, 0)), {})
    assert model(ARM, '<orientation offset="-1"/>').ground.height == 0


def test_saved_joints_that_are_gone_are_reported_and_the_rest_applied(reading, saved):
    write_saved_state(saved, Pose(), {"gone": 1, "j": 5})
    result = reading(ARM)
    assert ['"gone"' in result.problems[0].message, "outside its range" in result.problems[1].message] == [True, True]
    assert result.model.axis["r/j"].pos == 2


GOOD = '{"format": 1, "root": {"trn": [0, 0, 0], "rot": [1, 0, 0, 0]}, "joints": {"j": 0.5}}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        (GOOD[:40], "damaged"),
        ("[" * 100_000, "damaged"),
        (GOOD.replace("0.5", "NaN"), "damaged"),
        (GOOD.replace("0.5", "9" * 400), "damaged"),
        (GOOD.replace("[1,", "[0,"), "damaged"),
        ('{"format": 2, "other": 1}', "newer"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_bad_state_file_is_a_warning_and_is_never_lost(reading, saved, text, cause):
    saved.write_text(text)
    result = reading(ARM)
    assert [(it.severity, it.file, cause in it.message) for it in result.problems] == [("warning", str(saved), True)]
    assert (result.model.robots[0].state_file, saved.read_text()) == ("", text)
    write_saved_state(saved, Pose(), {})
    assert saved.with_name("r_asm.dat.bak").read_text() == text


def test_versions_of_a_robot_in_one_folder_do_not_share_a_state(tmp_path):
    assert state_file(tmp_path / "arm.v2.xml").name == "arm.v2_asm.dat"


def test_a_failed_save_leaves_the_old_state_whole(saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_saved_state(saved, Pose(), {"j": 1})
    with pytest.raises(LinkworkError, match="not finite"):
        write_saved_state(saved, Pose(), {"j": math.nan})
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(LinkworkError, match="No space left"):
        write_saved_state(saved, Pose(), {"j": 2})
    assert (json.loads(saved.read_text())["joints"], list(saved.parent.iterdir())) == ({"j": 1}, [saved])

import math

import pytest

from sim_backend.formats import write_saved_state
from sim_backend.model.compose import without_robot
from sim_backend.model.pose import Pose


@pytest.fixture(autouse=True)
def arm(write):
    write("arm/arm_conf.xml", '<c><orientation up="0 1 0" offset="-0.5"/></c>')
    return write(
        "arm/arm.xml",
        """<namespace><gravity accel="0 0 0"/>
        <body name="base" dynamical="false"><connector name="c"/></body>
        <body name="tip"><connector name="c" trn="-1 0 0"/><connector name="end"/></body>
        <hinge name="j" sock="base/c" plug="tip/c"/></namespace>""",
    )


def test_a_scene_has_only_the_settings_that_it_states(model):
    bare = model("", root="scene")
    assert (bare.ground, bare.sky, bare.view, bare.timestep, bare.up) == (None, False, None, None, "y")
    text = '<desc> Two\n words </desc><sky/><pmat name="ice" static_friction="0.1"/><vmat name="v" diffuse="1"/>'
    text += '<ground pmat="ice" vmat="v"/><view eye="1 2 3" target="0 0 50cm"/><robot source="arm"/>'
    full = model(text, root='scene format="1" up="z" timestep="1/500"')
    assert (full.description, full.sky, full.timestep, full.gravity) == ("Two words", True, 0.002, (0, 0, -9.80665))
    assert (full.ground.surface.static_friction, full.ground.appearance.diffuse) == (0.1, (1, 1, 1))
    assert (full.view.eye, full.view.target) == ((1, 2, 3), (0, 0, 0.5))


def test_a_robot_is_stood_upright_then_placed_and_keeps_its_own_units(model):
    text = '<attr unit_length="mm" mass="9"/><namespace name="n" trn="0 0 100">'
    found = model(text + '<robot source="arm/arm.xml" trn="2000 0 0" rot="90deg@z"/></namespace>', root='scene up="z"')
    assert (*found.body["n/arm/tip"].pose.trn, found.body["n/arm/tip"].mass) == pytest.approx((2, 1, 0.6, 1))
    assert found.robot["n/arm"].shift.trn == pytest.approx((2, 0, 0.1))


def test_a_scene_takes_saved_joints_under_its_own_poses_but_no_saved_base(model, arm):
    write_saved_state(arm, Pose((9, 9, 9)), {"j": math.pi})
    found = model(
        '<robot source="arm"/><robot source="arm" free="1"><pose joint="j" value="90deg"/></robot>', root="scene"
    )
    assert found.body["arm/tip"].pose.trn == pytest.approx((-1, 0.5, 0))
    assert found.body["arm_2/tip"].pose.trn == pytest.approx((0, 1.5, 0))
    assert found.axis["arm_2/j"].targetpos == math.pi / 2
    assert [found.body[f"{name}/base"].dynamical for name in ("arm", "arm_2")] == [False, True]


def test_a_mounted_robot_stands_in_its_mounts_frame_whichever_comes_first(model):
    text = '<robot name="top" source="arm" mount="low/tip/end" trn="0 0 0.25"/>'
    text += '<robot name="low" source="arm" free="true" trn="3 0 0"><pose joint="j" value="90deg"/></robot>'
    found = model(text, root="scene")
    assert found.body["top/tip"].pose.trn == pytest.approx((2.5, 2.5, 0.25))
    assert (found.body["top/base"].dynamical, found.joint["top/mount"].axes) == (True, ())
    assert list(without_robot(found, "low").joint) == ["top/j"]


def test_a_scenes_own_parts_and_controllers_reach_into_its_robots(model):
    text = '<robot source="arm"/><body name="load"><connector name="c"/></body><hinge name="h" sock="arm/tip/end"'
    text += ' plug="load/c"/><gear up="arm/j" down="h"/><sphere/><attach connector="arm/tip/end" shape="sphere"/>'
    text += (
        '<contact_group all_bodies="1"/><controllers><controller name="tank"><output channel="0" path="j.targetvel"/>'
    )
    found = model(text + "</controller></controllers>", root="scene")
    assert found.body["load"].pose.trn == pytest.approx((1, 0.5, 0))
    assert (found.gears[0].up, len(found.body["arm/tip"].shapes)) == ("arm/j", 1)
    assert found.contact_groups[0].bodies == ("arm/base", "arm/tip", "load")
    assert [(it.path, it.robot, it.outputs[0].signal) for it in found.controllers] == [("tank", "", "arm/j.targetvel")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<robot name="r" source="rhx"/><hinge sock="r/a/c" plug="r/b/c"/>', 'Did you mean "rhex"'),
        ('<robot source="s.xml"/>', "is a scene"),
        ('<robot source="arm"><pose joint="k" value="1"/></robot>', "names no joint"),
        ('<robot source="arm"><pose joint="j" value="1mm"/></robot>', "wrong unit"),
        ('<robot source="arm" mount="arm/tip/end"/>', "itself"),
        ('<robot source="arm" mount="arm_2/tip/end"/><robot source="arm" mount="arm/tip/end"/>', "carries"),
        ('<view eye="0 0 0"/>', "same point"),
    ],
)
def test_a_mistake_in_a_scene_is_one_error(error, text, cause):
    problem = error("\n" + text, root="scene")
    assert str(problem).startswith("s.xml:2: ")
    assert cause in problem.message


def test_a_broken_robot_placed_twice_is_one_error_in_its_own_file(error, arm):
    arm.write_text('<namespace>\n<body mass="-1"/></namespace>')
    assert str(error('<robot source="arm"/><robot source="arm"/>', root="scene")).startswith("arm.xml:2: ")


def test_a_scene_of_a_newer_format_says_only_that(error):
    assert "newer Linkwork" in error('<future/><body mass="heavy"/>', root='scene format="2"').message

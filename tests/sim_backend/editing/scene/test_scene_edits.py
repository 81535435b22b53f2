import math

import numpy as np
import pytest
from inspection import InspectedSimulation

from sim_backend import folders, formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import adding, copying, deleting, joining, naming, properties, transforms
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.outline import MadeElsewhereError
from sim_backend.editing.scene.unrolling import unroll
from sim_backend.editing.source_locations import start_of
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.syntax import xmltree
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.source import LinkworkError

UP = (0.0, 1.0, 0.0)
DOMINOES = (folders.BUNDLED_SCENES / "dominoes.xml").read_text()
GATE = """
<box name="plank" size="0.1 0.4 0.1"/>
<body name="post" trn="0 0.2 0" dynamical="false"><connector name="c"/><attach connector="c" shape="plank"/></body>
<body name="door"><connector name="c" trn="-0.3 0 0"/><attach connector="c" shape="plank"/></body>
<hinge name="pin" sock="post/c" plug="door/c" range="-2 2"/>
<controllers><controller name="through"><output channel="0" path="pin.targetvel"/></controller></controllers>
"""
CABLE = """
<cable_material name="hose" young="20MPa"/>
<body name="wall" trn="0 1 0" dynamical="false"><connector name="c"/></body>
<cable name="feed" material="hose" radius="5mm" segment_length="50mm">
  <node connector="wall/c"/><node trn="0.5 1 0"/></cable>
"""


def running(editor):
    editor.documents.save(editor.scene)
    sim = InspectedSimulation()
    sim.load(editor.scene.path)
    return sim


def places(model):
    return {body.path: np.round(body.pose.matrix(), 5).tolist() for body in model.bodies}


@pytest.mark.parametrize(
    ("scope", "before", "after"),
    [
        ("", 'trn="1 2 3"', 'trn="1.25 2 3"'),
        ("", "trn='10cm 2*0.5 30mm'", "trn='35cm 2*0.5 30mm'"),
        ("", 'trn="0 50mm 0"', 'trn="250mm 50mm 0"'),
        ('<attr unit_length="mm"/>', 'trn="100 200 0"', 'trn="350 200 0"'),
        ('<var name="h" value="2"/>', 'trn="0 $h 0"', 'trn="0.25 $h 0"'),
        ("", 'trn="1"', 'trn="1.25 1 1"'),
    ],
)
def test_a_move_changes_only_the_number_that_moved_in_its_own_unit(opened, scope, before, after):
    editor = opened(f'{scope}\n<body name="b" {before} rot="pi/4@y"/> <!-- mine -->')
    original = editor.scene.text
    transforms.move(editor, ["b"], Pose((0.25, 0, 0)), {})
    assert editor.scene.text == original.replace(before, after)


@pytest.mark.parametrize(
    ("before", "after"), [("10deg@y", "130deg@y"), ("0@y", "2.0943951@y"), ("1 0 0 0", "0.5 0 0.8660254 0")]
)
def test_a_turn_is_written_the_way_the_line_wrote_it(opened, before, after):
    editor = opened(f'<body name="b" rot="{before}"/>')
    transforms.move(editor, ["b"], Pose(rot=axis_angle(UP, math.radians(120))), {})
    assert f'<body name="b" rot="{after}"/>' in editor.scene.text


def test_a_body_in_a_turned_namespace_moves_in_the_worlds_axes(opened):
    editor = opened('<namespace name="n" trn="1 0 0" rot="90deg@y"><body name="b" trn="0 0 1"/></namespace>')
    transforms.move(editor, ["n/b"], Pose((0.5, 0, 0)), {})
    assert editor.model.body["n/b"].pose.trn == pytest.approx((2.5, 0, 0), abs=1e-6)


def test_moving_a_hinged_door_takes_its_post_along(opened):
    editor = opened(GATE)
    transforms.move(editor, ["door", "post"], Pose((0, 0, 1)), {})
    assert editor.model.body["door"].pose.trn == pytest.approx((0.3, 0.2, 1))


def test_references_follow_a_renaming(opened):
    editor = opened(GATE)
    original = editor.scene.text
    for old, new in (("post", "pillar"), ("pin", "pivot"), ("plank", "board")):
        naming.rename(editor, old, new)
        original = original.replace(old, new)
    assert editor.scene.text == original


def test_a_name_that_a_nearer_thing_has_does_not_capture_a_reference(opened):
    editor = opened(
        '<vmat name="red" colorname="red"/><box name="s"/><body name="b"><vmat name="blue" colorname="blue"/>'
        '<connector name="c"/><attach connector="c" shape="s" vmat="red"/></body>'
    )
    naming.rename(editor, "red", "blue")
    assert editor.model.body["b"].shapes[0].appearance.diffuse == (1, 0, 0)


@pytest.mark.parametrize("robot", ["rover", "iiwa"])
def test_a_mount_follows_the_renaming_of_its_robot(opened, robot):
    editor = opened(f'<robot source="{robot}"/>')
    connector = editor.model.connectors[0].path
    editor.documents.apply("", [editor.inserting(editor.outline.root, [f'<robot source="lbr3" mount="{connector}"/>'])])
    naming.rename(editor, robot, "carrier")
    assert f'mount="{connector.replace(robot, "carrier", 1)}"' in editor.scene.text


@pytest.mark.parametrize("name", ["", "a/b", "a.b", "$x", "door"])
def test_a_bad_name_is_refused(opened, name):
    editor = opened(GATE)
    with pytest.raises(LinkworkError):
        naming.rename(editor, "post", name)
    assert not editor.scene.modified


def test_deleting_names_what_depends_on_it_and_leaves_the_rest_where_it_was(opened):
    editor = opened(GATE)
    assert [node.tag for node in deleting.plan(editor, ["post"]).dependents] == ["hinge", "output"]
    deleting.delete(editor, ["post"])
    assert not editor.model.joints
    assert editor.model.body["door"].pose.trn == pytest.approx((0.3, 0.2, 0))


def test_a_robot_whose_carrier_is_deleted_stays_in_place(opened):
    editor = opened((folders.BUNDLED_SCENES / "mobile_arm.xml").read_text())
    before = places(editor.model)
    deleting.delete(editor, ["rover"])
    assert places(editor.model) == {path: it for path, it in before.items() if not path.startswith("rover/")}


def test_a_cable_is_copied_changed_and_deleted_like_anything_else(opened):
    editor = opened(CABLE)
    assert copying.repeat(editor, ["wall", "feed"], [Pose((0, 0, 1))]) == ["wall_2", "feed_2"]
    assert 'connector="wall_2/c"' in editor.scene.text
    assert 'trn="0.5 1 1"' in editor.scene.text
    properties.set_value(editor, ["feed_2"], "radius", ["8mm"])
    deleting.delete(editor, ["wall"])
    assert list(editor.model.cable) == ["feed_2"]


def test_copies_along_an_arc_lie_on_it_and_are_joined_among_themselves(opened):
    editor = opened(GATE)
    copying.repeat(editor, ["post", "door"], copying.along_arc((0, 0, 2), UP, math.pi / 2, 3))
    model = editor.model
    assert model.body["post_3"].pose.trn == pytest.approx((0, 0.2, 4), abs=1e-6)
    assert model.body["door_3"].pose.trn == pytest.approx((-0.3, 0.2, 4), abs=1e-6)
    assert model.ends(model.joint["pin_4"]) == ("post_4", "door_4")


def test_a_copy_means_the_same_in_a_scene_with_other_units_defaults_and_up_axis(opened):
    source = opened(DOMINOES)
    target = opened('<scene up="z" unit_length="mm"><attr dynamical="false"/><box name="tile"/></scene>', "other.xml")
    text = copying.copy(source.outline, ["domino3"])
    (path,) = copying.paste(target, text)
    old, new = source.model.body["domino3"], target.model.body[path]
    x, y, z = old.pose.trn
    assert (new.mass, new.dynamical, new.shapes[0].geometry) == (pytest.approx(old.mass), True, old.shapes[0].geometry)
    assert new.pose.trn == pytest.approx((x, -z, y), abs=1e-6)


def test_pasting_shares_the_material_that_is_there_and_steps_aside(opened):
    editor = opened()
    adding.add_primitive(editor, "box", (0, 0, 0))
    made = copying.paste(editor, copying.copy(editor.outline, ["box"]))
    copying.step_aside(editor, made, (1, 0, 0))
    assert editor.scene.text.count("<pmat") == 1
    assert editor.model.body["box_2"].pose.trn[0] >= 0.2


def test_a_thing_from_a_loop_says_so_and_expanding_changes_nothing_else(opened):
    editor = opened(DOMINOES)
    before = editor.model
    with pytest.raises(MadeElsewhereError, match="comes from the loop on line 15"):
        transforms.move(editor, ["domino3"], Pose((1, 0, 0)), {})
    unroll(editor, "domino3")
    assert "<for" not in editor.scene.text
    assert places(editor.model) == places(before)
    assert [it.shapes[0].appearance for it in editor.model.bodies] == [it.shapes[0].appearance for it in before.bodies]


def test_a_loop_that_is_written_out_keeps_each_of_its_comments_once(opened):
    editor = opened("""<for var="i" end="3"><!-- Weighed on
        the bench. --><body name="b$i" trn="$i 1 0"><!-- <attach shape="old"/> --></body></for>""")
    unroll(editor, "b1")
    comments = ["<!-- Weighed on the bench. -->", '<!-- <attach shape="old"/> -->']
    assert [" ".join(editor.scene.text.split()).count(it) for it in comments] == [1, 1]
    assert list(editor.model.body) == ["b0", "b1", "b2"]


def test_an_import_from_another_folder_expands_with_its_units(opened, write):
    write("parts/leg.xml", '<namespace unit_length="mm"><body name="b" trn="100 0 0"/></namespace>')
    editor = opened('<import name="leg" filename="parts/leg.xml" trn="1 0 0"/>')
    unroll(editor, "leg/b")
    assert "<import" not in editor.scene.text
    assert editor.model.body["leg/b"].pose.trn == pytest.approx((1.1, 0, 0))


def test_a_default_box_holds_on_a_slope_of_20_degrees(opened):
    editor = opened()
    for foot in ((0, -0.2, 0), (0, 0, 0)):
        adding.add_primitive(editor, "box", foot)
    properties.set_value(editor, ["box/shape"], "size", ["2", None, "2"])
    properties.set_value(editor, ["box"], "dynamical", ["false"])
    transforms.move(editor, ["box", "box_2"], Pose((0, 1, 0), axis_angle((0, 0, 1), math.radians(20))), {})
    with running(editor) as sim:
        sim.advance(3)
        assert sim.get("box_2.trn") == pytest.approx(editor.model.body["box_2"].pose.trn, abs=2e-3)


def test_a_default_ball_stops_rolling(opened):
    editor = opened()
    adding.add_primitive(editor, "sphere", (0, 0, 0))
    with running(editor) as sim:
        sim.set("sphere.vel", (1, 0, 0))
        sim.advance(10)
        assert np.linalg.norm(sim.get("sphere.vel")) < 1e-3
        assert sim.get("sphere.trn")[0] > 0.5


@pytest.mark.parametrize("kind", adding.PRIMITIVES)
def test_a_new_body_suits_the_scene_and_stands_on_the_ground(opened, kind):
    editor = opened(
        '<sphere name="s" radius="5mm"/><body><connector name="c"/><attach connector="c" shape="s"/></body>'
    )
    body = editor.model.body[path] if (path := adding.add_primitive(editor, kind, (1, 0, 0))) else None
    volume = {"box": 1, "sphere": math.pi / 6, "cylinder": math.pi / 4, "capsule": math.pi * 5 / 12}[kind] * 1e-6
    assert body.mass == pytest.approx(600 * volume)
    assert adding.bounds([(body, body.pose)], {})[0][1] == pytest.approx(0, abs=1e-9)


def test_a_hinged_door_is_brought_to_its_post_and_turns_about_the_chosen_axis(opened):
    editor = opened()
    for x in (0, 1):
        adding.add_primitive(editor, "box", (x, 0.5, 0))
    joining.fix(editor, "box", {})
    door, post = SurfacePoint("box_2", (0.9, 0.6, 0), (-1, 0, 0)), SurfacePoint("box", (0.1, 0.6, 0), (1, 0, 0))
    hinge = joining.join(editor, "hinge", door, post, UP, {})
    assert editor.model.body["box_2"].pose.trn == pytest.approx((0.2, 0.6, 0))
    with running(editor) as sim:
        sim.set(f"{hinge}.pos", math.pi / 2)
        assert sim.get("box_2.trn") == pytest.approx((0.1, 0.6, -0.1), abs=1e-6)


def test_a_robot_is_mounted_at_the_clicked_point_of_another(opened):
    editor = opened('<robot source="rover"/><robot source="lbr3" trn="2 0 0"/>')
    base = editor.model.robot["lbr3"].root
    height = editor.model.body[base].pose.trn[1]
    joining.mount(editor, "lbr3", SurfacePoint(editor.model.robot["rover"].root, (0.1, 0.4, 0), UP), {})
    assert editor.model.body[base].pose.trn == pytest.approx((0.1, 0.4 + height, 0), abs=1e-6)
    with running(editor) as sim:
        sim.set("key.up", 1)
        sim.advance(1.5)
        assert sim.get(f"{base}.trn")[0] > 0.3


@pytest.mark.parametrize("scene", ["dominoes", "mobile_arm"])
def test_a_kept_pose_is_where_the_scene_then_starts(opened, scene):
    editor = opened((folders.BUNDLED_SCENES / f"{scene}.xml").read_text())
    with running(editor) as sim:
        sim.set("key.up", 1)
        sim.set("lbr3/Joint1.targetpos", 0.5)
        sim.set(f"{editor.model.bodies[-2].path}.vel", (2, 0, 1))
        sim.advance(0.7)
        poses = {path: sim.world.motion(path).pose for path in sim.model.body}
        transforms.keep_pose(editor, poses, {path: sim.get(f"{path}.pos") for path in sim.model.axis})
    for body in editor.model.bodies:
        assert body.pose.matrix() == pytest.approx(poses[body.path].matrix(), abs=1e-3), body.path
    editor.documents.undo()
    assert not editor.scene.modified


@pytest.mark.parametrize(
    ("name", "typed", "written"),
    [
        ("range", ["-45", "30*3"], 'range="-45deg (30*3)deg"'),
        ("range", [None, "pi/2"], 'range="-2 pi/2"'),
        ("targetvel", ["90"], 'targetvel="90[deg/s]"'),
        ("flim", ["2kgfcm"], 'flim="2kgfcm"'),
    ],
)
def test_the_form_takes_degrees_units_and_expressions(opened, name, typed, written):
    editor = opened(GATE)
    properties.set_value(editor, ["pin"], name, typed)
    assert written in editor.scene.text


@pytest.mark.parametrize(
    ("typed", "limits"), [(["-30", None], (-30, 30)), ([None, "60"], (-60, 60)), (["10", None], (10, 10))]
)
def test_one_end_of_a_range_is_enough_to_begin_with(opened, typed, limits):
    editor = opened(GATE.replace(' range="-2 2"', ""))
    properties.set_value(editor, ["pin"], "range", typed)
    assert np.degrees(editor.model.axis["pin"].range) == pytest.approx(limits)


def test_the_form_shows_bare_numbers_in_the_files_unit(opened):
    node = opened('<attr unit_length="mm"/><body name="b" trn="5 1cm 2*3" rot="135deg@y"/>').outline["b"]
    trn, rot = (ELEMENTS["body"].attribute[name] for name in ("trn", "rot"))
    assert (properties.shown(node, trn), properties.shown_unit(node, trn)[0]) == (["5", "1cm", "2*3"], "mm")
    assert properties.shown(node, rot) == ["0", "135", "0"]


@pytest.mark.parametrize("text", ["-1", "1kg", "1,5", "two", "$nothing"])
def test_a_bad_value_changes_nothing(opened, text):
    editor = opened(GATE)
    with pytest.raises(LinkworkError):
        properties.set_value(editor, ["plank"], "size", [text, None, None])
    assert not editor.scene.modified
    assert editor.documents.next_undo is None


def test_a_typed_mass_counts_and_scales_the_inertia(opened):
    editor = opened()
    adding.add_primitive(editor, "box", (0, 0, 0))
    properties.set_value(editor, ["box"], "mass", ["3"])
    body = editor.model.body["box"]
    assert (body.mass, body.inertia[0][0]) == pytest.approx((3, 3 * 0.2**2 / 6))


def test_painting_one_body_leaves_those_that_shared_its_colour(opened):
    editor = opened('<vmat name="red" colorname="red"/><attr vmat="red"/>' + GATE)
    properties.set_colour(editor, ["door/attach"], "#0000ff")
    assert [body.shapes[0].appearance.diffuse for body in editor.model.bodies] == [(1, 0, 0), (0, 0, 1)]


def test_a_body_whose_size_is_typed_stays_standing(opened):
    editor = opened()
    adding.add_primitive(editor, "box", (0, 0.5, 0))
    properties.set_value(editor, ["box/shape"], "size", [None, "1", None])
    assert editor.model.body["box"].pose.trn == pytest.approx((0, 1, 0))


def test_in_a_robot_opened_alone_its_conf_file_follows_a_renaming_and_a_deletion():
    editor = SceneEditor(Documents(), formats.read(formats.locate("lbr3")).model)
    naming.rename(editor, "lbr3/Joint1", "shoulder")
    deleting.delete(editor, ["lbr3/Joint5"])
    driven = [port.signal for port in editor.model.controllers[0].outputs]
    assert driven == [f"lbr3/{name}.targetpos" for name in ("Joint0", "shoulder", "Joint3")]
    assert {it.path.parent for it in editor.documents.unsaved} == {folders.user_robots() / "lbr3"}


def test_the_text_finds_a_shape_that_the_model_has_no_path_for(opened):
    editor = opened(GATE)
    assert start_of(editor.model, editor.documents, "plank") == (editor.scene, editor.scene.text.index("<box"))


def test_a_derived_unit_is_si_in_the_form_whatever_the_files_units(opened):
    editor = opened('<attr unit_length="mm"/>' + GATE.replace('range="-2 2"', 'spring="2[Nm/rad]" damper="1e6"'))
    specs, node = ELEMENTS["hinge"].attribute, editor.outline["pin"]
    assert [properties.shown(node, specs[name]) for name in ("spring", "damper")] == [["2"], ["1"]]
    for name in ("spring", "damper", "flim", "break_force"):
        properties.set_value(editor, ["pin"], name, ["3"])
    axis = editor.model.axis["pin"]
    assert (axis.spring, axis.damper, axis.flim, editor.model.joint["pin"].break_force) == (3, 3, 3, 3)


def test_a_joint_that_closes_a_loop_brings_the_two_points_together(opened):
    editor = opened("""<body name="post" dynamical="false" trn="0 1 0"><connector name="c"/></body>
      <body name="bar"><connector name="c"/></body><hinge name="pin" sock="post/c" plug="bar/c"/>""")
    tip, eye = SurfacePoint("bar", (0.5, 1, 0.1), (0, 0, 1)), SurfacePoint("post", (0.4, 1.3, 0), (0, 0, 1))
    assert joining.closes_loop(editor.outline, "bar", "post")
    joining.join(editor, "hinge", tip, eye, (0, 0, 1), {}, "close")
    editor.documents.save(editor.scene)
    with InspectedSimulation() as sim:
        sim.load(editor.scene.path)
        assert sim.get("pin.pos") == pytest.approx(math.atan2(0.3, 0.4), abs=1e-4)


def test_the_editor_the_model_and_the_outline_share_one_parse_of_an_edit(opened, monkeypatch):
    editor, parsed, run = opened(GATE), [], xmltree._Parser.run
    assert editor.outline["door"]
    monkeypatch.setattr(xmltree._Parser, "run", lambda parser: parsed.append(parser) or run(parser))
    properties.set_value(editor, ["door"], "mass", ["3"])
    assert editor.model.body["door"].mass == editor.outline["door"]["mass"] == 3
    assert len(parsed) == 1


@pytest.mark.parametrize(
    "joint",
    [
        'spring spring="40"',
        "point_to_point",
        "point_to_line",
        'point_to_plane range="-0.1 0.1"',
        "line_to_line",
        "plane_to_plane",
    ],
)
def test_keeping_a_pose_keeps_a_body_on_any_joint(opened, write, joint):
    editor = opened(f"""<body name="post" trn="0 5 0" dynamical="false"><connector name="c" rot="50deg@1 2 0"/></body>
      <body name="bob" inertia="0.01"><connector name="c" trn="0.1 0.2 0.3"/></body>
      <{joint} name="j" sock="post/c" plug="bob/c"/>""")
    with InspectedSimulation() as sim:
        sim.load(write("run.xml", editor.scene.text))
        sim.set("bob.torque", (0.2, 0.3, 0.4))
        sim.advance(0.4)
        poses = {path: sim.world.motion(path).pose for path in sim.model.body}
        assert math.dist(poses["bob"].trn, editor.model.body["bob"].pose.trn) > 0.02
        transforms.keep_pose(editor, poses, {path: sim.world.axis(path).pos for path in sim.model.axis})
    kept = poses["bob"].inverse() @ editor.model.body["bob"].pose
    assert (*kept.trn, *kept.rot[1:]) == pytest.approx((0,) * 6, abs=1e-3)

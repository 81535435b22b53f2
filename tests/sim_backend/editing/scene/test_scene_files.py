import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from inspection import InspectedSimulation

from sim_backend import folders, formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import adding, bundle, files, joining, properties
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.formats.data.poses import PoseBook, poses_file, write_poses
from sim_backend.model.extent import bounds
from sim_backend.model.source import LinkworkError

WEDGE = "v 0 0 0\nv 100 0 0\nv 0 200 0\nv 0 0 300\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture
def with_mesh(opened, write):
    editor = opened('<robot source="lbr3" trn="1 0 0"/>', "work/scene.xml")
    adding.add_mesh(editor, write("cad/wedge.obj", WEDGE), 1e-3, "z", (0, 0, 0))
    return editor


def test_a_mesh_is_added_in_its_unit_upright_and_standing(with_mesh):
    model = with_mesh.model
    box = bounds([(model.body["wedge"], model.body["wedge"].pose)], model.meshes)
    assert box == pytest.approx(np.array([[-0.05, 0, -0.1], [0.05, 0.3, 0.1]]), abs=1e-6)


def test_save_as_keeps_relative_paths_right_and_leaves_the_old_file(with_mesh, tmp_path):
    old, before = with_mesh.scene.path, with_mesh.scene.path.read_bytes()
    files.save_as(with_mesh.documents, with_mesh.scene, tmp_path / "a" / "b" / "new.xml")
    text = (tmp_path / "a" / "b" / "new.xml").read_text()
    assert 'filename="../../cad/wedge.obj"' in text
    assert 'source="lbr3"' in text
    assert old.read_bytes() == before
    assert not with_mesh.documents.unsaved


def test_the_first_save_of_a_new_scene_keeps_its_undo_steps(opened, tmp_path):
    editor = opened()
    adding.add_primitive(editor, "box", (0, 0, 0))
    files.save_as(editor.documents, editor.scene, tmp_path / "elsewhere" / "mine.xml")
    editor.documents.undo()
    assert "<body" not in editor.documents.open(tmp_path / "elsewhere" / "mine.xml").text


def test_a_new_scene_places_the_robots_that_were_open_where_they_stood():
    with InspectedSimulation() as sim:
        sim.load("lbr3")
        sim.load("rhex")
        scene = formats.read(files.new_scene(Documents(), sim.model)).model
        for body in sim.model.bodies:
            assert scene.body[body.path].pose.trn == pytest.approx(body.pose.trn, abs=1e-6)


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_a_bundle_opens_with_no_file_from_outside_it(with_mesh, tmp_path, name):
    for robot in ("lbr3_wave", "iiwa", "crane"):
        adding.add_robot(with_mesh, robot, (2, 0, 0))
    bundle.export_bundle(with_mesh.documents, with_mesh.scene.path, tmp_path / name)
    away = tmp_path / "another machine"
    if name == "out":
        shutil.move(tmp_path / name, away / "out")
    else:
        with zipfile.ZipFile(tmp_path / name) as packed:
            packed.extractall(away)
    shutil.rmtree(tmp_path / "cad")
    model = formats.read(away / "out" / "out.xml").model
    assert all(Path(file).is_relative_to(away) for file in model.files)
    assert [(it.path, it.mass) for it in model.bodies] == [(it.path, it.mass) for it in with_mesh.model.bodies]
    assert [it.path for it in model.controllers] == [it.path for it in with_mesh.model.controllers]
    assert list(away.rglob("sine.py"))


def test_a_bundle_never_replaces_a_folder(with_mesh, tmp_path):
    with pytest.raises(LinkworkError, match="already"):
        bundle.export_bundle(with_mesh.documents, with_mesh.scene.path, tmp_path / "cad")


def test_a_selection_becomes_a_robot_of_the_library_that_can_be_driven(with_mesh, tmp_path):
    editor = with_mesh
    adding.add_primitive(editor, "box", (-1, 0, 0))
    joining.fix(editor, "box", {})
    tip, top = SurfacePoint("wedge", (0, 0, 0), (0, -1, 0)), SurfacePoint("box", (-1, 0.2, 0), (0, 1, 0))
    hinge = joining.join(editor, "hinge", tip, top, (0, 1, 0), {})
    properties.set_value(editor, [hinge], "damper", ["5"])
    bundle.save_as_robot(editor.outline, ["wedge"], "turret")
    shutil.rmtree(tmp_path / "cad")
    assert "turret" in [entry.name for entry in formats.library()]
    with InspectedSimulation() as sim:
        sim.load("turret")
        assert sim.get("turret/box.trn") == pytest.approx((0, 0.1, 0))
        sim.set(f"{hinge}.targetvel", 1)
        sim.advance(1)
        assert sim.get(f"{hinge}.vel") == pytest.approx(1, rel=0.02)


def test_a_robots_own_parts_are_refused_and_nothing_is_left(with_mesh):
    with pytest.raises(LinkworkError, match="belongs to a robot"):
        bundle.save_as_robot(with_mesh.outline, ["lbr3"], "again")
    assert not list(folders.user_robots().glob("*"))


def test_a_new_scene_keeps_the_pose_and_the_fixed_base_that_the_user_gave():
    with InspectedSimulation() as sim:
        sim.load("lbr3")
        sim.load("rover")
        sim.free_base("rover", False)
        scene = formats.read(files.new_scene(Documents(), sim.model, {"lbr3/Joint1": 0.7})).model
    assert scene.axis["lbr3/Joint1"].pos == pytest.approx(0.7)
    assert not scene.body[scene.robot["rover"].root].dynamical


def test_a_zip_is_unpacked_once_and_never_over_the_users_changes(with_mesh, tmp_path):
    bundle.export_bundle(with_mesh.documents, with_mesh.scene.path, tmp_path / "lesson.zip")
    first = bundle.unpack_bundle(tmp_path / "lesson.zip")
    assert first == folders.home() / "scenes" / "lesson" / "lesson.xml"
    assert bundle.unpack_bundle(tmp_path / "lesson.zip") == first
    first.write_text("<scene/>")
    second = bundle.unpack_bundle(tmp_path / "lesson.zip")
    assert "wedge" in formats.read(second).model.body
    assert first.read_text() == "<scene/>"


@pytest.mark.parametrize(("member", "cause"), [(None, "not a zip file"), ("notes.md", "holds no robot")])
def test_a_zip_that_is_no_bundle_is_refused_and_leaves_nothing(write, member, cause):
    file = write("other.zip", "text")
    if member:
        with zipfile.ZipFile(file, "w") as packed:
            packed.writestr(member, "text")
    with pytest.raises(LinkworkError, match=f"other.zip.*{cause}"):
        bundle.unpack_bundle(file)
    assert not list(folders.home().glob("scenes/*"))


def test_a_bundle_takes_meshes_named_through_a_variable_and_the_poses_of_an_installed_robot(opened, tmp_path):
    editor = opened('<robot source="rhex_gait"/><robot source="iiwa" trn="2 0 0"/>')
    poses = poses_file(formats.locate("iiwa"))
    assert poses.is_relative_to(folders.home())
    write_poses(poses, PoseBook(1))
    bundle.export_bundle(editor.documents, editor.scene.path, tmp_path / "out")
    copied = poses_file(Path(formats.read(tmp_path / "out" / "out.xml").model.robot["iiwa"].file))
    assert copied.is_relative_to(tmp_path / "out")
    assert copied.read_bytes() == poses.read_bytes()
    assert list((tmp_path / "out").rglob("chassis.ply"))


def test_save_as_leaves_a_variable_that_names_a_bundled_folder(opened, tmp_path):
    editor = opened('<var name="in" value="bundled:rhex/meshes"/><mesh name="leg" filename="$in/leg.stl"/>')
    files.save_as(editor.documents, editor.scene, tmp_path / "deeper" / "new.xml")
    assert 'filename="$in/leg.stl"' in (tmp_path / "deeper" / "new.xml").read_text()

"""A bundle holds what its scene needs and nothing else, and no copy of a scene replaces a file that it reads."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from inspection import InspectedSimulation

from sim_backend import folders, formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import bundle, copying, files
from sim_backend.model.contact import ContactTable
from sim_backend.model.source import LinkworkError

SCENES = sorted(it.stem for it in folders.BUNDLED_SCENES.glob("*.xml"))
WEDGE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nusemtl red\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
MESH = '<mesh name="m" filename="wedge.obj"/><body name="a"><connector name="c"/></body>'
MESH += '<attach connector="a/c" shape="m"/>'


def exported(scene, target):
    bundle.export_bundle(Documents(), Path(scene), target)
    with zipfile.ZipFile(target) as packed:
        return {name: packed.read(name) for name in packed.namelist() if not name.endswith("/")}


def state_after(source, seconds, *commands):
    with InspectedSimulation() as sim:
        sim.load(source)
        for line in commands:
            sim.command(line)
        sim.advance(seconds)
        values = [sim.get(f"{path}.trn") for path in sim.model.body] + [
            sim.get(f"{it}.points") for it in sim.model.cable
        ]
        return np.concatenate([np.ravel(it) for it in values]).tolist(), [it.message for it in sim.problems]


@pytest.mark.parametrize("name", SCENES)
def test_a_bundled_scene_runs_from_a_zip_with_a_clashing_name_exactly_as_the_original(name, tmp_path):
    original = formats.locate(name)
    robots = formats.read(original).model.robots
    clash = f"{Path(robots[0].file).stem}_conf" if robots else "package"
    exported(original, tmp_path / f"{clash}.zip")
    assert state_after(tmp_path / f"{clash}.zip", 0.25) == state_after(name, 0.25)


@pytest.mark.parametrize("name", ["dress_pack", "rope_table"])
def test_a_bundle_holds_the_table_that_its_scene_plays(name, tmp_path):
    packed = exported(formats.locate(name), tmp_path / "out.zip")
    assert packed[f"out/{name}.csv"] == (folders.BUNDLED_SCENES / f"{name}.csv").read_bytes()


@pytest.mark.parametrize("name", ["cell.zip", "CELL.zip", "package.zip", "lab_conf.zip", "cell", "lab_conf"])
def test_a_bundle_opens_whole_whatever_it_is_called(opened, write, tmp_path, name):
    write("work/cell.xml", "<namespace>" + "".join(f'<body name="b{i}" mass="1"/>' for i in range(8)) + "</namespace>")
    editor = opened('<import filename="cell.xml"/><body name="own" mass="1"/>', "work/lab.xml")
    bundle.export_bundle(editor.documents, editor.scene.path, tmp_path / name)
    with InspectedSimulation() as sim:
        sim.load(tmp_path / name)
        assert len(sim.model.bodies) == 9


@pytest.mark.parametrize("name", ["package", "lab_conf"])
def test_a_bundle_without_a_manifest_opens_as_the_scene_that_is_named_like_it(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as packed:
        packed.writestr(f"{name}/{name}.xml", '<scene format="1"><import filename="cell.xml"/></scene>')
        packed.writestr(f"{name}/cell.xml", '<namespace><body name="a" mass="1"/></namespace>')
    assert formats.read(formats.locate(bundle.unpack_bundle(tmp_path / "old.zip"))).kind == "scene"


def test_a_zip_does_not_start_in_the_saved_state_of_another(tmp_path):
    state = '{"format": 1, "root": {"trn": [0, 5, 0], "rot": [1, 0, 0, 0]}, "joints": {}}'
    for name, extras in (("first", {"block/block_asm.dat": state}), ("second", {})):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as packed:
            for member, text in {
                "block/block.xml": '<namespace><body name="a" mass="1"/></namespace>',
                **extras,
            }.items():
                packed.writestr(member, text)
    models = [formats.read(bundle.unpack_bundle(tmp_path / name)).model for name in ("first.zip", "second.zip")]
    assert [model.bodies[0].pose.trn[1] for model in models] == [5, 0]


@pytest.mark.parametrize("library", ["../private/notes.txt", "wedge.mtl"])
def test_a_file_that_a_mesh_passes_off_as_its_material_or_texture_is_not_bundled(opened, write, tmp_path, library):
    write("private/notes.txt", "my secret")
    write("work/wedge.mtl", "newmtl red\nmap_Kd ../private/notes.txt\n")
    write("work/wedge.obj", f"mtllib {library}\n{WEDGE}")
    packed = exported(opened(MESH, "work/lab.xml").scene.path, tmp_path / "out.zip")
    assert "out/wedge.obj" in packed
    assert b"my secret" not in packed.values()


def test_a_material_from_outside_the_folder_is_listed_and_still_colours_its_mesh(opened, write, tmp_path):
    library = write("shared/paints.mtl", "newmtl red\nKd 1 0 0\n")
    write("work/wedge.obj", f"mtllib ../shared/paints.mtl\n{WEDGE}")
    editor = opened(f'{MESH}<robot source="lbr3"/><robot source="iiwa"/>', "work/lab.xml")
    assert bundle.outside_files(editor.documents, editor.scene.path) == [library]
    bundle.export_bundle(editor.documents, editor.scene.path, tmp_path / "out")
    copy = formats.read(tmp_path / "out" / "out.xml").model
    assert [it.appearance for it in copy.body["a"].shapes] == [it.appearance for it in editor.model.body["a"].shapes]
    assert list((tmp_path / "out").rglob("paints.mtl"))


def test_two_urdfs_that_share_a_mesh_both_keep_it(opened, write, tmp_path):
    write("ros/meshes/wedge.obj", WEDGE)
    visual = '<visual><geometry><mesh filename="../meshes/wedge.obj"/></geometry></visual>'
    for name in "ab":
        write(f"ros/urdf/{name}.urdf", f'<robot name="{name}"><link name="base">{visual}</link></robot>')
    editor = opened('<robot source="ros/urdf/a.urdf"/><robot source="ros/urdf/b.urdf"/>')
    bundle.export_bundle(editor.documents, editor.scene.path, tmp_path / "out")
    assert [it.report.missing_meshes for it in formats.read(tmp_path / "out" / "out.xml").model.robots] == [(), ()]


def test_a_read_only_zip_is_not_replaced(opened, write):
    (target := write("out.zip", "earlier")).chmod(0o444)
    with pytest.raises(LinkworkError, match="read-only"):
        exported(opened().scene.path, target)
    assert target.read_text() == "earlier"


@pytest.mark.parametrize("name", ["cell.xml", "hard.xml"])
def test_save_as_does_not_replace_an_import(opened, write, tmp_path, name):
    text = '<namespace><body name="a" mass="1"/></namespace>'
    (tmp_path / "hard.xml").hardlink_to(write("cell.xml", text))
    editor = opened('<import filename="cell.xml"/>')
    with pytest.raises(LinkworkError, match=r"would overwrite \"cell\.xml\""):
        files.save_as(editor.documents, editor.scene, tmp_path / name)
    assert (tmp_path / name).read_text() == text


def test_save_as_in_another_folder_keeps_the_scenes_plug_in_and_program(tmp_path):
    for name in ("rope_table", "dress_pack"):
        documents, original = Documents(), formats.locate(name)
        files.save_as(documents, documents.open(original), tmp_path / f"my_{name}.xml")
        with InspectedSimulation() as sim:
            sim.load(tmp_path / f"my_{name}.xml")
            assert sim.problems == []


def test_a_selection_that_is_saved_as_a_robot_keeps_its_contact_groups(opened):
    bodies = "".join(f'<body name="{it}" mass="1"><connector name="c"/></body>' for it in "abcdx")
    hinges = "".join(f'<hinge name="{a}{b}" sock="{a}/c" plug="{b}/c"/>' for a, b in ("ab", "bc", "cd"))
    groups = '<contact_group enable="false" all_bodies="true"/>'
    groups += '<contact_group><link path="a"/><link path="d"/><link path="x"/></contact_group>'
    file = bundle.save_as_robot(opened(bodies + hinges + groups).outline, ["a"], "chain")
    contact = ContactTable(formats.read(file).model)
    assert [contact.collide(f"chain/{a}", f"chain/{b}") for a, b in ("ac", "bd", "ad")] == [False, False, True]


@pytest.mark.parametrize("way", ["repeat", "paste"])
def test_copies_of_bodies_keep_the_contact_group_among_them(opened, way):
    group = '<contact_group enable="false"><link path="a"/><link path="b"/></contact_group>'
    editor = opened(f'<body name="a"/><body name="b"/>{group}')
    if way == "repeat":
        first, second = copying.repeat(editor, ["a", "b"], copying.along_line((1, 0, 0), 1))
    else:
        first, second = copying.paste(editor, copying.copy(editor.outline, ["a", "b"]))
    contact = ContactTable(editor.model)
    assert (contact.collide(first, second), contact.collide("a", second)) == (False, True)

import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from sim_backend import folders, progress
from sim_backend.formats import limits
from sim_backend.formats.meshes import store
from sim_backend.formats.meshes.solids import convex_hull
from sim_backend.formats.meshes.store import load_mesh
from sim_backend.model.source import LinkworkError

ELL = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
"""Concave, of area 3. A fan from its first corner covers 4."""


def area(mesh):
    return trimesh.Trimesh(mesh.vertices, mesh.faces).area


def collada(asset="", node="", diffuse="<color>1 0.5 0 1</color>", doctype="", nodes=None):
    corners = " ".join(f"{x} {y} 0" for x, y in ELL)
    bound = '<instance_material symbol="s" target="#m"/>'
    bound = f"<bind_material><technique_common>{bound}</technique_common></bind_material>"
    return f"""{doctype}<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
    <asset>{asset}</asset><library_images><image id="i"><init_from>skin%201.png</init_from></image></library_images>
    <library_effects><effect id="e"><profile_COMMON>
      <newparam sid="u"><surface type="2D"><init_from>i</init_from></surface></newparam>
      <newparam sid="t"><sampler2D><source>u</source></sampler2D></newparam>
      <technique sid="c"><lambert><diffuse>{diffuse}</diffuse></lambert></technique></profile_COMMON></effect>
    </library_effects><library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
    <library_geometries><geometry id="g"><mesh><source id="p"><float_array id="a" count="18">{corners}</float_array>
      <technique_common><accessor source="#a" count="6" stride="3"><param name="X" type="float"/>
      <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
      <vertices id="v"><input semantic="POSITION" source="#p"/></vertices><polylist count="1" material="s">
      <input semantic="VERTEX" source="#v" offset="0"/><vcount>6</vcount><p>0 1 2 3 4 5</p></polylist>
    </mesh></geometry></library_geometries>
    <library_nodes><node id="n0">{node}<instance_geometry url="#g">{bound}</instance_geometry></node>{nodes or ""}
    </library_nodes><library_visual_scenes><visual_scene id="w"><node id="top"><translate>0 0 10</translate>
      <instance_node url="#n{40 if nodes else 0}"/></node></visual_scene></library_visual_scenes>
    <scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


@pytest.fixture
def drawn(model):
    """Return the appearances and the model of a mesh file that is attached with no material."""

    def drawn(name):
        found = model(
            f'<mesh filename="{name}"/><body><connector/></body><attach connector="body/connector" shape="mesh"/>'
        )
        return [shape.appearance for shape in found.bodies[0].shapes if shape.visual], found

    return drawn


def test_a_concave_polygon_keeps_its_outline(write):
    text = "".join(f"v {x} 0 {y}\n" for x, y in ELL) + "f 1 2 3 4 5 6\n"
    assert area(load_mesh(write("m.obj", text)).mesh) == pytest.approx(3)


@pytest.mark.parametrize("up", ["Y_UP", "Z_UP"])
def test_collada_takes_its_unit_and_its_nodes_and_is_not_turned_by_its_up_axis(write, up):
    text = collada(
        f'<unit name="cm" meter="0.01"/><up_axis>{up}</up_axis>', "<rotate>0 0 1 90</rotate><scale>3 1 1</scale>"
    )
    mesh = load_mesh(write("m.dae", text)).mesh
    np.testing.assert_allclose(
        [mesh.vertices.min(0), mesh.vertices.max(0)], [(-0.02, 0, 0.1), (0, 0.06, 0.1)], atol=1e-7
    )
    assert area(mesh) == pytest.approx(9e-4)


def test_a_mirrored_collada_node_keeps_its_front(write):
    mesh = load_mesh(write("m.dae", collada(node="<scale>-1 1 1</scale>"))).mesh
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).face_normals[:, 2].min() == pytest.approx(1)


def test_collada_gives_its_colour_or_its_texture(drawn, write, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "skin 1.png")
    write("plain.dae", collada())
    write("skin.dae", collada(diffuse='<texture texture="t" texcoord="uv"/>'))
    assert [mesh_material.diffuse for mesh_material in drawn("plain.dae")[0]] == [(1, 0.5, 0)]
    (mesh_material,), found = drawn("skin.dae")
    assert found.images[mesh_material.texture] == (tmp_path / "skin 1.png").read_bytes()


def test_collada_with_an_entity_or_endless_nodes_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "ELEMENTS", 2000)
    doctype = f'<!DOCTYPE COLLADA [<!ENTITY e SYSTEM "{write("other.txt", "0").as_uri()}">]>'
    with pytest.raises(LinkworkError, match="entities are refused"):
        load_mesh(write("m.dae", collada("&e;", doctype=doctype)))
    nodes = "".join(f'<node id="n{i + 1}">' + f'<instance_node url="#n{i}"/>' * 2 + "</node>" for i in range(40))
    with pytest.raises(LinkworkError, match="limit of 2,000"):
        load_mesh(write("m.dae", collada(nodes=nodes)))


def test_obj_materials_and_textures_are_read_afresh_each_time(drawn, write, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "my skin.png")
    text = (
        "mtllib my parts.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\no a\nusemtl a\nf -3/-3 -2/-2 -1/-1\n"
    )
    write("m.obj", text + "v 0 0 1\no b\nusemtl b\nf 1 -1 2\n")
    for red in (0.25, 0.75):
        write("my parts.mtl", f"newmtl a\n map_Kd -s 1 1 1 C:\\art\\My Skin.png\nnewmtl b\n\tKd {red} 0 1\nd 0.5\n")
        (skin, plain), found = drawn("m.obj")
        assert (skin.texture in found.images, plain.diffuse, plain.alpha) == (True, (red, 0, 1), 0.5)


def test_ply_gltf_and_3ds_give_their_colours(drawn, tmp_path):
    box = trimesh.creation.box()
    box.visual.face_colors = [(255, 0, 0, 255)] * 6 + [(0, 0, 255, 255)] * 6
    box.export(tmp_path / "m.ply")
    assert {mesh_material.diffuse for mesh_material in drawn("m.ply")[0]} == {(1, 0, 0), (0, 0, 1)}

    material = trimesh.visual.material.PBRMaterial(
        baseColorFactor=(0, 255, 0, 255), baseColorTexture=Image.new("RGB", (2, 2))
    )
    box.visual = trimesh.visual.TextureVisuals(uv=box.vertices[:, :2], material=material)
    scene = trimesh.Scene()
    scene.add_geometry(box, transform=trimesh.transformations.translation_matrix((0, 5, 0)))
    scene.export(tmp_path / "m.glb")
    (mesh_material,), found = drawn("m.glb")
    assert (mesh_material.diffuse, mesh_material.texture in found.images) == ((0, 1, 0), True)
    assert load_mesh(tmp_path / "m.glb").mass[0].center == pytest.approx((0, 5, 0))

    def chunk(kind, *data):
        return struct.pack("<HI", kind, len(b"".join(data)) + 6) + b"".join(data)

    paint = chunk(0xAFFF, chunk(0xA000, b"p\0"), chunk(0xA020, chunk(0x11, b"\xff\xff\0")))
    faces = chunk(0x4120, struct.pack("<5H", 1, 0, 1, 2, 0), chunk(0x4130, b"p\0", struct.pack("<2H", 1, 0)))
    part = chunk(0x4000, b"o\0", chunk(0x4100, chunk(0x4110, struct.pack("<H9f", 3, *np.eye(3).ravel())), faces))
    (tmp_path / "m.3ds").write_bytes(chunk(0x4D4D, chunk(0x3D3D, paint, part)))
    assert [mesh_material.diffuse for mesh_material in drawn("m.3ds")[0]] == [(1, 1, 0)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_text_ply_file_reads_whatever_its_line_ends_and_comments(tmp_path, line_end):
    text = trimesh.creation.box().export(file_type="ply", encoding="ascii").decode().replace("comment", "comment pièce")
    (tmp_path / "m.ply").write_bytes(text.replace("\n", line_end).encode("latin-1"))
    assert area(load_mesh(tmp_path / "m.ply").mesh) == pytest.approx(6)


@pytest.mark.parametrize("damage", ["none", "empty", "cut", "flipped"])
def test_a_converted_mesh_comes_from_the_disk_unless_that_is_damaged(write, monkeypatch, damage):
    def load_anew():
        store._recent.clear()
        solid = load_mesh(file)
        return solid.key, solid.hull.key

    file, parsed, parse = write("m.dae", collada()), [], store.parse_mesh
    monkeypatch.setattr(store, "parse_mesh", lambda *arguments: parsed.append(1) or parse(*arguments))
    first = load_anew()
    for entry in (folders.cache() / "meshes").iterdir():
        data = entry.read_bytes()
        flipped = data[:250] + bytes([data[250] ^ 1]) + data[251:]
        entry.write_bytes({"none": data, "empty": b"", "cut": data[:-9], "flipped": flipped}[damage])
    assert load_anew() == load_anew() == first
    assert len(parsed) == (1 if damage == "none" else 2)


def test_a_cache_that_cannot_be_written_costs_nothing(write, home):
    (home / "cache").write_text("a file where the folder should be")
    assert area(load_mesh(write("m.dae", collada(node="<scale>5 1 1</scale>"))).mesh) == pytest.approx(15)


def test_reading_a_mesh_tells_its_progress(write):
    told = []
    with progress.listening(lambda _, done: told.append(done)), progress.stretch(1, 2):
        load_mesh(write("m.dae", collada(node="<scale>7 1 1</scale>")))
    assert 0.5 == told[0] < told[1] < told[-1] < 1


def test_the_hull_of_a_very_fine_ball_is_small_and_true():
    hull = convex_hull(np.array(trimesh.creation.icosphere(6).vertices)).mesh
    assert len(hull.vertices) < 4096
    assert trimesh.Trimesh(hull.vertices, hull.faces).volume == pytest.approx(4 / 3 * np.pi, rel=0.005)

"""Each mesh reader gives all of a file's geometry, or warns of what it left out, or refuses the file."""

import base64
import json
import struct
from pathlib import Path

import DracoPy
import numpy as np
import pytest
import trimesh
from PIL import Image

from sim_backend.formats import read
from sim_backend.formats.meshes.store import load_mesh
from sim_backend.model.source import LinkworkError

CASES = Path(__file__).parents[2] / "data" / "meshes"
CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], dtype="<f4")
FACES = np.array([(0, 2, 1), (0, 1, 3), (1, 2, 3), (0, 3, 2)], dtype="<u2")
"""With `CORNERS`, a tetrahedron of volume 1."""
OBJ = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
ELL = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)]
"""Concave, of area 3. A fan from its first corner covers 4."""


def area(file):
    return trimesh.Trimesh(file.mesh.vertices, file.mesh.faces).area


def extent(file):
    return np.array([file.mesh.vertices.min(axis=0), file.mesh.vertices.max(axis=0)])


def collided(reading):
    (shape,) = (it for it in reading.model.bodies[0].shapes if it.collision)
    return reading.model.meshes[shape.geometry.mesh]


@pytest.fixture
def load(tmp_path):
    def load(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_mesh(tmp_path / name)

    return load


@pytest.fixture
def drawn(write):
    """Read a URDF whose one link is drawn as the named mesh."""
    link = '<link name="l"><visual><geometry><mesh filename="{}" scale="{}"/></geometry></visual></link>'
    return lambda name, scale="1 1 1": read(write("r.urdf", f'<robot name="r">{link.format(name, scale)}</robot>'))


@pytest.mark.parametrize(
    ("name", "words"),
    [("control", ""), ("skinned", ""), ("missing_material", 'material "gone"'), ("missing_image", "its image")],
)
def test_a_fault_in_a_collada_material_or_a_skin_costs_no_triangles(name, words):
    reading = read(CASES / f"{name}.urdf")
    assert (len(collided(reading).faces), collided(reading).vertices[:, 0].max()) == (8, pytest.approx(1.1))
    assert bool(reading.problems) == bool(words)
    assert all(it.severity == "warning" and words in it.message for it in reading.problems)


def test_a_collada_unit_may_have_a_decimal_comma():
    assert collided(read(CASES / "unit_comma.urdf")).vertices.max() == pytest.approx(0.0011)


def test_a_face_of_two_corners_is_left_out_with_a_warning():
    reading = read(CASES / "two_corner_face.urdf")
    assert len(collided(reading).faces) == 4
    assert "fewer than three corners" in reading.problems[0].message


def test_draco_is_decoded():
    mesh = collided(read(CASES / "draco.urdf"))
    assert len(mesh.faces) == 320
    np.testing.assert_allclose(np.linalg.norm(mesh.vertices, axis=1), 0.1, rtol=1e-3)


def control(old, new):
    text = (CASES / "control.dae").read_text()
    assert old in text
    return text.replace(old, new, 1)


def collada(points, kind, inside):
    return f"""<COLLADA><library_geometries><geometry id="g"><mesh><source id="s">
        <float_array>{" ".join(map(str, np.ravel(points)))}</float_array></source>
        <vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
        <{kind}><input semantic="VERTEX" source="#v" offset="0"/>{inside}</{kind}>
        </mesh></geometry></library_geometries></COLLADA>"""


@pytest.mark.parametrize(
    ("kind", "inside", "expected"),
    [
        ("tristrips", "<p>0 1 3 2</p><p>4 5 7 6</p>", 10),
        ("trifans", "<p>0 1 2 3</p>", 9),
        ("polygons", "<p>0 1 2 3</p><p>4 5 6</p>", 9.5),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>", 8),
        ("polylist", "<vcount>4 2 3</vcount><p>0 1 2 3 0 1 4 5 6</p>", 9.5),
    ],
)
def test_every_kind_of_collada_surface_is_read(load, kind, inside, expected):
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    points = [*3 * square, *square + np.array((1, 1, 0))]
    assert area(load("m.dae", collada(points, kind, inside))) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('url="#g2"', 'url="#gone"', "does not hold"),
        ('<node id="n2">', '<node id="n2"><instance_node url="#gone"/>', "does not hold"),
        ('<triangles count="4"', '<triangles count="5"', "holds only 4"),
        ("</mesh>", "<lines><p>0 1</p></lines></mesh>", "no surface"),
        ('<geometry id="g2">', '<geometry id="g2"><asset><unit meter="0.01"/></asset>', "unit of their own"),
    ],
)
def test_what_collada_lacks_is_named(load, old, new, words):
    (warning,) = load("m.dae", control(old, new)).warnings
    assert words in warning


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('meter="1"', 'meter="one"', "not a positive number"),
        ('meter="1"', 'meter="0"', "not a positive number"),
        ('url="#g2"', 'url="other.dae#g2"', "another file"),
        ('<node id="n2">', '<node id="n2"><skew>45 0 1 0 1 0 0</skew>', "skew"),
        ("1 2 3</p>", "1 2</p>", "whole polygons"),
    ],
)
def test_collada_that_would_be_misshapen_is_refused(load, old, new, words):
    with pytest.raises(LinkworkError, match=words):
        load("m.dae", control(old, new))


def test_collada_numbers_may_all_have_decimal_commas(load):
    assert extent(load("m.dae", control("1.1 0.0 0.0", "1,5 0,0 0,0")))[1, 0] == 1.5


def test_a_collada_skin_stands_in_its_bind_pose_and_says_if_its_joints_do_not(load):
    text = (CASES / "skinned.dae").read_text().replace("<bind_shape_matrix>1 0 0 0", "<bind_shape_matrix>1 0 0 2")
    assert extent(load("m.dae", text))[1, 0] == pytest.approx(3.1)
    posed = load("m.dae", text.replace('type="JOINT"/>', 'type="JOINT"><translate>0 0 1</translate></node>'))
    assert "moves its vertices" in posed.warnings[0]


class Gltf(dict):
    """A glTF file of the tetrahedron, to be changed."""

    def __init__(self):
        super().__init__(asset={"version": "2.0"}, accessors=[], bufferViews=[], buffers=[])
        self.primitive = {"attributes": {"POSITION": self.array(CORNERS)}, "indices": self.array(FACES.reshape(-1, 1))}
        self.node = {"mesh": 0}
        self.update(meshes=[{"primitives": [self.primitive]}], nodes=[self.node], scenes=[{"nodes": [0]}])

    def view(self, data):
        self["buffers"].append({"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()})
        self["bufferViews"].append({"buffer": len(self["buffers"]) - 1, "byteLength": len(data)})
        return len(self["bufferViews"]) - 1

    def array(self, values, kind=None, **more):
        values = np.asarray(values, kind)
        component = {"u1": 5121, "i2": 5122, "u2": 5123, "f4": 5126}[values.dtype.str[1:]]
        shape = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        view = self.view(values.tobytes())
        self["accessors"].append(
            {"bufferView": view, "componentType": component, "count": len(values), "type": shape} | more
        )
        return len(self["accessors"]) - 1


def strip(file):
    file.primitive.update(mode=5, indices=file.array([[0], [2], [1], [3], [0], [2]], "<u2"))


def fan(file):
    blades = {"mode": 6, "indices": file.array([[0], [2], [1], [3], [2]], "<u2")}
    file["meshes"][0]["primitives"].append(file.primitive | blades)
    file.primitive["indices"] = file.array([[1], [2], [3]], "<u2")


def sparse(file):
    indices = {"bufferView": file.view(b"\3"), "componentType": 5121}
    values = {"bufferView": file.view(struct.pack("<3f", 0, 0, 6))}
    file["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": values}


def quantized(file):
    file["extensionsRequired"] = ["KHR_mesh_quantization"]
    file.primitive["attributes"]["POSITION"] = file.array((CORNERS > 0) * 32767, "<i2", normalized=True)
    file.node["scale"] = [1, 2, 3]


def interleaved(file):
    view = file.view(np.pad(CORNERS, ((0, 0), (2, 0)), constant_values=9).tobytes())
    file["bufferViews"][view]["byteStride"] = 20
    file["accessors"][0].update(bufferView=view, byteOffset=8)


def morphed(file):
    file.primitive["targets"] = [{"POSITION": file.array(CORNERS * (0, 0, 2), "<f4")}]
    file["meshes"][0]["weights"] = [0.5]


def skinned(file):
    file["nodes"].append({"scale": [1, 1, 4]})
    file["skins"] = [{"joints": [1], "inverseBindMatrices": file.array([np.diag([1, 1, 0.5, 1]).ravel()], "<f4")}]
    file.primitive["attributes"]["JOINTS_0"] = file.array(np.zeros((4, 4)), "u1")
    file.primitive["attributes"]["WEIGHTS_0"] = file.array([(1, 0, 0, 0)] * 4, "<f4")
    file.node.update(skin=0, translation=[9, 9, 9])


def instanced(file):
    places = {"TRANSLATION": file.array([(0, 0, 0), (0, 0, 5)], "<f4")}
    file.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": places}}


def compressed(file):
    packed = DracoPy.encode(CORNERS, FACES.astype(np.uint32), quantization_bits=20)
    file.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {"bufferView": file.view(packed), "attributes": {"POSITION": 0}}
    }
    for accessor in file["accessors"]:
        del accessor["bufferView"]


@pytest.mark.parametrize(
    ("change", "volume", "height"),
    [
        (strip, 1, 3),
        (fan, 1, 3),
        (sparse, 2, 6),
        (quantized, 1, 3),
        (interleaved, 1, 3),
        (morphed, 2, 6),
        (skinned, 2, 6),
        (instanced, 2, 8),
        (compressed, 1, 3),
    ],
)
def test_every_way_in_which_gltf_stores_triangles_is_read(load, change, volume, height):
    change(file := Gltf())
    found = load("m.gltf", json.dumps(file))
    assert (found.mass[0].mass, len(found.mesh.faces) % 4) == (pytest.approx(volume, rel=1e-4), 0)
    np.testing.assert_allclose(extent(found), [(0, 0, 0), (1, 2, height)], atol=1e-4)


def test_gltf_nodes_and_texture_coordinates_agree_with_trimesh(tmp_path):
    random, scene = np.random.default_rng(1), trimesh.Scene()
    for index in range(4):
        box = trimesh.creation.box(random.uniform(1, 2, 3))
        box.visual = trimesh.visual.TextureVisuals(uv=random.random((8, 2)), image=Image.new("RGB", (2, 2)))
        place = trimesh.transformations.compose_matrix(None, None, *random.uniform(-2, 2, (2, 3)))
        scene.add_geometry(box, f"n{index}", parent_node_name=f"n{index - 1}" if index else None, transform=place)
    scene.export(tmp_path / "m.glb")
    mesh = load_mesh(tmp_path / "m.glb").mesh
    expected = np.concatenate([np.c_[it.vertices, it.visual.uv] for it in scene.dump()])
    found = np.c_[mesh.vertices, mesh.uv]
    np.testing.assert_allclose(found[found[:, 0].argsort()], expected[expected[:, 0].argsort()], atol=1e-5)


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "KHR_texture_basisu", "VENDOR_unheard_of"])
def test_a_gltf_extension_that_is_lacking_is_an_error_only_if_it_is_required(load, extension):
    assert load("m.gltf", json.dumps(Gltf() | {"extensionsUsed": [extension]})).warnings == []
    with pytest.raises(LinkworkError, match=f"requires the glTF extension {extension}"):
        load("m.gltf", json.dumps(Gltf() | {"extensionsRequired": [extension]}))


def test_gltf_without_its_positions_is_not_flattened_to_a_point(load):
    del (file := Gltf())["accessors"][0]["bufferView"]
    with pytest.raises(LinkworkError, match="stores no positions"):
        load("m.gltf", json.dumps(file))


def test_gltf_lines_and_other_scenes_are_named(load):
    file = Gltf()
    file["meshes"].append({"primitives": [dict(file.primitive)]})
    file["meshes"][0]["primitives"].append(file.primitive | {"mode": 1})
    file["nodes"].append({"mesh": 1})
    elsewhere, lines = load("m.gltf", json.dumps(file)).warnings
    assert "outside its default scene" in elsewhere
    assert "no surface" in lines


def test_the_up_axis_of_gltf_is_an_assumption_until_the_conf_file_states_it(drawn, write, tmp_path):
    def size(reading):
        (mesh,) = reading.model.meshes.values()
        return [*mesh.vertices.max(axis=0), mesh.vertices[:, 2].min()]

    (tmp_path / "post.glb").write_bytes((CASES / "post_y_up.glb").read_bytes())
    (assumed,) = (reading := drawn("post.glb", "1 1 2")).model.robots[0].report.assumed
    assert "taken to be Z-up already, and are not turned: post.glb" in assumed.message
    assert size(reading) == pytest.approx([0.05, 1, 0.1, -0.1])
    for up, expected in (("z", [0.05, 1, 0.1, -0.1]), ("y", [0.05, 0.05, 2, 0])):
        write("r_conf.xml", f'<conf><gltf up="{up}"/></conf>')
        assert (reading := drawn("post.glb", "1 1 2")).problems == ()
        assert size(reading) == pytest.approx(expected)


def ply(points, polygons, encoding="ascii", stated=None, element="face"):
    head = f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\n"
    head += "".join(f"property float {axis}\n" for axis in "xyz")
    head += f"element {element} {stated or len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n"
    if encoding == "ascii":
        rows = [*points, *([len(it), *it] for it in polygons)]
        return (head + "".join(" ".join(map(str, row)) + "\n" for row in rows)).encode()
    order = "<" if "little" in encoding else ">"
    faces = b"".join(struct.pack(f"{order}B{len(it)}i", len(it), *it) for it in polygons)
    return head.encode() + np.array(points, f"{order}f4").tobytes() + faces


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
class TestPly:
    @pytest.mark.parametrize(("stated", "words"), [(5, 'face 5", but it holds only 4'), (3, "more than its header")])
    def test_faces_that_differ_in_number_from_the_header_are_an_error(self, load, encoding, stated, words):
        with pytest.raises(LinkworkError, match=words):
            load("m.ply", ply(CORNERS, FACES, encoding, stated))

    def test_a_file_that_is_cut_anywhere_is_an_error(self, load, encoding):
        data = ply(CORNERS, FACES, encoding)
        assert load("m.ply", data).mass[0].mass == pytest.approx(1)
        for end in range(len(data) - 1):
            with pytest.raises(LinkworkError):
                load("m.ply", data[:end])

    def test_polygons_of_any_size_keep_their_outlines(self, load, encoding):
        points = [*ELL, (5, 0, 0), (6, 0, 0), (5, 1, 0)]
        assert area(load("m.ply", ply(points, [range(6), (6, 7, 8)], encoding))) == pytest.approx(3.5)

    def test_strips_are_read(self, load, encoding):
        data = ply(CORNERS, [(0, 2, 1, 3, -1, 1, 3, 0, 2)], encoding, element="tristrips")
        assert load("m.ply", data).mass[0].mass == pytest.approx(1)


@pytest.mark.parametrize("stated", [0, 7])
def test_a_binary_stl_file_that_states_too_few_triangles_gives_all_of_them(load, stated):
    data = trimesh.creation.box().export(file_type="stl")
    found = load("m.stl", data[:80] + struct.pack("<I", stated) + data[84:])
    assert len(found.mesh.faces) == 12
    assert "holds 12" in found.warnings[0]


def test_a_text_stl_file_gives_all_its_solids_and_all_corners_of_a_facet(load):
    def solid(z):
        loop = "".join(f"vertex {x} {y} {z}\n" for x, y, _ in ELL)
        return f"solid vertex facet\nfacet normal 0 0 1\nouter loop\n{loop}endloop\nendfacet\nendsolid vertex facet\n"

    assert area(load("m.stl", solid(0) + solid(1))) == pytest.approx(6)


@pytest.mark.parametrize(
    ("more", "words"),
    [("v 9 9 9\nl 1 5\n", "no surface"), ("surf 0 1 0 1 1 2 3 4\n", "free-form"), ("f1 2 3\n", "first is line 9")],
)
def test_what_an_obj_file_holds_besides_polygons_is_named(load, more, words):
    (warning,) = load("m.obj", OBJ + more).warnings
    assert words in warning


def test_obj_in_capitals_and_with_a_loose_edge_on_its_surface_is_whole(load):
    found = load("m.obj", OBJ.upper() + "l 1 2\n")
    assert (found.mass[0].mass, found.warnings) == (pytest.approx(1), [])


def test_instances_in_a_3ds_file_are_named(load):
    def chunk(kind, *data):
        return struct.pack("<HI", kind, len(b"".join(data)) + 6) + b"".join(data)

    faces = chunk(0x4120, b"\4\0", np.pad(FACES, ((0, 0), (0, 1))).tobytes())
    editor = chunk(0x3D3D, chunk(0x4000, b"o\0", chunk(0x4100, chunk(0x4110, b"\4\0", CORNERS.tobytes()), faces)))
    node = chunk(0xB002, chunk(0xB010, b"o\0", bytes(6)))
    assert load("m.3ds", chunk(0x4D4D, editor, chunk(0xB000, node))).warnings == []
    assert "instances" in load("m.3ds", chunk(0x4D4D, editor, chunk(0xB000, node, node))).warnings[0]


def test_a_warning_reaches_every_kind_of_robot_also_from_the_cache(drawn, reading, write):
    from sim_backend.formats.meshes import store

    write("m.obj", OBJ + "f 1 2\n")
    for again in (lambda: drawn("m.obj"), lambda: reading('<mesh filename="m.obj"/><body/>')):
        store._recent.clear()
        (problem,) = again().problems
        assert (problem.severity, '"m.obj" has lines' in problem.message) == ("warning", True)


def test_a_material_library_that_is_missing_is_named(drawn, write):
    write("m.obj", "mtllib gone.mtl\nusemtl a\n" + OBJ)
    (problem,) = drawn("m.obj").problems
    assert '"gone.mtl" is missing' in problem.message


def test_only_files_that_gave_a_material_or_an_image_go_with_a_mesh(drawn, write, tmp_path):
    write("notes.txt", "private")
    write("other.mtl", "newmtl unused\nKd 1 0 0\n")
    write("used.mtl", "newmtl a\nmap_Kd notes.txt\nnewmtl b\nmap_Kd skin.png\n")
    Image.new("RGB", (2, 2)).save(tmp_path / "skin.png")
    write("m.obj", f"mtllib notes.txt other.mtl used.mtl\nusemtl a\n{OBJ}usemtl b\nf 1 2 3\n")
    assert {Path(it).name for it in drawn("m.obj").dependencies} == {"r.urdf", "m.obj", "used.mtl", "skin.png"}

    file = Gltf()
    file.primitive["material"] = 0
    file.update(materials=[{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}], textures=[{"source": 0}])
    file["images"] = [{"uri": "notes.txt"}, {"uri": "other.mtl"}]
    file["buffers"].append({"uri": "used.mtl", "byteLength": 1})
    file["accessors"].append(
        {"bufferView": len(file["bufferViews"]), "componentType": 5121, "count": 1, "type": "SCALAR"}
    )
    file["bufferViews"].append({"buffer": len(file["buffers"]) - 1, "byteLength": 1})
    write("m.gltf", json.dumps(file))
    assert {Path(it).name for it in drawn("m.gltf").dependencies} == {"r.urdf", "m.gltf"}

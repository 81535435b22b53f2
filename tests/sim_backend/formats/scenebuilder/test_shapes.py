import struct

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from sim_backend.formats import limits
from sim_backend.formats.meshes.store import load_mesh
from sim_backend.model.shapes import Surface
from sim_backend.model.source import LinkworkError


def holding(shape, body='auto_mass="true"', connector=""):
    return (
        f'<{shape} name="s"/><pmat name="p" density="3[kg/m^3]"/><body name="b" {body}>'
        f'<connector name="c" {connector}/></body><attach connector="b/c" shape="s" pmat="p"/>'
    )


def solid(model, key):
    return trimesh.Trimesh(model.meshes[key].vertices, model.meshes[key].faces)


def cup():
    """A concave solid: a cylinder of radius 1 and height 2, bored to radius 0.8 from z = 0.2 up."""
    return trimesh.creation.revolve([(0, 0), (1, 0), (1, 2), (0.8, 2), (0.8, 0.2), (0, 0.2)], sections=24)


@pytest.fixture
def save(tmp_path):
    def save(mesh, name="m.stl", **options):
        mesh.export(tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("shape", "mesh"),
    [
        ('box size="2 3 5"', trimesh.creation.box((2, 3, 5))),
        ('sphere radius="2"', trimesh.creation.icosphere(5, 2)),
        ('cylinder radius="2" height="7"', trimesh.creation.cylinder(2, 7, 256)),
        ('capsule radius="2" height="7"', trimesh.creation.capsule(7, 2, (128, 128))),
    ],
)
def test_automatic_mass_agrees_with_integration_over_a_fine_mesh(model, shape, mesh):
    (body,) = model(holding(shape, connector='trn="1 2 3" rot="0.7@1 1 0"')).bodies
    turned = mesh.copy().apply_transform(trimesh.transformations.rotation_matrix(0.7, (1, 1, 0)))
    assert (body.mass, *body.center) == pytest.approx((3 * mesh.volume, 1, 2, 3), rel=2e-3)
    np.testing.assert_allclose(body.inertia, 3 * turned.moment_inertia, rtol=4e-3, atol=1e-6)


def test_several_shapes_weigh_as_the_solid_that_they_make_up(model):
    text = '<pmat name="unit"/><attr pmat="unit"/>'
    text += '<box name="one" size="1 2 3"/><box name="two" size="3 2 3"/><sphere name="ghost" mass="false"/>'
    text += '<body auto_mass="true"><connector name="a" trn="0.5 0 0"/><connector name="b" trn="2.5 0 0"/>'
    text += (
        '<attach connector="a" shape="one"/><attach connector="b" shape="two"/><attach connector="b" shape="ghost"/>'
    )
    (body,) = model(text + "</body>").bodies
    assert (body.mass, *body.center) == pytest.approx((24, 2, 0, 0))
    np.testing.assert_allclose(body.inertia, np.diag([26, 50, 40]))
    assert body.shapes[0].surface == Surface(0.3, 0.3, 0, 0.3)


def test_automatic_mass_with_no_shape_warns_and_keeps_the_stated_mass(reading):
    result = reading('<body auto_mass="true" mass="2"/>')
    assert (result.model.bodies[0].mass, result.problems[0].severity) == (2, "warning")


@pytest.mark.parametrize("flaw", ["none", "inside out", "uneven", "holed", "holed and inside out"])
def test_a_flawed_mesh_weighs_as_the_sound_one_and_faces_outward(model, save, flaw):
    sound = cup().apply_translation((5, 0, 1))
    faces = sound.faces.copy()
    if "inside out" in flaw:
        faces = faces[:, ::-1]
    if flaw == "uneven":
        faces[::3] = faces[::3, ::-1]
    if "holed" in flaw:
        faces = np.delete(faces, [2, 77], axis=0)
    save(trimesh.Trimesh(sound.vertices, faces))
    found = model(holding('mesh filename="m.stl"'))
    (body,) = found.bodies
    assert (body.mass, *body.center) == pytest.approx((3 * sound.volume, *sound.center_mass), abs=1e-5)
    np.testing.assert_allclose(body.inertia, 3 * sound.moment_inertia, atol=1e-4)
    assert solid(found, body.shapes[0].geometry.mesh).volume > 0
    (hull,) = (solid(found, key) for key in body.shapes[0].geometry.hulls)
    assert (hull.is_convex, hull.volume) == (True, pytest.approx(sound.convex_hull.volume))


def test_a_cavity_is_empty_but_a_separate_part_that_is_inside_out_is_solid(save):
    boxes = [trimesh.creation.box(bounds=[(low,) * 3, (high,) * 3]) for low, high in ((0, 4), (1, 2), (5, 7))]
    for box in boxes[1:]:
        box.invert()
    assert load_mesh(save(trimesh.util.concatenate(boxes))).mass[0].mass == pytest.approx(64 - 1 + 8)


@pytest.mark.parametrize("third", ["0 1 0", "2 0 0", "0 0 0"], ids=["flat", "line", "two points"])
def test_a_mesh_with_no_volume_gets_a_thin_hull_and_a_warning(reading, write, third):
    write("m.obj", f"v 0 0 0\nv 1 0 0\nv {third}\nf 1 2 3\n")
    result = reading(holding('mesh filename="m.obj"'))
    assert ["encloses no volume" in problem.message for problem in result.problems] == [True]
    assert 0 < solid(result.model, result.model.bodies[0].shapes[0].geometry.hulls[0]).volume < 1e-3


def test_a_mesh_takes_the_length_unit_unless_scaled_and_mirrors_without_turning_inside_out(model, save):
    save(trimesh.creation.box(bounds=[(1, 2, 3), (2, 4, 6)]))
    for options, center in (("", (0.015, 0.03, 0.045)), ('scale="2" mirror="0 3 0"', (3, -6, 9))):
        found = model('<attr unit_length="cm"/>' + holding(f'mesh filename="m.stl" {options}'))
        assert found.bodies[0].center == pytest.approx(center)
        assert solid(found, found.bodies[0].shapes[0].geometry.mesh).volume == pytest.approx(found.bodies[0].mass / 3)


@pytest.mark.parametrize("kind", ["stl", "STL", "stl_ascii", "obj", "ply", "dae", "glb", "gltf"])
def test_each_mesh_format_gives_the_same_solid(save, kind):
    file = save(cup(), f"m.{kind.partition('_')[0]}", file_type=kind.lower())
    assert load_mesh(file).mass[0].mass == pytest.approx(cup().volume, rel=1e-5)


TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
RELATIVE = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf -4 -2 -3\nf -4 -3 -1\nf -3 -2 -1\nf -4 -1 -2\n"
BOX = trimesh.creation.box((1, 2, 0.5))
TEXT_STL, BINARY_STL = BOX.export(file_type="stl_ascii"), BOX.export(file_type="stl")
AS_SAVED = {
    "byte-order mark.obj": TETRAHEDRON.encode("utf-8-sig"),
    "utf-16.obj": TETRAHEDRON.encode("utf-16"),
    "returns.obj": TETRAHEDRON.replace("\n", "\r").encode(),
    "tabs.obj": TETRAHEDRON.replace(" ", "\t").encode(),
    "indented.obj": TETRAHEDRON.replace("\n", " \n  ").encode(),
    "comments.obj": ("# 六脚\n" + TETRAHEDRON.replace("\n", " # v\n", 5)).encode("shift_jis"),
    "materials.obj": ("mtllib no.mtl\n" + TETRAHEDRON.replace("f 1", "o a\nusemtl b\nf 1", 2)).encode(),
    "continued.obj": TETRAHEDRON.replace("f 2 3", "f 2 \\\n3").encode(),
    "part textured.obj": ("vt 0 0\nvn 0 0 1\n" + TETRAHEDRON.replace("1 3 2", "1/1/1 3/1/1 2/1/1")).encode(),
    "relative.obj": RELATIVE.encode(),
    "byte-order mark.stl": TEXT_STL.encode("utf-8-sig"),
    "returns.stl": TEXT_STL.replace("\n", "\r").encode(),
    "capitals.stl": TEXT_STL.upper().encode(),
    "latin.stl": TEXT_STL.replace("solid", "solid pièce").encode("latin-1"),
    "says solid.stl": b"solid" + BINARY_STL[5:],
    "padded.stl": BINARY_STL + bytes(30),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_mesh_as_programs_and_people_save_it_reads_like_a_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(AS_SAVED[name])
    properties, from_hull = load_mesh(tmp_path / name).mass
    assert (properties.mass, from_hull) == (pytest.approx(1), False)


@pytest.mark.parametrize("line", ["v 1,5 0 0", "v 1 2", "f 1 2 x", "f 0 1 2", "f -9 1 2"])
def test_a_bad_line_of_an_obj_file_is_named(write, line):
    with pytest.raises(LinkworkError, match="line 9"):
        load_mesh(write("m.obj", TETRAHEDRON + line))


def test_relative_indices_count_back_from_where_they_stand(write):
    second = "v 5 0 0\nv 7 0 0\nv 5 2 0\nv 5 0 3\n" + RELATIVE[RELATIVE.index("f") :]
    assert load_mesh(write("m.obj", RELATIVE + second)).mass[0].mass == pytest.approx(3)


@pytest.mark.parametrize("data", [BINARY_STL[:-50], TEXT_STL[:600].encode(), b""], ids=["binary", "text", "empty"])
def test_an_stl_file_that_is_cut_short_is_refused(tmp_path, data):
    (tmp_path / "m.stl").write_bytes(data)
    with pytest.raises(LinkworkError, match="cut short"):
        load_mesh(tmp_path / "m.stl")


def test_a_3ds_file_gives_all_its_objects(tmp_path):
    def chunk(kind, data):
        return struct.pack("<HI", kind, len(data) + 6) + data

    def part(box):
        points = chunk(0x4110, struct.pack("<H", 8) + box.vertices.astype("<f4").tobytes())
        faces = chunk(0x4120, struct.pack("<H", 12) + np.pad(box.faces, ((0, 0), (0, 1))).astype("<u2").tobytes())
        return chunk(0x4000, b"box\0" + chunk(0x4100, points + faces))

    boxes = part(trimesh.creation.box((1, 2, 3))) + part(trimesh.creation.box(bounds=[(5, 5, 5), (7, 7, 7)]))
    (tmp_path / "m.3ds").write_bytes(chunk(0x4D4D, chunk(2, b"\3\0\0\0") + chunk(0x3D3D, boxes)))
    assert load_mesh(tmp_path / "m.3ds").mass[0].mass == pytest.approx(14)


def test_a_mesh_is_kept_by_content_not_by_name(save):
    first = load_mesh(save(cup()))
    assert load_mesh(save(cup(), "copy.stl")) is first
    assert load_mesh(save(trimesh.creation.box())).key != first.key


def test_a_mesh_is_found_beside_the_file_that_names_it(model, save, write):
    write("sub/part.xml", "<namespace>" + holding('mesh filename="m.stl"') + "</namespace>")
    save(trimesh.creation.box((1, 2, 3)), "sub/m.stl")
    assert model('<import filename="sub/part.xml"/>').bodies[0].mass == pytest.approx(18)


def test_a_file_name_written_on_windows_finds_its_file(model, save, write):
    write("meshes/other.txt", "")
    save(trimesh.creation.box((1, 2, 3)), "meshes/m.stl")
    assert model(holding('mesh filename="Meshes\\M.STL"')).bodies[0].mass == pytest.approx(18)


def test_too_many_triangles_are_refused(error, save, monkeypatch):
    save(cup())
    monkeypatch.setattr(limits, "TRIANGLES", 300)
    assert "limit of 300" in error('<body/><for var="i" end="9"><mesh filename="m.stl" scale="1+$i"/></for>').message


def test_a_concave_mesh_collides_as_its_triangles_where_it_is_fixed(model, save):
    save(cup())
    assert (
        model(holding('mesh filename="m.stl" convex="false"', 'dynamical="0"')).bodies[0].shapes[0].geometry.hulls == ()
    )


@pytest.mark.parametrize(("body", "free"), [("", None), ('dynamical="false"', True)])
def test_a_concave_mesh_that_moves_keeps_its_hollow_open(reading, save, body, free):
    save(cup())
    result = reading(holding('mesh filename="m.stl" convex="false"', body), free=free)
    pieces = [solid(result.model, key) for key in result.model.bodies[0].shapes[0].geometry.hulls]

    def covered(point):
        return any((((point - it.triangles[:, 0]) * it.face_normals).sum(axis=1) < 1e-5).all() for it in pieces)

    assert not any(covered(np.array([x, 0.05, z])) for x in (-0.5, 0, 0.5) for z in (0.8, 1.2, 1.9))
    assert all(map(covered, cup().triangles_center))
    assert "convex pieces" in result.problems[0].message


def test_a_prism_is_drawn_as_its_sheet_and_is_solid_down_to_its_origin(model, write):
    write("m.obj", "v 0 1 0\nv 0 1 2\nv 3 3 2\nv 3 3 0\nf 1 2 3 4\n")
    found = model(holding('mesh filename="m.obj" prism="true" prismdir="0 1 0"', 'dynamical="false"'))
    drawn, touched = found.bodies[0].shapes
    assert (drawn.visual, drawn.collision, touched.visual, touched.collision) == (True, False, False, True)
    assert solid(found, drawn.geometry.mesh).face_normals[:, 1].min() > 0
    assert solid(found, touched.geometry.mesh).volume == pytest.approx(12)


def test_materials_and_textures_reach_the_shape(model, write, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "t.png")
    write("m.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 0.5 0\nvt 0 0.25\nf 1/1 2/2 3/3\n")
    text = '<vmat name="web" colorname="Wheat" diffuse="0 0 0 0.5"/><vmat name="skin" texture="t.png"/>'
    text += '<pmat name="p" static_friction="0.9" dynamic_friction="0.8" rolling_friction="2mm"'
    text += ' cor="0.1" spring="5" damper="6"/>'
    text += (
        '<box auto_texcoord="box" texture_scale="2 3" texture_offset="0.5"/><mesh filename="m.obj"/><body><connector/>'
    )
    text += '<attr connector="connector"/><attach shape="box" vmat="web" pmat="p"/><attach shape="mesh" vmat="skin"/>'
    found = model(text + "</body>")
    box, sheet = found.bodies[0].shapes
    assert (*box.appearance.diffuse, box.appearance.alpha) == (245 / 255, 222 / 255, 179 / 255, 0.5)
    assert (box.mapping.projection, box.mapping.scale, box.mapping.offset) == ("box", (2, 3), (0.5, 0.5))
    assert box.surface == Surface(0.9, 0.8, 0.002, 0.1, 5, 6)
    assert found.images[sheet.appearance.texture] == (tmp_path / "t.png").read_bytes()
    assert found.meshes[sheet.geometry.mesh].uv.tolist() == [[0, 0], [0.5, 0], [0, 0.25]]


def test_each_attachment_of_a_camera_or_light_has_its_own_path(model, pair):
    text = '<camera name="eye" fov="0.5"/><light name="lamp" colorname="#ff0000" directional="true"/>'
    found = model(
        f'{pair}{text}<attach connector="a/c" camera="eye" light="lamp"/><attach connector="b/c" camera="eye"/>'
    )
    assert [(it.path, it.body, it.fov) for it in found.cameras] == [("r/eye", "r/a", 0.5), ("r/eye_2", "r/b", 0.5)]
    assert [(it.path, it.color, it.directional) for it in found.lights] == [("r/lamp", (1, 0, 0), True)]


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["stl", "stl_ascii", "obj", "ply", "glb"]),
    st.floats(0, 1),
    st.integers(0, 999),
    st.binary(max_size=4),
)
def test_a_damaged_mesh_gives_a_finite_solid_or_an_error(save, kind, where, length, junk):
    file = save(trimesh.creation.box(), f"m.{kind[:3]}", file_type=kind)
    data = file.read_bytes()
    at = int(where * len(data))
    file.write_bytes(data[:at] + junk + data[at + length :])
    try:
        mesh = load_mesh(file)
    except LinkworkError:
        return
    assert np.isfinite([mesh.mass[0].mass, *mesh.hull.mesh.vertices.ravel()]).all()

import numpy as np
import pytest
from urdf_text import inertial, joint, link, robot, shape

import linkwork
from sim_backend.editing.documents import Documents
from sim_backend.formats import conf_file, library, locate, read
from sim_backend.formats.urdf import remember_location

FILE = "ws/checkout/urdf/r.urdf"


def naming(*names, kind="visual"):
    return link("a", *(shape(f'mesh filename="{name}"', kind) for name in names))


def edges(model):
    return [np.ptp(model.meshes[it.geometry.mesh].vertices) for it in model.bodies[0].shapes]


@pytest.fixture
def package(write):
    return lambda folder, name: write(f"{folder}/package.xml", f"<package><name> {name} </name></package>")


@pytest.mark.parametrize(
    ("name", "lies", "manifest"),
    [
        ("package://arm/meshes/m.stl", "ws/checkout/meshes/m.stl", "ws/checkout"),
        ("$(find arm)/meshes/m.stl", "ws/checkout/meshes/m.stl", "ws/checkout"),
        ("file://$(find arm)/meshes/m.stl", "ws/other/meshes/m.stl", "ws/other"),
        ("package://checkout/meshes/m.stl", "ws/checkout/meshes/m.stl", None),
        ("package://arm/meshes/m.stl", "ws/arm/meshes/m.stl", None),
        ("package://renamed/meshes/m.stl", "ws/checkout/meshes/m.stl", None),
        ("$(find renamed)/meshes/m.stl", "ws/checkout/meshes/m.stl", None),
        ("file://TMP/far/m.stl", "far/m.stl", None),
        ("file://TMP/far%20off/m.stl", "far off/m.stl", None),
        ("..\\meshes\\m.stl", "ws/checkout/meshes/m.stl", None),
        ("meshes/m.stl", "ws/checkout/meshes/m.stl", None),
        ("C:\\Users\\cad\\export\\meshes\\m.stl", "ws/checkout/meshes/m.stl", None),
        ("/home/other/ws/arm/meshes/m.stl", "ws/checkout/meshes/m.stl", None),
        ("package://arm/Meshes/M.STL", "ws/checkout/meshes/m.stl", "ws/checkout"),
        ("../網 目/pièce 1.stl", "ws/checkout/網 目/pie\u0300ce 1.stl", None),
    ],
)
def test_a_mesh_is_found_however_it_is_named(reading, cube, package, tmp_path, monkeypatch, name, lies, manifest):
    cube(lies, 3)
    monkeypatch.chdir(cube("elsewhere/meshes/m.stl", 7).parent.parent)
    if manifest:
        package(manifest, "arm")
    assert edges(reading(naming(name.replace("TMP", str(tmp_path))), file=FILE).model) == [3]


@pytest.mark.parametrize(
    ("variable", "folder"), [("ROS_PACKAGE_PATH", "deep/er/any"), ("AMENT_PREFIX_PATH", "share/far_off")]
)
def test_the_ros_variables_lead_to_a_package(model, cube, package, tmp_path, monkeypatch, variable, folder):
    cube(f"opt/ros/{folder}/m.stl", 3)
    package(f"opt/ros/{folder}", "far_off")
    monkeypatch.setenv(variable, str(tmp_path / "opt/ros"))
    assert edges(model(naming("package://far_off/m.stl"), file=FILE)) == [3]


def test_a_package_is_found_at_any_depth_of_the_workspace(model, cube, package):
    cube("ws/src/vendor/hands/hand/m.stl", 3)
    package("ws/src/vendor/hands/hand", "hand_description")
    assert edges(model(naming("package://hand_description/m.stl"), file="ws/src/arms/arm/urdf/r.urdf")) == [3]


def test_one_file_name_in_two_folders_gives_two_meshes_and_the_guess_is_reported(reading, cube):
    cube("ws/checkout/meshes/visual/m.stl", 3)
    cube("ws/checkout/meshes/collision/m.stl", 5)
    model = reading(naming("D:/x/meshes/visual/m.stl", "D:/x/meshes/collision/m.stl"), file=FILE).model
    assert edges(model) == [3, 5]
    assert "not where their names say" in model.robots[0].report.assumed[0].message


@pytest.mark.parametrize("other", ["package://hand/meshes/visual/m.stl", "package://arm/meshes/collision/m.stl"])
def test_a_mesh_of_the_same_name_does_not_stand_in_for_a_missing_one(reading, cube, package, other):
    cube("ws/checkout/meshes/visual/m.stl")
    package("ws/checkout", "arm")
    (robot,) = reading(naming(other, "package://arm/meshes/visual/m.stl"), file=FILE).model.robots
    assert [gap.name for gap in robot.report.missing_meshes] == [other]


@pytest.mark.parametrize(
    ("inside", "needed"),
    [
        (inertial() + shape('mesh filename="m.stl"', "visual"), False),
        (inertial() + shape('mesh filename="m.stl"'), True),
        (shape('mesh filename="m.stl"', "visual"), True),
        (shape('mesh filename="m.stl"', "visual") + shape('sphere radius="0.1"'), False),
    ],
    ids=["only drawn", "collides", "gives the mass", "mass from another shape"],
)
def test_a_missing_mesh_is_shown_and_refused_only_where_it_changes_the_run(sim, write, inside, needed):
    file = write("r.urdf", robot(link("a"), link("b", inside), joint("j", "continuous", "a", "b")))
    model = read(file).model
    (gap,) = model.robots[0].report.missing_meshes
    assert (gap.needed, gap.problem.line, model.body["r/b"].shapes[-1].appearance.diffuse) == (needed, 2, (1, 0, 0.8))
    if needed:
        with pytest.raises(linkwork.LinkworkError, match=r'r\.urdf:2: .*"m\.stl" is nowhere'):
            sim.load(file)
    else:
        sim.load(file)
        assert gap.problem in sim.problems


def test_locating_one_mesh_finds_those_around_it_from_then_on(reading, cube, tmp_path):
    found = cube("far/away/meshes/visual/m.stl", 3)
    cube("far/away/meshes/collision/m.stl", 5)
    names = ("package://x/meshes/visual/m.stl", "package://x/meshes/collision/m.stl")
    with pytest.raises(linkwork.LinkworkError, match=r'needs "m\.stl"'):
        remember_location(tmp_path / FILE, names[0], cube("far/n.stl"))
    remember_location(tmp_path / FILE, names[0], found)
    assert edges(reading(naming(*names), file=FILE).model) == [3, 5]


def test_a_package_folder_or_conf_file_opens_its_robot(write, package, tmp_path):
    package("pkg", "pkg")
    write("pkg/urdf/materials.xacro", robot())
    file = write("pkg/urdf/arm.urdf.xacro", robot(link("a")))
    assert locate(tmp_path / "pkg") == locate(write("pkg/urdf/arm_conf.xml", "<conf/>")) == file
    write("pkg/urdf/leg.urdf.xacro", robot(link("a")))
    with pytest.raises(linkwork.LinkworkError, match=r"several robots.*urdf/leg\.urdf\.xacro"):
        locate(tmp_path / "pkg")


def test_installed_robots_are_listed_where_they_lie_and_nothing_is_saved_there(sim, home):
    entries = {entry.name: entry for entry in library()}
    for name in ("panda", "iiwa", "husky"):
        assert "pybullet_data" in entries[name].file.parts
        assert entries[name].picture
    assert sim.load("iiwa") == "iiwa"
    sim.set("lbr_iiwa_joint_2.pos", 0.5)
    assert sim.save("iiwa").is_relative_to(home)
    sim.load("iiwa", alone=True)
    assert sim.get("lbr_iiwa_joint_2.pos") == pytest.approx(0.5)


def test_editing_an_installed_robot_changes_only_a_conf_file_of_the_users(home):
    documents, file = Documents(), locate("panda")
    with pytest.raises(linkwork.LinkworkError, match="part of pybullet"):
        documents.own(file)
    assert documents.own(conf_file(file)).path == conf_file(file) == home / "installed" / "panda_conf.xml"

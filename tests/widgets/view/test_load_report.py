import trimesh
from PySide6.QtWidgets import QFileDialog
from urdf_text import inertial, pendulum, robot, shape


def test_the_report_says_what_was_assumed_and_one_click_frees_the_base(user, write):
    bar = user.window.view_panel.report
    user.window.files.open([str(write("arm.urdf", robot(pendulum(mass=shape('box size="0.1 0.1 0.1"')))))])
    user.wait(bar.free.isVisible)
    assert (bar.summary.text(), bar.assumed.text()) == ("arm: 2 links, 1 moving joint, 1 kg", "1 Assumption")
    user.click(bar.assumed)
    user.wait(bar.details.isVisible)
    assert "b (1 kg)" in bar.details.toPlainText()
    user.click(bar.free)
    user.wait(lambda: user.client.model.body["arm/a"].dynamical)
    assert bar.free.text() == "Fix Base"


def test_a_missing_mesh_stays_in_sight_until_it_is_located(user, write, tmp_path, monkeypatch):
    bar, told = user.window.view_panel.report, []
    user.client.progressed.connect(told.append)
    text = robot(pendulum(mass=inertial() + shape('mesh filename="package://gone/meshes/m.stl"')))
    user.window.files.open([str(write("a/b/c/arm.urdf", text))])
    user.wait(bar.locate.isVisible)
    assert "m.stl" in bar.missing.text()
    assert "Collisions or masses are wrong" in bar.missing.text()

    found = write("downloads/parts/m.stl", trimesh.creation.box().export(file_type="stl_ascii"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(found), ""))
    user.click(bar.locate)
    user.wait(lambda: not bar.locate.isVisible())
    assert user.client.model.body["arm/b"].shapes[0].collision
    assert told[0].doing == "Reading m.stl"
    assert not bar.bar.isVisible()


def test_the_report_says_which_way_up_gltf_was_taken_and_one_click_turns_it(user, write, tmp_path):
    def height():
        (mesh,) = user.client.model.meshes.values()
        return round(float(mesh.vertices[:, 2].max()), 3)

    trimesh.creation.box(bounds=[(-0.05, 0, -0.05), (0.05, 1, 0.05)]).export(tmp_path / "post.glb")
    link = '<link name="l"><visual><geometry><mesh filename="post.glb"/></geometry></visual></link>'
    bar = user.window.view_panel.report
    user.window.files.open([str(write("post.urdf", robot(link)))])
    user.wait(bar.turn.isVisible)
    assert "taken to be Z-up" in bar.details.toPlainText()
    assert height() == 0.05
    user.click(bar.turn)
    user.wait(lambda: height() == 1 and bar.turn.text() == "Turn glTF Back")
    assert '<gltf up="y"/>' in user.window.bench.documents.get(tmp_path / "post_conf.xml").text
    user.click(bar.turn)
    user.wait(lambda: height() == 0.05)

"""`linkwork export`."""

import json
import struct

import numpy as np
import pytest
import trimesh

from app.cli.export import export
from linkwork import Simulation
from sim_backend.model.source import LinkworkError

BALL = """<scene up="z"><body name="a&lt;b" trn="1 0 10"><connector name="c"/><box name="s" size=".2 .4 .6"/>
  <attach connector="c" shape="s"/></body></scene>"""


def run(source, target, seconds="0"):
    export(str(source), target, seconds, [], None, {}, False)


def test_a_glb_is_y_up_and_holds_a_free_fall(write, tmp_path, capsys):
    run(write("ball.xml", BALL), file := tmp_path / "ball.glb", "0.5")
    assert "no masses" in capsys.readouterr().out
    assert trimesh.load(file).bounds == pytest.approx(np.array([[0.9, 9.7, -0.2], [1.1, 10.3, 0.2]]), abs=1e-5)
    data = file.read_bytes()
    length = struct.unpack_from("<I", data, 12)[0]
    header, binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def values(index):
        view = header["bufferViews"][header["accessors"][index]["bufferView"]]
        return np.frombuffer(binary, "<f4", view["byteLength"] // 4, view["byteOffset"])

    (animation,) = header["animations"]
    assert header["nodes"][animation["channels"][0]["target"]["node"]]["name"] == "a<b"
    times, places = (values(animation["samplers"][0][it]) for it in ("input", "output"))
    assert times == pytest.approx(np.arange(31) / 60, abs=1e-6)
    assert places[2::3] == pytest.approx(10 - 9.80665 / 2 * times**2, abs=1e-3)


def test_a_script_ends_at_q(write, tmp_path):
    scene, file = write("ball.xml", BALL), tmp_path / "ball.glb"
    run(scene, file, "0.1")
    expected = file.read_bytes()
    export(str(scene), file, "0", [], write("s.txt", "run 0.1\nq\nrun 1\n"), {}, False)
    assert file.read_bytes() == expected


def test_a_bundle_of_an_mjcf_robot_holds_its_meshes_and_opens(tmp_path):
    (folder := tmp_path / "from").mkdir()
    run("rhex", folder / "rhex.mjcf")
    run(folder / "rhex.mjcf", tmp_path / "all.zip")
    folder.rename(tmp_path / "gone")
    with Simulation() as sim:
        sim.load(tmp_path / "all.zip")
        assert "rhex/hinge_leg1.pos" in sim.signals()


@pytest.mark.parametrize(("name", "seconds", "cause"), [("a.sdf", "0", "must end in"), ("a.urdf", "1", "only a .glb")])
def test_a_request_that_no_format_can_meet_writes_nothing(tmp_path, name, seconds, cause):
    with pytest.raises(LinkworkError, match=cause):
        run("fourbar", tmp_path / name, seconds)
    assert not list(tmp_path.iterdir())

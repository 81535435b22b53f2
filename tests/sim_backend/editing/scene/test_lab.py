"""Walls, floor markings and furniture, as the scout's sensors and wheels find them."""

import math

import numpy as np
import pytest
from PIL import Image

from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import lab
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats import read
from sim_backend.model.extent import bounds
from sim_backend.model.source import LinkworkError


@pytest.fixture(params=["y", "z"])
def up(request):
    return request.param


@pytest.fixture
def editor(write, up):
    file = write("lab.xml", f'<scene up="{up}"><ground/><robot source="scout" controllers="false"/></scene>')
    return SceneEditor(Documents(), read(file).model)


@pytest.fixture
def floor(up):
    return lambda x, y: lab.in_scene_axes(up, (x, y, 0))


def run(sim, editor):
    editor.documents.save(editor.documents.open(editor.model.file))
    sim.load(editor.model.file)
    assert sim.problems == []


def test_the_lidar_finds_walls_where_their_corners_were_given_and_one_undo_removes_them(sim, editor, floor):
    before = editor.documents.open(editor.model.file).text
    lab.add_walls(editor, [floor(1, -1), floor(1, 0), floor(1, 0), floor(0, 1), floor(-1, 1)], 0.2, 0.04)
    run(sim, editor)
    ranges = sim.get("lidar.ranges")
    assert ranges[[150, 225, 300, 90]] == pytest.approx(
        [0.98 / math.cos(math.pi / 6), math.sqrt(0.5) - 0.02, 0.98 / math.cos(math.pi / 6), 4], abs=0.012
    )
    editor.documents.undo()
    assert editor.documents.open(editor.model.file).text == before
    with pytest.raises(LinkworkError, match="two different corners"):
        lab.add_walls(editor, [floor(1, 1), floor(1, 1)], 0.2, 0.04)


def test_a_picture_lies_the_right_way_round_and_a_line_shows_on_top_of_it(sim, editor, floor, tmp_path):
    picture = np.full((100, 200), 255, np.uint8)
    picture[:50, 100:] = 128
    Image.fromarray(picture).save(tmp_path / "mat.png")
    lab.add_picture(editor, tmp_path / "mat.png", 2.0, floor(0, 0))
    lab.add_line(editor, [floor(-1, 0), floor(0.5, 0), floor(0.5, -0.5)], 0.01)
    run(sim, editor)
    seen = [sim.get(f"line_{side}.brightness") for side in ("left", "middle", "right")]
    assert seen == pytest.approx([128 / 255, 16 / 255, 1], abs=0.04)


@pytest.mark.parametrize("kind", lab.FURNITURE)
def test_furniture_has_the_size_that_was_asked_for(editor, floor, up, kind):
    path = lab.add_furniture(editor, kind, (1.0, 0.6, 0.1), floor(2, 0))
    body = editor.model.body[path]
    low, high = bounds([(body, body.pose)], editor.model.meshes)
    assert high == pytest.approx(np.abs(lab.in_scene_axes(up, (2.5, 0.3, 0.1))), abs=1e-4)
    assert low[0] == pytest.approx(1.5, abs=1e-4)


def test_the_scout_drives_up_a_ramp_onto_its_landing(sim, editor, floor, up):
    lab.add_furniture(editor, "ramp", (0.8, 0.5, 0.06), floor(0.5, 0))
    run(sim, editor)
    sim.set("left.targetvel", 8)
    sim.set("right.targetvel", 8)
    sim.advance(3.4)
    assert sim.get("chassis.trn") @ editor.model.up_vector == pytest.approx(0.06 + 0.032, abs=0.001)


def test_a_rounded_loop_stays_closed_and_inside_its_corners():
    points = np.array(lab.rounded([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 0)]))
    assert (points[0] == points[-1]).all()
    assert (points.min(), points.max(), len(points)) == (0, 1, 17)

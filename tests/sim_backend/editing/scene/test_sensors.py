"""Where a clicked sensor is written, and which way it then looks."""

import pytest
from sensor_scenes import solid
from urdf_text import inertial, joint, link, robot, shape

from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.sensors import add_sensor, placement
from sim_backend.formats import read
from sim_backend.model.pose import Pose, axis_angle, rotate
from sim_backend.model.source import LinkworkError

CART = robot(
    link("base", shape('box size="0.4 0.2 0.1"', "visual", 'xyz="0 0 0.2"')),
    link("wheel", inertial(), shape('sphere radius="0.05"')),
    joint("axle", "continuous", "base", "wheel"),
)
TOP, SIDE = ((0, 0.25, 0), (0, 1, 0)), ((0.1, 0.2, 0), (1, 0, 0))


@pytest.fixture
def editor(write):
    """A Y-up scene in millimetres, in which a Z-up robot faces -z."""
    write("cart.urdf", CART)
    crate = solid("crate", 'box size="100"', 'trn="2000 50 0"')
    text = f'<scene unit_length="mm"><ground/><robot source="cart.urdf" rot="90deg@y"/>{crate}</scene>'
    return SceneEditor(Documents(), read(write("s.xml", text)).model)


def added(editor, kind, body, point, normal, moved=Pose(), **options):  # noqa: B008
    spot, start = SurfacePoint(body, moved.apply(point), rotate(moved.rot, normal)), editor.model.body[body].pose
    path = add_sensor(editor, placement(editor.model, kind, spot, moved @ start, **options))
    return editor.model.sensor[path], start @ editor.model.sensor[path].pose


@pytest.mark.parametrize(
    ("kind", "spot", "square", "place", "axis", "direction"),
    [
        ("range_sensor", SIDE, False, (0.101, 0.2, 0), (1, 0, 0), (1, 0, 0)),
        ("range_sensor", TOP, False, (0, 0.27, 0), (1, 0, 0), (0, 0, -1)),
        ("range_sensor", TOP, True, (0, 0.251, 0), (1, 0, 0), (0, 1, 0)),
        ("lidar", TOP, False, (0, 0.27, 0), (0, 0, 1), (0, 1, 0)),
        ("camera_sensor", SIDE, False, (0.101, 0.2, 0), (0, 0, -1), (1, 0, 0)),
        ("camera_sensor", SIDE, False, (0.101, 0.2, 0), (0, 1, 0), (0, 1, 0)),
        ("line_sensor", TOP, False, (0, 0.149, 0), (1, 0, 0), (0, -1, 0)),
        ("lidar", ((0.1, 0.2, 0), (0.8, 0.6, 0)), False, (0.1008, 0.2006, 0), (0, 0, 1), (0, 1, 0)),
        ("range_sensor", ((0.1, 0.2, 0), (0.9988, 0.05, 0)), False, (0.101, 0.2, 0), (1, 0, 0), (1, 0, 0)),
        ("imu", SIDE, False, (0.101, 0.2, 0), (1, 0, 0), (0, 0, -1)),
    ],
)
def test_a_sensor_sits_alike_however_the_robot_has_moved(editor, kind, spot, square, place, axis, direction):
    for moved in (Pose(), Pose((1, 2, 3), axis_angle((1, 2, 3), 2))):
        sensor, pose = added(editor, kind, "cart/base", *spot, moved, square=square)
        assert (sensor.kind, sensor.body) == (kind, "cart/base")
        assert (*pose.trn, *rotate(pose.rot, axis)) == pytest.approx((*place, *direction), abs=1e-5)


def test_a_line_sensor_reaches_the_ground(editor):
    assert added(editor, "line_sensor", "cart/base", *TOP)[0].max > 0.2


def test_an_encoder_takes_the_joint_that_moves_the_body(editor):
    assert added(editor, "encoder", "cart/wheel", *TOP)[0].axis == "cart/axle"
    with pytest.raises(LinkworkError, match='No joint moves "crate"'):
        added(editor, "encoder", "crate", *TOP)


def test_a_sensor_is_written_inside_a_body_of_the_scene_and_beside_a_robot(editor):
    assert added(editor, "touch_sensor", "crate", *TOP)[0].path == "crate/touch"
    assert added(editor, "touch_sensor", "cart/wheel", *TOP)[0].body == "cart/wheel"

"""What the real widget draws, judged by its pixels."""

import io
import math

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image
from PySide6.QtGui import QImage
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from vispy.gloo import gl

from sim_backend.model.bodies import Body, Connector, Light
from sim_backend.model.joints import Axis, Joint
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Ground, Model, View
from sim_backend.model.shapes import Appearance, Box, MeshShape, Sphere, TextureMapping
from widgets.viewport import Overlay, ViewMode, theme

FRONT = View((0, 0, 2), (0, 0, 0))
ABOVE = View((0, 4, 0.01), (0, 0, 0))
GREY = (0.5, 0.5, 0.5)


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[:, :, :3] / 255


def color_at(view, point):
    place = view.project(point) * view.devicePixelRatioF()
    return pixels(view.grab_image())[int(place.y()), int(place.x())]


def hue_at(view, point):
    color = color_at(view, point)
    return "rgb"[color.argmax()] if np.ptp(color) > 0.25 else "grey"


def count(view, color):
    """Count the pixels that have this colour, in any shade down to a half."""
    image = pixels(view.grab_scene())
    brightest = image.max(axis=2, keepdims=True)
    alike = np.abs(image / (brightest + 1e-9) - np.divide(color, max(color))).max(axis=2) < 0.08
    return int((alike & (brightest[:, :, 0] > max(color) / 2)).sum())


def show(view, /, *bodies, **settings):
    view.set_model(Model(bodies=bodies, **{"view": FRONT, **settings}), reframe=True)


def png(rows):
    file = io.BytesIO()
    Image.fromarray(np.array(rows, dtype=np.uint8)).resize((64, 64), Image.Resampling.NEAREST).save(file, "png")
    return file.getvalue()


QUARTERS = png([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]])


@pytest.mark.parametrize("up", "yz")
@pytest.mark.parametrize("size", [0.002, 0.4, 300.0])
def test_a_body_of_any_size_is_framed_and_drawn_where_it_projects(view, block, up, size):
    show(view, block(at=(size,) * 3, geometry=Sphere(size)), up=up, view=None, ground=Ground())
    assert hue_at(view, (size,) * 3) == "r"
    assert 0.05 < (pixels(view.grab_scene())[:, :, 1] < 0.2).mean() < 0.5


def test_a_frame_moves_the_bodies_and_one_that_is_not_finite_is_left_out(view, block, frame):
    show(view, block(), block("other", color=(0, 1, 0)))
    view.set_frame(frame((0.6, 0, 0), (math.nan, 0, 0)))
    assert (hue_at(view, (0.6, 0, 0)), hue_at(view, (0, 0, 0))) == ("r", "grey")


def test_the_sky_is_graded_and_the_dark_theme_is_dark(view):
    show(view, sky=True, ground=Ground(-1))
    image = pixels(view.grab_scene())
    blueness = image[: len(image) // 2 - 5 : 20, 0, 2] - image[: len(image) // 2 - 5 : 20, 0, 0]
    assert (np.diff(blueness) < 0).all()
    view.set_dark(True)
    assert pixels(view.grab_scene()).mean() < 0.35 < 0.65 < image.mean()


def test_a_shadow_falls_along_the_light_on_the_ground_and_on_bodies(view, block):
    # Light that travels along (1, -1, 0) moves a shadow by the caster's height.
    sun = Light("sun", "block", Pose(rot=axis_angle((-1, -1, 0), math.pi / 2)), directional=True)
    settings = {"ground": Ground(appearance=Appearance(GREY)), "lights": (sun,), "view": ABOVE}
    for floor in ((), (block("floor", (0, -0.05, 0), Box((3, 0.1, 3)), color=GREY),)):
        show(view, block(at=(0.05, 1, 0.05)), *floor, **settings)
        assert color_at(view, (1.05, 0, 0.05)).sum() < 0.87 * color_at(view, (-0.95, 0, 0.05)).sum()


def test_a_lamp_colours_the_side_that_faces_it(view, block):
    lamp = Light("lamp", "block", Pose((0.6, 0, 0.3)), color=(0, 1, 0))
    show(view, block(geometry=Sphere(0.4), color=GREY), lights=(lamp,))
    (near_red, near_green, _), (far_red, far_green, _) = (color_at(view, (x, 0, 0.3)) for x in (0.26, -0.26))
    assert near_green - near_red > 0.04 > abs(far_green - far_red)


def test_a_plate_a_millimetre_above_another_hides_it_wholly(view, block):
    under, over = block("a", geometry=Box((4, 0.1, 4))), block("b", (0, 0.001, 0), Box((4.2, 0.1, 4.2)), color=GREY)
    show(view, under, over, view=View((3, 2, 6), (0, 0, 0)))
    assert count(view, (1, 0, 0)) == 0


def test_edges_are_antialiased_at_rest_and_in_motion(view, block):
    glowing = Appearance((0, 0, 0), (0, 0, 0), emissive=(0.8, 0, 0))
    show(view, block(rot=axis_angle((0, 0, 1), 0.3), appearance=glowing))
    for image in (view.grab_scene(), view.findChild(QOpenGLWidget).grabFramebuffer()):
        green = pixels(image)[:, :, 1]
        assert ((green > 0.15) & (green < 0.6)).sum() > 100


def test_translucent_bodies_blend_from_back_to_front(view, block):
    red, green = (Appearance(color, (0, 0, 0), alpha=0.6) for color in ((1, 0, 0), (0, 1, 0)))
    bodies = block("near", (0, 0, 0.5), appearance=red), block("far", appearance=green)
    for order in (bodies, bodies[::-1]):
        show(view, *order, block("wall", (0, 0, -0.5), color=(0, 0, 0)))
        r, g, b = color_at(view, (0, 0, 0))
        assert (g / r, b) == pytest.approx((0.4, 0), abs=0.03)


@pytest.mark.parametrize("projection", ["mesh", "box"])
def test_a_texture_is_upright_and_not_mirrored(view, block, projection):
    textured = block(appearance=Appearance((1, 1, 1), texture="t"), mapping=TextureMapping(projection))
    show(view, textured, images={"t": QUARTERS})
    assert [hue_at(view, (x, y, 0.2)) for y in (0.1, -0.1) for x in (-0.1, 0.1)] == ["r", "g", "b", "grey"]


def test_a_sphere_projection_goes_round_z_and_takes_an_offset(view, block):
    for offset, hues in ((0.0, ["r", "g"]), (0.5, ["g", "r"])):
        mapping = TextureMapping("sphere", offset=(offset, 0))
        ball = block(geometry=Sphere(0.5), appearance=Appearance((1, 1, 1), (0, 0, 0), texture="t"), mapping=mapping)
        show(view, ball, images={"t": QUARTERS})
        assert [hue_at(view, (0, y, 0.4)) for y in (0.3, -0.3)] == hues


def test_a_ground_texture_repeats_every_metre(view):
    show(view, ground=Ground(appearance=Appearance((1, 1, 1), texture="t")), images={"t": QUARTERS}, view=ABOVE)
    assert [hue_at(view, (x, 0, 0.25)) for x in (-0.75, -0.25, 0.25, 0.75)] == ["r", "g", "r", "g"]


def test_a_damaged_texture_leaves_the_plain_colour(view, block):
    show(view, block(appearance=Appearance((0, 0, 1), texture="t")), images={"t": QUARTERS[:50]})
    assert hue_at(view, (0, 0, 0)) == "b"


@pytest.mark.parametrize(
    ("mode", "seen"), [("VISUAL", [True, False]), ("PHYSICS", [False, True]), ("BOTH", [True] * 2)]
)
def test_each_mode_shows_its_own_shapes(view, block, mode, seen):
    places = (-0.5, 0, 0), (0.5, 0, 0)
    show(view)
    empty = [color_at(view, place) for place in places]
    show(view, block("looks", places[0], collision=False), block("collides", places[1], visual=False))
    view.set_mode(ViewMode[mode])
    assert [np.abs(color_at(view, p) - e).max() > 0.1 for p, e in zip(places, empty, strict=True)] == seen


@pytest.fixture
def jointed(view, block):
    show(
        view,
        block("bot/a", (-0.4, 0, 0), color=GREY),
        block("bot/b", (0.4, 0, 0), color=GREY),
        Body("hidden"),
        robots=(Robot("bot", ""),),
        connectors=(Connector("bot/s", "bot/a"), Connector("bot/p", "bot/b")),
        joints=(Joint("bot/j", "joint6", "bot/s", "bot/p", (Axis("y"), Axis("swing1"))),),
    )
    return view


@pytest.mark.parametrize(
    ("path", "outline", "turning", "sliding", "frame"),
    [
        ("bot/a", True, False, False, False),
        ("bot", True, False, False, False),
        ("bot/j", True, True, True, False),
        ("bot/j/y", True, False, True, False),
        ("bot/s", False, False, False, True),
        ("hidden", False, False, False, True),
        ("nothing", False, False, False, False),
    ],
)
def test_a_selection_is_highlighted_by_its_kind(jointed, path, outline, turning, sliding, frame):
    jointed.set_selection([path])
    colors = (theme.SELECTION, theme.TURNING, theme.SLIDING, theme.AXIS_COLORS[1])
    assert [count(jointed, color) > 20 for color in colors] == [outline, turning, sliding, frame]


@pytest.mark.parametrize(
    ("overlay", "color"),
    [
        (Overlay.JOINT_AXES, theme.TURNING),
        (Overlay.FRAMES, theme.AXIS_COLORS[1]),
        (Overlay.CONTACTS, theme.CONTACT),
        (Overlay.CENTRES_OF_MASS, theme.MASS[0]),
    ],
)
def test_an_overlay_shows_through_the_bodies_only_while_it_is_on(jointed, frame, overlay, color):
    contacts = [(0.4, -0.2, 0, 0, 9, 0), (0, 0, 0, 0, 0, 0)]
    jointed.set_frame(frame((-0.4, 0, 0), (0.4, 0, 0), (0, 0, 0), contacts=contacts))
    jointed.set_overlay(overlay, True)
    assert count(jointed, color) > 20
    jointed.set_overlay(overlay, False)
    assert count(jointed, color) == 0


def test_the_banner_and_a_pressed_key_show_and_go(view):
    plain = pixels(view.grab_image())
    view.set_banner("<b>Stopped")
    view.set_key_hints([(["up", "a"], "Forward")], pressed=["a"])
    image = pixels(view.grab_image())
    assert (image[:40].max(axis=2) < 0.4).any()
    assert (np.abs(image[200:, 200:] - theme.LIGHT.key_lit).max(axis=2) < 0.02).sum() > 100
    view.set_banner("")
    view.set_key_hints([])
    assert np.array_equal(pixels(view.grab_image()), plain)


def test_the_buffers_of_meshes_that_left_the_model_are_freed(view, block, as_mesh):
    def buffers_after(key):
        body = block(geometry=MeshShape(key))
        model = Model(bodies=(body,), meshes={key: as_mesh(trimesh.creation.box())})
        view.set_model(replace(model, view=FRONT), reframe=True)
        assert hue_at(view, (0, 0, 0)) == "r"
        view.findChild(QOpenGLWidget).makeCurrent()
        return sum(bool(gl.glIsBuffer(name)) for name in range(1, 3000))

    counts = [buffers_after(key) for key in "abcde"]
    assert counts[1] == counts[-1] > 0


def test_a_light_can_be_added_after_a_textured_scene_has_gone(view, block):
    show(view, block(appearance=Appearance((1, 1, 1), texture="t")), images={"t": QUARTERS})
    color_at(view, (0, 0, 0))
    failures = []
    view.failed.connect(failures.append)
    show(view, block(), Body("lamp", Pose((0, 0, 1))), lights=(Light("lamp/light", "lamp"),))
    assert hue_at(view, (0, 0, 0)) == "r"
    assert not failures

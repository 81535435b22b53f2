"""The real widget under the mouse and the keys."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from sim_backend.model.bodies import Camera
from sim_backend.model.pose import Pose
from sim_backend.model.scene import Model, View
from widgets.viewport import Overlay, Viewport, widget
from widgets.viewport.renderer import Renderer

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier
FACE = (0.6, 0.1, 0.2)


@pytest.fixture(autouse=True)
def two_blocks(view, block):
    bodies = block("left", (-0.5, 0, 0)), block("right", (0.5, 0, 0))
    cameras = (Camera("eye", "left", Pose((0, 0, 1))),)
    view.set_model(Model(bodies=bodies, cameras=cameras, view=View((0, 0, 3), (0, 0, 0))), reframe=True)


def drag(view, button, start, step):
    QTest.mousePress(view, button, pos=start)
    QTest.mouseMove(view, start + step / 2)
    QTest.mouseMove(view, start + step)
    QTest.mouseRelease(view, button, pos=start + step)


def test_a_click_picks_a_body_or_nothing_and_a_drag_does_not(view):
    picks = []
    view.picked.connect(picks.append)
    for point in (FACE, (0, 0, 0)):
        QTest.mouseClick(view, LEFT, pos=view.project(point).toPoint())
    drag(view, LEFT, view.project(FACE).toPoint(), QPoint(30, 0))
    assert picks == ["right", ""]


def test_orbiting_drags_the_near_side_round_the_target(view):
    drag(view, LEFT, QPoint(200, 150), QPoint(40, 30))
    assert view.project((0, 0, 0)).toTuple() == pytest.approx((200, 150))
    assert view.project((0, 0, 1)).x() > 210
    assert view.project((0, 0, 1)).y() > 160


def test_panning_keeps_the_grabbed_point_under_the_pointer(view):
    start = view.project(FACE)
    drag(view, RIGHT, start.toPoint(), QPoint(-60, 24))
    assert (view.project(FACE) - start).toTuple() == pytest.approx((-60, 24), abs=0.01)


@pytest.mark.parametrize("steps", [[120], [8] * 15], ids=["wheel", "trackpad"])
def test_scrolling_zooms_towards_the_pointer(view, steps):
    place, other = view.project(FACE), view.project((0.4, 0.1, 0.2))
    for step in steps:
        phase = Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(place, QPointF(), QPoint(), QPoint(0, step), Qt.MouseButton.NoButton, PLAIN, phase, False)
        QApplication.sendEvent(view, event)
    assert view.project(FACE).toTuple() == pytest.approx(place.toTuple())
    assert (view.project((0.4, 0.1, 0.2)) - place).x() == pytest.approx((other - place).x() / 0.85, rel=1e-3)


def test_framing_the_selection_or_a_double_click_centres_the_body(view):
    view.set_selection(["left"])
    view.frame_selection()
    assert view.project((-0.5, 0, 0)).toTuple() == pytest.approx((200, 150))
    view.frame_all()
    QTest.mouseDClick(view, LEFT, pos=view.project(FACE).toPoint())
    assert view.project((0.5, 0, 0)).toTuple() == pytest.approx((200, 150))


def test_following_brings_the_body_to_the_middle_and_a_pan_ends_it(view, qtbot, frame):
    with qtbot.waitSignal(view.camera_changed):
        view.follow("right")
    view.set_frame(frame((0, 0, 0), (4, 1, 0)))
    qtbot.waitUntil(lambda: (view.project((4, 1, 0)) - QPointF(200, 150)).manhattanLength() < 2, timeout=90_000)
    drag(view, LEFT, QPoint(50, 50), QPoint(30, 0))
    assert view.following == "right"
    with qtbot.waitSignal(view.camera_changed):
        drag(view, RIGHT, QPoint(50, 50), QPoint(30, 0))
    assert view.following is None


def test_an_orbit_leaves_a_robots_camera(view, qtbot):
    view.look_through("eye")
    assert view.looking_through == "eye"
    assert view.project((-0.5, 0, 0)).toTuple() == pytest.approx((200, 150))
    with qtbot.waitSignal(view.camera_changed):
        drag(view, LEFT, QPoint(50, 50), QPoint(30, 0))
    assert view.looking_through is None


def test_a_click_takes_the_keyboard_but_keys_and_drops_pass_on(view):
    view.clearFocus()
    QTest.mouseClick(view, LEFT)
    assert view.focusWidget() is view
    event = QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_Up, PLAIN)
    QApplication.sendEvent(view, event)
    assert not event.isAccepted()
    assert not view.acceptDrops()


def test_nothing_is_drawn_while_nothing_changes(view, qtbot, frame, monkeypatch):
    view.set_frame(frame((-0.5, 0, 0), (0.5, 0, 0)))
    canvas, requests = view.findChild(QOpenGLWidget), []
    with monkeypatch.context() as patch:  # The requests are counted, since the window manager also causes paints.
        patch.setattr(canvas, "update", lambda: requests.append(1))
        view.set_frame(frame((-0.5, 0, 0), (0.5, 0, 0)))
        view.set_selection([])
        view.set_overlay(Overlay.FRAMES, False)
        view.set_banner("")
        view.set_key_hints([])
        assert not requests
        view.set_frame(frame((0, 0, 0), (0.5, 0, 0)))
        assert len(requests) == 1


def test_the_view_does_not_redraw_by_itself_once_it_has_drawn_at_its_best(view):
    view.grab_image()
    assert not [timer for timer in view.findChildren(QTimer) if timer.isActive()]


def test_a_failure_to_draw_is_said_in_the_view_until_a_new_model_is_drawn(view, qtbot, monkeypatch):
    with monkeypatch.context() as patch, qtbot.waitSignal(view.failed, timeout=90_000) as failure:
        patch.setattr(Renderer, "draw", lambda *_: 1 / 0)
        view.frame_all()
    label = view.findChild(QLabel)
    assert "division by zero" in failure.args[0]
    assert (label.isVisible(), label.text()) == (True, failure.args[0])
    view.set_model(Model(), reframe=True)
    assert view.grab_scene().pixelColor(5, 5).lightness() > 128
    assert not label.isVisible()


def test_without_opengl_the_view_says_so_and_still_takes_every_call(qtbot, monkeypatch, block, frame):
    monkeypatch.setattr(widget, "graphics_problem", lambda: "No driver.")
    view = Viewport()
    qtbot.addWidget(view)
    with qtbot.waitSignal(view.failed, timeout=90_000):
        view.show()
    view.set_model(Model(bodies=(block(),)), reframe=True)
    view.set_frame(frame((1, 0, 0)))
    assert view.findChild(QLabel).isVisible()
    assert "No driver. Run `linkwork doctor`" in view.findChild(QLabel).text()
    assert not view.grab_image().isNull()

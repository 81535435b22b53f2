"""The orthographic views, the Sketch tool and the gear dialog, in the real window."""

import math

import numpy as np
import pytest
from linkage_sketcher import Sketching
from PySide6.QtCore import QPoint

from sim_backend.commands.files import Load
from widgets.viewport.hud import Triad


@pytest.fixture
def sketching(user):
    return Sketching(user)


def test_a_four_bar_with_a_coupler_point_is_sketched_from_the_top_pulled_and_geared(sketching):
    user, client, view, tool = sketching.user, sketching.client, sketching.view, sketching.tool
    sketching.open()
    user.press("5")
    user.wait(lambda: view.lens.axes[2, 1] > 0.99)
    view.frame_points(np.array([(-0.25, 0, -0.3), (0.25, 0, 0)]))
    a, b, c, d, point = ((x, 0.05, -y) for x, y in ((-0.1, 0.04), (-0.1, 0.1), (0.1, 0.2), (0.1, 0.04), (-0.04, 0.24)))
    sketching.start(a)
    for corner in (b, c, d):
        sketching.make(corner)
    user.press("Escape")
    user.wait(lambda: not tool.first)
    sketching.mode("ground")
    for pin in (a, d):
        sketching.make(pin)
    sketching.mode("pin")
    sketching.start((0, 0.05, -0.15))
    sketching.make(point)
    sketching.shows(1)

    text = sketching.scene.text
    sketching.drag(sketching.at(b), sketching.at((0, 0.05, -0.04)), release=False)
    user.wait(lambda: view.graph.connector_pose("link/bar/end").trn[0] == pytest.approx(-0.04, abs=2e-3))
    user.press("Escape")
    user.xdotool("mouseup", 1)
    user.wait(lambda: view.graph.connector_pose("link/bar/end").trn == pytest.approx(b, abs=1e-6))
    assert sketching.scene.text == text
    sketching.edit(lambda: sketching.drag(sketching.at(d), sketching.at((0.12, 0.05, -0.06))))
    assert view.graph.connector_pose("link_3/bar/end").trn == pytest.approx((0.12, 0.05, -0.06), abs=1e-6)
    sketching.edit(lambda: user.press("ctrl+z"))
    assert sketching.scene.text == text

    user.press("F5")
    user.wait(lambda: client.running)
    sketching.drag(sketching.at(b), sketching.at((0, 0.05, -0.04)), release=False)
    user.wait(lambda: abs(user.axis("pivot").pos - math.pi / 2) > 0.5)
    user.xdotool("mouseup", 1)
    user.press("F5")
    user.wait(lambda: not client.running)

    sketching.bench.selection.set(["pivot", "pivot_2"])
    sketching.window.menus.actions["add_gear"].trigger()
    dialog = sketching.dialog()
    dialog.backlash.setValue(2)
    sketching.edit(lambda: user.enter(dialog.efficiency, "85"))
    (gear,) = client.model.gears
    assert (gear.up, gear.down, gear.ratio, gear.efficiency) == ("pivot", "pivot_2", -0.5, 0.85)
    assert gear.backlash == pytest.approx(math.radians(2))


def test_keys_and_the_triad_give_orthographic_views(sketching):
    user, view = sketching.user, sketching.view
    sketching.open()
    user.ask(Load("panda", alone=True))
    user.wait(lambda: not sketching.tool.active and not view.lens.orthographic)
    up = np.array(sketching.client.model.up_vector)
    user.click(view, QPoint(view.width() - 20, 60))
    for key, eye in (("5", up), ("6", (1, 0, 0)), ("4", np.cross((1, 0, 0), up))):
        user.press(key)
        user.wait(lambda eye=eye: view.lens.orthographic and np.allclose(view.lens.axes[2], eye))
        assert view.project((0.1, 0.2, 0.3)) == view.project(tuple(np.add((0.1, 0.2, 0.3), np.multiply(eye, 0.2))))
    triad = view.findChild(Triad)
    for eye in ((1, 0, 0), (-1, 0, 0)):
        user.click(triad, triad.tip(0).toPoint())
        user.wait(lambda eye=eye: np.allclose(view.lens.axes[2], eye))
    user.press("ctrl+Left")
    user.wait(lambda: not view.lens.orthographic)


def test_a_linkage_that_is_opened_again_fills_the_sketch(sketching, write):
    bar = '<bar length="0.1"><connector name="start"/><connector name="end" along="1"/></bar>'
    scene = f'<scene format="1"><view eye="1 1 3" target="0 0 0"/><body name="rod" trn="0 0.2 0">{bar}</body></scene>'
    sketching.user.ask(Load(str(write("rod.xml", scene))))
    sketching.open()
    start, end = (sketching.view.project((x, 0.2, 0)) for x in (0, 0.1))
    assert 0.3 < (end.x() - start.x()) / sketching.view.width() < 0.6

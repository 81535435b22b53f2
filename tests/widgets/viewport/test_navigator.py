import math

import numpy as np
import pytest
from msgspec.structs import replace

from sim_backend.model.bodies import Camera, Connector
from sim_backend.model.joints import Axis, Joint
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Ground, Model, View
from widgets.viewport.markers import axis_lines
from widgets.viewport.navigator import Navigator
from widgets.viewport.scene_graph import SceneGraph


def staged(model):
    graph = SceneGraph()
    navigator = Navigator(graph)
    graph.set_model(model)
    navigator.model_changed(reframe=True)
    return graph, navigator


@pytest.fixture
def mobile_base(block):
    return Model(
        ground=Ground(),
        robots=(Robot("bot", "", root="bot/base"),),
        bodies=(block("bot/base"),),
        cameras=(Camera("bot/eye", "bot/base", Pose((0, 1, 0)), fov=0.5),),
    )


@pytest.mark.parametrize("heading", range(0, 360, 45))
def test_a_walking_robot_stays_in_the_picture_and_returns_with_a_reset(mobile_base, frame, heading):
    graph, navigator = staged(mobile_base)
    start = navigator.lens.project((0, 0, 0))
    for metres in np.linspace(0, 20, 60):
        place = (metres * math.cos(math.radians(heading)), 0, metres * math.sin(math.radians(heading)))
        graph.set_poses(frame(place).poses)
        navigator.keep_robot_in_view(restarted=False)
        assert all(navigator.lens.sees(corner) for corner in graph.corners())
    graph.set_poses(frame((0, 0, 0)).poses)
    navigator.keep_robot_in_view(restarted=True)
    assert navigator.lens.project((0, 0, 0)) == pytest.approx(start)


@pytest.mark.parametrize(("pan", "walk"), [(0, 0.05), (3000, 5.0)])
def test_the_camera_stays_put_for_a_small_step_or_when_the_user_looks_elsewhere(mobile_base, frame, pan, walk):
    graph, navigator = staged(mobile_base)
    navigator.pan(pan, 0, navigator.orbit.distance)
    eye = navigator.lens.eye
    graph.set_poses(frame((walk, 0, 0)).poses)
    navigator.keep_robot_in_view(restarted=False)
    assert navigator.lens.eye == pytest.approx(eye)


def test_following_smooths_out_a_gait_and_settles_on_the_body(mobile_base, frame):
    graph, navigator = staged(mobile_base)
    navigator.follow("bot/base")
    heights = []
    for tick in range(240):
        graph.set_poses(frame((tick / 100, 0.02 * math.sin(math.tau * 4 * tick / 60), 0)).poses)
        navigator.glide(1 / 60)
        heights.append(navigator.lens.eye[1])
    assert np.ptp(heights[120:]) < 0.2 * 0.04
    assert not all(navigator.glide(1 / 60) for _ in range(300))
    assert navigator.lens.project(graph.poses[0, :3]) == pytest.approx((320, 240), abs=0.5)


def test_a_robots_camera_rides_on_its_body_and_has_its_own_angle(mobile_base, frame):
    graph, navigator = staged(mobile_base)
    navigator.look_through("bot/eye")
    graph.set_poses(frame((3, 0, 0)).poses)
    assert navigator.lens.project((3, 1 + 0.5 * 2, -2)) == pytest.approx((320, 0))


@pytest.mark.parametrize(("start", "path"), [("follow", "bot/base"), ("look_through", "bot/eye")])
def test_the_camera_lets_go_of_what_has_left_the_model(mobile_base, start, path):
    graph, navigator = staged(mobile_base)
    getattr(navigator, start)(path)
    navigator.model_changed(reframe=False)
    assert path in (navigator.following, navigator.looking_through)
    graph.set_model(Model())
    navigator.model_changed(reframe=False)
    assert (navigator.following, navigator.looking_through) == (None, None)


def test_a_scenes_own_view_survives_a_resize(block):
    _, navigator = staged(Model(bodies=(block(),), view=View((1, 2, 3), (0, 0, 0))))
    navigator.resize(300, 900)
    assert navigator.lens.eye == pytest.approx((1, 2, 3))


def test_a_model_framed_before_the_view_has_its_shape_is_framed_again(block):
    graph, navigator = staged(Model(bodies=(block("a"), block("b", (5, 0, 0)))))
    navigator.resize(200, 900)
    assert all(navigator.lens.sees(corner) for corner in graph.corners())


def test_each_arrow_of_a_gimbal_lies_along_the_line_that_its_axis_turns_about(block):
    joint = Joint("j", "joint6", "s", "p", tuple(Axis(name) for name in ("y", "swing1", "swing2", "twist")))
    socket, values = Pose((1, 0, 0), axis_angle((1, 1, 0), 0.7)), np.array([0.2, 0.5, -0.8, 1.1])
    plug = socket @ joint.motion(values)
    graph, _ = staged(
        Model(
            bodies=(block("a"), block("b", plug.trn, rot=plug.rot)),
            connectors=(Connector("s", "a", socket), Connector("p", "b")),
            joints=(joint,),
        )
    )
    for nudge, (_, turns, _, direction) in zip(1e-6 * np.eye(4), axis_lines(graph, joint), strict=True):
        nudged = socket @ joint.motion(values + nudge)
        change = 2 * np.array((nudged @ plug.inverse()).rot[1:]) if turns else np.subtract(nudged.trn, plug.trn)
        assert change / 1e-6 == pytest.approx(direction, abs=1e-5)


def test_in_a_scene_the_camera_waits_until_the_robot_nears_the_edge(mobile_base, frame):
    graph, navigator = staged(replace(mobile_base, file="yard.xml", view=View((0, 4, 9), (0, 0, 0))))
    for metres in np.linspace(0, 30, 301):
        graph.set_poses(frame((metres, 0, 0)).poses)
        navigator.keep_robot_in_view(restarted=False)
        assert navigator.lens.sees((metres, 0, 0))
        assert metres > 2.5 or navigator.lens.eye == pytest.approx((0, 4, 9))

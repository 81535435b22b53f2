import math

import pytest
from scene_builder import Builder

from sim_backend import formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import files


def degrees(model):
    return [round(math.degrees(axis.pos)) for axis in model.axis.values() if axis.turns]


def test_the_panda_arrives_posed_but_a_scene_that_states_no_pose_keeps_it_upright(write):
    alone = formats.read(formats.locate("panda")).model
    assert degrees(alone) == [0, -20, 0, -120, 0, 100, 45]
    assert degrees(formats.read(files.new_scene(Documents(), alone)).model) == degrees(alone)
    released = write("cell.xml", '<scene format="1"><robot name="panda" source="panda"/></scene>')
    assert degrees(formats.read(released).model) == [0] * 7


def test_a_new_scene_takes_the_chosen_up_axis_and_a_cameras_angle_is_typed_in_degrees(user):
    builder, form = Builder(user), user.window.building.properties
    user.click_action("new_scene")
    builder.settle(lambda: "up" in form.fields and form.fields["up"].isVisible())
    form.fields["up"].picker.setFocus()
    builder.edit(lambda: user.press("Down"))
    assert user.client.model.gravity == pytest.approx((0, 0, -9.80665))
    assert builder.view.lens.axes[0][2] == pytest.approx(0)  # The horizon is level.
    assert builder.parts.session.up_axis == "z"

    builder.edit(lambda: builder.button("add_camera"))
    builder.fill("fov", "90")
    assert user.client.model.cameras[0].fov == pytest.approx(1)
    user.enter(form.fields["fov"].boxes[0], "180")
    user.wait(lambda: "less than 180°" in user.alert)

    builder.edit(lambda: builder.parts.additions.add_robot("panda"))
    assert degrees(user.client.model) == [0, -20, 0, -120, 0, 100, 45]

from sim_backend.model.bodies import Body, Connector
from sim_backend.model.joints import Axis, Joint
from sim_backend.model.scene import Model
from widgets.core.selection import Selection

MODEL = Model(
    bodies=(Body("base"), Body("arm")),
    connectors=(Connector("base/c", "base"), Connector("arm/c", "arm")),
    joints=(Joint("neck", "universaljoint", "base/c", "arm/c", (Axis("swing1"), Axis("swing2"))),),
)


def test_watchers_hear_only_of_real_changes():
    selection, heard = Selection(), []
    selection.watch(lambda: heard.append(selection.paths))
    selection.set(["arm", "gone", "arm"])
    selection.set(["arm", "gone"])
    selection.keep_within(MODEL)
    selection.set([""])
    assert heard == [("arm", "gone"), ("arm",), ()]


def test_an_axis_stands_for_the_body_that_it_moves():
    selection = Selection()
    selection.set(["neck/swing2"])
    assert selection.body(MODEL) == "arm"

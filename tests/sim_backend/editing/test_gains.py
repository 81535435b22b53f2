import math

import pytest
from urdf_text import pendulum, robot

from sim_backend import formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.drives import set_gain

PARTS = """<attr unit_length="mm" unit_rotation="deg"/>
<body name="a" dynamical="false"><connector name="c"/></body><body name="b"><connector name="c"/></body>
<slider name="j" sock="a/c" plug="b/c" spring="7"/>"""


def change(file, axis, *gains):
    documents = Documents()
    for name, value in gains:
        holder = set_gain(documents, formats.read(file, texts=documents.texts()).model, axis, name, value)
    return holder.path.name, formats.read(file, texts=documents.texts()).model.axis[axis]


@pytest.mark.parametrize(
    ("opened", "axis", "holder"),
    [("r.xml", "r/j", "r.xml"), ("own.xml", "j", "own.xml"), ("placing.xml", "r/j", "r_conf.xml")],
)
def test_a_gain_goes_on_the_joint_if_that_is_in_the_open_text_and_else_in_the_conf_file(write, opened, axis, holder):
    file = write("r.xml", f"<namespace>{PARTS}</namespace>").with_name(opened)
    write("own.xml", f"<scene>{PARTS}</scene>")
    write("placing.xml", '<scene><robot source="r.xml"/></scene>')
    name, changed = change(file, axis, ("spring", 2.5e10), ("damper", 0.003), ("flim", 40))
    assert name == holder
    assert (changed.spring, changed.damper, changed.flim) == pytest.approx((2.5e10, 0.003, 40))


def test_a_conf_file_that_overrules_the_joint_is_what_changes(write):
    write("r_conf.xml", '<conf><drive path="j" spring="9"/></conf>')
    name, changed = change(write("r.xml", f"<namespace>{PARTS}</namespace>"), "r/j", ("spring", 3))
    assert (name, changed.spring) == ("r_conf.xml", 3)


def test_a_cleared_gain_is_the_files_own_again(write):
    _, changed = change(write("r.urdf", robot(pendulum())), "r/j", ("flim", 3), ("spring", 5), ("flim", None))
    assert (changed.flim, changed.spring) == (math.inf, 5)

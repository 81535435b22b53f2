"""Making a variable of a number changes nothing until the variable does."""

import math

import numpy as np
import pytest

from sim_backend import formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.parameterizing import make_variable
from sim_backend.editing.variables import set_variables
from sim_backend.formats.syntax.notation import Notation

SCENE = """<scene unit_length="mm" unit_mass="g">
  <box name="block" size="100"/>
  <body name="part" auto_mass="true" trn="10 2cm 30" rot="30deg@x">
    <connector name="middle"/><attach connector="middle" shape="block"/>
  </body>
</scene>"""


def numbers(model):
    body = model.body["part"]
    return [*body.pose.trn, *body.pose.rot, body.mass, body.linear_damping, *np.diag(body.inertia)]


@pytest.mark.parametrize(
    ("path", "attribute", "index", "value", "read"),
    [
        ("part", "trn", 0, 0.25, lambda body: body.pose.trn[0]),
        ("part", "trn", 1, -0.25, lambda body: body.pose.trn[1]),
        ("part", "rot", 0, 1.0, lambda body: 2 * math.asin(body.pose.rot[1])),
        ("part", "mass", 0, 3.0, lambda body: body.mass),
        ("part", "linear_damping", 0, 0.5, lambda body: body.linear_damping),
        ("part", "vel", 2, 0.5, lambda body: body.vel[2]),
        ("block", "size", 1, 0.3, lambda body: body.shapes[0].geometry.size[1]),
    ],
)
def test_the_model_stays_and_then_follows_the_variable_in_si(write, path, attribute, index, value, read):
    documents, before = Documents(), formats.read(write("scene.xml", SCENE)).model
    editor = SceneEditor(documents, before)
    make_variable(editor, [path], attribute, index, "it")
    assert numbers(editor.model) == pytest.approx(numbers(before), rel=1e-5)
    (variable,) = editor.model.variables
    edited = formats.read(write("edited.xml", next(iter(documents.texts().values())))).model
    set_variables(documents, edited, {"it": Notation.of(variable).write(value)}, "Change")
    changed = formats.read(documents.open(edited.file).path, texts=documents.texts()).model
    assert read(changed.body["part"]) == pytest.approx(value)
    documents.undo()
    documents.undo()
    assert not documents.texts()

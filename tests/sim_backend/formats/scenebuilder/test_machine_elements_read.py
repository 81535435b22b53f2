"""Reading bars, springs, gears and motors."""

import math

import pytest

from sim_backend import formats

MACHINE = """<scene format="1">
  <body name="frame" dynamical="false"><connector name="c"/><connector name="far" trn="1 0 0"/></body>
  <body name="a"><connector name="c"/></body>
  <body name="b"><connector name="c"/></body>
  <hinge name="turn" sock="frame/c" plug="a/c"/>
  <slider name="slide" sock="frame/c" plug="b/c"/>
  <spring name="coil" sock="frame/far" plug="b/c" length="0.4" spring="20"/>
  {}
</scene>"""


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        ('<gear up="turn" down="slide" ratio="2" lead="5mm"/>', 'cannot be given together with "ratio"'),
        ('<gear up="slide" down="turn" radius="5mm"/>', "needs an up that turns and a down that slides"),
        ('<gear up="turn" down="slide" efficiency="0"/>', "must be more than 0"),
        ('<gear up="turn" down="slide" efficiency="90"/>', "from 0 to 1"),
        ('<gear up="turn" down="slide" backlash="1deg"/>', "backlash"),
        ('<gear up="turn" down="coil"/>', "is a spring"),
        ('<hinge sock="a/c" plug="b/c" no_load_speed="90rpm"/>', 'needs "flim"'),
        ("<bar/>", "must stand inside a <body>"),
        ('<body><connector along="0.5"/></body>', "inside a <bar>"),
    ],
)
def test_a_faulty_element_is_refused_with_its_line_and_cause(write, element, cause):
    reading = formats.read(write("scene.xml", MACHINE.format(element)))
    assert reading.model is None
    assert [(it.line, cause in it.message) for it in reading.problems] == [(8, True)]


def test_a_screw_is_read_in_its_own_units_and_ignores_a_default_radius(write):
    gear = '<attr radius="3"/><gear unit_length="mm" up="turn" down="slide" lead="4" backlash="0.1" efficiency="35%"/>'
    (screw,) = formats.read(write("scene.xml", MACHINE.format(gear))).model.gears
    assert (screw.ratio, screw.backlash, screw.efficiency) == pytest.approx((0.004 / math.tau, 1e-4, 0.35))

"""Slips that leave a file legal, and its physics wrong."""

import pytest

from sim_backend.formats import read

STEEL = '<attr unit_length="mm" auto_mass="true"/><pmat name="steel" density="7.8[g/cm^3]"/>'


def bar(body="", size="200 10 10", pmat='pmat="steel"'):
    return f"""{STEEL}
        <body name="rod" {body}><connector name="c" trn="100 0 0"/>
          <box name="bar" size="{size}"/><attach connector="c" shape="bar" {pmat}/>
        </body>"""


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (bar(pmat=""), 2, "weighs 0.02 g"),
        (bar(size="0.2 0.01 0.01"), 3, "only 0.2 mm"),
        (bar('mass="2"'), 2, "is ignored: its shapes weigh 156 g"),
        (bar('mass="0.25" auto_mass="false"'), 2, "2 m out"),
        (f'{STEEL}\n<body name="rod"/>', 2, "no shape with mass"),
    ],
    ids=["no density", "metres for millimetres", "mass and auto_mass", "no inertia", "no shape"],
)
def test_a_likely_slip_gets_one_warning_at_its_own_line(reading, text, line, words):
    (problem,) = reading(text).problems
    assert (problem.severity, problem.line) == ("warning", line)
    assert words in problem.message


@pytest.mark.parametrize("text", [bar(), bar('dynamical="false"', pmat=""), bar('mass="2" inertia="9" auto_mass="0"')])
def test_a_body_that_is_fully_described_gets_none(reading, text):
    assert reading(text).problems == ()


@pytest.mark.parametrize("inertia", ["0.00052", "2.6e-6 0.00052 0.00052", "0.004"])
def test_a_bare_inertia_that_is_plainly_in_si_is_doubted_in_a_millimetre_file(reading, inertia):
    (problem,) = reading(bar(f'mass="0.156" inertia="{inertia}" auto_mass="0"')).problems
    assert (problem.severity, problem.line) == ("warning", 2)
    assert "If kg·m² is meant, write [kg*m^2]" in problem.message


@pytest.mark.parametrize("inertia", ["2.6 521 521", "2.6e-6[kg*m^2] 5.2e-4[kg*m^2] 5.2e-4[kg*m^2]"])
def test_an_inertia_in_the_files_units_or_with_its_own_is_not(model, inertia):
    (body,) = model(bar(f'mass="0.156" inertia="{inertia}" auto_mass="0"')).bodies
    assert [body.inertia[0][0], body.inertia[1][1]] == pytest.approx([2.6e-6, 5.2e-4], rel=0.01)


def lacking(mesh, body=""):
    return f"""<body name="b" {body}><connector name="c"/><box name="s"/><pmat name="p"/>
        <mesh name="m" filename="gone.stl" {mesh}/>
        <attach connector="c" shape="s" pmat="p"/><attach connector="c" shape="m"/></body>"""


@pytest.mark.parametrize("text", [lacking('collision="0"'), lacking('collision="0" mass="0"', 'auto_mass="1"')])
def test_a_missing_mesh_that_is_only_drawn_is_a_warning_and_a_cube(reading, text):
    result = reading(text)
    assert [(it.severity, it.line, "gone.stl" in it.message) for it in result.problems] == [("warning", 2, True)]
    assert [shape.collision for shape in result.model.bodies[0].shapes] == [True, False]
    assert result.model.bodies[0].mass == pytest.approx(1)


@pytest.mark.parametrize("text", [lacking(""), lacking('collision="0"', 'auto_mass="1"')])
def test_a_missing_mesh_that_collides_or_weighs_is_an_error(error, text):
    assert "no file" in error(text).message


GHOST = '<body name="b"><connector name="c"/><box name="s" collision="0"/><attach connector="c" shape="s"/></body>'
GHOST_URDF = """<robot name="g"><link name="b"><visual><geometry><box size="1 1 1"/></geometry></visual>
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial></link></robot>"""


def test_a_free_robot_with_no_collision_shapes_is_told_that_it_will_fall(reading, write):
    urdf = write("g.urdf", GHOST_URDF)
    placed = reading('<ground/><robot source="g.urdf" free="true"/>', root="scene")
    for result in (reading(GHOST), read(urdf, free=True), placed):
        (problem,) = result.problems
        assert (problem.severity, "fall through the ground" in problem.message) == ("warning", True)


def test_one_whose_weight_is_compensated_is_not(reading):
    assert reading(GHOST.replace("<body ", '<body gravity_compensation="1" ')).problems == ()


def test_one_that_is_fixed_mounted_or_weightless_is_not(reading, write):
    assert read(write("g.urdf", GHOST_URDF)).problems == ()
    post = '<body name="p" dynamical="false"><connector name="c"/></body>'
    assert reading(f'<ground/>{post}<robot source="g.urdf" mount="p/c"/>', root="scene").problems == ()
    assert reading(GHOST + '<gravity accel="0 0 0"/>').problems == ()

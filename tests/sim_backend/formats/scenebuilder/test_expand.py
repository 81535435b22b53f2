import math

import pytest

from sim_backend.formats import limits, read
from sim_backend.formats.scenebuilder import expand


def masses(model):
    return {body.path.removeprefix("r/"): body.mass for body in model.bodies}


def test_defaults_last_until_their_parent_closes(model):
    text = '<body name="a"/><namespace name="n"><attr mass="2"/><body name="b"/><body name="c" mass="3"/>'
    text += '<body name="d" mass=""/></namespace><body name="e"/>'
    assert masses(model(text)) == {"a": 1, "n/b": 2, "n/c": 3, "n/d": 1, "e": 1}


def test_a_default_that_does_not_suit_an_element_passes_it_by(model):
    text = '<attr mass="2"/><box name="s"/><body name="b" auto_mass="1"><connector name="c"/></body>'
    assert masses(model(text + '<pmat name="p" density="7"/><attach connector="b/c" shape="s" pmat="p"/>')) == {"b": 7}


def test_a_default_that_suits_nothing_is_one_error(error):
    assert error('<body/>\n<attr mass="-2"/>\n<body/><body/>').line == 2


def test_units_scale_what_is_written_but_no_default(model):
    found = model(
        '<attr unit_length="cm" unit_mass="g" unit_time="min"/><body mass="500" inertia="30" vel="6"/><body/>'
    )
    assert (found.bodies[0].mass, found.bodies[0].inertia[1][1], found.bodies[0].vel[2]) == pytest.approx(
        (0.5, 3e-6, 1e-3)
    )
    assert (found.bodies[1].mass, found.bodies[1].inertia[1][1]) == (1, 1)


def test_an_import_inherits_units_and_a_conf_file_does_not(model, write):
    write("parts/part.xml", '<namespace name="ignored"><attr unit_mass="g"/><body name="b" trn="5 0 0"/></namespace>')
    text = '<attr unit_length="mm"/><import name="p" filename="parts\\part.xml" trn="0 0 7" rot="90deg@z"/>'
    found = model(text + '<body name="after" mass="2"/>', conf='<orientation offset="-2"/>')
    assert found.body["r/p/b"].pose.trn == pytest.approx((0, 2.005, 0.007))
    assert found.body["r/after"].mass == 2


def test_repeated_and_missing_names_get_suffixes(model):
    assert list(masses(model('<body/><body/><body name="x"/><body name="x_2"/><body name="x"/>'))) == [
        *("body", "body_2", "x", "x_2", "x_3")
    ]


def test_a_made_up_name_never_takes_one_that_is_stated_later(model):
    text = '<box/><body name="x"/><body name="x" mass="2"/><for end="1"><body name="box"/></for><body name="x_2"/>'
    assert masses(model(text)) == {"x": 1, "x_3": 2, "box": 1, "x_2": 1}


def test_loops_nest_and_variables_take_the_longest_name(model):
    text = '<var name="ij" value="10"/><for var="i" begin="1" end="3"><for var="j" begin="0" end="$i">'
    text += '<body name="b$i_${j}x${$j+1}" mass="$ij*$i+$j"/></for></for>'
    assert masses(model(text)) == {"b1_0x1": 10, "b2_0x1": 20, "b2_1x2": 21}


def test_a_default_may_use_the_variable_of_a_later_loop(model):
    assert masses(model('<attr mass="$i"/><for var="i" begin="2" end="4"><body/></for>')) == {"body": 2, "body_2": 3}


def test_given_variables_override_those_of_the_file(model, reading):
    text = '<var name="load" value="2"/><body mass="$load"/>'
    assert masses(model(text, variables={"load": "500g"})) == {"body": 0.5}
    (problem,) = reading(text, variables={"laod": "3"}).problems
    assert problem.severity == "error"  # Or a shell loop would compare the same scene with itself.
    assert 'Did you mean "load"' in problem.message


def test_a_module_makes_nothing_until_imported_and_may_come_later(model):
    text = (
        '<import name="leg" path="leg"><var name="m" value="4"/></import><module name="leg"><body mass="$m"/></module>'
    )
    assert masses(model(text)) == {"leg/body": 4}


def test_a_module_of_another_file_is_reached_through_its_import(model, write):
    write("lib.xml", '<namespace><module name="m"><body name="b"/></module></namespace>')
    assert masses(model('<import name="lib" filename="lib.xml"/><import name="x" path="lib/m"/>')) == {"x/b": 1}


@pytest.mark.parametrize("path", ["b/c", "../b/c", "../../n/b/c", "n/b/c"])
def test_a_path_starts_at_the_parent_then_the_element_then_outward(model, path):
    text = f'<box name="s"/><namespace name="n"><body name="b"><connector name="c"/></body><attach connector="{path}"'
    assert len(model(text + ' shape="s"/></namespace>').bodies[0].shapes) == 1


def test_the_nearest_of_two_matches_wins(model):
    text = '<sphere name="s" radius="3"/><body><sphere name="s" radius="2"/><connector name="c"/>'
    assert model(text + '<attach connector="c" shape="s"/></body>').bodies[0].shapes[0].geometry.radius == 2


def test_a_link_stands_for_a_path_attribute(model, pair):
    (joint,) = model(pair + '<hinge><link name="sock" path="../a/c"/><link name="plug" path="b/c"/></hinge>').joints
    assert (joint.sock, joint.plug) == ("r/a/c", "r/b/c")


def test_an_origin_leads_back_through_loops_and_imports(reading, write):
    part = '<namespace>\n<body name="é" mass="2"/></namespace>'
    file = write("part.xml", part)
    result = reading('\n<for end="1">\n<import filename="part.xml"/></for>')
    span, attributes, via = (getattr(result.model.bodies[0].origin, name) for name in ("span", "attributes", "via"))
    assert (span.file, span.line, part[span.start : span.end]) == (str(file), 2, '<body name="é" mass="2"/>')
    assert part[attributes["mass"].start : attributes["mass"].end] == "2"
    assert [(it.file, it.line) for it in via] == [(result.file, 2), (result.file, 3)]
    assert result.files == (result.file, str(file), str(file.with_name("r_conf.xml")))


def test_unsaved_text_wins_even_for_files_that_do_not_exist(write, tmp_path):
    file = write("r.xml", "broken")
    texts = {
        str(file): '<namespace><import name="p" filename="new.xml"/></namespace>',
        str(tmp_path / "new.xml"): '<namespace><body name="b"/></namespace>',
        str(tmp_path / "r_conf.xml"): "<c><desc>Unsaved</desc></c>",
    }
    (robot,) = read(file, texts=texts).model.robots
    assert (robot.root, robot.description) == ("r/p/b", "Unsaved")


def test_the_outermost_gravity_wins_and_is_standard_if_unstated(model, write):
    write("inner.xml", '<namespace><gravity accel="0 0 -1"/><body/></namespace>')
    assert model('<gravity accel="0 -0.5G 0"/><import filename="inner.xml"/>').gravity == (0, -9.80665 / 2, 0)
    assert model('<import filename="inner.xml"/>').gravity == (0, 0, -1)
    assert model("<body/>").gravity == (0, -9.80665, 0)


def test_an_import_cycle_is_one_error_that_shows_the_cycle(error, write):
    write("other.xml", '<namespace>\n<import filename="r.xml"/></namespace>')
    problem = error('<import name="o" filename="other.xml"/><hinge sock="o/import/a" plug="o/import/b"/>')
    assert str(problem).startswith("other.xml:2:")
    assert "r.xml → other.xml → r.xml" in problem.message
    assert "m → m" in error('<module name="m"><import path="m"/></module><import path="m"/>').message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<for end="1e9"><body/></for>', "100,000"),
        ('<for end="1e5"><for end="1e5"/></for>', "2,000 elements"),
        (
            '<var name="a" value="xx"/><for end="99"><var name="a" value="$a$a"/></for><body name="$a"/>',
            "2000 characters",
        ),
        (
            '<module name="m0"/>'
            + "".join(f'<module name="m{i + 1}"><import path="m{i}"/><import path="m{i}"/></module>' for i in range(40))
            + '<import path="m40"/>',
            "2,000 elements",
        ),
        (
            '<module name="m0"/>'
            + "".join(f'<module name="m{i + 1}"><import path="m{i}"/></module>' for i in range(500))
            + '<import path="m500"/>',
            "nested deeper",
        ),
    ],
    ids=["count", "loops", "variable", "doubling", "depth"],
)
def test_expansion_past_a_limit_is_one_error(error, monkeypatch, text, cause):
    monkeypatch.setattr(limits, "ELEMENTS", 2000)
    assert cause in error(text).message


def test_a_chain_of_a_thousand_bodies_is_placed_link_by_link(model):
    text = '<for var="i" end="1000"><body name="b$i"><connector name="in"/>'
    text += '<connector name="out" trn="1 0 0"/></body></for>'
    text += '<for var="i" end="999"><hinge sock="b$i/out" plug="b${$i+1}/in" pos="2*pi/1000"/></for>'
    assert math.hypot(*model(text).body["r/b999"].pose.trn) == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    [
        '<var name="n" value="999"/><for end="$n"><for end="$n"><body/></for></for>',
        '<for var="i" end="9999"><for end="$i"><body/></for></for>',
        '<module name="m0"/>'
        + "".join(f'<module name="m{i + 1}"><import path="m{i}"/><import path="m{i}"/></module>' for i in range(40))
        + '<import path="m40"/>',
    ],
    ids=["square", "triangle", "doubling"],
)
def test_a_runaway_is_refused_long_before_its_elements_are_made(error, monkeypatch, text):
    made, make = [], expand._Expander.node
    monkeypatch.setattr(expand._Expander, "node", lambda *arguments: made.append(1) or make(*arguments))
    assert "200,000 elements" in error(text).message
    assert len(made) < 5000

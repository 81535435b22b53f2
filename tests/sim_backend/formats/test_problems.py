import os
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sim_backend import folders
from sim_backend.formats import limits, read
from sim_backend.formats.elements import ELEMENTS, JOINTS
from sim_backend.model.signals import signals_of

ENDS = 'sock="a/c" plug="b/c"'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<body trn="130 0-140"/>', "three numbers needed, two found"),
        ('<body mass="2 kg"/>', "with no space"),
        ('<body mass="-1"/>', "cannot be negative"),
        ('<body mass="0"/>', "must be positive"),
        ('<body mass="2mm"/>', "wrong unit"),
        ('<body mass="1e999"/>', "too large"),
        ('<body mass="$m"/>', 'no variable "m"'),
        ('<body inertia="1 1 3"/>', "sum of the other two"),
        ('<body inertia="1 1 0"/>', "must all be positive"),
        ('<body inertia="1 0.5 0 0 1 0 0 0 1"/>', "not symmetric"),
        ('<body dynamical="yes"/>', "true or false"),
        ('<body name="x/y"/>', "slash"),
        ('<body><connector axis="0 0 0"/></body>', "cannot be zero"),
        ('<body><connector axis="0 1 0" normal="0 2 0"/></body>', "parallel"),
        ('<body><connector axis="0 1 0" rot="1@x"/></body>', "together"),
        ("<connector/>", "inside a <body>"),
        ('<attr unit_length="kg"/>', "km, m, cm or mm"),
        ('<box size="1 -1 1"/>', "must be positive"),
        ('<sphere radius="0"/>', "must be positive"),
        ('<pmat cor="2"/>', "from 0 to 1"),
        ('<vmat diffuse="255 0 0"/>', "from 0 to 1"),
        ('<vmat texture="none.png"/>', "no file"),
        ('<vmat texture="r.xml"/>', "not a PNG"),
        ('<mesh filename="none.stl"/>', "no file"),
        ('<mesh filename="r.xml"/>', "not a mesh"),
        ("<mesh/>", '"filename" is missing'),
        ('<import filename="none.xml"/>', "no file"),
        ('<import path="none"/>', "names no module"),
        ("<import/>", "either"),
        ('<for end="1.5"/>', "whole number"),
        ('<attach connector="b/c" shape="none"/>', "names no shape"),
        ('<hinge sock="a/c7" plug="b/c"/>', 'sock "a/c7" names no connector. Did you mean "a/c"?'),
        ('<hinge sock="a" plug="b/c"/>', "names a body, where a connector is needed"),
        ('<hinge sock="b/c" plug="b/c"/>', "same body"),
        ('<hinge sock="a/c"/>', '"plug" is missing'),
        (f'<hinge {ENDS} range="1 -1"/>', "lower limit comes first"),
        (f'<hinge {ENDS} spring="-1"/>', "cannot be negative"),
        (f'<slider {ENDS} pos="5deg"/>', "wrong unit"),
        (f'<conic_limit {ENDS} angle="45"/>', "half a turn"),
        (f'<joint6 {ENDS}><axis name="swing"/></joint6>', "swing1, swing2 or twist"),
        (f'<joint6 {ENDS}><axis name="x"/><axis name="x"/></joint6>', "twice"),
        (f'<joint6 {ENDS} break_force="0"/>', "must be positive"),
        (f'<hinge {ENDS}/><gear up="hinge" down="hinge"/>', "same axis"),
        (f'<hinge {ENDS}/><hinge {ENDS}/><gear up="hinge" down="hinge_2" ratio="0"/>', "cannot be zero"),
        (f'<hinge {ENDS}/><fixjoint {ENDS}/><gear up="hinge" down="fixjoint"/>', "no axis"),
        (f'<hinge {ENDS}/><universaljoint name="u" {ENDS}/><gear up="hinge" down="u"/>', '"u/swing1" or "u/swing2"'),
        (f'<hinge {ENDS}/><balljoint name="u" {ENDS}/><gear up="hinge" down="u/twist"/>', "free rotation"),
        ('<contact_group><link path="none"/></contact_group>', "names no body"),
    ],
)
def test_a_mistake_is_one_error_with_its_file_line_and_cause(error, pair, text, cause):
    problem = error(f"{pair}\n{text}\n")
    assert str(problem).startswith("r.xml:2: ")
    assert cause in problem.message


def test_every_problem_is_listed_in_order_and_marks_its_value(reading):
    text = '<hinge sock="no" plug="nor"/>\n<body mass="-1"\ntrn="1 2"/>'
    problems = reading(text).problems
    marked = [(it.line, f"<namespace>{text}"[it.start : it.end]) for it in problems]
    assert marked == [(1, "no"), (1, "nor"), (2, "-1"), (3, "1 2")]


def test_a_loop_reports_its_mistake_once(error):
    assert "cannot be negative" in error('<for var="i" end="50"><body mass="-1-$i"/></for>').message


def test_nothing_that_follows_from_an_error_is_reported(error, pair):
    text = '<mesh name="m" filename="none.stl"/><body name="w" auto_mass="1"><connector name="c"/></body>'
    assert "no file" in error(text + '<attach connector="w/c" shape="m"/>').message
    text = f'{pair}<hinge name="h" {ENDS}/><hinge name="bad" sock="a/x" plug="b/c"/><gear up="h" down="bad"/>'
    conf = '<assembly><stage><lock path="bad"/></stage></assembly><controllers><controller name="tank">'
    assert "a/x" in error(text, conf + '<output channel="0" path="bad.targetvel"/></controller></controllers>').message


def test_unknown_things_warn_with_the_nearest_spelling_and_do_not_stop_a_load(reading):
    result = reading('<body mas="2"/>\n<hinj><x y="z"/></hinj>\n<ground/>\n<vmat colorname="stealblue"/>\n<axis/>')
    assert result.model.bodies[0].mass == 1
    expected = ['"mass"?', '"hinge"?', "only in a scene", '"steelblue"?', "inside <namespace>"]
    for line, (problem, text) in enumerate(zip(result.problems, expected, strict=True), 1):
        assert (problem.severity, problem.line, text in problem.message) == ("warning", line, True)


def test_a_flood_of_warnings_is_cut_short_and_hides_no_error(reading):
    problems = reading("<x/>" * 1000 + '<body mass="-1"/>').problems
    assert len(problems) == limits.PROBLEMS + 2
    assert problems[-1].severity == "error"


def test_what_is_no_robot_file_gives_one_error(tmp_path, write):
    os.mkfifo(tmp_path / "pipe.xml")
    (tmp_path / "loop.xml").symlink_to("loop.xml")
    files = [tmp_path, tmp_path / "pipe.xml", tmp_path / "loop.xml", tmp_path / ("x" * 300), tmp_path / "a\0b"]
    files += [write("a.stl", "solid"), write("e.xml", "<namespace/>"), write("u.urdf", "<robot><link/></robot>")]
    for file in files:
        result = read(file)
        assert (result.model, len(result.problems)) == (None, 1), file


def check_outcome(result):
    assert (result.model is None) == any(problem.severity == "error" for problem in result.problems)
    if model := result.model:
        paths = [it.path for it in (*model.bodies, *model.connectors, *model.joints, *model.cameras, *model.lights)]
        assert len(set(paths)) == len(paths)
        assert all(np.isfinite([*it.pose.trn, *it.pose.rot, it.mass]).all() for it in model.bodies)
        assert all(gear.up in model.axis and gear.down in model.axis for gear in model.gears)
        assert "time" in signals_of(model)


VALUES = [
    "",
    "0",
    "1",
    "-1",
    "2",
    "1e30",
    "1e-300",
    "0 0 1",
    "-1 1",
    "1@x",
    "true",
    "x",
    "twist",
    "pos",
    "$i",
    "${",
    "..",
    "/",
]
VALUES += [
    "a",
    "b",
    "a/c",
    "b/c",
    "j",
    "j/x",
    "s",
    "m",
    "mm",
    "r.xml",
    "lbr3",
    "tank",
    "j.pos",
    "key.up",
    "lbr3/Base/out",
]
KNOWN = {"sock": "a/c", "plug": "b/c", "connector": "b/c", "shape": "s", "source": "lbr3", "end": "2", "channel": "0"}


@st.composite
def elements(draw, parent="namespace", depth=0):
    tag = draw(st.sampled_from([*ELEMENTS[parent].children, "attr", "var", "for"]))
    spec = ELEMENTS[draw(st.sampled_from(["body", *JOINTS])) if tag == "attr" else tag]
    values = {name: KNOWN[name] for name in spec.attribute if name in KNOWN}
    if spec.attributes:
        values |= draw(st.dictionaries(st.sampled_from(list(spec.attribute)), st.sampled_from(VALUES), max_size=2))
    inside = draw(st.lists(elements(parent if tag == "for" else tag, depth + 1), max_size=2)) if depth < 3 else []
    return f"<{tag} {' '.join(f'{name}={value!r}' for name, value in values.items())}>{''.join(inside)}</{tag}>"


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(
    st.lists(elements(), max_size=3), st.lists(elements("conf"), max_size=1), st.sampled_from(["namespace", "scene"])
)
def test_any_elements_give_a_sound_model_or_errors(reading, pair, parts, conf, root):
    known = f'{pair}<box name="s"/><module name="m"><body/></module><hinge name="j" {ENDS}/>'
    check_outcome(reading(known + "".join(parts), "".join(conf), root))


@settings(max_examples=150)
@given(
    st.sampled_from(["rhex/rhex.xml", "rhex/rhex_conf.xml", "lbr3/lbr3.xml"]),
    st.integers(0, 999),
    st.sampled_from(VALUES),
)
def test_any_value_changed_in_a_real_file_gives_a_sound_model_or_errors(name, which, value):
    file = folders.BUNDLED_ROBOTS / name
    text = file.read_text(encoding="utf-8")
    places = list(re.finditer(r'(?<==")[^"]*', text))
    start, end = places[which % len(places)].span()
    check_outcome(read(file.with_name(f"{file.parent.name}.xml"), texts={str(file): text[:start] + value + text[end:]}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("My crane\n<scene/>", "text before the first element"),
        ("# Crane\n<scene/>", "text before the first element"),
        ('<Scene><body name="b"/></Scene>', 'Did you mean "scene"?'),
        ("<MuJoCo><worldbody/></MuJoCo>", 'Did you mean "mujoco"?'),
    ],
)
def test_a_title_or_a_root_in_capitals_is_named_as_the_cause(write, text, cause):
    assert any(cause in it.message and it.line == 1 for it in read(write("typed.xml", text)).problems)

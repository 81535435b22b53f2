import contextlib
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from urdf_text import link, pendulum, robot, shape

from sim_backend.formats import limits, read
from sim_backend.formats.urdf.xacro.expressions import Evaluator
from sim_backend.formats.urdf.xacro.functions import STANDARD
from sim_backend.model.source import LinkworkError


def prop(name, value, more=""):
    return f'<xacro:property name="{name}" value="{value}" {more}/>'


def macro(name, params, inside):
    return f'<xacro:macro name="{name}" params="{params}">{inside}</xacro:macro>'


def only_name(model):
    (body,) = model.bodies
    return body.path.removeprefix("r/")


@pytest.mark.parametrize(
    ("before", "text", "name"),
    [
        ("", "${1/2}_${2**3}_${7//2}_${degrees(pi)}_${math.cos(0)}", "0.5_8_3_180.0_1.0"),
        (prop("a", "${b*2}") + prop("b", "4"), "n${a+1}", "n9"),
        (prop("a", "1") + prop("a", "${a+1}", 'lazy_eval="false"'), "n${a}", "n2"),
        (prop("a", "1") + '<xacro:property name="a" default="2"/>', "n${a}", "n1"),
        (prop("s", "left"), "${'l' if s == 'left' and not False else 'r'}${s[1:3].upper()}", "lEF"),
        (prop("d", "${dict(k=[3, 4])}"), "n${d['k'][1]}${len(d.k)}${sum(x*x for x in d.k)}", "n4225"),
        (prop("on", "true"), "n${on and 1}${'%02d' % 3}", "n103"),
        (prop("w", "5"), "${f'n{w + 1:02d}_{pi:.{w - 3}f}_{str(w)!r}'}", "n06_3.14_'5'"),
        ("", "${'{}_{:.1f}_{side}'.format('n', 0.25 * 2, side='l')}", "n_0.5_l"),
        ("", "${'{1}{0[1]}{0[0].k}{{}}'.format([dict(k=7), 8], 'n')}", "n87{}"),
        ("", "n${'_'.join(map(str, filter(None, sorted([2, 0, -3], key=abs))))}${max(*[1, 4])}", "n2_-34"),
        ("", "n${{k: len(k) for k in xacro.tokenize('a:bc', sep=':')}['bc']}${'7'.zfill(3)}", "n2007"),
        (prop("l", "${[1, 2]}") + prop("a", "${l[0]}", 'lazy_eval="false"') + "${l.pop(0)}", "n${a}${l[0]}", "n12"),
        ("", "$${a}$$(b)$", "${a}$(b)$"),
        ('<xacro:arg name="n" default="3"/>', "n${$(arg n) + 1}_$(eval n * 2)", "n4_6"),
        ("", "$(optenv NO_SUCH_VARIABLE two words)", "two words"),
        (macro("m", "", prop("out", "5", 'scope="parent"')) + "<xacro:m/>", "n${out}", "n5"),
    ],
)
def test_substitutions_give_what_xacro_gives(model, before, text, name):
    assert only_name(model(before + link(text))) == name


def test_macros_take_defaults_outer_values_and_blocks(model):
    body = '<link name="${name}${n}${side}"><visual><xacro:insert_block name="at"/>'
    body += '<geometry><xacro:insert_block name="what"/></geometry></visual></link>'
    text = prop("side", "L") + macro("m", "name n:=${1+1} side:=^|R unused:='a b' *at **what", body)
    text += '<xacro:m name="x"><origin xyz="${1+2} 0 0"/><any><sphere radius="${pi}"/></any></xacro:m>'
    (made,) = model(text).bodies
    assert (made.path, made.shapes[0].pose.trn, made.shapes[0].geometry.radius) == ("r/x2L", (3, 0, 0), math.pi)


def test_text_in_a_macro_or_a_condition_reaches_the_element_around_it(model):
    grip = macro("grip", "mu", '<xacro:if value="1">${mu / 2}</xacro:if>')
    gazebo = '<gazebo reference="a"><mu1> <xacro:grip mu="0.5"/> </mu1></gazebo>'
    (body,) = model(grip + link("a", shape('sphere radius="1"')) + gazebo).bodies
    assert body.shapes[0].surface.static_friction == 0.25


def test_a_recursive_macro_makes_a_thousand_links(model):
    again = '<joint name="j${n}" type="fixed"><parent link="l${n}"/><child link="l${n-1}"/></joint>'
    step = macro("m", "n", link("l${n}") + f'<xacro:if value="${{n}}">{again}<xacro:m n="${{n-1}}"/></xacro:if>')
    assert len(model(step + '<xacro:m n="999"/>').bodies) == 1000


def test_includes_arguments_and_yaml_work_together_and_keep_their_places(reading, write):
    write("pkg/package.xml", "<package><name>arm</name></package>")
    write("pkg/config/big.yaml", "base: &base {radius: 0.25}\nball:\n  <<: *base\n  tilt: !degrees 90\n")
    ball = shape('sphere radius="${c.ball.radius}"', origin="xyz=\"${c['ball']['tilt']} 0 0\"")
    part = write("pkg/urdf/part.xacro", robot("\n\n" + macro("part", "c", link("a", ball))))
    text = '<xacro:arg name="size" default="small"/><xacro:include filename="$(find arm)/urdf/part.xacro" ns="p"/>\n'
    text += "<xacro:p.part c=\"${xacro.load_yaml('$(find arm)/config/$(arg size).yaml')}\"/>"
    result = reading(text, file="pkg/urdf/r.urdf", variables={"size": "big"})
    (body,) = result.model.bodies
    assert (result.problems, body.shapes[0].geometry.radius, body.shapes[0].pose.trn[0]) == ((), 0.25, math.pi / 2)
    assert (body.origin.span.file, body.origin.span.line, [it.line for it in body.origin.via]) == (str(part), 3, [2])
    written = body.shapes[0].geometry_origin.attributes["radius"]
    assert part.read_text()[written.start : written.end] == "${c.ball.radius}"
    assert str(part) in result.files


def test_what_is_for_ros_never_blocks_a_load(reading):
    text = '<gazebo><plugin filename="$(find nowhere)/${nothing}"/><xacro:unknown/></gazebo>'
    text += '<transmission><joint name="$(arg none)"/></transmission><ros2_control><joint name="j"/></ros2_control>'
    text += '<xacro:include filename="$(find nowhere)/urdf/arm.gazebo.xacro"/><xacro:arm_gazebo/>'
    assert list(reading(pendulum(), text).model.joint) == ["r/j"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (prop("width", "1") + link("${widht}"), 'Did you mean "width"'),
        (prop("a", "${b}") + prop("b", "${a}") + link("${a}"), "by way of itself"),
        (link("${1/0}"), "division by zero"),
        (link("${1 +}"), "not an expression"),
        (link("${1"), "no closing"),
        (link("$(arg size)"), "--var size="),
        (macro("leg", "side", "") + "<xacro:leg/>", 'needs a value for "side"'),
        (macro("leg", "side:=1", "") + '<xacro:leg sied="1"/>', 'Did you mean "side"'),
        (macro("leg", "", "") + "<xacro:legs/>", 'Did you mean "leg"'),
        ('<xacro:include filename="$(find gone)/a.xacro"/>', 'package "gone" is nowhere'),
        ('<xacro:include filename="r.urdf"/>', "includes itself"),
        ('<xacro:if value="1">${xacro.fatal("No such arm")}</xacro:if>', "No such arm"),
        (macro("m", "", link("a")[:-1] + "${missing}") + "<xacro:m/>", 'no property "missing"'),
        ('<xacro:if value="perhaps"/>', "neither true nor false"),
    ],
)
def test_a_mistake_is_named_with_its_line(error, text, cause):
    problem = error("\n" + text)
    assert cause in problem.message
    assert problem.line == 2


@pytest.mark.parametrize(
    "text",
    [
        "${__import__('os').mkdir('made')}",
        "${open('made', 'w')}",
        "${().__class__.__base__.__subclasses__()}",
        "${'{0.__class__}'.format(1)}",
        "${f'{sin.__self__}'}",
        "${'{0[0].__class__}'.format([1])}",
        "${type('made', (), {})}",
        "${sin.__self__}",
        "${(lambda: 1).__globals__}",
        "${python.eval('1')}",
        "$(command 'mkdir made')",
        "${load_yaml('bad.yaml')}",
    ],
)
def test_a_file_runs_no_command_and_no_python(error, write, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    write("bad.yaml", "!!python/object/apply:os.mkdir [made]")
    assert error(link(text)).line == 1
    assert not (tmp_path / "made").exists()


RUNAWAYS = {
    "power": link("${9**9**9}"),
    "repeat": link("${'x' * 10**10}"),
    "range": link("${len(range(10**12))}"),
    "field": link("${'%9999999999d' % 1}"),
    "format": link("${'{:{}}'.format(1, 10**10)}"),
    "fields": link("${('{0}' * 9999).format('x' * 9999)}"),
    "f-string": link("${f'{1:9999999999}'}"),
    "map": link("${map(range, [99999] * 9999)}"),
    "loops": link("${[[0 for a in range(9999) if not a] for b in range(9999)]}"),
    "text": prop("p0", "xx") + "".join(prop(f"p{i + 1}", f"${{p{i}}}${{p{i}}}") for i in range(40)) + link("${p40}"),
    "lists": prop("p", "1") + prop("p", "${[p, p]}", 'lazy_eval="false"') * 60 + link("${p}"),
    "chain": prop("p0", "1") + "".join(prop(f"p{i + 1}", f"${{p{i}}}") for i in range(900)) + link("${p900}"),
    "keyed field": link("${'%(a)9999999999d' % dict(a=1)}"),
    "keyed fields": link("${'%(a)s' * 9999 % dict(a='x' * 9999)}"),
    "lambda": link("${(lambda f: f(f))(lambda f: f(f))}"),
    "factorial": link("${factorial(10**9)}"),
    "product": link("${prod([2**200] * 9999)}"),
    "shift": link("${1 &lt;&lt; 10**12}"),
    "padding": link("${'x'.ljust(10**10)}"),
    "growing list": prop("p", "${[1]}") + link("${[p.extend(p) for x in p]}"),
    "cycle": prop("p", "${dict()}") + "${p.update(a=p)}" + link("${p}"),
    "recursion": macro("m", "", "<xacro:m/>") + "<xacro:m/>",
    "nesting": macro("m", "", "<gazebo><xacro:m/></gazebo>") + "<xacro:m/>",
    "doubling": macro("m0", "", "")
    + "".join(macro(f"m{i + 1}", "", f"<xacro:m{i}/>" * 2) for i in range(40))
    + "<xacro:m40/>",
    "aliases": link("${load_yaml('aliases.yaml')}"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_one_error(error, write, monkeypatch, name):
    monkeypatch.setattr(limits, "OPERATIONS", 100_000)
    write("aliases.yaml", "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)))
    assert any(word in error(RUNAWAYS[name]).message for word in ("limit", "too ", "range error"))


TOKENS = "0 1 -2.5 1e308 99999 'a' '%s' None True x [ ] ( ) ( ) { } , , : . + - * ** / // % < == in not and if else ="
WORDS = [
    *STANDARD,
    *TOKENS.split(),
    "for x in",
    "lambda x:",
    "append",
    "update",
    "keys",
    "split",
    "join",
    "get",
    "pop",
    "[1, 2]",
    "{'k': 1}",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(WORDS), max_size=7))
def test_any_expression_gives_a_value_or_an_error(words):
    with contextlib.suppress(LinkworkError):
        value = Evaluator().evaluate(" ".join(words), {"x": [1, "a"]})
        assert callable(value) or len(str(value)) < 10 * limits.XACRO_VALUE_SIZE


SAMPLE = robot(
    prop("r", "0.5"),
    macro("ball", "name *at", link("${name}", shape('sphere radius="${r/2}"'), '<xacro:insert_block name="at"/>')),
    '<xacro:ball name="c"><contact/></xacro:ball><joint name="k" type="prismatic"><parent link="a"/>',
    '<child link="c"/><mimic joint="j" multiplier="2"/></joint>',
    pendulum("revolute", '<axis xyz="0 1 0"/><limit lower="1" upper="2" effort="3" velocity="4"/>'),
)
JUNK = [
    "",
    "0",
    "-",
    "e30",
    "e-30",
    "nan",
    '"',
    "$",
    "${",
    "}",
    "$(",
    "<",
    "/>",
    "a",
    "b",
    "/",
    "*",
    " 1",
    ",",
    "&amp;",
]


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 3), st.sampled_from(JUNK)), max_size=2))
def test_any_damaged_file_gives_a_model_or_an_error(write, edits):
    text = SAMPLE
    for at, length, junk in edits:
        text = text[:at] + junk + text[at + length :]
    result = read(write("r.xacro", text))
    assert (result.model is None) == any(problem.severity == "error" for problem in result.problems)

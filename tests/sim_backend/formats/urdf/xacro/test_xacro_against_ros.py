"""Our expansion beside that of ROS's own `xacro` package, element for element."""

import random

import pytest
import xacro
from urdf_text import link, pendulum, robot, shape

from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.urdf.packages import PackageFinder
from sim_backend.formats.urdf.xacro.expansion import expand_xacro
from sim_backend.model.source import LinkworkError

FILES = {
    "c.yaml": "items: 3\nb: 2\nlist: [1, [2, 3]]\ninner: {k: 1}\nturn: !degrees 45*2",
    "part1.inc": robot(link("one")),
    "part2.inc": robot(link("two")),
    "sub/part1.inc": robot(link("from_sub")),
    "sub/c.yaml": "b: 7",
    "sub/caller.inc": robot("<xacro:load/>"),
    "sub/lazy.inc": robot("""<xacro:property name="c" value="${xacro.load_yaml('c.yaml')}"/>"""),
    "space.inc": robot(
        '<xacro:property name="v" value="inner"/><xacro:property name="up" value="1" scope="parent"/>',
        '<xacro:macro name="m"><link name="${v}"/><xacro:property name="out" value="${v}" scope="parent"/>',
        "</xacro:macro>",
    ),
    "count.inc": robot(
        '<link name="n${n}"/><xacro:property name="n" value="${n-1}" lazy_eval="false"/>',
        '<xacro:if value="${n}"><xacro:include filename="count.inc"/></xacro:if>',
    ),
}


def prop(name, value, more=""):
    return f'<xacro:property name="{name}" value="{value}" {more}/>'


def now(name, value):
    return prop(name, value, 'lazy_eval="false"')


def macro(params, inside, name="m"):
    return f'<xacro:macro name="{name}" params="{params}">{inside}</xacro:macro>'


def include(name, more=""):
    return f'<xacro:include filename="{name}" {more}/>'


def insert(name):
    return f'<xacro:insert_block name="{name}"/>'


def theirs(file):
    def tree(node):
        text = "".join(it.data for it in node.childNodes if it.nodeType == it.TEXT_NODE)
        children = [tree(it) for it in node.childNodes if it.nodeType == it.ELEMENT_NODE]
        return node.tagName, dict(node.attributes.items()), text.split(), children

    try:
        return tree(xacro.process_file(str(file)).documentElement)[3]
    except xacro.XacroException:
        return None


def ours(file):
    def tree(it):
        return it.tag, {k: v.value for k, v in it.attributes.items()}, it.text.split(), [*map(tree, it.children)]

    context = LoadContext({}, {})
    try:
        return tree(expand_xacro(context, context.document(file), PackageFinder(file)))[3]
    except LinkworkError:
        return None


@pytest.fixture
def file_of(write):
    for name, text in FILES.items():
        write(name, text)
    return lambda text: write("r.xacro", robot(text))


YAML = prop("c", "${xacro.load_yaml('c.yaml')}")
TRUE = '<xacro:arg name="a" default="true"/>'
NAMED = {
    "with_gripper": TRUE + link("${'with_gripper' if xacro.arg('a') == 'true' else 'bare'}"),
    "l2": macro("size *size", link("l${size}", f"<visual><geometry>{insert('size')}</geometry></visual>"))
    + '<xacro:m size="2"><sphere radius="1"/></xacro:m>',
    "l": prop("origin", "0.5")
    + macro(
        "*origin", link("l", f'<visual>{insert("origin")}<geometry><sphere radius="${{origin}}"/></geometry></visual>')
    )
    + '<xacro:m><origin xyz="0 0 1"/></xacro:m>',
    "updated2": now("a", "${dict(x=1)}") + now("_", "${a.update(dict(x=2))}") + link("updated${a['x']}"),
    "yes": TRUE + link("$(eval 'yes' if a == true else 'no')"),
    "one": include("part[1].in?"),
    "from_sub": macro("", include("part1.inc"), "load") + include("sub/caller.inc"),
    "appended2": now("a", "${[1]}") + now("_", "${a.append(2)}") + link("appended${len(a)}"),
    "n6_5.0": link("n${math.gcd(12, 18)}_${math.dist([0,0],[3,4])}"),
    "second": prop("p", "first")
    + '<xacro:property name="p" remove="true"/><xacro:property name="p" default="second"/>'
    + link("${p}"),
    "n1": prop("unknown", "${python.set(['a','b']) - python.set(['a'])}") + link("n${len(unknown)}"),
    "left": macro("side := left", link("${side}")) + "<xacro:m/>",
    "n3_5": YAML + link("n${c.get('items')}_${len(c.items())}"),
}


@pytest.mark.parametrize("name", NAMED)
def test_the_one_link_has_the_name_that_ros_gives_it(file_of, model, name):
    assert [it[1]["name"] for it in theirs(file_of(NAMED[name]))] == [name]
    assert [body.path for body in model(NAMED[name], file="r.xacro").bodies] == [f"r/{name}"]


EXPRESSIONS = """
1**300 | 2**-1 | 1 &lt;&lt; 4 | ~5 | 7 % -3 | round(2.5) | round(2.567, ndigits=1) | '%(a)s' % dict(a=1) | '%5.2f' % pi
list(map(lambda x: x * 2, [1, 2])) | python.sorted(['bb', 'a'], key=lambda s: len(s), reverse=True)
[a + b + c for a, (b, c) in [(1, (2, 3))]] | list(python.enumerate('ab', 1)) | python.sum([[1], [2]], [])
python.set([3, 1, 2]) | python.set([1]) == python.set([1, 1]) | python.set([1]) &lt;= python.set([1, 2])
python.set('a').union('a') | python.isinstance(python.set(), python.set) | dict(a=1).keys() - ['b']
dict(**dict(a=1), **dict(b=2)) | 'a-b-c'.replace('-', '', 1) | 'a'.ljust(3, '_') | list(map(str.strip, [' a']))
factorial(5) + comb(5, 2) + prod([2, 3]) + lcm(4, 6) + isqrt(17) | erf(1) | (2.0).is_integer() | bool(map(str, []))
xacro.tokenize('a,b; c') | xacro.tokenize('a1b2c', sep='0-9') | python.type(1.0) == float | 'a b'.splitlines()
xacro.dotify(dict(a=dict(b=1))).a.b | [1, 2, 3][python.slice(1, None)] | python.any(x for x in [0, 1])
"""
SAME = [
    *(link(f"${{{it.strip()}}}") for it in EXPRESSIONS.strip().replace("\n", "|").split("|")),
    *(
        prop("p", text, lazy) + link("${python.repr(p)}")
        for text in ("'1'", "''1''", "1_0", "1e3", " 1 ", "TRUE", "${'1'}", "${''}${[1]}", "", "$${1}", "0." + "1" * 80)
        for lazy in ("", 'lazy_eval="${1 == 0}"')
    ),
    *(
        prop("x", "1") + macro(params, link("${python.repr(a)}")) + "<xacro:m/>"
        for params in ("a=2", "a:= 2", "a :=^|2", "a:=&quot;b c&quot;", "a:=''", "a:='1 2'", "a:=${x + 1}", "a:=^3")
    ),
    *(
        f'<xacro:arg name="a" default="{value}"/>' + prop("p", "$(eval a)") + link("$(eval [a])_${python.repr(p)}")
        for value in ("1", "1e3", "1.50", "TRUE", "'x'")
    ),
    '<xacro:property name="e" default="3"/><xacro:property name="sum" default="3"/>' + link("${e}_${sum}"),
    macro("tau:=^|1", link("${tau}")) + "<xacro:m/>",
    prop("b", "1") + '<xacro:property name="b"><x/></xacro:property>' + link("${b}", insert("b")),
    '<xacro:property name="b"><x/></xacro:property>' + macro("*b", insert("b")) + "<xacro:m><y/></xacro:m>",
    macro("v *b", insert("b")) + '<xacro:m v="1"><y a="$${v}">$${v}</y></xacro:m>',
    prop("v", "1") + macro("a *b", link("${a}")) + f'<xacro:m a="${{v}}">{prop("v", "2")}<y/></xacro:m>',
    prop("v", "1") + prop("v", "2", 'scope="parent"') + link("${v}"),
    prop("v", "outer") + include("space.inc", 'ns="s"') + "<xacro:s.m/>" + link("${v}_${s.v}_${out}_${up}"),
    now("l", "${[1, 2, 3]}") + '<xacro:if value="${l.pop()}"/>' + link("${l}"),
    prop("z", "${python.zip([1], [2])}") + link("${list(z)}_${list(z)}"),
    '<x><xacro:attribute name="a" value="1"/><xacro:if value="1"><xacro:attribute name="b" value="2"/></xacro:if></x>',
    '<xacro:element xacro:name="${\'x\'}" a="${1}"/>' + macro("", "<y/>") + "<xacro:call macro=\"${'m'}\"/>",
    YAML + link("${c.list.pop()}_${c.inner.update(k=2)}_${c.get('list')[1].pop()}_${c.update(b=5)}_${c}"),
    YAML + link("${c.pop('b')}_${xacro.load_yaml('c.yaml').b}_${[it for it in c.list]}"),
    include("sub/lazy.inc") + link("${c.b}"),
    include("*/part?.inc") + include("part*.inc") + include("none*.inc"),
    include("gone/part1.inc", 'optional="true"') + link("a"),
    prop("n", "6") + include("count.inc"),
    link("$(optenv NO_SUCH_VARIABLE it's)_$(optenv NO_SUCH_VARIABLE ')"),
]


@pytest.mark.parametrize("text", SAME, ids=range(len(SAME)))
def test_the_expansion_is_that_of_ros(file_of, text):
    file = file_of(text)
    assert (expected := theirs(file)) is not None
    assert ours(file) == expected


@pytest.mark.parametrize(
    "text",
    [
        macro("", "") + "<xacro:m><x/></xacro:m>",
        macro("a:=^", "") + "<xacro:m/>",
        macro("*a", link("${a}")) + "<xacro:m><x/></xacro:m>",
        '<xacro:if value=""/>',
        prop("a", "1", 'default="2"'),
        prop("a", "1") + insert("a"),
    ],
)
def test_what_would_lose_a_part_is_an_error_as_in_ros(file_of, text):
    assert theirs(file_of(text)) is None
    assert ours(file_of(text)) is None


def random_xacro(rng):
    """Return properties, macros, blocks and conditions that share a few names, so that their scopes collide."""

    def value():
        a, b = rng.choices("abc", k=2)
        return rng.choice(["1", "0", "2.5", "x", "'3'", "true", f"${{{a}}}", f"${{{a}}}${{{b}}}", f"${{{a}=={b}}}"])

    def statement(depth, macros):
        name, kind = rng.choice("abc"), rng.randrange(9 if depth else 5)
        if kind < 2:
            more = rng.choice(["", "", 'lazy_eval="false"', 'scope="parent"', 'scope="global"'])
            return prop(name, value(), more)
        if kind == 2:
            removal = f'<xacro:property name="{name}" remove="true"/>' * rng.randrange(2)
            return f'{removal}<xacro:property name="{name}" default="{value()}"/>'
        if kind == 3:
            return f'<x v="${{python.repr({name})}}">{value()}</x>'
        if kind == 4:
            return insert("a") if not macros else include("space.inc", rng.choice(["", 'ns="s"']))
        if kind == 5:
            tag = rng.choice(["xacro:if", "xacro:unless"])
            return f'<{tag} value="${{{name} == 1}}">{several(depth - 1, macros)}</{tag}>'
        given = f'{name}="{value()}"' * rng.randrange(2)
        return f"<xacro:m{macros - 1} {given}><y>{several(depth - 1, macros)}</y></xacro:m{macros - 1}>" * bool(macros)

    def several(depth, macros):
        return "".join(statement(depth, macros) for _ in range(rng.randint(1, 4)))

    text = prop("a", "1") + prop("b", "two") + prop("c", "3.0")
    for index in range(2):
        params = " ".join(f"{name}{rng.choice([':=', ' := ', ':=^|'])}{value()}" for name in "abc")
        text += macro(f"{params} {rng.choice(['*a', '**a'])}", several(1, index) + insert("a"), f"m{index}")
    return text + several(2, 2) + '<x v="${a} ${b} ${c}"/>'


def test_random_files_expand_as_in_ros(file_of):
    compared = 0
    for seed in range(400):
        file = file_of(random_xacro(random.Random(seed)))
        if (expected := theirs(file)) is not None:
            compared += 1
            assert ours(file) == expected, seed
    assert compared > 100


@pytest.mark.parametrize("name", ["wheel_with_transmission", "gazebo_wheel", "arm_ros2_control"])
@pytest.mark.parametrize(("call", "cause"), [('sied="c"', '"sied"'), ('side="${gone}"', '"gone"'), ("", '"side"')])
def test_no_error_is_swallowed_by_a_macros_name(error, name, call, cause):
    assert cause in error(link("a") + macro("side", link("${side}"), name) + f"<xacro:{name} {call}/>").message


@pytest.mark.parametrize(
    "text",
    [
        "<xacro:wheel_with_transmission/>",
        include("wheel.transmission.xacro"),
        include("broken.gazebo.xacro"),
        macro("", "", "wheel_transmission") + include("$(find gone_gazebo)/a.xacro") + "<xacro:whel_transmission/>",
    ],
)
def test_no_error_is_swallowed_by_the_name_of_what_is_missing(reading, write, text):
    write("broken.gazebo.xacro", robot(link("${gone}")))
    assert reading(pendulum(), text).model is None


def test_a_fault_within_gazebo_is_a_warning_and_costs_only_its_own_element(reading):
    gazebo = '<gazebo reference="a"><plugin name="${gone}"/><mu1>0.2</mu1></gazebo>'
    result = reading(link("a", shape('sphere radius="1"')), gazebo)
    assert ['"gone"' in problem.message for problem in result.problems] == [True]
    assert result.model.bodies[0].shapes[0].surface.static_friction == 0.2


def test_an_include_that_is_found_elsewhere_is_reported(reading, file_of):
    (problem,) = reading(include("gone/part1.inc")).problems
    assert (problem.severity, "part1.inc" in problem.message) == ("warning", True)

"""Each kind of constraint's Jacobian is the derivative of what it measures, by finite differences."""

import numpy as np
import pytest
from cable_scenes import ROPE, cable, through
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim_backend.dynamics import records
from sim_backend.model.extent import geometry_bounds
from sim_backend.model.pose import Pose
from sim_backend.model.state import Motion

H, NUDGE = 1 / 240, 1e-6
PAIR = """<body name="a" center="0.1 -0.05 0.02" trn="0.3 0.2 0.1" rot="0.7@1 2 3">
    <connector name="c" trn="0.2 0.1 -0.1" rot="0.4@3 1 1"/></body>
  <body name="b" center="-0.03 0.1 0.06" trn="0.9 0.3 0.2" rot="0.9@1 1 0">
    <connector name="c" trn="-0.1 0.2 0.1" rot="1.1@0 1 2"/></body>"""
ENDS = 'sock="a/c" plug="b/c"'


def joint6(*axes, more=""):
    listed = "".join(f'<axis name="{axis}" pos="{0.3 + 0.1 * index}" {more}/>' for index, axis in enumerate(axes))
    return f'<joint6 name="j" {ENDS}>{listed}</joint6>'


def rows_of(sim):
    tables = sim.world.tables
    tables.run(records.MAKE_ROWS)
    return tables["rows"][: tables.control["rows"]].copy()


def jacobian(rows, nodes):
    dense = np.zeros((len(rows), nodes, 6))
    for index, row in enumerate(rows):
        dense[index, row["nodes"][: row["count"]]] = row["jacobian"][: row["count"]]
    return dense


def nudged(sim, path, twist):
    """Move one body alone about its centre of mass, whatever its joints say."""
    world, body = sim.world, sim.model.body[path]
    pose = world.motion(path).pose
    turn = Pose(rot=tuple(Rotation.from_rotvec(twist[3:]).as_quat(scalar_first=True)))
    centre = np.array(pose.apply(body.center))
    moved = Pose(tuple(centre + twist[:3])) @ turn @ Pose(tuple(-centre)) @ pose
    world.state.bodies[path] = replace(Motion(pose), pose=moved)
    world.write([path])


def assert_derivative(sim, measure, chosen=slice(None), bodies=("a", "b"), tolerance=1e-6):
    """`measure` gives a value for each of the chosen rows."""
    rows = rows_of(sim)
    expected = jacobian(rows, sim.world.tables.control["nodes"])[chosen]
    assert len(expected)
    for node, path in enumerate(bodies):
        for k, twist in enumerate(NUDGE * np.eye(6)):
            values = []
            for change in (twist, -2 * twist, twist):
                nudged(sim, path, change)
                values.append(measure(rows_of(sim)[chosen]))
            assert (values[0] - values[1]) / (2 * NUDGE) == pytest.approx(expected[:, node, k], abs=tolerance)


ALL = "x y z swing1 swing2 twist"


@pytest.mark.parametrize(
    "kind",
    ['spring="5" damper="1"', 'passive_spring="5"', 'range="-2 2"', 'spring="0"'],
    ids=["drive", "passive spring", "stop", "free"],
)
@pytest.mark.parametrize(
    "axes",
    ["", "x", "z", "twist", "swing1", "swing2", "swing1 swing2", "swing1 twist", "swing2 twist", "x y twist", ALL],
)
def test_the_rows_of_a_joint(scene, axes, kind):
    sim = scene(PAIR + joint6(*axes.split(), more=kind if len(axes) < 20 else 'range="-2 2" spring="1"'))
    assert_derivative(sim, lambda rows: sim.world.tables["coordinates"]["pos"][rows["source"]])


@pytest.mark.parametrize("joint", ['distance range="0.1 2"', 'conic_limit angle="170deg"'])
def test_the_row_of_a_distance_or_a_cone_limit(scene, joint):
    sim = scene(f"{PAIR}<{joint} {ENDS}/>")
    assert_derivative(sim, lambda rows: sim.world.tables["coordinates"]["pos"][rows["source"]])


def test_the_row_of_a_gear(scene):
    third = '<body name="d" center="0.1 0 0"><connector name="c" trn="0 0.1 0"/></body>'
    joints = f'<hinge name="up" {ENDS}/><slider name="down" sock="a/c" plug="d/c"/>'
    sim = scene(f'{PAIR}{third}{joints}<gear up="up" down="down" ratio="0.3" type="pos"/>')
    assert_derivative(sim, lambda rows: rows["offset"] * H, slice(-1, None), ("a", "b", "d"))


@pytest.mark.parametrize(
    "shape",
    [
        'box size="0.2"',
        'sphere radius="0.15"',
        'cylinder radius="0.1" height="0.2"',
        'capsule radius="0.1" height="0.1"',
    ],
)
def test_the_normal_row_of_a_contact(scene, shape):
    attached = "".join(f'<attach connector="{body}/c" shape="{name}"/>' for body, name in ("ap", "bs"))
    sim = scene(
        f"""<box name="p" size="1 1 0.1"/><{shape} name="s"/>
        <body name="a" center="0.1 0 0"><connector name="c"/></body>
        <body name="b" trn="0.1 0.05 1" rot="0.5@1 2 0" center="0 0.02 0"><connector name="c"/></body>{attached}""",
        gravity=False,
    )

    lowest = geometry_bounds(sim.model.body["b"].shapes[0].geometry, sim.world.motion("b").pose, {})[0, 2]
    sim.set("b.trn[2]", 1 - lowest + 0.051)
    assert_derivative(sim, lambda rows: rows["offset"] * H, slice(1), tolerance=1e-4)


@pytest.mark.parametrize("joint", ["ball", "lock"])
def test_the_rows_of_a_cables_fixing(scene, joint):
    sim = scene(
        PAIR
        + ROPE.replace("/>", ' damping="0"/>')
        + cable(f'<node connector="a/c" joint="{joint}" />' + through([(2, 0, 0)]).replace("/>", ' length="2.5"/>'))
    )
    assert_derivative(sim, lambda rows: rows["offset"] * H, bodies=("a",), tolerance=1e-3)

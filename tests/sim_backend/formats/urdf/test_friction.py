import pytest
from urdf_text import inertial, link, shape

G = 9.80665
PLATE = inertial(1, (0.002, 0.002, 0.003)) + shape('box size="0.4 0.4 0.02"', origin='xyz="0 0 0.01"')
ODE = "<collision><surface><friction><ode><mu>{}</mu></ode></friction></surface></collision>"


def plate(gazebo="", lateral=None):
    contact = "" if lateral is None else f'<contact><lateral_friction value="{lateral}"/></contact>'
    return link("b", PLATE, contact) + f'<gazebo reference="b">{gazebo}</gazebo>'


def sliding_friction(sim):
    sim.advance(0.3)
    sim.set("b.vel", (4, 0, 0))
    sim.advance(0.05)
    before = sim.get("b.vel")[0]
    sim.advance(0.1)
    return (before - sim.get("b.vel")[0]) / 0.1 / G


@pytest.mark.parametrize(
    ("text", "rule", "friction"),
    [
        (plate("<mu1>0.01</mu1><mu2>0.01</mu2>"), "lesser", 0.01),
        (plate("<mu1>100</mu1><mu2>100</mu2>"), "lesser", 1),
        (plate(ODE.format(0.3)), "lesser", 0.3),
        (plate(lateral=0.01), "product", 0.01),
        (plate(lateral=1.5), "product", 1.5),
        (plate('<mu1 value="0.2"/>', lateral=0.5), "lesser", 0.2),
        (plate(), "mean", 1),
    ],
    ids=["mu1", "mu1_high", "ode", "lateral", "lateral_high", "both", "neither"],
)
def test_a_link_slides_on_the_ground_as_its_source_says(load, text, rule, friction):
    sim = load(text, free=True)
    assert sliding_friction(sim) == pytest.approx(friction, rel=0.02)
    assert sim.model.body["r/b"].shapes[0].surface.friction_rule == rule


@pytest.mark.parametrize(("rule", "friction"), [("mean", 0.5), ("product", 0.25), ("lesser", 0.25)])
def test_a_material_of_a_scene_states_the_same_rules(sim, write, rule, friction):
    material = f'<pmat name="p" density="500" static_friction="0.4" dynamic_friction="0.25" friction_rule="{rule}"/>'
    body = '<body name="b" trn="0 0 0.01" auto_mass="true"><connector name="c"/>'
    body += '<attach connector="c" shape="/s" pmat="/p"/></body>'
    sim.load(write("s.xml", f'<scene up="z"><ground/>{material}<box name="s" size="0.4 0.4 0.02"/>{body}</scene>'))
    assert sliding_friction(sim) == pytest.approx(friction, rel=0.02)


@pytest.mark.parametrize("gazebo", ["<mu1>slippery</mu1>", "<mu1>0.5</mu1><mu2>0.1</mu2>"])
def test_friction_that_is_not_used_is_reported(reading, gazebo):
    assert ["ignored" in problem.message for problem in reading(plate(gazebo)).problems] == [True]

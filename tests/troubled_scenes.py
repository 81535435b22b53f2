"""Scenes that each earn one kind of notice within a second, with the bodies that it names."""

from cable_scenes import ROPE, body, cable, fixed, material, solid, through


def _scene(content):
    return f'<scene format="1" up="y"><ground/>{content}</scene>'


def _cube(name, trn, **more):
    return solid(name, 'box size="0.2 0.2 0.2"', trn, **more)


OVERLAP = _scene(_cube("crate", (0, 0.1, 0), mass=1) + _cube("carton", (0.15, 0.1, 0), mass=1))
CRUSH = _scene(_cube("crate", (0, 0.1, 0), mass=1) + _cube("ram", (0, 0.35, 0), more='vel="0 -0.2 0"'))
WEAK_DRIVE = _scene("""
<body name="post" dynamical="false" trn="0 2 0"><connector name="c"/></body>
<body name="arm" mass="10" inertia="100" center="1 0 0" trn="0 2 0"><connector name="c"/></body>
<hinge name="shoulder" sock="post/c" plug="arm/c" spring="10000" damper="100" flim="50"/>""")
# A slider-crank that is driven from its piston, at dead centre.
JAM = _scene("""
<body name="frame" dynamical="false" trn="0 1 0">
  <connector name="a"/><connector name="b" trn="0.5 0 0" rot="90deg@y"/>
</body>
<body name="crank" mass="1" inertia="0.01" trn="0 1 0"><connector name="a"/><connector name="b" trn="0.1 0 0"/></body>
<body name="rod" mass="1" inertia="0.01" trn="0.1 1 0"><connector name="a"/><connector name="b" trn="0.4 0 0"/></body>
<body name="piston" mass="1" inertia="0.01" trn="0.5 1 0">
  <connector name="a"/><connector name="b" rot="90deg@y"/>
</body>
<gravity accel="0 0 0"/>
<hinge name="main" sock="frame/a" plug="crank/a"/>
<hinge name="big_end" sock="crank/b" plug="rod/a"/>
<hinge name="small_end" sock="rod/b" plug="piston/a"/>
<slider name="bore" sock="frame/b" plug="piston/b" damper="10000" targetvel="0.1" flim="500"/>""")
# A spinning roller that nothing can stop grinds a rope into the ground.
UNSOLVED = _scene(
    material(young="1MPa", young_stretch="200GPa")
    + cable(through([(-0.2, 0.005, 0), (0.2, 0.005, 0)]), segment_length=0.02, friction=10)
    + solid(
        "roller",
        'cylinder radius="0.05" height="0.2"',
        (0, 0.07, 0),
        friction=10,
        more='vel="0 -0.5 0" angvel="0 0 15"',
    )
)

FLATTENED = _scene(
    material(young="1MPa")
    + cable(through([(-0.2, 0.005, 0), (0.2, 0.005, 0)]), segment_length=0.05)
    + _cube("ram", (0, 0.12, 0), more='vel="0 -0.1 0"')
)
# The gear asks for equal angles, which the two ranges rule out.
CONTRADICTION = _scene("""
<body name="frame" dynamical="false" trn="0 1 0"><connector name="c"/></body>
<body name="pinion"><connector name="c"/></body><body name="wheel"><connector name="c"/></body>
<hinge name="in" sock="frame/c" plug="pinion/c" range="-0.1 0.1"/>
<hinge name="out" sock="frame/c" plug="wheel/c" range="1 2" pos="1"/>
<gear up="in" down="out" type="pos"/>""")
# A smooth knot is drawn tight. Its segments are stated one by one, so they are not divided.


def over_pin(hand_speed=0.0, pin_spin=0.0):
    """A rope of very long segments runs from a load over a thin pin to a hand."""
    route = through([(-0.006, 2.9, 0), (-0.009, 3.009, 0), (0.1, 3.006, 0)])
    nodes = fixed("load") + route + fixed("hand")
    return _scene(
        ROPE
        + solid("pin", 'capsule radius="0.002" height="0.4"', (0, 3, 0), friction=0, more=f'angvel="0 0 {pin_spin}"')
        + body("load", (-0.006, 2.3, 0), 2, more='linear_damping="8"')
        + body("hand", (0.3, 3.006, 0), more=f'vel="{hand_speed} 0 0"')
        + cable(nodes, friction=0, radius=0.004, segment_length=0.05, routing="path")
    )


SCENES = {
    "overlap": (OVERLAP, {"crate", "carton"}),
    "crush": (CRUSH, {"crate"}),
    "crush, of a cable": (FLATTENED, {"rod"}),
    "coarse": (over_pin(pin_spin=10), {"rod"}),
    "jam, of a gear": (CONTRADICTION, {"wheel"}),
    "jam": (JAM, {"crank", "rod", "piston"}),
    "unsolved": (UNSOLVED, {"rod"}),
    "weak drive": (WEAK_DRIVE, {"arm"}),
}

"""Scenes that each earn one kind of notice within a second, with the bodies that it names."""

from cable_scenes import solid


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

SCENES = {
    "overlap": (OVERLAP, {"crate", "carton"}),
    "crush": (CRUSH, {"crate"}),
    "jam": (JAM, {"crank", "rod", "piston"}),
    "weak drive": (WEAK_DRIVE, {"arm"}),
}

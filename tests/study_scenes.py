"""Small scenes whose measures are known in closed form."""

G = 9.80665

# The drive holds a level beam, with 2 kg at $arm on one side and $counter kg at 0.1 m on the other.
# So its torque is G * (2 * arm - 0.1 * counter).
BALANCE = """<scene>
  <var name="arm" value="0.3"/>
  <var name="counter" value="1"/>
  <body name="post" dynamical="false"><connector name="pivot"/></body>
  <body name="beam" mass="2" inertia="0.01" center="$arm 0 0">
    <connector name="pivot"/><connector name="tail" trn="-0.1 0 0"/>
  </body>
  <body name="weight" mass="$counter" inertia="0.001"><connector name="top"/></body>
  <hinge name="drive" sock="post/pivot" plug="beam/pivot" spring="1e6" damper="1e4"/>
  <fixjoint name="bolt" sock="beam/tail" plug="weight/top"/>
</scene>"""

# A ball is thrown at $speed and $angle, and is at (v t cos a, v t sin a - G t² / 2).
THROW = """<scene>
  <var name="angle" value="10deg"/>
  <var name="speed" value="5"/>
  <body name="ball" mass="1" inertia="0.01" vel="$speed*cos($angle) $speed*sin($angle) 0"
        linear_damping="0" angular_damping="0"/>
</scene>"""

# A slider-crank in millimetres, with its rail 100 mm below the axle. A rod of under 50 mm cannot reach it.
CRANK = """<namespace name="crank">
  <attr unit_length="mm" mass="1" inertia="0.001[kg*m^2]"/>
  <var name="radius" value="50"/>
  <var name="rod" value="200"/>
  <body name="frame" dynamical="false"><connector name="axle"/><connector name="rail" axis="x" trn="0 -100 0"/></body>
  <body name="disc"><connector name="axle"/><connector name="pin" trn="$radius 0 0"/></body>
  <body name="bar"><connector name="a"/><connector name="b" trn="$rod 0 0"/></body>
  <body name="block"><connector name="pin"/><connector name="rail" axis="x"/></body>
  <hinge name="crank" sock="frame/axle" plug="disc/axle" damper="500[Nm*s/rad]" targetvel="2*pi"/>
  <hinge name="pin" sock="disc/pin" plug="bar/a"/>
  <slider name="piston" sock="frame/rail" plug="block/rail" pos="250"/>
  <hinge name="wrist" sock="bar/b" plug="block/pin"/>
</namespace>"""

# The plug-in is told $mode through an input's gain, and misbehaves by it from its third step.
MOODY = BALANCE.replace(
    "</scene>",
    """<var name="mode" value="0"/>
  <controllers><controller name="moody">
    <input channel="0" path="post.rot[0]" gain="$mode"/><output channel="0" path="drive.targetvel"/>
  </controller></controllers>
</scene>""",
)
MOODY_PLUGIN = """import os, signal, time

class Controller:
    steps = 0

    def step(self, inputs, outputs, dt):
        self.steps += 1
        mode = round(inputs[0]) if self.steps > 2 else 0
        if mode == 1:
            raise ValueError("no good")
        if mode == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        while mode == 3:
            pass
        if mode == 4:
            time.sleep(0.004)
"""


def held_plugin(table, rows, gate):
    """Return the moody plug-in, made to wait once a table has so many rows, for as long as the file `gate` exists."""
    return f"""{MOODY_PLUGIN}
from pathlib import Path

class Controller(Controller):
    def step(self, inputs, outputs, dt):
        table, gate = Path({str(table)!r}), Path({str(gate)!r})
        while gate.exists() and table.exists() and table.read_text().count("\\n") > {rows}:
            time.sleep(0.01)
        super().step(inputs, outputs, dt)
"""


STACK = """<scene><var name="count" value="4"/><var name="last" value="$count-1"/><var name="gap" value="1"/>
  <for var="i" begin="0" end="${$last+1}"><body name="b$i" mass="1" inertia="1" trn="${$i*$gap} 1 0"/></for>
</scene>"""
"""This has `count` kilograms, one metre up."""

"""Small cells round the Panda, for the tests of programs and planning."""

READY = {1: 0, 2: -45, 3: 0, 4: -135, 5: 0, 6: 90, 7: 45}
ARM = [f"panda/panda_joint{number}" for number in READY]
TOOL = "panda/panda_grasptarget"


def poses(degrees):
    return "".join(f'<pose joint="panda_joint{number}" value="{value}deg"/>' for number, value in degrees.items())


def panda(name="panda", trn="0 0 0", **degrees):
    """Return a Panda in its ready pose with its fingers open. `j1=30` turns a joint from there."""
    start = poses(READY | {int(key[1]): value for key, value in degrees.items()})
    start += '<pose joint="panda_finger_joint1" value="0.04"/>'
    return f'<robot name="{name}" source="panda" trn="{trn}">{start}</robot>'


def block(name, trn, size, mass=None):
    """Return a box that is fixed, unless it has a mass."""
    kind = 'dynamical="false"' if mass is None else 'auto_mass="true"'
    x, y, z = map(float, size.split())
    return (
        f'<box name="{name}_box" size="{size}"/><pmat name="{name}_stuff" density="{(mass or 1) / (x * y * z)}" '
        f'cor="0" static_friction="0.7" dynamic_friction="0.6"/>'
        f'<body name="{name}" trn="{trn}" {kind}><connector name="c"/>'
        f'<attach connector="c" shape="{name}_box" pmat="{name}_stuff"/></body>'
    )


def down(name, trn, frame=""):
    """Return a target at which the tool points straight down."""
    return f'<target name="{name}" frame="{frame}" trn="{trn}" rot="180deg@x"/>'


def program(steps, name="go", robot="panda", more=""):
    return f'<program name="{name}" robot="{robot}" {more}>{steps}</program>'


def cell_text(*parts):
    return '<scene format="1" up="z"><ground/>\n' + "\n".join(parts) + "</scene>"

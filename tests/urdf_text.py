"""Small pieces of URDF for tests to put together."""


def inertial(mass=2, moments=(0.02, 0.03, 0.04), origin=""):
    xx, yy, zz = moments
    tensor = f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'
    return f'<inertial><origin {origin}/><mass value="{mass}"/>{tensor}</inertial>'


def shape(geometry, kind="collision", origin="", more=""):
    return f"<{kind}><origin {origin}/><geometry><{geometry}/></geometry>{more}</{kind.split()[0]}>"


def link(name, *inside):
    return f'<link name="{name}">{"".join(inside)}</link>\n'


def joint(name, kind, parent, child, inside=""):
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inside}</joint>\n'


def robot(*inside):
    return f'<robot name="any" xmlns:xacro="http://www.ros.org/wiki/xacro">{"".join(inside)}</robot>'


def pendulum(kind="continuous", inside="", mass=None):
    """A fixed link `a`, and a link `b` on the joint `j`."""
    return link("a") + link("b", inertial() if mass is None else mass) + joint("j", kind, "a", "b", inside)

"""Scenes with wires, written as text. Unless stated, the rope is light and stiff."""

GRAVITY = 9.80665
AT_REST, DAMPED = 'equilibrate="true"', 'damping="0.01"'


def scene(content, *, density=0.01, stiffness="200MN", attributes="", material=""):
    return f"""<scene format="1" up="z" {attributes}>
      <cable_material name="rope" mass_per_length="{density}" stretch_stiffness="{stiffness}" {material}/>
      {content}
    </scene>"""


def connectors(**places):
    """Each connector's z lies along the world's y, so that a sheave on it turns in the plane of x and z."""
    return "".join(
        f'<connector name="{name}" trn="{trn}" rot="0.70710678 0.70710678 0 0"/>' for name, trn in places.items()
    )


def frame(name="frame", content="", **places):
    return f'<body name="{name}" dynamical="false">{connectors(**places)}{content}</body>'


def load(name, mass, trn, content="", **places):
    content = connectors(**places or {"c": "0 0 0"}) + content
    return f'<body name="{name}" mass="{mass}" inertia="{mass / 10}" trn="{trn}">{content}</body>'


def surface(name, friction):
    return f'<pmat name="{name}" static_friction="{friction}" dynamic_friction="{friction}"/>'


def wire(*elements, name="line", radius="10mm", attributes=""):
    return f'<wire name="{name}" material="rope" radius="{radius}" {attributes}>{"".join(elements)}</wire>'


def element(kind, connector, **attributes):
    stated = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return f'<{kind} connector="../{connector}" {stated}/>'


def hoist(mass, length, winch=None, **rope):
    """A load on one fall, from a winch at the origin."""
    line = wire(element("winch", "frame/top", **winch or {}), element("node", "load/c"))
    return scene(frame(top="0 0 0") + load("load", mass, f"0 0 {-length}") + line, **rope)


def pair(first, second, middle, offset, **rope):
    """Two loads, `a` and `b`, whose wire runs over something at the origin."""
    loads = load("a", first, f"{-offset} 0 -10") + load("b", second, f"{offset} 0 -9")
    return scene(frame(top="0 0 0") + loads + wire(element("node", "a/c"), middle, element("node", "b/c")), **rope)


def four_falls(efficiency=1.0, more="", shape="", **rope):
    """10 t on a block with two sheaves, which hangs 20 m under a winch, a third sheave and the dead end."""
    sheave = {"radius": 0.25, "efficiency": efficiency}
    line = wire(
        element("winch", "frame/drum"),
        element("sheave", "load/left", name="left", **sheave),
        element("sheave", "frame/top", name="top", **sheave),
        element("sheave", "load/right", name="right", **sheave),
        element("node", "frame/end"),
    )
    block = load("load", 10000, "0 0 2", shape, left="-0.5 0 2", right="0.5 0 2")
    return scene(frame(drum="-0.75 0 24", top="0 0 24", end="0.75 0 24") + block + line + more, **rope)


def mooring(attributes='equilibrate="true"'):
    """The line of the OC3-Hywind spar (Jonkman, NREL/TP-500-47535), on a bed with no friction."""
    line = wire(
        element("node", "frame/anchor"),
        element("node", "spar/fairlead", length=902.2),
        radius="45mm",
        attributes='drag="1.6" pmat="slick"',
    )
    content = (
        surface("slick", 0) + '<ground pmat="slick"/><fluid density="1025" level="320"/>' + frame(anchor="0 0 0.045")
    )
    return scene(
        content + frame("spar", fairlead="848.67 0 250.045") + line,
        density=77.7066,
        stiffness="384.243MN",
        attributes=attributes,
    )

"""The part of the table of elements that describes cables, fluids and grippers."""

from __future__ import annotations

from sim_backend.formats.elements.common import path
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A
from sim_backend.formats.syntax.schema import Bound, ElementSpec

_RIGIDITY = u.TORQUE.times(u.LENGTH)
_NAME = A("name", "name", "Its name in paths.")
_WAYS = {"bend": "bending", "twist": "twisting", "stretch": "stretching"}


def _figure(name: str, help: str, dimension: u.Dimension, default: str = "", bound: Bound = "positive") -> A:
    return A(name, "real", help, default, dimension, bound=bound)


_DAMPING = "Viscous stress is damping × modulus × rate of strain. Left out, 0.01 s; less in a stiff stretch."
MATERIAL_FIGURES = (
    _figure("density", "Its density.", u.DENSITY, "1000"),
    _figure("young", "Young's modulus, in every direction that states no other.", u.PRESSURE),
    _figure("poisson", "Poisson's ratio. The shear modulus is young / 2(1 + poisson).", u.NUMBER, "0.3", "from 0 to 1"),
    _figure("damping", _DAMPING, u.TIME, "", "not negative"),
    *(_figure(f"young_{name}", f"Young's modulus for {way}.", u.PRESSURE) for name, way in _WAYS.items()),
    *(_figure(f"damping_{name}", f"The damping of {way}.", u.TIME, "", "not negative") for name, way in _WAYS.items()),
    _figure("yield_bend", "The torque past which it bends permanently.", u.TORQUE),
    _figure("yield_twist", "The torque past which it twists permanently.", u.TORQUE),
    _figure("mass_per_length", "From a data sheet, in place of density.", u.MASS.times(u.LENGTH, -1)),
    _figure("bend_stiffness", "EI, from a data sheet. Of a flat cable, the lesser one.", _RIGIDITY),
    _figure("twist_stiffness", "GJ, from a data sheet.", _RIGIDITY),
    _figure("stretch_stiffness", "EA, from a data sheet.", u.FORCE),
    _figure("min_bend_radius", "The minimum bend radius that it is rated for.", u.LENGTH),
    _figure("max_twist", "The maximum twist per length that it is rated for.", u.ANGLE.times(u.LENGTH, -1)),
    _figure("max_tension", "The maximum tension that it is rated for.", u.FORCE),
    _figure("bend_cycles", "Its rated life, in bends from straight to flex_radius and back.", u.NUMBER),
    _figure("flex_radius", "The radius of those bends. Unstated, min_bend_radius.", u.LENGTH),
    _figure("twist_cycles", "Its rated life, in cycles of flex_twist one way and then the other.", u.NUMBER),
    _figure("flex_twist", "The twist per length of those cycles. Unstated, max_twist.", u.ANGLE.times(u.LENGTH, -1)),
    _figure("fatigue_exponent", "Halving a cycle's range multiplies the life by 2 to this power.", u.NUMBER, "2"),
)
_DROOP = A(
    "droop",
    "vector",
    "A droop test, in place of bend_stiffness: the length of a level overhang, and the sag of its tip.",
    "",
    u.LENGTH,
    size=2,
    bound="positive",
)
_CROSS_SECTION = (
    _figure("radius", "The radius of a round section.", u.LENGTH),
    A("size", "vector", "The width (x) and height (y) of a rectangular one.", "", u.LENGTH, size=2, bound="positive"),
)
_JOINT = A(
    "joint",
    "choice",
    "A ball holds the place; a lock also the direction and roll. A slide is a guide that the cable runs through.",
    "ball",
    options=("ball", "lock", "slide"),
)
CABLE_ELEMENTS = (
    ElementSpec(
        "cable_material",
        "What cables and wires are made of. It needs a modulus or a stiffness.",
        (_NAME, *MATERIAL_FIGURES, _DROOP),
    ),
    ElementSpec(
        "cable",
        "A cable, hose, rope or rod, laid through its nodes in order. It needs a radius or a size.",
        (
            _NAME,
            path("material", "What it is made of.", "cable_material", required=True),
            *_CROSS_SECTION,
            _figure("segment_length", "About how long each segment is. Unstated, twice its thickness.", u.LENGTH),
            A(
                "routing",
                "choice",
                "nodes: a segment ends on every node. path: equal segments throughout. direct: one for each node.",
                "nodes",
                options=("nodes", "path", "direct"),
            ),
            A("rebind", "boolean", "Whether it is at rest as it is laid, rather than when straight.", "false"),
            A("self_collision", "boolean", "Whether it makes contact with itself.", "true"),
            _figure("linear_damping", "The rate at which its velocity dies away.", u.RATE, "0", "not negative"),
            _figure("angular_damping", "The rate at which its spin dies away.", u.RATE, "0", "not negative"),
            _figure("drag", "Its coefficient of drag across a flow.", u.NUMBER, "1.2", "not negative"),
            path("vmat", "How it looks.", "vmat"),
            path("pmat", "Its friction.", "pmat"),
        ),
        ("node", "clamp", "section", "link"),
    ),
    ElementSpec(
        "node",
        "A point that a cable or wire starts out through, or a connector to which it is fixed.",
        (
            _NAME,
            A("trn", "vector", "The point, in the element that encloses the cable.", "", u.LENGTH),
            A("rot", "rotation", "For direct routing, its segment's orientation: z runs along.", "1 0 0 0", u.ANGLE),
            path("connector", "Where it is fixed. Locked, the cable runs along the connector's +z.", "connector"),
            _JOINT,
            _figure("length", "The cable since the previous node. Slack is laid in a smooth curve.", u.LENGTH),
            A("bulge", "vector", "The side to which that slack is laid, in the node's axes. Otherwise it hangs down."),
        ),
        ("link",),
    ),
    ElementSpec(
        "clamp",
        "Attaches a body to a cable where both lie, and moves neither.",
        (
            _NAME,
            A("at", "real", "The length along the cable.", "", u.LENGTH, bound="not negative", required=True),
            path("connector", "A connector of the body.", "connector", required=True),
            _JOINT,
        ),
        ("link",),
    ),
    ElementSpec(
        "section",
        "A stretch of a cable with a material or a cross-section of its own.",
        (
            _NAME,
            _figure("from", "The length along the cable at which it starts.", u.LENGTH, "0", "not negative"),
            _figure("to", "Where it ends. Unstated, at the cable's end.", u.LENGTH),
            path("material", "What it is made of.", "cable_material"),
            *_CROSS_SECTION,
        ),
        ("link",),
    ),
    ElementSpec(
        "fluid",
        "Wind or water, which buoys up bodies, cables and wires, and drags them along.",
        (
            _NAME,
            A("density", "real", "1.2 for air, 1000 for water.", "", u.DENSITY, bound="positive", required=True),
            A("velocity", "vector", "Its flow, in the world frame.", "0 0 0", u.SPEED),
            A("level", "real", "The height of its surface. Unstated, it is everywhere.", "", u.LENGTH),
            A("bodies", "boolean", "Whether it acts on bodies, as well as on cables and wires.", "true"),
        ),
        scene_only=True,
    ),
    ElementSpec(
        "gripper",
        "Takes hold of a cable when both jaws close on it, and lets go when they open.",
        (
            _NAME,
            path("frame", "A connector between the jaws, whose y is the way they close.", "connector", required=True),
            path("jaw_a", "One jaw.", "body", required=True),
            path("jaw_b", "The other jaw.", "body", required=True),
            _figure("stiffness", "Of the spring that holds the cable's place.", u.STIFFNESS, "100000"),
            _figure("angular_stiffness", "Of the spring that holds its orientation.", u.ANGULAR_STIFFNESS, "50"),
            _figure("slip_force", "The pull past which the cable slides through. Unstated, it never does.", u.FORCE),
        ),
        ("link",),
    ),
)

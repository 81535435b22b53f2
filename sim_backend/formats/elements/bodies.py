"""Bodies, their shapes and materials, cameras and lights."""

from __future__ import annotations

from sim_backend.formats.elements.common import MESH_ENDINGS, PARTS, PLACE, SHAPES, amount, direction, flag, part, path
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A

_SHAPE = (
    flag("collision", "Whether it makes contact.", True),
    flag("visual", "Whether it is drawn.", True),
    flag("mass", "Whether it counts towards auto_mass.", True),
    A("auto_texcoord", "choice", "How a texture is projected onto it.", options=("box", "sphere")),
    A("texture_scale", "vector", "Multiplies its texture coordinates.", "1 1", size=2),
    A("texture_offset", "vector", "Is added to its texture coordinates.", "0 0", size=2),
)
_RADIUS = amount("radius", "Its radius.", "1", u.LENGTH, "positive")
MATERIALS = (path("vmat", "How it looks.", "vmat"), path("pmat", "What it is made of.", "pmat"))
BODY_ELEMENTS = (
    part("namespace", "Groups and places its children. It is the root of a robot's file.", *PLACE, children=PARTS),
    part(
        "body",
        "A rigid body. In a tree of joints, only the root is placed by its own trn and rot.",
        *PLACE,
        amount("mass", "Its mass.", "1", u.MASS),
        A("inertia", "inertia", "About its centre of mass: one number, the diagonal, or all nine.", "1", u.INERTIA),
        A("center", "vector", "Its centre of mass.", "0 0 0", u.LENGTH),
        flag("dynamical", "If false, forces do not move it, and it keeps its velocity.", True),
        flag("stationary", "A hint for planners. It has no effect here.", False),
        flag("auto_mass", "Take mass, centre and inertia from its shapes and their densities.", False),
        flag("auto_tree", "Prefer it as the root of its tree.", False),
        A("vel", "vector", "Its velocity at the start, in the world frame.", "0 0 0", u.SPEED),
        A("angvel", "vector", "Its angular velocity at the start, in the world frame.", "0 0 0", u.ANGULAR_SPEED),
        amount("linear_damping", "The rate at which its velocity dies away.", "0", u.RATE),
        amount("angular_damping", "The rate at which its spin dies away.", "0", u.RATE),
        amount("gravity_compensation", "The share of its weight that is cancelled. At 1 it floats.", "0", u.NUMBER),
        children=PARTS,
    ),
    part(
        "connector",
        "A frame on a body, where shapes, cameras, lights and joints attach.",
        *PLACE,
        direction("axis", "Its z, in place of rot."),
        direction("normal", "Its x, in place of rot."),
        path("on", "Puts it on this body, link or connector, in whose frame trn and rot count.", "connector", "body"),
        A("along", "real", "In a bar: trn counts from this share of the bar's length.", "0", u.NUMBER),
        children=PARTS,
    ),
    part(
        "bar",
        "A flat link with round ends, from its body's origin along x. Its connectors are drawn as pins.",
        amount("length", "Between the centres of its ends.", "0.1", u.LENGTH, "positive"),
        amount("width", "Along y.", "0.02", u.LENGTH, "positive"),
        amount("thickness", "Along z.", "0.005", u.LENGTH, "positive"),
        A(
            "layer",
            "integer",
            "Each layer is 1.25 thicknesses further along z. The connectors stay where they are.",
            "0",
        ),
        *MATERIALS,
        children=("connector",),
    ),
    part(
        "pmat",
        "A physical material.",
        amount("density", "For auto_mass.", "1", u.DENSITY),
        amount("cor", "The coefficient of restitution.", "0.3", u.NUMBER, "from 0 to 1"),
        amount("static_friction", "The coefficient of friction at rest.", "0.3", u.NUMBER),
        amount("dynamic_friction", "The coefficient of friction while sliding.", "0.3", u.NUMBER),
        A(
            "friction_rule",
            "choice",
            "How two frictions combine. The mean is geometric. Of two rules, the later in this list applies.",
            "mean",
            options=("mean", "greater", "product", "lesser"),
        ),
        amount("rolling_friction", "The torque that resists rolling, per unit of normal force.", "0", u.LENGTH),
        amount("spring", "The stiffness of a contact. Zero is rigid.", "0", u.STIFFNESS),
        amount("damper", "The damping of a contact.", "0", u.DAMPING),
    ),
    part(
        "vmat",
        "A visual material.",
        A("colorname", "colorname", "A web colour, by name or as #rrggbb. It overrides diffuse."),
        A("diffuse", "color", "Red, green, blue and, if wanted, alpha.", "0.8"),
        A("ambient", "color", "It has no effect here: shade takes the diffuse colour."),
        A("specular", "color", "The colour of highlights.", "0.3"),
        A("emissive", "color", "The light that it gives off.", "0"),
        amount("shininess", "Higher values make smaller highlights.", "40", u.NUMBER),
        amount("alpha", "Its opacity.", "1", u.NUMBER, "from 0 to 1"),
        A("texture", "file", "An image, relative to this file.", options=(".png", ".jpg", ".jpeg", ".bmp", ".tga")),
    ),
    part("box", "A box.", A("size", "vector", "Its full edge lengths.", "1 1 1", u.LENGTH, bound="positive"), *_SHAPE),
    part("sphere", "A sphere.", _RADIUS, *_SHAPE),
    part(
        "cylinder", "A cylinder along z.", _RADIUS, amount("height", "Its length.", "1", u.LENGTH, "positive"), *_SHAPE
    ),
    part("capsule", "A capsule along z.", _RADIUS, amount("height", "Without its caps.", "1", u.LENGTH), *_SHAPE),
    part(
        "mesh",
        "Triangles from a file. It collides as its convex hull, unless it says otherwise.",
        A("filename", "file", "The mesh, relative to this file.", options=MESH_ENDINGS, required=True),
        A("part", "text", "One part of a STEP file, in its own frame. Without it, the whole assembly."),
        A("scale", "real", "Metres per unit of the mesh. Zero takes unit_length.", "0", None, bound="not negative"),
        A("mirror", "direction", "Reflects it along this direction, through its origin."),
        flag("convex", "If false, it collides with its hollows open.", True),
        flag("prism", "Like convex=false, and an open sheet is solid down to the plane through its origin.", False),
        direction("prismdir", "Which way is up, for prism.", "0 0 1"),
        *_SHAPE,
    ),
    part(
        "camera",
        "Looks along its connector's -z, with +y up.",
        amount("fov", "The tangent of half its vertical angle of view.", "0.3", u.NUMBER, "positive"),
    ),
    part(
        "light",
        "A lamp at its connector.",
        A("color", "color", "Red, green and blue.", "1"),
        A("colorname", "colorname", "A web colour, by name or as #rrggbb. It overrides color."),
        flag("directional", "Shine from far away, along the connector's -z.", False),
    ),
    part(
        "attach",
        "Puts a shape, a camera or a light on a connector.",
        path("connector", "Where it goes.", "connector", required=True),
        path("shape", "The shape, which is centred on the connector.", *SHAPES),
        *MATERIALS,
        path("camera", "The camera.", "camera"),
        path("light", "The light.", "light"),
    ),
    part(
        "gravity",
        "The outermost file that states it wins.",
        A("accel", "vector", "Its acceleration.", "", u.ACCELERATION),
    ),
    part(
        "contact_group",
        "Turns contact on or off among the bodies and cables that it links. A later group overrules an earlier one.",
        flag("enable", "Whether they make contact.", True),
        flag("all_bodies", "Take every body at this level and below.", False),
        children=("link",),
    ),
)

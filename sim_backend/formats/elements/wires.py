"""The part of the table of elements that describes wires, winches, sheaves and eyes."""

from __future__ import annotations

from sim_backend.formats.elements.common import amount, part, path
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A

_LENGTH = amount(
    "length", "The rest length of the leg before it. Unstated, that is laid taut.", "", u.LENGTH, "positive"
)
WIRE_ELEMENTS = (
    part(
        "wire",
        "A rope that carries only tension, reeved through its elements in order. Either end is a node or a winch.",
        path("material", "What it is made of.", "cable_material", required=True),
        A("radius", "real", "Its radius.", "", u.LENGTH, bound="positive", required=True),
        amount("drag", "Its coefficient of drag across a flow.", "1.2", u.NUMBER),
        amount("resolution", "From 0.1 to 2. It multiplies the number of segments that it takes.", "1", u.NUMBER),
        path("vmat", "How it looks.", "vmat"),
        path("pmat", "Its friction on what it touches.", "pmat"),
        children=("node", "winch", "sheave", "eye"),
    ),
    part(
        "winch",
        "An end of a wire that pays it out and hauls it in.",
        path("connector", "Where the wire leaves the drum.", "connector", required=True),
        amount("stored", "The wire on the drum at the start. Unstated, it never runs out.", "", u.LENGTH),
        amount("flim", "The greatest pull of its motor. Unstated, there is no limit.", "", u.FORCE),
        amount("brake", "The tension at which it slips while it stands still. Unstated, it never does.", "", u.FORCE),
        A("targetvel", "real", "Its speed at the start. A positive speed pays out.", "0", u.SPEED),
        _LENGTH,
    ),
    part(
        "sheave",
        "A pulley round which a wire runs.",
        path("connector", "Its centre. It turns about the connector's z.", "connector", required=True),
        A(
            "radius",
            "real",
            "Its pitch radius, to the middle of the wire.",
            "",
            u.LENGTH,
            bound="positive",
            required=True,
        ),
        A(
            "wrap",
            "choice",
            "The way in which the wire turns about z, first end to last. auto: the way that leads to the next element.",
            "auto",
            options=("auto", "ccw", "cw"),
        ),
        amount("efficiency", "The tension that it passes on while it turns, as a share.", "1", u.NUMBER, "from 0 to 1"),
        amount("inertia", "Its moment of inertia about its axle.", "0", u.INERTIA),
        _LENGTH,
    ),
    part(
        "eye",
        "A point through which a wire slides.",
        path("connector", "Where it is.", "connector", required=True),
        amount(
            "friction", "Its coefficient μ. A wire that turns by θ slips at a tension ratio of e^(μθ).", "0", u.NUMBER
        ),
        _LENGTH,
    ),
)

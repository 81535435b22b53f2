"""Where on a cable something happened, in the terms in which a designer can change it."""

from __future__ import annotations

from typing import NamedTuple

from sim_backend.model.cables import Cable
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.findings import CableFindings, Quantity, figure
from sim_backend.model.scene import Model
from sim_backend.model.spans import has_spans, span_at


class NotedCell(NamedTuple):
    """A table cell with a line of small print below it."""

    text: str
    note: str


def millimetres(length: float) -> str:
    return MILLIMETRE.text(length, 0) if length >= 0.1 or not length else f"{figure(MILLIMETRE.from_si(length))} mm"


def span_ends(cable: Cable, number: int) -> str:
    """Name the nodes at the ends of a span, which counts from 1."""
    return " to ".join(cable.nodes[index].connector or f"node {index + 1}" for index in (number - 1, number))


def length_variables(model: Model, cable: Cable, number: int) -> list[str]:
    """Return the variables in the length of a span."""
    length = cable.nodes[number].origin.attributes.get("length")
    return [it.name for it in model.variables if length in it.uses]


def place(model: Model, found: CableFindings, quantity: Quantity, at: float) -> NotedCell:
    """Name the span of a peak, any clamp within a segment of it, and the variables that set the span's length."""
    cable = model.cable[found.cable]
    number = span_at(cable, found, quantity, at) if has_spans(cable) else 1 if len(cable.nodes) == 2 else 0
    notes = [f"span {number}"] * has_spans(cable)
    nearest = min((it.anchor for it in found.clamps), key=lambda it: abs(it.at - at), default=None)
    if nearest and abs(nearest.at - at) <= 1.01 * max(cable.route.lengths):
        notes.append(f"at {nearest.connector}")
    elif number:
        notes.append(span_ends(cable, number))
    lines = [", ".join(notes)]
    if number and (variables := length_variables(model, cable, number)):
        lines.append(f"length set by {', '.join(variables)}")
    return NotedCell(millimetres(at), "\n".join(lines))


def clamp_posts(found: CableFindings) -> list[tuple[float, str]]:
    """Return the place of each clamp in millimetres, with a name short enough for a chart."""
    bodies = [it.anchor.body.rpartition("/")[2] for it in found.clamps]
    return [
        (MILLIMETRE.from_si(it.anchor.at), body if bodies.count(body) == 1 else it.anchor.connector.rpartition("/")[2])
        for it, body in zip(found.clamps, bodies, strict=True)
    ]

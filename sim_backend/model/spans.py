"""A cable's findings span by span, since the length between two nodes is what a designer changes."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.model.cables import Cable, CableMaterial
from sim_backend.model.findings import QUANTITIES, CableFindings, Quantity

MOST_SPANS = 30
"""A cable with more spans than this uses its nodes only to draw a curve, and gets no table of spans."""


class SpanFindings(Struct, frozen=True):
    """The peak loads in one span, which is the length of cable between two nodes."""

    start: float
    length: float
    worst: dict[str, float]
    """This maps the name of each quantity to its peak."""
    failed: tuple[Quantity, ...]


def has_spans(cable: Cable) -> bool:
    return cable.routing != "direct" and 1 < len(cable.nodes) - 1 <= MOST_SPANS


def spans(cable: Cable, found: CableFindings, materials: Mapping[str, CableMaterial]) -> list[SpanFindings]:
    ends, rows = cable.route.node_at, []
    owners = {name: _owners(cable, found, it) for name, it in QUANTITIES.items()}
    over = {name: found.worst[name][0] > it.limits(cable, materials) for name, it in QUANTITIES.items()}
    for index in range(len(ends) - 1):
        worst = {name: float(found.worst[name][0][owners[name] == index].max(initial=0)) for name in QUANTITIES}
        failed = tuple(it for name, it in QUANTITIES.items() if over[name][owners[name] == index].any())
        rows.append(SpanFindings(ends[index], ends[index + 1] - ends[index], worst, failed))
    return rows


def span_at(cable: Cable, found: CableFindings, quantity: Quantity, at: float) -> int:
    """Return the number, from 1, of the span to which a quantity's worst at a place belongs."""
    return int(_owners(cable, found, quantity)[np.abs(quantity.places(cable) - at).argmin()]) + 1


def _owners(cable: Cable, found: CableFindings, quantity: Quantity) -> NDArray[np.intp]:
    """Return the span of each of a quantity's places. A point between two goes with its worse neighbour."""
    of_segments = np.searchsorted(cable.route.node_at[1:-1], (cable.places[:-1] + cable.places[1:]) / 2)
    if quantity.on_segments:
        return of_segments
    worst = found.worst[quantity.name][0]
    inner = np.where(worst[:-2] > worst[2:], of_segments[:-1], of_segments[1:])
    return np.concatenate([of_segments[:1], inner, of_segments[-1:]])

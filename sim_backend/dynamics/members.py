"""The members of islands are the bodies, and after them the cables. An island lists its own in that order."""

from __future__ import annotations

from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Row, Tables


@inlined
def first_cable(s: Tables, island: Row) -> int:
    """Return the first member of an island that is a cable, or -1. Its bodies must have been given their nodes."""
    bodies = s.control[0].body_nodes
    return int(s.members[s.nodes[bodies - 1].body].next if bodies else island.first_member)


@inlined
def is_coasting(body: Row) -> bool:
    """Whether it is a fixed body that moves."""
    return bool(body.fixed and (body.present_vel != ZERO or body.present_spin != ZERO))

"""Gathering the rows of some cables into the solver's tables, which all cables share since they may touch."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sim_backend.dynamics.cable_records import FIXING, FLUID, TOUCHES
from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.model.scene import Model
from sim_backend.native.layout import Table


def gather(tables: SolverTables, cables: Sequence[CableState], grips: int) -> Table:
    """Move the cables' rows into the tables, and leave each cable with views. Return `grips` spare fixings."""
    model = tables.model
    tables["cables"] = np.concatenate([it.summary for it in cables])
    tables["points"] = np.concatenate([it.points for it in cables])
    tables["touches"] = np.concatenate([it.contacts for it in cables])
    tables["fixings"] = np.concatenate([*(it.fixings for it in cables), np.zeros(grips, FIXING)])
    fluids = sorted(model.fluids, key=lambda it: it.level)
    tables["fluids"] = np.array([(it.density, it.velocity, it.level) for it in fluids], FLUID)
    bodies = len(tables["bodies"])
    apart = np.zeros((len(cables), bodies + len(cables)), dtype=bool)
    column = model.body_index | {it.cable.path: bodies + index for index, it in enumerate(cables)}
    first = fixed = boxes = 0
    for index, it in enumerate(cables):
        count, leaves = len(it.points), 1 << (it.cable.segments - 1).bit_length()
        it.summary, it.points = tables["cables"][index : index + 1], tables["points"][first : first + count]
        it.contacts = tables["touches"][TOUCHES * first : TOUCHES * (first + count)]
        it.fixings = tables["fixings"][fixed : fixed + len(it.fixings)]
        it.summary[["first", "points", "first_box", "leaves"]] = first, count, boxes, leaves
        _renumber(model, it, index, first)
        apart[index, [column[path] for path in it.cable.apart if path in column]] = True
        apart[index, bodies + index] = not it.cable.self_collision
        first, fixed, boxes = first + count, fixed + len(it.fixings), boxes + 2 * leaves
    apart[:, bodies:] |= apart[:, bodies:].T
    tables["apart"] = apart.ravel()
    tables.allocate("segment_boxes", boxes)[:] = (math.inf,) * 3, (-math.inf,) * 3
    return tables["fixings"][fixed:]


def _renumber(model: Model, cable: CableState, index: int, first: int) -> None:
    points, shift = cable.points, first - cable.first
    for name in ("segment", "point"):
        cable.fixings[name] += shift
    cable.contacts["segment"] += shift
    cable.contacts["other"] -= shift * (cable.contacts["other"] < 0)
    cable.first = first
    cable.fixings["body"] = [len(model.bodies), *(model.body_index[anchor.body] for anchor in cable.anchors)]
    points["cable"], points["clear_a"], points["clear_b"] = index, -1, -1
    for body, (start, end) in zip(cable.fixings["body"][1:], cable.clearances, strict=True):
        near = (points["place"] < end) & (points["place"] + points["length"] > start) & (points["clear_a"] != body)
        points["clear_b"][near] = points["clear_a"][near]
        points["clear_a"][near] = body


def renumber_shapes(tables: SolverTables, shapes: Table) -> None:
    """Let the remembered contacts follow their shapes to new rows. One whose shape has gone will match nothing."""
    touches = tables["touches"]
    rows = np.flatnonzero((np.arange(TOUCHES) < tables["points"]["touches"][:, None]).ravel() & (touches["other"] >= 0))
    new = shapes[touches["other"][rows]]
    touches["key"][rows[new < 0]], touches["load"][rows[new < 0]] = -1, 0.0
    touches["other"][rows], touches["body"][rows] = new.clip(0), np.append(tables["shapes"]["body"], 0)[new]

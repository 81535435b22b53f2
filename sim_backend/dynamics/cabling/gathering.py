"""Gathering the rows of cables and wires into the solver's tables, which they share since they may touch."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sim_backend.dynamics.cable_records import FIXING, TOUCHES
from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.cabling.wire_state import WireState
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.model.cables import Cable
from sim_backend.model.scene import Model
from sim_backend.model.wires import Wire
from sim_backend.native.layout import Table


def gather(tables: SolverTables, cables: Sequence[CableState], wires: Sequence[WireState], grips: int) -> Table:
    """Move the rows of cables and wires into the tables, and leave each with views. Return `grips` spare fixings."""
    model, strands = tables.model, list[CableState | WireState]((*cables, *wires))
    tables["cables"] = np.concatenate([it.summary for it in strands])
    tables["points"] = np.concatenate([it.points for it in strands])
    tables["touches"] = np.concatenate([it.contacts for it in strands])
    tables["fixings"] = np.concatenate([*(it.fixings for it in strands), np.zeros(grips, FIXING)])
    tables.strands = [*(it.cable.path for it in cables), *(it.wire.path for it in wires)]
    threaded = np.zeros((len(strands), len(tables["shapes"])), dtype=bool)
    _renumber_clasps(tables["points"]["clasp"], cables)
    first = fixed = boxes = 0
    for index, it in enumerate(strands):
        count, leaves = len(it.points), 1 << (len(it.points) - 2).bit_length()
        it.summary, it.points = tables["cables"][index : index + 1], tables["points"][first : first + count]
        it.contacts = tables["touches"][TOUCHES * first : TOUCHES * (first + count)]
        it.fixings = tables["fixings"][fixed : fixed + len(it.fixings)]
        it.summary[["first", "first_box", "leaves", "first_fixing", "fixings"]] = (
            first,
            boxes,
            leaves,
            fixed,
            len(it.fixings),
        )
        shift, it.first, it.points["cable"] = first - it.first, first, index
        for name in ("segment", "point"):
            it.fixings[name] += shift
        it.contacts["segment"] += shift
        it.contacts["other"] -= shift * (it.contacts["other"] < 0)
        if isinstance(it, WireState):
            it.fixings["body"] = [model.body_index[pin.body] for pin in it.pins]
            for path, piece in it.threaded:
                if path in model.body and piece < tables["bodies"]["shapes"][model.body_index[path]]:
                    threaded[index, tables["bodies"]["first_shape"][model.body_index[path]] + piece] = True
        else:
            it.summary["points"], it.summary["guides"] = count, it.fixings["slides"].any()
            _name_bodies(model, it)
        first, fixed, boxes = first + count, fixed + len(it.fixings), boxes + 2 * leaves
    tables["apart"], tables["threaded"] = _apart(model, cables, wires).ravel(), threaded.ravel()
    tables.allocate("segment_boxes", boxes)[:] = (math.inf,) * 3, (-math.inf,) * 3
    return tables["fixings"][fixed:]


def _renumber_clasps(clasps: Table, cables: Sequence[CableState]) -> None:
    """Let the kept clasps follow their segments to the rows that the cables are about to get, or end with a cable."""
    firsts = np.cumsum([0, *(len(it.points) for it in cables)])
    for index in np.flatnonzero(clasps["on"]):
        table = cables[int(firsts.searchsorted(index, side="right")) - 1].points.base
        rows = [
            first + row - it.first
            for row in clasps["segments"][index].tolist()
            for it, first in zip(cables, firsts, strict=False)
            if it.points.base is table and it.first <= row < it.first + len(it.points)
        ]
        clasps["on"][index], clasps["segments"][index] = (1, rows) if len(rows) == 2 else (0, 0)


def _apart(model: Model, cables: Sequence[CableState], wires: Sequence[WireState]) -> Table:
    """Return which members each cable or wire passes through.

    A wire passes through itself, and through any other that is fixed to one of its bodies, where they would overlap.
    """
    described: list[Cable | Wire] = [*(it.cable for it in cables), *(it.wire for it in wires)]
    bodies = len(model.bodies) + 1
    apart = np.zeros((len(described), bodies + len(described)), dtype=bool)
    column = model.body_index | {it.path: bodies + index for index, it in enumerate(described)}
    holders = [{it.body for it in cable.anchors} for cable in cables]
    holders += [
        {wire.wire.path, *(model.connector[it.connector].body for it in wire.wire.elements if it.connector)}
        for wire in wires
    ]
    for index, it in enumerate(described):
        apart[index, [column[path] for path in it.apart if path in column]] = True
        if index < len(cables):
            apart[index, bodies + index] = not cables[index].cable.self_collision
        else:
            apart[index, bodies:] |= [bool(holders[index] & others) for others in holders]
    apart[:, bodies:] |= apart[:, bodies:].T
    return apart


def _name_bodies(model: Model, cable: CableState) -> None:
    points = cable.points
    cable.fixings["body"] = [len(model.bodies), *(model.body_index[anchor.body] for anchor in cable.anchors)]
    points["clear_a"] = points["clear_b"] = -1
    for body, (start, end) in zip(cable.fixings["body"][1:], cable.clearances, strict=True):
        near = (points["place"] < end) & (points["place"] + points["length"] > start) & (points["clear_a"] != body)
        points["clear_b"][near] = points["clear_a"][near]
        points["clear_a"][near] = body


def renumber_shapes(tables: SolverTables, shapes: Table) -> None:
    """Let the remembered contacts follow their shapes to new rows. One whose shape has gone will match nothing."""
    touches, points = tables["touches"], tables["points"]
    riders = np.flatnonzero((points["flows"] > 0) & (points["fixing"] < 0) & (points["edge_shape"] >= 0))
    points["edge_shape"][riders] = shapes[points["edge_shape"][riders]]
    wrapped = np.flatnonzero((tables["cables"]["wire"][points["cable"]] == 0) & (points["wrap_shape"] >= 0))
    points["wrap_shape"][wrapped] = shapes[points["wrap_shape"][wrapped]]
    grooves = points["groove"]
    grooved = np.flatnonzero(grooves["on"])
    grooves["shape"][grooved] = shapes[grooves["shape"][grooved]]
    grooves["on"][grooves["shape"] < 0] = 0
    rows = np.flatnonzero(tables.borne_touches() & (touches["other"] >= 0))
    new = shapes[touches["other"][rows]]
    touches["key"][rows[new < 0]], touches["load"][rows[new < 0]] = -1, 0.0
    touches["other"][rows], touches["body"][rows] = new.clip(0), np.append(tables["shapes"]["body"], 0)[new]

"""The rows of a model's bodies, and of the rules for which of them collide. The ground is one more body, the last."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from sim_backend.dynamics.tables.connections import Connections
from sim_backend.model.contact import ContactTable
from sim_backend.model.pose import FloatArray
from sim_backend.model.scene import Model
from sim_backend.model.state import Motion
from sim_backend.native.layout import TableSet

_STRAY_MASS, _STRAY_SHARE, _STRAY_RADIUS = 1e-3, 1e-6, 0.01
"""A weightless weld gets the first mass, in kg, or the second share of its mechanism's. It gyrates at that radius."""


def motion_rows(motions: Iterable[Motion]) -> FloatArray:
    """Return motions as `MOTION` has them, shape (n, 13)."""
    return np.array([(*it.pose.trn, *it.pose.rot, *it.vel, *it.angvel) for it in motions]).reshape(-1, 13)


def fill_bodies(tables: TableSet, model: Model, connections: Connections) -> None:
    """Fill in all that does not change in a run. The table of shapes must have been filled."""
    table, shapes = tables.allocate("bodies", len(model.bodies) + 1), tables["shapes"]
    table["fixed"], table["meets_ground"], table["mechanism"], table["holding"], table["placed"] = 1, 1, -1, -1, 1
    table["weld"] = [*connections.weld.values(), connections.fixed_weld]
    table["shapes"] = np.bincount(shapes["body"], minlength=len(table))
    table["first_shape"] = table["shapes"].cumsum() - table["shapes"]
    furthest = np.linalg.norm(shapes["trn"], axis=1) + np.linalg.norm(
        np.abs(shapes["middle"]) + shapes["extent"], axis=1
    )
    np.maximum.at(table["radius"], shapes["body"], furthest)
    table["radius"][-1] = 0.0
    if not (bodies := model.bodies):
        return
    rows = table[:-1]
    rows["fixed"], rows["meets_ground"] = [not it.dynamical for it in bodies], [it.meets_ground for it in bodies]
    rows["mechanism"] = [connections.mechanism.get(it.path, -1) for it in bodies]
    rows["grounded"] = np.isin(rows["mechanism"], list(connections.grounded))
    rows["mass"], rows["inertia"] = [it.mass for it in bodies], [it.inertia for it in bodies]
    rows["gravity_compensation"] = [it.gravity_compensation for it in bodies]
    rows["centre"], rows["damping"] = (
        [it.center for it in bodies],
        [(it.linear_damping, it.angular_damping) for it in bodies],
    )
    weld_mass, weld_size = np.bincount(rows["weld"], rows["mass"], len(table)), Counter(rows["weld"].tolist())
    mechanism_mass = np.bincount(rows["mechanism"] + 1, rows["mass"])
    for index in np.flatnonzero((weld_mass[rows["weld"]] == 0) & (rows["fixed"] == 0)):
        carried = mechanism_mass[rows["mechanism"][index] + 1] * (rows["mechanism"][index] >= 0)
        rows["mass"][index] = (_STRAY_SHARE * carried or _STRAY_MASS) / weld_size[rows["weld"][index]]
    flat = np.linalg.eigvalsh(rows["inertia"])[:, 0] <= 0
    flat &= np.array([weld_size[weld] == 1 or not weld_mass[weld] for weld in rows["weld"].tolist()])
    rows["inertia"][flat] += (rows["mass"][flat] * _STRAY_RADIUS**2)[:, None, None] * np.eye(3)
    rows["least_moment"] = np.linalg.eigvalsh(rows["inertia"])[:, 0].clip(0)


def fill_filters(tables: TableSet, model: Model, overlapping: Collection[tuple[str, str]]) -> None:
    """Fill in which bodies never collide: by their joints, by their contact groups, and the `overlapping` pairs."""
    contacts, index, bodies = ContactTable(model), model.body_index, tables["bodies"]
    pairs = [*((a, b) for a, others in contacts.joined.items() for b in others), *overlapping]
    tables["exclusions"] = np.unique(
        [min(index[a], index[b]) * len(bodies) + max(index[a], index[b]) for a, b in pairs]
    )
    groups = [sorted(contacts.groups_of[body.path]) for body in model.bodies]
    bodies["groups"][:-1] = [len(it) for it in groups]
    bodies["first_group"] = bodies["groups"].cumsum() - bodies["groups"]
    rows = [(number, model.contact_groups[number].enable) for numbers in groups for number in numbers]
    tables["groups"] = np.array(rows, tables["groups"].dtype)


def mechanism_sizes(model: Model, connections: Connections) -> dict[int, float]:
    """Return a length for each mechanism, in metres, such that its mass times the square is about its inertia."""
    sizes = {}
    for mechanism, paths in connections.members.items():
        bodies = [model.body[path] for path in paths]
        points = np.array([point for body in bodies for point in (body.pose.trn, body.pose.apply(body.center))])
        moment = sum(body.inertia[k][k] for body in bodies for k in range(3))
        gyration = math.sqrt(moment / (sum(body.mass for body in bodies) or 1.0))
        sizes[mechanism] = float(f"{max(float(np.linalg.norm(np.ptp(points, axis=0))), gyration, 0.1):.1g}")
    return sizes

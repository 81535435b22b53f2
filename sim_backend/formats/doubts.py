"""Warnings for parts that are legal as written, but most likely not as meant."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sim_backend.formats.nodes import Node
from sim_backend.model.bodies import Body

_SPECK = 1e-3
"""In metres. A shape this small, on a body a hundred times its size, was written in the wrong unit."""


def doubt_gravity(node: Node) -> None:
    if any(node["accel"]) and len(node.written["accel"].text.split()) == 1:
        node.report("pulls along x, y and z alike. Give three numbers.", "accel", "warning")


def doubt_size(shape: Node, reach: float) -> None:
    """`reach` is how far the connectors of the shape's body lie from its origin."""
    name = {"box": "size", "sphere": "radius", "cylinder": "radius", "capsule": "radius"}.get(shape.tag)
    if name and shape["collision"]:
        size = max(np.max(shape[name]), shape["height"] if shape.tag in ("cylinder", "capsule") else 0.0)
        if size < min(_SPECK, reach / 100):
            message = f"makes it only {size * 1000:.3g} mm, on a body of {reach * 1000:.3g} mm. Is the unit right?"
            shape.report(message, name, "warning")


def doubt_mass(node: Node, body: Body, densities: Sequence[float | None], reach: float) -> None:
    """`densities` are those of the shapes that count towards its mass: None where there is no `pmat`."""
    if not (body.dynamical and densities):
        return
    weight = f"{body.mass * 1000:.3g} g" if body.mass < 1 else f"{body.mass:.3g} kg"
    if node["auto_mass"] and node.states("mass") and not node.states("auto_mass"):
        node.report(f'is ignored: its shapes weigh {weight}. Add auto_mass="false" to use it.', "mass", "warning")
    elif node["auto_mass"] and all(density is None for density in densities):
        node.report(f"weighs {weight}, less than air. Attach its shapes with a pmat.", severity="warning")
    elif not node["auto_mass"] and "inertia" not in node.written and node.states("mass"):
        radius = math.sqrt(body.inertia[0][0] / body.mass)
        if radius > 5 * reach > 0:
            message = f"states no inertia, so it turns as if its mass lay {radius:.2g} m out. Give one, or auto_mass."
            node.report(message, severity="warning")

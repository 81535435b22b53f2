"""Sums over a simulation's bodies that the laws of mechanics keep, and pieces of scene text."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

G = 9.80665
MACHINES = Path(__file__).parent / "cases" / "machines"


def totals(sim):
    """Return the kinetic energy, the potential energy, the momentum and the angular momentum about the origin."""
    kinetic, potential, momentum, moment = 0.0, 0.0, np.zeros(3), np.zeros(3)
    for body in (body for body in sim.model.bodies if body.dynamical):
        trn, rot, vel, spin = (sim.get(f"{body.path}.{name}") for name in ("trn", "rot", "vel", "angvel"))
        axes = Rotation.from_quat(rot, scalar_first=True).as_matrix()
        arm, turning = axes @ body.center, axes @ body.inertia @ axes.T @ spin
        vel += np.cross(spin, arm)
        kinetic += (body.mass * vel @ vel + spin @ turning) / 2
        potential -= body.mass * (trn + arm) @ sim.model.gravity
        momentum += body.mass * vel
        moment += body.mass * np.cross(trn + arm, vel) + turning
    return kinetic, potential, momentum, moment


def energy(sim):
    return sum(totals(sim)[:2])


def block(name, size, trn, material="", more=""):
    """A box of the density of wood."""
    return f"""<body name="{name}" auto_mass="true" trn="{trn}" {more}><connector name="c"/>
      <box name="s" size="{size}"/><pmat name="p" density="600" {material}/>
      <attach connector="c" shape="s" pmat="p"/></body>"""


def friction(static, dynamic=None):
    return f'static_friction="{static}" dynamic_friction="{static if dynamic is None else dynamic}"'

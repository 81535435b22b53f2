"""MuJoCo's gravity compensation, as the share of each body's weight that is cancelled.

A joint with `actuatorgravcomp` counts its part of the compensation as the force of its actuators. The motion is the
same unless that force is capped by the joint's `actuatorfrcrange`, or turned off by the flag `actuation`.
"""

from __future__ import annotations

import mujoco
import numpy as np

from sim_backend.formats.mjcf.compiling import CompiledModel, name_of


def read_compensation(source: CompiledModel) -> list[float]:
    """Return the share for each of MuJoCo's bodies, and note the joints on which it acts otherwise than in MuJoCo."""
    m, shares = source.m, source.m.body_gravcomp.copy()
    if m.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_ACTUATION:
        # A body has no compensation left if every joint between it and the world leaves that to its actuators.
        passive = np.isin(np.arange(m.nbody), m.jnt_bodyid[m.jnt_actgravcomp == 0])
        for body in range(1, m.nbody):
            passive[body] |= passive[m.body_parentid[body]]
        shares[~passive] = 0.0
        differs = m.jnt_actgravcomp != 0
        sentence = "Gravity compensation still acts on these joints, though their actuators are off: {}."
    else:
        differs = (m.jnt_actgravcomp != 0) & (m.jnt_actfrclimited != 0)
        sentence = "Gravity compensation acts in full, and takes up none of these joints' actuatorfrcrange: {}."
    carries = shares * m.body_mass != 0
    for body in range(m.nbody - 1, 0, -1):
        carries[m.body_parentid[body]] |= carries[body]
    joints = np.flatnonzero(differs & carries[m.jnt_bodyid])
    source.note(sentence, (name_of(m.joint(int(it)), "joint") for it in joints), "joint")
    return [float(it) for it in shares]

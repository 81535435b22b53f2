"""Running this module compiles each library, and the inverse kinematics, unless they are in the cache already."""

from __future__ import annotations

from sim_backend import progress
from sim_backend.dynamics.libraries import PEAK_LOADS, SOLVER
from sim_backend.fatigue.counter import RAINFLOW
from sim_backend.folders import BUNDLED_ROBOTS
from sim_backend.planning.space import PLANNER
from sim_backend.sensing.ray_caster import RAYS

LIBRARIES = (SOLVER, PEAK_LOADS, RAYS, PLANNER, RAINFLOW)


def compile_all() -> None:
    with progress.printing_compilations():
        for library in LIBRARIES:
            library.object_code()


def compile_inverse_kinematics() -> None:
    """numba compiles these kernels when they are first called, so prepare them for a bundled arm."""
    from sim_backend.runtime.simulator import Simulator
    from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics

    with progress.printing_compilations(), Simulator() as sim:
        sim.load(BUNDLED_ROBOTS / "lbr3" / "lbr3.xml")
        sim.subsystem(InverseKinematics).watch("Segment6")


if __name__ == "__main__":
    compile_all()
    compile_inverse_kinematics()

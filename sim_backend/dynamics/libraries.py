"""The compiled libraries of the dynamics."""

from __future__ import annotations

from sim_backend.native.library import Library

SOLVER = Library("sim_backend.dynamics.stepping.world_step", ("native", "collision", "dynamics"))
PEAK_LOADS = Library("sim_backend.dynamics.cabling.peak_loads_kernel", ("native", "dynamics"))

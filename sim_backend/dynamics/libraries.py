"""The compiled libraries of the dynamics. Running this module compiles any that is not yet in the cache."""

from __future__ import annotations

import sys

from sim_backend import progress
from sim_backend.native.library import Library

SOLVER = Library("sim_backend.dynamics.stepping.world_step", ("native", "collision", "dynamics"))
PEAK_LOADS = Library("sim_backend.dynamics.cabling.peak_loads_kernel", ("native", "dynamics"))


def compile_all() -> None:
    told: set[str] = set()

    def tell(doing: str, _done: float) -> None:
        if doing not in told:
            told.add(doing)
            print(f"linkwork: {doing}. That takes about a minute.", file=sys.stderr)

    with progress.listening(tell):
        for library in (SOLVER, PEAK_LOADS):
            library.object_code()


if __name__ == "__main__":
    compile_all()

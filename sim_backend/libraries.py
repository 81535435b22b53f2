"""Running this module compiles each library that is not yet in the cache."""

from __future__ import annotations

import sys

from sim_backend import progress
from sim_backend.dynamics.libraries import PEAK_LOADS, SOLVER
from sim_backend.sensing.ray_caster import RAYS


def compile_all() -> None:
    told: set[str] = set()

    def tell(doing: str, _done: float) -> None:
        if doing not in told:
            told.add(doing)
            print(f"linkwork: {doing}. That takes about a minute.", file=sys.stderr)

    with progress.listening(tell):
        for library in (SOLVER, PEAK_LOADS, RAYS):
            library.object_code()


if __name__ == "__main__":
    compile_all()

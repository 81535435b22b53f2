"""The program that runs OpenCASCADE: `converter.py STEP GLB SECONDS`. It imports nothing of Linkwork."""

import faulthandler
import sys
from pathlib import Path

_CHORD_MILLIMETRES = 0.05
_ANGLE_RADIANS = 0.25
"""With these two tolerances, a cylinder's triangles enclose its volume to within 0.3%."""


def main(source: str, target: str, seconds: str) -> None:
    import cascadio

    # This ends a conversion that has outlived the program which waited for it.
    faulthandler.dump_traceback_later(float(seconds), exit=True)
    data = Path(source).read_bytes()
    glb = cascadio.load(data, tol_linear=_CHORD_MILLIMETRES, tol_angular=_ANGLE_RADIANS, include_brep=True)
    Path(target).write_bytes(glb)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The program that runs OpenCASCADE: `converter.py STEP GLB SECONDS`. It imports nothing of Linkwork.

If it refuses the file, it writes the cause in place of the GLB, and exits with the status `REFUSED`.
"""

import faulthandler
import re
import sys
from pathlib import Path

REFUSED = 4
_CHORD_MILLIMETRES = 0.05
_ANGLE_RADIANS = 0.25
"""With these two tolerances, a cylinder's triangles enclose its volume to within 0.3%."""
_TEXT = re.compile(rb"'[^']*'|/\*.*?\*/", re.DOTALL)
_ENTITY = re.compile(rb"#(\d+)\s*=([^;]*)")
_REFERENCE = re.compile(rb"#(\d+)")
_SHAPING = re.compile(rb"FACE\b|FACE_\w*BOUND|SHELL|LOOP|EDGE|BREP|VERTEX|AXIS2|SPLINE|OCCURRENCE|TRANSFORMATION")


def missing_entity(data: bytes) -> str:
    """Return where a shape names an entity that the file lacks. OpenCASCADE would leave that face or part out."""
    code = _TEXT.sub(lambda it: b"\n" * it[0].count(b"\n"), data)
    defined = {int(it[1]) for it in _ENTITY.finditer(code)}
    for entity in _ENTITY.finditer(code):
        lacking = set(map(int, _REFERENCE.findall(entity[2]))) - defined
        if lacking and _SHAPING.search(entity[2]):
            line = code.count(b"\n", 0, entity.start()) + 1
            return f"line {line:,} refers to #{min(lacking)}, which is not in the file"
    return ""


def main(source: str, target: str, seconds: str) -> None:
    # This ends a conversion that has outlived the program which waited for it.
    faulthandler.dump_traceback_later(float(seconds), exit=True)
    data = Path(source).read_bytes()
    if cause := missing_entity(data):
        Path(target).write_text(cause, encoding="utf-8")
        sys.exit(REFUSED)
    sys.modules["trimesh"] = None  # type: ignore[assignment]  # cascadio would spend a second on importing it.
    import cascadio

    glb = cascadio.load(data, tol_linear=_CHORD_MILLIMETRES, tol_angular=_ANGLE_RADIANS, include_brep=True)
    Path(target).write_bytes(glb)


if __name__ == "__main__":
    main(*sys.argv[1:])

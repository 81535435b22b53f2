"""Which source files a kernel's machine code depends on, so that an edit to any of them has it compiled again."""

from __future__ import annotations

import ast
import functools
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

_HOLDS_KERNELS = re.compile(rb"^\s*(@(kernel|helper)\b|from sim_backend\.compiled import)", re.MULTILINE)
_BACKEND = Path(__file__).resolve().parents[1]


def source_digest(module: str, file: Path) -> bytes:
    """Return a digest of the sources on which the kernels of a module may depend.

    These are the module's whole top package, such as `sim_backend.kinematics`, and what the kernels' modules there
    import. An imported package that holds kernels counts in the same way. Of any other, only the module counts.
    """
    parts = module.split(".")
    inside = file.parent if file.stem == "__init__" else file
    if len(parts) == 1:
        return _digest(inside, inside)
    root = inside.parents[len(parts) - 2]
    return _digest(root, root / inside.relative_to(root).parts[0])


@functools.cache  # A process keeps the digest of the code that it imported, whatever is edited later.
def _digest(root: Path, package: Path) -> bytes:
    files = _files(package)
    seen = set(files)
    for file in files:
        for base, imported in _imports(root, file) if _holds_kernels(file) else ():
            whole = _files(base / imported.relative_to(base).parts[0])
            new = {*(whole if any(map(_holds_kernels, whole)) else [imported])} - seen
            seen |= new
            files += new
    return hashlib.sha256(b"".join(hashlib.sha256(file.read_bytes()).digest() for file in sorted(files))).digest()


def _files(package: Path) -> list[Path]:
    return list(package.rglob("*.py")) if package.is_dir() else [package]


@functools.cache
def _holds_kernels(file: Path) -> bool:
    return bool(_HOLDS_KERNELS.search(file.read_bytes()))


def _imports(root: Path, file: Path) -> Iterator[tuple[Path, Path]]:
    """Yield the root package's folder and the file of each module that `file` imports from `root` or the backend."""
    roots = {_BACKEND.name: _BACKEND, root.name: root}
    for node in ast.parse(file.read_bytes()).body:
        names: list[str] = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        for first, *rest in (name.split(".") for name in names):
            if rest and (base := roots.get(first)):
                place = base.joinpath(*rest)
                yield from ((base, it) for it in (place.with_suffix(".py"), place / "__init__.py") if it.is_file())

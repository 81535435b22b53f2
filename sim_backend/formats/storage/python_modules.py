"""Finding the modules that a Python plug-in imports from its own folder, without running any code."""

from __future__ import annotations

import ast
import os
import site
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from msgspec import Struct

from sim_backend.formats import limits
from sim_backend.formats.limits import LimitError
from sim_backend.formats.storage.files import read_bytes

MOST_MODULES = 200


class ModuleFile(Struct, frozen=True):
    """A Python file with the bytes that were read from it. `name` is what an import statement calls it."""

    name: str
    file: Path
    code: bytes


def modules_beside(file: Path, code: bytes) -> tuple[ModuleFile, ...]:
    """Return the files in and below a plug-in's folder that its import statements reach, directly or not.

    An installed package keeps its name, so a stray `random.py` changes nothing.
    """
    found, waiting = {file.stem: ModuleFile(file.stem, file, code)}, [("", code)]
    while waiting:
        for name in _imported_names(*waiting.pop()):
            if name in found or not (path := _module_file(file.parent, name)):
                continue
            if len(found) > MOST_MODULES:
                raise LimitError(f"{file.name} imports more than {MOST_MODULES} files from its folder.")
            found[name] = ModuleFile(name, path, read_bytes(path, limits.TEXT_BYTES))
            waiting.append((name if path.name == "__init__.py" else name.rpartition(".")[0], found[name].code))
    return tuple(found.values())[1:]


def _imported_names(package: str, code: bytes) -> Iterator[str]:
    """Yield every dotted name that a module of this package may import, each after the packages that hold it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # Compiling the file reports this, with its line.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            paths = [it.name.split(".") for it in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".") if package and node.level else []
            base = parents[: len(parents) + 1 - node.level] + (node.module.split(".") if node.module else [])
            paths = [[*base, it.name] for it in node.names]
        else:
            continue
        yield from (".".join(path[:length]) for path in paths for length in range(1, len(path) + 1))


def _module_file(folder: Path, name: str) -> Path | None:
    place = folder.joinpath(*name.split("."))
    file = next(filter(os.path.isfile, (place / "__init__.py", place.with_name(f"{place.name}.py"))), None)
    return file if file and not is_installed(name.partition(".")[0]) else None


def is_installed(name: str) -> bool:
    """Whether a top-level module of that name is Python's own or an installed package's.

    The rest of the module path does not count, since the working folder may hold another plug-in's modules.
    """
    spec = PathFinder.find_spec(name, [*site.getsitepackages(), site.getusersitepackages()])
    return name in sys.stdlib_module_names or bool(spec and spec.origin)

"""What pyproject.toml declares, against what the product imports and what constraints.txt pins."""

import ast
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = Path(__file__).resolve().parents[1]
SETTINGS = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
SHIPPED = [PROJECT / name for name in SETTINGS["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]]
DECLARED = {canonicalize_name(it.name): it for it in map(Requirement, SETTINGS["project"]["dependencies"])}


def imported():
    for file in (file for place in SHIPPED for file in ([place] if place.is_file() else place.rglob("*.py"))):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_import_is_declared():
    providers = metadata.packages_distributions()
    # shiboken6 is a part of PySide6, which pins it.
    outside = set(imported()) - sys.stdlib_module_names - {place.stem for place in SHIPPED} - {"shiboken6"}
    assert "numpy" in outside
    extras = SETTINGS["project"]["optional-dependencies"]
    optional = [Requirement(it) for group in extras.keys() - {"dev", "bench"} for it in extras[group]]
    # An extra such as dask[distributed] brings the package of that name.
    known = {*DECLARED, *(canonicalize_name(name) for it in optional for name in (it.name, *it.extras))}
    # Python 3.11 lists no provider for a package that is a single compiled module.
    packages = {name: providers.get(name, [name]) for name in outside}
    assert {name for name in outside if known.isdisjoint(map(canonicalize_name, packages[name]))} == set()


def test_every_dependency_is_pinned_within_its_bounds():
    lines = (PROJECT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pairs}
    assert [str(it) for name, it in DECLARED.items() if name not in pins or pins[name] not in it.specifier] == []

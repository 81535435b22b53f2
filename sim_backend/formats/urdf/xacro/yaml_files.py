"""The YAML files that xacro's `load_yaml` reads."""

from __future__ import annotations

import math
from typing import Any

from sim_backend.formats.urdf.xacro.expressions import Evaluator
from sim_backend.formats.urdf.xacro.functions import size_of
from sim_backend.model.source import LinkworkError, Problem

_UNITS = {
    "!radians": 1.0,
    "!degrees": math.pi / 180,
    "!meters": 1.0,
    "!millimeters": 1e-3,
    "!foot": 0.3048,
    "!inches": 0.0254,
}


def parse_yaml(data: bytes, file: str, evaluator: Evaluator) -> Any:
    """Return a file's plain data. A value that is tagged with a unit is an expression, and comes back in SI."""
    import yaml

    class Loader(yaml.SafeLoader):
        def flatten_mapping(self, node: yaml.MappingNode) -> None:
            super().flatten_mapping(node)
            evaluator.spend(len(node.value))  # Merges of merges double at every level.

    def in_si(_: Loader, node: yaml.Node) -> float:
        return float(evaluator.evaluate(node.value, {})) * _UNITS[node.tag]

    for tag in _UNITS:
        Loader.add_constructor(tag, in_si)
    evaluator.spend(len(data))
    try:
        table = yaml.load(data, Loader)
        size_of(table)
    except LinkworkError:
        raise
    except Exception as error:  # A tag that does not suit its value fails in any way that Python can.
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "a value does not suit its type")
        raise LinkworkError(Problem(f"Broken YAML: {cause}.", file, mark.line + 1 if mark else 0)) from error
    return table

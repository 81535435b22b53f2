"""Reads the `study` elements of the file that is opened."""

from __future__ import annotations

from collections.abc import Iterable

from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.studies import Study


def read_studies(nodes: Iterable[Node], file: str) -> tuple[Study, ...]:
    return tuple(_study(node) for node in nodes if node.origin.span.file == file and not node.failed)


def _study(node: Node) -> Study:
    requirements = []
    for bound in node.each("require"):
        stated = [(sign, bound[side]) for sign, side in ((">", "above"), ("<", "below")) if bound[side]]
        if not stated:
            bound.report('give "above", "below" or both.')
        requirements += [f"{bound['measure']}{sign}{limit}" for sign, limit in stated]
    return Study(
        name=node["name"] or node.path.rpartition("/")[2],
        vary=_named(node.each("vary"), "name", "values"),
        measures=_named(node.each("measure"), "name", "value"),
        require=tuple(requirements),
        minimize=node["minimize"] or "",
        maximize=node["maximize"] or "",
        seconds=node["seconds"],
        start=node["from"],
        programs=tuple(filter(None, map(str.strip, (node["programs"] or "").split(",")))),
        settings=_named(node.each("preset"), "signal", "value"),
        runs=node["runs"],
        seed=node["seed"],
        finer=node["finer"],
        origin=node.origin,
    )


def _named(nodes: list[Node], key: str, value: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for node in nodes:
        if node[key] in found:
            node.report("is given twice in this study.", key)
        elif not node.failed:
            found[node[key]] = node[value] or node[key]
    return found

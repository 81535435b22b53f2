"""Edits of the `var` and `study` elements of a file."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping

from sim_backend.editing import markup
from sim_backend.editing.document import Edit
from sim_backend.editing.documents import Documents
from sim_backend.model.names import full_name
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.studies import Study

_BOUND = re.compile(r"([^<>]+)([<>])=?([^<>]+)")


def main_file(model: Model) -> str:
    """Return the file that was opened first: the scene, or else the first robot."""
    return model.file or next((robot.file for robot in model.robots), "")


def set_variables(
    documents: Documents, model: Model, values: Mapping[str, str], label: str, merge: Hashable = None
) -> None:
    """Give variables new texts, as one undo step."""
    declared = {it.name: it for it in model.variables}
    edits = []
    for name, text in values.items():
        for span in declared[full_name(name, declared, "<var> named")].declarations:
            edits.append(markup.set_attribute(documents.open(span.file), documents.element(span), "value", text))
    documents.apply(label, edits, merge)


def span_variables(documents: Documents, model: Model) -> list[str]:
    """Return the variables that are the lengths of cables' spans."""
    elements = (documents.element(cable.origin.span) for cable in model.cables)
    lengths = (node.get("length") for element in elements for node in element.walk() if node.tag == "node")
    names = {found[1] for text in lengths if (found := re.fullmatch(r"\$\{?(\w+)\}?", text.strip()))}
    return [it.name for it in model.variables if it.name in names]


def store_study(documents: Documents, model: Model, study: Study) -> None:
    """Write a study into the main file, in place of any that has its name."""
    document = documents.open(main_file(model))
    if document.root.tag not in ("scene", "namespace"):
        raise LinkworkError("This kind of file cannot hold a study. Place the robot in a scene first.")
    edits = [markup.insert_child(document, document.root, _study_element(study))]
    if old := next((it for it in model.studies if it.name == study.name), None):
        element = documents.element(old.origin.span)
        new = markup.insert_after(document, element, _study_element(study)).text.lstrip()
        edits = [Edit.at(element.span, new)]
    documents.apply("Store the Study", edits)


def _study_element(study: Study) -> str:
    attributes = {
        "name": study.name,
        "seconds": "" if study.seconds is None else f"{study.seconds:.10g}s",
        "from": f"{study.start:.10g}s" if study.start else "",
        "programs": ",".join(study.programs),
        "minimize": study.minimize,
        "maximize": study.maximize,
        "runs": str(study.runs or ""),
        "seed": str(study.seed or ""),
        "finer": "true" * study.finer,
    }
    bounds = filter(None, (_BOUND.fullmatch(it.replace("≤", "<").replace("≥", ">")) for it in study.require))
    children = [
        *(markup.tag("vary", {"name": name, "values": text}) for name, text in study.vary.items()),
        *(markup.tag("measure", {"name": name, "value": text}) for name, text in study.measures.items()),
        *(
            markup.tag("require", {"measure": it[1].strip(), "above" if it[2] == ">" else "below": it[3].strip()})
            for it in bounds
        ),
        *(markup.tag("preset", {"signal": name, "value": text}) for name, text in study.settings.items()),
    ]
    return markup.tag("study", {name: text for name, text in attributes.items() if text}, children)

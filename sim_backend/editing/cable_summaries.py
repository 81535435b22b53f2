"""The summary of the cable whose element is under the cursor."""

from __future__ import annotations

from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.scene import Model


def cable_summary_at(model: Model, documents: Documents, document: Document, offset: int) -> str:
    for cable in model.cables:
        span = cable.origin.span
        place = document.present_range(span.start, span.end) if documents.get(span.file) is document else None
        if place and place[0] <= offset <= place[1]:
            return f"{cable.path}: {summarize_cable(model, cable)}"
    return ""

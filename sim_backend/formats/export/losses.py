"""The list of what an export leaves out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import fields

from sim_backend.model.scene import Model
from sim_backend.model.wording import first_names

_MOST_NAMED = 8
_NO_PHYSICS = (
    *("file", "files", "linked_files", "description", "up", "sky", "view", "robots", "meshes", "images", "variables"),
    *("bodies", "connectors", "joints", "cable_materials", "program", "equilibrate"),
)
"""Every writer deals with these fields of a model, or they say nothing that another program could use."""


class Losses:
    """Collects sentences, each with the names of all that it applies to."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = {}

    def add(self, sentence: str, *names: str) -> None:
        """Record a loss. Its names replace the sentence's `{}`, and with none, such a sentence is dropped."""
        if names or "{}" not in sentence:
            self._names.setdefault(sentence, []).extend(names)

    def add_parts(self, model: Model, written: Collection[str]) -> None:
        """Record every kind of part but those `written`, so that no kind can go unmentioned."""
        for field in fields(Model):
            if field.name not in (*_NO_PHYSICS, *written) and (value := getattr(model, field.name)):
                paths = [it.path for it in value if hasattr(it, "path")] if isinstance(value, tuple) else []
                what = field.name.replace("_", " ")
                self.add(f"Left out, the {what}: {{}}." if paths else f"Left out: the {what}.", *paths)

    def add_settings(self, records: Iterable[tuple[str, Struct]], written: Collection[str]) -> None:
        """Record each field but those `written` that one of these named records sets."""
        for name, record in records:
            for field, default in _defaults(type(record)).items():
                if field not in (*written, "origin") and getattr(record, field) != default:
                    self.add(f'Left out, the setting "{field}" of: {{}}.', name)

    def sentences(self) -> list[str]:
        return [sentence.replace("{}", first_names(names, _MOST_NAMED)) for sentence, names in self._names.items()]


def _defaults(kind: type[Struct]) -> Mapping[str, object]:
    return dict(zip(reversed(kind.__struct_fields__), reversed(kind.__struct_defaults__), strict=False))

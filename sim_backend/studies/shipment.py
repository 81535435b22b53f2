"""A study's files as one record, for workers that share no disk with it."""

from __future__ import annotations

import tempfile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sim_backend import consent, formats
from sim_backend.control.plugins import read_plugin_file
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.bundle_layout import copy_files, robot_layout, scene_layout
from sim_backend.formats.reading import PLUGIN_ENDINGS
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.recipe import Recipe


class Shipment(Struct, frozen=True):
    """A bundle's files by their relative paths, and a recipe that names one of them."""

    files: dict[str, bytes]
    recipe: Recipe

    def unpack(self, folder: Path) -> Path:
        """Write the files, and return the one to load."""
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder / self.recipe.file


def pack(plan: StudyPlan) -> Shipment:
    """Bundle the files. This refuses a plug-in that the user has not agreed to, so the workers need not ask."""
    recipe, file = plan.recipe, Path(plan.recipe.file)
    robots = tuple(robot for it in plan.models for robot in it.robots)
    model = replace(plan.models[0], files=tuple(plan.files), robots=robots)
    documents = Documents()
    for name, text in recipe.texts.items():
        document = documents.open(name)
        document.replace(0, len(document.text), text)
    if model.file:
        layout = scene_layout(file, model, recipe.texts, file.stem)
    else:
        layout = robot_layout(file, model, recipe.texts)
    with tempfile.TemporaryDirectory(prefix="linkwork-") as folder:
        top = Path(folder).resolve()
        copy_files(documents, layout, top, model)
        _check_copy(plan, top, layout.places[file])
        files = {it.relative_to(top).as_posix(): it.read_bytes() for it in top.rglob("*") if it.is_file()}
    if not recipe.trust:
        _require_consent([it for it in layout.places if it.suffix.lower() in PLUGIN_ENDINGS])
    return Shipment(files, replace(recipe, file=layout.places[file].as_posix(), texts={}, trust=True))


def _require_consent(code: list[Path]) -> None:
    """A module counts as agreed to if it may run as part of any plug-in."""
    plugins = (read_plugin_file(file).digests for file in code)
    agreed = {file for digests in plugins for file in digests.keys() - consent.unagreed(digests).keys()}
    if refused := next((file for file in code if file not in agreed), None):
        message = "This is code, and you have not agreed to it. To send it to the cluster, give --trust."
        raise LinkworkError(Problem(message, str(refused)))


def _check_copy(plan: StudyPlan, top: Path, main: Path) -> None:
    """Raise unless the copy reads as the original did, and needs nothing outside itself."""
    variants = [{}, *({it.name: text} for it in plan.factors for text in it.texts)]
    readings = [formats.read(top / main, variables=plan.recipe.variables | it) for it in variants]
    outside = [file for it in readings for file in it.dependencies if not Path(file).is_relative_to(top)]
    if outside or sum(it.model is not None for it in readings) < len(plan.models):
        cause = f'"{outside[0]}" is' if outside else "A file is"
        raise LinkworkError(f"{cause} named in a way that cannot be sent to a cluster. Give it a relative path.")

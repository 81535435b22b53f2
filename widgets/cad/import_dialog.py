"""Asks what the parts of a STEP file are made of, and which way is up."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sim_backend.editing.cad import importing
from sim_backend.formats.step import DENSITIES
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.wording import counted
from widgets.scene_tools.dialogs import FormDialog
from widgets.scene_tools.session import EditSession


class ImportDialog(FormDialog):
    """The file must have been converted already, or this would keep the window waiting."""

    def __init__(self, session: EditSession, file: Path) -> None:
        volumes, self.extent = importing.part_volumes(file), np.ptp(importing.assembly_bounds(file), axis=0)
        super().__init__(session, f"Add {file.name}", "Add")
        self.parts, self._volume = len(volumes), sum(volumes.values())
        names = {it: it.upper() if len(it) == 3 else it.replace("_", " ").capitalize() for it in DENSITIES}
        self.material = self.choice("Material", {f"{names[key]}, {it:g} kg/m³": key for key, it in DENSITIES.items()})
        self.up = self.choice("Its up axis is", {"Z": "z", "Y": "y"})

    def preview(self) -> None:
        mass = self._volume * DENSITIES[self.material.currentData()]
        size = " × ".join(f"{MILLIMETRE.from_si(it):.5g}" for it in self.extent.round(4))
        self.note.setText(f"{counted(self.parts, 'part')}, {size} mm, {mass:.4g} kg.")

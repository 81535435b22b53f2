"""The Add menu's fixtures for a lab: walls, a line or a picture on the floor, and furniture."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from sim_backend.editing.scene import files, lab
from sim_backend.formats.elements import ELEMENTS
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.pose import Pose, Vec3, scale, vec3
from widgets.building.corners import CornerTool, Stroke
from widgets.core.actions import Action
from widgets.scene_tools.dialogs import FormDialog, ask_for_file
from widgets.scene_tools.free_space import free_spot
from widgets.scene_tools.pointing import box_line
from widgets.scene_tools.session import EditSession

_FURNITURE_ICONS = {"table": "table-furniture", "bin": "tray", "ramp": "slope-uphill"}


class SizeDialog(FormDialog):
    """Asks for some lengths, which `sizes` gives in metres by their labels. Accepting it stores them there."""

    def __init__(self, session: EditSession, title: str, verb: str, sizes: dict[str, float]) -> None:
        super().__init__(session, title, verb)
        self.on_change: Callable[[], None] = lambda: None
        self.boxes: dict[str, QDoubleSpinBox] = {}
        for label, size in sizes.items():
            box = self.boxes[label] = QDoubleSpinBox()
            box.setRange(1, 1e6)
            box.setDecimals(0)
            box.setSuffix(" mm")
            box.setValue(MILLIMETRE.from_si(size))
            box.valueChanged.connect(self.preview)
            self.form.addRow(label, box)
        next(iter(self.boxes.values())).selectAll()
        self.accepted.connect(lambda: sizes.update(zip(sizes, self.lengths, strict=True)))

    @property
    def lengths(self) -> list[float]:
        return [MILLIMETRE.to_si(box.value()) for box in self.boxes.values()]

    def preview(self) -> None:
        self.on_change()

    def show_box(self, size: Vec3, foot: Vec3) -> None:
        """Outline a box of that length, width and height that stands on a point."""
        model = self.session.editor.model
        extent = np.abs(lab.in_scene_axes(model.up, size))
        corners = (np.array([[-0.5], [0.5]]) + np.array(model.up_vector) / 2) * extent
        self.session.show_preview([box_line(corners, Pose(foot))])


class LabActions:
    """The actions that build a lab. Each dialog remembers the sizes that were last used."""

    def __init__(self, session: EditSession) -> None:
        self._session = session
        self.tool = CornerTool(session)
        self._sizes: Mapping[str, dict[str, float]] = {
            "walls": {"Height": 0.2, "Thickness": 0.02},
            "line": {"Width": 0.025},
            "picture": {"Width": 2.0},
            **{
                kind: dict(zip(("Length", "Width", "Height"), it.size, strict=True))
                for kind, it in lab.FURNITURE.items()
            },
        }

    def action_records(self) -> list[Action]:
        session = self._session

        def record(name: str, text: str, run: Callable[[], object], icon: str, tip: str) -> Action:
            in_scene = partial(session.in_scene, run)
            return Action(f"add_{name}", text, in_scene, "Add", "lab", icon, help=tip, enabled=lambda: session.usable)

        return [
            record("walls", "Walls…", self._ask_walls, "wall", "Draw walls by clicking their corners"),
            record("line", "Line on the &Floor…", self._ask_line, "vector-polyline", "Draw a line on the floor"),
            record(
                "picture", "Picture on the Floor…", self._ask_picture, "image-outline", "Lay a picture on the floor"
            ),
            *(
                record(kind, f"{kind.title()}…", partial(self._ask_furniture, kind), icon, f"Add a {kind}")
                for kind, icon in _FURNITURE_ICONS.items()
            ),
        ]

    def _ask_walls(self) -> None:
        dialog = SizeDialog(self._session, "Draw Walls", "Draw", self._sizes["walls"])
        dialog.note.setText("Click the corners in the view. Each wall can then be moved or deleted by itself.")

        def start() -> None:
            height, thickness = dialog.lengths
            add = partial(lab.add_walls, self._session.editor, height=height, thickness=thickness)
            self.tool.start(Stroke("walls", add, thickness, height))

        dialog.accepted.connect(start)
        dialog.open()

    def _ask_line(self) -> None:
        dialog, curved = SizeDialog(self._session, "Draw a Line", "Draw", self._sizes["line"]), QCheckBox()
        curved.setChecked(True)
        dialog.form.addRow("Round the corners", curved)
        dialog.note.setText("Click the corners in the view. Line sensors and cameras see the line.")

        def start() -> None:
            add = partial(lab.add_line, self._session.editor, width=dialog.lengths[0])
            self.tool.start(Stroke("line", add, dialog.lengths[0], rounded=curved.isChecked()))

        dialog.accepted.connect(start)
        dialog.open()

    def _ask_picture(self) -> None:
        session, endings = self._session, ELEMENTS["vmat"].attribute["texture"].options

        def chosen(file: Path) -> None:
            session.attempt(partial(self._ask_picture_size, file))

        ask_for_file(
            session.view, "Lay a Picture on the Floor", endings, files.folder_for(session.editor.model), chosen
        )

    def _ask_picture_size(self, file: Path) -> None:
        session, aspect, model = self._session, lab.picture_aspect(file), self._session.editor.model
        dialog = SizeDialog(session, f"Add {file.name}", "Add", self._sizes["picture"])
        foot = scale(model.up_vector, model.ground.height if model.ground else 0.0)

        def preview() -> None:
            width = dialog.lengths[0]
            dialog.note.setText(f"It will measure {MILLIMETRE.brief(width)} by {MILLIMETRE.brief(width * aspect)}.")
            dialog.show_box((width, width * aspect, 0.0), foot)

        dialog.on_change = preview
        dialog.accepted.connect(
            lambda: session.add(partial(lab.add_picture, session.editor, file, dialog.lengths[0], foot))
        )
        dialog.open()

    def _ask_furniture(self, kind: str) -> None:
        session = self._session
        dialog = SizeDialog(session, f"Add a {kind.title()}", "Add", self._sizes[kind])
        dialog.note.setText("It is fixed in place. To let it move, tick Movable in Properties.")
        foot = (0.0, 0.0, 0.0)

        def preview() -> None:
            nonlocal foot
            foot = free_spot(session.view, session.editor.model, max(dialog.lengths[:2]))
            dialog.show_box(vec3(dialog.lengths), foot)

        dialog.on_change = preview
        dialog.accepted.connect(
            lambda: session.add(partial(lab.add_furniture, session.editor, kind, vec3(dialog.lengths), foot))
        )
        dialog.open()

"""Asks what kind of joint two clicked points are to make."""

from __future__ import annotations

import numpy as np
from PySide6.QtWidgets import QCheckBox

from sim_backend.editing.scene import bores, joining
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.formats.elements import ELEMENTS
from sim_backend.model.pose import UNIT_VECTORS, Vec3, dot
from widgets.core.actions import literal
from widgets.scene_tools.dialogs import FormDialog
from widgets.scene_tools.session import EditSession

_KINDS = {
    "Hinge": "hinge",
    "Slider": "slider",
    "Ball": "balljoint",
    "Fixed": "fixjoint",
    "Universal": "universaljoint",
    "Spring": "spring",
}
_MEETINGS = {"Slides until the points meet": "slide", "Turns to lie face to face": "face"}
_LINING_UP = {"Moves until the two axes line up": "line up"}
_CLOSING = {"Moves by its joints until the points meet": "close"}
_STAYING = {"Stays where it is": "stay"}
_AXIS_PIXELS = 70


class JoinDialog(FormDialog):
    """Asks what joint to make between two clicked points.

    `axis` is the choice to start with, since the joints of one mechanism are mostly parallel.
    """

    def __init__(self, session: EditSession, part: SurfacePoint, base: SurfacePoint, axis: str = "") -> None:
        super().__init__(session, f"Join {part.body} to {base.body or 'the Ground'}", "Join")
        self._part, self._base, self._poses = part, base, session.poses()
        outline, model = session.outline, session.outline.model
        self._robot = next((it.name for it in model.robots if it.owns(part.body) and not it.owns(base.body)), "")
        self.kind = self.choice("Kind", ({f"Mount {self._robot}": ""} if self._robot else {}) | _KINDS)
        # A bore or a shaft on either body decides where the joint goes.
        face, both = base.cylinder or part.cylinder, part.cylinder and base.cylinder
        self._axes: dict[str, Vec3] = {f"Of the {bores.described(face)}": face.axis} if face else {}
        if face and not both:
            self._part, self._base = (it._replace(point=face.center) for it in (part, base))
        self._axes |= {"Upright": model.up_vector, "Square to the surface": base.normal}
        self._axes |= {name: unit for name, unit in zip("XYZ", UNIT_VECTORS, strict=True) if unit != model.up_vector}
        self.axis = self.choice("Axis", dict.fromkeys(self._axes))
        if face and (not part.cylinder or not base.cylinder or bores.coaxial(part.cylinder, base.cylinder)):
            meetings = {}
        elif joining.can_move(outline, part.body, base.body):
            meetings = _LINING_UP if face else _MEETINGS
        else:
            meetings = _CLOSING if joining.closes_loop(outline, part.body, base.body) else {}
        self.meeting = self.choice("The first body", meetings | _STAYING)
        self.axis.setCurrentText("" if face else axis)
        if meetings is _MEETINGS and dot(part.normal, base.normal) > 0.9:  # Sliding would bury one in the other.
            self.meeting.setCurrentIndex(self.meeting.findData("face"))
        self.kind.currentIndexChanged.connect(self._on_kind)
        self.fix = QCheckBox(literal(f"Fix {base.body} where it stands"))
        self.fix.toggled.connect(self.preview)
        holder = outline.nodes.get(base.body) if base.body else None
        if holder and not outline.robot_of(holder) and model.body[base.body].dynamical:
            self.form.addRow("", self.fix)
        self.accepted.connect(self._join)

    def _on_kind(self) -> None:
        if self.kind.currentData() == "spring":
            self.meeting.setCurrentIndex(self.meeting.findData("stay"))

    def preview(self) -> None:
        kind, point = self.kind.currentData(), np.array(self._base.point)
        self.axis.setEnabled(kind in ("hinge", "slider", "universaljoint"))
        self.meeting.setEnabled(bool(kind))
        words = (
            ELEMENTS[kind].help.replace(" z.", " the axis.") if kind else "Stands it on that point, and fixes it there."
        )
        self.note.setText(words)
        half = (
            np.array(self._axes[self.axis.currentText()])
            * _AXIS_PIXELS
            * self.session.view.lens.metres_per_pixel(point)
        )
        self.session.show_preview([np.array([point - half, point + half])] if self.axis.isEnabled() else [])

    def _join(self) -> None:
        session, kind, fix = self.session, self.kind.currentData(), self.fix.isChecked()
        part, base, poses, robot = self._part, self._base, self._poses, self._robot
        axis, meeting = self._axes[self.axis.currentText()], self.meeting.currentData()

        def edit() -> str:
            with session.editor.change("Join" if kind else "Mount"):
                if fix:
                    joining.fix(session.editor, base.body, poses)
                if kind:
                    return joining.join(session.editor, kind, part, base, axis, poses, meeting)
                joining.mount(session.editor, robot, base, poses)
                return robot

        session.add(edit)

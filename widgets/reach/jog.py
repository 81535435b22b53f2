"""Typing and jogging the tool's pose, in the world's frame, its own or a part's."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.model.display_units import DEGREE, MILLIMETRE, Unit
from sim_backend.model.joints import Axis
from sim_backend.model.pose import UNIT_VECTORS, Pose, add, axis_angle, multiply, scale, swing_twist_rotation, vec3
from sim_backend.model.source import LinkworkError
from widgets.common.buttons import RowButton
from widgets.common.number_field import NumberField
from widgets.common.text import Label, tooltip
from widgets.scene_tools.ik_state import TOOL_FRAME, IkState
from widgets.scene_tools.tool_frames import approach_axis, degrees_of_freedom, moved_with, shown_angles

NAMES = ("X", "Y", "Z", "Rx", "Ry", "Rz")
_SCALES = (AxisScale(Axis("x"), "pos"), AxisScale(Axis("twist"), "pos"))
_FULL_POSE_FREEDOM = 6
_DECIMALS = 1


class JogPad(QWidget):
    """Shows the tool's position and orientation, each with a field to type in and two buttons to jog by."""

    def __init__(self, ik: IkState) -> None:
        super().__init__()
        self._ik, self._report = ik, ik.bench.messages.failed.emit
        self._listed: object = None
        self._steps = [MILLIMETRE.to_si(10), DEGREE.to_si(15)]
        self.frames = QComboBox()
        self.frames.setAccessibleName("Reference frame")
        self.frames.setToolTip(
            tooltip("The frame in which the pose is shown and jogged, and to which new targets belong")
        )
        self.frames.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.frames.activated.connect(lambda: ik.refer_to(self.frames.currentData()))
        self.to_face = RowButton("To a Face", "arrow-collapse-down", "Click faces to put the tool square on (Shift+G)")
        self.to_face.setCheckable(True)
        self.to_face.clicked.connect(ik.aim_at_faces)
        length = _SCALES[0]
        self.stand_off = NumberField(
            self._report, "Stand-off from the face", length.unit, length.parse, self._set_stand_off
        )
        self.stand_off.setToolTip(
            tooltip("How far short of the face the tool stops. Below 0 it goes past, as jaws must")
        )
        self.fields: dict[str, NumberField] = {}
        self.buttons: dict[str, RowButton] = {}
        """These are keyed by a sign and a name, such as `-Z`."""
        self.steps = [
            NumberField(self._report, name, it.unit, it.parse, partial(self._set_step, kind))
            for kind, (name, it) in enumerate(zip(("Jog distance", "Jog angle"), _SCALES, strict=True))
        ]
        self._lay_out()

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(0)
        grid.setVerticalSpacing(2)
        for index, name in enumerate(NAMES):
            kind, row = divmod(index, 3)
            bare = Unit("", _SCALES[kind].unit.size)
            field = self.fields[name] = NumberField(
                self._report, name, bare, _SCALES[kind].parse, partial(self._type, index)
            )
            about = "About x, then the new y, then the new z, in degrees" if kind else "In millimetres"
            field.setToolTip(tooltip(about))
            label = Label(name, "faint")
            label.setContentsMargins(6 * kind, 0, 0, 0)
            grid.addWidget(label, row, 4 * kind)
            grid.addWidget(field, row, 4 * kind + 2)
            for sign, icon, place in ((-1, "minus", 1), (1, "plus", 3)):
                key = f"{sign:+}"[0] + name
                button = self.buttons[key] = RowButton("", icon, f"Jog {key}")
                button.setObjectName("tight")
                button.setFixedWidth(button.iconSize().width() + 4)
                button.setAutoRepeat(True)
                button.clicked.connect(partial(self._jog, index, sign))
                grid.addWidget(button, row, 4 * kind + place)
        grid.addWidget(Label("Step", "faint"), 3, 0, 1, 2)
        for kind, field in enumerate(self.steps):
            grid.addWidget(field, 3, 4 * kind + 2)
            grid.setColumnStretch(4 * kind + 2, 5 - kind)
        for field in (*self.fields.values(), *self.steps, self.stand_off):
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        frames, faces = QHBoxLayout(), QHBoxLayout()
        frames.addWidget(Label("Frame", "faint"))
        frames.addWidget(self.frames, 1)
        faces.addWidget(self.to_face)
        faces.addWidget(Label("Stand-off", "faint"), alignment=Qt.AlignmentFlag.AlignRight)
        faces.addWidget(self.stand_off, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        for layout in (frames, grid, faces):
            column.addLayout(layout)

    def refresh(self) -> None:
        ik, model = self._ik, self._ik.bench.client.model
        if self._listed != (id(model), ik.end):
            self._listed, arm = (id(model), ik.end), moved_with(model, ik.end)
            self.frames.clear()
            self.frames.addItem("World", "")
            self.frames.addItem("Tool", TOOL_FRAME)
            for path in (path for path in model.body if path not in arm):
                self.frames.addItem(path, path)
        self.frames.setCurrentIndex(self.frames.findData(ik.reference))
        self.to_face.setChecked(ik.to_faces)
        self.stand_off.show_value(ik.stand_off)
        for field, step in zip(self.steps, self._steps, strict=True):
            field.show_value(step)
        if pose := ik.goal_pose:
            for index, (field, value) in enumerate(zip(self.fields.values(), self._values(pose), strict=True)):
                field.show_text(f"{round(_SCALES[index // 3].unit.from_si(value), _DECIMALS):zg}")

    def _frame(self, tool: Pose) -> Pose:
        return tool if self._ik.reference == TOOL_FRAME else self._ik.part_pose

    def _values(self, tool: Pose) -> list[float]:
        local = self._frame(tool).inverse() @ tool
        return [*local.trn, *shown_angles(local.rot)]

    def _type(self, index: int, value: float) -> None:
        if tool := self._ik.goal_pose:
            values = self._values(tool)
            values[index] = value
            local = Pose(vec3(values[:3]), swing_twist_rotation(vec3(values[3:])))
            self._go(self._frame(tool) @ local, index, dragged=False)

    def _jog(self, index: int, sign: int, *_checked: bool) -> None:
        """A jog starts from the tool itself if its goal is out of reach, so that the way back is answered at once."""
        ik = self._ik
        if not (ik.state and ik.goal_pose):
            return
        tool = ik.state.pose if ik.state.reason and not ik.busy else ik.goal_pose
        frame, axis, amount = self._frame(tool), UNIT_VECTORS[index % 3], sign * self._steps[index // 3]
        local = frame.inverse() @ tool
        if index < 3:
            local = Pose(add(local.trn, scale(axis, amount)), local.rot)
        else:
            local = Pose(local.trn, multiply(axis_angle(axis, amount), local.rot))
        self._go(frame @ local, index, dragged=True)

    def _go(self, pose: Pose, index: int, *, dragged: bool) -> None:
        """Only the value that was changed may change, so an arm that has the joints for it keeps its orientation."""
        ik = self._ik
        if index >= 3 or degrees_of_freedom(ik.bench.client.model).get(ik.end, 0) >= _FULL_POSE_FREEDOM:
            ik.hold_orientation(True)
        ik.move_to(pose, dragged=dragged)

    def _set_step(self, kind: int, step: float) -> None:
        if step <= 0:
            raise LinkworkError("It must be more than 0.")
        self._steps[kind] = step
        self.refresh()

    def _set_stand_off(self, distance: float) -> None:
        ik, pose = self._ik, self._ik.goal_pose
        before, ik.stand_off = ik.stand_off, distance
        if pose and ik.goal and ik.goal.position == ik.on_face:  # The tool is still where a click has put it.
            pose @= Pose(scale(approach_axis(ik.bench.client.model, ik.end), before - distance))
            ik.on_face = pose.trn
            ik.move_to(pose, dragged=True)
        self.refresh()

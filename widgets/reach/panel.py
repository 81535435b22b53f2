"""The Reach panel: the end effector, its distance from its goal, and how the joints take part."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QFrame, QGridLayout, QScrollArea, QVBoxLayout, QWidget

from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.kinematics.ik_records import Support
from sim_backend.model.display_units import shown_unit
from sim_backend.model.joints import Axis
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.frames import EndFrame
from widgets.common.number_field import NumberField
from widgets.common.text import Label, placeholder, restyle, tooltip
from widgets.core.actions import Action
from widgets.core.client import READOUT_INTERVAL_MS
from widgets.core.panel import Panel, Workbench
from widgets.reach.tool import ReachTool, error_text
from widgets.scene_tools.ik_state import IkState
from widgets.scene_tools.tool_frames import tool_frames

_CHOICES = (
    ("full_pose", "Hold the orientation", "Reach a full pose. Dragging one of the goal's rings switches this on."),
    (
        "through_end",
        "Plane through the end effector",
        "Drag on a plane that passes through the end effector, not the origin",
    ),
    ("ellipsoid", "Manipulability ellipsoid", "Show in which directions the end effector moves easily"),
    ("support", "Keep balance", "Keep the centre of mass above a rectangle on the ground"),
)
_LENGTH = AxisScale(Axis("x"), "pos")


class ReachPanel(Panel):
    """Shows the end effector's pose and error, and the options of inverse kinematics."""

    layout_key = "ReachPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Reach")
        self.ik = IkState(bench, self)
        self.tool = ReachTool(self.ik)
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._show)
        self.ik.changed.connect(lambda: self._pause.isActive() or self._pause.start(READOUT_INTERVAL_MS))
        self._was_watching = False

    def action_records(self) -> list[Action]:
        ik = self.ik
        # fmt: off
        return [Action("to_face", "Reach to a Face", lambda: ik.aim_at_faces(not (ik.to_faces and ik.watching)), "View",
                       "tools", "arrow-collapse-down", ("Shift+G",), "Click a face, and the tool goes to it square on")]
        # fmt: on

    def _make_widgets(self) -> None:
        from widgets.reach.fields import JointTable
        from widgets.reach.jog import JogPad

        self.ends = QComboBox()
        self.ends.setAccessibleName("End effector")
        self.ends.setToolTip(tooltip("The end effector. For any other frame, select it in the Scene panel"))
        self.ends.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.ends.view().setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.ends.textActivated.connect(self.ik.choose)
        self.readouts = {name: Label(wrap=True) for name in ("Error", "Limits", "Ellipsoid")}
        self.jog = JogPad(self.ik)
        self.readouts["Ellipsoid"].setToolTip(
            tooltip("Its semi-axes: the end effector's speed for joint speeds of 1 rad/s")
        )
        self.reason = Label(tone="error", wrap=True)
        self.choices = {name: QCheckBox(text) for name, text, _ in _CHOICES}
        self.corners: dict[tuple[int, int], NumberField] = {}
        self.table = JointTable(self.ik, ())
        self._idle = placeholder(
            "Choose the Reach tool (G). Then drag, jog or type the tool's pose, and the arm follows."
        )
        self._support, self._ground_axes = QWidget(), (Label(tone="faint"), Label(tone="faint"))
        self._scroll, self._form = QScrollArea(), QFormLayout()
        self._listed: object = None
        self._lay_out()
        self._show()

    def _lay_out(self) -> None:
        sheet = QWidget()
        sheet.setObjectName("sheet")
        self._column = QVBoxLayout(sheet)
        self._column.setContentsMargins(8, 8, 8, 8)
        self._column.setSpacing(4)
        self._column.addWidget(self.ends)
        self._column.addWidget(self.jog)
        self._form.setVerticalSpacing(2)
        for name, label in self.readouts.items():
            self._form.addRow(Label(name, "faint"), label)
        self._column.addLayout(self._form)
        for name, _, tip in _CHOICES:
            self.choices[name].setToolTip(tooltip(tip))
            self.choices[name].clicked.connect(partial(self._choose, name))
            self._column.addWidget(self.choices[name])
        grid = QGridLayout(self._support)
        grid.setContentsMargins(20, 0, 0, 0)
        grid.setSpacing(3)
        for axis, label in enumerate(self._ground_axes):
            grid.addWidget(label, axis, 0)
            for corner, word in enumerate(("Start", "End")):
                take = partial(self._move_corner, corner, axis)
                self.corners[corner, axis] = NumberField(
                    self.bench.messages.failed.emit, f"{word} of the support", _LENGTH.unit, _LENGTH.parse, take
                )
                grid.addWidget(self.corners[corner, axis], axis, corner + 1)
        self._column.addWidget(self._support)
        self._column.addSpacing(4)
        self._column.addWidget(self.table)
        self._column.addWidget(self.reason)  # This comes last, so that it moves no box when it appears.
        self._column.addStretch()
        self._scroll.setWidget(sheet)
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._idle)
        layout.addWidget(self._scroll)

    def _show(self) -> None:
        ik, model, state = self.ik, self.bench.client.model, self.ik.state
        began, self._was_watching = ik.watching and not self._was_watching, ik.watching
        if began:
            self.wants_showing.emit()
        if not self.built:
            return
        self._idle.setVisible(not (ik.watching and ik.end))
        self._scroll.setVisible(self._idle.isHidden())
        if not ik.watching:
            return
        if self._listed != (id(model), ik.end):
            self._listed = id(model), ik.end
            self.ends.clear()
            self.ends.addItems(list(dict.fromkeys([*tool_frames(model), ik.end])))
        self.ends.setCurrentText(ik.end)
        self.jog.refresh()
        for name, box in self.choices.items():
            box.setChecked(bool(getattr(ik, name)))
        self._support.setVisible(ik.support is not None)
        for label, letter in zip(self._ground_axes, "xyz".replace(model.up, ""), strict=True):
            label.setText(letter)
        for (corner, axis), field in self.corners.items():
            field.show_value(ik.support[corner][axis] if ik.support else 0.0)
        if state and state.ellipsoid:
            self._show_state(state)

    def _show_state(self, state: EndFrame) -> None:
        from widgets.reach.fields import JointTable, short_name

        limited = [short_name(axis.path) for axis in state.axes if axis.at_limit]
        texts = {
            "Error": error_text(state) if state.goal else "no goal",
            "Limits": (limited[0] + (f" and {len(limited) - 1} more" if limited[1:] else ""))
            if limited
            else "none met",
            "Ellipsoid": _triple(tuple(math.hypot(*axis) for axis in state.ellipsoid or ()), "m/s"),
        }
        for name, text in texts.items():
            self.readouts[name].setText(text)
        restyle(self.readouts["Error"], "tone", "error" if state.reason else "")
        restyle(self.readouts["Limits"], "tone", "error" if limited else "")
        self.reason.setText(state.reason)
        self.reason.setVisible(bool(state.reason))
        if list(self.table.rows) != [axis.path for axis in state.axes]:
            old, self.table = self.table, JointTable(self.ik, state.axes)
            self._column.replaceWidget(old, self.table)
            old.deleteLater()
        self.table.show_axes(state.axes)

    def _choose(self, name: str, *_checked: bool) -> None:
        on = self.choices[name].isChecked()
        if name == "full_pose":
            self.ik.hold_orientation(on)
        else:
            setattr(self.ik, name, (self._first_support() if on else None) if name == "support" else on)
        if name in ("support", "full_pose"):
            self.ik.reconsider()
        else:
            self.ik.changed.emit()

    def _first_support(self) -> Support | None:
        """Return a square round the robot's base, large enough that the robot need not move to stand on it."""
        client, state = self.bench.client, self.ik.state
        if not (state and state.centre_of_mass and client.frame):
            return None
        model, up = client.model, "xyz".index(client.model.up)
        centre = middle = np.delete(state.centre_of_mass, up)
        for robot in model.robots:
            if robot.owns(state.end) and robot.root:
                middle = np.delete(client.frame.poses[model.body_index[robot.root], :3], up)
        half = max(0.15 * state.length, 1.05 * float(np.abs(centre - middle).max()))
        (a, b), (c, d) = np.round([middle - half, middle + half], 2 - math.floor(math.log10(half))).tolist()
        return (a, b), (c, d)

    def _move_corner(self, corner: int, axis: int, value: float) -> None:
        if self.ik.support:
            corners = np.array(self.ik.support)
            corners[corner, axis] = value
            if corners[0, axis] > corners[1, axis]:
                raise LinkworkError("The start cannot lie beyond the end.")
            (a, b), (c, d) = corners.tolist()
            self.ik.support = (a, b), (c, d)
            self.ik.reconsider()


def _triple(values: tuple[float, ...], si_symbol: str) -> str:
    unit = shown_unit(si_symbol)
    texts = [unit.text(value, 0) for value in values]
    return ", ".join([*(text.removesuffix(" " + unit.symbol) for text in texts[:-1]), texts[-1]])

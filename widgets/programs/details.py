"""The form for what is selected in the Program panel: some steps, a target, or else the program."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QCompleter,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.formats.syntax.units import TIME
from sim_backend.formats.syntax.values import parse_quantity
from sim_backend.model import programs as p
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.joints import Axis
from sim_backend.model.pose import Pose, swing_twist_rotation, vec3
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError
from widgets.common.number_field import EntryField
from widgets.common.text import Label, tooltip
from widgets.programs.edits import ProgramEdits
from widgets.programs.state import ProgramState
from widgets.programs.step_text import KINDS, SECOND, parse_share, share_text, speed_text
from widgets.programs.teaching import jaw_axes
from widgets.scene_tools.tool_frames import moved_with, shown_angles

_LENGTH, _ANGLE, _SPEED = AxisScale(Axis("x"), "pos"), AxisScale(Axis("twist"), "pos"), AxisScale(Axis("x"), "vel")
_MOVES = (p.JointMove, p.LineMove, p.PlannedMove)
_MIXED = "mixed"
_NO_BOUNDS = {"above": -math.inf, "below": math.inf}
_SIGNAL_PATIENCE = 10.0
"""A wait that is given a signal may at first last this many seconds."""


class DetailsForm(QScrollArea):
    """Edits the selection. A value that is typed for several steps goes to each that has it."""

    def __init__(self, state: ProgramState, edits: ProgramEdits) -> None:
        super().__init__()
        self._state, self._edits = state, edits
        self.fields: dict[str, QWidget] = {}
        self._updates: list[Callable[[], None]] = []
        self._form = QFormLayout()
        self._plan: object = None
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        state.selected.connect(self.refresh)

    @property
    def _steps(self) -> list[Any]:
        steps = self._state.program.steps
        return [steps[index] for index in self._state.steps]

    def refresh(self) -> None:
        state = self._state
        target = state.targets.get(state.target)
        kinds = [(type(it), bool(getattr(it, "signal", "")), getattr(it, "device", "")) for it in self._steps]
        plan = state.subject, set(kinds) if state.subject == "steps" else bool(target and target.pose)
        if plan != self._plan:  # Otherwise the widgets stay, and with them the focus.
            self._plan = plan
            self._build()
        for update in self._updates:
            update()
        self.setEnabled(state.session.usable)

    def _build(self) -> None:
        sheet = QWidget()
        sheet.setObjectName("sheet")
        self._form, self.fields, self._updates = QFormLayout(sheet), {}, []
        self._form.setContentsMargins(8, 5, 6, 4)
        self._form.setVerticalSpacing(3)
        {"program": self._program_rows, "target": self._target_rows, "steps": self._step_rows}[self._state.subject]()
        if old := self.takeWidget():  # One of its fields may be in the middle of a signal.
            old.setParent(self)
            old.hide()
            old.deleteLater()
        self.setWidget(sheet)

    def _field(self, name: str, read: Callable[[], str], take: Callable[[str], object], tip: str = "") -> EntryField:
        field = self.fields[name] = EntryField(self._state.bench.messages.failed.emit, name, take)
        field.setToolTip(tooltip(tip))
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._updates.append(lambda: field.show_text(read()))
        return field

    def _entry(self, name: str, read: Callable[[], str], take: Callable[[str], object], tip: str = "") -> EntryField:
        self._form.addRow(Label(name, "faint"), field := self._field(name, read, take, tip))
        return field

    def _choice(
        self,
        name: str,
        options: Callable[[], Mapping[str, str]],
        read: Callable[[], str],
        take: Callable[[str], object],
    ) -> None:
        """`options` gives the text to show for each value."""
        box = self.fields[name] = QComboBox()
        box.setAccessibleName(name)
        box.setPlaceholderText(_MIXED)
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        box.activated.connect(lambda: take(box.currentData()))

        def update() -> None:
            box.clear()
            for value, text in options().items():
                box.addItem(text, value)
            box.setCurrentIndex(box.findData(read()))

        self._updates.append(update)
        self._form.addRow(Label(name, "faint"), box)

    def _program_rows(self) -> None:
        state, edits = self._state, self._edits

        def set_approach(text: str) -> None:
            if (distance := _LENGTH.parse(text)) <= 0:
                raise LinkworkError("It must be more than 0.")
            state.approach = distance
            self.refresh()

        self._entry("Program", lambda: state.program_name, edits.rename_program)
        self._choice(
            "Tool", lambda: {it: it for it in (*state.tools, state.tool) if it}, lambda: state.tool, edits.set_tool
        )
        self._entry(
            "Acceleration",
            lambda: share_text(state.program.acceleration),
            lambda text: edits.set_acceleration(parse_share(text)),
            "The share of the joints' acceleration limits that moves use",
        )
        tip = "Pick and Place come in, and go out again, along a straight line of this length"
        self._entry("Approach", lambda: MILLIMETRE.brief(state.approach), set_approach, tip)

    def _target_rows(self) -> None:
        state, edits = self._state, self._edits
        self._entry("Target", lambda: state.target, edits.rename_target)
        if not state.targets[state.target].pose:
            text = "It holds joint positions. To change them, pose the robot and teach it again."
            self._form.addRow(Label(text, "faint", wrap=True))
            return

        def frames() -> dict[str, str]:
            arm, own = moved_with(state.model, state.tool), state.targets[state.target].frame
            return {it: it or "the world" for it in ("", *state.model.body, own) if it not in arm or it == own}

        def values() -> list[float]:
            pose = state.targets[state.target].pose or Pose()
            return [*pose.trn, *shown_angles(pose.rot)]

        def read(index: int, scale: AxisScale) -> str:
            return f"{round(scale.unit.from_si(values()[index]), 2):zg}"

        def take(index: int, scale: AxisScale, text: str) -> None:
            new = values()
            new[index] = scale.parse(text)
            pose = Pose(vec3(new[:3]), swing_twist_rotation(vec3(new[3:])))
            edits.place_target(pose, state.targets[state.target].frame, turned=index >= 3)

        self._choice("Moves with", frames, lambda: state.targets[state.target].frame, edits.attach_target)
        for title, scale, first, names in (("At, mm", _LENGTH, 0, "X Y Z"), ("Turned, °", _ANGLE, 3, "Rx Ry Rz")):
            row = QHBoxLayout()
            row.setSpacing(3)
            for index, name in enumerate(names.split(), first):
                row.addWidget(self._field(name, partial(read, index, scale), partial(take, index, scale), name), 1)
            self._form.addRow(Label(title, "faint"), row)

    def _agreed(self, kind: Any, read: Callable[[Any], str]) -> Callable[[], str]:
        """Return a function that gives the text which all selected steps of a kind share."""

        def text() -> str:
            texts = {read(step) for step in self._steps if isinstance(step, kind)}
            return texts.pop() if len(texts) == 1 else _MIXED

        return text

    def _revise(self, kind: Any, **values: object) -> None:
        self._edits.revise(lambda step: replace(step, **values) if isinstance(step, kind) else step)

    def _value(
        self,
        name: str,
        kind: Any,
        field: str,
        show: Callable[[Any], str],
        parse: Callable[[str], object],
        tip: str = "",
    ) -> EntryField | None:
        if not any(isinstance(step, kind) for step in self._steps):
            return None
        read = self._agreed(kind, lambda step: show(getattr(step, field)))
        return self._entry(name, read, lambda text: self._revise(kind, **{field: parse(text)}), tip)

    def _step_rows(self) -> None:
        steps = self._steps
        if any(isinstance(step, p.Move) for step in steps):
            self._move_rows()
        elif all(isinstance(step, p.Grip | p.Release) for step in steps):
            self._gripping_rows()
        elif all(isinstance(step, p.Wait) for step in steps):
            self._wait_rows()
        elif all(isinstance(step, p.SetValue) for step in steps):
            self._signal_row("Signal", p.SetValue, lambda text: self._revise(p.SetValue, signal=text))
            self._value("Value", p.SetValue, "value", "{:.6g}".format, parse_quantity, "In SI, or with a unit")
        self._value("Times", p.Repeat, "times", str, _count)

    def _move_rows(self) -> None:
        state, steps, words = self._state, self._steps, {KINDS[kind].word: kind for kind in _MOVES}

        def convert(word: str) -> None:
            kind = words[word]
            self._edits.revise(
                lambda it: kind(it.to, blend=it.blend) if isinstance(it, p.Move) and type(it) is not kind else it
            )

        def paced(text: str, step: p.Instruction) -> p.Instruction:
            if isinstance(step, p.JointMove) and text.endswith("s"):
                return replace(step, seconds=_seconds(text), blend=0.0)
            if isinstance(step, p.JointMove):
                return replace(step, seconds=0.0, speed=parse_share(text))
            return replace(step, speed=parse_share(text)) if isinstance(step, p.PlannedMove) else step

        def set_pace(text: str) -> None:
            self._edits.revise(partial(paced, text))

        def set_blend(text: str) -> None:
            blend = _LENGTH.parse(text or "0")
            if blend and any(isinstance(it, p.JointMove) and it.seconds for it in self._steps):
                raise LinkworkError("A timed move goes from rest to rest. Give it a speed in % first.")
            self._revise(p.Move, blend=blend)

        kinds = {word: KINDS[kind].help for word, kind in words.items()}
        self._choice("Kind", lambda: kinds, self._agreed(p.Move, lambda it: KINDS[type(it)].word), convert)
        self._choice(
            "To",
            lambda: {it: it for it in (*state.targets, *(step.to for step in self._steps if isinstance(step, p.Move)))},
            self._agreed(p.Move, lambda it: it.to),
            lambda target: self._revise(p.Move, to=target),
        )
        if any(isinstance(step, p.JointMove | p.PlannedMove) for step in steps):
            tip = "A share of the joints' speed limits, such as 50%. A Move may take a time instead, such as 2 s"
            self._entry("Speed", self._agreed(p.JointMove | p.PlannedMove, speed_text), set_pace, tip)
        self._value("Tool speed", p.LineMove, "speed", _SPEED.unit.brief, _SPEED.parse, "The tool's top speed")
        tip = "This near to the target, the tool turns into the next move without stopping"
        self._entry("Blend", self._agreed(p.Move, lambda it: MILLIMETRE.brief(it.blend)), set_blend, tip)
        tip = "The distance to keep from obstacles, where there is room"
        self._value("Clearance", p.PlannedMove, "clearance", MILLIMETRE.brief, _LENGTH.parse, tip)

    def _gripping_rows(self) -> None:
        state, kind = self._state, p.Grip | p.Release

        def devices() -> dict[str, str]:
            own = (*jaw_axes(state.model, state.tool), *(cup.path for cup in state.model.suction_cups))
            return {it: it or "the tool" for it in ("", *own, *(step.device for step in self._steps))}

        device = self._agreed(kind, lambda it: it.device)
        self._choice("With", devices, device, lambda it: self._revise(kind, device=it, value=None))
        if axis := state.model.axis.get(device()):
            scale = AxisScale(axis, "pos")
            self._value(
                "Jaw at",
                kind,
                "value",
                lambda value: "" if value is None else scale.unit.brief(value),
                lambda text: scale.parse(text) if text else None,
                "Left empty, the jaw goes to the end of its range",
            )
        self._value("Then wait", kind, "seconds", SECOND.brief, _seconds)

    def _wait_rows(self) -> None:
        def set_signal(name: str) -> None:
            if name and not all(step.signal for step in self._steps):
                self._revise(p.Wait, signal=name, above=0.5, seconds=_SIGNAL_PATIENCE)
            else:
                self._revise(p.Wait, signal=name, **({} if name else _NO_BOUNDS))

        def bound(field: str, step: p.Wait) -> str:
            return f"{value:.6g}" if math.isfinite(value := getattr(step, field)) else ""

        def set_bound(field: str, text: str) -> None:
            """A bound that contradicts the other replaces it."""
            stated = {field: parse_quantity(text) if text else _NO_BOUNDS[field]}
            bounded = (replace(step, **stated) for step in self._steps)
            self._revise(p.Wait, **(_NO_BOUNDS | stated if any(it.above >= it.below for it in bounded) else stated))

        watching = all(step.signal for step in self._steps)
        tip = "The program fails if it has to wait for longer" * watching
        self._value("At most" if watching else "For", p.Wait, "seconds", SECOND.brief, _seconds, tip)
        self._signal_row("Until signal", p.Wait, set_signal)
        for field in ("above", "below") if watching else ():
            read = self._agreed(p.Wait, partial(bound, field))
            self._entry(f"Is {field}", read, partial(set_bound, field), "In SI, or with a unit")

    def _signal_row(self, name: str, kind: Any, take: Callable[[str], object]) -> None:
        field = self._entry(name, self._agreed(kind, lambda it: it.signal), take, "Type any part of a signal's name")
        completer = QCompleter(list(signals_of(self._state.model)), field)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.activated.connect(take)
        field.setCompleter(completer)


def _seconds(text: str) -> float:
    return parse_quantity("".join(text.split()), TIME)


def _count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise LinkworkError("It must be a whole number from 1 up.")
    return int(text)

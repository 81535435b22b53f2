"""One controller in the panel: its switch, why it is off, and what flows through it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QFrame, QHBoxLayout, QPushButton, QToolButton, QVBoxLayout, QWidget

from sim_backend import consent
from sim_backend.commands.signals import SetSignal
from sim_backend.editing import mapping
from sim_backend.model.robots import Controller
from sim_backend.model.signals import Signal
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import ControllerFrame
from widgets.common.text import ElidedLabel, Label, tooltip
from widgets.common.theme import set_icon
from widgets.core.actions import literal
from widgets.core.panel import Workbench
from widgets.teleop.editing import require_current_model
from widgets.teleop.meters import ChannelMeters


class ControllerCard(QWidget):
    """Shows one controller: its switch, any fault, and its channels."""

    def __init__(self, bench: Workbench, controller: Controller, signals: Mapping[str, Signal]) -> None:
        super().__init__()
        self._bench, self._controller = bench, controller
        self._state: ControllerFrame | None = None
        self.switch = QCheckBox(literal(controller.path))
        self.switch.setMinimumWidth(40)
        self.switch.setToolTip("Switch this controller on or off")
        self.switch.clicked.connect(self._switch)
        self._caption = ElidedLabel(tone="faint")
        self.edit = QToolButton()
        set_icon(self.edit, "language-python")
        self.edit.clicked.connect(self._edit)
        self.reason = Label(wrap=True)
        self.reason.setMinimumWidth(1)
        self.allow = QPushButton("Allow")
        self.allow.clicked.connect(lambda: self._bench.messages.attempt(self._allow))
        self.allow_folder = QPushButton("Allow Folder…")
        self.allow_folder.setToolTip("Let the controllers in its folder run, however they are changed")
        self.allow_folder.clicked.connect(self._allow_folder)
        self._notice = QFrame()
        self._notice.setObjectName("alert")
        self.flow = ChannelMeters(controller, signals)
        self.flow.reverse_wanted.connect(
            lambda port: self._bench.messages.attempt(lambda: self._change(mapping.reverse, port))
        )
        self.flow.removal_wanted.connect(
            lambda port: self._bench.messages.attempt(lambda: self._change(mapping.unmap, port))
        )

        heading = QHBoxLayout()
        heading.addWidget(self.switch)
        heading.addStretch()
        heading.addWidget(self._caption)
        heading.addWidget(self.edit)
        answers = QHBoxLayout()
        answers.addStretch()
        answers.addWidget(self.allow_folder)
        answers.addWidget(self.allow)
        notice = QVBoxLayout(self._notice)
        notice.setContentsMargins(8, 4, 4, 4)
        notice.setSpacing(2)
        notice.addWidget(self.reason)
        notice.addLayout(answers)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 4)
        column.setSpacing(3)
        column.addLayout(heading)
        column.addWidget(self._notice)
        column.addWidget(self.flow)
        self.edit.hide()
        self._has_ports = bool(controller.inputs or controller.outputs)
        self.flow.setVisible(self._has_ports)
        self._notice.hide()

    def show_state(self, state: ControllerFrame, pressed: Collection[str]) -> None:
        before, self._state = self._state, state
        # A stopped run has the inputs of now but the outputs of its last step. These laws give nothing for nothing.
        idle = self._controller.law in ("through", "tank") and not any(state.inputs.values())
        self.flow.show_state(replace(state, outputs={}) if idle else state, pressed if state.listening else ())
        if before and _standing(before) == _standing(state):  # An older frame must not undo a fresh click.
            return
        name = Path(state.plugin).name
        self.switch.setChecked(state.enabled)
        self.switch.setEnabled(not state.unagreed and not (state.fault and state.fault.severity == "warning"))
        self._caption.setText("inputs → outputs" * self._has_ports if state.listening else "not at the controls")
        self.edit.setVisible(name.lower().endswith(".py"))
        self.edit.setToolTip(tooltip(f"Open {name} in the editor"))
        names = ", ".join(Path(file).name for file in state.unagreed)
        asking = f"Off until you allow {names}. It is a program, and can do anything that you can on this computer."
        self.reason.setText(asking if state.unagreed else str(state.fault or ""))
        self.allow.setVisible(bool(state.unagreed))
        self.allow.setToolTip(tooltip(f"Let {', '.join(state.unagreed)} run, while the content stays the same"))
        self.allow_folder.setVisible(bool(state.unagreed) and name.lower().endswith(".py"))
        self._notice.setVisible(state.fault is not None)

    def _switch(self) -> None:
        self._bench.client.send(SetSignal(f"{self._controller.path}.enabled", float(self.switch.isChecked())))

    def _edit(self) -> None:
        if state := self._state:
            in_code = state.fault and state.fault.file.lower().endswith(".py")
            self._bench.messages.source_wanted.emit(state.fault if in_code else Problem("", state.plugin))

    def _allow(self) -> None:
        """The digests are those of the bytes which the worker holds, whatever has become of the files since."""
        for file, digest in self._state.unagreed.items() if self._state else ():
            consent.agree(Path(file), digest)

    def _allow_folder(self) -> None:
        if self._state:
            self._bench.messages.folder_consent_wanted.emit(str(Path(self._state.plugin).parent))

    def _change(self, change: Callable[..., None], port: object) -> None:
        require_current_model(self._bench)
        change(self._bench.documents, self._controller, port)


def _standing(state: ControllerFrame) -> object:
    return state.enabled, state.listening, state.fault, state.plugin, state.unagreed

"""The teleoperation panel: each controller with its switch, and what flows through it."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFrame, QHBoxLayout, QScrollArea, QStackedLayout, QVBoxLayout, QWidget

from sim_backend.model.signals import signals_of
from sim_backend.runtime.messages import SetSignal
from widgets.actions import literal
from widgets.panel import Panel, Workbench
from widgets.teleop.flow import Flow
from widgets.text import ElidedLabel, placeholder


class TeleopPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Teleoperation")
        self.switches: dict[str, QCheckBox] = {}
        self.flows: dict[str, Flow] = {}
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(placeholder("No keys are mapped.\nA robot's conf file ties keys to its joints."))
        self._pages.addWidget(self._scroll)
        bench.link.loaded.connect(self._rebuild)
        bench.link.readouts_due.connect(self._show_state)
        bench.inputs.changed.connect(self._show_state)

    def _rebuild(self) -> None:
        model = self.bench.link.model
        signals = signals_of(model) if model.controllers else {}
        self.switches, self.flows = {}, {}
        sheet = QWidget()
        sheet.setObjectName("sheet")
        column = QVBoxLayout(sheet)
        column.setContentsMargins(8, 6, 8, 6)
        column.setSpacing(3)
        for controller in model.controllers:
            switch = self.switches[controller.path] = QCheckBox(literal(controller.path))
            switch.setChecked(True)
            switch.setToolTip("Switch this controller on or off")
            switch.clicked.connect(partial(self._switch, controller.path))
            heading = QHBoxLayout()
            heading.addWidget(switch)
            heading.addStretch()
            heading.addWidget(ElidedLabel("keys → inputs → outputs", "faint"))
            column.addLayout(heading)
            self.flows[controller.path] = Flow(controller, signals)
            column.addWidget(self.flows[controller.path])
            column.addSpacing(4)
        column.addStretch()
        self._scroll.setWidget(sheet)
        self._pages.setCurrentIndex(bool(model.controllers))

    def _switch(self, path: str, *_checked: bool) -> None:
        self.bench.link.send(SetSignal(f"{path}.enabled", float(self.switches[path].isChecked())))

    def _show_state(self) -> None:
        if (frame := self.bench.link.frame) is None:
            return
        for (path, flow), state in zip(self.flows.items(), frame.controllers, strict=True):
            if state.enabled != flow.state.enabled:  # Not on every frame: an older one would undo a fresh click.
                self.switches[path].setChecked(state.enabled)
            flow.show_state(state, set(self.bench.inputs.values))

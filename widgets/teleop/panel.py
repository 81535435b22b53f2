"""The teleoperation panel: the keys and sticks, who has the controls, mapping, and each controller at work."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFrame, QHBoxLayout, QScrollArea, QToolButton, QVBoxLayout, QWidget

from sim_backend import consent
from sim_backend.commands.controls import GiveControls
from sim_backend.editing.document import Document
from sim_backend.editing.drive_sizing import owner_of
from sim_backend.editing.mapping import mappable
from sim_backend.formats.scenebuilder.conf import conf_file
from sim_backend.model.robots import Robot
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError, Problem
from widgets.common.text import Label
from widgets.common.theme import set_icon
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench
from widgets.teleop.binding import BindDialog
from widgets.teleop.card import ControllerCard
from widgets.teleop.devices import Devices
from widgets.teleop.editing import EditDialog
from widgets.teleop.jog import Jog
from widgets.teleop.pads import PadReader
from widgets.teleop.response import ResponseDialog
from widgets.teleop.tank import TankDialog


class TeleopPanel(Panel):
    """Shows the input devices and the controllers, and opens the dialogs that map them."""

    layout_key = "TeleopPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Teleoperation")
        self.cards: dict[str, ControllerCard] = {}
        self.pads, self.jog, self.devices = PadReader(bench, self), Jog(bench, self), Devices(bench.inputs)
        self.dialog: QDialog | None = None
        self._controls: str | None = None
        self._asked: set[str] = set()
        self.holder = QComboBox()
        self.holder.setToolTip("Which robot has the controls")
        self.holder.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.holder.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.holder.activated.connect(lambda: bench.client.send(GiveControls(self.holder.currentData())))
        self._records = {record.name: record for record in self.action_records()}
        self.buttons = {name: self._button(record) for name, record in self._records.items()}
        self.save = self._button(Action("save", "", self._save, icon="content-save-outline", help="Save the mapping"))
        self.note = Label(tone="faint", wrap=True)
        self._lay_out()

        bench.client.loaded.connect(self._rebuild)
        bench.client.readouts_due.connect(self._show_state)
        bench.inputs.changed.connect(self._show_state)
        bench.selection.watch(self._show_choices)
        bench.documents.watch(self._show_choices)
        bench.documents.on_save.append(self._on_saved)
        self.jog.picked.connect(self._show_choices)
        self._rebuild()

    def action_records(self) -> list[Action]:
        # fmt: off
        return [
            Action("map_joint", "&Map a Joint…", self._map, "Simulation", "driving",
                   "link-variant-plus", help="Tie a key or a stick to a joint or a winch", button_text="Map…",
                   enabled=lambda: bool(self._owners())),
            Action("tank", "Ta&nk Set-up…", self._set_up_tank, "Simulation", "driving", "tank",
                   help="Drive on left and right wheels or legs", button_text="Tank…",
                   enabled=lambda: any(self._owners())),
            Action("gamepads", "&Gamepads…", lambda: self._open(ResponseDialog(self.pads, self)), "Simulation",
                   "driving", "gamepad-variant-outline", help="Gamepads, their dead zone and their response curve"),
        ]
        # fmt: on

    def _button(self, record: Action) -> QToolButton:
        button = QToolButton()
        button.setText(str(record.button_text or record.help))
        button.setToolTip(record.help)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if record.button_text:
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        set_icon(button, str(record.icon))
        button.clicked.connect(lambda: record.run())
        return button

    def _lay_out(self) -> None:
        tools = QHBoxLayout()
        tools.setSpacing(2)
        tools.addWidget(self.holder, 1)
        for button in (self.save, *self.buttons.values()):  # Save comes first, so that it moves no other button.
            tools.addWidget(button)
        sheet = QWidget()
        sheet.setObjectName("sheet")
        self._column = QVBoxLayout(sheet)
        self._column.setContentsMargins(8, 6, 4, 4)
        self._column.setSpacing(4)
        self._column.addWidget(self.devices)
        self._column.addWidget(self.note)
        self._column.addStretch()
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(sheet)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(tools)
        layout.addWidget(self._scroll)

    def _owners(self) -> list[Robot | None]:
        """Return whatever has something to map, where None is the scene itself.

        The robot that has the controls comes first, and then the owner of the selection.
        """
        model = self.bench.client.model
        selected = [owner_of(model, f"{path}/") for path in self.bench.selection.paths[:1]]
        owners = [it for it in (*model.robots, None) if mappable(model, it)]
        return sorted(
            owners, key=lambda it: (not it or it.name != self._controls, all(it is not other for other in selected))
        )

    def _map(self) -> None:
        if owners := self._owners():
            self._open(BindDialog(self.bench, owners[0], self))

    def _set_up_tank(self) -> None:
        if robot := next(filter(None, self._owners()), None):
            self._open(TankDialog(self.bench, robot, self))

    def _open(self, dialog: QDialog) -> None:
        self.dialog = dialog
        if isinstance(dialog, EditDialog):
            dialog.accepted.connect(self.wants_showing)
        dialog.finished.connect(lambda: setattr(self, "dialog", None))
        dialog.open()

    def _unsaved(self) -> list[Document]:
        documents = self.bench.documents
        confs = [documents.get(conf_file(Path(robot.file))) for robot in self.bench.client.model.robots]
        return [document for document in documents.unsaved if document in confs]

    def _save(self) -> None:
        try:
            for document in self._unsaved():
                if document.path.exists() and self.bench.documents.changed_on_disk(document):
                    message = "Another program has changed this file. To put yours in its place, use File > Save."
                    raise LinkworkError(Problem(message, document.file))
                self.bench.documents.save(document)
                self.bench.messages.said.emit(f"Saved {document.file}")
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])

    def _on_saved(self, document: Document) -> None:
        """Whoever saves a controller here has had it before their eyes, which counts as consent."""
        if document.path.suffix.lower() == ".py" and document.data is not None:
            try:
                consent.agree(document.path, consent.digest_of(document.data))
            except LinkworkError as error:
                self.bench.messages.failed.emit(error.problems[0])

    def _rebuild(self) -> None:
        model = self.bench.client.model
        signals = signals_of(model) if model.controllers else {}
        earlier, self.cards = self.cards, {}
        for controller in model.controllers:
            card = earlier.get(controller.path)
            if card and card.flow.controller == controller:  # An edit of the scene leaves most as they are.
                del earlier[controller.path]
                asking = card.allow.isVisibleTo(card)
            else:
                card, asking = ControllerCard(self.bench, controller, signals), False
            self.cards[controller.path] = card
            if asking:  # Its question stays on top, or its button would jump from under the pointer.
                continue
            self._column.removeWidget(card)  # Otherwise the count would include the card.
            self._column.insertWidget(self._column.count() - 1, card)
        for card in earlier.values():
            card.hide()
            card.deleteLater()
        self.holder.clear()
        self.holder.addItem("Every robot", "")
        for name in model.robot:
            self.holder.addItem(name, name)
        self.holder.setEnabled(bool(model.robots))
        self._controls = None
        self._show_choices()

    def _show_choices(self) -> None:
        for name, button in self.buttons.items():
            button.setEnabled(self._records[name].enabled())
        self.save.setVisible(bool(self._unsaved()))
        if (axis := self.jog.axis) and self.jog.by_keys:
            self.note.setText(f"No mapping yet: ← → pick a joint, ↑ ↓ move it.\nPicked: {axis}")
        elif axis:
            self.note.setText(f"Left stick: ← → pick a joint, ↑ ↓ move {axis}")
        else:
            model = self.bench.client.model
            self.note.setText("" if model.axis or model.winch else "Open a robot to drive it.")
        self.note.setVisible(bool(self.note.text()))

    def _show_state(self) -> None:
        if (frame := self.bench.client.frame) is None:
            return
        if frame.controls != self._controls:
            self._controls = frame.controls
            self.holder.setCurrentIndex(self.holder.findData(frame.controls))
            self._show_choices()
        pressed = set(self.bench.inputs.values)
        for card, state in zip(self.cards.values(), frame.controllers, strict=True):
            card.show_state(state, pressed)
            if state.unagreed and self._column.indexOf(card) > self._column.indexOf(self.devices):
                self._column.removeWidget(card)
                self._column.insertWidget(0, card)  # A question goes on top, where even a short panel shows it.
            if state.unagreed and not self._asked.issuperset(state.unagreed.values()):
                self.wants_showing.emit()
                self.bench.messages.said.emit(
                    f"{Path(next(iter(state.unagreed))).name} needs your consent, under Teleoperation."
                )
                self._scroll.verticalScrollBar().setValue(0)
        self._asked = {digest for state in frame.controllers for digest in state.unagreed.values()}

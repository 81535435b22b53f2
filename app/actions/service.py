"""Serving the window's simulation, and connecting to another's."""

from __future__ import annotations

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from sim_backend.commands.session import Serve
from sim_backend.service import DEFAULT_PORT, LOOPBACK
from sim_backend.worker.messages import Reply
from widgets.common.spin import spin_box
from widgets.common.text import Label
from widgets.core.actions import Action
from widgets.core.client import SimulationLink

_Role = QDialogButtonBox.ButtonRole


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, link: SimulationLink, title: str, about: str) -> None:
        super().__init__(parent)
        self._link = link
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 72))
        self.error = Label(tone="error", wrap=True)
        self.error.setMinimumHeight(2 * self.fontMetrics().height() + 2)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self._buttons.rejected.connect(self.reject)
        self._form = QFormLayout(self)
        self._form.addRow(Label(about, wrap=True))
        self._form.addRow(self.error)
        self._form.addRow(self._buttons)

    def showEvent(self, event: QShowEvent) -> None:
        self.resize(self.width(), self._form.totalHeightForWidth(self.width()))
        super().showEvent(event)

    def _add_field(self, text: str, field: QWidget) -> None:
        self._form.insertRow(self._form.rowCount() - 2, text, field)


class ServeDialog(_Dialog):
    def __init__(self, parent: QWidget, link: SimulationLink) -> None:
        about = "A browser, a script or another window on this computer can then watch and drive this simulation."
        super().__init__(parent, link, "Web Service", about)
        self.port = spin_box(0, 65535, QUrl(link.served).port(DEFAULT_PORT), decimals=0)
        self.port.setSpecialValueText("any free one")
        self.address = QLineEdit()
        self.address.setReadOnly(True)
        self.address.setPlaceholderText("The service is off")
        self._add_field("&Port", self.port)
        self._add_field("&Link", self.address)
        self.switch = self._buttons.addButton("", _Role.ActionRole)
        self.switch.clicked.connect(self._switch)
        self.switch.setDefault(True)
        self._copy = self._buttons.addButton("&Copy the Link", _Role.ActionRole)
        self._copy.clicked.connect(lambda: QApplication.clipboard().setText(link.served))
        self._browse = self._buttons.addButton("Open in a &Browser", _Role.ActionRole)
        self._browse.clicked.connect(lambda: QDesktopServices.openUrl(QUrl(link.served)))
        link.state_changed.connect(self._refresh)
        link.replied.connect(self._on_reply)
        self.port.setFocus()
        self._refresh()

    def _switch(self) -> None:
        self._link.send(Serve(None if self._link.served else round(self.port.value()), LOOPBACK))

    def _on_reply(self, command: object, reply: Reply) -> None:
        if isinstance(command, Serve):
            self.error.setText("" if reply.ok else reply.text)

    def _refresh(self) -> None:
        served = self._link.served
        self.address.setText(served)
        self.address.setCursorPosition(0)
        self.switch.setText("&Stop" if served else "&Start")
        self.port.setEnabled(not served)
        self._copy.setEnabled(bool(served))
        self._browse.setEnabled(bool(served))


class ConnectDialog(_Dialog):
    def __init__(self, parent: QWidget, link: SimulationLink) -> None:
        from sim_backend.service.addresses import running_services

        about = "Choose a service of yours on this computer, or paste the link that another one printed."
        super().__init__(parent, link, "Connect", about)
        self.address = QComboBox()
        self.address.setEditable(True)
        self.address.addItems([found.place for found in running_services() if found.token not in link.served])
        if not self.address.count():
            self.address.setEditText(f"localhost:{DEFAULT_PORT}")
        self._add_field("&Service", self.address)
        self.go = self._buttons.addButton("C&onnect", _Role.AcceptRole)
        self.go.setDefault(True)
        self.go.clicked.connect(self._connect)
        self.address.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if entry := self.address.lineEdit():
            entry.returnPressed.connect(self.go.click)
            entry.selectAll()
        self.rejected.connect(link.hang_up)
        self.address.setFocus()

    def _connect(self) -> None:
        self.go.setEnabled(False)
        self.error.clear()
        self._link.connect_service(self.address.currentText(), self._on_answer)

    def _on_answer(self, reply: Reply) -> None:
        self.go.setEnabled(True)
        self.error.setText("" if reply.ok else reply.text)
        if reply.ok:
            self.accept()


def service_actions(window: QWidget, link: SimulationLink) -> list[Action]:
    # fmt: off
    return [
        Action("serve", "&Web Service…", lambda: ServeDialog(window, link).open(), "Simulation", "service", "web",
               help="Let browsers, scripts and other windows reach this simulation",
               enabled=lambda: link.alive and not link.service),
        Action("connect", "&Connect…", lambda: ConnectDialog(window, link).open(), "Simulation", "service",
               "lan-connect", ("Ctrl+K",), "Work on the simulation of a running service"),
        Action("disconnect", "&Disconnect", link.disconnect_service, "Simulation", "service", "lan-disconnect",
               help="Go back to this window's own simulation", enabled=lambda: bool(link.service)),
    ]
    # fmt: on


def serve_from_the_start(link: SimulationLink, port: int, listen: str) -> None:
    link.send(Serve(port, listen), lambda reply: print(reply.text, flush=True))

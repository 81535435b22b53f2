"""Serving the window's simulation, and connecting to another's."""

from __future__ import annotations

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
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
from widgets.common.qr_code import QrCode
from widgets.common.spin import spin_box
from widgets.common.text import Label
from widgets.core.actions import Action
from widgets.core.client import SimulationClient
from widgets.core.recovery import CrashRecovery
from widgets.core.remote import ServiceLink

_Role = QDialogButtonBox.ButtonRole


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, about: str) -> None:
        super().__init__(parent)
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
        self._fit_height()
        super().showEvent(event)

    def _fit_height(self) -> None:
        self._form.activate()
        self.resize(self.width(), self._form.totalHeightForWidth(self.width()))

    def _add_field(self, text: str, field: QWidget) -> None:
        self._form.insertRow(self._form.rowCount() - 2, text, field)


class ServeDialog(_Dialog):
    """Starts and stops the window's web service, and shows its link."""

    def __init__(self, parent: QWidget, client: SimulationClient, recovery: CrashRecovery) -> None:
        about = "A browser, a script or another window can then watch and drive this simulation."
        super().__init__(parent, "Web Service", about)
        self._client, self._recovery = client, recovery
        self.port = spin_box(0, 65535, QUrl(recovery.service_url).port(DEFAULT_PORT), decimals=0)
        self.port.setSpecialValueText("any free one")
        self.address = QLineEdit()
        self.address.setReadOnly(True)
        self.address.setPlaceholderText("The service is off")
        self.to_network = QCheckBox("Open it to the &network, for a phone or another computer")
        self.host, self.code = QComboBox(), QrCode()
        self.host.setToolTip("This computer's address on the network that the phone is on")
        self.host.currentTextChanged.connect(self._show_link)
        self._caution = Label("Whoever has the link can drive the simulation. The traffic is not encrypted.", "faint")
        self._served: str | None = None
        self._add_field("&Port", self.port)
        self._add_field("", self.to_network)
        self._add_field("", self._caution)
        self._add_field("&Address", self.host)
        self._add_field("&Link", self.address)
        self._add_field("", self.code)
        self.switch = self._buttons.addButton("", _Role.ActionRole)
        self.switch.clicked.connect(self._switch)
        self.switch.setDefault(True)
        self._copy = self._buttons.addButton("&Copy the Link", _Role.ActionRole)
        self._copy.clicked.connect(lambda: QApplication.clipboard().setText(self.address.text()))
        self._browse = self._buttons.addButton("Open in a &Browser", _Role.ActionRole)
        self._browse.clicked.connect(lambda: QDesktopServices.openUrl(QUrl(recovery.service_url)))
        client.state_changed.connect(self._refresh)
        client.replied.connect(self._on_reply)
        self.port.setFocus()
        self._refresh()

    def _switch(self) -> None:
        listen = "0.0.0.0" if self.to_network.isChecked() else LOOPBACK
        self._client.send(Serve(None if self._recovery.service_url else round(self.port.value()), listen))

    def _on_reply(self, command: object, reply: Reply) -> None:
        if isinstance(command, Serve):
            self.error.setText("" if reply.ok else reply.text)

    def _refresh(self) -> None:
        from sim_backend.service.addresses import network_hosts

        if (served := self._recovery.service_url) == self._served:
            return
        self._served, hosts = served, network_hosts(QUrl(served).host()) if served else []
        self.host.clear()
        self.host.addItems(hosts)
        if served:
            self.to_network.setChecked(bool(hosts))
        self.to_network.setEnabled(not served)
        for field in (self.host, self.code):
            self._form.setRowVisible(field, bool(hosts))
        self._show_link()
        self._fit_height()
        self.switch.setText("&Stop" if served else "&Start")
        self.port.setEnabled(not served)
        self._copy.setEnabled(bool(served))
        self._browse.setEnabled(bool(served))

    def _show_link(self) -> None:
        link = QUrl(self._recovery.service_url)
        if host := self.host.currentText():
            link.setHost(host)
            self.code.set_text(link.toString())
        self.address.setText(link.toString())
        self.address.setCursorPosition(0)


class ConnectDialog(_Dialog):
    """Asks for the address of a running service, and connects the window to it."""

    def __init__(self, parent: QWidget, remote: ServiceLink, own_url: str) -> None:
        from sim_backend.service.addresses import running_services

        about = "Choose a service of yours on this computer, or paste the link that another one printed."
        super().__init__(parent, "Connect", about)
        self._remote = remote
        self.address = QComboBox()
        self.address.setEditable(True)
        self.address.addItems([found.place for found in running_services() if found.token not in own_url])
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
        self.rejected.connect(remote.cancel_attempt)
        self.address.setFocus()

    def _connect(self) -> None:
        self.go.setEnabled(False)
        self.error.clear()
        self._remote.connect_service(self.address.currentText(), self._on_answer)

    def _on_answer(self, reply: Reply) -> None:
        self.go.setEnabled(True)
        self.error.setText("" if reply.ok else reply.text)
        if reply.ok:
            self.accept()


def service_actions(
    window: QWidget, client: SimulationClient, recovery: CrashRecovery, remote: ServiceLink
) -> list[Action]:
    def ask_to_serve() -> None:
        ServeDialog(window, client, recovery).open()

    def ask_to_connect() -> None:
        ConnectDialog(window, remote, recovery.service_url).open()

    # fmt: off
    return [
        Action("serve", "&Web Service…", ask_to_serve, "Simulation", "service", "web",
               help="Let browsers, scripts and other windows reach this simulation",
               enabled=lambda: client.alive and not remote.place),
        Action("connect", "&Connect…", ask_to_connect, "Simulation", "service",
               "lan-connect", ("Ctrl+K",), "Work on the simulation of a running service"),
        Action("disconnect", "&Disconnect", remote.disconnect_service, "Simulation", "service", "lan-disconnect",
               help="Go back to this window's own simulation", enabled=lambda: bool(remote.place)),
    ]
    # fmt: on


def serve_from_the_start(client: SimulationClient, port: int, listen: str) -> None:
    client.send(Serve(port, listen), lambda reply: print(reply.text, flush=True))

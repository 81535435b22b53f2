import math
import socket
import subprocess
import sys

import numpy as np
import pytest
import zxingcpp
from PySide6.QtGui import QImage
from service_user import Service, serving

from app.actions.service import ConnectDialog, ServeDialog
from sim_backend.commands.files import Load
from sim_backend.commands.session import SetSpeed


def open_dialog(user, name, kind):
    user.window.menus.actions[name].trigger()
    dialog = user.window.findChild(kind)
    user.wait(dialog.isActiveWindow)
    return dialog


def test_connect_drive_lose_the_link_resume_and_return(user):
    window, client = user.window, user.client
    user.ask("load rhex")
    user.ask("step 12")
    with serving("dominoes") as service:
        dialog = open_dialog(user, "connect", ConnectDialog)
        assert dialog.address.currentText() == f"127.0.0.1:{service.port}"
        user.press("Return")
        user.wait(lambda: "domino9" in client.model.body and client.running and window.isActiveWindow())
        assert window.status.service.text() == f"Connected to 127.0.0.1:{service.port}"
        user.ask(SetSpeed(3))
        window.plots.plot(["Joint1.pos"])
        user.enter(user.row("lbr3/Joint1").entry, "50")
        user.wait(lambda: user.row("lbr3/Joint1").position.text() == "50.0°")
        assert service.get("Joint1.pos") == pytest.approx(math.radians(50), abs=0.002)
        assert window.plots.traces.by_name["lbr3/Joint1.pos"].run.values[-1] > 0.87

        window.view_panel.take_keyboard()
        user.hold("a")
        user.wait(lambda: service.get("Joint0.pos") > 0.05)
        user.let_go("a")
        client.send(Load("rhex"))
        user.wait(lambda: "over the network" in user.alert)
    user.wait(lambda: not client.alive)
    assert "has dropped" in user.alert
    assert "has dropped" in window.view_panel.banner

    with serving("lbr3", service.port):  # Its token is another, which the window finds by itself.
        assert window.view_panel.alert.restart.text() == "Reconnect"
        user.click(window.view_panel.alert.restart)
        user.wait(lambda: client.running and "domino9" not in client.model.body)
        user.wait(lambda: len(window.plots.traces.by_name["lbr3/Joint1.pos"].run) > 10)
        assert not user.alert
        window.menus.actions["disconnect"].trigger()
        user.wait(lambda: client.frame)
    assert (list(client.model.robot), client.frame.time, user.window.remote.place) == (["rhex"], 0.05, "")


def test_a_connection_that_fails_says_why_and_changes_nothing(user):
    user.ask("load lbr3")
    dialog = open_dialog(user, "connect", ConnectDialog)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        dialog.address.setEditText(f"http://127.0.0.1:{unheard.getsockname()[1]}/directory?token=x")
        user.press("Return")
        user.wait(lambda: "No service answers" in dialog.error.text())
    dialog.reject()
    assert user.ask("get time").ok


def test_the_menu_serves_the_windows_simulation_until_it_is_stopped(user):
    user.ask("load lbr3")
    dialog = open_dialog(user, "serve", ServeDialog)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        dialog.port.setValue(taken.getsockname()[1])
        user.click(dialog.switch)
        user.wait(lambda: "is in use" in dialog.error.text())
    dialog.port.setValue(0)
    dialog.switch.click()
    user.wait(dialog.address.text)
    assert not user.alert
    assert not dialog.code.isVisible()
    service = Service(dialog.address.text())
    service.call("PUT", "joints/Joint1", {"pos": "50deg"})
    user.wait(lambda: user.row("lbr3/Joint1").position.text() == "50.0°")
    dialog.switch.click()
    user.wait(lambda: not user.window.recovery.service_url)
    with pytest.raises(ConnectionRefusedError):
        service.get("time")
    dialog.reject()


def test_a_service_that_is_opened_to_the_network_shows_its_link_as_a_qr_code(user):
    dialog = open_dialog(user, "serve", ServeDialog)
    dialog.port.setValue(0)
    dialog.to_network.click()
    user.click(dialog.switch)
    user.wait(dialog.code.isVisible)
    for index in (dialog.host.count() - 1, 0):
        dialog.host.setCurrentIndex(index)
        picture = dialog.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
        (code,) = zxingcpp.read_barcodes(np.array(picture.constBits()).reshape(picture.height(), -1))
        assert code.text == dialog.address.text()
        assert code.text.startswith(f"http://{dialog.host.currentText()}:")
    assert Service(code.text.replace(dialog.host.currentText(), "127.0.0.1", 1)).get("time") == 0
    user.click(dialog.switch)
    user.wait(lambda: not dialog.code.isVisible())
    dialog.reject()


def test_the_serve_option_prints_the_link_and_closing_the_window_takes_the_token_away(display, home):
    command = [sys.executable, "-P", "-m", "app", "lbr3", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as window:
        try:
            service = Service(window.stdout.readline().strip())
            assert [robot["name"] for robot in service.call("GET", "robots")["robots"]] == ["lbr3"]
            find = ["search", "--sync", "--onlyvisible", "--name", "^lbr3 "]
            subprocess.run(["xdotool", *find, "windowactivate", "--sync"], check=True)
            subprocess.run(["xdotool", "key", "ctrl+q"], check=True)
            assert window.wait(60) == 0
        finally:
            window.kill()
    assert not list((home / "services").iterdir())

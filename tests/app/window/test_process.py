"""The window and its worker as processes: deaths, scripts and exit statuses."""

import subprocess
import sys

import psutil
import pytest
from PySide6.QtGui import QImage

from app.window.script import WindowScript
from sim_backend.commands.files import FreeBase, Load
from sim_backend.commands.session import SetSpeed


def kill_worker(user):
    psutil.Process(user.window.recovery.worker.pid).kill()
    user.wait(lambda: not user.client.alive)


def test_after_the_workers_death_restart_brings_back_what_was_loaded(user):
    for command in (Load("dominoes"), Load("rhex"), "unload lbr3", SetSpeed(0.5), "run"):
        user.ask(command)
    bodies = set(user.client.model.body)
    kill_worker(user)
    assert "Killed" in user.alert
    assert not user.window.menus.actions["run"].isEnabled()
    user.enter(user.window.console.entry, "step")
    user.wait(lambda: "Restart it first" in user.window.console.log.toPlainText())

    with user.qtbot.waitSignal(user.client.loaded, timeout=90_000):
        user.click(user.window.view_panel.alert.restart)
    user.wait(lambda: set(user.client.model.body) == bodies and user.client.frame)
    assert not user.alert
    user.click_action("run")
    user.wait_simulated(0.1)


def test_a_restart_keeps_each_base_as_it_was_freed_or_fixed(user):
    for command in (Load("rhex"), Load("lbr3"), FreeBase("rhex", False), FreeBase("lbr3", True)):
        user.ask(command)

    def free():
        return {robot.name: user.client.model.body[robot.root].dynamical for robot in user.client.model.robots}

    before = free()
    assert before == {"rhex": False, "lbr3": True}
    kill_worker(user)
    user.window.recovery.recover()
    assert not free()
    user.wait(lambda: free() == before)


def test_robots_come_back_from_a_death_during_the_restart_and_opening_another_is_a_way_out(user):
    user.ask(Load("rhex"))
    user.ask(Load("lbr3"))
    kill_worker(user)
    user.window.recovery.recover()
    kill_worker(user)
    user.window.recovery.recover()
    user.wait(lambda: list(user.client.model.robot) == ["rhex", "lbr3"] and user.client.frame)

    kill_worker(user)
    user.click_card(user.window.library.cards, "rhex")
    user.wait(lambda: user.client.running)
    assert list(user.client.model.robot) == ["rhex"]


def test_a_script_waits_for_each_line_and_stops_at_the_first_failure(user, write):
    file = write("walk.txt", "\ufeffload rhex\r\n\r\n# a comment\r\nrun 0.25\r\nget rhex/nothing.pos\r\nreset\r\n")
    script = WindowScript(file, user.window.console)
    script.start()
    user.wait(lambda: script.finished)
    assert user.alert.startswith("walk.txt:5: ")
    assert user.client.frame.time == pytest.approx(0.25)
    assert "reset" not in user.window.console.log.toPlainText()
    assert script.exit_status == 2

    script = WindowScript(write("check.txt", "expect time > 1"), user.window.console)
    script.start()
    user.wait(lambda: script.finished)
    assert script.exit_status == 1


def start_window(files, script):
    call = f"open_window({files!r}, Path({str(script)!r}))"
    code = f"import sys; from pathlib import Path; from app.window.startup import open_window; sys.exit({call})"
    return psutil.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True)


def test_a_scripted_window_saves_a_picture_and_quits_cleanly(display, write, tmp_path):
    picture = tmp_path / "my view.png"
    window = start_window(["lbr3"], write("script.txt", f'screenshot "{picture}"\nq\n'))
    _, errors = window.communicate()  # The worker shares the stream, so this also waits for its end.
    assert window.returncode == 0
    assert "Traceback" not in errors
    image = QImage(str(picture))
    assert len({image.pixel(image.width() // 2, y) for y in range(image.height())}) > 20


def test_killing_the_window_leaves_no_process(display, qtbot, write, tmp_path):
    picture = tmp_path / "ready.png"
    window = start_window(["rhex"], write("script.txt", f"run\nscreenshot {picture}\n"))
    try:
        qtbot.waitUntil(picture.exists, timeout=90_000)
        (worker,) = window.children()
    finally:
        window.kill()
    window.communicate(timeout=90)
    qtbot.waitUntil(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, timeout=90_000)


def test_the_worker_can_start_before_qt_is_imported():
    code = (
        "import sys, app.window.startup; sys.exit(any(name.startswith(('PySide6', 'vispy')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

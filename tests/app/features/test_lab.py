"""The lab tutorial, and the student's loop, in the real window."""

import csv
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from sim_backend import consent
from sim_backend.editing.scene import files


def choose(user, name):
    user.click(user.window.building.scene.buttons[user.window.menus.actions[name]])


def answer(user, text=""):
    user.wait(lambda: (dialog := QApplication.activeModalWidget()) and dialog.isActiveWindow())
    if text:
        user.type(text)
    user.press("Return")
    user.wait(lambda: not QApplication.activeModalWidget() and user.window.isActiveWindow())


def draw(user, action, corners):
    view, tool = user.window.view_panel.view, user.window.building.lab.tool
    choose(user, action)
    answer(user)
    for x, z in corners:
        before = len(tool.corners)
        user.click(view, view.project((x, 0, z)).toPoint())
        user.wait(lambda before=before: len(tool.corners) != before)
    user.press("Escape")


def click_line(user, text):
    log = user.window.console.log
    user.wait(lambda: text in log.toPlainText())
    log.setTextCursor(log.document().find(text))
    log.moveCursor(log.textCursor().MoveOperation.StartOfBlock)
    user.click(log.viewport(), log.cursorRect().center() + QPoint(20, 0))


def test_from_an_empty_scene_to_a_marked_class(user, tmp_path, write):
    window, documents = user.window, user.window.bench.documents
    user.press("ctrl+shift+n")
    user.wait(lambda: user.client.model.file and window.building.scene.in_sight)
    draw(user, "add_walls", [(-0.5, -0.5), (0.8, -0.5), (0.8, 0.4), (-0.5, 0.4), (-0.5, -0.5)])
    user.wait(lambda: len(user.client.model.bodies) == 4)
    draw(user, "add_line", [(0.5, -0.3), (0.5, 0.3)])
    user.wait(lambda: "line" in user.client.model.body)
    assert user.client.model.body["walls/wall2"].pose.trn[0] == 0.8
    window.building.additions.add_robot("scout", (0, 0, 0))
    user.wait(lambda: user.client.model.robots)
    choose(user, "new_controller")
    answer(user, str(tmp_path / "lab"))
    code = tmp_path / "scout_controller.py"
    user.wait(
        lambda: window.editor.current and window.editor.current.path == code and user.client.model.controllers[1:]
    )
    assert not files.is_untitled(Path(user.client.model.file))
    user.ask("step 2")
    click_line(user, "front.range 0.7")
    user.wait(lambda: "print(" in window.editor.page.textCursor().block().text())

    starter = write("class/ben.py", code.read_text()).read_text()
    write("rules.py", "def speed(brightness):\n    return 6.0 * (brightness > LIMIT)\n")
    solution = starter.replace("2.0)", 'rules.speed(robot.get("line_middle.brightness")))') + "import rules\n"
    code.write_text(solution)
    card = window.teleop.cards["scout_controller"]
    user.wait(lambda: card.allow_folder.isVisible() and "rules.py" in card.reason.text())
    card.allow_folder.click()
    answer(user)
    user.wait(lambda: user.client.frame and user.client.frame.controllers[1].enabled)
    assert consent.allowed_folders() == [tmp_path]
    user.ask("step 2")
    click_line(user, "rules.py:2: NameError")
    user.wait(lambda: window.editor.current.path.name == "rules.py")
    assert window.editor.page.textCursor().blockNumber() == 1
    rules = write("rules.py", "def speed(brightness):\n    return 6.0 * (brightness > 0.4)\n")
    user.wait(lambda: user.client.frame and user.client.frame.controllers[1].enabled)

    user.press("ctrl+s")
    user.wait(lambda: not documents.unsaved)
    write("class/ada/main.py", solution)
    write("class/ada/rules.py", rules.read_text())
    write("check.txt", "run 4\nexpect chassis.trn[0] > 40cm\nexpect chassis.trn[0] < 50cm\n")
    options = ["class", "--scene", "lab.xml", "--script", "check.txt", "--trust"]
    table = subprocess.check_output([sys.executable, "-m", "app", "mark", *options], cwd=tmp_path, text=True)
    assert [row[:3] for row in csv.reader(table.splitlines())][1:] == [["ada", "passed", "2"], ["ben", "failed", "1"]]


def test_an_edit_of_a_bundled_scenes_controller_takes_effect(user, home):
    user.ask("load maze")
    user.wait(lambda: user.window.teleop.cards["wall_follower"].edit.toolTip())
    user.window.teleop.cards["wall_follower"].edit.click()
    user.wait(lambda: user.window.editor.page and user.window.editor.page.hasFocus())
    user.press("ctrl+End")
    user.type("print('mine')")
    user.press("ctrl+s")
    user.wait(lambda: user.client.model.file == str(home / "scenes" / "maze.xml"))
    user.wait(lambda: not user.window.bench.documents.unsaved)
    user.ask("run")
    user.wait(lambda: ": mine" in user.window.console.log.toPlainText())

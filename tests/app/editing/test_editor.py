"""Writing a robot in the real window, with real keys and clicks."""

import json
import subprocess
import sys

import pytest
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QApplication, QToolTip

from sim_backend.commands.files import Load
from sim_backend.folders import BUNDLED_ROBOTS, BUNDLED_SCENES

# A crank of 0.1 m and a rod of 0.25 m drive a slider. With the crank upright, the three make a right triangle.
REACH = (0.25**2 - 0.1**2) ** 0.5
SLIDER_CRANK = """<namespace>
<attr inertia="0.01"/>
<body name="base" dynamical="false">
<connector name="a"/>
<connector name="rail" rot="90deg@y"/>
</body>
<body name="crank"><connector name="a"/><connector name="b" trn="0.1 0 0"/></body>
<body name="rod"><connector name="a"/><connector name="b" trn="0.25 0 0"/></body>
<body name="ram"><connector name="a"/><connector name="rail" rot="90deg@y"/></body>
<hinge name="drive" sock="base/a" plug="crank/a"/>
<hinge name="pin" sock="crank/b" plug="rod/a"/>
<slider name="slide" sock="base/rail" plug="ram/rail" pos="0.3"/>
<hinge name="wrist" sock="rod/b" plug="ram/nowhere"/>
</namespace>"""
BLOCK = '<namespace>\n  <body name="a" mass="2"/>\n  <body name="b" mass="3" trn="1 0 0"/>\n</namespace>\n'


def edit(user, source):
    user.ask(Load(str(source), alone=True))
    user.press("F4")
    editor = user.window.editor
    user.wait(lambda: editor.page and editor.page.hasFocus() and user.window.open_documents.editor_layout.widened)
    return editor


def select(user, text):
    page = user.window.editor.page
    start = page.source.text.index(text)
    page.select(start, start + len(text))


def underlined(page):
    wavy = QTextCharFormat.UnderlineStyle.WaveUnderline
    return [it.cursor.selectedText() for it in page.extraSelections() if it.format.underlineStyle() == wavy]


def click_button(user, name):
    user.click(user.window.editor.buttons.widgetForAction(user.window.menus.actions[name]))


def answer(user, text):
    user.wait(QApplication.activeModalWidget)
    box = QApplication.activeModalWidget()
    next(button for button in box.buttons() if button.text().replace("&", "") == text).click()


def test_type_a_robot_with_an_error_mend_it_assemble_step_save_and_reopen(user, home):
    window, editor, client = user.window, user.window.editor, user.client
    user.press("ctrl+n")
    user.wait(lambda: QApplication.activeModalWidget() and QApplication.activeModalWidget().isActiveWindow())
    user.type("press")
    user.press("Return")
    user.wait(lambda: "press/arm" in client.model.body and editor.page and editor.page.hasFocus())
    user.wait(lambda: editor.width() > 0.4 * user.window.width())
    assert window.view_panel.view.width() > 450
    user.click(editor.tabs, editor.tabs.tabRect(1).center())
    user.wait(lambda: editor.current.path.name == "press_conf.xml" and editor.page.hasFocus())
    user.press("ctrl+a")
    user.type('<conf><assembly><stage><lock path="drive" angle="90deg"/></stage></assembly></conf>')
    user.wait(lambda: editor.current.text.endswith("</assembly></conf>"))
    user.click(editor.tabs, editor.tabs.tabRect(0).center())
    user.wait(lambda: editor.current.path.name == "press.xml" and editor.page.hasFocus())

    user.press("ctrl+a")
    for line in SLIDER_CRANK.splitlines():
        user.type(line)
        user.press("Return")
    user.wait(lambda: underlined(editor.page) == ["ram/nowhere"])
    assert [line.strip() for line in editor.current.text.splitlines()] == SLIDER_CRANK.splitlines()
    assert editor.current.text.splitlines()[3:6:2] == ['    <connector name="a"/>', "  </body>"]
    assert "press/arm" in client.model.body
    assert not user.alert

    user.press("F8", *["Delete"] * len("ram/nowhere"))
    user.type("ram/a")
    user.wait(lambda: "press/wrist" in client.model.joint and not underlined(editor.page))

    banners = []
    client.frame_arrived.connect(lambda: banners.append(window.view_panel.banner))
    click_button(user, "assemble")
    user.wait(lambda: "saved state" in window.open_documents.robots.notice.text and client.frame)
    assert any("stage 1 of 1" in banner for banner in banners)
    assert user.axis("press/slide").pos == pytest.approx(REACH, abs=1e-3)
    click_button(user, "step")
    user.wait(lambda: client.frame.time > 0)
    click_button(user, "save_file")
    user.wait(lambda: not window.bench.documents.unsaved)
    file = home / "robots" / "press" / "press.xml"
    assert file.read_text() == editor.current.text

    user.ask(Load("lbr3", alone=True))
    user.ask(Load("press", alone=True))
    assert user.axis("press/slide").pos == pytest.approx(REACH, abs=1e-3)
    user.click(window.open_documents.robots.notice.buttons["Forget"])
    user.wait(lambda: not window.open_documents.robots.notice.text and not file.with_name("press_asm.dat").exists())


def test_typing_keeps_every_other_byte_and_marks_the_right_characters(user, tmp_path):
    text = '<namespace>\r\n<!-- 🤖🤖\u00a0\u2028 -->\n<body name="🤖" mass="2"/>\r\n</namespace>\r\n'
    file = tmp_path / "wide.xml"
    file.write_bytes(b"\xfe\xff" + text.encode("utf-16-be"))
    editor = edit(user, file)
    select(user, "2")
    user.type("-5")
    user.wait(lambda: underlined(editor.page) == ["-5"])
    user.press("End", "Return", "ctrl+s")
    expected = text.replace('"2"/>', '"-5"/>\r\n')
    user.wait(lambda: file.read_bytes() == b"\xfe\xff" + expected.encode("utf-16-be"))
    user.press("ctrl+z", "ctrl+z")
    user.wait(lambda: editor.current.text == text)


def test_a_file_that_fails_to_load_shows_every_break_and_loads_once_mended(user, write):
    file = write("broken.xml", BLOCK.replace('"2"', "2").replace('"3"', "3"))
    user.window.files.open([str(file)])
    user.wait(lambda: user.alert)
    problems, editor = user.window.problems, user.window.editor
    problems.wants_showing.emit()
    user.click(problems.table.viewport(), problems.table.visualItemRect(problems.table.topLevelItem(0)).center())
    user.wait(lambda: editor.page and editor.page.hasFocus())
    assert editor.page.textCursor().blockNumber() == 1
    assert [problem.line for problem in editor.page.problems] == [2, 3]
    for mass in "23":
        select(user, f"={mass}")
        user.type(f'="{mass}"')
        user.wait(lambda mass=mass: f'="{mass}"' in editor.current.text)
    user.wait(lambda: "broken/b" in user.client.model.body)
    assert not user.alert


def test_typing_over_a_line_is_one_step_of_undo(user, write):
    page = edit(user, write("block.xml", BLOCK)).page
    user.press("ctrl+Home", "shift+End")
    user.type("<zz")
    user.wait(lambda: page.source.text.startswith("<zz\n"))
    user.press("ctrl+z")
    user.wait(lambda: page.source.text == BLOCK)


def test_a_reload_that_changes_both_sides_of_the_cursor_selects_nothing(user, write):
    file = write("block.xml", BLOCK)
    page = edit(user, file).page
    page.select(len(BLOCK) // 2)
    file.write_text(f"<!-- a -->{BLOCK}<!-- b -->")
    user.wait(lambda: page.toPlainText().startswith("<!-- a -->"))
    assert not page.textCursor().hasSelection()


def test_completion_hover_and_replace(user, write):
    editor = edit(user, write("block.xml", BLOCK.replace('"2"/>', '"2"><connector name="top"/></body>')))
    page = editor.page
    user.press("ctrl+End", "Up", "Up", "End", "Return")
    for typed, first in (("<hin", "hinge"), (" soc", "sock"), ("", "a/top")):
        user.type(typed)
        user.wait(lambda first=first: page.choices[:1] == [first])
        user.press("Return")
    user.wait(lambda: '\n  <hinge sock="a/top"\n' in page.source.text)

    select(user, "mas")
    user.point_at(page.viewport(), page.cursorRect().center())
    user.wait(lambda: "SI unit: kg" in QToolTip.text())
    QToolTip.hideText()
    user.press("Home", "ctrl+h")
    user.wait(editor.find_bar.wanted.hasFocus)
    user.type("MASS\tweight")
    user.wait(lambda: editor.find_bar.replacement.text() == "weight")
    user.click(editor.find_bar.replace_all_button)
    user.wait(lambda: page.source.text.count("weight=") == 2)
    user.press("Escape")
    user.wait(page.hasFocus)
    user.press("ctrl+z")
    user.wait(lambda: page.toPlainText().count("mass=") == 2)


def test_the_view_and_the_cursor_share_the_selection(user):
    editor, view = edit(user, "rhex"), user.window.view_panel.view
    user.wait(lambda: editor.width() > 0.4 * user.window.width())
    user.click(view, view.project(tuple(user.pose("rhex/body")[:3])).toPoint())
    user.wait(lambda: '<body name="body"' in editor.page.textCursor().block().text())
    editor.page.setFocus()
    select(user, '<hinge name="hinge_leg1"')
    user.press("Left", "Right")
    user.wait(lambda: user.window.bench.selection.paths == ("rhex/hinge_leg1",))
    user.press("F4")
    user.wait(
        lambda: user.window.joints.isVisible() and user.window.view_panel.view.x() + user.window.view_panel.x() < 400
    )


def test_editing_a_robot_of_a_bundled_scene_goes_to_copies_and_restore_bundled_goes_back(user, home):
    originals = {
        file: file.read_bytes() for file in (BUNDLED_ROBOTS / "lbr3/lbr3.xml", BUNDLED_SCENES / "dominoes.xml")
    }
    editor, client = edit(user, "dominoes"), user.client
    editor.open_file(client.model.robot["lbr3"].file)
    user.press("ctrl+End", "Up", "Home")
    user.type('<body name="extra"/>')
    user.wait(lambda: "lbr3/extra" in client.model.body)
    assert client.model.robot["lbr3"].file == str(home / "robots/lbr3/lbr3.xml")
    assert client.model.file == str(home / "scenes/dominoes.xml")

    user.window.menus.actions["restore_bundled"].trigger()
    answer(user, "Restore")
    user.wait(lambda: "lbr3/extra" not in client.model.body)
    assert client.model.robot["lbr3"].file == str(BUNDLED_ROBOTS / "lbr3/lbr3.xml")
    assert "extra" in next(home.glob("replaced/*/lbr3/lbr3.xml")).read_text()
    assert all(file.read_bytes() == data for file, data in originals.items())


def test_a_file_changed_elsewhere_is_reloaded_unless_it_has_unsaved_edits(user, write):
    editor, notice = edit(user, write("block.xml", BLOCK)), user.window.open_documents.disk.notice

    def masses():
        return [body.mass for body in user.client.model.bodies]

    write("block.xml", BLOCK.replace("2", "4"))
    user.wait(lambda: masses() == [4, 3])
    select(user, "3")
    user.type("5")
    user.wait(lambda: masses() == [4, 5])
    write("block.xml", BLOCK.replace("2", "6"))
    user.wait(lambda: "unsaved edits" in notice.text)
    assert masses() == [4, 5]
    user.click(notice.buttons["Reload"])
    user.wait(lambda: masses() == [6, 3])
    user.press("ctrl+z")
    user.wait(lambda: masses() == [4, 5])
    assert editor.current.modified


def test_closing_asks_and_stays_open_if_saving_fails(user, write, home):
    file = write("block.xml", BLOCK)
    editor = edit(user, file)
    select(user, "2")
    user.type("7")
    user.wait(user.window.open_documents.drafts.file.exists)
    file.chmod(0o444)
    for choice in ("Cancel", "Save"):
        user.window.close()
        answer(user, choice)
        assert user.window.isVisible()
    assert "read-only" in user.alert
    assert (file.read_text(), editor.current.modified) == (BLOCK, True)
    file.chmod(0o644)
    user.window.close()
    answer(user, "Save")
    assert not user.window.isVisible()
    assert file.read_text() == BLOCK.replace("2", "7")
    assert not list(home.glob("recovery/*"))


def test_edits_come_back_after_a_kill(request, write, home, display):
    file = write("block.xml", BLOCK)
    with subprocess.Popen([sys.executable, "-c", TYPE_AND_WAIT, str(file)], cwd=BUNDLED_ROBOTS.parent) as killed:
        try:
            request.getfixturevalue("qtbot").waitUntil(lambda: any(home.glob("recovery/*.json")), timeout=90_000)
        finally:
            killed.kill()
    (left,) = home.glob("recovery/*.json")
    assert json.loads(left.read_text())["format"] == 1
    user = request.getfixturevalue("user")
    notice = user.window.open_documents.drafts.notice
    user.wait(lambda: "block.xml" in notice.text)
    user.click(notice.buttons["Restore"])
    user.wait(lambda: [body.mass for body in user.client.model.bodies] == [9, 3])
    assert file.read_text() == BLOCK
    assert not left.exists()


TYPE_AND_WAIT = """
import sys
from widgets.viewport import prepare_graphics
prepare_graphics()
from PySide6.QtWidgets import QApplication
from app.window.main_window import MainWindow
from widgets.core.early_worker import EarlyWorker
application = QApplication([])
window = MainWindow(EarlyWorker())
def type_nine(_loaded):
    window.editor.bring_up()
    page = window.editor.page
    at = page.source.text.index("2")
    page.select(at, at + 1)
    page.insertPlainText("9")
window.files.open(sys.argv[1:], then=type_nine)
application.exec()
"""


def test_a_panel_that_typing_brings_up_waits_until_the_editor_is_put_away(user, write):
    edit(user, write("lab.xml", '<scene format="1">\n<body name="a" mass="1"/></scene>'))
    variables = user.window.studies.variables
    user.press("ctrl+Home", "End")
    user.type('<var name="m" value="1"/>')
    user.wait(lambda: variables.needed and user.window.bench.sync.settled)
    assert variables.parentWidget().isHidden()
    user.press("F4")
    user.wait(lambda: not variables.parentWidget().isHidden())

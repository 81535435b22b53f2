"""Opening files, bad ones among them."""

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication
from window_user import PATIENCE_MS

from app.settings import read_settings
from sim_backend.commands.files import Load
from widgets.common.library_cards import add_button

BRICK = '<namespace>\n<body name="brick" trn="0 1 0"/>\n</namespace>'
BAD_FILES = {
    "broken XML": ("<namespace>\n<body>\n</namespace>", 2, ""),
    "a wrong unit": ('<namespace>\n<body name="b" mass="2mm"/>\n</namespace>', 2, "mass"),
    "a negative mass": ('<namespace>\n\n<body name="b" mass="-1"/>\n</namespace>', 3, "mass"),
    "a path to nothing": (
        '<namespace><body name="b"><connector name="c"/></body>\n<hinge sock="a/c" plug="b/c"/>\n</namespace>',
        2,
        "a/c",
    ),
    "an import cycle": ('<namespace>\n<import filename="bad.xml"/>\n</namespace>', 2, "import"),
    "a missing mesh": (
        '<namespace>\n<mesh name="m" filename="gone.stl"/>\n'
        '<body name="b"><connector name="c"/><attach connector="c" shape="m"/></body>\n</namespace>',
        2,
        "gone.stl",
    ),
}


def drop(window, *files, modifiers=Qt.KeyboardModifier.NoModifier):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(file)) for file in files])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(600, 300), actions, data, Qt.MouseButton.LeftButton, modifiers)
        QApplication.sendEvent(window, event)
        assert event.isAccepted()
        assert event.dropAction() == Qt.DropAction.CopyAction


def test_a_bad_file_gives_one_message_with_file_line_and_cause_and_the_scene_runs_on(user, write):
    user.ask(Load("rhex", run=True))
    model, problems = user.client.model, user.window.problems
    documents = user.window.bench.documents
    problems.wants_showing.emit()

    def rewritten(text):
        """A refused file is open in the editor. If it stayed so, its reload would race with the next drop."""
        for document in [it for it in documents if it.path.name == "bad.xml"]:
            documents.close(document)
        return write("bad.xml", text)

    for kind, (text, line, cause) in BAD_FILES.items():
        user.window.view_panel.alert.hide()
        drop(user.window, rewritten(text))
        user.wait(lambda: user.alert)
        assert user.alert.startswith(f"bad.xml:{line}: "), kind
        assert cause in user.alert, kind
        assert problems.table.topLevelItem(0).text(0) == f"bad.xml:{line}", kind
        assert [each.line for each in problems.problems if each.severity == "error"] == [line], kind
    drop(user.window, rewritten("").with_name("<b>absent.xml"))
    user.wait(lambda: "<b>absent.xml" in user.alert)
    assert user.window.view_panel.alert.label.textFormat() == Qt.TextFormat.PlainText
    assert user.client.model is model
    user.wait_simulated(0.1)

    drop(user.window, rewritten(BRICK))
    user.wait(lambda: "bad" in user.client.model.robot)
    assert not user.alert
    assert not [problem for problem in problems.problems if problem.severity == "error"]


def test_dropped_files_open_stopped_and_come_back_from_the_recent_files(user, write):
    user.ask(Load("rhex", run=True))
    first, second = write("a&b.xml", BRICK), write("second.xml", BRICK)
    drop(user.window, first, second)
    user.wait(lambda: list(user.client.model.robot) == ["a&b", "second"] and not user.client.running)
    assert read_settings().recent_files == [str(second), str(first)]

    menu = user.window.menus.actions["recent"].menu()
    menu.aboutToShow.emit()
    (item,) = (action for action in menu.actions() if action.text().startswith("a&&b.xml"))
    item.trigger()
    user.wait(lambda: list(user.client.model.robot) == ["a&b"])
    drop(user.window, second, modifiers=Qt.KeyboardModifier.ControlModifier)
    user.wait(lambda: list(user.client.model.robot) == ["a&b", "second"])


def test_the_dialog_opens_a_file_and_the_library_adds_a_robot_to_it(user, write):
    file = write("brick.xml", BRICK)

    def answer():
        if QApplication.activeModalWidget() and QApplication.activeModalWidget().isActiveWindow():
            typist.stop()
            dialog = QApplication.activeModalWidget()
            QTimer.singleShot(PATIENCE_MS, dialog, dialog.reject)  # Its own event loop would outlast a time-out.
            user.type(str(file))
            user.press("Return")

    typist = QTimer(interval=20, timeout=answer)
    typist.start()
    user.press("ctrl+o")
    user.wait(lambda: "brick" in user.client.model.robot and user.window.isActiveWindow())
    assert user.window.windowTitle().startswith("brick")

    cards = user.window.library.cards
    item = cards.item([entry.name for entry in cards.entries].index("lbr3"))
    cards.scrollToItem(item)
    user.click(cards.viewport(), add_button(cards.card_rect(cards.row(item))).center())
    user.wait(lambda: list(user.client.model.robot) == ["brick", "lbr3"])
    assert not user.client.running
    view = user.window.view_panel.view
    arm = [body for body in user.client.model.bodies if body.shapes]
    user.wait(lambda: all(view.rect().contains(view.project(body.pose.trn).toPoint()) for body in arm))


@pytest.mark.parametrize("name", ["rhex/rhex.xml", "public/dimp/pa10/pa10.xml"])
def test_other_peoples_robots_open(outside_cases, user, name):
    drop(user.window, outside_cases / name)
    user.wait(lambda: user.client.model.robots and user.client.frame)
    assert not user.alert
    assert len(user.client.model.axis) == 6

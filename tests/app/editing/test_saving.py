"""The window writes only what belongs to what is open, and a write that fails leaves the old file."""

import json
import signal
import subprocess
from contextlib import contextmanager

import imageio_ffmpeg
import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from app.actions.video import _encoder
from app.settings import SettingsStore, settings_file
from sim_backend.commands.files import Load
from sim_backend.editing.document import Edit
from sim_backend.formats.data.tables import read_table, write_table
from sim_backend.model.source import LinkworkError
from widgets.common.save_dialogs import save_picture

SCENE = '<scene format="1"><ground/><body name="a" mass="1"/></scene>'


@contextmanager
def disk_that_takes(size):
    resource = pytest.importorskip("resource")
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def edit(user, file):
    documents = user.window.bench.documents
    end = documents.open(file).text.rindex("</")
    documents.apply("Edit", [Edit(documents.open(file).file, end, end, "<!-- edited -->")])
    user.wait(lambda: user.window.bench.sync.settled)


def modal(user, kind):
    user.wait(lambda: isinstance(QApplication.activeModalWidget(), kind))
    return QApplication.activeModalWidget()


def answer(user, text):
    box = modal(user, QMessageBox)
    asked = box.text()
    next(button for button in box.buttons() if button.text().replace("&", "") == text).click()
    return asked


@pytest.fixture
def edited(user, write):
    file = write("a.xml", SCENE)
    user.ask(Load(str(file), alone=True))
    assert not user.window.isWindowModified()
    edit(user, file)
    return file


def test_new_asks_about_unsaved_edits_and_the_next_save_leaves_the_old_scene(user, edited, tmp_path):
    window = user.window
    assert window.windowHandle().title() == "a* – Linkwork"
    window.menus.actions["new_scene"].trigger()
    assert answer(user, "Cancel") == "Save the edits to a.xml?"
    assert window.isWindowModified()
    window.menus.actions["new_scene"].trigger()
    answer(user, "Discard")
    user.wait(lambda: window.windowTitle() == "untitled – Linkwork")
    edit(user, user.client.model.file)
    window.menus.actions["save_file"].trigger()
    dialog = modal(user, QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "b.xml"))
    dialog.accept()
    user.wait(lambda: window.windowTitle() == "b – Linkwork")
    assert "edited" in (tmp_path / "b.xml").read_text()
    assert edited.read_text() == SCENE


def test_a_card_of_the_library_asks_and_saves_before_it_opens(user, edited):
    user.click_card(user.window.library.cards, "dominoes")
    answer(user, "Save")
    user.wait(lambda: user.client.model.file.endswith("dominoes.xml"))
    assert "edited" in edited.read_text()


def test_save_leaves_the_edits_of_a_scene_that_the_console_replaced(user, edited, write):
    other = write("b.xml", SCENE)
    user.ask(f'load "{other}"')
    assert not user.window.isWindowModified()
    edit(user, other)
    user.window.menus.actions["save_file"].trigger()
    assert ("edited" in other.read_text(), edited.read_text()) == (True, SCENE)
    assert [it.path for it in user.window.bench.documents.unsaved] == [edited]


def test_save_asks_before_it_follows_a_link_out_of_the_scenes_folder(user, write, tmp_path):
    outside = write("mine.xml", '<namespace><body name="a" mass="1"/></namespace>')
    scene = write("theirs/lab.xml", '<scene format="1"><import filename="cell.xml"/></scene>')
    scene.with_name("cell.xml").symlink_to(outside)
    user.ask(Load(str(scene), alone=True))
    edit(user, outside)
    user.window.menus.actions["save_file"].trigger()
    assert "edited" not in outside.read_text()
    assert str(outside) in answer(user, "Save There")
    assert "edited" in outside.read_text()


def test_export_lists_the_files_from_outside_the_folder_first(user, write):
    outside = write("cell.xml", '<namespace><body name="a" mass="1"/></namespace>')
    user.ask(Load(str(write("work/lab.xml", '<scene format="1"><import filename="../cell.xml"/></scene>'))))
    user.window.building._export([".zip"])
    assert str(outside) in answer(user, "Include Them")
    modal(user, QFileDialog).reject()


def test_a_screenshot_never_replaces_a_texture(user, write, tmp_path):
    image = QImage(4, 4, QImage.Format.Format_RGB32)
    image.fill(QColor("red"))
    save_picture(image, texture := tmp_path / "wood.png")
    before, replies = texture.read_bytes(), []
    parts = '<vmat name="v" texture="wood.png"/><box name="s"/><body name="a"><connector name="c"/></body>'
    parts += '<attach connector="a/c" shape="s" vmat="v"/>'
    user.ask(Load(str(write("lab.xml", f'<scene format="1">{parts}</scene>'))))
    user.window.console.execute(f'screenshot "{texture}"', replies.append)
    assert 'would overwrite "wood.png"' in replies[0].text
    assert texture.read_bytes() == before


def test_a_full_disk_leaves_the_old_picture_and_the_old_settings_and_says_so(qapp, write):
    picture, problems = write("shot.png", "earlier"), []
    noise = np.random.default_rng(0).integers(0, 256, (32, 32, 4), np.uint8)
    settings = SettingsStore(problems.append)
    settings.save()
    before, settings.values.theme = settings_file().read_bytes(), "dark"
    with disk_that_takes(50):
        settings.save()
        with pytest.raises(LinkworkError, match="cannot be written"):
            save_picture(QImage(noise.data, 32, 32, QImage.Format.Format_RGBA8888), picture)
    assert (picture.read_text(), settings_file().read_bytes()) == ("earlier", before)
    assert "settings cannot be saved" in problems[0].message


def test_open_recent_does_not_keep_the_copy_of_a_bundled_scene_that_was_deleted(user, home):
    user.ask(Load("joints", alone=True))
    edit(user, user.client.model.file)
    user.wait(lambda: user.client.model.file == str(home / "scenes" / "joints.xml"))
    user.window.bench.documents.undo()
    user.window.close()
    assert not (home / "scenes" / "joints.xml").exists()
    assert json.loads(settings_file().read_text())["recent_files"] == []


def test_a_video_is_tagged_bt709_and_green_has_that_standards_luma(qapp, tmp_path):
    image = QImage(64, 64, QImage.Format.Format_RGBA8888)
    image.fill(QColor(0, 255, 0))
    with _encoder(tmp_path / "green.mp4", 64, 64, 10) as write:
        write(image)
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", tmp_path / "green.mp4", "-f", "rawvideo", "-"]
    decoded = subprocess.run(command, capture_output=True, check=True)
    assert b"yuv420p(tv, bt709" in decoded.stderr
    assert decoded.stdout[0] == pytest.approx(16 + 219 * 0.7152, abs=1.5)


def test_the_consoles_load_asks_before_a_scene_replaces_unsaved_edits(user, edited, write):
    other, replies = write("b.xml", SCENE), []
    user.window.console.execute(f'load "{other}"', replies.append)
    assert answer(user, "Cancel") == "Save the edits to a.xml?"
    assert (replies[0].ok, user.client.model.file) == (False, str(edited))
    user.window.console.execute("load crane", replies.append)  # A robot replaces nothing, so nothing is asked.
    user.wait(lambda: "crane" in user.client.model.robot)
    user.window.console.execute("LOAD dominoes", replies.append)
    answer(user, "Save")
    user.wait(lambda: user.client.model.file.endswith("dominoes.xml"))
    assert "edited" in edited.read_text()


def test_the_editors_load_asks_about_the_edits_that_it_would_leave_behind(user, edited, write):
    other = write("b.xml", SCENE)
    user.window.editor.open_file(other)
    edit(user, other)
    user.window.menus.actions["load"].trigger()
    assert answer(user, "Discard") == "Save the edits to a.xml?"
    user.wait(lambda: user.client.model.file == str(other))
    assert [it.path for it in user.window.bench.documents.unsaved] == [other]
    assert edited.read_text() == SCENE


@pytest.mark.parametrize("beside_the_scene", [False, True])
def test_an_export_never_replaces_a_table_that_the_console_played(user, write, beside_the_scene):
    table, replies = write("moves.csv", "time,a.trn[0]\n0,0\n0.02,0.1\n"), []
    before = table.read_text()
    user.ask(Load(str(write("lab.xml", SCENE))))
    user.window.console.execute(f'play "{table.name if beside_the_scene else table}"', replies.append)
    user.wait(lambda: replies)
    assert replies[0].ok, replies[0].text
    with pytest.raises(LinkworkError, match=r'would overwrite "moves\.csv"'):
        write_table(table, read_table(table))
    assert table.read_text() == before

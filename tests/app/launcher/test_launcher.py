import configparser
import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from PIL import Image

from app.launcher import entry
from app.launcher.offer import LauncherOffer
from app.settings import read_settings
from sim_backend.model.source import LinkworkError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they would change the real start menu")


@pytest.fixture(autouse=True)
def desktop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data" / "applications" / "linkwork.desktop"


def values_of(desktop):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(desktop, encoding="utf-8")
    return parser["Desktop Entry"]


def validate(desktop):
    report = subprocess.run(["desktop-file-validate", desktop], capture_output=True, text=True)
    assert (report.returncode, report.stdout) == (0, "")


def test_the_entry_starts_the_window_with_a_bare_environment_from_a_path_with_a_space(desktop, tmp_path, qtbot, write):
    (tmp_path / "my programs").symlink_to(sys.prefix)
    python = tmp_path / "my programs" / Path(sys.executable).relative_to(sys.prefix)
    subprocess.run([python, "-m", "app", "launcher", "install"], check=True)
    validate(desktop)
    values = values_of(desktop)
    command = [word for word in shlex.split(values["Exec"]) if word != "%F"]
    assert (command[0], values["Terminal"]) == (str(python), "false")
    assert Path(values["Icon"]).is_file()

    write("app.py", "raise SystemExit('a file of the user')")
    bare = {"HOME": str(tmp_path), "DISPLAY": os.environ["DISPLAY"]}
    window = psutil.Popen(command, env=bare, cwd=tmp_path, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", str(window.pid), "--name", "^Linkwork$"]
        qtbot.waitUntil(lambda: subprocess.run(search, capture_output=True).returncode == 0, timeout=90_000)
        assert any("sim_backend.worker" in child.cmdline() for child in window.children())
    finally:
        window.terminate()
        window.wait()
    subprocess.run([python, "-m", "app", "launcher", "remove"], check=True)
    assert not desktop.exists()


def test_characters_that_mean_something_in_an_exec_line_are_escaped(desktop, monkeypatch):
    monkeypatch.setattr(sys, "executable", '/opt/a "b" $c 5% d\\é/python')
    entry.install()
    validate(desktop)
    assert values_of(desktop)["Exec"].startswith(r'"/opt/a \\"b\\" \\$c 5%% d\\\\é/python" ')


def test_the_macos_bundle_has_an_icon_and_a_program_that_starts_linkwork():
    bundle = entry.install("darwin")
    facts = plistlib.loads((bundle / "Contents" / "Info.plist").read_bytes())
    with Image.open(bundle / "Contents" / "Resources" / facts["CFBundleIconFile"]) as icon:
        assert (icon.format, icon.convert("RGBA").getpixel((512, 512))[3]) == ("ICNS", 255)
    program = bundle / "Contents" / "MacOS" / facts["CFBundleExecutable"]
    assert "Open the window" in subprocess.run([program, "--help"], capture_output=True, text=True).stdout
    assert entry.remove("darwin") == bundle
    assert entry.remove("darwin") is None


def test_a_menu_that_cannot_be_written_gives_a_message(write):
    write("data", "a file where the folder should be")
    with pytest.raises(LinkworkError, match="cannot be made"):
        entry.install()


@pytest.mark.parametrize("answer", ["add", "decline"])
def test_the_first_start_offers_the_entry_once(user, desktop, answer):
    user.window.show_to_fit()
    offer = user.window.findChild(LauncherOffer)
    user.wait(lambda: offer.isVisible() and user.window.isMaximized() and user.window.width() > 1300)
    user.click(getattr(offer, answer))
    user.wait(offer.isHidden)
    assert desktop.exists() == (answer == "add")
    assert read_settings().launcher_answered
    assert not LauncherOffer.is_due(user.window.settings)

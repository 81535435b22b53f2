"""`linkwork doctor`, and the window's own start, on machines that lack something."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import PySide6
import pytest
import typer

from app import cli
from app.cli import commands
from app.window.diagnosis import debian_package

QT = Path(PySide6.__file__).parent / "Qt"
on_debian = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="this needs Debian's package tools")


def linkwork(*arguments, **variables):
    command = [sys.executable, "-P", "-m", "app", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def without(library, needed_by, folder):
    """Return the variables under which one of Qt's libraries asks for a version of `library` that nobody has."""
    original = (QT / "lib" / needed_by).read_bytes()
    assert library.encode() in original
    (folder / needed_by).write_bytes(original.replace(library.encode(), library[:-1].encode() + b"9"))
    return {"LD_LIBRARY_PATH": f"{folder}:{QT / 'lib'}"}


def test_a_sound_machine_has_nothing_to_mend(display):
    status, text = linkwork("doctor")
    assert status == 0, text
    assert re.search(r"Graphics +OpenGL \d", text)
    assert f"pyside6-essentials {PySide6.__version__}" in text.lower()


def test_every_fault_is_named_with_its_remedy(display, tmp_path, write):
    write("vispy-0.1.dist-info/METADATA", "Name: vispy\nVersion: 0.1\n")
    write("pybullet.py", "raise ImportError('numpy.core.multiarray failed to import')")
    home = write("a file", "") / "home"
    status, text = linkwork("doctor", PYTHONPATH=str(tmp_path), QT_XCB_GL_INTEGRATION="none", LINKWORK_HOME=str(home))
    assert status == 1
    assert re.search(r"FAULT Libraries .* -m pip install 'vispy>=", text)
    assert re.search(r"FAULT Libraries .* --force-reinstall pybullet\n.*multiarray", text)
    assert re.search(r"FAULT Graphics +OpenGL 2.1 .*\n.*driver", text)
    assert re.search(r"FAULT Your files .* LINKWORK_HOME", text)


@on_debian
@pytest.mark.parametrize(
    ("library", "needed_by", "package"),
    [("libxcb-icccm.so.4", "libQt6XcbQpa.so.6", "libxcb-icccm9"), ("libEGL.so.1", "libQt6Gui.so.6", "libegl9")],
)
def test_a_missing_library_is_named_with_its_package(display, tmp_path, library, needed_by, package):
    variables = without(library, needed_by, tmp_path)
    for arguments, expected in (([], 2), (["doctor"], 1)):
        status, text = linkwork(*arguments, **variables)
        assert (status, f"sudo apt-get install {package}\n" in text) == (expected, True), text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({}, "There is no display"),
        ({"DISPLAY": "nonsense"}, 'The display "nonsense" does not answer'),
        ({"QT_QPA_PLATFORM": "nonsense"}, "unset QT_QPA_PLATFORM"),
    ],
)
def test_without_a_display_the_window_gives_the_cause_and_does_not_abort(monkeypatch, tmp_path, variables, cause):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    status, text = linkwork(XDG_RUNTIME_DIR=str(tmp_path), **variables)  # Wayland's default socket would be there.
    assert (status, cause in text) == (2, True), text


def test_without_opengl_the_window_still_simulates(display, write):
    script = write("script.txt", "step 240\nexpect time > 0.9\nq")
    assert linkwork("dominoes", "--script", script, QT_XCB_GL_INTEGRATION="none")[0] == 0


@on_debian
def test_the_set_up_installs_all_that_qt_links_to_and_the_doctor_knows_each_package():
    setup = (Path(__file__).parents[3] / "scripts" / "lib" / "setup.sh").read_text()
    listed = set(re.search('WINDOW_PACKAGES="(.*?)"', setup, re.S)[1].split())

    def ask(*command):
        return subprocess.run(command, capture_output=True, text=True).stdout

    brought, new = set(), listed | {"apt"}
    while new:
        brought |= new
        needs = ask("dpkg-query", "-W", "-f=${Depends},${Pre-Depends},", *new, *(f"{name}t64" for name in new))
        new = {name.removesuffix("t64") for name in re.findall(r"(?:^|,) ?([\w.+-]+)", needs)} - brought
    linked = re.findall(r"(lib\S+) => (/\S+)", ask("ldd", QT / "plugins" / "platforms" / "libqxcb.so"))
    systems = {name for name, file in linked if not Path(file).resolve().is_relative_to(QT.resolve())}
    assert "libxcb-cursor.so.0" in systems
    for name in systems:
        owners = {it.removesuffix("t64") for it in re.findall(r"^([^:]+):", ask("dpkg-query", "-S", f"*/{name}"), re.M)}
        assert owners & brought, name
        assert not owners & listed or debian_package(name) in owners


def test_the_entry_knows_every_command():
    assert set(cli.COMMANDS) == set(typer.main.get_group(commands.cli).commands)

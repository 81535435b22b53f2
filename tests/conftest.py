import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
# Every test has a home of its own, but compiled kernels are shared by all tests, their workers and later runs.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).resolve().parents[1] / ".pytest_cache" / "numba"))


def pytest_sessionstart():
    """Compile the solver before any test has to wait for it."""
    from sim_backend.libraries import compile_all

    compile_all()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own robots and settings."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LINKWORK_HOME", str(folder))
    return folder


@pytest.fixture
def outside_cases():
    """Other people's sample files, which are not distributed with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "cases"
    if not folder.is_dir():
        pytest.skip("the third-party sample files are not on this machine")
    return folder


@pytest.fixture
def write(tmp_path):
    """Write a text file under the test's own folder, and return its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
        return path

    return write


@pytest.fixture(scope="session")
def display():
    """Give this test process a screen and a window manager of its own, so that no key reaches the user's desktop."""
    if sys.platform != "linux":
        pytest.skip("tests of the window need Xvfb")

    def start(*command):
        # The kernel ends these with the test process. Ending the server any sooner would take Qt down with it.
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        first_line = process.stdout.readline().strip()
        assert first_line, f"{command[0]} did not start; scripts/test installs it"
        return process, first_line

    server, number = start("Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset")
    os.environ.update(DISPLAY=f":{number}", QT_QPA_PLATFORM="xcb", QT_SCALE_FACTOR="1")
    os.environ.pop("WAYLAND_DISPLAY", None)
    settings = Path(__file__).with_name("openbox.xml")
    manager, _ = start("openbox", "--sm-disable", "--config-file", settings, "--startup", "echo ready")
    yield os.environ["DISPLAY"]
    manager.terminate()
    manager.wait()
    manager.stdout.close()
    server.stdout.close()


@pytest.fixture(scope="session")
def qapp_args(display):
    """Make every use of pytest-qt's application run on the private display."""
    from widgets.viewport import prepare_graphics

    prepare_graphics()
    return ["linkwork"]


@pytest.fixture
def user(qtbot):
    """Someone at the real window, with a real worker behind it. pytest-qt fails the test if a slot raises."""
    from window_user import at_the_window

    yield from at_the_window(qtbot)

from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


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

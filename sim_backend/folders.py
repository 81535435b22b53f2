"""The locations of the bundled data and of the user's files. `LINKWORK_HOME` relocates the user's files."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

# The folder is found by its path, not imported, because the user's working folder may hold another `robots`.
BUNDLED_ROBOTS = Path(__file__).resolve().parent.parent / "robots"
RESOURCES = BUNDLED_ROBOTS.parent / "resources"
BUNDLED_SCENES = RESOURCES / "scenes"


def home() -> Path:
    """Return the folder of the user's robots, settings and consent. It may not exist yet."""
    return Path(os.environ.get("LINKWORK_HOME") or platformdirs.user_data_path("linkwork", appauthor=False)).resolve()


def user_robots() -> Path:
    return home() / "robots"


def numba_cache() -> Path:
    from importlib import metadata

    return cache() / f"numba-{metadata.version('linkwork')}"


def cache() -> Path:
    """Return the folder of files that can be made again. It may not exist yet."""
    return home() / "cache" if os.environ.get("LINKWORK_HOME") else platformdirs.user_cache_path("linkwork", False)

"""Where the bundled data and the user's own files lie. `LINKWORK_HOME` relocates all of the latter."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs

# Found by position and never imported, since a user's working folder may well hold a `robots` of its own.
BUNDLED_ROBOTS = Path(__file__).resolve().parent.parent / "robots"
RESOURCES = BUNDLED_ROBOTS.parent / "resources"
BUNDLED_SCENES = RESOURCES / "scenes"


def home() -> Path:
    """Return the folder of the user's robots, settings and consent. It may not exist yet."""
    return Path(os.environ.get("LINKWORK_HOME") or platformdirs.user_data_path("linkwork", appauthor=False)).resolve()


def user_robots() -> Path:
    return home() / "robots"


def cache() -> Path:
    """Return the folder of files that can be made again. It may not exist yet."""
    return home() / "cache" if os.environ.get("LINKWORK_HOME") else platformdirs.user_cache_path("linkwork", False)

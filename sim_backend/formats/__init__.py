"""Files to model: robots, conf files, scenes, saved states and meshes."""

from sim_backend.formats.catalog import LibraryEntry, library, locate
from sim_backend.formats.data.state import state_file, write_saved_state
from sim_backend.formats.reading import ReadResult, read
from sim_backend.formats.scenebuilder.conf import conf_file
from sim_backend.formats.syntax.values import parse_quantity, parse_rotation

__all__ = [
    "LibraryEntry",
    "ReadResult",
    "conf_file",
    "library",
    "locate",
    "parse_quantity",
    "parse_rotation",
    "read",
    "state_file",
    "write_saved_state",
]

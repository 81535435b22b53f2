"""The subjects under which the library lists its entries. No Qt."""

from __future__ import annotations

from collections.abc import Iterable

from sim_backend.formats import LibraryEntry

OWN, OTHER = "Your own", "More examples"
_EXAMPLES = {
    "Arms and hands": "panda lbr3 iiwa lbr3_wave parallel_gripper pick_and_place dominoes",
    "Mobile robots": "rhex rhex_gait rover husky mobile_arm",
    "Sensors and labs": "scout maze line_track balancer",
    "Mechanisms": "fourbar jansen delta crane snake joints",
    "Cables and wires": (
        "dress_pack retracting_dress_pack tower_crane moored_buoy tendon_finger rope_table rope_over_bar "
        "hose_in_current bent_wire spiral_cord"
    ),
}
"""The subjects are listed here, since reading them from every file would slow the window's start."""
_SUBJECT = {name: subject for subject, names in _EXAMPLES.items() for name in names.split()}


def subject_of(entry: LibraryEntry) -> str:
    return _SUBJECT.get(entry.name, OTHER) if entry.bundled else OWN


def by_subject(entries: Iterable[LibraryEntry]) -> list[LibraryEntry]:
    """Return the user's own entries, and then the examples of each subject."""
    places = {name: place for place, name in enumerate(_SUBJECT)}
    return sorted(entries, key=lambda entry: places.get(entry.name, len(places)) if entry.bundled else -1)

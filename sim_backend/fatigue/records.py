"""The tables of the rainflow counter."""

from __future__ import annotations

from sim_backend.native.layout import INT, REAL, VEC2, VEC3, array, record

FEED, TOTAL = 0, 1
"""These are the commands: count the waiting samples, or sum up what has been counted."""
PLANES = 6
"""Bending is counted in this many planes through the cable's axis, so the worst is missed by at most 3.4% in range."""
DEPTH = 16
"""A channel remembers this many reversals that have not yet closed a cycle."""
CLASSES, CLASSES_PER_OCTAVE = 28, 3

CHANNEL = record(depth=INT, reversals=array(REAL, DEPTH), classes=array(VEC2, CLASSES))
"""One signal's open reversals, and for each class of range the number of its cycles and the sum of their ranges."""
PLACE = record(
    per_length=REAL,  # This turns a sample's angles into curvature and twist.
    gate=REAL,  # A smaller range is not counted.
    exponent=REAL,
    rated_range=VEC2,  # This and the rest have a value for bending and one for twisting.
    cycles=VEC2,
    largest=VEC2,
    equivalent=VEC2,  # This many cycles of the rated range do the same damage.
)
LAYOUT = {
    "waiting": INT,  # Its one row is the number of steps in `samples`.
    "samples": VEC3,  # For each step and place, these are the angles of bend about x and y, and of twist.
    "places": PLACE,
    "channels": CHANNEL,  # Each place has one for each plane, and then one for twist.
    "scratch": CHANNEL,
}

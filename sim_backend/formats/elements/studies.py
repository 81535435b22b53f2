"""A study, and what it varies, measures and requires."""

from __future__ import annotations

from sim_backend.formats.elements.common import amount, flag, part, plain
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A

STUDY_ELEMENTS = (
    part(
        "study",
        "Runs the file many times with other values of its variables. It counts in the file that is opened.",
        amount("seconds", "The simulated time of each run, after any program.", "", u.TIME),
        amount("from", "Signals are measured from this time on.", "0", u.TIME),
        A("programs", "text", "The programs that each run goes through, with commas between them."),
        A("minimize", "name", "The measure whose least value is sought."),
        A("maximize", "name", "The measure whose greatest value is sought."),
        A("runs", "integer", "The runs of a tolerance study, or the most of a search.", bound="positive"),
        A("seed", "integer", "Another seed gives other samples.", "0", bound="not negative"),
        flag("finer", "Repeat each cable check that passes with half the segment length and step.", False),
        children=("vary", "measure", "require", "preset"),
    ),
    plain(
        "vary",
        "A variable that the study changes.",
        A("name", "name", "The variable.", required=True),
        A("values", "text", "A list a,b,c, a grid LOW:HIGH:COUNT, a range LOW:HIGH, or VALUE+-TOL.", required=True),
    ),
    plain(
        "measure",
        "A number that is taken from each run.",
        A("name", "name", "Its column in the table.", required=True),
        A("value", "text", "Such as peak(drive.effort), cycle_time or cable_margin. Unstated, it is the name."),
    ),
    plain(
        "require",
        "A bound that a measure must keep for a run to pass.",
        A("measure", "name", "The measure.", required=True),
        A("above", "text", "It must be greater than this. A bare number is in SI."),
        A("below", "text", "It must be less than this."),
    ),
    plain(
        "preset",
        "Writes a signal at the start of each run.",
        A("signal", "text", "The signal.", required=True),
        A("value", "text", "Its value, as the console takes it.", required=True),
    ),
)

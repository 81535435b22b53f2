"""Scanning broken XML, completion, and edits to lines."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim_backend import folders
from sim_backend.editing import assist, lines
from sim_backend.editing.documents import Documents
from sim_backend.formats.syntax.scanning import TagScan
from sim_backend.model.scene import Model

BODIES = '<namespace><body name="a"><connector name="c"/></body><body name="b"><connector name="d"/>'


def choices(text, file="arm.xml"):
    found = assist.complete(TagScan(text.replace("|", "")), Path(file), text.index("|"), Model())
    return [choice.name for choice in found.choices] if found else []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BODIES + "<hin|", ["hinge"]),
        (BODIES + "<grou|", ["contact_group"]),
        ("<scene><grou|</scene>", ["ground", "contact_group"]),
        (BODIES + '<box size="1" siz|/>', []),
        (BODIES + '<attach connector="|"/>', ["d", "a/c"]),
        (BODIES + '</body><hinge sock="|\n<box name="e"/>', ["a/c", "b/d"]),
        (BODIES + '<attr unit_rotation="d|"/>', ["deg", "rad"]),
        (BODIES + "</|", ["body"]),
        (BODIES + "<!-- <hin|", []),
        ("<robot><lin|", []),
    ],
)
def test_completion_offers_what_may_stand_there(text, expected):
    assert choices(text) == expected


def test_a_conf_file_completes_its_own_elements_and_inputs():
    assert choices("<any><assem|", "arm_conf.xml") == ["assembly"]
    assert choices('<c><controllers><controller><input path="key.le|', "arm_conf.xml") == ["key.left"]


def test_every_break_is_found_and_none_is_blamed_on_a_neighbour():
    text = '<a>\n<b x=1/>\n<b x="1 y="2"/>\n<b x="1"\n<b x="&"/>\n<c><d></c>\n<b x="1" x="2"/>\n</a>'
    assert [problem.line for problem in TagScan(text).problems("a.xml")] == [2, 3, 4, 5, 6, 7]


def test_no_bundled_file_is_thought_broken():
    files = [*folders.BUNDLED_ROBOTS.rglob("*.xml"), *folders.RESOURCES.rglob("*.xml")]
    assert [it for file in files for it in TagScan(file.read_text(encoding="utf-8")).problems(file.name)] == []


@given(st.lists(st.sampled_from([*"<>/=\"' \n&", "<body", "</body>", " name=", "<!--", "<hinge sock=", "a"])))
def test_help_and_completion_cope_with_any_text(pieces):
    outline = TagScan(text := "".join(pieces))
    for offset in range(len(text) + 1):
        found = assist.complete(outline, Path("a.xml"), offset, Model())
        assert not found or found.start <= offset
        assert isinstance(assist.help_at(outline, Path("a.xml"), offset), str)


def test_commenting_and_indenting_lines_are_their_own_reverse(write):
    documents, text = Documents(), "<a>\r\n  <b/>\r\n\r\n  <c/>\r\n</a>"
    document = documents.open(write("a.xml", text))

    def run(edits, **options):
        documents.apply("", edits(document, 7, document.text.index("</a>"), **options))
        return document.text

    assert run(lines.toggle_comment, xml=True) == "<a>\r\n  <!-- <b/> -->\r\n\r\n  <!-- <c/> -->\r\n</a>"
    assert run(lines.toggle_comment, xml=True) == text
    assert run(lines.outdent) == text.replace("  ", "")
    assert run(lines.indent) == text

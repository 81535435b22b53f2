"""Edits, undo and saving."""

import errno
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sim_backend import formats
from sim_backend.editing import bundled, markup, recovery, robots
from sim_backend.editing.document import Edit
from sim_backend.editing.documents import Documents
from sim_backend.folders import BUNDLED_ROBOTS
from sim_backend.model.extent import bounds
from sim_backend.model.source import LinkworkError

RHEX = BUNDLED_ROBOTS / "rhex" / "rhex.xml"
TEXT = "<a>\r\n\t<b x='1'/> <!-- note -->\r\n\t<c\r\n\t   y='2' />\r\n</a>"


@pytest.fixture
def documents():
    return Documents()


def append(documents, document, text, merge=None):
    documents.apply("Append", [Edit(document.file, len(document.text), len(document.text), text)], merge)


def test_a_drag_is_one_step_and_can_be_cancelled(documents, write):
    document = documents.open(write("a.xml", ""))
    for run in ("abc", "de"):
        for letter in run:
            append(documents, document, letter, "drag")
        documents.seal()
    append(documents, document, "f", "drag")
    documents.cancel("drag")
    assert (document.text, documents.next_redo) == ("abcde", None)
    documents.undo()
    assert document.text == "abc"
    documents.redo()
    assert document.text == "abcde"


def test_a_step_that_fails_leaves_nothing(documents, write):
    document = documents.open(write("a.xml", "abc"))
    with pytest.raises(ValueError, match="outside"):
        documents.apply("Two", [Edit(document.file, -1, 0, "x"), Edit(document.file, 1, 2, "y")])
    assert (document.text, documents.next_undo) == ("abc", None)


def test_making_a_file_can_be_undone_even_after_saving(documents, tmp_path):
    conf = robots.open_conf(documents, tmp_path / "arm.xml")
    documents.save(conf)
    assert conf.path.exists()
    documents.undo()
    documents.save(conf)
    assert not conf.path.exists()


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf<a>\r\n\xc3\xa9\r<b/>\n</a>",
        b"\xff\xfe" + "<a>é\r\n</a>".encode("utf-16-le"),
        b"\xfe\xff" + "<a>é\r\n</a>".encode("utf-16-be"),
        b'<?xml version="1.0" encoding="latin-1"?>\n<a>\xe9</a>',
        b'<?xml version="1.0" encoding="cp932"?>\n<!-- \x87\x90 \x81\xe0 -->\n<a></a>',  # One character, spelt twice.
        b'<?xml version="1.0" encoding="nonesuch"?>\n<a></a>',
        b"<a>\xe9 is no UTF-8</a>",
    ],
)
def test_saving_keeps_every_untouched_byte(documents, tmp_path, data):
    (file := tmp_path / "a.xml").write_bytes(data)
    document = documents.open(file)
    append(documents, document, " ")
    documents.save(document)
    assert file.read_bytes() == data + {b"\xff\xfe": b" \0", b"\xfe\xff": b"\0 "}.get(data[:2], b" ")


def test_a_character_that_the_encoding_lacks_is_named_with_its_line(documents, write):
    document = documents.open(write("a.xml", '<?xml version="1.0" encoding="latin-1"?>\n<a/>'))
    append(documents, document, "\n→")
    with pytest.raises(LinkworkError, match=r"a\.xml:3: '→' cannot be saved"):
        documents.save(document)


def test_a_full_disk_leaves_the_old_file_whole_and_the_edits_unsaved(documents, write, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    document = documents.open(file := write("a.xml", "<a/>"))
    append(documents, document, "\n")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LinkworkError, match="No space"):
        documents.save(document)
    assert (file.read_text(), list(file.parent.iterdir()), document.modified) == ("<a/>", [file], True)


def test_markup_edits_follow_the_style_of_the_file(documents, write):
    document = documents.open(write("a.xml", TEXT))
    b, c = document.root.children
    edits = [
        markup.set_attribute(document, b, "q", "it's"),
        markup.remove_attribute(document, b, "absent"),
        markup.insert_after(document, b, "<n/>"),
        markup.set_attribute(document, c, "z", "3"),
        markup.insert_child(document, c, markup.tag("d", {}, ["<e/>"])),
    ]
    documents.apply("All", edits)
    assert document.text.split("\r\n") == [
        *("<a>", "\t<b x='1' q='it&apos;s'/> <!-- note -->", "\t<n/>", "\t<c", "\t   y='2'", "\t   z='3'>"),
        *("\t\t<d>", "\t\t\t<e/>", "\t\t</d>", "\t</c>", "</a>"),
    ]
    assert documents.element(c.span).get("z") == "3"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 99), st.text("a <&\"'\n\t🤖", max_size=4)), max_size=12))
def test_any_markup_edits_leave_xml_and_undo_to_the_original(write, actions):
    documents = Documents()
    document = documents.open(write("a.xml", TEXT))
    for kind, index, value in actions:
        elements = list(document.root.walk())
        element = elements[index := index % len(elements)]
        edit = [
            markup.set_attribute(document, element, "x", value),
            markup.remove_attribute(document, element, "x"),
            markup.insert_child(document, element, markup.tag("n", {"x": value})),
            markup.insert_after(document, element, "<m/>"),
            markup.remove_element(document, element),
        ][kind if element.parent else kind % 3]
        documents.apply("Edit", [edit])
        after = list(document.root.walk())
        assert kind or after[index].attributes["x"].value == value
        assert document.text.count("\n") == document.text.count("\r\n")
    while documents.undo():
        pass
    assert document.text == TEXT


def test_editing_a_bundled_robot_makes_a_copy_that_goes_again_if_nothing_is_saved(documents, home):
    document = documents.open(RHEX)
    append(documents, document, "\n")
    assert document.path == home / "robots/rhex/rhex.xml" == formats.locate("rhex")
    assert documents.open(RHEX) is document
    documents.drop_unused_copies()
    assert formats.locate("rhex") == RHEX


def test_the_users_changed_copy_is_never_overwritten_through_the_bundled_robot(documents):
    (copy := bundled.user_copy(RHEX)).write_text("mine")
    with pytest.raises(LinkworkError, match="Open yours"):
        append(documents, documents.open(RHEX), "\n")
    assert (copy.read_text(), documents.unsaved) == ("mine", [])


def test_recovery_says_which_files_have_changed_since(documents, write, tmp_path):
    for name in ("a.xml", "b.xml"):
        append(documents, documents.open(write(name, "<a/>")), "\r\n\udce9")
    recovery.write(tmp_path / "kept.json", documents, [])
    write("b.xml", "<b/>")
    later = Documents()
    changed = recovery.restore(recovery.read(tmp_path / "kept.json"), later)
    assert [it.path.name for it in changed] == ["b.xml"]
    assert [it.text for it in later] == ["<a/>\r\n\udce9"] * 2


@pytest.mark.parametrize(("axis", "height"), [("+X", 0.25), ("−Y", 0.3), ("+Z", 0.085), ("−Z", 0.085)])
def test_up_axis_stands_a_new_robot_on_the_ground(documents, axis, height):
    """The template reaches from -30 to 220 mm along x, 0 to 300 along y, and -30 to 55 along z."""
    file = robots.new_robot("mine")
    formats.conf_file(file).unlink()
    robots.set_up_axis(documents, file, robots.UP_AXES[axis])
    reading = formats.read(file, up="z", texts=documents.texts())
    low, high = bounds(((body, body.pose) for body in reading.model.bodies), {})
    assert (low[2], high[2], reading.problems) == (pytest.approx(0, abs=1e-6), pytest.approx(height), ())
    documents.undo()
    assert not documents.unsaved


@pytest.mark.parametrize("name", ["", "../up", "a b", "RHEX", "arm_conf"])
def test_a_new_robot_needs_a_plain_free_name(name):
    with pytest.raises(LinkworkError):
        robots.new_robot(name)

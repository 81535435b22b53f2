import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim_backend.formats import limits
from sim_backend.formats.syntax.xmltree import decode, parse
from sim_backend.model.source import LinkworkError


def cut(text, span):
    return text[span.start : span.end]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_spans_count_characters_whatever_comes_before(line_end, mark):
    lines = ["<!-- 六脚 🦾 -->", "<r é='ü>'>", '  <a x = "1 &amp; 2"', '     y=""/>', "  <b>語<c/></b >", "</r>"]
    text = mark + line_end.join(lines)
    root = parse(text, "f")
    a, b = root.children
    assert cut(text, root.head) == "<r é='ü>'>"
    assert cut(text, root.span) == line_end.join(lines[1:])
    assert cut(text, a.span) == line_end.join(lines[2:4]).strip()
    assert (cut(text, a.attributes["x"].span), a.attributes["x"].value) == ("1 &amp; 2", "1 & 2")
    assert (cut(text, a.attributes["y"].name_span), a.attributes["y"].span.line) == ("y", 4)
    assert (cut(text, b.span), b.span.line, b.text, cut(text, b.tag_span)) == ("<b>語<c/></b >", 5, "語", "b")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "holds no element"),
        ("<r>\n<a>\n</r>", 2, "<a> is never closed"),
        ("<r>\n<a/>\n", 1, "<r> is never closed"),
        ('<r>\n<a x="1" x="2"/></r>', 2, "given twice"),
        ("<r>\n<a x=1/></r>", 2, "needs a value in quotes"),
        ('\n<?xml version="1.0"?><r/>', 2, "not even a blank line"),
        ('<!DOCTYPE r [\n<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><r x="&b;"/>', 2, 'entity "a" is refused'),
        ('<!DOCTYPE r [<!ENTITY a SYSTEM "other.txt">]><r>&a;</r>', 1, 'entity "a" is refused'),
        ("<a>" * 100_000, 1, "nested deeper"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_broken_xml_names_its_line_and_cause(text, line, cause):
    with pytest.raises(LinkworkError, match=cause) as caught:
        parse(text, "f")
    assert caught.value.problems[0].line == line


def test_every_break_is_listed():
    with pytest.raises(LinkworkError) as caught:
        parse('<r>\n<a x=1/>\n<b y="2/>\n<c/>\n<d>\n</r>', "f")
    assert [problem.line for problem in caught.value.problems] == [2, 3, 5]


def test_a_dtd_adds_nothing(write):
    dtd = write("r.dtd", '<!ATTLIST r y CDATA "2">')
    assert parse(f'<!DOCTYPE r SYSTEM "{dtd}" [<!ATTLIST r x CDATA "1">]><r/>', "f").attributes == {}


def test_text_past_the_limit_is_refused():
    with pytest.raises(LinkworkError, match="16 MiB"):
        parse("<r/>" + " " * limits.TEXT_BYTES, "f")


@pytest.mark.parametrize(
    ("declared", "codec"),
    [("utf-8", "utf-8-sig"), ("utf-8", "utf-16"), ("UTF-16", "utf-8"), ("Shift_JIS", "shift_jis")],
)
def test_a_file_is_decoded_as_its_mark_or_declaration_says(declared, codec):
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n<r name="六脚"/>'
    assert decode(text.encode(codec), "f") == text
    assert parse(text, "f").get("name") == "六脚"


def test_bytes_that_are_not_utf8_are_reported_with_their_line():
    with pytest.raises(LinkworkError, match="f:2: This line is not utf-8"):
        decode("<r>\n<!-- é --></r>".encode("latin-1"), "f")


PIECES = [
    "<a",
    "</a>",
    "<a>",
    "/>",
    ">",
    " x=",
    " é=",
    '"',
    "'",
    '"1"',
    "\r",
    "\n",
    "語",
    "&",
    "&lt;",
    "<!--",
    "-->",
    "\ud800",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "<r>" + "".join(pieces) + "</r>"))
def test_any_text_gives_a_tree_whose_spans_fit_or_an_error(text):
    try:
        elements, problems = list(parse(text, "f").walk()), ()
    except LinkworkError as error:
        elements, problems = [], error.problems
    assert all(0 <= problem.start <= problem.end <= len(text) for problem in problems)
    assert all(parse(cut(text, element.span), "f").tag == element.tag for element in elements)

"""XML text as a tree in which every element and attribute knows its place in the text."""

from __future__ import annotations

import html
import itertools
import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from sim_backend.formats import limits
from sim_backend.formats.syntax.scanning import LINE_END, NAME, TagScan
from sim_backend.model.source import LinkworkError, Problem, Span

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""")
_ATTRIBUTE = re.compile(r"""\s*([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_LOOSE_TOKEN = re.compile(
    rf"""<!--.*?--> | <\?.*?\?> | <!\[CDATA\[(?P<data>.*?)\]\]> | <!(?!--|\[)[^<>]*>
    | </\s*(?P<end>{NAME})\s*>
    | <(?P<start>(?>{NAME})) (?P<attributes>(?:\s*{NAME}\s*=\s*(?:"[^"]*"|'[^']*'))*+) \s*(?P<empty>/?)>
    | (?P<text>[^<]+)""",
    re.DOTALL | re.VERBOSE,
)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_URDF_ENDINGS = (".urdf", ".xacro")
_URDF_CONTENT = re.compile(r"<link\s+name|<xacro:")
_LONGEST_SCANNED = 1_000_000
"""In a text longer than this, only the first syntax error is reported."""
_CAUSES = {
    expat.errors.XML_ERROR_INVALID_TOKEN: (
        "a character that cannot stand here. Look for a missing quote, space or >, a bare & or <, or -- in a comment"
    ),
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: "a tag, quote or comment that starts here never ends",
    expat.errors.XML_ERROR_DUPLICATE_ATTRIBUTE: "an attribute is given twice",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "there is more after the root element's end",
    expat.errors.XML_ERROR_MISPLACED_XML_PI: "nothing may come before <?xml ...?>, not even a blank line",
    expat.errors.XML_ERROR_NO_ELEMENTS: "the file holds no element",
}


@dataclass(frozen=True, slots=True)
class XmlAttribute:
    """An attribute's value, with the places of its name and value in the text."""

    value: str
    span: Span
    """The span covers the value, inside the quotes."""
    name_span: Span


@dataclass(eq=False, slots=True)
class Element:
    """An XML element, with its place in the text."""

    tag: str
    attributes: dict[str, XmlAttribute]
    head: Span
    """This span covers the start tag."""
    span: Span
    """This span runs from the start tag to the end of the end tag."""
    parent: Element | None = field(repr=False)
    children: list[Element] = field(default_factory=list)
    text: str = ""
    """This is all the character data directly inside the element."""
    runs: dict[int, tuple[Span, str]] | None = None
    """If `text` has a `$`, this holds its pieces by the number of children before them, each with its first `$`."""
    skipped: tuple[Span, ...] = ()
    """For the root of a URDF, these are the elements and text outside it, which were not read."""

    @property
    def tag_span(self) -> Span:
        return Span(self.head.file, self.head.line, self.head.start + 1, self.head.start + 1 + len(self.tag))

    def get(self, name: str) -> str:
        return self.attributes[name].value.strip() if name in self.attributes else ""

    def walk(self) -> Iterator[Element]:
        yield self
        for child in self.children:
            yield from child.walk()


def encoding_of(data: bytes) -> str:
    """Return the codec that an XML file names, by its byte-order mark or its declaration. Otherwise it is UTF-8."""
    declared = _DECLARED_ENCODING.match(data)
    # A declaration that reads as ASCII is not in UTF-16, whatever it says.
    named = declared[1].decode() if declared and not declared[1].lower().startswith(b"utf") else None
    encoding = named or json.detect_encoding(data)
    uncertain = named or (encoding == "utf-8" and not data.isascii())
    if uncertain and b"<robot" in data and _URDF_CONTENT.search(data.decode("latin-1")):
        from bs4.dammit import UnicodeDammit

        # Other readers of URDF take any bytes, so many files have a comment in some undeclared encoding.
        return UnicodeDammit(data, [encoding, "utf-8", "cp1252", "latin-1"]).original_encoding or encoding
    return encoding


def decode(data: bytes, file: str) -> str:
    """Return the text that spans count in: without a byte-order mark, and with line ends as they are."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        message = f"This line is not {encoding} text. Save the file as UTF-8, or name its encoding in <?xml ...?>."
        raise LinkworkError(Problem(message, file, data.count(b"\n", 0, error.start) + 1)) from error
    except (LookupError, UnicodeError) as error:
        raise LinkworkError(Problem(f'The encoding "{encoding}" is unknown.', file, 1)) from error


def parse(text: str, file: str) -> Element:
    """Return the root element, or raise `LinkworkError` with each place where the text is not XML.

    A URDF need only be as well formed as TinyXML demands, which is what urdfdom and pybullet read it with.
    """
    try:
        return _Parser(text, file).run()
    except _NotXmlError:
        if not (file.lower().endswith(_URDF_ENDINGS) or _has_urdf_content(text)):
            raise
    return _LooseParser(text, file).run()


def _has_urdf_content(text: str) -> bool:
    return "<robot" in text and "<scene" not in text and "<body" not in text and bool(_URDF_CONTENT.search(text))


class _NotXmlError(LinkworkError):
    """The text breaks a rule of XML, as opposed to one of our limits."""


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._data = text.encode("utf-8", "surrogatepass")
        if len(self._data) > limits.TEXT_BYTES:
            raise LinkworkError(Problem(f"The text is longer than the limit of {limits.TEXT_BYTES >> 20} MiB.", file))
        self._line_starts = [0, *(match.end() for match in LINE_END.finditer(text))]
        self._bytes_seen = self._characters_seen = self._count = 0
        self._open: list[tuple[Element, list[tuple[int, int, str]]]] = []
        self._expat = expat.ParserCreate("utf-8")
        self._expat.specified_attributes = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._characters
        self._expat.EntityDeclHandler = self._refuse_entity

    def run(self) -> Element:
        try:
            self._expat.Parse(self._data, True)
        except expat.ExpatError as error:
            at = len(self._data[: max(self._expat.ErrorByteIndex, 0)].decode("utf-8", "ignore"))
            raise self._explain(expat.errors.messages[error.code], at) from error
        return self._root

    def _explain(self, reason: str, at: int) -> LinkworkError:
        span, cause = self._span(at, min(at + 1, len(self._text))), _CAUSES.get(reason, reason)
        if not self._count and self._text.lstrip()[:1] not in ("", "<"):
            cause = "there is text before the first element. Delete it, or put it in <!-- a comment --> further down"
        elif self._open:
            element = self._open[-1][0]
            if reason == expat.errors.XML_ERROR_TAG_MISMATCH:
                cause = f"this end tag does not close <{element.tag}> of line {element.head.line}"
            elif reason == expat.errors.XML_ERROR_NO_ELEMENTS:
                span, cause = element.head, f"<{element.tag}> is never closed"
        first = Problem.at(span, f"Broken XML: {cause}.")
        scanned_errors = TagScan(self._text).problems(self._file) if len(self._text) < _LONGEST_SCANNED else []
        # Expat reports an error at or after its cause, so an earlier error of the scan explains the same one better.
        return _NotXmlError(
            scanned_errors if scanned_errors and scanned_errors[0].line <= first.line else [first, *scanned_errors]
        )

    def _span(self, start: int, end: int) -> Span:
        return Span(self._file, bisect_right(self._line_starts, start), start, end)

    def _here(self) -> int:
        """Return the present event's offset in characters. Expat counts bytes, and only goes forward."""
        index = self._expat.CurrentByteIndex
        self._characters_seen += len(self._data[self._bytes_seen : index].decode("utf-8", "surrogatepass"))
        self._bytes_seen = index
        return self._characters_seen

    def _refusal(self, message: str) -> LinkworkError:
        at = self._here()
        return LinkworkError(Problem.at(self._span(at, at + 1), message))

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._refusal(f'The entity "{name}" is refused, as all entities are. Use <var> or <import> instead.')

    def _start(self, tag: str, values: dict[str, str]) -> None:
        self._count += 1
        if len(self._open) >= limits.NESTING:
            raise self._refusal(f"Elements are nested deeper than the limit of {limits.NESTING}.")
        if self._count > limits.ELEMENTS:
            raise self._refusal(f"The file has more elements than the limit of {limits.ELEMENTS:,}.")
        start = self._here()
        at = start + 1 + len(tag)
        attributes = {}
        for name, value in values.items():
            match = _ATTRIBUTE.match(self._text, at)
            assert match, "expat has checked the tag"
            inside = match.span(3 if match[2] is None else 2)
            attributes[name] = XmlAttribute(value, self._span(*inside), self._span(*match.span(1)))
            at = match.end()
        head = self._span(start, self._text.index(">", at) + 1)
        parent = self._open[-1][0] if self._open else None
        element = Element(tag, attributes, head, head, parent)
        if parent:
            parent.children.append(element)
        else:
            self._root = element
        self._open.append((element, []))

    def _characters(self, data: str) -> None:
        element, pieces = self._open[-1]
        pieces.append((len(element.children), self._here() if "$" in data else 0, data))

    def _end(self, tag: str) -> None:
        element, pieces = self._open.pop()
        element.text = "".join([piece[2] for piece in pieces])
        if "$" in element.text:
            element.runs = {}
            for index, run in itertools.groupby(pieces, lambda piece: piece[0]):
                _, starts, texts = zip(*run, strict=True)
                at = next(filter(None, starts), element.head.start)
                element.runs[index] = self._span(at, at + 1), "".join(texts)
        if self._text[element.head.end - 2] != "/":
            element.span = self._span(element.head.start, self._text.index(">", self._here()) + 1)


class _LooseParser(_Parser):
    """Builds the same tree from text that only TinyXML accepts.

    It allows anything in a comment or declaration and around the root, a bare & or < in a value, and attributes with
    no space between them. A null character ends the text. Tags must still be whole and must match.
    """

    _at = 0

    def _here(self) -> int:
        return self._at

    def run(self) -> Element:
        text, _, rest = self._text.partition("\0")
        skipped: list[Span] = []
        robot = None
        while self._at < len(text):
            token = _LOOSE_TOKEN.match(text, self._at)
            if robot and not (token and token.lastgroup in (None, "text") and not (token["text"] or "").strip()):
                skipped.append(self._stray(text[self._at :]))
                break
            if not token:
                raise self._explain(expat.errors.XML_ERROR_INVALID_TOKEN, self._at)
            if self._open or token["start"] or token["end"]:
                self._take(token)
            elif (token["text"] or "").strip() and not skipped:
                skipped.append(self._stray(token["text"]))
            if self._count and not self._open:
                robot = self._root
            self._at = token.end()
        if not robot:
            raise self._explain(expat.errors.XML_ERROR_NO_ELEMENTS, self._at)
        if rest.replace("\0", "").strip():
            skipped.append(self._span(len(text), len(text) + 1))
        robot.skipped = tuple(skipped)
        return robot

    def _stray(self, text: str) -> Span:
        start = self._at + len(text) - len(text.lstrip())
        return self._span(start, start + 1)

    def _take(self, token: re.Match[str]) -> None:
        if token["start"]:
            found = _ATTRIBUTE.findall(token["attributes"])
            values = {
                name: _unescaped(re.sub(r"\r\n|[\t\r\n]", " ", double or single)) for name, double, single in found
            }
            if len(values) < len(found):
                raise self._explain(expat.errors.XML_ERROR_DUPLICATE_ATTRIBUTE, self._at)
            self._start(token["start"], values)
        if token["end"] and not (self._open and self._open[-1][0].tag == token["end"]):
            raise self._explain(expat.errors.XML_ERROR_TAG_MISMATCH, self._at)
        if token["end"] or token["empty"]:
            self._end(token["end"] or token["start"])
        elif token["text"] or token["data"]:
            self._characters(token["data"] or _unescaped(token["text"]))


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)

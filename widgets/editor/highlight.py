"""Colours for XML, and for the comments, strings and numbers of other text."""

from __future__ import annotations

import re

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextDocument

from sim_backend.formats.syntax.scanning import NAME
from widgets.common.theme import DARK, colours
from widgets.editor.mirror import WIDE

_LIGHT = {"tag": "#1a5fb4", "attribute": "#8a4b08", "value": "#1a7440", "variable": "#9c27b0", "comment": "#737d8c"}
_DARK = {"tag": "#79b4ff", "attribute": "#e5b574", "value": "#93d5a0", "variable": "#dd9cf0", "comment": "#8792a3"}
_TEXT, _COMMENT, _TAG = range(3)
_RULES = {
    _TEXT: re.compile(rf"(?P<comment><!--)|(?P<tag><[/?!]?(?:{NAME})?)"),
    _COMMENT: re.compile(r"(?P<comment>.+?(?:(?<=-->)|$))"),
    _TAG: re.compile(
        rf"""(?P<comment><!--)|(?P<tag>[/?]?>|</?(?:{NAME})?)|(?P<attribute>{NAME})|(?P<value>"[^"]*"?|'[^']*'?)"""
    ),
}
_VARIABLE = re.compile(r"\$(?:\{[^{}]*\}|\([^()]*\)|\w+)")
_PLAIN = re.compile(r"""(?P<comment>#.*|//.*)|(?P<value>"[^"]*"|'[^']*')|(?P<attribute>(?<![\w.])-?\d[\w.]*)""")
_LONGEST_LINE = 5000
"""Only this many characters of a line are coloured."""


class Highlighter(QSyntaxHighlighter):
    """Colours the syntax of a page."""

    def __init__(self, document: QTextDocument, *, xml: bool) -> None:
        super().__init__(document)
        self._xml = xml
        self._inks: dict[str, QColor] = {}
        self.take_theme()

    def take_theme(self) -> None:
        inks = {kind: QColor(colour) for kind, colour in (_DARK if colours() is DARK else _LIGHT).items()}
        if inks != self._inks:
            self._inks = inks
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        text = WIDE.sub("__", text[:_LONGEST_LINE])
        if not self._xml:
            for found in _PLAIN.finditer(text):
                self._paint(found, str(found.lastgroup))
            return
        state, at = max(self.previousBlockState(), _TEXT), 0
        while match := _RULES[state].search(text, at):
            kind, at = str(match.lastgroup), match.end()
            self._paint(match, kind)
            if kind == "value":
                for variable in _VARIABLE.finditer(text, *match.span()):
                    self._paint(variable, "variable")
            elif kind != "attribute":
                ends, inside = ("-->", _COMMENT) if kind == "comment" else (">", _TAG)
                state = _TEXT if match[0].endswith(ends) else inside
        self.setCurrentBlockState(state)

    def _paint(self, match: re.Match[str], kind: str) -> None:
        self.setFormat(match.start(), len(match[0]), self._inks[kind])

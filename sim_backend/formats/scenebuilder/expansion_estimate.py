"""Counting what loops and imports will expand to, far faster than expanding them, so that a runaway is refused soon."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from sim_backend.formats import limits
from sim_backend.formats.elements import ANYWHERE, ELEMENTS
from sim_backend.formats.syntax.values import BadValueError, real
from sim_backend.formats.syntax.xmltree import Element

Variables = dict[str, str | None]
Substitute = Callable[[str, Variables], str]
"""Such a function returns text with its variables replaced, or raises `BadValueError`."""


class ExpansionEstimate:
    """A lower bound on the number of elements that a file expands to. Anything uncertain counts as nothing."""

    def __init__(
        self, substitute: Substitute, source: Callable[[Element], Element | None], overridden: Mapping[str, str]
    ) -> None:
        self._substitute, self._source, self._overridden = substitute, source, overridden
        self._sources: dict[Element, Element | None] = {}
        self._numbers: dict[str, int] = {}
        self._count = 0

    def runaway(self, root: Element, tag: str) -> Element | None:
        """Return the outermost loop or import within which the limit of elements is passed, if it is."""
        return self._fill(root, tag, dict(self._overridden), (root,), 0)

    def _fill(
        self, source: Element, tag: str, variables: Variables, importing: tuple[Element, ...], nesting: int
    ) -> Element | None:
        self._count += len(source.children)
        if self._count > limits.ELEMENTS:
            return source
        for element in source.children if nesting < limits.NESTING else ():
            kind = element.tag
            if kind == "var" and element.get("name") not in self._overridden:
                try:
                    variables[element.get("name")] = self._substitute(element.get("value"), variables)
                except BadValueError:
                    variables[element.get("name")] = None
            elif (element.children or kind == "import") and _entered(kind, tag):
                inner = dict(variables)
                self._count += len(inner) // 1000
                if kind == "for":
                    found = self._loop(element, tag, inner, importing, nesting + 1)
                else:
                    found = self._fill(element, kind, inner, importing, nesting + 1)
                if not found and kind == "import" and (brought := self._imported(element)) and brought not in importing:
                    found = self._fill(brought, kind, inner, (*importing, brought), nesting + 1)
                if found:
                    return element if kind in ("for", "import") else found
        return None

    def _loop(
        self, loop: Element, tag: str, variables: Variables, importing: tuple[Element, ...], nesting: int
    ) -> Element | None:
        try:
            begin, end = (self._number(loop.get(name) or "0", variables) for name in ("begin", "end"))
        except BadValueError:
            return None
        name = loop.get("var")
        for turn in range(begin, end) if end - begin <= limits.LOOP_COUNT else ():
            self._count += 1
            variables[name] = str(turn)
            if self._fill(loop, tag, variables, importing, nesting):
                return loop
        return None

    def _number(self, text: str, variables: Variables) -> int:
        text = self._substitute(text, variables)
        if text not in self._numbers:
            self._numbers[text] = int(real(text, None))
        return self._numbers[text]

    def _imported(self, element: Element) -> Element | None:
        if element not in self._sources:
            self._sources[element] = self._source(element)
        return self._sources[element]


def _entered(kind: str, parent: str) -> bool:
    allowed = kind in ANYWHERE or kind in ELEMENTS[parent].children
    return allowed and kind not in ("module", "attr", "var", "link") and not ELEMENTS[kind].scene_only

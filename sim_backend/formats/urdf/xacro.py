"""Expanding xacro into plain elements, each of which keeps its place in the text that it came from."""

from __future__ import annotations

import re
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sim_backend.formats import limits
from sim_backend.formats.context import Context
from sim_backend.formats.urdf.expressions import Namespace
from sim_backend.formats.urdf.packages import Packages
from sim_backend.formats.urdf.substitution import Scope, Substitution, Unevaluated, literal, placed_at
from sim_backend.formats.values import shortened
from sim_backend.formats.xmltree import Element, XmlAttribute
from sim_backend.model.source import LinkworkError, Origin, Problem, Span, did_you_mean

PREFIX = "xacro:"
_FOR_ROS = re.compile("gazebo|transmission|ros2_control", re.IGNORECASE)
"""What is named so serves other programs, and no fault in it stops a load."""
_PARAMETER = re.compile(r"""([^\s:=]+)(?::?=(\^\|?)?((?:'[^']*'|"[^"]*"|\$\{.*?\}|\$\(.*?\)|[^\s'"])*))?""")
_LONGEST_VIA = 16

Work: TypeAlias = Generator["Work", None, None]
"""Yields the work inside it instead of calling it, so that deep recursion in a file is none in Python."""


@dataclass(eq=False, slots=True)
class Expanded(Element):
    via: tuple[Span, ...] = field(default=())
    """The includes and macro calls that produced it, outermost first."""

    @property
    def origin(self) -> Origin:
        return Origin(self.span, {name: it.span for name, it in self.attributes.items()}, self.via)


class _Place(NamedTuple):
    """Where the expansion stands."""

    into: Element
    scope: Scope
    via: tuple[Span, ...]
    nesting: int = 0
    calls: int = 0

    def through(self, element: Element, scope: Scope) -> _Place:
        if self.calls >= limits.MACRO_DEPTH:
            raise limits.LimitError(f"Macros and includes are nested deeper than the limit of {limits.MACRO_DEPTH:,}.")
        return self._replace(scope=scope, via=(*self.via[: _LONGEST_VIA - 1], element.span), calls=self.calls + 1)


def expand_xacro(context: Context, root: Element, packages: Packages, via: tuple[Span, ...] = ()) -> Expanded:
    """Return the robot's elements, or raise `LinkworkError` at the first thing that cannot be expanded."""
    expander = _Expander(context, packages, root)
    result = Expanded(root.tag, root.attributes, root.head, root.span, None, via=via)
    stack = [expander.children(root, _Place(result, expander.top, via))]
    failure = None
    while stack:
        try:
            pending, failure = failure, None
            stack.append(stack[-1].throw(pending) if pending else next(stack[-1]))
        except StopIteration:
            stack.pop()
        except LinkworkError as error:
            stack.pop()
            if not stack or isinstance(error, limits.LimitError):
                raise
            failure = error.with_traceback(None)
    return result


class _Expander:
    def __init__(self, context: Context, packages: Packages, root: Element) -> None:
        self._context, self._packages = context, packages
        self._substitution = Substitution(context, packages)
        self.top = Scope(self._substitution, self._substitution.globals)
        self._including = [root]

    def children(self, holder: Element, place: _Place) -> Work:
        """Text among the children is worked out in its turn, since `${xacro.fatal(...)}` stands there."""
        runs = holder.runs or {0: (holder.head, holder.text)}
        for index, element in enumerate([*holder.children, None]):
            if index in runs:
                self._write(*runs[index], place, evaluate=bool(holder.runs))
            if element is None:
                return
            self._context.spend(place.via[0] if place.via else element.head, 1, len(element.attributes))
            try:
                with placed_at(element.head):
                    work = self._directive(element, place) if element.tag.startswith(PREFIX) else None
                    if not element.tag.startswith(PREFIX):
                        work = self._plain(element, element.tag, place)
                if work:
                    yield work
            except limits.LimitError:
                raise
            except LinkworkError as error:
                included = element.get("filename") if element.tag == PREFIX + "include" else ""
                if not _FOR_ROS.search(element.tag + included.rpartition("/")[2] + included.partition(")")[0]):
                    raise
                if element.tag.startswith(PREFIX):
                    self._context.report(element.head, f"This is for ROS, and is left out. {error}", "warning")

    def _write(self, span: Span, text: str, place: _Place, *, evaluate: bool) -> None:
        text = self._substitution.text(text, span, place.scope) if evaluate else text
        if not text.isspace():
            place.into.text += text[: limits.VALUE_LENGTH - len(place.into.text)]

    def _plain(self, element: Element, tag: str, place: _Place) -> Work | None:
        if place.nesting >= limits.NESTING:
            raise limits.LimitError(f"Elements are nested deeper than the limit of {limits.NESTING}.")
        attributes = {
            name: replace(it, value=self._substitution.text(it.value, it.span, place.scope)) if "$" in it.value else it
            for name, it in element.attributes.items()
            if not name.startswith(PREFIX)
        }
        made = Expanded(tag, attributes, element.head, element.span, place.into, via=place.via)
        place.into.children.append(made)
        if not (element.children or element.text):
            return None
        return self.children(element, place._replace(into=made, nesting=place.nesting + 1))

    def _directive(self, element: Element, place: _Place) -> Work | None:
        scope = place.scope
        match name := element.tag.removeprefix(PREFIX):
            case "property":
                self._define(element, scope)
            case "arg":
                argument = self._text(element, "name", scope)
                self._context.declared_variables.add(argument)
                self._context.used_variables.add(argument)
                if argument not in self._substitution.arguments and "default" in element.attributes:
                    self._substitution.arguments[argument] = self._text(element, "default", scope)
            case "macro":
                scope.macros[_needed(element, "name").value.removeprefix(PREFIX)] = element
            case "if" | "unless":
                return self.children(element, place) if self._holds(element, scope) == (name == "if") else None
            case "include":
                return self._include(element, self._included(element, scope), place)
            case "insert_block":
                key = self._text(element, "name", scope)
                if not isinstance(block := scope.get(key), Element):
                    raise LinkworkError(f'There is no block "{shortened(key)}" to insert.')
                return self.children(block, place.through(element, scope)._replace(via=place.via))
            case "element":
                return self._plain(element, self._text(element, PREFIX + "name", scope), place)
            case "attribute":
                value = replace(_needed(element, "value"), value=self._text(element, "value", scope))
                place.into.attributes = place.into.attributes | {self._text(element, "name", scope): value}
                self._context.spend(element.head, characters=len(place.into.attributes))
            case "call":
                return self._call(element, *self._macro(self._text(element, "macro", scope), scope), place)
            case _:
                return self._call(element, *self._macro(name, scope), place)
        return None

    def _value(self, element: Element, name: str, scope: Scope) -> Any:
        attribute = _needed(element, name)
        return literal(self._substitution.value(attribute.value, attribute.span, scope))

    def _text(self, element: Element, name: str, scope: Scope) -> str:
        attribute = _needed(element, name)
        return self._substitution.text(attribute.value, attribute.span, scope)

    def _holds(self, element: Element, scope: Scope) -> bool:
        value = self._value(element, "value", scope)
        if isinstance(value, str) and isinstance(value := literal(value.strip().lower() or "0"), str):
            raise LinkworkError(f'The condition is "{shortened(value)}", which is neither true nor false.')
        return bool(value)

    def _define(self, element: Element, scope: Scope) -> None:
        name = self._text(element, "name", scope).strip()
        stated = next((it for it in ("value", "default") if it in element.attributes), None)
        if stated == "default" and name in scope:
            return
        outer = scope.outer if scope is not self.top and scope.outer is not None else self.top
        target = {"global": self.top, "parent": outer}.get(element.get("scope"), scope)
        if stated is None:
            target.properties[name] = element
        elif target is not scope or element.get("lazy_eval").lower() in ("false", "0"):
            target.properties[name] = self._value(element, stated, scope)
        else:
            target.properties[name] = Unevaluated(element.attributes[stated].value, element.attributes[stated].span)

    def _included(self, element: Element, scope: Scope) -> list[Path]:
        name = self._text(element, "filename", scope)
        self._substitution.evaluator.spend(50)
        pattern = Path(element.span.file).parent / name
        if "*" in pattern.name and "**" not in pattern.name:
            return sorted(it for it in pattern.parent.glob(pattern.name) if it.is_file())
        if found := self._packages.find(name, element.span.file):
            return [found.file]
        if element.get("optional").lower() in ("true", "1"):
            return []
        if package := re.match("package://([^/]*)", name):
            advice = "Put it beside the robot's own package, or name its folder in ROS_PACKAGE_PATH."
            raise LinkworkError(f'"{name[:400]}" cannot be included: the package "{package[1]}" is nowhere. {advice}')
        raise LinkworkError(f'There is no file "{name[:400]}" to include.')

    def _include(self, element: Element, files: list[Path], place: _Place) -> Work:
        scope = place.scope
        with placed_at(element.head):
            if "ns" in element.attributes:
                scope = Scope(self._substitution, scope)
                place.scope.properties[self._text(element, "ns", place.scope)] = Namespace(scope)
            inner = place.through(element, scope)
        for file in files:
            if not (root := self._context.document(file, element.head)):
                raise LinkworkError(Problem.at(element.head, f'"{file.name}" cannot be included.'))
            if self._including.count(root) > 1:  # Once round may be guarded by a condition.
                raise LinkworkError(Problem.at(element.head, f'"{file.name}" includes itself.'))
            self._including.append(root)
            try:
                yield self.children(root, inner)
            finally:
                self._including.pop()

    def _macro(self, name: str, scope: Scope) -> tuple[Element, Scope]:
        """Return a macro, and the scope around its body: the caller's, or else its namespace."""
        for holder in scope.outward():
            if name in holder.macros:
                return holder.macros[name], scope
        space, _, rest = name.partition(".")
        if rest and isinstance(found := scope.get(space), Namespace) and isinstance(found.members, Scope):
            return self._macro(rest, found.members)
        known = [key for holder in scope.outward() for key in holder.macros][:2000]
        raise LinkworkError(f'There is no macro "{shortened(name)}".{did_you_mean(name, known)}')

    def _call(self, call: Element, macro: Element, around: Scope, place: _Place) -> Work:
        scope, given = Scope(self._substitution, around), replace(call, children=[], text="")
        if call.children:
            yield self.children(call, place._replace(into=given))
        with placed_at(call.head):
            self._bind(call, macro, given.children, scope, place.scope)
            inner = place.through(call, scope)
        yield self.children(macro, inner)

    def _bind(self, call: Element, macro: Element, blocks: list[Element], scope: Scope, caller: Scope) -> None:
        label, names = f'The macro "{shortened(macro.get("name"))}"', set()
        self._substitution.evaluator.spend(5 + len(macro.get("params")) // 4)
        if len(macro.get("params")) > 5 * limits.VALUE_LENGTH:
            raise limits.LimitError(f"{label} has parameters past the limit of {5 * limits.VALUE_LENGTH} characters.")
        for match in _PARAMETER.finditer(macro.get("params")):
            name, forwarded, default = match.groups()
            names.add(name)
            if name.startswith("*"):
                if not blocks:
                    raise LinkworkError(f'{label} needs a block for "{name}".')
                block = blocks.pop(0)
                value = block if name.startswith("**") else replace(block, children=[block], text="")
            elif name in call.attributes:
                value = self._value(call, name, caller)
            elif forwarded and name in caller:
                value = caller[name]
            elif default is not None and forwarded != "^":
                default = default[1:-1] if default.startswith('"') else default
                value = literal(self._substitution.value(default, macro.attributes["params"].span, caller))
            else:
                raise LinkworkError(f'{label} needs a value for "{shortened(name)}".')
            scope.properties[name.lstrip("*")] = value
        for name in call.attributes.keys() - names - ({"macro"} if call.tag == PREFIX + "call" else set()):
            if not name.startswith("xmlns"):
                raise LinkworkError(f'{label} has no parameter "{shortened(name)}".{did_you_mean(name, names)}')


def _needed(element: Element, name: str) -> XmlAttribute:
    if name not in element.attributes:
        raise LinkworkError(f'<{element.tag}>: the attribute "{name}" is missing.')
    return element.attributes[name]

"""Expanding xacro into plain elements, each of which keeps its place in the text that it came from."""

from __future__ import annotations

import contextlib
import glob
import itertools
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sim_backend.formats import limits
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element, XmlAttribute
from sim_backend.formats.urdf.packages import PackageFinder
from sim_backend.formats.urdf.xacro.functions import Namespace
from sim_backend.formats.urdf.xacro.macros import MacroCall
from sim_backend.formats.urdf.xacro.substitution import Scope, Substitution, Unevaluated, literal, placed_at
from sim_backend.model.source import LinkworkError, Origin, Problem, Span, did_you_mean

PREFIX = "xacro:"
FOR_ROS = ("gazebo", "transmission", "ros2_control")
"""These children of the robot serve other programs, so a fault within one is only a warning."""
_NAMED_FOR_ROS = re.compile("|".join(FOR_ROS), re.IGNORECASE)
_WILDCARD = re.compile(r"[*?[]")
_MOST_WILD_FOLDERS = 2
_MOST_SELF_INCLUDES = 300
"""A condition may end a file's inclusion of itself. xacro's own stack ends at about this depth."""
_LONGEST_VIA = 16

Work: TypeAlias = Generator["Work", None, None]
"""A task yields its subtasks instead of calling them, so that deep recursion in a file does not recurse in Python."""


@dataclass(eq=False, slots=True)
class ExpandedElement(Element):
    """A plain URDF element that the expansion produced."""

    via: tuple[Span, ...] = field(default=())
    """These includes and macro calls produced the element, outermost first."""

    @property
    def origin(self) -> Origin:
        return Origin(self.span, {name: it.span for name, it in self.attributes.items()}, self.via)


class _Place(NamedTuple):
    """The current position of the expansion: the element being filled, its scope, and its depth."""

    into: Element
    scope: Scope
    via: tuple[Span, ...]
    nesting: int = 0
    calls: int = 0
    direct: bool = True
    """This is true if the parent in the text is `into` itself, and not a condition, a macro or an include."""
    for_ros: bool = False
    """This is true within one of the elements in `FOR_ROS`."""

    def through(self, element: Element, scope: Scope) -> _Place:
        if self.calls >= limits.MACRO_DEPTH:
            raise limits.LimitError(f"Macros and includes are nested deeper than the limit of {limits.MACRO_DEPTH:,}.")
        via = (*self.via[: _LONGEST_VIA - 1], element.span)
        return self._replace(scope=scope, via=via, calls=self.calls + 1, direct=False)


def expand_xacro(
    context: LoadContext, root: Element, packages: PackageFinder, via: tuple[Span, ...] = ()
) -> ExpandedElement:
    """Return the robot's elements, or raise `LinkworkError` at the first thing that cannot be expanded."""
    expander = _XacroExpander(context, packages, root)
    result = ExpandedElement(root.tag, root.attributes, root.head, root.span, None, via=via)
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


class _XacroExpander:
    def __init__(self, context: LoadContext, packages: PackageFinder, root: Element) -> None:
        self._context = context
        self._substitution = Substitution(context, packages, root.span.file)
        self.top = Scope(self._substitution, self._substitution.globals)
        self._lacks_plugins = False
        """This is true once an include for ROS has been left out because its package is not installed."""
        self._report_skipped(root)

    def children(self, holder: Element, place: _Place) -> Work:
        """Text among the children is worked out in its turn, since `${xacro.fatal(...)}` stands there."""
        runs = holder.runs or {0: (holder.head, holder.text)}
        for index, element in enumerate([*holder.children, None]):
            if index in runs:
                with self._tolerating(holder, place.for_ros):
                    self._write(*runs[index], place, evaluate="$" in holder.text)
            if element is None:
                return
            self._context.spend(place.via[0] if place.via else element.head, 1, len(element.attributes))
            with self._tolerating(element, place.for_ros or (element.tag in FOR_ROS and not place.nesting)):
                with placed_at(element.head):
                    directive = element.tag.startswith(PREFIX)
                    work = self._directive(element, place) if directive else self._plain(element, element.tag, place)
                if work:
                    yield work

    @contextlib.contextmanager
    def _tolerating(self, element: Element, for_ros: bool) -> Iterator[None]:
        try:
            yield
        except LinkworkError as error:
            if not for_ros or isinstance(error, limits.LimitError):
                raise
            self._leave_out(element, error.problems[0].message)

    def _leave_out(self, element: Element, cause: str) -> None:
        self._context.report(element.head, f"This is for ROS, and is left out. {cause}", "warning")

    def _report_skipped(self, root: Element) -> None:
        for span in root.skipped:
            self._context.report(span, f"This lies outside <{root.tag}>, and is ignored.", "warning")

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
        made = ExpandedElement(tag, attributes, element.head, element.span, place.into, via=place.via)
        place.into.children.append(made)
        if not (element.children or element.text):
            return None
        for_ros = place.for_ros or (tag in FOR_ROS and not place.nesting)
        inside = place._replace(into=made, nesting=place.nesting + 1, direct=True, for_ros=for_ros)
        return self.children(element, inside)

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
                if self._truth(element, "value", scope) == (name == "if"):
                    self._evaluate_again(element, scope)
                    return self.children(element, place._replace(direct=False))
            case "include":
                return self._include(element, self._included(element, scope), place)
            case "insert_block":
                key = self._text(element, "name", scope)
                if not (block := scope.get(f"**{key}") or scope.get(f"*{key}")):
                    raise LinkworkError(f'There is no block "{shortened(key)}" to insert.')
                return self.children(block, place.through(element, scope)._replace(via=place.via))
            case "element":
                return self._plain(element, self._text(element, PREFIX + "name", scope), place)
            case "attribute" if not place.direct:
                message = "This has no effect, as in ROS: <xacro:attribute> must stand directly inside its element."
                self._context.report(element.head, message, "warning")
            case "attribute":
                value = replace(_needed(element, "value"), value=self._text(element, "value", scope))
                place.into.attributes = place.into.attributes | {self._text(element, "name", scope): value}
                self._context.spend(element.head, characters=len(place.into.attributes))
            case "call":
                return self._call(element, self._text(element, "macro", scope), place)
            case _:
                return self._call(element, name, place)
        return None

    def _value(self, element: Element, name: str, scope: Scope) -> Any:
        attribute = _needed(element, name)
        return self._substitution.value(attribute.value, attribute.span, scope)

    def _text(self, element: Element, name: str, scope: Scope) -> str:
        attribute = _needed(element, name)
        return self._substitution.text(attribute.value, attribute.span, scope)

    def _truth(self, element: Element, name: str, scope: Scope) -> bool:
        if not isinstance(value := self._value(element, name, scope), str):
            return bool(value)
        if (word := value.strip().lower()) in ("true", "false"):
            return word == "true"
        try:
            return bool(float(word))
        except ValueError:
            raise LinkworkError(f'The condition is "{shortened(value)}", which is neither true nor false.') from None

    def _flag(self, element: Element, name: str, scope: Scope, default: bool = False) -> bool:
        return self._truth(element, name, scope) if element.get(name) else default

    def _evaluate_again(self, element: Element, scope: Scope) -> None:
        """xacro works out the attributes of whatever it enters, which can fix a lazy property or change a list."""
        for attribute in element.attributes.values():
            try:
                self._substitution.value(attribute.value, attribute.span, scope)
            except limits.LimitError:
                raise
            except LinkworkError:
                continue  # The value is not needed.

    def _define(self, element: Element, scope: Scope) -> None:
        name = self._text(element, "name", scope).strip()
        stated = [it for it in ("value", "default") if it in element.attributes]
        removed = self._flag(element, "remove", scope)
        if len(stated) + removed > 1:
            raise LinkworkError(f'The property "{shortened(name)}" can have only one of value, default and remove.')
        if removed and name in scope:
            for holder in scope.outward():
                if holder is not self._substitution.globals:
                    holder.properties.pop(name, None)
        elif stated != ["default"] or name not in scope:
            lazy = self._flag(element, "lazy_eval", scope, default=True)
            if (target := self._target(element, scope)) is None:
                message = f'The property "{shortened(name)}" has no parent scope here. As in ROS, it is not defined.'
                self._context.report(element.head, message, "warning")
            elif not stated:
                target.properties[f"**{name}"] = element
            elif not lazy or element.get("scope") in ("global", "parent"):
                target.properties[name] = literal(self._value(element, stated[0], scope))
            else:
                value = literal((attribute := element.attributes[stated[0]]).value)
                target.properties[name] = Unevaluated(value, attribute.span) if isinstance(value, str) else value

    def _target(self, element: Element, scope: Scope) -> Scope | None:
        """Return the scope that a property goes into. A macro's parent is never the namespace that it came from."""
        if element.get("scope") != "parent":
            return self.top if element.get("scope") == "global" else scope
        if scope is self.top or scope.outer is None:
            return None
        return next(it for it in scope.outer.outward() if scope.namespace or not it.namespace)

    def _included(self, element: Element, scope: Scope) -> list[Path]:
        name, optional = self._text(element, "filename", scope), self._flag(element, "optional", scope)
        self._substitution.evaluator.spend(50)
        package = re.match("package://([^/]*)", name)
        wild = not package and bool(_WILDCARD.search(name))
        if file := self._substitution.file(name, element.head, optional=optional or wild):
            return [file]
        if wild:
            return self._matching(element, name)
        if not package:
            if optional:
                return []
            raise LinkworkError(f'There is no file "{name[:400]}" to include.')
        advice = "Put it beside the robot's own package, or name its folder in ROS_PACKAGE_PATH."
        message = f'"{name[:400]}" cannot be included: the package "{package[1]}" is nowhere. {advice}'
        if not (optional or _NAMED_FOR_ROS.search(f"{package[1]} {name.rpartition('/')[2]}")):
            raise LinkworkError(message)
        self._lacks_plugins |= not optional
        self._leave_out(element, message)
        return []

    def _matching(self, element: Element, pattern: str) -> list[Path]:
        if sum(bool(_WILDCARD.search(step)) for step in Path(pattern).parent.parts) > _MOST_WILD_FOLDERS:
            raise limits.LimitError(f"The name has wildcards in more folders than the limit of {_MOST_WILD_FOLDERS}.")
        folder = Path(self._substitution.files[-1]).parent
        names = sorted(itertools.islice(glob.iglob(pattern, root_dir=folder), limits.ELEMENTS))  # noqa: PTH207
        self._context.spend(element.head, len(names))
        if not names:
            self._context.report(element.head, f'No file matches "{pattern[:400]}".', "warning")
        return [absolute(folder / name) for name in names]

    def _include(self, element: Element, files: list[Path], place: _Place) -> Work:
        scope, under_way = place.scope, self._substitution.files
        with placed_at(element.head):
            if element.get("ns"):
                name, scope = self._text(element, "ns", scope), Scope(self._substitution, scope, namespace=True)
                place.scope.properties[name] = Namespace(scope)
                place.scope.macros[name] = scope
            inner = place.through(element, scope)
        for file in files:
            if not (root := self._context.document(file, element.head)):
                raise LinkworkError(Problem.at(element.head, f'"{file.name}" cannot be included.'))
            if under_way.count(str(file)) > _MOST_SELF_INCLUDES:
                raise limits.LimitError(Problem.at(element.head, f'"{file.name}" includes itself without end.'))
            self._report_skipped(root)
            under_way.append(str(file))
            try:
                self._evaluate_again(root, scope)
                yield self.children(root, inner)
            finally:
                under_way.pop()

    def _macro(self, name: str, scope: Scope) -> tuple[Element, Scope] | None:
        """Return a macro, and the scope around its body: the caller's, or else its namespace."""

        def named(key: str) -> object:
            return next((holder.macros[key] for holder in scope.outward() if key in holder.macros), None)

        while not isinstance(macro := named(name), Element):
            space, _, name = name.partition(".")
            if not isinstance(inner := named(space), Scope):
                return None
            scope = inner
        return macro, scope

    def _call(self, call: Element, name: str, place: _Place) -> Work | None:
        if found := self._macro(name, place.scope):
            return self._expand(call, *found, place)
        known = [key for holder in place.scope.outward() for key in holder.macros][:2000]
        hint = did_you_mean(name, known)
        message = f'There is no macro "{shortened(name)}".{hint}'
        # Only a call into a package of plugins that is not installed is passed over, and never a misspelt one.
        if not (self._lacks_plugins and _NAMED_FOR_ROS.search(name)) or get_close_matches(name, known, cutoff=0.85):
            raise LinkworkError(message)
        self._leave_out(call, f'The macro "{shortened(name)}" is taken to be in the package that is missing.')
        return None

    def _expand(self, call: Element, macro: Element, around: Scope, place: _Place) -> Work:
        scope, given = Scope(self._substitution, around), replace(call, children=[], text="")
        with placed_at(call.head):
            binding = MacroCall(self._substitution, macro, place.scope, scope)
            binding.take_attributes(call)
        if call.children or call.runs:
            yield self.children(call, place._replace(into=given, direct=False))
        with placed_at(call.head):
            binding.take_blocks(given.children)
            binding.take_defaults()
            self._evaluate_again(macro, scope)
            inner = place.through(call, scope)
        yield self.children(macro, inner)


def _needed(element: Element, name: str) -> XmlAttribute:
    if name not in element.attributes:
        raise LinkworkError(f'<{element.tag}>: the attribute "{name}" is missing.')
    return element.attributes[name]

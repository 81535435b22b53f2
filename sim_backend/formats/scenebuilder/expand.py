"""From XML elements to nodes: defaults, variables, loops, modules and imports."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from sim_backend.formats import limits
from sim_backend.formats.elements import ANYWHERE, ELEMENTS, UNIT_ATTRIBUTES
from sim_backend.formats.scenebuilder.expansion_estimate import ExpansionEstimate, Variables
from sim_backend.formats.scenebuilder.nodes import AttributeText, Node
from sim_backend.formats.storage.files import resolve_relative, robot_name
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.schema import AttributeSpec, convert
from sim_backend.formats.syntax.units import SI, Units
from sim_backend.formats.syntax.values import BadValueError, real, shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.source import LinkworkError, Problem, Span, did_you_mean

_VARIABLE = re.compile(r"\$(?:\{([^{}]*)\}|([^\W\d]\w*))")
_ESTIMATE_AFTER = 2000
"""Once a file has expanded to this many elements, its final size is estimated before the rest is made."""
_UNIT_SPECS = {spec.name: spec for spec in UNIT_ATTRIBUTES}
_TAKE_NO_DEFAULTS = (*ANYWHERE, "import", "link")
_REQUIRED = {tag: [it.name for it in spec.attributes if it.required] for tag, spec in ELEMENTS.items()}
_SPECS_NAMED: dict[str, list[AttributeSpec]] = defaultdict(list)
for _element in ELEMENTS.values():
    for _attribute in _element.attributes:
        _SPECS_NAMED[_attribute.name].append(_attribute)


@dataclass(slots=True)
class _Scope:
    """What the elements so far have set. Its dicts are shared with enclosing scopes, so they are never changed."""

    via: tuple[Span, ...]
    importing: tuple[Element, ...]
    defaults: dict[str, AttributeText] = field(default_factory=dict)
    variables: dict[str, str | None] = field(default_factory=dict)
    """A variable whose value had an error is None."""
    units: Units = SI
    nesting: int = 0
    depth: int = 0


class _FailedVariableError(BadValueError):
    """A value uses a variable whose own error has been reported."""


def expand(context: LoadContext, root: Element, tag: str, path: str = "", via: tuple[Span, ...] = ()) -> Node:
    """Return the nodes of a file whose root acts as a `tag`, with paths that start with `path`."""
    expander = _Expander(context, scene_elements=tag != "namespace")
    expander.unestimated_root = root, tag
    scope = _Scope(via, (root,), variables=dict(context.variables))
    node = expander.node(root, tag, scope)
    node.path = path
    expander.fill(node, root, replace(scope, units=node.units))
    return node


class _Expander:
    def __init__(self, context: LoadContext, scene_elements: bool) -> None:
        self._context = context
        self._scene_elements = scene_elements
        self._named: dict[Element, dict[str, Element]] = {}
        self._imported: dict[Node, Element] = {}
        self._estimate_at = context.elements + _ESTIMATE_AFTER
        self.unestimated_root: tuple[Element, str] | None = None
        """This holds the root element and its tag until the expansion's size has been estimated."""

    def node(self, element: Element, tag: str, scope: _Scope) -> Node:
        spec = ELEMENTS[tag]
        node = Node(tag, self._context, element, via=scope.via, units=scope.units, depth=scope.depth)
        if scope.defaults and tag not in _TAKE_NO_DEFAULTS:
            node.written = {name: scope.defaults[name] for name in spec.attribute if name in scope.defaults}
        for name, attribute in element.attributes.items():
            if name in spec.attribute or name in _UNIT_SPECS or (tag == "attr" and name in _SPECS_NAMED):
                node.written[name] = AttributeText(attribute.value.strip(), attribute.span)
            elif tag != "conf" and not name.startswith(("xmlns", "xsi:")):
                self._ignore(attribute.name_span, f"<{element.tag}>: the attribute", name, tag)
        self._context.spend(element.head, characters=len(element.attributes) + len(element.children))
        failed_names = self._substitute_all(node, scope)
        self._read_units(node)
        for name in list(node.written) if tag != "attr" else ():
            if spec.attribute[name].sliding is None:
                node.read(name)
        for name in _REQUIRED[tag]:
            linked = (child.get("name") for child in element.children if child.tag == "link")
            if name not in node.written and name not in failed_names and name not in linked:
                node.report(f'the attribute "{name}" is missing.', name)
        return node

    def fill(self, node: Node, source: Element, scope: _Scope) -> None:
        """Give `node` the children of `source`. What they set goes into `scope`."""
        if scope.nesting >= limits.NESTING:
            message = f"Elements, loops and imports are nested deeper than the limit of {limits.NESTING}."
            raise LinkworkError(Problem.at(source.head, message))
        if self.unestimated_root and self._context.elements > self._estimate_at:
            self._refuse_runaway(*self.unestimated_root)
        if source.tag != "for":
            node.reserved |= set(_stated_names(source))
        for element in source.children:
            self._context.spend(scope.via[0] if scope.via else element.head, elements=1)
            if not self._belongs(element, node) or element.tag == "module":
                continue
            child = self.node(element, element.tag, scope)
            if element.tag == "attr":
                self._set_defaults(child, scope)
            elif element.tag == "var":
                self._set_variable(child, scope)
            elif element.tag == "link" and node.tag != "contact_group":
                self._link(child, node)
            else:
                self._enter(child, element, node, scope)

    def _refuse_runaway(self, root: Element, tag: str) -> None:
        """Raise if the expansion will pass the limit.

        A separate context keeps the estimate from reporting or spending.
        """
        self.unestimated_root = None
        context = LoadContext(self._context.texts, self._context.variables)
        context.documents.update(self._context.documents)
        scratch = _Expander(context, self._scene_elements)

        def substitute(text: str, variables: Variables) -> str:
            if "$" not in text:
                return text
            return scratch._substitute(text, root.head, _Scope((), (), variables=variables), keep_unknown=False)

        def source(element: Element) -> Element | None:
            stated = {name: it for name, it in element.attributes.items() if name in ("path", "filename")}
            written = {name: AttributeText(it.value.strip(), it.span) for name, it in stated.items()}
            node = Node("import", context, element, written=written, values={k: it.text for k, it in written.items()})
            return None if any("$" in it.text for it in written.values()) else scratch._source(node, element)

        runaway = None
        with contextlib.suppress(limits.LimitError):  # The expansion meets any other limit in its own time.
            runaway = ExpansionEstimate(substitute, source, context.variables).runaway(root, tag)
        if runaway:
            self._context.spend(runaway.span, elements=limits.ELEMENTS)

    def _enter(self, child: Node, element: Element, parent: Node, scope: _Scope) -> None:
        merges = child.tag == "import" and child["merge"]
        if merges:
            child.parent = parent
        elif child.tag != "for":
            name = child.values.get("name")
            parent.incomplete |= child.failed and not name and "name" in element.attributes
            if child.tag == "robot" and child["source"]:
                name = name or robot_name(Path(child["source"].replace("\\", "/")))
            parent.adopt(child, name or child.tag)
            if child.tag == "study":
                self._context.studies.append(child)
        if element.children or child.tag == "import":
            inner = replace(scope, units=child.units, nesting=scope.nesting + 1)
            if child.tag == "for":
                self._loop(child, element, parent, inner)
            elif child.tag == "import":
                self._import(child, element, inner, parent if merges else child)
            else:
                self.fill(child, element, inner)

    def _belongs(self, element: Element, parent: Node) -> bool:
        tag = element.tag
        if tag not in ELEMENTS:
            self._ignore(element.tag_span, "The element", tag, parent.tag, is_element=True)
        elif tag not in ANYWHERE and tag not in ELEMENTS[parent.tag].children:
            where = parent.element.tag if parent.element else parent.tag
            self._context.report(
                element.tag_span, f"<{tag}> means nothing inside <{where}>, and is ignored.", "warning"
            )
        elif ELEMENTS[tag].scene_only and not self._scene_elements:
            where = "a scene or a conf file" if tag == "controllers" else "a scene"
            self._context.report(element.tag_span, f"<{tag}> counts only in {where}, and is ignored.", "warning")
        else:
            return True
        return False

    def _ignore(self, span: Span, what: str, name: str, owner: str, is_element: bool = False) -> None:
        if self._context.is_new(span, severity="warning"):
            if is_element:
                known = [*ELEMENTS[owner].children, *ANYWHERE]
            else:
                known = [*(_SPECS_NAMED if owner == "attr" else ELEMENTS[owner].attribute), *_UNIT_SPECS]
            message = f'{what} "{shortened(name)}" is unknown, and is ignored.{did_you_mean(name, known)}'
            self._context.report(span, message, "warning")

    def _substitute_all(self, node: Node, scope: _Scope) -> list[str]:
        """Replace the variables in a node's attributes, and drop those left empty. Return the names that failed."""
        failed_names, plain = [], 0
        for name, written in list(node.written.items()):
            if 0 < len(written.text) <= limits.VALUE_LENGTH and "$" not in written.text:
                plain += len(written.text)
                continue
            try:
                text = self._substitute(written.text, written.span, scope, keep_unknown=node.tag == "attr").strip()
            except BadValueError as error:
                if not isinstance(error, _FailedVariableError):
                    node.report(f": {error}", name)
                node.failed, text = True, ""
                failed_names.append(name)
            self._context.spend(written.span, characters=min(len(written.text), limits.VALUE_LENGTH))
            if text or (node.tag == "attr" and name not in _UNIT_SPECS):
                node.written[name] = AttributeText(text, written.span, written.source)
            else:
                del node.written[name]
        self._context.spend(node.span(), characters=plain)
        return failed_names

    def _substitute(self, text: str, span: Span, scope: _Scope, keep_unknown: bool) -> str:
        def value(match: re.Match[str]) -> str:
            braced, word = match.groups()
            if braced is not None and braced not in scope.variables and not braced.isidentifier():
                inside = self._substitute(braced, span, scope, keep_unknown)
                return f"${{{inside}}}" if "$" in inside else f"{real(inside, None):.15g}"
            # The longest name wins, so `$i_tip` is `$i` and then `_tip`, unless there is a variable `i_tip`.
            names = [braced] if word is None else (word[:end] for end in range(min(len(word), 100), 0, -1))
            name = next((name for name in names if name in scope.variables), None)
            if name is None and keep_unknown:
                return match[0]
            if name is None:
                missing = braced or word
                raise BadValueError(f'there is no variable "{missing}".{did_you_mean(missing, scope.variables)}')
            self._context.used_variables.add(name)
            self._context.variable_log.use(name, span, text)
            if (replacement := scope.variables[name]) is None:
                raise _FailedVariableError(name)
            self._context.spend(span, characters=len(replacement))
            return replacement + (word or name)[len(name) :]

        if "$" in text and len(text) <= limits.VALUE_LENGTH:
            text = _VARIABLE.sub(value, text)
        if len(text) > limits.VALUE_LENGTH:
            raise BadValueError(f"this is longer than the limit of {limits.VALUE_LENGTH} characters.")
        return text

    @staticmethod
    def _read_units(node: Node) -> None:
        for name, spec in _UNIT_SPECS.items():
            if name in node.written:
                try:
                    size = convert(spec, node.written[name].text)
                    node.units = node.units._replace(**{name.removeprefix("unit_"): size})
                except BadValueError as error:
                    node.report(f": {error}", name)
                del node.written[name]

    @staticmethod
    def _set_defaults(node: Node, scope: _Scope) -> None:
        scope.units = node.units
        scope.defaults = dict(scope.defaults)
        for name, (text, span, _) in node.written.items():
            if text and "$" not in text and (reason := _invalid_default_reason(name, text, node.units)):
                node.report(f": {reason}", name)
            scope.defaults[name] = AttributeText(text, span, "attr")

    def _set_variable(self, node: Node, scope: _Scope) -> None:
        name = node["name"]
        if name and node.element:
            self._context.variable_log.declare(name, node.element.span, node.element.get("value"), node.span("value"))
        if name in self._context.variables:
            self._context.used_variables.add(name)
        elif name:
            self._context.declared_variables.add(name)
            self._context.spend(node.span(), characters=len(scope.variables))
            scope.variables = scope.variables | {name: None if node.failed else node["value"] or ""}

    @staticmethod
    def _link(link: Node, owner: Node) -> None:
        names = [spec.name for spec in ELEMENTS[owner.tag].attributes if spec.type == "path"]
        if link.failed:
            owner.failed = True
        elif link["name"] in names:
            owner.written[link["name"]] = link.written["path"]._replace(source="link")
        else:
            hint = did_you_mean(link["name"] or "", names)
            link.report(f"this names no path attribute of <{owner.tag}>, and is ignored.{hint}", severity="warning")

    def _loop(self, loop: Node, element: Element, parent: Node, scope: _Scope) -> None:
        if not loop.failed and loop["end"] - loop["begin"] > limits.LOOP_COUNT:
            loop.report(f"makes more turns than the limit of {limits.LOOP_COUNT:,}.", "end")
        if loop.failed:
            parent.incomplete = True
            return
        scope.via = (*scope.via, element.span)
        defaults, units = scope.defaults, scope.units
        for count in range(loop["begin"], loop["end"]):
            self._context.spend(scope.via[0], elements=1, characters=len(scope.variables))
            scope.defaults, scope.units = defaults, units
            if loop["var"]:
                scope.variables = scope.variables | {loop["var"]: str(count)}
            self.fill(parent, element, scope)

    def _import(self, node: Node, element: Element, scope: _Scope, into: Node) -> None:
        # Its own children come first, so that a `var` or an `attr` among them is an argument to what it imports.
        self.fill(into, element, scope)
        source = self._source(node, element)
        attribute = "filename" if "filename" in node.written else "path"
        if source in scope.importing:
            cycle = [*scope.importing[scope.importing.index(source) :], source]
            names = [it.get("name") if it.parent else Path(it.span.file).name for it in cycle]
            node.report(f"makes an import cycle: {' → '.join(names)}.", attribute)
        elif source:
            self._imported[into] = source
            scope.via, scope.importing = (*scope.via, element.span), (*scope.importing, source)
            if attribute == "filename":
                scope.depth += 1
                scope.units = self.node(source, "scene" if source.tag == "scene" else "namespace", scope).units
            self.fill(into, source, scope)
            return
        into.incomplete = True

    def _source(self, node: Node, element: Element) -> Element | None:
        if ("path" in node.written) == ("filename" in node.written):
            if not node.failed:
                node.report('give either a "path" to a module or a "filename".')
            return None
        if "filename" in node.written:
            return self._context.document(resolve_relative(element.span.file, node["filename"]), node.span("filename"))
        path = node.written["path"].text
        enclosing = []
        while element.parent:
            element = element.parent
            enclosing.append(element)
        for start in enclosing:
            if found := self._follow(start, path):
                return found
        # A module of another file is reached through the import that brought that file in.
        folder, _, name = path.rpartition("/")
        for holder in filter(None, (start.follow(folder) for start in node.outward())):
            if holder in self._imported and (found := self._follow(self._imported[holder], name)):
                return found
            if holder.incomplete:
                return None
        modules = [it.get("name") for start in enclosing for it in start.children if it.tag == "module"]
        node.report(f"names no module.{did_you_mean(path, modules)}", "path")
        return None

    def _follow(self, start: Element, path: str) -> Element | None:
        element: Element | None = start
        for step in path.split("/"):
            if element is None:
                return None
            if element not in self._named:
                holders = [child for child in element.children if child.tag in ("module", "namespace")]
                self._named[element] = {it.get("name"): it for it in sorted(holders, key=lambda it: it.tag == "module")}
            element = element.parent if step == ".." else self._named[element].get(step)
        return element


def _stated_names(source: Element) -> Iterator[str]:
    for child in source.children:
        if child.tag == "for":
            yield from _stated_names(child)
        elif child.tag in ELEMENTS and child.tag not in (*ANYWHERE, "module", "link", "axis"):
            yield child.get("name")


def _invalid_default_reason(name: str, text: str, units: Units) -> str:
    """Return why a default suits no element's attribute of that name, or nothing if it suits one."""
    reasons = []
    for spec in _SPECS_NAMED[name]:
        for slides in (False, True):
            try:
                convert(spec, text, units, slides)
            except BadValueError as error:
                reasons.append(str(error))
            else:
                return ""
    return reasons[0]

"""The parameters of a xacro macro, and how a call fills them."""

from __future__ import annotations

import functools
import re
from dataclasses import replace
from typing import NamedTuple

from sim_backend.formats import limits
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.xacro.substitution import Scope, Substitution, literal
from sim_backend.model.source import LinkworkError, did_you_mean

_LONGEST_LIST = 5 * limits.VALUE_LENGTH
_PARAMETER = re.compile(
    r"""(?P<name>[^\s:=]+)
    (?: \s* :?= \s* (?P<inherits>\^\|?)?
        (?P<default>
            \$\{.*?\}(?!\S) | \$\(.*?\)(?!\S)
            | (?: '[^']*' | "[^"]*" | \$\{[^}]*\} | \$\([^)]*\) | [^\s'"] )*
        )
    )?""",
    re.VERBOSE,
)


class _Parameter(NamedTuple):
    name: str
    """A block's name keeps its stars, so a block and a value may have the same name."""
    inherits: bool
    """If true, the parameter defaults to the caller's property of the same name."""
    default: str | None


@functools.lru_cache(maxsize=1024)
def _parameters(text: str) -> tuple[_Parameter, ...]:
    return tuple(
        _Parameter(it["name"], bool(it["inherits"]), (it["default"] or None) if it["inherits"] else it["default"])
        for it in _PARAMETER.finditer(text)
    )


class MacroCall:
    """Fills the `scope` of one call in xacro's order: the attributes, then the blocks, then the defaults."""

    def __init__(self, substitution: Substitution, macro: Element, caller: Scope, scope: Scope) -> None:
        self._substitution, self._macro, self._caller, self._scope = substitution, macro, caller, scope
        self._label = f'The macro "{shortened(macro.get("name"))}"'
        listed = macro.get("params")
        substitution.evaluator.spend(5 + len(listed) // 4)
        if len(listed) > _LONGEST_LIST:
            raise limits.LimitError(f"{self._label} has parameters past the limit of {_LONGEST_LIST} characters.")
        self._parameters = _parameters(listed)

    def take_attributes(self, call: Element) -> None:
        names = {it.name for it in self._parameters}
        for name, attribute in call.attributes.items():
            if name.startswith("xmlns") or (name == "macro" and call.tag == "xacro:call"):
                continue
            if name not in names:
                raise LinkworkError(f'{self._label} has no parameter "{shortened(name)}".{did_you_mean(name, names)}')
            value = self._substitution.value(attribute.value, attribute.span, self._caller)
            self._scope.properties[name] = literal(value)

    def take_blocks(self, blocks: list[Element]) -> None:
        """Each block is kept as an element whose content is what `insert_block` inserts."""
        names = [it.name for it in self._parameters if it.name.startswith("*")]
        if len(blocks) < len(names):
            raise LinkworkError(f'{self._label} needs a block for "{names[len(blocks)]}".')
        if len(blocks) > len(names):
            raise LinkworkError(f"{self._label} has no parameter for the block <{blocks[len(names)].tag}>.")
        for name, block in zip(names, blocks, strict=True):
            self._scope.properties[name] = block if name.startswith("**") else replace(block, children=[block], text="")

    def take_defaults(self) -> None:
        for name, inherits, default in self._parameters:
            if name in self._scope.properties:
                continue
            if inherits and name in self._caller:
                value = self._caller[name]
            elif default is not None:
                value = self._substitution.value(default, self._macro.attributes["params"].span, self._caller)
            else:
                raise LinkworkError(f'{self._label} needs a value for "{shortened(name)}".')
            self._scope.properties[name] = literal(value)

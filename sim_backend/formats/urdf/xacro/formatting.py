"""f-strings and `str.format` for xacro expressions. Python's own would reach any attribute, and pad to any width."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sim_backend.formats import limits

_WIDE = re.compile(r"\d{3}")
_FIELD = re.compile(r"([^.\[]*)((?:\.[^.\[]+|\[[^\]]+\])*)")
_STEP = re.compile(r"\.([^.\[]+)|\[([^\]]+)\]")


def formatted(value: Any, spec: str = "") -> str:
    if callable(value):
        raise TypeError("a function cannot be written as text")
    if _WIDE.search(spec):
        raise ValueError("a field is too wide")
    return format(value, spec)


class SafeFormatter(string.Formatter):
    """Formats one string within the size limits. `member` resolves a dot in a field."""

    def __init__(self, member: Callable[[Any, str], Any]) -> None:
        self._member = member
        self._size = 0

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, str]:
        if not (field := _FIELD.fullmatch(field_name)):
            raise ValueError(f"{{{field_name}}} is not a field")
        value = self.get_value(_key(field[1]), args, kwargs)
        for name, index in _STEP.findall(field[2]):
            if callable(value):
                raise TypeError("a function has no entries")
            value = self._member(value, name) if name else value[_key(index)]
        return value, field[1]

    def format_field(self, value: Any, format_spec: str) -> str:
        text = formatted(value, format_spec)
        self._size += len(text)
        if self._size > limits.XACRO_VALUE_SIZE:
            raise limits.LimitError(f"A text grows past the limit of {limits.XACRO_VALUE_SIZE:,} characters.")
        return text


def _key(text: str) -> int | str:
    return int(text) if text.isdecimal() else text

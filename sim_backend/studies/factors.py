"""The variables that a study varies, and the values that each may take."""

from __future__ import annotations

import re
from typing import Literal

from msgspec import Struct

from sim_backend.formats.syntax.notation import Notation
from sim_backend.formats.syntax.values import BadValueError, real, shortened
from sim_backend.model.source import LinkworkError
from sim_backend.model.studies import Variable

MOST_RUNS = 1_000_000
_PLUS_MINUS = re.compile(r"\+/?[-−]|±")
_FORMS = "Write a list a,b,c, a grid LOW:HIGH:COUNT, a range LOW:HIGH, or a tolerance VALUE+-DEVIATION."


class Factor(Struct, frozen=True):
    """One varied variable. Its values are in SI, and a choice between texts is an index into `texts`."""

    name: str
    kind: Literal["levels", "range", "tolerance"]
    values: tuple[float, ...]
    """These are the levels, the two ends of a range, or the nominal value and three standard deviations."""
    notation: Notation = Notation()
    texts: tuple[str, ...] = ()
    own: float | None = None
    """This is the value that the file gives it."""

    def written(self, value: float) -> str:
        """Return a value as the `var` is to hold it."""
        return self.texts[int(value)] if self.texts else self.notation.write(value)

    def cell(self, value: float) -> float | str:
        return self.texts[int(value)] if self.texts else float(value)

    def __str__(self) -> str:
        shown = self.texts or [self.notation.shown.brief(it) for it in (*self.values[:5], self.values[-1])]
        if self.kind != "levels":
            return f"{self.name} {shown[0]} {'to' if self.kind == 'range' else '±'} {shown[1]}"
        if len(self.values) > 5:
            return f"{self.name} {shown[0]} to {shown[-1]} in {len(self.values)} values"
        return f"{self.name} {', '.join(shown[: len(self.values)])}"


def rounded(value: float) -> float:
    """Return a variable's value with the digits that the table gives it."""
    return float(f"{value:.12g}") + 0.0


def parse_factor(variable: Variable, text: str) -> Factor:
    try:
        return _parse(variable, text.strip())
    except BadValueError as error:
        raise LinkworkError(f'"{variable.name}={shortened(text)}": {error}') from error


def _parse(variable: Variable, text: str) -> Factor:
    tolerance = _PLUS_MINUS.split(text)
    separator = ":" if ":" in text else ","
    words = [word.strip() for word in (tolerance if len(tolerance) > 1 else text.split(separator))]
    notation = Notation.of(variable, words)
    own = notation.number(variable.text)
    plain_text = bool(variable.text) and "$" not in variable.text
    if own is None and len(tolerance) == 1 and (plain_text or (separator == "," and not _numbers(notation, words))):
        texts = tuple(dict.fromkeys(word.strip() for word in text.split(",")))
        if "" in texts or not text.isprintable():
            raise BadValueError("a value is empty, or has a line break.")
        return Factor(variable.name, "levels", tuple(map(float, range(len(texts)))), texts=texts)

    def factor(kind: Literal["levels", "range", "tolerance"], *values: float) -> Factor:
        return Factor(variable.name, kind, tuple(map(rounded, values)), notation, own=own)

    def read(word: str) -> float:
        return notation.checked(notation.read(word))

    if len(tolerance) > 1 and notation.whole:
        raise BadValueError("it takes only whole numbers, so it can have no tolerance.")
    if len(tolerance) > 1:
        return factor("tolerance", *_tolerance(notation, words, own))
    if separator == ",":
        return factor("levels", *dict.fromkeys(rounded(read(word)) for word in words))
    if len(words) > 3:
        raise BadValueError(f"this has too many colons. {_FORMS}")
    low, high = map(read, words[:2])
    if rounded(low) == rounded(high) or (len(words) == 2 and low > high):
        shown = notation.shown.brief
        raise BadValueError(f"the lower end must come first, but this goes from {shown(low)} to {shown(high)}.")
    if len(words) == 2:
        return factor("range", low, high)
    if not re.fullmatch(r"[0-9]{1,7}", words[2]) or not 2 <= (count := int(words[2])) <= MOST_RUNS:
        raise BadValueError(f"the count of a grid is a whole number from 2 to {MOST_RUNS:,}, and not a step.")
    steps = ((low * (count - 1 - index) + high * index) / (count - 1) for index in range(count))
    if notation.whole:
        return factor("levels", *dict.fromkeys(map(round, steps)))
    return factor("levels", *(it if abs(it) > 1e-12 * abs(high - low) else 0.0 for it in steps))


def _numbers(notation: Notation, words: list[str]) -> bool:
    return all(notation.number(word) is not None for word in words)


def _tolerance(notation: Notation, words: list[str], own: float | None) -> tuple[float, float]:
    if len(words) != 2:
        raise BadValueError(f'this has "+-" twice. {_FORMS}')
    nominal = notation.read(words[0]) if words[0] else own
    if nominal is None:
        raise BadValueError('the file gives it no plain number, so a value must stand before the "+-".')
    relative = words[1].endswith("%") and notation.suffix != "%"
    deviation = abs(nominal) * real(words[1], None) if relative else notation.read(words[1])
    if deviation <= 0:
        raise BadValueError("a tolerance must be positive.")
    return nominal, deviation

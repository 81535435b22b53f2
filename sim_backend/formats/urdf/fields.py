"""The values of URDF's elements, and the notes that are taken while they are read."""

from __future__ import annotations

import functools
import math
import re
from typing import cast

from sim_backend.formats import limits
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.xacro.expansion import ExpandedElement
from sim_backend.model.pose import IDENTITY, UNIT_VECTORS, ZERO, Pose, Quat, Vec3, axis_angle, multiply, unit_quat, vec3
from sim_backend.model.source import Problem, Span, did_you_mean
from sim_backend.model.wording import first_names

MOST_HINTS = 10
"""Only this many errors get a spelling suggestion, which is slow for a large robot."""
_SINGLE = ("origin", "inertial", "mass", "inertia", "geometry", "parent", "child", "axis", "limit", "dynamics", "mimic")
_PARTS = ("link", "visual", "collision", "inertial")
_FOR_OTHERS = ("mujoco", "sensor", "webots", "self_collision_checking", "collision_checking", "contact_coefficients")
"""These well-known extensions say nothing about the mechanism, and are ignored without a warning."""
_STRAY_ENDING = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+))[.f;]")
"""pybullet reads a number up to the first character that does not fit. A unit, as in "5cm", is still refused."""
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def each(element: Element | None, tag: str) -> list[ExpandedElement]:
    return [cast(ExpandedElement, child) for child in element.children if child.tag == tag] if element else []


def first(element: Element | None, tag: str) -> ExpandedElement | None:
    return next(iter(each(element, tag)), None)


def label(element: Element) -> str:
    """Return how a message names the link or joint in which an element lies."""
    while element.parent and element.parent.parent:
        element = element.parent
    return f'<{element.tag} name="{shortened(element.get("name"))}">'


def roll_pitch_yaw(angles: Vec3) -> Quat:
    """Return the turns about the fixed x, y and z, in that order."""
    roll, pitch, yaw = map(axis_angle, UNIT_VECTORS, angles)
    return multiply(yaw, multiply(pitch, roll))


class FieldReader:
    """Reads the attributes of URDF elements.

    A value that is wrong is reported, and its default returned, so that reading goes on to find every problem.
    """

    def __init__(self, context: LoadContext) -> None:
        self.context = context
        self._assumed: dict[str, tuple[Span, list[str]]] = {}

    def error(self, element: Element, message: str, attribute: str = "") -> None:
        self.context.report(_span(element, attribute), f"{label(element)}: {message}")

    def warn(self, element: Element, message: str, attribute: str = "") -> None:
        self.context.report(_span(element, attribute), f"{label(element)}: {message}", "warning")

    def assume(self, element: Element, sentence: str, name: str) -> None:
        """Record an assumption. Assumptions with the same sentence are merged, and their names replace its `{}`."""
        self._assumed.setdefault(sentence, (element.head, []))[1].append(name)

    def assumptions(self) -> tuple[Problem, ...]:
        """Report the assumptions as warnings, and return them."""
        problems = []
        for sentence, (span, names) in self._assumed.items():
            problems.append(Problem.at(span, sentence.replace("{}", first_names(names, 12)), "warning"))
            self.context.report(span, problems[-1].message, "warning", sentence)
        return tuple(problems)

    def check(self, element: Element, children: tuple[str, ...] = (), attributes: tuple[str, ...] = ()) -> None:
        """Warn of the children that go unread, and of the attributes that look misspelt.

        A name with a prefix, as in `drake:proximity_properties`, is meant for another program.
        """
        seen = set()
        for child in element.children if children else ():
            tag = child.tag
            if tag in children and tag in seen and tag in _SINGLE:
                self.warn(child, f"only the first <{tag}> in a <{element.tag}> is read.")
            elif tag not in children and not self._misspelt(tag, child.tag_span, children):
                holds_parts = any(it.tag in _PARTS for it in child.walk())
                if tag not in _FOR_OTHERS and (holds_parts or ":" not in tag):
                    self.assume(child, "Elements that URDF does not have in their place are ignored: {}.", f"<{tag}>")
            seen.add(tag)
        for name, attribute in element.attributes.items() if attributes else ():
            if name not in attributes:
                self._misspelt(name, attribute.name_span, attributes)

    def _misspelt(self, name: str, span: Span, known: tuple[str, ...]) -> bool:
        if hint := _nearest(name[:30].rstrip("0123456789"), known):
            self.context.report(span, f'"{shortened(name)}" is unknown, and is ignored.{hint}', "warning")
        return bool(hint)

    def numbers(
        self, element: Element | None, name: str, counts: tuple[int, ...], *, endless: bool = False, vital: bool = True
    ) -> list[float] | None:
        """Return as many numbers as one of `counts`, or else None. Unless they are `vital`, a fault is a warning."""
        complain = self.error if vital else self.warn
        if not element or not (text := element.get(name)):
            return None
        where = f'<{element.tag}> {name} "{shortened(text)}"'
        words = re.split(r",?\s+", text.strip("[]() "))
        if len(words) not in counts and "," in text:
            words = text.replace(",", " ").split() if len(words) == 1 else words
        elif any(_THOUSANDS.fullmatch(word) for word in words):
            complain(element, f"{where} has a comma that could mark decimals or thousands. Write a point.", name)
            return None
        kept = [stray[1] if (stray := _STRAY_ENDING.fullmatch(word)) else word for word in words]
        kept = kept if "," in text else kept[: max(counts)]
        if kept != words:
            words = kept
            self.warn(element, f'{where} has more in it than belongs, and is read as "{" ".join(words)}".', name)
        try:
            values = [float(word.replace(",", ".").replace("−", "-").replace("_", "?")) for word in words]
        except ValueError:
            complain(element, f"{where} is not {'a number' if counts == (1,) else 'made of numbers'}.", name)
            return None
        if len(values) not in counts:
            complain(element, f"{where} has {len(values)} numbers, where {counts[0]} are needed.", name)
        elif any(math.isnan(it) or (abs(it) > limits.MAGNITUDE and not endless) for it in values):
            complain(element, f"{where} is not finite, or is too large.", name)
        else:
            if any("," in word for word in words):
                self.assume(element, "A comma in a number is read as a decimal point, in {}.", f"<{element.tag}>")
            return [it if abs(it) <= limits.MAGNITUDE else math.copysign(math.inf, it) for it in values]
        return None

    def number(self, element: Element | None, name: str, default: float = 0.0, *, endless: bool = False) -> float:
        return (self.numbers(element, name, (1,), endless=endless) or [default])[0]

    def amount(self, element: Element | None, name: str, *, vital: bool = True) -> float:
        """Return a number that cannot be negative. Unless it is `vital`, a negative one is taken for zero."""
        if (value := self.number(element, name)) < 0 and element:
            message = f'<{element.tag}> {name} "{shortened(element.get(name))}" cannot be negative'
            if vital:
                self.error(element, f"{message}.", name)
            else:
                self.warn(element, f"{message}, and is taken for zero.", name)
        return max(value, 0.0)

    def vector(self, element: Element | None, name: str, default: Vec3 = ZERO) -> Vec3:
        return vec3(self.numbers(element, name, (3,)) or default)

    def pose(self, holder: Element) -> Pose:
        """Return an element's `origin`."""
        if not (origin := first(holder, "origin")):
            return IDENTITY
        self.check(origin, attributes=("xyz", "rpy", "quat_xyzw"))
        rot = roll_pitch_yaw(self.vector(origin, "rpy"))
        if (quaternion := self.numbers(origin, "quat_xyzw", (4,))) and math.hypot(*quaternion) > 1e-9:
            rot = unit_quat([quaternion[3], *quaternion[:3]])
        return Pose(self.vector(origin, "xyz"), rot)


@functools.lru_cache(maxsize=1024)
def _nearest(name: str, known: tuple[str, ...]) -> str:
    return did_you_mean(name, [it for it in known if abs(len(it) - len(name)) < 3])


def _span(element: Element, attribute: str) -> Span:
    return element.attributes[attribute].span if attribute in element.attributes else element.head

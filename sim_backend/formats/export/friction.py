"""What to write so that another simulator gives two shapes the friction that they have here."""

from __future__ import annotations

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, get_args
from xml.etree.ElementTree import Element

from sim_backend.model.scene import Ground
from sim_backend.model.shapes import GROUND_LABEL, FrictionRule, Surface

_COMBINE: dict[FrictionRule, Callable[[float, float], float]] = {
    "mean": lambda a, b: math.sqrt(a * b),
    "greater": max,
    "product": operator.mul,
    "lesser": min,
}


class Geom(NamedTuple):
    """A geom that collides. The body of the ground is the empty path."""

    element: Element
    body: str
    surface: Surface


def urdf_friction(surface: Surface) -> float:
    """Return a link's coefficient: its own under Gazebo's rule, and else its friction on the default ground.

    For the geometric mean that is a square root, so pybullet's product of two such coefficients is exact.
    """
    if surface.friction_rule == "lesser":
        return surface.dynamic_friction
    return dict(surface.pairs).get(GROUND_LABEL, _sliding_friction(surface, Ground().surface, surface.friction_rule))


def friction_attributes(surface: Surface) -> dict[str, object]:
    """Return the attributes of an MJCF geom."""
    rolls = surface.rolling_friction and not surface.frictionless
    return {
        "friction": (surface.dynamic_friction, 0, surface.rolling_friction) if rolls else surface.dynamic_friction,
        "condim": 6 if rolls else 1 if surface.frictionless else None,
        "priority": surface.priority or None,
    }


def differing_pairs(geoms: Iterable[Geom]) -> Iterator[tuple[Geom, Geom, dict[str, object]]]:
    """Yield the geoms to which MuJoCo's rule would give another friction, with the attributes of their `<pair>`.

    The pairs of the first geom come first.
    """
    alike = defaultdict[Surface, list[Geom]](list)
    for geom in geoms:
        alike[geom.surface].append(geom)
    for a, b in itertools.combinations_with_replacement(alike, 2):
        rule = max(a.friction_rule, b.friction_rule, key=get_args(FrictionRule).index)
        stated = dict(a.pairs).get(b.label, dict(b.pairs).get(a.label))
        friction = _sliding_friction(a, b, rule) if stated is None else stated
        if math.isclose(friction, _sliding_friction(a, b, "greater")):
            continue
        rolling = a.rolling_friction * math.sqrt(b.static_friction) + b.rolling_friction * math.sqrt(a.static_friction)
        attributes: dict[str, object] = {
            "condim": 6 if rolling else 3 if friction else 1,
            "friction": (friction, friction, *(0, rolling, rolling) * bool(rolling)),
        }
        ends = itertools.combinations(alike[a], 2) if a == b else itertools.product(alike[a], alike[b])
        yield from ((first, second, attributes) for first, second in ends)


def _sliding_friction(a: Surface, b: Surface, rule: FrictionRule) -> float:
    deciding = [it for it in (a, b) if it.priority == max(a.priority, b.priority)]
    if all(it.frictionless for it in deciding):
        return 0.0
    return _COMBINE[rule](a.dynamic_friction, b.dynamic_friction) if deciding[1:] else deciding[0].dynamic_friction

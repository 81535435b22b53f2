"""What to write so that another simulator gives two shapes the friction that they have here."""

from __future__ import annotations

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, get_args
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from sim_backend.model.scene import Ground
from sim_backend.model.shapes import GROUND_LABEL, Friction, FrictionRule, Surface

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
    return _between(surface, replace(Ground().surface, label=GROUND_LABEL)).sliding


def friction_attributes(surface: Surface) -> dict[str, object]:
    """Return the attributes of an MJCF geom."""
    geom, usual = _as_geom(surface), Surface()
    return {
        "friction": (geom.dynamic_friction, *geom.levers * (geom.levers != usual.levers)),
        "condim": None if geom.condim == usual.condim else geom.condim,
        "priority": geom.priority or None,
    }


def differing_pairs(geoms: Iterable[Geom]) -> Iterator[tuple[Geom, Geom, dict[str, object]]]:
    """Yield the geoms to which MuJoCo's rule would give another friction, with the attributes of their `<pair>`.

    The pairs of the first geom come first.
    """
    alike = defaultdict[Surface, list[Geom]](list)
    for geom in geoms:
        alike[geom.surface].append(geom)
    for a, b in itertools.combinations_with_replacement(alike, 2):
        sliding, spinning, rolling = friction = _between(a, b)
        if all(map(math.isclose, friction, _between(_as_geom(a), _as_geom(b)))):
            continue
        attributes: dict[str, object] = {
            "condim": 6 if rolling else 4 if spinning else 3 if sliding else 1,
            "friction": (sliding, sliding, *(spinning, rolling, rolling) * bool(spinning or rolling)),
        }
        ends = itertools.combinations(alike[a], 2) if a == b else itertools.product(alike[a], alike[b])
        yield from ((first, second, attributes) for first, second in ends)


def _as_geom(surface: Surface) -> Surface:
    """Return the surface that MuJoCo makes of the attributes that are written for this one."""
    if lever := surface.rolling_friction:
        surface = replace(surface, rolling_friction=0.0, condim=6, levers=(lever, lever))
    return replace(surface, friction_rule="greater", pairs=())


def _between(a: Surface, b: Surface) -> Friction:
    """Return the coefficients that the solver gives two surfaces while they slide."""
    if stated := dict(a.pairs).get(b.label, dict(b.pairs).get(a.label)):
        return stated
    if a.priority != b.priority:
        higher = _as_geom(a if a.priority > b.priority else b)
        return Friction(higher.dynamic_friction, *higher.levers).within(higher.condim)
    rule = max(a.friction_rule, b.friction_rule, key=get_args(FrictionRule).index)
    levers = map(_COMBINE["greater" if rule == "product" else rule], a.levers, b.levers)
    both = Friction(_COMBINE[rule](a.dynamic_friction, b.dynamic_friction), *levers).within(max(a.condim, b.condim))
    lever = a.rolling_friction * math.sqrt(b.static_friction) + b.rolling_friction * math.sqrt(a.static_friction)
    return Friction(both.sliding, max(both.spinning, lever), max(both.rolling, lever))

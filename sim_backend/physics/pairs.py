"""Telling pybullet which pairs collide: by masks for whole groups, and pair by pair for the rest."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sim_backend.model.contact import ContactTable
from sim_backend.model.scene import Model
from sim_backend.physics.engine import Engine, Site
from sim_backend.physics.scenery import GROUND

_ANY, _FIXED = 1, 2
"""Two bodies with the same bit do not collide, unless that is `_ANY`."""
_PLANE, _SLAB = 4, 8
"""The two forms of the ground. The `boxy` colliders meet the slab, and all others the plane."""
_GROUP_BITS = [1 << place for place in range(4, 30)]


class PairFilter:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._bits: dict[Site, int] = {}
        self._rules: dict[tuple[Site, Site], bool] = {}
        """Every rule ever given, since pybullet forgets none and gives the ids of removed bodies to new ones."""

    def update(
        self,
        model: Model,
        colliders: Collection[tuple[str, Site]],
        new: Collection[Site],
        lump_of: Mapping[str, str],
        boxy: Collection[Site],
    ) -> None:
        """`colliders` pairs every collider with its body, and `new` gives those made since the last call.

        A collider that several bodies share meets only what all of them would. Bodies of one lump cannot move apart,
        so they never meet.
        """
        table, bit_of = ContactTable(model), _bits(model)
        sites_of: dict[str, list[Site]] = defaultdict(list)
        owners: dict[Site, list[str]] = defaultdict(list)
        for body, site in colliders:
            sites_of[body].append(site)
            owners[site].append(body)
        bit_of |= {body: _ANY for bodies in owners.values() if len(bodies) > 1 for body in bodies}
        forms = dict(zip(sites_of.get(GROUND, ()), (_PLANE, _SLAB), strict=False))

        def shunned(site: Site) -> int:
            return _FIXED | _PLANE | _SLAB if site in forms else _PLANE if site in boxy else _SLAB

        for site, (body, *_) in owners.items():
            bit = forms.get(site, bit_of[body])
            if site in new or self._bits.get(site) != bit:
                self._bits[site] = bit
                self._engine.setCollisionFilterGroupMask(*site, bit, ~(shunned(site) | (0 if bit == _ANY else bit)))

        def collide(a: str, b: str) -> bool:
            if (bit_of[a], bit_of[b]) == (_FIXED, _FIXED) or lump_of.get(a, a) == lump_of.get(b, b):
                return False
            return model.body[b if a == GROUND else a].meets_ground if GROUND in (a, b) else table.collide(a, b)

        pairs = {pair for pair in self._rules if pair[0] in owners and pair[1] in owners}
        for a, b in _doubtful_pairs(model, table, bit_of, sites_of):
            if collide(a, b) != (bit_of[a] != bit_of[b] or bit_of[a] == _ANY):
                pairs.update((min(s, t), max(s, t)) for s in sites_of[a] for t in sites_of[b] if s != t)
        lumps: dict[str, list[Site]] = defaultdict(list)
        for site, (body, *_) in sorted(owners.items()):
            if body in lump_of:
                lumps[lump_of[body]].append(site)
        pairs.update(pair for sites in lumps.values() for pair in itertools.combinations(sites, 2))
        for first, second in sorted(pairs):
            wanted = all(collide(a, b) for a in owners[first] for b in owners[second])
            wanted &= not (forms.get(first, 0) & shunned(second) or forms.get(second, 0) & shunned(first))
            if self._rules.get((first, second)) != wanted:
                self._rules[first, second] = wanted
                self._engine.setCollisionFilterPair(first[0], second[0], first[1], second[1], wanted)


def _bits(model: Model) -> dict[str, int]:
    groups = [group for group in model.contact_groups if not group.enable]
    largest = sorted(groups, key=lambda group: -len(group.bodies))[: len(_GROUP_BITS)]
    bit_of = {body.path: _ANY for body in model.bodies}
    for bit, group in reversed(list(zip(_GROUP_BITS, largest, strict=False))):
        bit_of.update(dict.fromkeys(group.bodies, bit))
    return bit_of | {body.path: _FIXED for body in model.bodies if not body.dynamical} | {GROUND: _FIXED}


def _doubtful_pairs(
    model: Model, table: ContactTable, bit_of: Mapping[str, int], solid: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each pair of bodies for which the masks might give the wrong answer."""
    yield from ((body.path, GROUND) for body in model.bodies if not body.meets_ground)
    for body, others in table.joined.items():
        yield from ((body, other) for other in (body, *others))
    for group in model.contact_groups:
        by_bit: dict[int, list[str]] = defaultdict(list)
        for body in group.bodies:
            if body in solid:
                by_bit[bit_of[body]].append(body)
        for bit, bodies in by_bit.items():
            if bit != _FIXED and group.enable == (bit != _ANY):
                yield from itertools.combinations(bodies, 2)
        if not group.enable:
            for some, more in itertools.combinations(by_bit.values(), 2):
                yield from itertools.product(some, more)

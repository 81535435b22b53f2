"""Reading an assembly's links and joints from where its bores and shafts line up.

- Parts that line up on two axes cannot move, so they are one link. On parallel guide rods, they slide.
- A nut or a collar belongs to its shaft. A pin or a bolt belongs to the heaviest link that it goes through.
- A shaft that spans the gap between two bearings of one link turns in them.
- A part with no bore that lines up belongs to the part that it touches.
- Links that line up on one axis are hinged there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim_backend.editing.cad.grouping import leading_body
from sim_backend.editing.scene import bores
from sim_backend.kinematics.forest import Partition
from sim_backend.model.extent import bounds
from sim_backend.model.pose import rotation_matrix
from sim_backend.model.scene import Model
from sim_backend.model.shapes import CylindricalFace, MeshShape

_FIT = 0.25
"""A shaft fits a bore whose radius is within this fraction of its own, which allows for a tapped hole."""
_SLENDER = 3.0
"""A pin, a bolt or a nut reaches at most this many radii of its shaft from its axis."""
_TOUCHING = 1e-4


class SuggestedJoint(NamedTuple):
    """A joint between the links that hold two parts. `face` is the bore that it goes into, in the world."""

    kind: str
    parts: tuple[str, str]
    face: CylindricalFace


class Suggestions(NamedTuple):
    """The links of an assembly, each a list of parts with the leading one first, and the joints between them."""

    links: list[list[str]]
    joints: list[SuggestedJoint]


class _Mate(NamedTuple):
    """Two cylinders that line up. The first is a bore, and the second a shaft in it or a bore beside it."""

    parts: tuple[str, str]
    faces: tuple[CylindricalFace, CylindricalFace]
    axis: int
    """Mates on one line share this number."""


def suggest(model: Model, parts: Sequence[str]) -> Suggestions:
    """Return the links and joints of these bodies as they stand at the start. What is joined already is left so."""
    return _Reasoning(model, parts).suggestions()


def _find_mates(model: Model, parts: Sequence[str]) -> list[_Mate]:
    faces = [(part, face) for part in parts for face in bores.cylinders_of(model, part, model.body[part].pose)]
    centres, mates, lines = np.array([it.center for _, it in faces]), list[_Mate](), list[CylindricalFace]()
    for index, (part, bore) in enumerate(faces):
        if not bore.bore:
            continue
        near = np.linalg.norm(np.cross(centres - bore.center, bore.axis), axis=1) < 0.1 * bore.radius
        for other_index in np.flatnonzero(near).tolist():
            other, face = faces[other_index]
            fits = abs(face.radius - bore.radius) <= _FIT * face.radius
            if other == part or not fits or (face.bore and other_index < index) or not bores.coaxial(bore, face):
                continue
            if bores.overlap(bore, face) > (-bore.radius if face.bore else 0.01 * bore.radius):
                axis = next((number for number, it in enumerate(lines) if bores.coaxial(it, bore)), len(lines))
                lines += [bore] * (axis == len(lines))
                mates.append(_Mate((part, other), (bore, face), axis))
    return mates


class _Reasoning:
    def __init__(self, model: Model, parts: Sequence[str]) -> None:
        self._model, self._parts, self._sets = model, parts, Partition()
        self._joined = [model.ends(it) for it in model.joints]
        self._mates = _find_mates(model, parts)
        self._mates_of: dict[str, list[_Mate]] = defaultdict(list)
        for mate in self._mates:
            for part in mate.parts:
                self._mates_of[part].append(mate)

    def suggestions(self) -> Suggestions:
        self._merge_bolted()
        self._merge_fasteners()
        self._merge_bolted()
        self._merge_touching()
        links = defaultdict(list)
        for part in self._parts:
            links[self._sets.find(part)].append(self._model.body[part])
        ordered = [[leading_body(it), *it] for it in links.values()]
        ordered.sort(key=lambda link: (link[0].dynamical, -sum(it.mass for it in link[1:])))
        return Suggestions([list(dict.fromkeys(it.path for it in link)) for link in ordered], self._joints())

    def _merge(self, a: str, b: str) -> bool:
        """Put two parts into one link, unless the user has put a joint between their links."""
        return self._pair((a, b)) not in map(self._pair, self._joined) and self._sets.join(a, b)

    def _pair(self, parts: tuple[str, str]) -> frozenset[str]:
        return frozenset(map(self._sets.find, parts))

    def _between_links(self) -> list[list[_Mate]]:
        pairs = defaultdict(list)
        for mate in self._mates:
            pairs[self._pair(mate.parts)].append(mate)
        return [mates for pair, mates in pairs.items() if len(pair) == 2]

    def _is_long(self, mate: _Mate) -> bool:
        """Whether a mate has a shaft of which most lies in no bore."""
        part, shaft = mate.parts[1], mate.faces[1]
        covered = sum(bores.overlap(*it.faces) for it in self._mates_of[part] if it.faces[1] is shaft)
        return not shaft.bore and covered < shaft.length / 2

    def _slides(self, mates: list[_Mate]) -> bool:
        axes = {it.axis for it in mates}
        aligned = all(bores.parallel(it.faces[0], mates[0].faces[0]) for it in mates)
        return len(axes) > 1 and aligned and axes == {it.axis for it in mates if self._is_long(it)}

    def _merge_bolted(self) -> None:
        while True:
            rigid = [it for it in self._between_links() if len({mate.axis for mate in it}) > 1 and not self._slides(it)]
            if not [it for it in rigid if self._merge(*it[0].parts)]:
                return

    def _is_fastener(self, part: str) -> bool:
        mates, body = self._mates_of[part], self._model.body[part]
        if len({it.axis for it in mates}) != 1 or not body.dynamical:
            return False
        face, reach = max((it.faces[0] for it in mates), key=lambda it: it.radius), 0.0
        for shape in body.shapes:
            if isinstance(shape.geometry, MeshShape):
                pose = body.pose @ shape.pose
                points = self._model.meshes[shape.geometry.mesh].vertices @ rotation_matrix(pose.rot).T + pose.trn
                reach = max(reach, float(np.linalg.norm(np.cross(points - face.center, face.axis), axis=1).max()))
        return reach < _SLENDER * face.radius

    def _merge_fasteners(self) -> None:
        fasteners, find = set(filter(self._is_fastener, self._parts)), self._sets.find
        for mate in self._mates:
            if fasteners.issuperset(mate.parts):
                self._merge(*mate.parts)
        masses: dict[str, float] = defaultdict(float)
        for body in (self._model.body[it] for it in self._parts):
            masses[find(body.path)] += body.mass if body.dynamical else np.inf
        holders: dict[str, list[tuple[str, _Mate]]] = defaultdict(list)
        for mate in self._mates:
            for own, other in (mate.parts, mate.parts[::-1]):
                if own in fasteners and other not in fasteners:
                    holders[find(own)].append((find(other), mate))
        for fastener, held in holders.items():
            links = list(dict.fromkeys(link for link, _ in held))
            spans = len([mate for _, mate in held if mate.parts[1] in fasteners and self._is_long(mate)]) > 1
            if len(links) > 1 or not spans:
                self._merge(max(links, key=masses.__getitem__), fastener)

    def _merge_touching(self) -> None:
        bodies = [self._model.body[it] for it in self._parts]
        boxes = np.array([bounds([(it, it.pose)], self._model.meshes) for it in bodies])
        jointed = {part for ends in self._joined for part in ends}
        for index, body in enumerate(bodies):
            if not self._mates_of[body.path] and body.dynamical and body.path not in jointed:
                shared = np.minimum(boxes[:, 1], boxes[index, 1]) - np.maximum(boxes[:, 0], boxes[index, 0]) + _TOUCHING
                volumes = shared.clip(0).prod(axis=1)
                volumes[index] = 0
                if volumes.max() > 0:
                    self._merge(bodies[int(volumes.argmax())].path, body.path)

    def _joints(self) -> list[SuggestedJoint]:
        """Three links on one pin need only two hinges, and those that go through the pin are preferred."""
        joints, hinged = [], defaultdict[int, Partition](Partition)
        joined = set(map(self._pair, self._joined))
        candidates = [(min(it, key=lambda mate: mate.faces[1].bore), self._slides(it)) for it in self._between_links()]
        for mate, slides in sorted(
            candidates, key=lambda it: (self._pair(it[0].parts) not in joined, it[0].faces[1].bore)
        ):
            if hinged[mate.axis].join(*self._pair(mate.parts)) and self._pair(mate.parts) not in joined:
                joints.append(SuggestedJoint("slider" if slides else "hinge", mate.parts, mate.faces[0]))
        return joints

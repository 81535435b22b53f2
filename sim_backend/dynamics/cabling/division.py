"""Dividing the segments of cables that are twisted or knotted together, until each is about as long as its radius.

The new points lie on a smooth curve through the old ones. What that adds to a segment's length is put into its
`misfit`, so that its tension stays as it was, and the solver takes that up slowly. Segments stay divided until a reset.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.dynamics.cable_records import GRIP, PULL, SHORT, TOUCH, TOUCHES
from sim_backend.dynamics.cabling.cable_state import FINE, CableState, turn_between
from sim_backend.dynamics.cabling.parts import Parts
from sim_backend.model.polylines import along, chords
from sim_backend.model.pose import FloatArray, multiply, unit_quat
from sim_backend.model.rotations import matrices, without_sign_flips
from sim_backend.native.layout import Table

_LONGEST_PART, _LONGEST_FINE_PART = 1.25, 0.99 * FINE
"""A part is no longer than the first, in radii, or than the second where its cable is divided finely."""
_REACH = 60.0
"""Segments are divided for this many radii each way, or as far again as they have been, so that it is seldom done."""
MOST_SEGMENTS = 40_000
"""Dividing stops before the cables have more segments than this in all."""
Counts = NDArray[np.int64]


class Entwining(Struct, frozen=True):
    """Where cables need shorter segments."""

    places: dict[str, list[float]]
    finely: bool
    """Their segments are short already, and need halving."""


def divide(cables: Sequence[CableState], found: Entwining, fixings: Table) -> list[CableState]:
    """Divide the segments near some places of some cables. Return the cables that have changed.

    Their materials must then be set again, and all the cables gathered into new tables.
    """
    moving = fixings[(fixings["on"] > 0) & ((fixings["slides"] > 0) | np.isin(fixings["kind"], (GRIP, PULL)))]
    counts = [
        _counts(it, found.places.get(it.cable.path, ()), found.finely or it.finely_divided, moving) for it in cables
    ]
    changed = [it for it, parts in zip(cables, counts, strict=True) if parts.max() > 1]
    if sum(it.sum() for it in counts) > MOST_SEGMENTS:
        for cable in cables:
            cable.points[["near_long", "halvable"]] = 0, 0
        return []
    if changed:
        _renumber(cables, counts)
    return changed


def _counts(cable: CableState, places: Sequence[float], finely: bool, moving: Table) -> Counts:
    """Return into how many parts each of the solver's segments is to be divided."""
    segments, parts = cable.points[:-1], cable.parts
    long, longest = cable.divisible(finely), _LONGEST_FINE_PART if finely else _LONGEST_PART
    reach = np.maximum(_REACH * segments["radius"], segments["length"] @ ((parts.spread(parts.counts) > 1) & ~long))
    near = (np.abs(np.subtract.outer(places, segments["place"])) < reach + segments["length"]).any(axis=0)
    chosen = near & long
    for segment in moving["segment"] - cable.first:  # What a guide, a grip or a pull holds must not move.
        chosen[max(segment - 1, 0) : max(segment + 2, 0)] = False
    return np.where(chosen, np.ceil(segments["length"] / segments["radius"] / longest), 1).astype(np.int64)


def _renumber(cables: Sequence[CableState], counts: Sequence[Counts]) -> None:
    """Give all the cables one new table of points, and let all that names a segment follow it to its first part."""
    repeats = np.concatenate([np.append(it, 1) for it in counts])
    rows = repeats.cumsum() - repeats
    points = np.concatenate([_divided(it, Parts(parts)) for it, parts in zip(cables, counts, strict=True)])
    contacts = np.zeros((len(points), TOUCHES), TOUCH)
    contacts[rows] = np.concatenate([it.contacts for it in cables]).reshape(-1, TOUCHES)

    def follow(numbers: Table, offset: int) -> None:
        """Renumber in place the segments that are written as `offset` less their rows. Those of wires do not count."""
        named = (numbers <= offset) & (offset - numbers < len(rows))
        numbers[named] = offset - rows[offset - numbers[named]]

    follow(contacts["other"], -1)
    follow(points["wrap_shape"], -2)
    contacts["segment"] = np.arange(len(points))[:, None]
    clasped = points["clasp"]["on"] > 0
    points["clasp"]["segments"][clasped] = rows[points["clasp"]["segments"][clasped]]
    for cable, parts in zip(cables, counts, strict=True):
        for name in ("segment", "point"):
            cable.fixings[name] = rows[cable.fixings[name].clip(cable.first, cable.first + len(parts))]
        first, cable.parts = int(rows[cable.first]), Parts(cable.parts.total(parts))
        last = first + int(parts.sum()) + 1
        cable.first, cable.points, cable.contacts = first, points[first:last], contacts[first:last].ravel()


def _divided(cable: CableState, parts: Parts) -> Table:
    """Return a cable's points with more between them. What depends on its materials is left to be set."""
    old = cable.points
    if not parts.divided:
        return old
    owners = np.append(parts.spread(np.arange(len(old) - 1)), len(old) - 1)
    points, counts = old[owners], np.append(parts.counts, 1)[owners]
    shares = (np.arange(len(points)) - parts.marks[owners]) / counts
    points["place"] += shares * points["length"]
    points["length"] /= counts
    points["x"] = _spaced_evenly(old, owners, shares, parts)
    points["vel"] = along(old["vel"], old["place"], points["place"])
    cut, edges = np.flatnonzero(counts > 1), np.diff(points["x"], axis=0)
    points["wound"] /= counts
    stretched = cable.spans[owners[cut]] / counts[cut]
    points["misfit"][cut] = stretched - points["wound"][cut] - np.linalg.norm(edges[cut], axis=1)
    frames = without_sign_flips(old["q"][:-1])
    points["q"][cut] = _laid_along(along(frames, _middles(old), _middles(points)[cut]), edges[cut])
    bent = np.setdiff1d(np.union1d(cut, cut + 1), (0, len(points) - 1))
    points["strain"][bent] = [turn_between(unit_quat(points["q"][it - 1]), unit_quat(points["q"][it])) for it in bent]
    if len(old) > 2:
        per_length = old["rest"][1:-1] / np.diff(_middles(old))[:, None]
        hinges = np.diff(_middles(points))[bent - 1, None]
        points["rest"][bent] = hinges * along(per_length, old["place"][1:-1], points["place"][bent])
    for name in ("bow", "easing", "misfit_rate", "lift", "touches", "strain_step", "sharper"):
        points[name][cut] = 0
    points["wrap_shape"][cut], points["groove"]["on"][cut] = -1, 0
    chorded = (old["round"] > 0) & (old["length"] > SHORT * old["radius"])  # Others have touched with their curves.
    points["sunk"][cut] |= chorded[owners[cut]]
    points["clasp"]["on"][shares > 0] = 0
    return np.asarray(points)


def _middles(points: Table) -> FloatArray:
    return np.asarray(points["place"][:-1] + points["length"][:-1] / 2)


def _spaced_evenly(old: Table, owners: Counts, shares: FloatArray, parts: Parts) -> FloatArray:
    """Return the places that lie at these shares of the length of each segment's curve."""
    along_curve = np.append(0.0, chords(_curve(old, owners, shares[:, None])).cumsum())
    wanted = np.interp(owners + shares, np.arange(len(old)), along_curve[parts.marks])
    evened = np.interp(wanted, along_curve, owners + shares) - owners
    return _curve(old, owners, np.where(shares > 0, evened, 0.0)[:, None])


def _curve(old: Table, owners: Counts, shares: FloatArray) -> FloatArray:
    """Return places on the Catmull-Rom curve, or on an arch of the right length for a segment that wraps something."""
    lengths, edges = old["length"][:-1, None], np.diff(old["x"], axis=0)
    tangents = np.gradient(old["x"], old["place"], axis=0)
    first, last = tangents[:-1] * lengths - edges, tangents[1:] * lengths - edges
    squares = (edges * edges).sum(axis=1, keepdims=True)
    outward = first - last - edges * ((first - last) * edges).sum(axis=1, keepdims=True) / squares
    height = np.sqrt(3 / 8 * old["bow"][:-1, None].clip(0) * (np.sqrt(squares) + lengths) / 2)
    arch = 4 * height * outward / (np.linalg.norm(outward, axis=1, keepdims=True) + 1e-300)
    wrapped = np.linalg.norm(arch, axis=1, keepdims=True) > np.linalg.norm(outward, axis=1, keepdims=True) / 2
    first, last, segment = np.where(wrapped, arch, first), np.where(wrapped, -arch, last), owners.clip(0, len(old) - 2)
    bulge = (1 - shares) * ((1 - shares) * first[segment] - shares * last[segment])
    return np.asarray(old["x"][owners] + shares * (edges[segment] + bulge))


def _laid_along(frames: FloatArray, edges: FloatArray) -> FloatArray:
    """Return the frames, each turned by the least rotation that lays its z along an edge."""
    frames = frames / np.linalg.norm(frames, axis=1, keepdims=True)
    z, tangents = matrices(frames)[:, :, 2], edges / np.linalg.norm(edges, axis=1, keepdims=True)
    swings = np.column_stack([1 + (z * tangents).sum(axis=1), np.cross(z, tangents)])
    return np.array([multiply(unit_quat(swing), unit_quat(q)) for swing, q in zip(swings, frames, strict=True)])

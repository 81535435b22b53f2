"""The peak loads on cables during a run, and the verdict on them by the limits of their materials."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from sim_backend.model.cables import Anchor, Cable, CableMaterial
from sim_backend.model.display_units import DEGREE_PER_METRE, MILLIMETRE
from sim_backend.model.fatigue import CableCycles, life_text
from sim_backend.model.pose import FloatArray
from sim_backend.model.wording import counted

LONGEST_SETTLING = 10.0
"""Cables get at most this many seconds to come to rest before their peak loads count."""
_MAX_VIOLATIONS = 40
"""Only this many of the worst violations of one limit are kept."""


class Quantity(NamedTuple):
    """A load that is monitored along a cable, such as tension. A larger value is worse."""

    name: str
    title: str
    unit: str
    size: float
    """This is the size of `unit` in SI."""
    limit_name: str = ""
    on_segments: bool = True
    """If false, the quantity has a value at each point instead of each segment."""

    @property
    def rated_title(self) -> str:
        return "Bend radius" if self.name == "curvature" else self.title

    def limit(self, material: CableMaterial) -> float:
        """Return the most that a material is rated for, which may be infinite."""
        stated: float | None = getattr(material, self.limit_name, None)
        return math.inf if not stated else 1 / stated if self.name == "curvature" else stated

    def rated(self, value: float) -> float:
        """Return a value as a data sheet gives it: in `rated_unit`, and a curvature as a radius."""
        if self.name == "curvature":
            return MILLIMETRE.from_si(1 / value) if value > 1e-6 else math.inf
        return value / self.size

    @property
    def rated_unit(self) -> str:
        return "mm" if self.name == "curvature" else self.unit

    def text(self, value: float) -> str:
        rated = self.rated(value)
        if self.name in ("life", "cycles"):
            return f"{life_text(value)} cycles" if self.name == "life" else f"{value:,.0f}"
        return "straight" if math.isinf(rated) else f"{figure(rated)} {self.rated_unit}".replace(" °", "°")

    def places(self, cable: Cable) -> FloatArray:
        return (cable.places[:-1] + cable.places[1:]) / 2 if self.on_segments else cable.places

    def limits(self, cable: Cable, materials: Mapping[str, CableMaterial]) -> FloatArray:
        """Return the limit at each of `places`. Where two materials meet, the stricter counts."""
        each = np.array([self.limit(materials[name]) for name, _ in cable.makeup])
        return each if self.on_segments else np.minimum(np.append(each[0], each), np.append(each, each[-1]))


QUANTITIES = {
    it.name: it
    for it in (
        Quantity("curvature", "Curvature", "1/m", 1.0, "min_bend_radius", on_segments=False),
        Quantity("twist", "Twist", "°/m", DEGREE_PER_METRE.size, "max_twist", on_segments=False),
        Quantity("tension", "Tension", "N", 1.0, "max_tension"),
        Quantity("contact_force", "Contact force", "N", 1.0),
    )
}


def figure(value: float) -> str:
    """Return three significant digits, or all of the whole part, and never an exponent."""
    if not math.isfinite(value):
        return "∞"
    decimals = min(max(2 - math.floor(math.log10(abs(value))), 0), 4) if abs(value) >= 5e-5 else 0
    return f"{value:z.{decimals}f}".replace("-", "−")


class Peak(Struct, frozen=True):
    """The largest value of a quantity, with its time and its place along the cable."""

    value: float
    time: float
    at: float


class PeakHistory(Struct, frozen=True, eq=False):
    """One quantity over time, on the part of a cable that is of one material."""

    quantity: str
    material: str
    peaks: np.ndarray[Any, np.dtype[np.float64]]
    """Each row is the value, time and place of the peak in one of n equal intervals of the run, shape (n, 3)."""

    def peak(self, rows: slice = slice(None)) -> Peak:
        peaks = self.peaks[rows]
        return Peak(*peaks[peaks[:, 0].argmax()].tolist())


class Rubbing(Struct, frozen=True):
    """The sliding contact of a cable with one other object, summed over the run."""

    against: str
    distance: float
    """The cable slid this far over the object."""
    force: float
    """This is the peak normal force on any segment."""
    rubbed: np.ndarray[Any, np.dtype[np.float64]]
    """This is the sliding distance on each segment, shape (n,)."""
    start: float
    end: float
    """`start` and `end` bound the length of cable that the object touched."""


class ClampLoad(Struct, frozen=True):
    """The peak force and torque of a cable on one of its anchors."""

    anchor: Anchor
    force: float
    time: float
    """This is the time of the peak force."""
    torque: float


class CableFindings(Struct, frozen=True, eq=False):
    """The peak loads, permanent set and contacts of one cable over a run."""

    cable: str
    since: float
    until: float
    worst: dict[str, np.ndarray[Any, np.dtype[np.float64]]]
    """This holds each quantity's peak at each place, and the time of that peak, shape (2, places)."""
    traces: tuple[PeakHistory, ...]
    set_bend: np.ndarray[Any, np.dtype[np.float64]]
    """This is the permanent curvature at each point, shape (n + 1,)."""
    set_twist: np.ndarray[Any, np.dtype[np.float64]]
    rubbings: tuple[Rubbing, ...]
    clamps: tuple[ClampLoad, ...]

    def peak(self, quantity: str) -> Peak:
        return max((it.peak() for it in self.traces if it.quantity == quantity), key=lambda peak: peak.value)


class WireFindings(Struct, frozen=True, eq=False):
    """The peak loads of one wire over a run, with those of any piece that was cut from it."""

    wire: str
    since: float
    until: float
    traces: tuple[PeakHistory, ...]
    """The first is its tension. If it has sheaves, the second is its curvature round the smallest."""


class Violation(Struct, frozen=True):
    """An interval of time during which a limit was exceeded."""

    start: float
    end: float
    peak: Peak


class Verdict(Struct, frozen=True):
    """The comparison of a peak with one limit of one material of a cable."""

    cable: str
    material: str
    quantity: Quantity
    limit: float
    peak: Peak
    violations: tuple[Violation, ...]

    @property
    def passed(self) -> bool:
        return self.peak.value <= self.limit

    @property
    def failed(self) -> bool:
        return not self.passed

    @property
    def worst_text(self) -> str:
        return self.quantity.text(self.peak.value)

    @property
    def margin(self) -> float:
        """Return the margin as a fraction of the data sheet's limit. It is negative if the limit was exceeded."""
        share = self.quantity.rated(self.peak.value) / self.quantity.rated(self.limit) - 1
        return share if self.quantity.name == "curvature" else -share

    @property
    def margin_text(self) -> str:
        margin = self.margin
        return "> +999%" if margin > 9.99 else f"{margin:+.{int(abs(margin) < 0.1)}%}".replace("-", "−")

    def __str__(self) -> str:
        text, peak = self.quantity.text, self.peak
        place = f", {MILLIMETRE.text(peak.at, 0)} along at {peak.time:.2f} s" if peak.value else ""
        return (
            f"{'pass' if self.passed else 'FAIL'}  {self.cable}: "
            f"{self.quantity.rated_title.lower()} {self.worst_text}, limit {text(self.limit)}, "
            f"margin {self.margin_text}{place}"
        )


class Findings(Struct, frozen=True, eq=False):
    """The result of a cable check: each cable's peak loads, and the verdicts on them."""

    cables: tuple[CableFindings, ...] = ()
    """Only cables that have been through a step are listed."""
    materials: dict[str, CableMaterial] = {}
    """These are the materials with their current values."""
    timestep: float = 0.0
    segments: dict[str, int] = {}
    variables: dict[str, str] = {}
    """These are the scene's variables that were overridden."""
    notes: tuple[str, ...] = ()
    """These sentences say what was done in the run."""
    further_notes: tuple[str, ...] = ()
    """These are the `notes` that were not also given as warnings during the run."""
    unfinished: bool = False
    """This is true while a program is under way, when staying within the limits is not yet a pass."""
    finer: Findings | None = None
    """These are the findings of the same run with half the segment length and half the step."""
    settling: bool = False
    """This is true while the cables settle, when no load is recorded yet."""
    program: str = ""
    """This names the table that was played to its end."""
    following_error: str = ""
    """This says which joint did not follow the program, in which case the cables missed the intended motion."""
    cycles: tuple[CableCycles, ...] = ()
    wires: tuple[WireFindings, ...] = ()
    compression: dict[str, np.ndarray[Any, np.dtype[np.float64]]] = {}
    """For each cable, this holds each segment's greatest compressive force, and the time of that, shape (2, n)."""

    @property
    def recorded(self) -> bool:
        """Whether any cable or wire has been through a step."""
        return bool(self.cables or self.wires)

    def cycles_of(self, cable: str) -> CableCycles | None:
        return next((it for it in self.cycles if it.cable == cable), None)

    def life_of(self, cable: Cable) -> str:
        """Return a sentence on a cable's life, which is empty unless its material rates one."""
        if not (found := self.cycles_of(cable.path)) or not found.rated:
            return ""
        if not found.damage.any():
            return f"{cable.path} is not flexed enough to use any of its rated life."
        passes, at = (
            "cycles of the program" if self.program else "repeats of this run",
            cable.places[found.weakest_point],
        )
        place = MILLIMETRE.text(at, 0)
        return f"{cable.path} has a life of {life_text(found.life)} {passes}, and is weakest {place} along."

    @property
    def verdicts(self) -> list[Verdict]:
        owners = [*((it.cable, it.traces) for it in self.cables), *((it.wire, it.traces) for it in self.wires)]
        return [
            Verdict(path, trace.material, QUANTITIES[trace.quantity], limit, trace.peak(), _violations(trace, limit))
            for path, traces in owners
            for trace in traces
            if math.isfinite(limit := QUANTITIES[trace.quantity].limit(self.materials[trace.material]))
        ]

    @property
    def passed(self) -> bool:
        """Whether any program was followed and every limit held, in the finer run too."""
        return not self.failed

    @property
    def failed(self) -> bool:
        return bool(
            self.following_error or any(it.failed for it in self.verdicts) or (self.finer and self.finer.failed)
        )

    @property
    def summary(self) -> str:
        verdicts = self.verdicts
        failed, limits = sum(it.failed for it in verdicts), counted(len(verdicts), "limit")
        if failed:
            return f"Fails {failed} of {limits}"
        if self.following_error:
            return "No verdict: the program was not followed"
        if self.failed:
            return "Fails in the finer run"
        if self.settling:
            return "No verdict yet: the cables are settling"
        if not verdicts:
            return "No verdict: no material states a limit" if self.recorded else "No verdict: nothing has run"
        return "Within its limits so far" if self.unfinished else f"Passes {'all ' * (len(verdicts) > 1)}{limits}"


def true_runs(flags: np.ndarray[Any, np.dtype[np.bool_]]) -> Iterator[slice]:
    """Yield each run of true values."""
    for start, end in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist():
        yield slice(start, end)


def _violations(trace: PeakHistory, limit: float) -> tuple[Violation, ...]:
    times = trace.peaks[:, 1].tolist()
    found = [
        Violation(times[it.start], times[it.stop - 1], trace.peak(it)) for it in true_runs(trace.peaks[:, 0] > limit)
    ]
    return tuple(sorted(found, key=lambda it: -it.peak.value)[:_MAX_VIOLATIONS])

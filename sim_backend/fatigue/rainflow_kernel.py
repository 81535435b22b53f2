"""Rainflow counting by the four-point rule, which takes one sample at a time."""

from __future__ import annotations

import math

from sim_backend.fatigue import records
from sim_backend.fatigue.records import CLASSES, CLASSES_PER_OCTAVE, DEPTH, FEED, PLANES
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables

LAYOUT = records.LAYOUT


def run(s: Tables, command: int) -> int:
    for index in range(len(s.places)):
        if command == FEED:
            _feed(s, index)
        else:
            _total(s, index)
    return 0


@kernel
def _feed(s: Tables, index: int) -> None:
    place = s.places[index]
    for plane in range(PLANES + 1):
        channel, angle = s.channels[index * (PLANES + 1) + plane], math.pi * plane / PLANES
        x, y, z = (math.cos(angle), math.sin(angle), 0.0) if plane < PLANES else (0.0, 0.0, 1.0)
        for step in range(s.waiting[0]):
            sample = s.samples[step * len(s.places) + index]
            _take(channel, (x * sample[0] + y * sample[1] + z * sample[2]) * place.per_length, place.gate)


@kernel
def _take(channel: Row, value: float, gate: float) -> None:
    """The last reversal is provisional: it follows the signal until that has turned back by `gate`."""
    points, depth = channel.reversals, channel.depth
    if depth > 1 and (value - points[depth - 1]) * (points[depth - 1] - points[depth - 2]) > 0:
        depth -= 1
    elif depth > 0 and not abs(value - points[depth - 1]) >= gate:
        return
    elif depth == DEPTH:  # In a swing that dies away, the newest reversals are the smallest, and close first.
        _count(channel, abs(points[depth - 1] - points[depth - 2]), gate)
        depth -= 2
    points[depth] = value
    depth += 1
    while depth >= 4:
        inner = abs(points[depth - 2] - points[depth - 3])
        if inner > abs(value - points[depth - 2]) or inner > abs(points[depth - 3] - points[depth - 4]):
            break
        _count(channel, inner, gate)
        depth -= 2
        points[depth - 1] = value
    channel.depth = depth


@kernel
def _count(channel: Row, span: float, gate: float) -> None:
    which = min(max(int(CLASSES_PER_OCTAVE * math.log(span / gate) / math.log(2.0)), 0), CLASSES - 1)
    count, spans = channel.classes[which]
    channel.classes[which] = count + 1.0, spans + span


@kernel
def _total(s: Tables, index: int) -> None:
    """Sum up one pass of a run that repeats, in which the open reversals close against those of the next pass."""
    place, worst = s.places[index], (0.0, 0.0, 0.0)
    for plane in range(PLANES):
        found = _closed(s, s.channels[index * (PLANES + 1) + plane], place, place.rated_range[0])
        if found[2] > worst[2]:
            worst = found
    twist = _closed(s, s.channels[index * (PLANES + 1) + PLANES], place, place.rated_range[1])
    place.cycles, place.largest, place.equivalent = (worst[0], twist[0]), (worst[1], twist[1]), (worst[2], twist[2])


@kernel
def _closed(s: Tables, channel: Row, place: Row, rated_range: float) -> tuple[float, float, float]:
    """Return a channel's number of cycles, its largest range and its equivalent cycles. It is left as it is."""
    copy, low, high = s.scratch[0], channel.reversals[0], channel.reversals[0]
    copy.depth = channel.depth
    for which in range(CLASSES):
        copy.classes[which] = channel.classes[which]
    for at in range(channel.depth):
        value = channel.reversals[at]
        copy.reversals[at], low, high = value, min(low, value), max(high, value)
    for at in range(channel.depth):
        _take(copy, channel.reversals[at], place.gate)
    cycles = equivalent = 0.0
    for which in range(CLASSES):
        count, spans = copy.classes[which]
        if count > 0:
            cycles += count
            equivalent += count * (spans / count / rated_range) ** place.exponent
    return cycles, high - low, equivalent

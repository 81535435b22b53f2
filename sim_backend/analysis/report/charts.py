"""The layout of a line chart, in the SVG coordinates that the report's template draws."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sim_backend.model.findings import figure
from sim_backend.model.pose import FloatArray

_WIDTH, _HEIGHT = 440, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 426, 20, 162
_LETTER_WIDTH = 6.2
Line = tuple[FloatArray, FloatArray]


class ChartPath(NamedTuple):
    """The data of an SVG path, and its CSS class."""

    data: str
    style: str


class ChartLabel(NamedTuple):
    """A text at a point. `anchor` is SVG's `text-anchor`."""

    text: str
    x: float
    y: float
    anchor: str
    style: str = ""


class LineChart(NamedTuple):
    """Everything that one chart draws. `marker` is the position of the peak, if that is within the chart."""

    title: str
    paths: list[ChartPath]
    labels: list[ChartLabel]
    marker: tuple[float, float] | None
    width: int = _WIDTH
    height: int = _HEIGHT


def chart(title: str, x_label: str, lines: Sequence[Line], limits: Sequence[Line], top: float,
          posts: Sequence[tuple[float, str]] = (), worst: tuple[float, float] | None = None) -> LineChart:  # fmt: skip
    """Lay out values from 0 to about `top`. `posts` are named vertical lines, and `worst` is a point to mark.

    A limit that is above the chart is drawn along its top, and says so.
    """
    start, end = min(float(x[0]) for x, _ in lines), max(float(x[-1]) for x, _ in lines)
    start, end = 0.0 if 0 < start < end / 20 else start, max(end, start + 1e-6)
    y_step = tick_spacing(top := top if top > 1e-9 else 1.0)
    top = y_step * math.ceil(top * 1.02 / y_step)

    def x_of(value: float) -> float:
        return round(_LEFT + (value - start) / (end - start) * (_RIGHT - _LEFT), 1)

    def y_of(value: float) -> float:
        return round(_BOTTOM - min(value / top, 1.0) * (_BOTTOM - _TOP), 1)

    def path(line: Line, kind: str) -> ChartPath:
        """A curve leaves the picture at the top, and a limit that is not stated leaves a gap."""
        steps, seen = [], False
        inside = line[1] <= top
        near = inside | (np.append(inside[1:], False) | np.append(False, inside[:-1])) & (kind == "curve")
        for x, y, shown in zip(line[0].tolist(), line[1].tolist(), near.tolist(), strict=True):
            if shown:
                steps.append(f"{'L' if seen else 'M'}{x_of(x)} {y_of(y)}")
            seen = shown
        return ChartPath("".join(steps), kind)

    paths, labels, x_step = [], [], tick_spacing(end - start)
    for value in np.arange(0, top + y_step / 2, y_step).tolist():
        paths.append(ChartPath(f"M{_LEFT} {y_of(value)}H{_RIGHT}", "grid"))
        labels.append(ChartLabel(f"{value:.6g}", _LEFT - 6, y_of(value) + 4, "end"))
    for value in np.arange(math.ceil(start / x_step) * x_step, end + x_step * 1e-6, x_step).tolist():
        paths.append(ChartPath(f"M{x_of(value)} {_BOTTOM}v4", "post"))
        labels.append(ChartLabel(f"{value:z.6g}", x_of(value), _BOTTOM + 17, "middle"))
    labels.append(ChartLabel(x_label, (_LEFT + _RIGHT) / 2, _HEIGHT - 4, "middle"))
    paths += [ChartPath(f"M{x_of(post)} {_TOP}V{_BOTTOM}", "post") for post, _ in posts]
    labels += _post_labels([(x_of(post), name) for post, name in posts])
    stated = sorted({value for _, values in limits for value in values.tolist() if math.isfinite(value)})
    for value in (value for value in stated if value <= top):
        labels.append(ChartLabel(f"limit {figure(value)}", _LEFT + 4, max(y_of(value) - 4, _TOP + 11), "start", "fail"))
    if above := [value for value in stated if value > top]:
        paths.append(ChartPath(f"M{_LEFT} {_TOP}H{_RIGHT}", "limit"))
        labels.append(ChartLabel(f"↑ limit {figure(above[0])}, off the scale", _RIGHT - 4, _TOP + 12, "end", "fail"))
    paths += [*(path(line, "limit") for line in limits), *(path(line, "curve") for line in lines)]
    return LineChart(title, paths, labels, (x_of(worst[0]), y_of(worst[1])) if worst and worst[1] <= top else None)


def _post_labels(posts: Sequence[tuple[float, str]]) -> Iterator[ChartLabel]:
    """Yield the names above the posts, leaving out any that would run into the one before."""
    free = 0.0
    for x, name in posts:
        width = _LETTER_WIDTH * len(name)
        if (start := min(max(x - width / 2, 0.0), _WIDTH - width)) >= free:
            yield ChartLabel(name, round(start + width / 2, 1), _TOP - 6, "middle")
            free = start + width + 4


def tick_spacing(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(step * power for step in (1, 2, 5, 10) if span / (step * power) <= 6)

"""A line chart as SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sim_backend.analysis.report.markup import Html, tag
from sim_backend.model.pose import FloatArray

_WIDTH, _HEIGHT = 440, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 426, 10, 152
Line = tuple[FloatArray, FloatArray]


def chart(title: str, across: str, lines: Sequence[Line], limits: Sequence[Line], top: float,
          posts: Sequence[float] = (), worst: tuple[float, float] | None = None) -> Html:  # fmt: skip
    """Draw values from 0 to about `top`. `posts` are upright lines, and `worst` is a point to mark."""
    start, end = min(float(x[0]) for x, _ in lines), max(float(x[-1]) for x, _ in lines)
    end = max(end, start + 1e-6)
    rise = _tick(top := top if top > 1e-9 else 1.0)
    top = rise * math.ceil(top * 1.02 / rise)

    def x_of(value: float) -> float:
        return round(_LEFT + (value - start) / (end - start) * (_RIGHT - _LEFT), 1)

    def y_of(value: float) -> float:
        return round(_BOTTOM - min(value / top, 1.0) * (_BOTTOM - _TOP), 1)

    def path(line: Line, kind: str) -> Html:
        """A curve leaves the picture at the top, and a limit that is not stated leaves a gap."""
        steps, seen = [], False
        inside = line[1] <= top
        near = inside | (np.append(inside[1:], False) | np.append(False, inside[:-1])) & (kind == "curve")
        for x, y, shown in zip(line[0].tolist(), line[1].tolist(), near.tolist(), strict=True):
            if shown:
                steps.append(f"{'L' if seen else 'M'}{x_of(x)} {y_of(y)}")
            seen = shown
        return tag("path", d="".join(steps), class_=kind)

    parts, stride = [], _tick(end - start)
    for value in np.arange(0, top + rise / 2, rise).tolist():
        parts.append(tag("path", d=f"M{_LEFT} {y_of(value)}H{_RIGHT}", class_="grid"))
        parts.append(tag("text", f"{value:.6g}", x=_LEFT - 6, y=y_of(value) + 4, text_anchor="end"))
    for value in np.arange(math.ceil(start / stride) * stride, end + stride * 1e-6, stride).tolist():
        parts.append(tag("path", d=f"M{x_of(value)} {_BOTTOM}v4", class_="post"))
        parts.append(tag("text", f"{value:z.6g}", x=x_of(value), y=_BOTTOM + 17, text_anchor="middle"))
    parts.append(tag("text", across, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 4, text_anchor="middle"))
    parts += [tag("path", d=f"M{x_of(post)} {_TOP}V{_BOTTOM}", class_="post") for post in posts]
    parts += [*(path(line, "limit") for line in limits), *(path(line, "curve") for line in lines)]
    if worst and worst[1] <= top:
        parts.append(tag("circle", cx=x_of(worst[0]), cy=y_of(worst[1]), r=3.5))
    picture = tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title)
    return tag("figure", tag("figcaption", title), picture)


def _tick(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(step * power for step in (1, 2, 5, 10) if span / (step * power) <= 6)

"""The layout of a study's chart, in the SVG coordinates that the report's template draws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sim_backend.analysis.report.charts import ChartLabel, ChartPath, tick_spacing
from sim_backend.studies.charts import ChartData
from sim_backend.studies.table import RunTable

_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 426, 12, 222
_MOST_POINTS, _MOST_NAMES, _MOST_CELLS, _SHADES, _SERIES_STYLES = 2000, 9, 100, 10, 6


@dataclass
class Drawing:
    """What one chart draws. `legend` has the label and the CSS class of each series."""

    title: str
    paths: list[ChartPath] = field(default_factory=list)
    labels: list[ChartLabel] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)
    marker: None = None
    width: int = 440
    height: int = 260


class _Axis:
    def __init__(self, values: Sequence[float], names: Sequence[str], start: float, end: float) -> None:
        low, high = (min(values), max(values)) if values else (0.0, 1.0)
        margin = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1.0
        self._low, self._high = (-0.5, len(names) - 0.5) if names else (low - margin, high + margin)
        self._start, self._end = start, end
        if names:
            self.ticks = [(float(at), name) for at, name in enumerate(names)][:: math.ceil(len(names) / _MOST_NAMES)]
        else:
            step = tick_spacing(self._high - self._low)
            counts = range(math.ceil(self._low / step), math.floor(self._high / step) + 1)
            self.ticks = [(count * step, f"{count * step:z.7g}") for count in counts]

    def __call__(self, value: float) -> float:
        return round(self._start + float(value - self._low) / (self._high - self._low) * (self._end - self._start), 1)


def drawing_of(chart: ChartData, table: RunTable) -> Drawing:
    xs = [value for it in chart.series if len(it.x) for value in (it.x.min(), it.x.max())]
    ys = [*(value for it in chart.series if len(it.y) for value in (it.y.min(), it.y.max())), *chart.limits]
    if chart.bins:
        xs, ys = [*chart.bins[0], *chart.limits], [0.0, *chart.bins[1]]
    x, y = _Axis(xs, chart.x_names, _LEFT, _RIGHT), _Axis(ys, chart.y_names, _BOTTOM, _TOP)
    drawing = Drawing(f"{chart.cell_label} by {chart.y_label}" if chart.cell_label else chart.y_label)
    for value, name in y.ticks:
        drawing.paths.append(ChartPath(f"M{_LEFT} {y(value)}H{_RIGHT}", "grid"))
        drawing.labels.append(ChartLabel(name, _LEFT - 6, y(value) + 4, "end"))
    for value, name in x.ticks:
        drawing.paths.append(ChartPath(f"M{x(value)} {_BOTTOM}v4", "post"))
        drawing.labels.append(ChartLabel(name, x(value), _BOTTOM + 17, "middle"))
    drawing.labels.append(ChartLabel(chart.x_label, (_LEFT + _RIGHT) / 2, drawing.height - 4, "middle"))
    if chart.bins:
        edges, counts = chart.bins
        bars = (f"M{x(a)} {y(0)}V{y(n)}H{x(b)}V{y(0)}Z" for a, b, n in zip(edges, edges[1:], counts, strict=False))
        drawing.paths.append(ChartPath("".join(bars), "bars"))
    _add_cells(drawing, chart, x, y)
    _add_series(drawing, chart, table, x, y)
    for limit in chart.limits:
        line = f"M{x(limit)} {_TOP}V{_BOTTOM}" if chart.bins else f"M{_LEFT} {y(limit)}H{_RIGHT}"
        drawing.paths.append(ChartPath(line, "limit"))
    return drawing


def _add_series(drawing: Drawing, chart: ChartData, table: RunTable, x: _Axis, y: _Axis) -> None:
    for index, series in enumerate(chart.series):
        style, kept = f"series{index % _SERIES_STYLES}", slice(None, None, len(series.x) // _MOST_POINTS + 1)
        points = [f"{x(a)} {y(b)}" for a, b in zip(series.x[kept], series.y[kept], strict=True)]
        passed = table.passed(series.rows[kept])
        if series.joined and points:
            drawing.paths.append(ChartPath("M" + "L".join(points), f"curve {style}"))
        for wanted, kind in ((False, "failing"), (True, style)):
            dots = "".join(f"M{point}h0" for point, it in zip(points, passed, strict=True) if it == wanted)
            drawing.paths.append(ChartPath(dots, f"dots {kind}"))
        drawing.legend += [(series.label, style)] * bool(series.label)
    if any(not table.passed(it.rows).all() for it in chart.series):
        drawing.legend.append(("fails", "failing"))


def _add_cells(drawing: Drawing, chart: ChartData, x: _Axis, y: _Axis) -> None:
    if chart.cells is None or np.isnan(chart.cells).all():
        return
    low, high = np.nanmin(chart.cells), np.nanmax(chart.cells)
    across, up = (math.ceil(count / _MOST_CELLS) for count in chart.cells.shape)
    shades = np.minimum((chart.cells[::across, ::up] - low) / (high - low or 1) * _SHADES, _SHADES - 1) // 1
    for shade in range(_SHADES):
        corners = np.argwhere(shades == shade) * (across, up) - 0.5
        boxes = (f"M{x(i)} {y(j)}H{x(i + across)}V{y(j + up)}H{x(i)}Z" for i, j in corners)
        drawing.paths.append(ChartPath("".join(boxes), f"shade{shade}"))
    drawing.legend += [(f"{low + (high - low) * at / 9:z.4g}", f"shade{at}") for at in (0, 3, 6, 9)]

"""A quantity along one cable: as it is now, the worst of the run, and its limit."""

from __future__ import annotations

from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from sim_backend.model.display_units import MILLIMETRE

# isort: split
import pyqtgraph as pg  # After PySide6, so that it takes that binding.

from widgets.cables.inspector import CableInspector
from widgets.common.theme import colours

_LEAST_SPAN = 0.01


class LengthPlot(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """Plots a quantity's present value, worst value and limit along one cable."""

    def __init__(self, inspector: CableInspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Plot along the cable")
        self.setAcceptDrops(False)
        self.setMinimumSize(160, 6 * self.fontMetrics().height())
        self.area = pg.ViewBox(enableMenu=False, enableMouse=False)
        self.area.unregister()  # pyqtgraph's list of all views warns when we quit.
        self.now, self.worst, self.limit = (pg.PlotCurveItem(connect="finite") for _ in range(3))
        self.clamps = pg.ScatterPlotItem(symbol="t1", size=8, pen=None)
        self.place = pg.InfiniteLine()
        for item in (self.worst, self.limit, self.now, self.clamps, self.place):
            self.area.addItem(item, ignoreBounds=True)
        self._left, self._bottom = pg.AxisItem("left"), pg.AxisItem("bottom")
        self._left.setWidth(self.fontMetrics().horizontalAdvance("−0000 1/m"))
        self._left.tickStrings = lambda values, *_: [f"{it:z.6g} {inspector.quantity.unit}" for it in values]
        self._bottom.tickStrings = lambda values, *_: [f"{it:z.8g} mm" for it in values]
        for axis in (self._left, self._bottom):
            axis.linkToView(self.area)
            axis.setZValue(-1000)
            axis.setStyle(maxTickLevel=0, maxTextLevel=0, tickLength=-3)
        self._left.setGrid(70)
        self.ci.setContentsMargins(0, 4, 8, 0)
        self.ci.setSpacing(0)
        for item, row, column in ((self._left, 0, 0), (self.area, 0, 1), (self._bottom, 1, 1)):
            self.ci.addItem(item, row, column)
        self.scene().sigMouseClicked.connect(self._on_click)
        self.restyle()

    def restyle(self) -> None:
        theme = colours()
        self.setBackground(theme.base)
        for axis in (self._left, self._bottom):
            axis.setPen(theme.disabled)
            axis.setTextPen(theme.faint)
        self.now.setPen(theme.accent)
        self.worst.setPen(theme.warning)
        self.limit.setPen(theme.error, style=Qt.PenStyle.DashLine)
        self.clamps.setBrush(theme.faint)
        self.place.setPen(theme.text)

    def refresh(self) -> None:
        inspector, cable, frame, quantity = (
            self._inspector,
            self._inspector.cable,
            self._inspector.frame,
            self._inspector.quantity,
        )
        if not (cable and frame):
            return
        places, found = MILLIMETRE.from_si(quantity.places(cable)), inspector.findings_of(cable.path)
        now = inspector.along(quantity, cable, frame) / quantity.size
        now = np.abs(now) if quantity.name == "twist" else now  # Its limit holds either way round.
        worst = found.worst[quantity.name][0] / quantity.size if found else np.full(len(places), np.nan)
        limit = (
            quantity.limits(cable, inspector.bench.client.model.cable_material | inspector.findings.materials)
            / quantity.size
        )
        for curve, values in ((self.now, now), (self.worst, worst), (self.limit, limit)):
            known = np.isfinite(values).any()
            curve.setData(places if known else [], values if known else [])
        low, high = min(float(now.min()), 0.0), max(float(np.fmax(now, worst).max()), _LEAST_SPAN)
        high = float(limit[limit < 5 * high].max(initial=high))  # A limit that is far off would flatten the curve.
        self.area.setRange(xRange=(0, MILLIMETRE.from_si(cable.rest_length)), yRange=(low, high), padding=None)
        self.clamps.setData([MILLIMETRE.from_si(it.at) for it in frame.anchors], [low] * len(frame.anchors))
        self.place.setVisible(inspector.at is not None)
        self.place.setValue(MILLIMETRE.from_si(inspector.at or 0.0))
        self._left.picture = None  # Its unit may have changed while its range has not.
        self._left.update()

    def _on_click(self, event: Any) -> None:
        if cable := self._inspector.cable:
            at = MILLIMETRE.to_si(self.area.mapSceneToView(event.scenePos()).x())
            self._inspector.choose(cable.path, min(max(at, 0.0), cable.rest_length))

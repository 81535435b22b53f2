"""Drawing over the picture in the world's coordinates. Widths and radii are in logical pixels, and nothing hides it."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen, QPolygonF

from sim_backend.model.pose import FloatArray, Vec3
from widgets.viewport.camera import CameraView
from widgets.viewport.hud import qcolor
from widgets.viewport.theme import ViewTheme

_ANGLES = np.linspace(0, math.tau, 49)[:, None]
_WIDEST_LABEL = 300


def ellipse(centre: ArrayLike, first: ArrayLike, second: ArrayLike) -> FloatArray:
    """Return a closed line of points, given two half axes."""
    return np.asarray(centre + np.cos(_ANGLES) * np.asarray(first) + np.sin(_ANGLES) * np.asarray(second))


class Sketch:
    """Lets a tool draw lines, dots and labels over the view, in world coordinates."""

    def __init__(self, painter: QPainter, lens: CameraView, theme: ViewTheme, covered: QRectF) -> None:
        self.lens, self.theme = lens, theme
        self._painter, self._covered = painter, covered

    def line(
        self, points: ArrayLike, color: Vec3, width: float = 1.5, alpha: float = 1.0, *, dashed: bool = False
    ) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        self._painter.setPen(QPen(qcolor(color, alpha), width, style, Qt.PenCapStyle.RoundCap))
        for run in self._ahead(np.asarray(points, dtype=float)):
            self._painter.drawPolyline(run)

    def spokes(self, hub: ArrayLike, ends: FloatArray, color: Vec3, width: float = 1.0, alpha: float = 1.0) -> None:
        """Draw a line from one point to each of many, shape (n, 3)."""
        lens, nearest = self.lens, 0.02 * self.lens.focus
        lines = np.stack(np.broadcast_arrays(np.asarray(hub, dtype=float), ends), axis=1)
        spare = lens.depth(lines) - nearest
        lines, spare = lines[(spare > 0).any(axis=1)], spare[(spare > 0).any(axis=1)]
        behind = np.minimum(spare, 0.0)
        lines += (lines[:, ::-1] - lines) * (behind / (behind - np.abs(spare[:, ::-1]) - 1e-300))[..., None]
        self._painter.setPen(QPen(qcolor(color, alpha), width))
        self._painter.drawLines([QLineF(*line) for line in self.lens.pixels(lines).reshape(-1, 4).tolist()])

    def points(self, points: FloatArray, color: Vec3, size: float) -> None:
        """Draw many small squares, shape (n, 3)."""
        ahead = points[self.lens.depth(points) > 0.02 * self.lens.focus]
        self._painter.setPen(QPen(qcolor(color), size))
        self._painter.drawPoints(QPolygonF([QPointF(x, y) for x, y in self.lens.pixels(ahead).tolist()]))

    def face(self, corners: ArrayLike, color: Vec3, alpha: float) -> None:
        """Fill a flat polygon."""
        points = np.asarray(corners, dtype=float)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(qcolor(color, alpha))
        runs = self._ahead(np.vstack([points, points[:1]]))
        self._painter.drawPolygon(QPolygonF([point for run in runs for point in run.toList()]))

    def dot(self, point: ArrayLike, color: Vec3, radius: float = 5.0) -> None:
        if pixel := self.lens.project(point):
            self._painter.setPen(QPen(qcolor(self.theme.panel), 1.5))
            self._painter.setBrush(qcolor(color))
            self._painter.drawEllipse(QPointF(*pixel), radius, radius)

    def arrow(self, start: ArrayLike, end: ArrayLike, color: Vec3, width: float = 2.0) -> None:
        self.line(np.array([start, end]), color, width)
        tail, tip = self.lens.project(start), self.lens.project(end)
        if tail and tip and (length := math.dist(tail, tip)):
            along = (QPointF(*tip) - QPointF(*tail)) * ((2.5 + width) / length)
            across, middle = QPointF(-along.y(), along.x()), QPointF(*tip) - along
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(qcolor(color))
            self._painter.drawPolygon(QPolygonF([middle + along * 2.4, middle + across, middle - across]))

    def label(self, point: ArrayLike, text: str, color: Vec3 | None = None, gap: float = 14.0) -> None:
        """Write plain text below a point, kept within the picture and clear of what covers it."""
        if not text or not (pixel := self.lens.project(point)):
            return
        painter, flags = self._painter, Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignHCenter
        widest = min(_WIDEST_LABEL, self.lens.width - 24)
        # The painter's own `boundingRect` measures nothing after a shape that was drawn without a pen.
        box = QFontMetricsF(painter.font()).boundingRect(QRectF(0, 0, widest, 1000), flags, text).adjusted(-8, -4, 8, 4)
        below = pixel[1] + gap + box.height() < self.lens.height
        left, top = pixel[0] - box.width() / 2, pixel[1] + gap if below else pixel[1] - gap - box.height()
        box.moveTo(
            min(max(left, 4), self.lens.width - box.width() - 4), min(max(top, 4), self.lens.height - box.height() - 4)
        )
        if box.intersects(covered := self._covered):
            if covered.left() > box.width() + 8:
                box.moveRight(covered.left() - 4)
            else:
                box.moveBottom(max(covered.top() - 4, box.height()))
        painter.setPen(QPen(qcolor(color), 1.5) if color else Qt.PenStyle.NoPen)
        painter.setBrush(qcolor(self.theme.panel, 0.9))
        painter.drawRoundedRect(box, 7, 7)
        painter.setPen(qcolor(self.theme.text))
        painter.drawText(box.adjusted(7, 4, -7, -4), flags, text)

    def _ahead(self, points: FloatArray) -> list[QPolygonF]:
        """Return in pixels the stretches of a line that lie ahead of the eye."""
        spare = (self.lens.depth(points) - 0.02 * self.lens.focus).tolist()
        runs: list[list[FloatArray]] = [[]]
        for index, point in enumerate(points):
            if index and (spare[index] > 0) != (spare[index - 1] > 0):
                runs[-1].append(point + (points[index - 1] - point) * spare[index] / (spare[index] - spare[index - 1]))
            if spare[index] > 0:
                runs[-1].append(point)
            elif runs[-1]:
                runs.append([])
        pixels = (self.lens.pixels(np.array(run)).tolist() for run in runs if run)
        return [QPolygonF([QPointF(x, y) for x, y in run]) for run in pixels]

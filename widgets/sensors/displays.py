"""The tiles of the Sensors panel: a camera's picture, and a lidar's scan seen from above."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from sim_backend.editing.scene.adding import round_number
from sim_backend.model import sensors as s
from widgets.common.text import tooltip
from widgets.common.theme import colours
from widgets.sensors.rays import RAY, scan
from widgets.viewport.hud import qcolor
from widgets.viewport.theme import ALARM

_GOLDEN = 0.618034
"""Hues that are this far apart never repeat, and neighbours differ."""


def coloured(picture: NDArray[Any]) -> NDArray[np.uint8]:
    """Return any channel as colours. Near is bright, each body has a hue, and where there is nothing it is black."""
    if picture.ndim == 3:
        return np.ascontiguousarray(picture)
    if picture.dtype.kind == "f":
        seen = np.isfinite(picture)
        middle = float(np.median(picture[seen])) if seen.any() else 1.0
        grey = 255 / (1 + picture / max(middle, 1e-9))
        return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
    hues = np.arange(int(picture.max()) + 2)[:, None] * _GOLDEN + np.array([0, 1 / 3, 2 / 3])
    palette = (155 + 90 * np.cos(math.tau * hues)).astype(np.uint8)
    palette[0] = 0
    return np.asarray(palette[picture + 1])


class Tile(QWidget):
    """Shows one camera's or lidar's newest sample, under its name. A click selects the sensor."""

    clicked = Signal(str)

    def __init__(self, sensor: s.CameraSensor | s.Lidar, title: str) -> None:
        super().__init__()
        self.sensor, self._title = sensor, title
        self.sample: s.SensorFrame | None = None
        self._reach = 0.0
        """A scan is drawn out to this many metres."""
        self._target = QRectF()
        self.setAccessibleName(title)
        self.setMouseTracking(True)
        self.setMinimumSize(90, 9 * self.fontMetrics().height())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_sample(self, sample: s.SensorFrame | None) -> None:
        self.sample = sample
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(self.sensor.path)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(self.reading_at(event.position())), self)

    def reading_at(self, point: QPointF) -> str:
        """Return the value of the pixel or the ray at a point of the tile."""
        sample, sensor, box = self.sample, self.sensor, self._target
        if not sample or not box.contains(point):
            return ""
        across, down = (point.x() - box.left()) / box.width(), (point.y() - box.top()) / box.height()
        if isinstance(sensor, s.Lidar):
            directions, ranges = scan(sensor, sample)
            if not len(ranges):
                return ""
            ray = int((directions[:, :2] @ (0.5 - down, 0.5 - across)).argmax())
            return f"ranges[{ray * sample.stride}] = {min(ranges[ray], sensor.max):.3f} m"
        if (picture := sample.picture) is None:
            return ""
        across, down = min(across, 1 - 1e-9), min(down, 1 - 1e-9)
        value = picture[int(down * picture.shape[0]), int(across * picture.shape[1])]
        if picture.dtype.kind == "i":
            text = sample.names[value] if value >= 0 else "nothing"
        else:
            text = " ".join(map(str, value)) if picture.ndim == 3 else f"{value:.3f} m"
        return f"[{int(down * sensor.height)}, {int(across * sensor.width)}] = {text}"

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height()
        area = QRectF(0, line + 2, self.width(), self.height() - line - 2)
        with QPainter(self) as painter:
            painter.setPen(QColor(colours().faint))
            title = self.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideLeft, self.width())
            painter.drawText(QRectF(0, 0, self.width(), line), Qt.AlignmentFlag.AlignHCenter, title)
            if isinstance(self.sensor, s.Lidar) and self.sample:
                self._paint_scan(painter, self._fit(area, 1.0), self.sensor, self.sample)
            elif self.sample and self.sample.picture is not None:
                rgb = coloured(self.sample.picture)
                height, width, _ = rgb.shape
                image = QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
                painter.drawImage(self._fit(area, width / height), image)
            elif self.sample:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area, flags, "Past pictures are not kept.")

    def _fit(self, area: QRectF, aspect: float) -> QRectF:
        width = min(area.width(), area.height() * aspect)
        self._target = QRectF(area.center().x() - width / 2, area.top(), width, width / aspect)
        return self._target

    def _paint_scan(self, painter: QPainter, box: QRectF, lidar: s.Lidar, sample: s.SensorFrame) -> None:
        """Its x points up the tile, and its y to the left. The scale changes only when the hits no longer suit it."""
        theme, (directions, ranges) = colours(), scan(lidar, sample)
        hit = np.isfinite(ranges)
        usual = max(float(np.percentile(ranges[hit], 90)) if hit.any() else lidar.max, 1e-3)
        if not self._reach / 4 < usual <= self._reach:
            self._reach = min(round_number(1.6 * usual), lidar.max)
        centre, radius = box.center(), box.width() / 2 - 1
        lengths = np.minimum(ranges, lidar.max)[:, None] * radius / self._reach
        pixels = (centre.x(), centre.y()) - lengths * directions[:, 1::-1]
        points = [QPointF(x, y) for x, y in pixels.tolist()]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(box)
        painter.fillRect(box, QColor(theme.base))
        painter.setPen(QColor(theme.line))
        for share in (0.5, 1.0):
            painter.drawEllipse(centre, share * radius, share * radius)
        painter.setPen(Qt.PenStyle.NoPen)
        if lidar.layers == 1:
            painter.setBrush(qcolor(RAY, 0.16))
            painter.drawPolygon(QPolygonF(points if lidar.angle > 6.28 else [centre, *points]))
        painter.setBrush(QColor(theme.text))
        painter.drawPolygon(QPolygonF([centre + QPointF(x, y) for x, y in ((0, -6), (4, 4), (-4, 4))]))
        painter.setPen(QPen(qcolor(ALARM), 2.5))
        painter.drawPoints(QPolygonF([point for point, real in zip(points, hit, strict=True) if real]))
        painter.setPen(QColor(theme.faint))
        painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom, f"{self._reach:g} m ")

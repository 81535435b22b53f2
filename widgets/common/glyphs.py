"""Icons from the Material Design font that QtAwesome ships.

QtAwesome itself is never imported: by way of QtPy it builds every class of Qt, a seventh of the window's start.
Only `_font` knows where QtAwesome keeps its files, and the tests compare the result with QtAwesome's public API.
"""

from __future__ import annotations

import functools
import importlib.util
import json
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap


def glyph_icon(name: str, colour: str, disabled_colour: str) -> QIcon:
    family, codes = _font()
    return QIcon(_Glyph(family, chr(int(codes[name], 16)), colour, disabled_colour))


@functools.cache
def _font() -> tuple[str, dict[str, str]]:
    spec = importlib.util.find_spec("qtawesome")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("No module named 'qtawesome'", name="qtawesome")
    folder = Path(spec.origin).parent / "fonts"
    font, codes = (next(folder.glob(f"materialdesignicons6-*.{ending}")) for ending in ("ttf", "json"))
    number = QFontDatabase.addApplicationFont(str(font))
    return QFontDatabase.applicationFontFamilies(number)[0], json.loads(codes.read_bytes())


class _Glyph(QIconEngine):
    def __init__(self, family: str, character: str, colour: str, disabled_colour: str) -> None:
        super().__init__()
        self._look = family, character, colour, disabled_colour

    def clone(self) -> QIconEngine:
        return _Glyph(*self._look)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, _state: QIcon.State) -> None:
        family, character, colour, disabled_colour = self._look
        font = QFont(family)
        font.setPixelSize(max(1, round(0.875 * rect.height())))
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        painter.save()
        painter.setFont(font)
        painter.setPen(QColor(disabled_colour if mode == QIcon.Mode.Disabled else colour))
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        picture = QPixmap(size)
        picture.fill(Qt.GlobalColor.transparent)
        if not picture.isNull():
            with QPainter(picture) as painter:
                self.paint(painter, QRect(QPoint(), size), mode, state)
        return picture

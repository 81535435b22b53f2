"""The library of robots and scenes, as cards with pictures. One click opens one, running."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QModelIndex, QPersistentModelIndex, QPoint, QRect, QRectF, QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QDrag,
    QFont,
    QHelpEvent,
    QImage,
    QImageReader,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPixmap,
    QPixmapCache,
    QTextLayout,
)
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QListWidget,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from sim_backend.commands.files import Load
from sim_backend.formats import LibraryEntry
from widgets.common.text import tooltip
from widgets.common.theme import colours, icon
from widgets.core.panel import Workbench

_PAD = 6
_Index = QModelIndex | QPersistentModelIndex
_read_ahead: dict[Path, QImage] = {}


def read_ahead(entries: Iterable[LibraryEntry]) -> None:
    """Decode the pictures of cards that will soon be drawn, on another core. Each waits until it is first drawn."""

    def read(files: list[Path]) -> None:
        for file in files:
            _read_ahead[file] = QImageReader(str(file)).read()

    threading.Thread(target=read, args=([it.picture for it in entries if it.picture],)).start()


def open_alone(bench: Workbench, source: str, *, run: bool) -> None:
    bench.before_replacing(lambda: bench.client.send(Load(source, alone=True, run=run)))


class LibraryCards(QListWidget):
    """Shows library entries as rows with a small picture, or as `tiles` with a large one."""

    def __init__(self, bench: Workbench, *, tiles: bool = False) -> None:
        super().__init__()
        self.entries: list[LibraryEntry] = []
        self.headings: dict[int, str] = {}
        """These stand above the rows that begin a subject."""
        self.tile = QSize(204, 202)
        self._bench, self._client = bench, bench.client
        self._pressed: LibraryEntry | None = None
        self._pressed_at = QPoint()
        self.take_robot: Callable[[str, bool], bool] = lambda _source, _adds: False
        """This hook is offered each click, and returns whether it has put the robot in the scene."""
        self.setItemDelegate(_CardPainter(self, tiles))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        if tiles:
            self.setFlow(QListWidget.Flow.LeftToRight)
            self.setWrapping(True)

    def show_entries(self, entries: list[LibraryEntry], subjects: Sequence[str] = ()) -> None:
        """`subjects`, if given, has one for each entry."""
        headings = {row: it for row, it in enumerate(subjects) if not row or it != subjects[row - 1]}
        if (entries, headings) == (self.entries, self.headings):
            return
        self.clear()
        self.entries, self.headings = entries, headings
        self.addItems([entry.name for entry in entries])

    def heading_height(self, row: int) -> int:
        return (self.fontMetrics().height() + 2 * _PAD) * (row in self.headings)

    def card_rect(self, row: int) -> QRect:
        """Return the place of a row's card, without its heading."""
        return self.visualItemRect(self.item(row)).adjusted(0, self.heading_height(row), 0, 0)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (entry := self._entry_at(event.pos())):
            adding = ". To add it to the scene, click + or drag it into the view."
            how = "Click to run it" + (adding if entry.kind == "robot" else ".")
            self.itemAt(event.pos()).setToolTip(tooltip("\n".join(filter(None, (entry.description, how)))))
        return super().viewportEvent(event)

    def set_tile_width(self, width: int) -> None:
        self.tile = QSize(width, (width - 2 * _PAD) * 2 // 3 + 4 * self.fontMetrics().height() + 3 * _PAD)
        self.scheduleDelayedItemsLayout()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed_at = event.position().toPoint()
        self._pressed = (
            self._entry_at(event.position().toPoint()) if event.button() == Qt.MouseButton.LeftButton else None
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        far = (event.position().toPoint() - self._pressed_at).manhattanLength() > 2 * QApplication.startDragDistance()
        if not (entry := self._pressed):
            super().mouseMoveEvent(event)
        elif far:
            self._pressed, data, drag = None, QMimeData(), QDrag(self)
            data.setUrls([QUrl.fromLocalFile(str(entry.file))])
            drag.setMimeData(data)
            drag.setPixmap(icon("robot-industrial", colours().accent).pixmap(32))
            drag.exec(Qt.DropAction.CopyAction)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Do nothing, because the first click has already opened the entry."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        entry, pressed, self._pressed = self._entry_at(point), self._pressed, None
        if entry and entry == pressed:
            adds = entry.kind == "robot" and add_button(self.card_rect(self.indexAt(point).row())).contains(point)
            self._choose(str(entry.file), adds)

    def _choose(self, source: str, adds: bool) -> None:
        if not self.take_robot(source, adds):
            self._client.send(Load(source)) if adds else open_alone(self._bench, source, run=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentRow() >= 0:
            self._choose(str(self.entries[self.currentRow()].file), False)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not (entry := self._entry_at(event.pos())):
            return
        source = str(entry.file)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Open and Run", lambda: open_alone(self._bench, source, run=True))
        menu.addAction("Open Stopped", lambda: open_alone(self._bench, source, run=False))
        if entry.kind == "robot":
            menu.addAction("Add to the Scene", lambda: self._choose(source, True))
        menu.popup(event.globalPos())

    def _entry_at(self, point: QPoint) -> LibraryEntry | None:
        index = self.indexAt(point)
        return self.entries[index.row()] if index.isValid() and self.card_rect(index.row()).contains(point) else None


def add_button(card: QRect) -> QRect:
    return QRect(card.right() - _PAD - 22, card.top() + _PAD, 22, 22)


class _CardPainter(QStyledItemDelegate):
    def __init__(self, cards: LibraryCards, tiles: bool) -> None:
        super().__init__(cards)
        self._cards = cards
        self._tiles = tiles

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        height = 4 * self._cards.fontMetrics().height() + 2 * _PAD + self._cards.heading_height(index.row())
        return self._cards.tile if self._tiles else QSize(160, height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        entry, theme = self._cards.entries[index.row()], colours()
        whole: QRect = option.rect  # type: ignore[attr-defined]
        card = whole.adjusted(0, self._cards.heading_height(index.row()), 0, 0)
        lit = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)  # type: ignore[attr-defined]
        inner = card.adjusted(_PAD, _PAD, -_PAD, -_PAD)
        if self._tiles:
            picture = QRect(inner.topLeft(), QSize(inner.width(), inner.width() * 2 // 3))
            words = inner.adjusted(2, picture.height() + _PAD, -2, 0)
        else:
            picture = QRect(inner.topLeft(), QSize(inner.height() * 5 // 4, inner.height()))
            words = inner.adjusted(picture.width() + 8, 0, 0, 0)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if heading := self._cards.headings.get(index.row()):
            painter.setPen(QColor(theme.accent))
            painter.drawText(card.left() + _PAD, card.top() - _PAD // 2 - 1, heading)
        painter.setPen(Qt.PenStyle.NoPen)
        if lit:
            painter.setBrush(QColor(theme.tint))
            painter.drawRoundedRect(card.adjusted(2, 2, -2, -2), 7, 7)
        _draw_picture(painter, picture, entry)
        _draw_words(painter, words, entry, self._cards.font())
        if lit and entry.kind == "robot":
            icon("plus-circle", theme.accent).paint(painter, add_button(card))
        painter.restore()


def _draw_picture(painter: QPainter, area: QRect, entry: LibraryEntry) -> None:
    outline = QPainterPath()
    outline.addRoundedRect(QRectF(area), 5, 5)
    picture = (
        _cropped(entry.picture, area.size() * painter.device().devicePixelRatioF()) if entry.picture else QPixmap()
    )
    if picture.isNull():
        painter.fillPath(outline, QColor(colours().window))
        symbol = icon("robot-industrial" if entry.kind == "robot" else "cube-outline", colours().faint)
        symbol.paint(painter, area.adjusted(12, 12, -12, -12))
        return
    painter.save()
    painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
    painter.drawPixmap(area, picture)
    painter.restore()


def _cropped(file: Path, size: QSize) -> QPixmap:
    key, picture = f"{file} {size.width()} {size.height()}", QPixmap()
    if QPixmapCache.find(key, picture):
        return picture
    image = _read_ahead.pop(file) if file in _read_ahead else QImage(str(file))
    if not image.isNull():
        fill = Qt.AspectRatioMode.KeepAspectRatioByExpanding
        image = image.scaled(size, fill, Qt.TransformationMode.SmoothTransformation)
        spare = image.size() - size
        picture = QPixmap.fromImage(image.copy(QRect(QPoint(spare.width() // 2, spare.height() // 2), size)))
        QPixmapCache.insert(key, picture)
    return picture


def _draw_words(painter: QPainter, area: QRect, entry: LibraryEntry, font: QFont) -> None:
    def draw_line(text: str, top: int) -> int:
        metrics = painter.fontMetrics()
        painter.drawText(
            area.left(), top + metrics.ascent(), metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        )
        return top + metrics.height()

    bold, small = QFont(font), QFont(font)
    bold.setBold(True)
    small.setPointSizeF(font.pointSizeF() * 0.9)
    painter.setFont(bold)
    painter.setPen(QColor(colours().text))
    top = draw_line(entry.name, area.top()) + 2
    painter.setFont(small)
    painter.setPen(QColor(colours().faint))
    text = " ".join(entry.description.split()) or f"A {entry.kind}."
    layout = QTextLayout(text, small)
    layout.beginLayout()
    for lines_left in range((area.bottom() + 2 - top) // painter.fontMetrics().height(), 0, -1):
        if not (line := layout.createLine()).isValid():
            break
        line.setLineWidth(area.width())
        rest = text[line.textStart() :]
        top = draw_line(rest if lines_left == 1 else rest[: line.textLength()].rstrip(), top)
    layout.endLayout()

"""The tree of everything in a scene. A branch is filled only when it is opened."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QMimeData, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QContextMenuEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from sim_backend.editing.scene import naming
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats.elements import ELEMENTS, JOINTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.signals import signals_of
from widgets.common.signal_drag import SIGNALS_MIME, signals_mime
from widgets.common.text import tooltip
from widgets.common.theme import colours, icon
from widgets.core.actions import literal
from widgets.scene_tools.session import EditSession

ICONS = {
    **dict.fromkeys(JOINTS, "link-variant"),
    "robot": "robot-industrial-outline", "body": "cube", "namespace": "folder-outline", "import": "import",
    "connector": "axis-arrow", "box": "cube-outline", "sphere": "sphere", "cylinder": "cylinder", "capsule": "pill",
    "mesh": "vector-triangle", "attach": "paperclip", "pmat": "texture-box", "vmat": "palette-outline",
    "light": "lightbulb-outline", "camera": "video-outline", "gear": "cog-outline", "ground": "grid",
    "cable": "cable-data", "cable_material": "texture-box", "controllers": "gamepad-variant-outline",
    "wire": "hook", "winch": "engine-outline", "sheave": "record-circle-outline", "eye": "circle-outline",
    "bar": "vector-line", "pose": "angle-acute", "fluid": "waves", "gripper": "pliers",
    "range_sensor": "ray-start-arrow", "lidar": "radar", "camera_sensor": "camera-outline", "imu": "rotate-orbit",
    "line_sensor": "road-variant", "touch_sensor": "gesture-tap", "encoder": "counter", "gps": "crosshairs-gps",
    "target": "map-marker-outline", "program": "playlist-play", "move": "arrow-right", "wait": "timer-sand",
}  # fmt: skip
"""An element that is not listed gets a dot."""
_SETTINGS = ("desc", "sky", "view", "gravity")
"""The form shows these as the scene's settings."""
_LAST = ("pmat", "vmat", "cable_material", "ground")
_READINGS = ("range", "accel", "brightness", "ticks")
_MOST_MATCHES = 300
_EYE, _LOCK = 1, 2
_PATH = Qt.ItemDataRole.UserRole


class _Row(NamedTuple):
    """All that the tree shows of one node."""

    path: str
    tag: str
    note: str
    generated: bool
    renamable: bool
    hidden: bool
    locked: bool
    has_children: bool


class SceneTree(QTreeWidget):
    """Lists the scene's elements, to select, rename, hide and lock them."""

    def __init__(self, session: EditSession) -> None:
        super().__init__()
        self._session = session
        self.items: dict[str, QTreeWidgetItem] = {}
        self.menu_actions: Sequence[QAction | None] = ()
        self._opened: set[str] = set()
        self._revealed: set[str] = set()
        """These branches were opened only to show the selection, and close when it leaves them."""
        self._filter = ""
        self._kept: set[str] | None = None
        self._listed: dict[str, list[_Row]] = {}
        """These are the rows of each branch that has been filled."""
        self._theme = colours()
        self._quiet = False
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTreeView::item { border: none; padding: 1px 2px; }")
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTreeWidget.EditTrigger.DoubleClicked)
        self.setExpandsOnDoubleClick(False)
        self.setDragDropMode(QTreeWidget.DragDropMode.DragOnly)
        self.setAccessibleName("Scene tree")
        header = self.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(16)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column in (_EYE, _LOCK):
            header.resizeSection(column, 25)
        self.itemExpanded.connect(self._on_expanded)
        self.itemCollapsed.connect(lambda item: self._opened.discard(item.data(0, _PATH)))
        self.itemSelectionChanged.connect(self._on_chosen)
        self.itemChanged.connect(self._on_renamed)

    def set_filter(self, text: str) -> None:
        self._filter = text.strip().casefold()
        self.rebuild()

    def refresh(self) -> None:
        """Rebuild, unless that would give the same rows, as it does after most edits."""
        outline = self._session.outline
        same = (
            path in outline.nodes and self._rows(outline, outline.nodes[path]) == rows
            for path, rows in self._listed.items()
        )
        if self._listed and not self._filter and self._theme is colours() and all(same):
            self.show_selection()
        else:
            self.rebuild()

    def rebuild(self) -> None:
        outline, scrolled, current = self._session.outline, self.verticalScrollBar().value(), self.currentItem()
        path = current.data(0, _PATH) if current else ""
        self._kept = None
        if self._filter:
            texts = ((it, f"{it.path.rpartition('/')[2]} {it.tag}".casefold()) for it in outline.nodes.values())
            matches = [node for node, text in texts if self._filter in text][:_MOST_MATCHES]
            self._kept = {above.path for node in matches for above in node.outward()}
        self._quiet = True
        self.clear()
        self.items.clear()
        self._listed, self._theme = {}, colours()
        self._fill(self.invisibleRootItem(), outline.root)
        if path in self.items:
            self.setCurrentItem(self.items[path], 0, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        self._quiet = False
        self.show_selection()

    def show_selection(self) -> None:
        if self._quiet:
            return
        self._quiet, chosen = True, QItemSelection()
        needed = {above.path for node in self._session.selected for above in list(node.outward())[1:]}
        for path in (self._revealed - needed) & self.items.keys():
            self.items[path].setExpanded(False)
        self._revealed &= needed
        for node in self._session.selected:
            for above in reversed(list(node.outward())[1:]):
                if above.path in self.items and not self.items[above.path].isExpanded():
                    self._revealed.add(above.path)
                    self.items[above.path].setExpanded(True)
            if item := self.items.get(node.path):
                if chosen.isEmpty():
                    self.scrollToItem(item)
                chosen.select(self.indexFromItem(item, 0), self.indexFromItem(item, _LOCK))
        self.selectionModel().select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._quiet = False

    def rename(self) -> None:
        if item := self.items.get(next(iter(self._session.paths), "")):
            self.setFocus()
            self.editItem(item)

    def mimeTypes(self) -> list[str]:
        return [SIGNALS_MIME]

    def mimeData(self, items: Sequence[QTreeWidgetItem]) -> QMimeData:
        """A drag carries what is most often plotted: a joint's positions, or where a thing is."""
        model, names = self._session.bench.client.model, []
        known = signals_of(model)
        for path in dict.fromkeys(item.data(0, _PATH) for item in items):
            if path in model.joint and model.joint[path].axes:
                names += [f"{axis}.pos" for axis in model.joint[path].axis_paths]
            else:
                usual = (f"{path}.{it}" for it in ("pos", "trn", "com", "force", "min_bend_radius", *_READINGS))
                names += [name for name in usual if name in known][:1]
        return signals_mime(names)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, session = event.position().toPoint(), self._session
        item, column = self.itemAt(point), self.columnAt(point.x())
        if item and column > 0 and not item.icon(column).isNull() and event.button() == Qt.MouseButton.LeftButton:
            session.toggle(session.hidden if column == _EYE else session.locked, [item.data(0, _PATH)])
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.columnAt(event.position().toPoint().x()) > 0:
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        bench, menu = self._session.bench, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for action in self.menu_actions:
            menu.addAction(action) if action else menu.addSeparator()
        first = self._session.paths[:1]
        if signals := [it for it in signals_of(bench.client.model).values() if it.path in first]:
            plots = menu.addMenu("&Plot")
            for signal in signals:
                plots.addAction(literal(signal.attribute.name), partial(bench.messages.plot_wanted.emit, [signal.name]))
        menu.popup(event.globalPos())

    def _children(self, node: Node) -> list[Node]:
        kept = self._kept
        shown = (it for it in node.children.values() if it.tag not in _SETTINGS and (kept is None or it.path in kept))
        return sorted(shown, key=lambda it: it.tag in _LAST)

    def _rows(self, outline: Outline, holder: Node) -> list[_Row]:
        def row(node: Node) -> _Row:
            path, source = node.path, outline.source(node)
            return _Row(
                path,
                "robot" if path in outline.model.robot else node.tag,
                f"\nIt {source.sentence}." if source else "",
                bool(source and source.kind != "robot"),
                not source and naming.is_named(node),
                self._session.is_hidden(path),
                self._session.is_locked(path),
                bool(self._children(node)),
            )

        return list(map(row, self._children(holder)))

    def _fill(self, parent: QTreeWidgetItem, holder: Node) -> None:
        theme, outline = colours(), self._session.outline
        made: dict[tuple[str, str], object] = {}

        def set_icon(item: QTreeWidgetItem, column: int, name: str, colour: str) -> None:
            if (name, colour) not in made:
                made[name, colour] = icon(name, colour)
            item.setData(column, Qt.ItemDataRole.DecorationRole, made[name, colour])

        rows = self._listed[holder.path] = self._rows(outline, holder)
        for node, row in zip(self._children(holder), rows, strict=True):
            item = self.items[row.path] = QTreeWidgetItem([row.path.rpartition("/")[2]])
            item.setData(0, _PATH, row.path)
            set_icon(item, 0, ICONS.get(row.tag, "circle-small"), theme.faint)
            item.setToolTip(0, tooltip(f"{row.tag}: {ELEMENTS[row.tag].help}{row.note}"))
            if row.generated:
                font = self.font()
                font.setItalic(True)
                item.setFont(0, font)
            if row.renamable:
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            if row.tag in ("robot", "body", "cable", "wire", "namespace", "import"):
                hidden, locked = row.hidden, row.locked
                set_icon(item, _EYE, "eye-off" if hidden else "eye-outline", theme.accent if hidden else theme.disabled)
                lock = ("lock", theme.accent) if locked else ("lock-open-variant-outline", theme.disabled)
                set_icon(item, _LOCK, *lock)
                item.setToolTip(_EYE, "Show" if hidden else "Hide. It still takes part in the simulation")
                item.setToolTip(_LOCK, "Unlock" if locked else "Lock, so that it is not picked, moved or deleted")
                if hidden:
                    item.setForeground(0, QColor(theme.disabled))
            parent.addChild(item)
            if row.has_children:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
                if row.path in self._opened or self._kept is not None:
                    self._fill(item, node)
                    item.setExpanded(True)

    def _on_expanded(self, item: QTreeWidgetItem) -> None:
        path = item.data(0, _PATH)
        if self._kept is None:
            self._opened.add(path)
        if not item.childCount() and (node := self._session.outline.nodes.get(path)):
            self._fill(item, node)

    def _on_chosen(self) -> None:
        if not self._quiet:
            self._quiet = True
            self._session.bench.selection.set(item.data(0, _PATH) for item in self.selectedItems())
            self._quiet = False

    def _on_renamed(self, item: QTreeWidgetItem) -> None:
        path, name = item.data(0, _PATH), item.text(0)
        if not self._quiet and name != path.rpartition("/")[2]:
            self._listed = {}  # If the name is refused, the row must get its old one back.
            QTimer.singleShot(0, self, partial(rename, self._session, path, name))  # The item's editor is still open.


def rename(session: EditSession, path: str, name: str) -> None:
    def edit() -> str:
        new = naming.rename(session.editor, path, name)
        session.follow_renaming(path, new)
        return new

    session.attempt(edit, selects=True)

"""The tree of everything in a scene. A branch is filled only when it is opened."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QMimeData, Qt, QTimer
from PySide6.QtGui import QAction, QColor, QContextMenuEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from sim_backend.editing.scene import naming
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

    def _fill(self, parent: QTreeWidgetItem, holder: Node) -> None:
        session, theme, outline = self._session, colours(), self._session.outline
        made: dict[tuple[str, str], object] = {}

        def set_icon(item: QTreeWidgetItem, column: int, name: str, colour: str) -> None:
            if (name, colour) not in made:
                made[name, colour] = icon(name, colour)
            item.setData(column, Qt.ItemDataRole.DecorationRole, made[name, colour])

        for node in self._children(holder):
            item = self.items[node.path] = QTreeWidgetItem([node.path.rpartition("/")[2]])
            tag, source = "robot" if node.path in outline.model.robot else node.tag, outline.source(node)
            item.setData(0, _PATH, node.path)
            set_icon(item, 0, ICONS.get(tag, "circle-small"), theme.faint)
            note = f"\nIt {source.sentence}." if source else ""
            item.setToolTip(0, tooltip(f"{tag}: {ELEMENTS[tag].help}{note}"))
            if source and source.kind != "robot":
                font = self.font()
                font.setItalic(True)
                item.setFont(0, font)
            if not source and naming.is_named(node):
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            if tag in ("robot", "body", "cable", "wire", "namespace", "import"):
                hidden, locked = session.is_hidden(node.path), session.is_locked(node.path)
                set_icon(item, _EYE, "eye-off" if hidden else "eye-outline", theme.accent if hidden else theme.disabled)
                lock = ("lock", theme.accent) if locked else ("lock-open-variant-outline", theme.disabled)
                set_icon(item, _LOCK, *lock)
                item.setToolTip(_EYE, "Show" if hidden else "Hide. It still takes part in the simulation")
                item.setToolTip(_LOCK, "Unlock" if locked else "Lock, so that it is not picked, moved or deleted")
                if hidden:
                    item.setForeground(0, QColor(theme.disabled))
            parent.addChild(item)
            if self._children(node):
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
                if node.path in self._opened or self._kept is not None:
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
            QTimer.singleShot(0, self, partial(rename, self._session, path, name))  # The item's editor is still open.


def rename(session: EditSession, path: str, name: str) -> None:
    def edit() -> str:
        new = naming.rename(session.editor, path, name)
        session.follow_renaming(path, new)
        return new

    session.attempt(edit, selects=True)

"""Puts the parts of building a scene together, with the File menu's actions for scenes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QLineEdit, QMainWindow

from app.actions.export import export_action
from app.editing.questions import ask
from app.editing.save_as import ask_save_as
from app.features.controllers import ControllerActions
from sim_backend.commands.files import Load
from sim_backend.editing.scene import files
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Reply
from widgets.building.add_actions import AddActions
from widgets.building.edit_actions import EditActions
from widgets.building.form import PropertiesPanel
from widgets.building.gear_dialog import gear_action
from widgets.building.lab_actions import LabActions
from widgets.building.moving import MoveTool
from widgets.building.panel import ScenePanel
from widgets.building.resizing import ResizeTool
from widgets.building.sketching.tool import SketchTool
from widgets.building.two_points import JoinTool, MeasureTool
from widgets.cad.actions import CadActions
from widgets.core.actions import Action
from widgets.library.panel import LibraryPanel
from widgets.scene_tools.dialogs import FormDialog, ask_for_file
from widgets.scene_tools.session import EditSession
from widgets.view.panel import ViewPanel

_ADD_BUTTONS = (
    "add_box",
    "add_sphere",
    "add_cylinder",
    "add_capsule",
    "add_mesh",
    "place_robot",
    "add_light",
    "add_camera",
)
_LAB_BUTTONS = ("add_walls", "add_line", "add_picture", "add_table", "add_bin", "add_ramp", "new_controller")
_EDIT_BUTTONS = ("duplicate", "repeat", "tool_join", "drop", "keep_pose", "delete", "snap", "local_axes")
_TREE_MENU = ("rename", "group_link", "duplicate", "repeat", "", "cut", "copy", "paste", "delete", "", "drop", "hide",
              "lock", "frame_selection", "", "go_to_source", "save_as_robot")  # fmt: skip
_LOCAL_KEYS = ("cut", "copy", "paste", "delete", "rename", "drop")
"""Other panels have their own uses for these actions' keys."""


class SceneEditingFeature:
    """Wires the scene tree, the property form and the editing tools into the window."""

    def __init__(self, window: QMainWindow, view_panel: ViewPanel, library: LibraryPanel) -> None:
        self._window, self._view_panel, self._library, self._bench = window, view_panel, library, view_panel.bench
        session = self.session = EditSession(view_panel.bench, view_panel.view)
        self.scene, self.properties = ScenePanel(session), PropertiesPanel(session)
        self.additions, self.cad = AddActions(session), CadActions(session)
        self.additions.step_wanted.connect(self.cad.add)
        self.lab, self.controllers = LabActions(session), ControllerActions(window, session)
        self.commands = EditActions(session, self.scene, partial(ask, window))
        self.move, self.resize = MoveTool(session), ResizeTool(session)
        self.join, self.measure = JoinTool(session), MeasureTool(session)
        self.sketch = SketchTool(session)
        self.sketch.opened.connect(self.properties.wants_showing)
        for tool in (self.move, self.resize, self.join, self.measure, self.sketch):
            view_panel.add_tool(tool)
        view_panel.add_notice(self.sketch.strip)
        view_panel.add_notice(session.notice)
        view_panel.add_notice(self.cad.notice)
        library.cards.take_robot = self.additions.take_robot
        session.added.connect(self._on_added)

    def first_actions(self, before_replacing: Callable[[Callable[[], object]], None]) -> list[Action]:
        # fmt: off
        return [Action("new_scene", "New S&cene", partial(before_replacing, self._new_scene), "File", "open",
                       "file-plus-outline", ("Ctrl+Shift+N",), "Start an empty scene, to build with the mouse",
                       toolbar="text", button_text="New")]
        # fmt: on

    def file_actions(self) -> list[Action]:
        session, bench = self.session, self._bench

        def has_scene() -> bool:
            return bool(bench.client.model.file) and bench.client.editable

        def export(endings: list[str]) -> None:
            session.in_scene(partial(self._export, endings))

        def bundles() -> list[Action]:
            tip = "The scene with every robot and mesh, to open on another machine"
            kinds = {"Bundle as a &Zip…": [".zip"], "Bundle as a &Folder…": []}
            actions = [Action("bundle", it, partial(export, kinds[it]), group="bundle", help=tip) for it in kinds]
            return actions if session.usable else []

        # fmt: off
        return [
            Action("save_as", "Save the Scene As…", self._save_as, "File", "save", "content-save-edit-outline",
                   ("Ctrl+Shift+S",), enabled=has_scene),
            Action("save_as_robot", "Save Selection as Robot…", self._ask_robot_name, "File", "export",
                   "robot-industrial-outline", help="Put the selected bodies and their joints in the library",
                   enabled=lambda: session.usable and bool(bench.selection.paths)),
            export_action(self._window, bench, bundles),
        ]
        # fmt: on

    def edit_actions(self) -> list[Action]:
        parts = (self.commands, self.additions, self.cad, self.lab, self.controllers)
        sketch = partial(self._view_panel.view.toolbox.activate, self.sketch)
        linkage = Action("add_linkage", "Lin&kage", sketch, "Add", "machines", self.sketch.icon, help=self.sketch.help)
        return [*(record for part in parts for record in part.action_records()), linkage, gear_action(self.session)]

    def distribute_actions(self, actions: Mapping[str, QAction]) -> None:
        """Call this once the panels are in their docks and the menus are made."""
        self.scene.add_buttons("Add", [actions[name] for name in _ADD_BUTTONS])
        self.scene.add_buttons("Lab", [actions[name] for name in _LAB_BUTTONS])
        self._view_panel.add_tool(self.lab.tool)  # Coming after the menus, it gets no button of its own.
        self.scene.add_buttons("Edit", [actions[name] for name in _EDIT_BUTTONS])
        self.scene.tree.menu_actions = [actions.get(name) for name in _TREE_MENU]
        for name in _LOCAL_KEYS:
            actions[name].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.scene.tree.addAction(actions[name])
            self._view_panel.view.addAction(actions[name])
        for panel in (self.scene, self.properties):
            dock = panel.parentWidget()
            assert isinstance(dock, QDockWidget)
            dock.visibilityChanged.connect(panel.set_on_show)

    def _on_added(self) -> None:
        self.properties.wants_showing.emit()
        self._view_panel.view.toolbox.activate(self.move)
        self._view_panel.take_keyboard()

    def _new_scene(self) -> None:
        def show(reply: Reply) -> None:
            if reply.ok:
                self.scene.wants_showing.emit()
                self._on_added()

        scene = files.new_scene(self._bench.documents, Model(up=self.session.up_axis))
        self._bench.client.send(Load(str(scene), alone=True), show)

    def _save_as(self) -> None:
        ask_save_as(self._window, self._bench, self._bench.documents.open(self._bench.client.model.file))

    def _export(self, endings: list[str]) -> None:
        from sim_backend.editing.scene import bundle

        bench, scene = self._bench, Path(self._bench.client.model.file)

        def export(target: Path) -> None:
            if self.session.attempt(partial(bundle.export_bundle, bench.documents, scene, target)):
                bench.messages.said.emit(f"Exported {target.name} to {target.parent}")

        name = next(iter(bench.client.model.robot), "scene") if files.is_untitled(scene) else scene.stem
        start = files.folder_for(bench.client.model) / f"{name}{''.join(endings)}"
        choose = partial(ask_for_file, self._window, "Export Bundle", endings, start, export, saving=True)
        outside: list[Path] = []
        if not self.session.attempt(lambda: outside.extend(bundle.outside_files(bench.documents, scene))):
            return
        if outside:
            text = "The bundle will also hold these files, from outside the scene's folder:"
            ask(self._window, "Export Bundle", text, {"&Include Them": choose}, [str(file) for file in outside])
        else:
            choose()

    def _ask_robot_name(self) -> None:
        from sim_backend.editing.scene import bundle

        dialog, field = FormDialog(self.session, "Save Selection as Robot", "Save"), QLineEdit()
        dialog.form.addRow("Name", field)
        dialog.note.setText("The selected bodies, and all that is joined to them, get a card in the library.")

        def save() -> None:
            try:
                self.session.editor.refresh()
                file = bundle.save_as_robot(self.session.editor.outline, self.session.paths, field.text().strip())
            except LinkworkError as error:
                dialog.note.setText(str(error))
                return
            dialog.accept()
            self._library.reveal(file.stem)
            self._bench.messages.said.emit(f"Saved {file.name} in {file.parent}")

        dialog.buttons.accepted.disconnect()
        dialog.buttons.accepted.connect(save)
        dialog.open()

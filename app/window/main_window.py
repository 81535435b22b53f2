"""The main window. It makes the panels and gives each a place, and does nothing that a panel could."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from app.actions.appearance import ThemeChooser
from app.actions.files import FileActions
from app.actions.help import help_actions
from app.actions.menus import Menus
from app.actions.screenshot import screenshot_action, screenshot_command
from app.actions.service import service_actions
from app.actions.simulation import RunActions
from app.actions.video import video_action
from app.editing.open_documents import OpenDocuments
from app.features.building import SceneEditingFeature
from app.features.cables import CableFeature
from app.features.programming import connect_programming
from app.features.sensors import connect_sensors
from app.features.studies import StudyFeature
from app.features.teleop import connect_driving
from app.features.views import ViewMemory
from app.launcher.offer import LauncherOffer, launcher_action
from app.settings import SettingsStore
from app.window.docks import Docks
from app.window.focus import pass_tab
from app.window.input_files import InputFiles
from app.window.layout_tabs import add_layout_tabs
from app.window.palette_entries import palette_action
from app.window.status_bar import StatusBar
from sim_backend.formats.storage import output
from sim_backend.worker.messages import Loaded
from widgets.common.theme import application_icon
from widgets.console.panel import ConsolePanel
from widgets.core.actions import Action
from widgets.core.client import SimulationClient
from widgets.core.early_worker import EarlyWorker
from widgets.core.inputs import HeldInputs
from widgets.core.panel import Messages, Workbench
from widgets.core.recovery import CrashRecovery
from widgets.core.remote import ServiceLink
from widgets.core.selection import Selection
from widgets.editor.panel import EditorPanel
from widgets.joints.panel import JointsPanel
from widgets.library.panel import LibraryPanel
from widgets.plots.panel import PlotsPanel
from widgets.problems.panel import ProblemsPanel
from widgets.programs.panel import ProgramPanel
from widgets.reach.panel import ReachPanel
from widgets.sensors.panel import SensorsPanel
from widgets.teleop.panel import TeleopPanel
from widgets.timeline.bar import TimelineBar
from widgets.view.panel import ViewPanel

_ROOMY = QSize(1500, 920)


class MainWindow(QMainWindow):
    """Makes the panels and wires them together."""

    def __init__(self, worker: EarlyWorker) -> None:
        super().__init__()
        self.client = SimulationClient(self)
        self.recovery = CrashRecovery(self.client, worker)
        self.remote = ServiceLink(self.client)
        bench = self.bench = Workbench(self.client, Selection(), HeldInputs(self.client), Messages(self))
        self.settings = SettingsStore(bench.messages.failed.emit)
        self.appearance = ThemeChooser(self.settings, self)
        self.files = FileActions(self, bench, self.settings)
        self.resize(_ROOMY.boundedTo(self.screen().availableSize()))

        self.view_panel = ViewPanel(bench)
        self.library = LibraryPanel(bench)
        self.editor = EditorPanel(bench)
        self.building = SceneEditingFeature(self, self.view_panel, self.library)
        self.building.session.up_axis = self.settings.values.up_axis
        self.files.take_robot = self.building.additions.take_robot
        self.cabling = CableFeature(self.building.session)
        self.reach = ReachPanel(bench)
        self.view_panel.add_tool(self.reach.tool)
        self.reach.ik.wanted.connect(partial(self.view_panel.view.toolbox.activate, self.reach.tool))
        self.joints = JointsPanel(bench)
        self.teleop = TeleopPanel(bench)
        self.sensors = SensorsPanel(self.building.session)
        screenshot = partial(screenshot_command, self.view_panel.view)
        history = self.settings.values.console_history
        self.console = ConsolePanel(bench, history, {"screenshot": screenshot, "q": self._quit_command})
        self.plots = PlotsPanel(bench)
        self.studies = StudyFeature(self.view_panel, trust=worker.trust)
        self.programs = ProgramPanel(self.building.session, self.reach.ik)
        self.timeline = TimelineBar(self.client)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, self.timeline)
        self.problems = ProblemsPanel(bench)
        self.setCentralWidget(self.view_panel)
        self.docks = Docks(self, left=[[self.library, self.building.scene, self.editor, self.reach]],
                           right=[[self.joints, self.building.properties, self.studies.variables],
                                  [self.teleop, self.sensors]],
                           bottom=[[self.console, self.plots, self.programs, self.cabling.panel,
                                    self.studies.panel, self.problems]])  # fmt: skip
        self.open_documents = OpenDocuments(self, bench, self.editor, self.files.open)
        bench.before_replacing = self.open_documents.saving.before_replacing
        self.docks.about_to_change.connect(self.open_documents.editor_layout.give_back_room)
        for notice in self.open_documents.notices:
            self.view_panel.add_notice(notice)
        self.status = StatusBar(bench)
        self.setStatusBar(self.status)
        connect_driving(self.teleop, self.settings, self.status)
        self.teleop.pads.plugged.connect(lambda: self.view_panel.hint_at_gamepad(bool(self.teleop.pads.names)))
        self.view_panel.drawn.connect(self.status.count_picture)

        panels = (self.view_panel, *self.docks.panels)
        self.menus = Menus(self, [
            *self.building.first_actions(self.open_documents.saving.before_replacing),
            *self.files.action_records(),
            *self.open_documents.file_actions(),
            *self.building.file_actions(),
            screenshot_action(self.view_panel.view, bench.messages),
            video_action(self.view_panel.view, bench),
            Action("quit", "&Quit", self.close, "File", "quit", "exit-to-app", ("Ctrl+Q",)),
            *RunActions(self.client).action_records(),
            *self.timeline.action_records(),
            *service_actions(self, self.client, self.recovery, self.remote),
            *(record for panel in panels for record in panel.action_records()),
            *self.building.edit_actions(),
            *self.cabling.action_records(),
            *self.open_documents.other_actions(),
            *self.docks.action_records(),
            *self.appearance.action_records(),
            palette_action(self, bench, self.docks.panels, lambda: self.menus),
            launcher_action(bench.messages),
            *help_actions(self, lambda: self.menus.records),
        ], bench.messages.failed.emit)  # fmt: skip
        for changed in (self.client.loaded, self.client.state_changed, *(panel.actions_changed for panel in panels)):
            changed.connect(self.menus.refresh)
        add_layout_tabs(self, self.menus.actions)
        self.open_documents.distribute_actions(self.menus.actions)
        self.building.distribute_actions(self.menus.actions)
        self.cabling.finish_setup()
        connect_programming(self.programs, self.cabling.panel)
        self.studies.finish_setup()
        self.view_panel.add_tool(self.plots.tracer)  # It is added after the toolbar is made, so it has no button.
        self.plots.tracer.wanted.connect(partial(self.view_panel.view.toolbox.activate, self.plots.tracer))
        self.views = ViewMemory(self.plots, self.view_panel.view)
        connect_sensors(self.sensors, self.building.session)
        bench.selection.watch(self.menus.refresh)
        self.client.loaded.connect(self._on_loaded)
        self.editor.actions_changed.connect(self._show_title)
        self._until_closed = ExitStack()
        self._until_closed.enter_context(output.protecting(InputFiles(self.client).paths))
        QTimer.singleShot(0, self, output.clear_stale_in_own_folders)

        self.setWindowTitle("Linkwork")
        self.setWindowIcon(application_icon())
        self.setAcceptDrops(True)
        self.view_panel.take_keyboard()
        if self.settings.unreadable:
            bench.messages.failed.emit(self.settings.unreadable)

    def show_to_fit(self) -> None:
        """Show the window as it was left, or else filling the screen if that is small."""
        if LauncherOffer.is_due(self.settings):
            self.status.addPermanentWidget(LauncherOffer(self.settings, self.bench.messages))
        if self.docks.restore(self.settings.values.layout) or self.size() == _ROOMY:
            self.show()
        else:
            self.showMaximized()
        self.menus.refresh()

    def focusNextPrevChild(self, forward: bool) -> bool:
        pass_tab(self, (self.view_panel, *self.docks.panels), forward=forward)
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.files.open_chosen(files, alone=not event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        # A file manager takes an accepted move as leave to delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.open_documents.may_close():
            event.ignore()
            return
        self._until_closed.close()
        self.files.forget_deleted()
        self.settings.values.layout = self.docks.layout()
        self.settings.values.up_axis = self.building.session.up_axis
        self.settings.save()
        self.client.close()
        super().closeEvent(event)

    def _quit_command(self, _arguments: list[str]) -> str:
        QTimer.singleShot(0, self, self.close)
        return ""

    def _on_loaded(self, loaded: Loaded) -> None:
        self.bench.selection.keep_within(loaded.model)
        self._show_title()

    def _show_title(self) -> None:
        model, edited = self.client.model, bool(self.open_documents.saving.unsaved)
        name = (Path(model.file).stem or ", ".join(model.robot)).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}{'[*]' * edited} – Linkwork" if name else f"Linkwork{'[*]' * edited}")
        self.setWindowModified(edited)  # Qt shows the system's own mark in place of [*].

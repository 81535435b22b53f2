"""The middle of the window: the 3D view, tied to the simulation, the selection and the keyboard."""

from __future__ import annotations

import math
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from sim_backend.commands.base import Command
from sim_backend.commands.files import Load, Locate
from sim_backend.commands.run import Run
from sim_backend.commands.session import GiveWay, WatchContacts
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import Frame
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.theme import DARK, colours
from widgets.core.actions import Action, literal
from widgets.core.panel import Panel, Workbench
from widgets.keys.hints import worded_hints
from widgets.keys.keyboard import KeyboardRouter
from widgets.keys.mapping import Hint, key_hints, working_controllers
from widgets.view.alert import AlertBar
from widgets.view.load_report import LoadReportBar
from widgets.view.welcome import Welcome
from widgets.viewport import Overlay, ViewMode, Viewport
from widgets.viewport.tools import Tool

_MODES = (
    (ViewMode.VISUAL, "&Visual", "cube", "1", "Show the shapes that are meant to be seen"),
    (ViewMode.PHYSICS, "&Physics", "cube-outline", "2", "Show the shapes that collide"),
    (ViewMode.BOTH, "&Both", "cube-scan", "3", "Show the shapes that are seen and those that collide"),
)
_OVERLAYS = (
    (Overlay.JOINT_AXES, "&Joint Axes", "axis-z-rotate-counterclockwise", "J"),
    (Overlay.FRAMES, "F&rames", "axis-arrow", "X"),
    (Overlay.CONTACTS, "Co&ntacts", "arrow-collapse-down", "C"),
    (Overlay.CENTRES_OF_MASS, "Centres of Mass", "circle-slice-6", "M"),
)
_STANDARD_VIEWS = (
    ("front", "Front View", "square-outline", "4"),
    ("top", "Top View", "arrow-collapse-down", "5"),
    ("side", "Side View", "arrow-collapse-left", "6"),
)
_SPIN = math.radians(5)


class ViewPanel(Panel):
    """The central panel: the 3D view, with its actions, banner and key hints."""

    drawn = Signal()
    """The view has put a picture on the screen."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "View")
        self.view = Viewport()
        self.view.setMinimumSize(240, 160)
        self.alert = AlertBar(bench)
        self.report = LoadReportBar(bench)
        self.welcome = Welcome(bench, self)
        self.banner = ""
        self.hints: list[Hint] = []
        self._by_gamepad = False
        self._keyboard = KeyboardRouter(bench, self.view)
        self._mode = ViewMode.VISUAL
        self._overlays: set[Overlay] = set()
        self._switches: list[bool | str] = []
        self._may_follow = True
        self._robots: set[str] = set()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.alert)
        layout.addWidget(self.report)
        self.report.meshes_turned.connect(self.view.frame_all, Qt.ConnectionType.QueuedConnection)
        layout.addWidget(self.view, 1)
        self.welcome.raise_()
        self.view.set_dark(colours() is DARK)

        self.view.installEventFilter(self)
        if isinstance(canvas := self.view.findChild(QOpenGLWidget), QOpenGLWidget):
            canvas.frameSwapped.connect(self.drawn)
        self.view.picked.connect(self._on_picked)
        self.view.software_drawing.connect(self._ask_for_processor)
        self.view.camera_changed.connect(self.actions_changed)
        self.view.toolbox.changed.connect(self.actions_changed)
        self.view.failed.connect(lambda text: bench.messages.failed.emit(Problem(text)))
        self._keyboard.focus_moved.connect(self._show_banner)
        bench.client.loaded.connect(self._on_loaded)
        bench.client.frame_arrived.connect(self._on_frame)
        bench.client.state_changed.connect(self._show_banner)
        bench.client.started.connect(self.take_keyboard)
        bench.client.replied.connect(self._on_reply)
        bench.inputs.changed.connect(self._on_inputs)
        bench.selection.watch(lambda: self.view.set_selection(bench.selection.paths))

    def action_records(self) -> list[Action]:
        view, client, selection = self.view, self.bench.client, self.bench.selection
        # fmt: off
        return [
            *(Action(f"tool_{tool.name}", tool.text, partial(self._use, tool), "View", "tools", tool.icon,
                     (tool.shortcut,), tool.help, toolbar="text" if tool.labelled else "icon",
                     checked=partial(self._using, tool))
              for tool in view.toolbox.tools),
            Action("frame_all", "Frame &All", view.frame_all, "View", "camera", "fit-to-screen-outline", ("Home",),
                   "Bring everything into view", toolbar="icon"),
            Action("frame_selection", "&Frame the Selection", view.frame_selection, "View", "camera",
                   "image-filter-center-focus", ("F",), "Bring what is selected into view",
                   enabled=lambda: bool(selection.paths)),
            *(Action(f"view_{name}", text, partial(view.show_standard_view, name), "View", "standard", icon, (key,),
                     f"Look from the {name}, without perspective. Orbiting brings it back")
              for name, text, icon, key in _STANDARD_VIEWS),
            Action("follow", "F&ollow", self._toggle_following, "View", "camera", "target", ("Shift+F",),
                   "Keep the selected body, or else the first robot, in view", toolbar="icon",
                   enabled=lambda: bool(view.following or self._body_to_follow()),
                   checked=lambda: view.following is not None),
            Action("turn_counter_clockwise", "Turn the World &Counter-clockwise", partial(view.spin, _SPIN), "View",
                   "camera", "rotate-left", ("H",), repeats=True),
            Action("turn_clockwise", "Turn the World Clock&wise", partial(view.spin, -_SPIN), "View", "camera",
                   "rotate-right", ("L",), repeats=True),
            Action("look_through", "&Look Through", menu="View", group="camera", icon="video-outline",
                   help="Look through a robot's camera", enabled=lambda: bool(client.model.cameras),
                   choices=self._cameras),
            *(Action(f"mode_{mode.name.lower()}", text, partial(self._set_mode, mode), "View", "mode", icon, (key,),
                     tip, toolbar="icon", checked=partial(self._in_mode, mode))
              for mode, text, icon, key, tip in _MODES),
            *(Action(f"show_{overlay.name.lower()}", text, partial(self._toggle_overlay, overlay), "View", "overlays",
                     icon, (key,), toolbar="icon", checked=partial(self._overlays.__contains__, overlay))
              for overlay, text, icon, key in _OVERLAYS),
            *self.report.action_records(),
            Action("focus_view", "Give the &Keyboard to the View", self.take_keyboard, "View", "focus",
                   "keyboard-outline", ("Esc",)),
        ]
        # fmt: on

    def add_notice(self, strip: QWidget) -> None:
        """Give a strip its place just above the view."""
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.insertWidget(layout.indexOf(self.view), strip)

    def add_tool(self, tool: Tool) -> None:
        """Give a tool its place in the toolbar. Call this before the menus are made."""
        self.view.toolbox.add(tool)

    def take_keyboard(self) -> None:
        if QApplication.activeWindow() not in (None, self.window()):  # The focus is in a floating panel.
            self.view.activateWindow()
        self.view.setFocus()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.view.set_dark(colours() is DARK)
        super().changeEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent):
            self.welcome.centre_in(self.view.geometry())
        return False

    def _on_loaded(self, loaded: Loaded) -> None:
        first_thing = not self.welcome.isHidden()
        self.view.set_model(loaded.model, reframe=loaded.fresh or first_thing)
        unplaced = {robot.name for robot in loaded.model.robots if not robot.origin.span.file}
        if not loaded.fresh and not first_thing and unplaced - self._robots:
            self.view.follow(None)
            self.view.frame_all()  # A new robot stands on clear ground, which may be out of sight.
        self._robots = set(loaded.model.robot)
        self.welcome.setVisible(loaded.model.empty and not loaded.model.file)
        self._may_follow |= loaded.fresh
        self._switches = []
        self._show_hints()
        self._show_banner()

    def _on_frame(self, frame: Frame) -> None:
        self.view.set_frame(frame)
        self._show_banner()
        switches: list[bool | str] = [frame.controls, *(controller.enabled for controller in frame.controllers)]
        if switches != self._switches or any(controller.hints for controller in self.bench.client.model.controllers):
            self._switches = switches
            self._show_hints()

    def _on_reply(self, command: Command, reply: Reply) -> None:
        match command.resolved():
            case Run(seconds=None) | Load(run=True) if reply.ok:  # The simulation may have been running already.
                self.take_keyboard()
            case Locate() if reply.ok:  # Until now the camera had only the stand-ins to go by.
                self.view.frame_all()

    def _ask_for_processor(self) -> None:
        if self.bench.client.running:
            self.bench.client.send(GiveWay())

    def _on_picked(self, path: str) -> None:
        self.view.setFocus()
        if QApplication.keyboardModifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier):
            self.bench.selection.toggle(path)
        else:
            self.bench.selection.set([path])

    def hint_at_gamepad(self, wanted: bool) -> None:
        """Show a gamepad's controls in place of the keys, until the other is used."""
        self._by_gamepad = wanted
        self._show_hints()

    def _on_inputs(self) -> None:
        if held := self.bench.inputs.values:
            self._by_gamepad = not any(name.startswith("key.") for name in held)
        self._show_hints()
        client, view = self.bench.client, self.view
        if not client.running or not self._may_follow or view.following or view.looking_through:
            return
        for controller in working_controllers(client.model, client.frame):
            robot = client.model.robot.get(controller.robot)
            base = client.model.body.get(robot.root) if robot else None
            if base and base.dynamical and any(port.signal in self.bench.inputs.values for port in controller.inputs):
                view.follow(base.path)
                self.actions_changed.emit()
                return

    def _show_hints(self) -> None:
        client = self.bench.client
        worded, lit = worded_hints(client.model, client.frame, self._by_gamepad, self.bench.inputs.values)
        self.hints = worded + key_hints(it for it in working_controllers(client.model, client.frame) if not it.hints)
        pressed = {name.removeprefix("key.") for name in self.bench.inputs.values if name.startswith("key.")}
        self.view.set_key_hints(self.hints, pressed | lit)

    def _show_banner(self) -> None:
        client = self.bench.client
        if client.looking_back:
            banner = "Looking back. F5 runs on from here, and Shift+F7 returns to the present."
        elif not client.alive:
            banner = client.host.outage.summary
        elif client.model.empty:
            banner = ""
        elif client.frame and client.frame.activity:
            banner = client.frame.activity
        elif not client.running:
            banner = "Stopped. Run with F5."
        else:
            banner = "Press Esc to drive with the keys" if self.hints and self._keyboard.typing else ""
        if banner != self.banner:
            self.banner = banner
            self.view.set_banner(banner)

    def _body_to_follow(self) -> str | None:
        model = self.bench.client.model
        return self.bench.selection.body(model) or next((robot.root for robot in model.robots if robot.root), None)

    def _toggle_following(self) -> None:
        # Someone who has just stopped the camera from following does not want the next key to start it again.
        self._may_follow = self.view.following is None
        self.view.follow(self._body_to_follow() if self._may_follow else None)

    def _cameras(self) -> list[Action]:
        def choice(text: str, path: str | None) -> Action:
            look = partial(self.view.look_through, path)
            return Action("look_through", text, look, checked=lambda: self.view.looking_through == path)

        cameras = self.bench.client.model.cameras
        return [choice("The Free Camera", None), *(choice(literal(camera.path), camera.path) for camera in cameras)]

    def _use(self, tool: Tool) -> None:
        self.view.toolbox.activate(tool)
        self.take_keyboard()

    def _using(self, tool: Tool) -> bool:
        return tool is self.view.toolbox.active

    def _in_mode(self, mode: ViewMode) -> bool:
        return mode is self._mode

    def _set_mode(self, mode: ViewMode) -> None:
        self._mode = mode
        self.view.set_mode(mode)

    def _toggle_overlay(self, overlay: Overlay) -> None:
        self._overlays ^= {overlay}
        self.view.set_overlay(overlay, overlay in self._overlays)
        if overlay is Overlay.CONTACTS:
            self.bench.client.send(WatchContacts(overlay in self._overlays))

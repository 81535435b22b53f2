"""The Sensors panel: live pictures, scans and readings."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QFrame, QGridLayout, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from sim_backend.commands.sensors import WatchSensors
from sim_backend.model import sensors as s
from sim_backend.model.signals import ATTRIBUTES
from widgets.common.names import NameLabel
from widgets.common.text import ElidedLabel, Label, placeholder
from widgets.core.actions import Action
from widgets.core.panel import Panel
from widgets.scene_tools.session import EditSession
from widgets.sensors.kinds import KINDS
from widgets.sensors.placing import SensorTool
from widgets.sensors.rays import SensorRays

if TYPE_CHECKING:
    from widgets.sensors.displays import Tile

_MOST_TILES, _MOST_LISTED = 4, 40
"""The overview has room for this many pictures and scans, and this many other sensors."""
_CHANNELS: dict[str, s.Channel] = {"Colour": "rgb", "Depth": "depth", "Bodies": "body"}


class SensorsPanel(Panel):
    """Shows all sensors, or one. It asks the simulation only for the samples that are in sight."""

    layout_key = "SensorsPanel"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session.bench, "Sensors")
        self._session = session
        self.rays, self.tool = SensorRays(session.bench, session.view), SensorTool(session)
        self.tiles: dict[str, Tile] = {}
        self.readouts: dict[tuple[str, str], tuple[Label, str]] = {}
        """Each signal, by its sensor and its name, has a label and a unit."""
        self._listed: tuple[s.Sensor, ...] = ()
        self._asked = WatchSensors()
        client = self.bench.client
        client.loaded.connect(self._on_loaded)
        client.frame_arrived.connect(self._show_tiles)
        client.readouts_due.connect(self._show_readouts)
        client.transport_ended.connect(self._forget_request)
        self.bench.selection.watch(self._ask)

    def action_records(self) -> list[Action]:
        client = self.bench.client
        kinds = [
            Action(f"add_{tag}", it.text, partial(self.tool.begin, tag), icon=it.icon) for tag, it in KINDS.items()
        ]
        # fmt: off
        return [
            Action("add_sensor", "Sensor", menu="Add", group="sensors", icon="radar", choices=lambda: kinds,
                   help="Add a sensor by clicking its place on a robot",
                   enabled=lambda: self._session.usable and bool(client.model.bodies)),
            Action("show_sensor_rays", "Sensor Rays", self._toggle_rays, "View", "overlays", "radar",
                   help="Draw the rays, hits and fields of view of sensors", checked=lambda: self.rays.shown),
        ]
        # fmt: on

    def ask_when_placed(self) -> None:
        """Call this when its dock is shown or hidden, which Qt reports before it has put the dock in place."""
        QTimer.singleShot(0, self, self._ask)

    def _make_widgets(self) -> None:
        self.choice, self.channel = QComboBox(), QComboBox()
        self.choice.setAccessibleName("Sensor")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.channel.setAccessibleName("What pictures show")
        self.channel.addItems(list(_CHANNELS))
        self._idle = placeholder("Nothing has a sensor. Add > Sensor puts one where you click.")
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top, layout = QHBoxLayout(), QVBoxLayout(self)
        top.setContentsMargins(6, 4, 6, 0)
        top.addWidget(self.choice, 1)
        top.addWidget(self.channel)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(top)
        layout.addWidget(self._idle, 1)
        layout.addWidget(self._scroll, 1)
        self.choice.activated.connect(self._arrange)
        self.channel.activated.connect(self._ask)
        self._list_sensors()

    def _toggle_rays(self) -> None:
        self.rays.shown = not self.rays.shown
        self.rays.refresh()
        self._ask()

    def _forget_request(self) -> None:
        self._asked = WatchSensors()

    def _on_loaded(self) -> None:
        if self.built and self.bench.client.model.sensors != self._listed:
            self._list_sensors()
        self._ask()

    def _list_sensors(self) -> None:
        chosen, self._listed = self.choice.currentData(), self.bench.client.model.sensors
        self.choice.clear()
        self.choice.addItem("All sensors", "")
        for sensor in self._listed:
            self.choice.addItem(sensor.path, sensor.path)
        self.choice.setCurrentIndex(max(self.choice.findData(chosen), 0))
        self._arrange()

    def _title(self, sensor: s.Sensor) -> str:
        name = sensor.path.rpartition("/")[2]
        return name if sum(it.path.rpartition("/")[2] == name for it in self._listed) == 1 else sensor.path

    def _arrange(self) -> None:
        from widgets.sensors.displays import Tile

        chosen = self.choice.currentData()
        sensors = [it for it in self._listed if not chosen or it.path == chosen]
        pictured = [it for it in sensors if isinstance(it, s.CameraSensor | s.Lidar)]
        others = [it for it in sensors if not isinstance(it, s.CameraSensor | s.Lidar)]
        sheet, tiles, lines = QWidget(), QGridLayout(), QGridLayout()
        self.tiles = {it.path: Tile(it, self._title(it)) for it in pictured[:_MOST_TILES]}
        for index, tile in enumerate(self.tiles.values()):
            tile.clicked.connect(lambda path: self.bench.selection.set([path]))
            tiles.addWidget(tile, *divmod(index, 2))
        self.readouts = {}
        for sensor in others[:_MOST_LISTED]:
            for row in ATTRIBUTES[sensor.kind][:-1]:  # The last is `sample_time`.
                value, line = ElidedLabel(), len(self.readouts)
                self.readouts[sensor.path, row.name] = value, row.unit
                lines.addWidget(NameLabel(f"{self._title(sensor)}.{row.name}", "faint"), line, 0)
                lines.addWidget(value, line, 1)
        lines.setColumnStretch(0, 2)
        lines.setColumnStretch(1, 3)
        lines.setVerticalSpacing(1)
        layout = QVBoxLayout(sheet)
        layout.setContentsMargins(6, 0, 6, 4)
        layout.addLayout(tiles, 1 if self.tiles else 0)
        layout.addLayout(lines)
        if left_out := len(pictured[_MOST_TILES:]) + len(others[_MOST_LISTED:]):
            layout.addWidget(Label(f"{left_out} more can be chosen in the list above.", "faint", wrap=True))
        if not self.tiles:
            layout.addStretch()
        self._scroll.setWidget(sheet)
        self._idle.setVisible(not sensors)
        self._scroll.setVisible(bool(sensors))
        self.choice.setVisible(bool(sensors))
        self.channel.setVisible(any(isinstance(it, s.CameraSensor) for it in pictured))
        self._ask()
        self._show_tiles()
        self._show_readouts()

    def _ask(self) -> None:
        paths = [it.path for it in self.rays.sensors if isinstance(it, s.RaySensor)]
        if self.in_sight:
            paths += [*self.tiles, *(path for path, _ in self.readouts)]
        channel = _CHANNELS[self.channel.currentText()] if self.built else self._asked.channel
        wanted = WatchSensors(tuple(dict.fromkeys(paths)), channel)
        if wanted != self._asked and self.bench.client.alive:
            self._asked = wanted
            self.bench.client.send(wanted)

    def _samples(self) -> dict[str, s.SensorFrame]:
        frame = self.bench.client.frame
        return {it.path: it for it in frame.sensors} if frame else {}

    def _show_tiles(self) -> None:
        samples = self._samples() if self.tiles and self.in_sight else {}
        for path, tile in self.tiles.items():
            new, old = samples.get(path), tile.sample
            if new is not old and not (self.bench.client.running and new and old and new.time == old.time):
                tile.show_sample(new)

    def _show_readouts(self) -> None:
        samples = self._samples()
        for (path, name), (label, unit) in self.readouts.items() if self.in_sight else ():
            values = samples[path].readings.get(name, ()) if path in samples else ()
            decimals = 0 if name in ("ticks", "touching") else 3 if len(values) == 1 else 2
            label.setText("  ".join(f"{it:z.{decimals}f}" for it in values) + f" {unit}" * bool(values))

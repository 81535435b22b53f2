"""The Program panel's page for a robot that no scene places. It edits that robot's poses file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QInputDialog,
    QListWidget,
    QListWidgetItem,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from sim_backend.commands.joints import Hold
from sim_backend.commands.playback import ExportProgram, RunProgram
from sim_backend.commands.run import Run
from sim_backend.formats import parse_quantity
from sim_backend.formats.data.poses import Move, poses_file
from sim_backend.formats.syntax.units import TIME
from sim_backend.model.programs import LONGEST_SECONDS, SHORTEST_MOVE, Program
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.buttons import RowButton
from widgets.common.save_dialogs import ask_where_to_save
from widgets.common.text import Label
from widgets.programs.poses_file import PosesFile, StoredPoses
from widgets.programs.program_page import choice_box
from widgets.programs.state import ProgramState
from widgets.programs.teaching import present_pose

_IN_A_SCENE = "Put the robot in a new scene, for targets in space, straight and planned moves, and gripping"


class PosesPage(QWidget):
    """Stores a robot's poses, and edits and plays sequences of them."""

    taught = Signal()

    def __init__(self, state: ProgramState) -> None:
        super().__init__()
        self._state, self.bench = state, state.bench
        self.buttons: dict[str, QToolButton] = {}
        self._pose_store: PosesFile | None = None
        self._contents = StoredPoses({}, {})
        """The lists show these contents."""
        self._new_sequence_name = ""
        """This names a sequence that the user has started, and that has no move yet."""
        self.robots, self.sequences = choice_box("Robot"), choice_box("Sequence")
        self.poses, self.moves = QListWidget(), QTreeWidget()
        self.moves.setHeaderLabels(["Move to", "Taking", "Then wait"])
        self.moves.setRootIsDecorated(False)
        self.moves.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.moves.header().setStretchLastSection(False)
        self.moves.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.moves.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for view in (self.poses, self.moves):
            view.setFrameShape(QFrame.Shape.NoFrame)
            view.setMinimumHeight(24)
        self._hint = Label(
            "Pose the robot, then Store. Double-click a name or a time to change it.", "faint", wrap=True
        )
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._lay_out()

        self.robots.activated.connect(lambda index: state.choose_robot(state.robots[index]))
        self.sequences.activated.connect(lambda _index: self._show())
        self.poses.itemChanged.connect(self._on_renamed)
        self.poses.currentRowChanged.connect(self._enable)
        self.moves.itemChanged.connect(self._on_retimed)
        self.moves.currentItemChanged.connect(self._enable)
        self.moves.itemDoubleClicked.connect(self._edit_time)
        self.bench.client.loaded.connect(self._on_loaded)
        state.changed.connect(partial(self._act, self._open))
        self._act(self._open)

    def _lay_out(self) -> None:
        def row(box: QWidget, *buttons: tuple[str, str, str, Callable[[], None]]) -> QHBoxLayout:
            layout = QHBoxLayout()
            layout.setSpacing(1)
            box.setMinimumWidth(60)
            layout.addWidget(box, 1)
            for text, icon, tip, run in buttons:
                button = self.buttons[icon] = RowButton(text, icon, tip)
                button.clicked.connect(partial(self._act, run))
                layout.addWidget(button)
            return layout

        left = row(
            self.robots,
            ("Store", "map-marker-plus-outline", "Store the pose that the view shows", self._store),
            ("Go", "map-marker-right-outline", "Hold the joints at the selected pose", self._go),
            ("", "map-marker-check-outline", "Replace the selected pose by the one that the view shows", self._update),
            ("", "delete-outline", "Delete the selected pose, and its moves", self._delete),
            ("Add", "playlist-plus", "Add the selected pose to the sequence", self._add_move),
        )
        right = row(
            self.sequences,
            ("", "plus", "Start another sequence. It is kept once it has a move", self._new_sequence),
            ("", "arrow-up", "Make the selected move earlier", partial(self._shift, -1)),
            ("", "arrow-down", "Make the selected move later", partial(self._shift, 1)),
            ("", "playlist-remove", "Remove the selected move", self._remove_move),
            ("", "undo", "Undo the last change of the poses or sequences", self._undo),
            ("Play", "playlist-play", "Run the sequence, from where the robot is", self._play),
            ("CSV", "table-arrow-right", "Export the sequence as a table for the play command", self._export),
            ("Program", "robot-industrial-outline", _IN_A_SCENE, partial(self._state.session.in_scene, lambda: None)),
        )
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(3)
        grid.addLayout(left, 0, 0)
        grid.addLayout(right, 0, 1)
        grid.addWidget(self.poses, 1, 0)
        grid.addWidget(self._hint, 1, 0)
        grid.addWidget(self.moves, 1, 1)
        grid.setRowStretch(1, 1)

    @property
    def _robot(self) -> str:
        return self._state.robot

    @property
    def _pose(self) -> str:
        return list(self._contents.targets)[self.poses.currentRow()]

    @property
    def _program(self) -> Program:
        name = self.sequences.currentText()
        return self._contents.programs.get(name, Program(name))

    @property
    def _rows(self) -> list[Move]:
        return self._pose_store.moves(self._program.path) if self._pose_store else []

    def _act(self, run: Callable[[], None], *_: object) -> None:
        try:
            run()
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            self._show()

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh:
            self._pose_store = None
            self._act(self._open)

    def _open(self) -> None:
        """Go over to the file of the chosen robot."""
        state, old = self._state, self._pose_store
        self.robots.clear()
        self.robots.addItems([name or "scene" for name in state.robots])
        self.robots.setCurrentText(state.robot)
        file = poses_file(Path(state.model.robot[state.robot].file)) if state.alone else None
        if old and (old.robot, old.file) == (state.robot, file):
            return
        self._pose_store, self._new_sequence_name = PosesFile(state.robot, file) if file else None, ""
        self.sequences.clear()
        if self._pose_store:
            self._pose_store.read_file()
        self._show()

    def _change(self, edit: Callable[[PosesFile], object]) -> None:
        assert self._pose_store
        edit(self._pose_store)
        self._show()

    def _select_move(self, row: int) -> None:
        if item := self.moves.topLevelItem(min(row, self.moves.topLevelItemCount() - 1)):
            self.moves.setCurrentItem(item)

    def _undo(self) -> None:
        self._change(lambda store: store.undo())

    def _store(self, *, replacing: bool = False) -> None:
        client, store = self.bench.client, self._pose_store
        if not (client.frame and store):
            raise LinkworkError("There is no simulation to take a pose from.")
        name = self._pose if replacing else store.unused_name("Pose")
        joints = present_pose(client.model, client.frame, self._robot)
        self._change(lambda store: store.store(name, joints))
        self.poses.setCurrentRow(list(self._contents.targets).index(name))
        self.taught.emit()
        self.bench.messages.said.emit(f'Stored "{name}" in {store.file}')

    def _update(self) -> None:
        self._store(replacing=True)

    def _go(self) -> None:
        for axis, position in self._contents.targets[self._pose].joints.items():
            self.bench.client.send(Hold(axis, "pos", position))

    def _delete(self) -> None:
        pose = self._pose
        self._change(lambda store: store.delete(pose))

    def _on_renamed(self, item: QListWidgetItem) -> None:
        old, new = list(self._contents.targets)[self.poses.row(item)], item.text().strip()

        def rename() -> None:
            if not new:
                raise LinkworkError("A pose needs a name.")
            self._change(lambda store: store.rename(old, new))

        QTimer.singleShot(0, self, partial(self._act, rename))  # The item is still in use.

    def _edit_time(self, item: QTreeWidgetItem, column: int) -> None:
        self.moves.editItem(item, column or 1)

    def _on_retimed(self, item: QTreeWidgetItem, column: int) -> None:
        sequence, row, text = self._program.path, self.moves.indexOfTopLevelItem(item), item.text(column)

        def retime() -> None:
            seconds, least = parse_quantity(text, TIME), SHORTEST_MOVE if column == 1 else 0
            if not least <= seconds <= LONGEST_SECONDS:
                raise LinkworkError(f"That time must be from {least:g} to {LONGEST_SECONDS:g} s.")
            self._change(lambda store: store.retime(sequence, row, "seconds" if column == 1 else "wait", seconds))
            self._select_move(row)

        QTimer.singleShot(0, self, partial(self._act, retime))

    def _new_sequence(self) -> None:
        assert self._pose_store
        offered = self._pose_store.unused_name("Sequence", [self._program.path])
        name, agreed = QInputDialog.getText(self, "Another Sequence", "Name:", text=offered)
        if agreed and (name := name.strip()):
            self._new_sequence_name = name
            self._show(self._new_sequence_name)

    def _add_move(self) -> None:
        sequence, pose = self._program.path, self._pose
        self._change(lambda store: store.add_move(sequence, pose))
        self._new_sequence_name = ""
        self._select_move(len(self._rows))
        self.taught.emit()

    def _remove_move(self) -> None:
        sequence, row = self._program.path, self.moves.currentIndex().row()
        self._change(lambda store: store.remove_move(sequence, row))
        self._select_move(row)

    def _shift(self, places: int) -> None:
        sequence, row = self._program.path, self.moves.currentIndex().row()
        self._change(lambda store: store.swap_moves(sequence, min(row, row + places)))
        self._select_move(row + places)

    def _play(self) -> None:
        client = self.bench.client

        def carry_on(reply: Reply) -> None:
            if reply.ok:  # A drive trails its target, so the run carries on and lets the robot arrive.
                client.send(Run())
                self.bench.messages.said.emit(reply.text)

        client.timeline.to_present()
        client.send(RunProgram(self._program, tuple(self._contents.targets.values())), carry_on)

    def _export(self) -> None:
        def say(reply: Reply) -> None:
            if reply.ok:
                self.bench.messages.said.emit(reply.text)

        if file := ask_where_to_save(self, "Export the Sequence", "CSV tables", "csv"):
            self.bench.client.send(ExportProgram(self._program.path, str(file)), say)

    def _show(self, sequence: str = "") -> None:
        store, row, place = self._pose_store, self.poses.currentRow(), self.sequences.currentIndex()
        self._contents = store.contents if store else StoredPoses({}, {})
        names = list(dict.fromkeys(filter(None, [*self._contents.programs, self._new_sequence_name])))
        names = names or [store.unused_name("Sequence") if store else "Sequence 1"]
        sequence = sequence or self.sequences.currentText()
        self.sequences.clear()
        self.sequences.addItems(names)
        self.sequences.setCurrentIndex(
            names.index(sequence) if sequence in names else min(max(place, 0), len(names) - 1)
        )
        with QSignalBlocker(self.poses), QSignalBlocker(self.moves):
            self.poses.clear()
            for name in self._contents.targets:
                item = QListWidgetItem(name, self.poses)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.poses.setCurrentRow(min(max(row, 0), self.poses.count() - 1))
            move_row = self.moves.currentIndex().row()
            self.moves.clear()
            for move in self._rows:
                texts = [move.pose, f"{move.seconds:g} s"]
                line = QTreeWidgetItem(self.moves, [*texts, f"{move.wait:g} s"])
                line.setFlags(line.flags() | Qt.ItemFlag.ItemIsEditable)
            self._select_move(move_row)
        self._hint.setVisible(not self._contents.targets)
        self._enable()

    def _enable(self) -> None:
        pose, move, count = self.poses.currentRow() >= 0, self.moves.currentIndex().row(), len(self._rows)
        allowed = {
            "map-marker-plus-outline": True,
            "plus": True,
            "robot-industrial-outline": self._state.session.usable and not self._state.model.file,
            "arrow-up": move > 0,
            "arrow-down": 0 <= move < count - 1,
            "playlist-remove": move >= 0,
            "undo": bool(self._pose_store and self._pose_store.can_undo),
            "playlist-play": count > 0,
            "table-arrow-right": count > 0,
        }
        for icon, button in self.buttons.items():
            button.setEnabled(bool(self._robot) and allowed.get(icon, pose))

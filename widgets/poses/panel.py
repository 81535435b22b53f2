"""The poses panel. It edits a scene's targets and programs, or the poses file of a robot that was opened alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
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
from sim_backend.commands.playback import RunProgram
from sim_backend.commands.run import Run
from sim_backend.editing.scene.programming import element_name
from sim_backend.formats import parse_quantity
from sim_backend.formats.data.poses import poses_file
from sim_backend.formats.data.tables import write_table
from sim_backend.formats.syntax.units import TIME
from sim_backend.kinematics.trajectories import program_table
from sim_backend.model.programs import LONGEST_SECONDS, SHORTEST_MOVE, Program, Target
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.buttons import RowButton
from widgets.common.notice import NoticeBar
from widgets.common.save_dialogs import ask_where_to_save
from widgets.common.text import Label
from widgets.core.panel import Panel
from widgets.poses.stores import FileStore, PoseStore, SceneStore, SequenceRow, StoredPoses, rows_of
from widgets.poses.teaching import present_pose
from widgets.scene_tools.session import EditSession

_ROOMY_LINES = 12


class PosesPanel(Panel):
    """Stores a robot's poses, and edits and plays sequences of them."""

    layout_key = "PosesPanel"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session.bench, "Poses")
        bench, self._session = session.bench, session
        self.buttons: dict[str, QToolButton] = {}
        self.notice = NoticeBar()
        self._pose_store: PoseStore | None = None
        self._contents = StoredPoses({}, {})
        """The lists show these contents."""
        self._new_sequence_name = ""
        """This names a sequence that the user has started, and that has no move yet."""
        self.robots, self.sequences = QComboBox(), QComboBox()
        for box, name in ((self.robots, "Robot"), (self.sequences, "Sequence")):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(8)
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

        self.robots.activated.connect(partial(self._act, self._open))
        self.sequences.activated.connect(lambda _index: self._show())
        self.poses.itemChanged.connect(self._on_renamed)
        self.poses.currentRowChanged.connect(self._enable)
        self.moves.itemChanged.connect(self._on_retimed)
        self.moves.currentItemChanged.connect(self._enable)
        self.moves.itemDoubleClicked.connect(self._edit_time)
        bench.client.loaded.connect(self._on_loaded)
        session.changed.connect(self._follow)
        self._show()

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
        grid.addWidget(self.notice, 2, 0, 1, 2)
        grid.setRowStretch(1, 1)

    @property
    def _robot(self) -> str:
        return self.robots.currentText()

    @property
    def _pose(self) -> str:
        return list(self._contents.targets)[self.poses.currentRow()]

    @property
    def _program(self) -> Program:
        name = self.sequences.currentText()
        return self._contents.programs.get(name, Program(name))

    @property
    def _rows(self) -> list[SequenceRow]:
        return rows_of(self._program)

    def _act(self, run: Callable[[], None], *_: object) -> None:
        try:
            run()
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            self._show()

    def _on_loaded(self, loaded: Loaded) -> None:
        chosen, model = self._robot, loaded.model
        self.robots.clear()
        self.robots.addItems([name for name, robot in model.robot.items() if any(map(robot.owns, model.axis))])
        self.robots.setCurrentText(chosen)
        if loaded.fresh:
            self._pose_store = None
        self._act(self._open)

    def _open(self) -> None:
        """Go over to the store of the chosen robot."""
        model, old = self.bench.client.model, self._pose_store
        if not (robot := model.robot.get(self._robot)):
            self._pose_store = None
            self._show()
            return
        file, placed = poses_file(Path(robot.file)), bool(robot.origin.span.file)
        if old and (old.robot, old.file, isinstance(old, SceneStore)) == (robot.name, file, placed):
            self._follow()
            return
        store = SceneStore(robot.name, file, self._session.editor) if placed else FileStore(robot.name, file)
        self._pose_store, self._new_sequence_name = store, ""
        self.sequences.clear()
        try:
            store.read_file()
        except LinkworkError:
            if not model.teaches(robot.name):  # Otherwise the scene has no use for the file.
                raise
        self._show()

    def _follow(self) -> None:
        """Show what an edit elsewhere, or Undo, has made of the scene's poses."""
        if self._pose_store and self._pose_store.contents != self._contents:
            self._show()
        self._enable()

    def _change(self, edit: Callable[[PoseStore], object]) -> bool:
        """Make an edit, and return whether it was made. A scene's own way of editing reports what stops one."""
        assert self._pose_store
        run, made = partial(edit, self._pose_store), True
        if isinstance(self._pose_store, SceneStore):
            made = self._session.attempt(run)
        else:
            run()
        self._show()
        return made

    def _select_move(self, row: int) -> None:
        if item := self.moves.topLevelItem(min(row, self.moves.topLevelItemCount() - 1)):
            self.moves.setCurrentItem(item)

    def _undo(self) -> None:
        self._change(lambda store: store.undo())

    def _store(self, *, replacing: bool = False) -> None:
        client, store = self.bench.client, self._pose_store
        if not (client.frame and store):
            raise LinkworkError("There is no simulation to take a pose from.")
        name, names = self._pose if replacing else store.unused_name("Pose"), []
        joints = present_pose(client.model, client.frame, self._robot)
        if self._change(lambda store: names.append(store.store(name, joints))):
            self.poses.setCurrentRow(list(self._contents.targets).index(names[0]))
            self.grow_to(_ROOMY_LINES)
            place = "the scene" if isinstance(store, SceneStore) else store.file
            self.bench.messages.said.emit(f'Stored "{names[0]}" in {place}')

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
        moves = bool(self._rows[self.moves.indexOfTopLevelItem(item)].pose)
        self.moves.editItem(item, (column or 1) if moves else 2)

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
            self._new_sequence_name = element_name(name) if isinstance(self._pose_store, SceneStore) else name
            self._show(self._new_sequence_name)

    def _add_move(self) -> None:
        sequence, pose = self._program.path, self._pose
        is_new = sequence not in self._contents.programs
        if self._change(lambda store: store.add_move(sequence, pose)):
            self._new_sequence_name = ""
            if is_new and sequence not in self._contents.programs:  # Something else in the scene had that name.
                self._show(list(self._contents.programs)[-1])
            self._select_move(len(self._rows))
            self.grow_to(_ROOMY_LINES)

    def _remove_move(self) -> None:
        sequence, row = self._program.path, self.moves.currentIndex().row()
        self._change(lambda store: store.remove_move(sequence, row))
        self._select_move(row)

    def _shift(self, places: int) -> None:
        sequence, row = self._program.path, self.moves.currentIndex().row()
        made = self._change(lambda store: store.swap_moves(sequence, min(row, row + places)))
        self._select_move(row + places * made)

    def _play(self) -> None:
        client = self.bench.client

        def carry_on(reply: Reply) -> None:
            if reply.ok:  # A drive trails its target, so the run carries on and lets the robot arrive.
                client.send(Run())
                self.bench.messages.said.emit(reply.text)

        client.timeline.to_present()
        client.send(RunProgram(self._program, self._reachable_targets()), carry_on)

    def _reachable_targets(self) -> tuple[Target, ...]:
        """A program that names no robot may also move to the targets of other robots."""
        return tuple((self.bench.client.model.target | self._contents.targets).values())

    def _export(self) -> None:
        table = program_table(self.bench.client.model, self._program, {it.path: it for it in self._reachable_targets()})
        if file := ask_where_to_save(self, "Export the Sequence", "CSV tables", "csv"):
            write_table(file, table)
            self.bench.messages.said.emit(f"Saved {file}")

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
                texts = [move.pose, f"{move.seconds:g} s"] if move.pose else ["(stay)", ""]
                line = QTreeWidgetItem(self.moves, [*texts, f"{move.wait:g} s"])
                line.setFlags(line.flags() | Qt.ItemFlag.ItemIsEditable)
            self._select_move(move_row)
        self._hint.setVisible(not self._contents.targets)
        if isinstance(store, SceneStore) and store.inherits:
            text = f"From {store.file.name}. A change copies them into the scene."
            self.notice.offer(text, {"Copy Now": partial(self._change, lambda _: store.copy_into_scene())})
        else:
            self.notice.hide()
        self._enable()

    def _enable(self) -> None:
        pose, move, count = self.poses.currentRow() >= 0, self.moves.currentIndex().row(), len(self._rows)
        allowed = {
            "map-marker-plus-outline": True,
            "plus": True,
            "arrow-up": move > 0,
            "arrow-down": 0 <= move < count - 1,
            "playlist-remove": move >= 0,
            "undo": bool(self._pose_store and self._pose_store.can_undo),
            "playlist-play": count > 0,
            "table-arrow-right": count > 0,
        }
        for icon, button in self.buttons.items():
            button.setEnabled(bool(self._robot) and allowed.get(icon, pose))

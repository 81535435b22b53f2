"""The poses panel. Every change is saved at once, and can be undone."""

from __future__ import annotations

import copy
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

from sim_backend.formats import parse_quantity
from sim_backend.formats.poses import (
    LONGEST_SECONDS,
    SHORTEST_MOVE,
    Move,
    PoseBook,
    poses_file,
    read_poses,
    sequence_table,
    write_poses,
)
from sim_backend.formats.tables import write_table
from sim_backend.formats.units import TIME
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.messages import Frame, Hold, Play, Run
from widgets.buttons import RowButton
from widgets.panel import Panel, Workbench
from widgets.poses.teaching import positions, present_pose, unused_name
from widgets.saving import ask_where_to_save
from widgets.text import Label

_FIRST_SEQUENCE = "Sequence 1"
_ROOMY_LINES = 12


class PosesPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Poses")
        self.book = PoseBook(1)
        self.buttons: dict[str, QToolButton] = {}
        self._file: Path | None = None
        self._earlier: list[PoseBook] = []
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
        self.sequences.activated.connect(partial(self._act, self._show))
        self.poses.itemChanged.connect(self._on_renamed)
        self.poses.currentRowChanged.connect(self._enable)
        self.moves.itemChanged.connect(self._on_retimed)
        self.moves.currentItemChanged.connect(self._enable)
        self.moves.itemDoubleClicked.connect(lambda item, column: self.moves.editItem(item, column or 1))
        bench.link.loaded.connect(self._on_loaded)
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
            ("", "plus", "Start another sequence. One that is left empty is not kept", self._new_sequence),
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
        grid.setRowStretch(1, 1)

    @property
    def _robot(self) -> str:
        return self.robots.currentText()

    @property
    def _pose(self) -> str:
        return list(self.book.poses)[self.poses.currentRow()]

    @property
    def _moves(self) -> list[Move]:
        return self.book.sequences.get(self.sequences.currentText(), [])

    @property
    def _frame(self) -> Frame:
        if not (frame := self.bench.link.frame):
            raise LinkworkError("There is no simulation to take a pose from.")
        return frame

    def _act(self, run: Callable[[], None], *_: object) -> None:
        try:
            run()
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            self._show()

    def _on_loaded(self) -> None:
        chosen, model = self._robot, self.bench.link.model
        self.robots.clear()
        self.robots.addItems([name for name, robot in model.robot.items() if any(map(robot.owns, model.axis))])
        self.robots.setCurrentText(chosen)
        self._act(self._open)

    def _open(self) -> None:
        file = poses_file(Path(self.bench.link.model.robot[self._robot].file)) if self._robot else None
        if file != self._file:
            self._file, self.book, self._earlier = file, PoseBook(1), []
            self.sequences.clear()
            if file:
                self.book = read_poses(file)
        self._show()

    def _change(self, edit: Callable[[PoseBook], object]) -> None:
        """Edit the file as it is now: another window, or an editor, may have changed it."""
        assert self._file
        if (book := read_poses(self._file)) != self.book:
            self.book, self._earlier = book, []
            raise LinkworkError(f"{self._file.name} had been changed elsewhere. This is how it is now; try again.")
        edit(book)
        book.sequences = {name: moves for name, moves in book.sequences.items() if moves}
        write_poses(self._file, book)
        self._earlier.append(self.book)
        self.book = book
        self._show()

    def _change_moves(self, moves: list[Move], current: int) -> None:
        self._change(lambda book: book.sequences.update({self.sequences.currentText(): moves}))
        if item := self.moves.topLevelItem(min(current, len(moves) - 1)):
            self.moves.setCurrentItem(item)

    def _undo(self) -> None:
        earlier = self._earlier[-1]

        def restore(book: PoseBook) -> None:
            book.poses, book.sequences = earlier.poses, earlier.sequences

        self._change(restore)
        del self._earlier[-2:]
        self._enable()

    def _store(self, name: str = "") -> None:
        name = name or unused_name("Pose", self.book.poses)
        pose = present_pose(self.bench.link.model, self._frame, self._robot)
        self._change(lambda book: book.poses.update({name: pose}))
        self.poses.setCurrentRow(list(self.book.poses).index(name))
        self.make_room(_ROOMY_LINES)
        self.bench.messages.said.emit(f'Stored "{name}" in {self._file}')

    def _update(self) -> None:
        self._store(self._pose)

    def _go(self) -> None:
        for axis, position in self.book.poses[self._pose].items():
            self.bench.link.send(Hold(f"{self._robot}/{axis}", "pos", position))

    def _delete(self) -> None:
        def delete(book: PoseBook) -> None:
            del book.poses[self._pose]
            for moves in book.sequences.values():
                moves[:] = [move for move in moves if move.pose != self._pose]

        self._change(delete)

    def _on_renamed(self, item: QListWidgetItem) -> None:
        old, new = list(self.book.poses)[self.poses.row(item)], item.text().strip()

        def rename(book: PoseBook) -> None:
            if not new or (new != old and new in book.poses):
                raise LinkworkError(f'There is a pose "{new}" already.' if new else "A pose needs a name.")
            book.poses = {new if name == old else name: pose for name, pose in book.poses.items()}
            for move in (move for moves in book.sequences.values() for move in moves if move.pose == old):
                move.pose = new

        QTimer.singleShot(0, self, partial(self._act, partial(self._change, rename)))  # The item is still in use.

    def _on_retimed(self, item: QTreeWidgetItem, column: int) -> None:
        index, text = self.moves.indexOfTopLevelItem(item), item.text(column)

        def retime() -> None:
            seconds, least = parse_quantity(text, TIME), SHORTEST_MOVE if column == 1 else 0
            if not least <= seconds <= LONGEST_SECONDS:
                raise LinkworkError(f"That time must be from {least:g} to {LONGEST_SECONDS:g} s.")
            moves = copy.deepcopy(self._moves)
            setattr(moves[index], "seconds" if column == 1 else "wait", seconds)
            self._change_moves(moves, index)

        QTimer.singleShot(0, self, partial(self._act, retime))

    def _new_sequence(self) -> None:
        offered = unused_name("Sequence", [self.sequences.currentText(), *self.book.sequences])
        name, agreed = QInputDialog.getText(self, "Another Sequence", "Name:", text=offered)
        if agreed and name.strip():
            self.sequences.insertItem(0, name.strip())
            self.sequences.setCurrentIndex(0)
            self._show()

    def _add_move(self) -> None:
        self._change_moves([*self._moves, Move(self._pose)], len(self._moves))
        self.make_room(_ROOMY_LINES)

    def _remove_move(self) -> None:
        index = self.moves.currentIndex().row()
        self._change_moves([*self._moves[:index], *self._moves[index + 1 :]], index)

    def _shift(self, places: int) -> None:
        moves, index = list(self._moves), self.moves.currentIndex().row()
        moves.insert(index + places, moves.pop(index))
        self._change_moves(moves, index + places)

    def _play(self) -> None:
        link = self.bench.link
        link.timeline.to_present()
        start = positions(link.model, self._frame, self._robot)
        table = sequence_table(self.book, self._moves, link.model, self._robot, start)
        # A drive trails its target, so the run carries on and lets the robot arrive.
        link.send(Play(table), lambda reply: link.send(Run()) if reply.ok else None)

    def _export(self) -> None:
        table = sequence_table(self.book, self._moves, self.bench.link.model, self._robot)
        if file := ask_where_to_save(self, "Export the Sequence", "CSV tables", "csv"):
            write_table(file, table)
            self.bench.messages.said.emit(f"Saved {file}")

    def _show(self) -> None:
        row = self.poses.currentRow()
        sequence = self.sequences.currentText() or next(iter(self.book.sequences), _FIRST_SEQUENCE)
        self.sequences.clear()
        self.sequences.addItems(list(dict.fromkeys([*self.book.sequences, sequence])))
        self.sequences.setCurrentText(sequence)
        with QSignalBlocker(self.poses), QSignalBlocker(self.moves):
            self.poses.clear()
            for name in self.book.poses:
                item = QListWidgetItem(name, self.poses)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.poses.setCurrentRow(min(max(row, 0), len(self.book.poses) - 1))
            self.moves.clear()
            for move in self._moves:
                line = QTreeWidgetItem(self.moves, [move.pose, f"{move.seconds:g} s", f"{move.wait:g} s"])
                line.setFlags(line.flags() | Qt.ItemFlag.ItemIsEditable)
        self._hint.setVisible(not self.book.poses)
        self._enable()

    def _enable(self) -> None:
        pose, move, count = self.poses.currentRow() >= 0, self.moves.currentIndex().row(), len(self._moves)
        allowed = {
            "map-marker-plus-outline": True,
            "plus": True,
            "arrow-up": move > 0,
            "arrow-down": 0 <= move < count - 1,
            "playlist-remove": move >= 0,
            "undo": bool(self._earlier),
            "playlist-play": count > 0,
            "table-arrow-right": count > 0,
        }
        for icon, button in self.buttons.items():
            button.setEnabled(bool(self._robot) and allowed.get(icon, pose))

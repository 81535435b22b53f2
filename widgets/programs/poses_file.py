"""The poses and sequences of a robot that no scene places, which it keeps in its own file. No Qt."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from sim_backend.formats.data.poses import Move, PoseBook, as_programs, read_poses, write_poses
from sim_backend.model.programs import Program, Target
from sim_backend.model.source import LinkworkError

Time = Literal["seconds", "wait"]


class StoredPoses(NamedTuple):
    """The sequences and poses of one robot, by name."""

    programs: dict[str, Program]
    targets: dict[str, Target]


class PosesFile:
    """One robot's poses file. A change is saved at once and is one step for `undo`, or raises and changes nothing."""

    def __init__(self, robot: str, file: Path) -> None:
        self.robot, self.file = robot, file
        self._book = PoseBook(1)
        self._earlier: list[PoseBook] = []

    def read_file(self) -> None:
        self._book = read_poses(self.file)

    @property
    def contents(self) -> StoredPoses:
        return StoredPoses(*as_programs(self._book, self.robot))

    def moves(self, sequence: str) -> list[Move]:
        return self._book.sequences.get(sequence, [])

    @contextmanager
    def _changing(self) -> Iterator[PoseBook]:
        """Edit the file as it is now: another window, or an editor, may have changed it."""
        if (book := read_poses(self.file)) != self._book:
            self._book, self._earlier = book, []
            raise LinkworkError(f"{self.file.name} had been changed elsewhere. This is how it is now; try again.")
        yield book
        book.sequences = {name: moves for name, moves in book.sequences.items() if moves}
        write_poses(self.file, book)
        self._earlier.append(self._book)
        self._book = book

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def undo(self) -> None:
        with self._changing() as book:
            book.poses, book.sequences = self._earlier[-1].poses, self._earlier[-1].sequences
        del self._earlier[-2:]

    def unused_name(self, stem: str, taken: Collection[str] = ()) -> str:
        names = (f"{stem} {number}" for number in itertools.count(1))
        return next(name for name in names if name not in (*self._book.poses, *self._book.sequences, *taken))

    def store(self, name: str, joints: Mapping[str, float]) -> None:
        with self._changing() as book:
            book.poses[name] = {axis.removeprefix(f"{self.robot}/"): value for axis, value in joints.items()}

    def delete(self, name: str) -> None:
        with self._changing() as book:
            del book.poses[name]
            for moves in book.sequences.values():
                moves[:] = [move for move in moves if move.pose != name]

    def rename(self, old: str, new: str) -> None:
        with self._changing() as book:
            if new != old and new in book.poses:
                raise LinkworkError(f'There is a pose "{new}" already.')
            book.poses = {new if name == old else name: pose for name, pose in book.poses.items()}
            for move in (move for moves in book.sequences.values() for move in moves if move.pose == old):
                move.pose = new

    def add_move(self, sequence: str, pose: str) -> None:
        with self._changing() as book:
            book.sequences.setdefault(sequence, []).append(Move(pose))

    def remove_move(self, sequence: str, row: int) -> None:
        with self._changing() as book:
            del book.sequences[sequence][row]

    def swap_moves(self, sequence: str, row: int) -> None:
        with self._changing() as book:
            moves = book.sequences[sequence]
            moves.insert(row + 1, moves.pop(row))

    def retime(self, sequence: str, row: int, which: Time, seconds: float) -> None:
        with self._changing() as book:
            setattr(book.sequences[sequence][row], which, seconds)

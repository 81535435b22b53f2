"""Where a robot's poses and sequences are kept: in the scene that places it, or in its own file. No Qt."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sim_backend.editing.scene import naming, programming
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats.data.poses import Move, PoseBook, as_programs, read_poses, write_poses
from sim_backend.model.programs import JointMove, Program, Target, Wait
from sim_backend.model.source import LinkworkError

Time = Literal["seconds", "wait"]
_SCENE_STEP = "Edit Poses"
"""Every undo step that a `SceneStore` makes has this label."""


class SequenceRow(NamedTuple):
    """A move and the waits after it. Waits at the start of a program make a row with no `pose`."""

    pose: str
    seconds: float
    wait: float
    indices: tuple[int, ...]
    """The row's instructions have these indices in the program."""


def rows_of(program: Program) -> list[SequenceRow]:
    rows: list[SequenceRow] = []
    for index, instruction in enumerate(program.instructions):
        if isinstance(instruction, JointMove):
            rows.append(SequenceRow(instruction.to, instruction.seconds, 0.0, (index,)))
        else:
            row = rows.pop() if rows else SequenceRow("", 0.0, 0.0, ())
            rows.append(row._replace(wait=row.wait + instruction.seconds, indices=(*row.indices, index)))
    return rows


class StoredPoses(NamedTuple):
    """The sequences and poses of one robot, by name."""

    programs: dict[str, Program]
    targets: dict[str, Target]


class PoseStore(ABC):
    """The poses and sequences of one robot. Every change is one step for `undo`, or raises and changes nothing."""

    def __init__(self, robot: str, file: Path) -> None:
        self.robot, self.file = robot, file
        self._book = PoseBook(1)

    def read_file(self) -> None:
        self._book = read_poses(self.file)

    @property
    def contents(self) -> StoredPoses:
        return StoredPoses(*as_programs(self._book, self.robot))

    @property
    @abstractmethod
    def can_undo(self) -> bool: ...

    @abstractmethod
    def undo(self) -> None: ...

    @abstractmethod
    def unused_name(self, stem: str, taken: Collection[str] = ()) -> str: ...

    @abstractmethod
    def store(self, name: str, joints: Mapping[str, float]) -> str:
        """Add or replace a pose, given positions by the full path of each axis. Return the name that it has now."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """Delete a pose, and the moves to it."""

    @abstractmethod
    def rename(self, old: str, new: str) -> None: ...

    @abstractmethod
    def add_move(self, sequence: str, pose: str) -> None:
        """Add a move at the end of a sequence, which is made if there is none of that name."""

    @abstractmethod
    def remove_move(self, sequence: str, row: int) -> None: ...

    @abstractmethod
    def swap_moves(self, sequence: str, row: int) -> None:
        """Exchange a row with the next."""

    @abstractmethod
    def retime(self, sequence: str, row: int, which: Time, seconds: float) -> None: ...


def _numbered(stem: str, *taken: Collection[str]) -> str:
    names = (f"{stem}{number}" for number in itertools.count(1))
    return next(name for name in names if not any(name in it for it in taken))


class FileStore(PoseStore):
    """The poses file of a robot that no scene places. Every change is saved at once."""

    def __init__(self, robot: str, file: Path) -> None:
        super().__init__(robot, file)
        self._earlier: list[PoseBook] = []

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
        return _numbered(f"{stem} ", self._book.poses, self._book.sequences, taken)

    def store(self, name: str, joints: Mapping[str, float]) -> str:
        with self._changing() as book:
            book.poses[name] = {axis.removeprefix(f"{self.robot}/"): value for axis, value in joints.items()}
        return name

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


class SceneStore(PoseStore):
    """The `target` and `program` elements of a placed robot. The robot's own file is never written.

    Until the scene has any for the robot, the poses of its own file are shown. The first change copies them all in.
    """

    def __init__(self, robot: str, file: Path, editor: SceneEditor) -> None:
        super().__init__(robot, file)
        self._editor = editor

    @property
    def inherits(self) -> bool:
        """Whether what is shown comes from the robot's own file."""
        return bool(self._book.poses) and not self._editor.model.teaches(self.robot)

    @property
    def contents(self) -> StoredPoses:
        if self.inherits:
            return super().contents
        model, whose = self._editor.model, (self.robot, "")
        programs = {it.path: it for it in model.programs if it.robot in whose and not it.file}
        return StoredPoses(programs, {it.path: it for it in model.targets if it.robot in whose})

    @property
    def can_undo(self) -> bool:
        step = self._editor.documents.next_undo
        return step is not None and step.label == _SCENE_STEP

    def undo(self) -> None:
        self._editor.documents.undo()
        self._editor.refresh()

    def unused_name(self, stem: str, taken: Collection[str] = ()) -> str:
        model = self._editor.model
        names = [*model.target, *(it.path for it in model.programs), *model.body, *model.robot, *taken]
        inherited = [*self._book.poses, *self._book.sequences] if self.inherits else []
        return _numbered(f"{stem}_", names, [programming.element_name(name) for name in inherited])

    @contextmanager
    def _changing(self, pose: str = "", sequence: str = "") -> Iterator[tuple[str, str]]:
        """Make one step of the edits inside. Yield the paths that a pose and a sequence have in the scene."""
        with self._editor.change(_SCENE_STEP):
            poses, sequences = self._copy_in() if self.inherits else ({}, {})
            yield poses.get(pose, pose), sequences.get(sequence, sequence)

    def _copy_in(self) -> tuple[dict[str, str], dict[str, str]]:
        """Write the robot's own poses and sequences into the scene, and return the names that each got there."""
        editor, (programs, targets) = self._editor, self.contents
        taken: set[str] = set()

        def named(wanted: str) -> str:
            taken.add(name := programming.free_name(editor.outline, wanted, self.robot, taken))
            return name

        poses, sequences = ({name: named(name) for name in group} for group in (targets, programs))
        # The file may be older than the robot. What could not run is left out of the copy, and stays in the file.
        new_targets = [
            Target(poses[name], self.robot, {axis: at for axis, at in it.joints.items() if axis in editor.model.axis})
            for name, it in targets.items()
        ]
        new_programs = []
        for name, program in programs.items():
            steps = (it for it in program.instructions if not isinstance(it, JointMove) or it.to in poses)
            renamed = tuple(replace(it, to=poses[it.to]) if isinstance(it, JointMove) else it for it in steps)
            new_programs.append(Program(sequences[name], self.robot, renamed))
        programming.add_all(editor, new_targets, new_programs)
        editor.refresh()
        return poses, sequences

    def copy_into_scene(self) -> None:
        with self._changing():
            pass

    def store(self, name: str, joints: Mapping[str, float]) -> str:
        with self._changing(name) as (path, _):
            if path in self._editor.model.target:
                programming.set_joints(self._editor, path, joints)
            else:
                path = programming.free_name(self._editor.outline, name, self.robot)
                programming.add_all(self._editor, [Target(path, self.robot, dict(joints))], [])
        return path

    def delete(self, name: str) -> None:
        with self._changing(name) as (path, _):
            programming.delete_target(self._editor, path)
            self._editor.refresh()
            if self.inherits:  # An empty program keeps the robot's own poses from coming back in its place.
                self._add_program(self.unused_name("Sequence"))

    def rename(self, old: str, new: str) -> None:
        with self._changing(old) as (path, _):
            naming.rename(self._editor, path, programming.element_name(new.rpartition("/")[2]))

    def _add_program(self, wanted: str) -> str:
        name = programming.free_name(self._editor.outline, wanted, self.robot)
        programming.add_all(self._editor, [], [Program(name, self.robot)])
        self._editor.refresh()
        return name

    def add_move(self, sequence: str, pose: str) -> None:
        with self._changing(pose, sequence) as (target, program):
            program = program if program in self.contents.programs else self._add_program(sequence)
            end = len(self.contents.programs[program].instructions)
            programming.insert_instruction(self._editor, program, end, JointMove(target))

    def _rows(self, program: str) -> list[SequenceRow]:
        return rows_of(self.contents.programs[program])

    def remove_move(self, sequence: str, row: int) -> None:
        with self._changing(sequence=sequence) as (_, program):
            programming.remove_instructions(self._editor, program, self._rows(program)[row].indices)

    def swap_moves(self, sequence: str, row: int) -> None:
        with self._changing(sequence=sequence) as (_, program):
            earlier, later = self._rows(program)[row : row + 2]
            programming.swap_instructions(self._editor, program, earlier.indices, later.indices)

    def retime(self, sequence: str, row: int, which: Time, seconds: float) -> None:
        with self._changing(sequence=sequence) as (_, program):
            editor, (pose, _, _, indices) = self._editor, self._rows(program)[row]
            waits = indices[1:] if pose else indices
            if which == "seconds":
                programming.set_seconds(editor, program, indices[0], seconds)
            elif seconds and not waits:
                programming.insert_instruction(editor, program, indices[0] + 1, Wait(seconds))
            elif seconds:
                programming.set_seconds(editor, program, waits[0], seconds)
                programming.remove_instructions(editor, program, waits[1:])
            else:
                programming.remove_instructions(editor, program, waits)

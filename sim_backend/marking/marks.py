"""Running every submission of a class, and the table of the results."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from sim_backend import folders
from sim_backend.commands.base import ExpectationError
from sim_backend.commands.scripts import at_line, script_lines
from sim_backend.commands.signals import Expect
from sim_backend.commands.table import parse_line
from sim_backend.control.laws import BUILT_IN
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.bundle import export_bundle
from sim_backend.editing.scene.files import new_scene
from sim_backend.formats.data.csv_text import text_cell
from sim_backend.libraries import compile_all
from sim_backend.marking.records import AttemptOutcome, AttemptTask
from sim_backend.marking.supervisor import Ending, supervise
from sim_backend.model.names import full_name
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control

_LONGEST_NOTE = 400
_MEGABYTE = 2**20


@dataclass(frozen=True)
class Mark:
    """One student's row of the table."""

    student: str
    result: str
    """This is passed, failed, error, timeout, memory or crashed."""
    note: str
    outcome: AttemptOutcome


@dataclass
class Assignment:
    """The teacher's script and scene, and the limits under which each submission runs."""

    script: Path
    scene: str = ""
    controller: str = ""
    wanted: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 120.0
    megabytes: float = 2000.0

    def __post_init__(self) -> None:
        """Refuse a mistake of the teacher's now, since it would otherwise fail the whole class."""
        self.lines = script_lines(self.script)
        self.checks = {number: it for number, line in self.lines if isinstance(it := parse_line(line), Expect)}
        self.files = [self.script]
        """These are the teacher's own files."""
        self._scene_file: Path | None = None
        if not self.checks and not self.wanted:
            raise LinkworkError(Problem("There is nothing to mark. Add an expect, or give --get.", str(self.script)))
        if self.scene:
            self._check_scene()
        elif self.controller:
            raise LinkworkError("--controller names a controller of the lab's scene, so it needs --scene.")

    def _check_scene(self) -> None:
        with Simulator() as sim:
            sim.subsystem(Control).controllers.host = "check"
            sim.load(self.scene, variables=self.variables)
            laws = sorted({it.law for it in sim.model.controllers} - BUILT_IN.keys())
            if not laws:
                raise LinkworkError(f'"{self.scene}" has no plug-in controller for the students\' to replace.')
            if not self.controller and len(laws) > 1:
                raise LinkworkError(f"Say with --controller which one the students wrote: {' or '.join(laws)}.")
            self.controller = full_name(self.controller or laws[0], laws, "plug-in controller")
            self.files += map(Path, sim.model.files)
            self._scene_file = Path(sim.model.file) if sim.model.file else new_scene(Documents(), sim.model)
            if any(line.lower().startswith("load") for _, line in self.lines):
                return  # The script may name signals of what it loads.
            for name in self.wanted:
                sim.bind(name)
            for number, check in self.checks.items():
                try:
                    with contextlib.suppress(ExpectationError):
                        check.execute(sim)
                except LinkworkError as error:
                    raise at_line(error, self.script, number) from None

    def mark(self, submissions: Mapping[str, Path], jobs: int, tell: Callable[[Mark], object]) -> list[Mark]:
        """Run the submissions, `jobs` at a time, and return their marks in order. `tell` gets each as it is known."""
        compile_all()  # Compiling must not count against the first student's time.
        cancelled = threading.Event()
        with tempfile.TemporaryDirectory(prefix="linkwork-lab-") as scratch, ThreadPoolExecutor(jobs) as pool:
            lab = Path(scratch, "lab")
            if self._scene_file:
                export_bundle(Documents(), self._scene_file, lab)

            def run(student: str) -> Mark:
                mark = self._mark_one(student, submissions[student], lab, cancelled)
                if not cancelled.is_set():
                    tell(mark)
                return mark

            try:
                return list(pool.map(run, submissions))
            finally:
                cancelled.set()

    def _mark_one(self, student: str, entry: Path, lab: Path, cancelled: threading.Event) -> Mark:
        with tempfile.TemporaryDirectory(prefix="linkwork-mark-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch).resolve()
            scene = str(shutil.copytree(lab, folder / "lab")) if self.scene else ""
            task = AttemptTask(str(entry.absolute()), scene, self.controller, self.lines, self.script.name,
                               str(Path.cwd()), list(self.wanted), dict(self.variables))  # fmt: skip
            # A file's name may hold bytes that are not UTF-8, which only the standard library's encoder escapes.
            (folder / "task.json").write_text(json.dumps(msgspec.to_builtins(task)), encoding="ascii")
            command = [sys.executable, "-P", "-B", "-m", "sim_backend.marking.attempt"]
            ending = supervise(
                command, folder, _environment(folder), self.seconds, self.megabytes * _MEGABYTE, cancelled
            )
            try:
                outcome = msgspec.json.decode((folder / "outcome.json").read_bytes(), type=AttemptOutcome)
            except (OSError, msgspec.DecodeError):
                outcome = AttemptOutcome()
        result, note = self._judge(ending, outcome)
        note = re.sub(re.escape(f"{folder}{os.sep}") + r"(submission.|lab.)?", "", note)
        return Mark(student, result, " ".join(note.split())[:_LONGEST_NOTE], outcome)

    def _judge(self, ending: Ending, outcome: AttemptOutcome) -> tuple[str, str]:
        if ending.cause == "timeout":
            return "timeout", f"It had not finished after {self.seconds:g} s."
        if ending.cause == "memory":
            return "memory", f"It used more than {self.megabytes:g} MB."
        if not outcome.finished:
            return "crashed", f"Its process {ending.description} before the end of the script."
        if outcome.error:
            return "error", outcome.error
        return ("failed", outcome.unmet) if outcome.unmet else ("passed", "")

    def table(self, marks: Sequence[Mark]) -> str:
        """Return the marks as CSV. A check that a submission never reached has an empty cell."""
        checks = [f"line {number}: {it.name} {it.relation} {it.limit}" for number, it in self.checks.items()]
        sizes = {name: max(len(it.outcome.values.get(name, [0])) for it in marks) for name in self.wanted}
        columns = [name if size == 1 else f"{name}[{index}]" for name, size in sizes.items() for index in range(size)]
        rows: list[list[object]] = [["student", "result", "passed", "of", *checks, *columns, "other_signals", "note"]]
        for mark in marks:
            met, values = mark.outcome.met, mark.outcome.values
            rows.append([
                mark.student, mark.result, sum(met.values()), len(checks),
                *(int(met[number]) if number in met else None for number in self.checks),
                *(it for name, size in sizes.items() for it in [*values.get(name, ()), *[None] * size][:size]),
                " ".join(mark.outcome.other_signals), mark.note,
            ])  # fmt: skip
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [text_cell(it) if isinstance(it, str) else it for it in row] for row in rows
        )
        return text.getvalue()


def _environment(folder: Path) -> dict[str, str]:
    """Return the environment of a submission, which has its own data folder and its own temporary one."""
    home, scratch = folder / "home", folder / "tmp"
    scratch.mkdir()
    if (kernels := folders.cache() / "kernels").is_dir():  # A read-only installation keeps the compiled solver there.
        shutil.copytree(kernels, home / "cache" / "kernels")
    own = {"LINKWORK_HOME": str(home), **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))}
    return {"NUMBA_CACHE_DIR": str(folders.numba_cache()), **os.environ, **own}

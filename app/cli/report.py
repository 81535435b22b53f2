"""`linkwork run --report`: the verdict on a run's cables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from sim_backend.analysis.cable_check import program_of
from sim_backend.analysis.convergence import Repeat, refine
from sim_backend.analysis.report import write_report
from sim_backend.commands import console
from sim_backend.commands.table import split_line
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulation

_NOT_REPEATED = ("get", "expect", "save", "forget", "help")
"""They move nothing, or write files."""


class Report:
    """Make it once the simulation is loaded and set, and before it runs."""

    def __init__(self, sim: Simulation, settings: Sequence[tuple[str, str]], lines: Sequence[str], steps: int) -> None:
        self._sim, self._settings, self._lines, self._steps = sim, settings, lines, steps
        self._loaded = sim.contents
        if not (lines or sim.model.cables):
            raise LinkworkError("A report is on cables, and there is none.")

    def program(self, sim: Simulation) -> console.Job:
        """Run the scene's program, if it has one and no script says what to do instead."""
        return (yield from sim.trial.run_program(program_of(sim))) if sim.model.program and not self._lines else ""

    def refine(self, tell: Callable[[str], None], *, finer: bool) -> console.Job:
        """Repeat the run as its jerks need, and once more if `finer`."""
        said = ""
        for paced in refine(self._sim, self._loaded, self._replay, finer=finer):
            if (activity := self._sim.trial.activity.partition(":")[0]) != said:
                tell(f"{(said := activity)}.")
            yield paced
        return ""

    def _replay(self, sim: Repeat) -> console.Job:
        for name, value in self._settings:
            console.set_typed(sim, name, value)
        yield from self.program(sim)
        for line in self._lines:
            word = "".join(split_line(line)[:1]).lower()
            if word == "q":
                break
            for _ in range(0 if word in _NOT_REPEATED else sim.division if word == "step" else 1):
                yield from console.execute(sim, line)
                yield False
        return (yield from console.take_steps(sim, sim.division * self._steps, paced=False))

    def write(self, file: Path, tell: Callable[[str], None]) -> bool:
        """Return whether every limit was shown to hold."""
        findings = self._sim.findings()
        if not findings.cables:
            raise LinkworkError("No cable has been through a step. Give --seconds, a --script, or a scene a <program>.")
        inputs = [(f"Set {name}", value) for name, value in self._settings]
        write_report(file, self._sim.model, findings, inputs + [("Script", "\n".join(self._lines))] * bool(self._lines))
        for line in (*findings.notes, *map(str, findings.verdicts), f"{findings.summary}. Wrote {file}"):
            tell(line)
        return findings.passed

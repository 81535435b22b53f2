"""`linkwork run`: simulate without a window."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from app.cli.report import Report
from sim_backend.analysis.report import check_name
from sim_backend.commands import console
from sim_backend.commands.scripts import at_line, script_lines
from sim_backend.commands.table import split_line
from sim_backend.formats.storage.dependencies import collecting
from sim_backend.formats.storage.output import protecting
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.recording import Recording
from sim_backend.runtime.simulator import Simulation
from sim_backend.streams import claim_stdout

_PROGRESS_INTERVAL = 5.0


def run(
    source: str,
    seconds: str,
    settings: Sequence[tuple[str, str]],
    wanted: Sequence[str],
    script: Path | None,
    variables: Mapping[str, str],
    trust: bool = False,
    record: Path | None = None,
    report_file: Path | None = None,
    finer: bool = False,
) -> int:
    """Return the exit status: 1 if an `expect` or a limit failed. Without `wanted`, print the time and the joints."""
    if report_file:
        check_name(report_file)
    lines = script_lines(script) if script else []
    with claim_stdout() as output, Simulation() as sim, contextlib.ExitStack() as stack:
        read = stack.enter_context(collecting())
        stack.enter_context(protecting(lambda: [*read.files, *([script] if script else [])]))
        sim.control.host, sim.control.trust_all = "command", trust
        sim.load(source, variables=variables)
        steps = sim.steps_in(console.parse_number(seconds, "s"))
        for problem in sim.problems:
            _tell(f"warning: {problem}")
        for name in () if script else wanted:  # A misspelt name should not cost a long run. A script may load more.
            sim.bind(name)
        for name, value in settings:
            console.set_typed(sim, name, value)

        recording = stack.enter_context(Recording(sim, record, wanted, [line for _, line in lines])) if record else None
        report = Report(sim, settings, [line for _, line in lines], steps) if report_file else None
        if report:
            _finish(sim, report.program(sim))
        failures = 0
        for number, line in lines:
            try:
                if [word.lower() for word in split_line(line)] == ["q"]:
                    break
                _tell(_finish(sim, console.execute(sim, line)))
                if recording:
                    recording.start_over()
            except console.ExpectationError as error:
                failures += 1
                _tell(str(at_line(error, script, number)))
            except LinkworkError as error:
                raise at_line(error, script, number) from None
        _finish(sim, console.take_steps(sim, steps, paced=False))

        if report and report_file:
            _finish(sim, report.refine(_tell, finer=finer))
            failures += not report.write(report_file, _tell)
        names = wanted or ["time", *(f"{path}.pos" for path in sim.model.axis)]
        values = {name: sim.get(name) for name in names}
        output.write(msgspec.json.encode(values, enc_hook=lambda array: array.tolist()) + b"\n")
    if sim.control.failures:  # The values are those of a run that lost a controller on the way.
        return 2
    return 1 if failures else 0


def _finish(sim: Simulation, job: console.Job) -> str:
    report_at = time.monotonic() + _PROGRESS_INTERVAL
    try:
        while True:
            next(job)
            if time.monotonic() > report_at:
                report_at += _PROGRESS_INTERVAL
                _tell(sim.trial.activity if sim.trial.activity.endswith("%") else f"t = {sim.time:.1f} s")
    except StopIteration as end:
        return str(end.value)
    finally:
        while sim.events:
            _tell(f"warning: {sim.events.pop(0)}")


def _tell(text: str) -> None:
    if text:
        print(text, file=sys.stderr)

"""`linkwork run`: simulate without a window."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from app.cli.report import CableReport
from sim_backend.analysis.cable_findings import findings_as_dict
from sim_backend.commands.base import ExpectationError
from sim_backend.commands.console import Console
from sim_backend.commands.playback import RunPrograms
from sim_backend.commands.scripts import at_line, files_read_by, script_lines
from sim_backend.commands.signals import SetSignal
from sim_backend.commands.syntax import parse_number
from sim_backend.formats.storage.dependencies import collecting
from sim_backend.formats.storage.output import check_report_output, protecting
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job
from sim_backend.runtime.jobs.programs import result_lines, result_summary
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.recording import Recording
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.runtime.subsystems.program_log import ProgramLog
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
    programs: Sequence[str] = (),
) -> int:
    """Return the exit status: 1 if an `expect`, a program or a limit failed, or the solver gave a serious notice.

    Without `wanted`, print the time and the joints.
    """
    if report_file:
        check_report_output(report_file)
    if report_file and programs and (script or programs[1:]):
        raise LinkworkError("With --report, give one --program or a --script. A script can run several programs.")
    lines = script_lines(script) if script else []
    with claim_stdout() as output, Simulator() as sim, contextlib.ExitStack() as stack:
        read = stack.enter_context(collecting())
        stack.enter_context(protecting(lambda: [*read.files, *([script] if script else [])]))
        controllers = sim.subsystem(Control).controllers
        controllers.host, controllers.trust_all = "command", trust
        sim.load(source, variables=variables)
        steps = sim.steps_in(parse_number(seconds, "s"))
        for problem in sim.problems:
            _tell(f"warning: {problem}")
        for name in () if script else wanted:  # A misspelt name should not cost a long run. A script may load more.
            sim.bind(name)
        for name, value in settings:
            SetSignal(name, value).execute(sim)

        suspect, log = False, sim.subsystem(ProgramLog)

        def finish(outcome: Job | str) -> str:
            nonlocal suspect
            before, text = log.result, _finish(sim, outcome)
            if log.result and log.result is not before:
                for line in result_lines(log.result, sim.model, with_warnings=False):
                    _tell(line)
                text = result_summary(log.result, sim.time, with_warnings=False)
            suspect |= any(notice.serious for notice in sim.world.watch.notices)  # A script's `reset` drops them.
            return text

        texts, recording = [line for _, line in lines], None
        if record:
            recording = stack.enter_context(Recording(sim, record, wanted, list(files_read_by(texts, sim.model))))
        report = CableReport(sim, settings, texts, steps, *programs) if report_file else None
        if report:
            finish(report.program())
        elif programs:
            _tell(finish(RunPrograms(tuple(programs)).execute(sim)))
        failures = 0
        for number, line in lines:
            try:
                _tell(finish(Console(line).execute(sim)))
                if recording:
                    recording.start_over()
            except ExpectationError as error:
                failures += 1
                _tell(str(at_line(error, script, number)))
            except LinkworkError as error:
                raise at_line(error, script, number) from None
        finish(Steps(steps))

        if report and report_file:
            if finer:
                _tell("Repeating the run more finely.")
                finish(report.finer_run())
            failures += not report.write(report_file, _tell)
        names = wanted or ["time", *(f"{path}.pos" for path in sim.model.axis)]
        values = {name: sim.get(name) for name in names}
        if report:
            values["cable_check"] = findings_as_dict(sim.subsystem(CableLoads).findings())
        output.write(msgspec.json.encode(values, enc_hook=lambda array: array.tolist()) + b"\n")
    if controllers.failures:  # The values are those of a run that lost a controller on the way.
        return 2
    return 1 if failures or suspect or log.failures else 0


def _tell_events(sim: Simulator) -> None:
    while sim.events:
        _tell(f"warning: {sim.events.pop(0)}")


def _finish(sim: Simulator, outcome: Job | str) -> str:
    """Run a job to its end, saying now and then how far it is."""
    report_at, loads = time.monotonic() + _PROGRESS_INTERVAL, sim.subsystem(CableLoads)

    def between_steps() -> None:
        nonlocal report_at
        _tell_events(sim)
        if time.monotonic() > report_at:
            activity = loads.record.activity
            report_at = time.monotonic() + _PROGRESS_INTERVAL
            _tell(activity if activity.endswith("%") else f"t = {sim.time:.1f} s")

    try:
        return sim.subsystem(JobRunner).finish(outcome, between_steps)
    finally:
        _tell_events(sim)


def _tell(text: str) -> None:
    if text:
        print(text, file=sys.stderr)

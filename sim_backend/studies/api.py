"""`linkwork.study`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.studies.results import StudyResult

PathName = str | os.PathLike[str]
Pairs = Mapping[str, object] | Iterable[str] | str
"""This is a mapping, or texts of the form NAME=VALUE as on the command line."""


def study(
    source: PathName,
    name: str = "",
    *,
    vary: Pairs = (),
    measure: Pairs = (),
    require: Iterable[str] | str = (),
    minimize: str = "",
    maximize: str = "",
    seconds: float | None = None,
    start: float | None = None,
    programs: Iterable[str] | str = (),
    settings: Pairs = (),
    variables: Pairs = (),
    runs: int | None = None,
    seed: int | None = None,
    finer: bool = False,
    out: PathName | None = None,
    overwrite: bool = False,
    report: PathName | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    timeout: float | None = None,
    trust: bool = False,
) -> StudyResult:
    """Run a robot or a scene many times, as `linkwork study` does. docs/studies.md describes the arguments.

    With a `name`, or with nothing to vary, this is the file's own `study`, changed by whatever else is given.
    """
    from msgspec.structs import replace

    from sim_backend import progress
    from sim_backend.formats.storage.output import check_report_output
    from sim_backend.model.studies import Study
    from sim_backend.runtime.loading.sources import requested
    from sim_backend.studies.engine import StudyRun
    from sim_backend.studies.plan import make_plan, read_model, stored_study
    from sim_backend.studies.report import write_report

    file, fixed = requested(source, None, False, trust, None).file, _pairs(variables, " ")
    varied = _pairs(vary, ",")
    base = stored_study(read_model(file, fixed, {}), name) if name or not varied else Study()
    goal = (str(minimize or ""), str(maximize or "")) if minimize or maximize else (base.minimize, base.maximize)
    setup = replace(
        base,
        vary={key: text for key, text in base.vary.items() if key not in fixed} | varied,
        measures=base.measures | _pairs(measure, ",", unnamed=True),
        require=(*base.require, *_texts(require)),
        minimize=goal[0],
        maximize=goal[1],
        seconds=base.seconds if seconds is None else seconds,
        start=base.start if start is None else start,
        programs=_texts(programs) or base.programs,
        settings=base.settings | _pairs(settings, " "),
        runs=base.runs if runs is None else runs,
        seed=base.seed if seed is None else seed,
        finer=bool(finer or base.finer),
    )
    plan = make_plan(file, setup, fixed, trust=bool(trust))
    if report:
        check_report_output(Path(report), plan.files)
    table = Path(out) if out else None
    run = StudyRun(plan, out=table, overwrite=overwrite, jobs=jobs, cluster=cluster, timeout=timeout)
    progress.tell(str(plan), 0.0)
    result = run.execute()
    if report:
        write_report(Path(report), result)
    return result


def _texts(given: Iterable[str] | str) -> tuple[str, ...]:
    if not isinstance(given, Iterable):
        raise LinkworkError(f"A text or a list of texts is needed, and not {given!r}.")
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _pairs(given: Pairs, separator: str, *, unnamed: bool = False) -> dict[str, str]:
    """Return texts by name. `separator` joins a value that is a list, and `unnamed` lets a text be its own name."""
    if isinstance(given, Mapping):
        return {
            str(name): separator.join(map(str, it)) if isinstance(it, Iterable) and not isinstance(it, str) else str(it)
            for name, it in given.items()
        }
    found: dict[str, str] = {}
    for name, equals, value in (text.partition("=") for text in _texts(given)):
        if not (equals or unnamed):
            raise LinkworkError(f'"{name}" needs a value, as in {name}=1.')
        if name.strip() in found:
            raise LinkworkError(f'"{name.strip()}" is given twice.')
        found[name.strip()] = value if equals else name
    return found

"""`linkwork study`: many runs without a window."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from sim_backend.model.source import LinkworkError

_LINE_SECONDS = 5.0
_INTERRUPTED = 130


def _many(flag: str, metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, metavar=metavar, help=help)
    return option


Texts = list[str] | None


def study(
    source: Annotated[str, typer.Argument(metavar="FILE", help="A robot or a scene, by name or by path.")],
    name: Annotated[str, typer.Argument(metavar="[STUDY]", help="A <study> of the file, if it has several.")] = "",
    vary: Annotated[
        Texts, _many("--vary", "NAME=VALUES", "A list a,b,c, a grid LOW:HIGH:COUNT, a range LOW:HIGH, or VALUE+-TOL.")
    ] = None,
    measure: Annotated[
        Texts,
        _many(
            "--measure",
            "NAME=MEASURE",
            "min, max, peak, mean, rms, range or final of a signal, as in peak(a.effort); cycle_time; cable_margin.",
        ),
    ] = None,
    require: Annotated[Texts, _many("--require", "BOUND", "What a run must meet to pass, as in stroke>190mm.")] = None,
    minimize: Annotated[str, typer.Option(metavar="NAME", help="Seek the least of this measure.")] = "",
    maximize: Annotated[str, typer.Option(metavar="NAME", help="Seek the greatest of this measure.")] = "",
    seconds: Annotated[str | None, typer.Option(metavar="S", help="The time of each run, after any program.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="S", help="Measure from this time on.")] = None,
    programs: Annotated[Texts, _many("--program", "NAME", "A program that each run goes through.")] = None,
    settings: Annotated[Texts, _many("--set", "SIGNAL=VALUE", "Write a signal at the start of each run.")] = None,
    variables: Annotated[Texts, _many("--var", "NAME=VALUE", "Override a variable in every run.")] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="The runs of a tolerance study, or the most of a search.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Another seed gives other samples.")] = None,
    finer: Annotated[bool, typer.Option("--finer", help="Repeat each cable check that passes more finely.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="The table. A stopped study goes on from what it holds.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Start again, in place of the table.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report with charts.")] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Processes. Unstated, one for each core.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    timeout: Annotated[str | None, typer.Option(metavar="S", help="End a run after this much real time.")] = None,
    trust: Annotated[bool, typer.Option("--trust", help="Run plug-in controllers, which are code.")] = False,
) -> None:
    """Run a file many times with other values of its variables, and print the findings as one JSON object."""
    import msgspec

    from sim_backend import progress
    from sim_backend.formats.syntax.units import TIME
    from sim_backend.formats.syntax.values import parse_quantity
    from sim_backend.streams import claim_stdout
    from sim_backend.studies import api

    if overwrite and not out:
        raise LinkworkError("--overwrite is for the table, so it needs --out.")
    times = [None if it is None else parse_quantity(it, TIME) for it in (seconds, start, timeout)]
    with claim_stdout() as output:
        try:
            with _ProgressLine() as line, progress.listening(line.show):
                result = api.study(
                    source, name, vary=vary or (), measure=measure or (), require=require or (), minimize=minimize,
                    maximize=maximize, seconds=times[0], start=times[1], programs=programs or (),
                    settings=settings or (), variables=variables or (), runs=runs, seed=seed, finer=finer, out=out,
                    overwrite=overwrite, report=report, jobs=jobs, cluster=cluster, timeout=times[2], trust=trust,
                )  # fmt: skip
        except KeyboardInterrupt:
            advice = "The same command goes on from here." if out else "With --out, a study can go on later."
            print(f"Stopped. {advice}", file=sys.stderr)
            raise typer.Exit(_INTERRUPTED) from None
        print(*result.sentences(), sep="\n", file=sys.stderr)
        output.write(msgspec.json.encode(result.as_dict() | ({} if out else {"rows": result.rows})) + b"\n")
    raise typer.Exit(0 if result.ok else 1)


class _ProgressLine:
    """Rewrites one line of a terminal, or elsewhere prints a line now and then. The plan gets a line of its own."""

    def __init__(self) -> None:
        self._width, self._due = 0, 0.0

    def __enter__(self) -> _ProgressLine:
        return self

    def __exit__(self, *_: object) -> None:
        self._overwrite("")

    def show(self, doing: str, _done: float) -> None:
        if doing.endswith("."):
            self._overwrite("")
            print(doing, file=sys.stderr)
        elif sys.stderr.isatty():
            self._overwrite(doing)
        elif doing.endswith(("left", "worker")) and time.monotonic() > self._due:
            self._due = time.monotonic() + _LINE_SECONDS
            print(doing, file=sys.stderr)

    def _overwrite(self, text: str) -> None:
        if text or self._width:
            print(f"\r{text:<{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(text)

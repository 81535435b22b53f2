"""A study that has been checked against its file, so that bad input is refused before the first run."""

from __future__ import annotations

import contextlib
import math
import numbers
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from sim_backend import formats
from sim_backend.editing import storage
from sim_backend.formats.syntax.values import shortened
from sim_backend.model.display_units import Unit
from sim_backend.model.names import full_name
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError, Problem, did_you_mean
from sim_backend.model.studies import Study, Variable
from sim_backend.model.wording import counted
from sim_backend.studies.factors import MOST_RUNS, Factor, parse_factor
from sim_backend.studies.measures import (
    CABLE_MARGIN,
    CYCLE_TIME,
    READY,
    Measure,
    Requirement,
    is_expression,
    parse_limit,
    parse_measure,
    split_requirement,
)
from sim_backend.studies.recipe import Recipe

Kind = Literal["grid", "tolerance", "search"]
USUAL_RUNS = {"tolerance": 256, "search": 200}
_OWN_COLUMNS = ("passed", "error")


@dataclass(frozen=True)
class StudyPlan:
    """A study, checked and ready to run. Its table has a column for each factor, and then one for each measure."""

    study: Study
    kind: Kind
    factors: tuple[Factor, ...]
    requirements: tuple[Requirement, ...]
    objective: str
    """This is the column to minimise or maximise, if there is one."""
    runs: int
    """A search may need fewer."""
    recipe: Recipe
    models: tuple[Model, ...]
    """The first is the file as written. Each text that a variable may take adds one, since it may name other files."""

    @property
    def measures(self) -> tuple[Measure, ...]:
        return self.recipe.measures

    @cached_property
    def columns(self) -> list[str]:
        return [*(it.name for it in self.factors), *(it.name for it in self.measures)]

    @cached_property
    def shown_units(self) -> dict[str, Unit]:
        return {it.name: it.notation.shown for it in self.factors} | {it.name: it.shown for it in self.measures}

    @cached_property
    def files(self) -> list[str]:
        return sorted({file for model in self.models for file in model.files})

    def requirement_text(self, requirement: Requirement) -> str:
        limit = self.shown_units[requirement.column].brief(requirement.limit)
        return f"{requirement.column} {requirement.relation} {limit}"

    def __str__(self) -> str:
        title = {"grid": "A grid of", "tolerance": "A tolerance study of", "search": "A search of at most"}[self.kind]
        return f"{title} {counted(self.runs, 'run')}: {'; '.join(map(str, self.factors))}."


def read_model(file: Path, variables: Mapping[str, str], texts: Mapping[str, str]) -> Model:
    return formats.read(file, variables=variables, texts=texts).valid_model()


def stored_study(model: Model, name: str = "") -> Study:
    """Return a file's study of that name, or without a name its only one."""
    studies = {it.name: it for it in model.studies}
    if not studies:
        raise LinkworkError("The file has no <study>. Say what to vary and what to measure.")
    if not name and len(studies) > 1:
        raise LinkworkError(f"The file has several studies. Name one of {', '.join(studies)}.")
    return studies[full_name(name, studies, "study")] if name else model.studies[0]


def make_plan(
    file: Path,
    study: Study,
    variables: Mapping[str, str] | None = None,
    texts: Mapping[str, str] | None = None,
    *,
    trust: bool = False,
) -> StudyPlan:
    """Check a study. `variables` override the file's in every run, and `texts` are unsaved documents."""
    fixed, unsaved = dict(variables or {}), dict(texts or {})
    with _located(study):
        _check_numbers(study)
        if not study.vary:
            raise LinkworkError("A study needs a variable to vary.")
        if both := fixed.keys() & study.vary.keys():
            raise LinkworkError(f'"{min(both)}" is both given a value and varied.')
        model, undeclared = _nominal_model(file, study, fixed, unsaved)
        declared = {it.name: it for it in model.variables}
        if unused := [name for name in study.vary if name in declared and not declared[name].used]:
            raise LinkworkError(f'Nothing uses the variable "{unused[0]}". Write ${unused[0]} where it is to count.')
        factors = tuple(parse_factor(declared.get(name, Variable(name, "")), it) for name, it in study.vary.items())
        measures = _measures(study, model)
        units = {it.name: it.notation.symbol for it in factors if not it.texts} | {it.name: it.unit for it in measures}
        requirements = tuple(
            Requirement(_column(column, units), relation, parse_limit(limit, units[column]))
            for column, relation, limit in map(split_requirement, study.require)
        )
        objective = (study.minimize or study.maximize) and _column(study.minimize or study.maximize, units)
        kind, runs = _method(study, factors, has_goal=bool(objective or requirements))
        programs = _programs(study, model, measures)
    variants = ({it.name: text} for it in factors for text in it.texts)
    readings = (formats.read(file, variables=fixed | undeclared | it, texts=unsaved) for it in variants)
    models = (model, *filter(None, (it.model for it in readings)))
    documents = {it for each in models for it in each.files if it.lower().endswith(".xml")}
    frozen = {it: storage.to_text(storage.read(Path(it)) or b"", Path(it)) for it in documents - unsaved.keys()}
    recipe = Recipe(
        os.path.realpath(file), frozen | {it: unsaved[it] for it in documents & unsaved.keys()}, fixed | undeclared,
        study.settings, measures, programs, study.seconds or 0.0, study.start, study.finer, study.seed, trust,
    )  # fmt: skip
    return StudyPlan(study, kind, factors, requirements, objective, runs, recipe, models)


@contextlib.contextmanager
def _located(study: Study) -> Iterator[None]:
    """Give the place of a stored study to each error that has none."""
    try:
        yield
    except LinkworkError as error:
        span = study.origin.span
        raise LinkworkError(it if it.file else Problem.at(span, it.message) for it in error.problems) from None


def _check_numbers(study: Study) -> None:
    for name, value in (("seconds", study.seconds or 0), ("from", study.start)):
        if not (isinstance(value, numbers.Real) and 0 <= value < math.inf):
            raise LinkworkError(f'"{name}" must be a number of seconds from 0 up, not {value!r}.')
    if study.runs is not None and not (isinstance(study.runs, int) and 1 <= study.runs <= MOST_RUNS):
        raise LinkworkError(f"The number of runs must be a whole number from 1 to {MOST_RUNS:,}, not {study.runs!r}.")
    if not (isinstance(study.seed, int) and 0 <= study.seed < 2**32):
        raise LinkworkError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {study.seed!r}.")
    if study.minimize and study.maximize:
        raise LinkworkError("A study can minimise one measure or maximise one. Make the other a requirement.")


def _nominal_model(
    file: Path, study: Study, fixed: dict[str, str], texts: dict[str, str]
) -> tuple[Model, dict[str, str]]:
    """Return the model as written, and a first value for each varied name that no `var` declares, as a xacro's arg."""
    model = formats.read(file, variables=fixed, texts=texts).model
    declared = {it.name for it in model.variables} if model else set()
    firsts = {name: re.split(r"[:,±]|\+/?-", it)[0].strip() for name, it in study.vary.items() if name not in declared}
    if firsts or not model:
        model = read_model(file, fixed | firsts, texts)
    return model, firsts


def _measures(study: Study, model: Model) -> tuple[Measure, ...]:
    """A goal or a requirement may be written as a measure, which then needs no name."""
    named = (study.minimize, study.maximize, *(split_requirement(it)[0] for it in study.require))
    texts = study.measures | {it: it for it in named if is_expression(it) and it not in study.measures}
    if not texts:
        raise LinkworkError("A study needs a measure, such as torque=peak(drive.effort).")
    for name in (*study.vary, *texts):
        if not name.strip() or not name.isprintable() or name in _OWN_COLUMNS or (name in texts and name in study.vary):
            raise LinkworkError(f'A column of the table cannot be named "{shortened(name)}", or has that name already.')
    signals = signals_of(model)
    return tuple(parse_measure(name, text, signals) for name, text in texts.items())


def _column(name: str, known: Mapping[str, str]) -> str:
    if name not in known:
        raise LinkworkError(f'There is no measure "{shortened(name)}".{did_you_mean(name, [*known, *READY])}')
    return name


def _method(study: Study, factors: tuple[Factor, ...], *, has_goal: bool) -> tuple[Kind, int]:
    if any(it.kind == "tolerance" for it in factors):
        if other := next((it for it in factors if it.kind != "tolerance" and len(it.values) > 1), None):
            raise LinkworkError(f'A tolerance study is of one design, so "{other.name}" needs one value or a "+-".')
        return "tolerance", study.runs or USUAL_RUNS["tolerance"]
    if ranged := next((it for it in factors if it.kind == "range"), None):
        if not has_goal:
            advice = "Say what to minimise or to require, or make it a grid with LOW:HIGH:COUNT."
            raise LinkworkError(f'"{ranged.name}" has a range to search, but the search has no goal. {advice}')
        return "search", study.runs or USUAL_RUNS["search"]
    count = math.prod(len(it.values) for it in factors)
    if count > MOST_RUNS:
        raise LinkworkError(f"The grid has {count:,} runs, and the limit is {MOST_RUNS:,}. Search its ranges instead.")
    if study.runs and study.runs < count:
        raise LinkworkError(f"The grid has {count:,} runs, and not {study.runs:,}. Leave the number of runs out.")
    return "grid", count


def _programs(study: Study, model: Model, measures: tuple[Measure, ...]) -> tuple[str, ...]:
    """Return the programs of each run. Unnamed, they are all the scene's, unless the study just lets time pass."""
    functions = {it.function for it in measures}
    programs = study.programs
    if not programs and (study.seconds is None or functions & READY.keys()):
        programs = tuple(it.path for it in model.programs)
    if CABLE_MARGIN in functions and not (model.cables or model.wires):
        raise LinkworkError(f"{CABLE_MARGIN} is a measure of cables, and there is none.")
    if study.finer and CABLE_MARGIN not in functions:
        raise LinkworkError(f'"finer" is for the cable check, so it needs the measure {CABLE_MARGIN}.')
    if not programs and CYCLE_TIME in functions:
        raise LinkworkError(f"{CYCLE_TIME} is the time of a program, and the scene has none.")
    if not programs and study.seconds is None:
        raise LinkworkError("Say for how many seconds each run is to last, since the file has no program.")
    if not programs and study.start and study.start >= (study.seconds or 0):
        raise LinkworkError(f"Measuring is to start at {study.start:g} s, but each run ends at {study.seconds:g} s.")
    return tuple(dict.fromkeys(programs))

"""xacro's text: `${expression}` and `$(command ...)`, with the scopes in which names are found."""

from __future__ import annotations

import contextlib
import copy
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.urdf.packages import PackageFinder
from sim_backend.formats.urdf.xacro.expressions import Evaluator
from sim_backend.formats.urdf.xacro.functions import (
    MATH,
    STANDARD,
    Namespace,
    YamlDict,
    from_yaml,
    size_of,
    within_size,
)
from sim_backend.formats.urdf.xacro.yaml_files import parse_yaml
from sim_backend.model.source import LinkworkError, Problem, Span, did_you_mean

_OPENING = re.compile(r"(?<!\$)(\$+)([{(])")
_QUOTED_OR_BRACKET = re.compile(r"""'[^']*'|"[^"]*"|[(){}]""")
_BRACKET = re.compile(r"[(){}]")
_FIND = re.compile(r"\$\((find [^()$]*)\)")
_PREDEFINED = (*MATH, *"math python list dict map len str float int bool min max round sorted range".split())  # noqa: SIM905
"""xacro counts these standard names as properties, so a `default` yields to them and a `^` inherits them."""
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@contextlib.contextmanager
def placed_at(span: Span) -> Iterator[None]:
    """Give a place to any error that has none yet."""
    try:
        yield
    except LinkworkError as error:
        if error.problems[0].file:
            raise
        raise type(error)(Problem.at(span, error.problems[0].message)) from error


@dataclass(slots=True)
class Unevaluated:
    """A property's text, which is worked out when it is first used."""

    text: str
    span: Span
    busy: bool = False


class Scope(Mapping[str, Any]):
    """The properties and macros of a file or of one call of a macro, and through `outer`, those around it."""

    def __init__(self, substitution: Substitution, outer: Scope | None = None, *, namespace: bool = False) -> None:
        self.outer = outer
        self.namespace = namespace
        """This is true if the scope belongs to an include with `ns`."""
        self.properties: dict[str, Any] = {}
        self.macros: dict[str, Any] = {}
        self._substitution = substitution

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        steps = 0
        while scope is not None:
            yield scope
            scope, steps = scope.outer, steps + 1
            if not steps % 32:
                self._substitution.evaluator.spend(1)

    def __getitem__(self, name: str) -> Any:
        scope = next((it for it in self.outward() if name in it.properties), None)
        if scope is None:
            raise KeyError(name)
        if isinstance(value := scope.properties[name], Unevaluated):
            if value.busy:
                raise LinkworkError(Problem.at(value.span, f'The property "{name}" is defined by way of itself.'))
            value.busy = True
            try:
                scope.properties[name] = literal(self._substitution.value(value.text, value.span, scope))
            finally:
                value.busy = False
        return scope.properties[name]

    def __contains__(self, name: object) -> bool:
        return any(name in scope.properties for scope in self.outward())

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for scope in self.outward() for name in scope.properties})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def literal(value: Any) -> Any:
    """Return text as the number or truth that it spells, as xacro does. Single quotes keep it text."""
    if not isinstance(value, str):
        return value
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1]
    if "_" not in value:
        for kind in (int, float):
            with contextlib.suppress(ValueError):
                return kind(value)
    return {"true": True, "True": True, "false": False, "False": False}.get(value, value)


class Substitution:
    """Replaces the expressions and commands in the text of one robot, and holds its arguments and global scope."""

    def __init__(self, context: LoadContext, packages: PackageFinder, file: str) -> None:
        self.evaluator = Evaluator()
        self.arguments = dict(context.variables)
        self.globals = Scope(self)
        self.files = [file]
        """These are the main file and the includes under way. A relative name starts from the last one's folder."""
        self._context, self._packages = context, packages
        self._span = Span("", 0)
        self._tables: dict[Path, Any] = {}
        functions = {
            "load_yaml": self._load_yaml,
            "abs_filename": lambda name: str(Path(self.files[-1]).parent / name),
            "dotify": YamlDict,
            "arg": self._argument,
            "tokenize": _tokenize,
            "message": lambda *_, **__: "",
            "print_location": lambda: "",
            "warning": self._warn,
            "error": self._warn,
            "fatal": self._stop,
        }
        self.globals.properties = {name: functions[name] for name in ("load_yaml", "abs_filename", "dotify")}
        self.globals.properties |= {name: STANDARD[name] for name in _PREDEFINED}
        self.globals.properties["xacro"] = Namespace(functions)

    def text(self, text: str, span: Span, scope: Scope) -> str:
        return self._written(self.value(text, span, scope), span) if "$" in text else text

    def value(self, text: str, span: Span, scope: Scope) -> Any:
        """Return text with its substitutions made, or the value itself where there is only one."""
        if "$" not in text:
            return text
        outer, self._span = self._span, span
        try:
            with placed_at(span):
                parts = list(self._parts(text, scope))
                return parts[0] if len(parts) == 1 else "".join(self._written(part, span) for part in parts)
        except RecursionError as error:
            raise limits.LimitError(Problem.at(span, "The substitutions are nested too deeply.")) from error
        finally:
            self._span = outer

    def _written(self, value: Any, span: Span) -> str:
        with placed_at(span):
            if callable(value) or isinstance(value, Namespace | xmltree.Element):
                raise LinkworkError("This is a function, a namespace or a block, where a value is needed.")
            try:
                size_of(value)
                text = str(value)
            except (RecursionError, OverflowError) as error:
                raise limits.LimitError("A value is too large, or is nested too deeply.") from error
            if _NOT_TEXT.search(text):
                raise LinkworkError("This gives a character that XML cannot hold.")
        self._context.spend(span, characters=len(text))
        return text

    def _parts(self, text: str, scope: Scope) -> Iterator[Any]:
        within_size(len(text))
        at = 0
        while opening := _OPENING.search(text, at):
            self.evaluator.spend(3)
            if opening.start() > at:
                yield text[at : opening.start()]
            at = opening.end()
            if len(opening[1]) > 1:
                yield opening[0][1:]
                continue
            end = _closing(text, at, opening[2])
            self.evaluator.spend((end - at) // 16)
            inside, at = self.text(text[at:end], self._span, scope), end + 1
            yield self.evaluator.evaluate(inside, scope) if opening[2] == "{" else self._command(inside, scope)
        if at < len(text):
            yield text[at:]

    def _command(self, text: str, scope: Scope) -> str:
        match text.split():
            case ["find" | "find-pkg-share", package]:
                return str(self._packages.folder(package) or f"package://{package}")
            case ["arg", name]:
                return _FIND.sub(lambda it: self._command(it[1], scope), self._argument(name))
            case ["optenv", name, *default]:
                return os.environ.get(name, " ".join(default))
            case ["env", name] if name in os.environ:
                return os.environ[name]
            case ["env", name]:
                raise LinkworkError(f'The environment variable "{shortened(name)}" is not set.')
            case ["dirname"]:
                return str(Path(self._span.file).parent)
            case ["cwd"]:
                return str(Path.cwd())
            case ["eval", *_]:
                return self._written(self._eval(text.strip().removeprefix("eval"), scope), self._span)
        known = "find, arg, env, optenv, dirname, cwd and eval"
        raise LinkworkError(f'"$({shortened(text)})" is not understood. Only {known} are, and no command is ever run.')

    def _eval(self, text: str, scope: Scope) -> Any:
        """Work out roslaunch's `$(eval ...)`, in which arguments are names. The functions of `math` hide them."""
        names = Scope(self, scope)
        names.properties = STANDARD | {name: _typed(value) for name, value in self.arguments.items()} | MATH
        names.properties |= {"true": True, "false": False, "arg": lambda name: _typed(self._argument(name))}
        names.properties["find"] = lambda package: self._command(f"find {package}", scope)
        names.properties["env"] = lambda name: self._command(f"env {name}", scope)
        names.properties["optenv"] = lambda name, default="": os.environ.get(name, default)
        names.properties["dirname"] = lambda: self._command("dirname", scope)
        self.evaluator.spend(5 + len(self.arguments))
        self._context.used_variables.update(re.findall(r"\w+", text))
        return self.evaluator.evaluate(text, names)

    def _argument(self, name: str) -> str:
        self._context.used_variables.add(name)
        if name not in self.arguments:
            hint = (
                did_you_mean(str(name), self.arguments)
                or f" Give it a default, or use --var {shortened(str(name))}=VALUE."
            )
            raise LinkworkError(f'The argument "{shortened(str(name))}" has no value.{hint}')
        return self.arguments[name]

    def _warn(self, *words: object, **_: object) -> str:
        self._context.report(self._span, " ".join(map(str, words))[:400] or "The file gives a warning.", "warning")
        return ""

    def _stop(self, *words: object) -> str:
        raise LinkworkError(" ".join(map(str, words))[:400] or "The file stops here.")

    def file(self, name: str, span: Span, *, optional: bool = False) -> Path | None:
        """Return the file that an include or `load_yaml` names, and warn if it is not where xacro would look.

        No other file stands in for one that is `optional`.
        """
        found = self._packages.find(name, self.files[-1])
        if found and not found.guessed:
            return found.file
        if optional:
            return None
        if span.file != self.files[-1]:
            found = self._packages.find(name, span.file) or found
        if found and not (name.startswith("package://") and found.file.as_posix().endswith(name[len("package:/") :])):
            self._context.report(span, f'There is no file "{name[:400]}", so "{found.file}" is read.', "warning", name)
        return found.file if found else None

    def _load_yaml(self, name: object) -> Any:
        if not (file := self.file(str(name), self._span)):
            raise LinkworkError(f'There is no file "{str(name)[:400]}".')
        if file not in self._tables:
            self._tables[file] = parse_yaml(read_bytes(file, limits.YAML_BYTES), str(file), self.evaluator)
        return from_yaml(copy.deepcopy(self._tables[file]))


def _typed(text: str) -> Any:
    """Return an argument as `$(eval ...)` sees it. Unlike `literal`, this takes only text with a point for a float."""
    with contextlib.suppress(ValueError):
        return float(text) if "." in text else int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _tokenize(text: str, sep: str = ",; ", skip_empty: bool = True) -> list[str]:
    """Split text. `sep` is the inside of a character class of a regular expression."""
    if "[" in sep or "]" in sep:
        raise ValueError("a bracket cannot be a separator")
    try:
        return [word for word in re.split(f"[{sep}]", text) if word or not skip_empty]
    except re.error as error:
        raise ValueError(error.msg) from error


def _closing(text: str, start: int, bracket: str) -> int:
    """Return where the bracket that was opened before `start` closes."""
    depth, closer = 1, "}" if bracket == "{" else ")"
    quotes_count = bracket == "{" or text.startswith("eval", start)
    for token in (_QUOTED_OR_BRACKET if quotes_count else _BRACKET).finditer(text, start):
        depth += (token[0] == bracket) - (token[0] == closer)
        if not depth:
            return token.start()
    raise LinkworkError(f'"${bracket}{shortened(text[start:])}" has no closing "{closer}".')

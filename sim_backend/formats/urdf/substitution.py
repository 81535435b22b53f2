"""xacro's text: `${expression}` and `$(command ...)`, with the scopes in which names are found."""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim_backend.formats import limits, xmltree
from sim_backend.formats.context import Context
from sim_backend.formats.files import read_bytes
from sim_backend.formats.urdf.expressions import Evaluator, Namespace, size_of, within_size
from sim_backend.formats.urdf.packages import Packages
from sim_backend.formats.values import shortened
from sim_backend.model.source import LinkworkError, Problem, Span, did_you_mean

_OPENING = re.compile(r"(?<!\$)(\$+)([{(])")
_QUOTED_OR_BRACKET = re.compile(r"""'[^']*'|"[^"]*"|[(){}]""")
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

    def __init__(self, substitution: Substitution, outer: Scope | None = None) -> None:
        self.outer = outer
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
    if "_" not in value and len(value) < 70:
        for kind in (int, float):
            with contextlib.suppress(ValueError):
                return kind(value)
    return {"true": True, "True": True, "false": False, "False": False}.get(value, value)


class Substitution:
    def __init__(self, context: Context, packages: Packages) -> None:
        self.evaluator = Evaluator()
        self.arguments = dict(context.variables)
        self.globals = Scope(self)
        self._context, self._packages = context, packages
        self._span = Span("", 0)
        self._tables: dict[Path, Any] = {}
        functions = {
            "load_yaml": self._load_yaml,
            "abs_filename": lambda name: str(Path(self._span.file).parent / name),
            "dotify": lambda table: table,
            "arg": lambda name: literal(self._argument(name)),
            "tokenize": _tokenize,
            "message": lambda *_, **__: "",
            "print_location": lambda: "",
            "warning": self._warn,
            "error": self._warn,
            "fatal": self._stop,
        }
        self.globals.properties = {name: functions[name] for name in ("load_yaml", "abs_filename", "dotify")}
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
                parts = [part for part in self._parts(text, scope) if not isinstance(part, str) or part]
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
                text = str(value)
            except RecursionError as error:
                raise limits.LimitError("A value is nested too deeply.") from error
            if _NOT_TEXT.search(text):
                raise LinkworkError("This gives a character that XML cannot hold.")
        self._context.spend(span, characters=len(text))
        return text

    def _parts(self, text: str, scope: Scope) -> Iterator[Any]:
        within_size(len(text))
        at = 0
        while opening := _OPENING.search(text, at):
            self.evaluator.spend(3)
            yield text[at : opening.start()]
            at = opening.end()
            if len(opening[1]) > 1:
                yield opening[0][1:]
                continue
            end = _closing(text, at, opening[2])
            self.evaluator.spend((end - at) // 16)
            inside, at = self.text(text[at:end], self._span, scope), end + 1
            yield self.evaluator.evaluate(inside, scope) if opening[2] == "{" else self._command(inside, scope)
        yield text[at:]

    def _command(self, text: str, scope: Scope) -> Any:
        match text.split():
            case ["find" | "find-pkg-share", package]:
                return str(self._packages.folder(package) or f"package://{package}")
            case ["arg", name]:
                return self._argument(name)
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
                names = Scope(self, scope)
                names.properties = {name: literal(value) for name, value in self.arguments.items()}
                names.properties["arg"] = lambda name: literal(self._argument(name))
                for verb in ("find", "env", "optenv"):
                    names.properties[verb] = lambda *words, verb=verb: self._command(" ".join((verb, *words)), scope)
                self.evaluator.spend(len(self.arguments))
                self._context.used_variables.update(re.findall(r"\w+", text))
                return self.evaluator.evaluate(text.strip().removeprefix("eval"), names)
        known = "find, arg, env, optenv, dirname, cwd and eval"
        raise LinkworkError(f'"$({shortened(text)})" is not understood. Only {known} are, and no command is ever run.')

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

    def _load_yaml(self, name: object) -> Any:
        if not (found := self._packages.find(str(name), self._span.file)):
            raise LinkworkError(f'There is no file "{str(name)[:400]}".')
        if found.file not in self._tables:
            data = read_bytes(found.file, limits.YAML_BYTES)
            self.evaluator.spend(len(data))
            self._tables[found.file] = self._parse_yaml(data, str(found.file))
        return self._tables[found.file]

    def _parse_yaml(self, data: bytes, file: str) -> Any:
        import yaml

        class Loader(yaml.SafeLoader):
            def flatten_mapping(loader, node: yaml.MappingNode) -> None:
                super().flatten_mapping(node)
                self.evaluator.spend(len(node.value))  # Merges of merges double at every level.

        units = {"radians": 1.0, "degrees": math.pi / 180, "meters": 1.0, "millimeters": 1e-3}
        units |= {"foot": 0.3048, "inches": 0.0254}

        def in_si(_: Loader, node: yaml.Node) -> float:
            return float(self.evaluator.evaluate(node.value, {})) * units[node.tag[1:]]

        for unit in units:
            Loader.add_constructor(f"!{unit}", in_si)
        try:
            table = yaml.load(data, Loader)
        except LinkworkError:
            raise
        except Exception as error:  # A tag that does not suit its value fails in any way that Python can.
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or getattr(error, "reason", "a value does not suit its type")
            raise LinkworkError(Problem(f"Broken YAML: {cause}.", file, mark.line + 1 if mark else 0)) from error
        size_of(table)
        return table


def _tokenize(text: str, sep: str = ",; \t\n", skip_empty: bool = True) -> list[str]:
    words = re.split(f"[{re.escape(sep or ' ')}]", text)
    return [word for word in words if word or not skip_empty]


def _closing(text: str, start: int, bracket: str) -> int:
    """Return where the bracket that was opened before `start` closes."""
    depth, closer = 1, "}" if bracket == "{" else ")"
    for token in _QUOTED_OR_BRACKET.finditer(text, start):
        depth += (token[0] == bracket) - (token[0] == closer)
        if not depth:
            return token.start()
    raise LinkworkError(f'"${bracket}{shortened(text[start:])}" has no closing "{closer}".')

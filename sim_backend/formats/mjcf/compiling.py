"""Running MuJoCo's compiler on the texts as they are now, and finding the elements that its objects came from."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import mujoco

from sim_backend import progress
from sim_backend.formats import limits
from sim_backend.formats.storage.dependencies import depends_on
from sim_backend.formats.storage.files import read_bytes, resolve_relative
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.source import LinkworkError, Origin, Problem, Span
from sim_backend.model.wording import first_names

_PLACE = re.compile(r"\s*Element (?:name '(?P<name>[^']*)', id \d+|'(?P<tag>[^']*)')(?:, line (?P<line>\d+))?")
_MOST_NAMED = 12
_MOST_PIXELS = 2**27
"""This limits the pixels of a texture that MuJoCo is to generate."""


class CompiledModel:
    """MuJoCo's model and its state in the reference pose, with what had to be assumed in translating them."""

    def __init__(self, context: LoadContext, document: Element) -> None:
        self._context, self._document = context, document
        self._notes: dict[str, tuple[Span, list[str]]] = {}
        self._texts: dict[str, bytes] = {}
        self._elements: list[Element] = []
        self._bodies = 0
        self._gather(document)
        self._named = {(it.tag, it.get("name")): it for it in reversed(self._elements)}
        progress.tell(f"Reading {Path(document.span.file).name}", 0.1)
        self.m: Any = self._compile()
        """This is MuJoCo's `MjModel`."""
        _apply_disable_flags(self.m)
        context.spend(document.head, triangles=self.m.nmeshface)
        self.d: Any = mujoco.MjData(self.m)
        """This is MuJoCo's `MjData`."""
        mujoco.mj_kinematics(self.m, self.d)
        for asset in filter(None, self.m.paths.decode(errors="replace").split("\0")):
            depends_on(resolve_relative(document.span.file, asset))

    def origin(self, tag: str, name: str = "") -> Origin:
        """Return the element of that name, or else the first with that tag, or else the root."""
        element = self._named.get((tag, name)) or next((it for it in self._elements if it.tag == tag), self._document)
        return Origin(element.span)

    def note(self, sentence: str, names: Iterable[str], tag: str) -> None:
        """Record what has no counterpart here. The names of all who share a sentence replace its `{}`."""
        for name in names:
            self._notes.setdefault(sentence, (self.origin(tag, name).span, []))[1].append(name)

    def assumptions(self) -> tuple[Problem, ...]:
        """Report the notes as warnings, and return them."""
        problems = []
        for sentence, (span, names) in self._notes.items():
            head = Span(span.file, span.line, span.start, span.start + 1)
            problems.append(Problem.at(head, sentence.replace("{}", first_names(names, _MOST_NAMED)), "warning"))
            self._context.report(head, problems[-1].message, "warning", sentence)
        return tuple(problems)

    def _gather(self, root: Element) -> None:
        """Collect the text of a file and of those that it includes, with their unsaved edits, as UTF-8."""
        file, main = root.span.file, self._document.span.file
        text = self._context.texts.get(file) or xmltree.decode(read_bytes(Path(file), limits.TEXT_BYTES), file)
        self._texts[file] = text.encode()
        self._elements += root.walk()
        self._context.spend(root.head, elements=_expanded_count(root))
        self._bodies += _expanded_count(root, "body")
        _check_bodies(self._bodies)  # MuJoCo's parser would take minutes to repeat that many.
        for include in (it for it in root.walk() if it.tag in ("include", "model") and it.get("file")):
            places = [resolve_relative(beside, include.get("file")) for beside in (main, file)]
            path = next(filter(self._context.exists, places), places[0])
            if str(path) in self._texts or (include.tag == "model" and not self._context.exists(path)):
                continue
            if not (included := self._context.document(path, include.head)):
                raise LinkworkError(Problem.at(include.head, f'<{include.tag}>: "{path.name}" cannot be read.'))
            self._gather(included)

    def _compile(self) -> Any:
        file = self._document.span.file
        # MuJoCo chooses its parser by the ending, so the text is handed to it under a name with the right one.
        alias = file if file.endswith(".xml") else f"{file}.xml"
        warnings: list[str] = []
        earlier = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(warnings.append)  # Otherwise it writes a log into the working folder.
        try:
            spec = mujoco.MjSpec.from_file(alias, include=self._texts | {alias: self._texts[file]})
            _check_bodies(len(spec.bodies))
            if any(it.width * max(it.height, it.width) > _MOST_PIXELS for it in spec.textures):
                raise limits.LimitError(f"A texture is larger than the limit of {_MOST_PIXELS:,} pixels.")
            spec.memory = -1
            return spec.compile()
        except (ValueError, mujoco.FatalError) as error:
            raise LinkworkError(self._problem(str(error))) from error
        finally:
            mujoco.set_mju_user_warning(earlier)
            self.note("MuJoCo warns: {}", (" ".join(it.split()) for it in warnings), "mujoco")

    def _problem(self, text: str) -> Problem:
        """Return MuJoCo's error at its element. MuJoCo names a line but no file, so the element is looked for."""
        place = _PLACE.search(text)
        cause = " ".join(_PLACE.sub("", text).split()).removeprefix("XML ").removeprefix("Error: ").rstrip(".")
        element = next(self._matching(place), self._document) if place else self._document
        return Problem.at(element.head, f"<{element.tag}>: MuJoCo refuses it: {cause}.")

    def _matching(self, place: re.Match[str]) -> Iterator[Element]:
        for element in self._elements:
            on_line = int(place["line"] or 0) in (0, element.head.line)
            if on_line and (element.tag == place["tag"] or element.get("name") == place["name"]):
                yield element


def _apply_disable_flags(m: Any) -> None:
    """Take out of MuJoCo's model what its `<flag>` turns off."""
    bit = mujoco.mjtDisableBit
    if m.opt.disableflags & bit.mjDSBL_CONSTRAINT:
        m.opt.disableflags |= bit.mjDSBL_EQUALITY | bit.mjDSBL_FRICTIONLOSS | bit.mjDSBL_LIMIT | bit.mjDSBL_CONTACT
    for flag, arrays in (
        (bit.mjDSBL_EQUALITY, (m.eq_active0,)),
        (bit.mjDSBL_FRICTIONLOSS, (m.dof_frictionloss, m.tendon_frictionloss)),
        (bit.mjDSBL_LIMIT, (m.jnt_limited, m.tendon_limited)),
        (bit.mjDSBL_SPRING, (m.jnt_stiffness, m.tendon_stiffness)),
        (bit.mjDSBL_DAMPER, (m.dof_damping, m.tendon_damping, m.actuator_damping)),
    ):
        for array in arrays if m.opt.disableflags & flag else ():
            array[:] = 0
    # MuJoCo skips every passive force once springs and dampers are both off, and compensation if none is positive.
    passive = int(bit.mjDSBL_SPRING) | int(bit.mjDSBL_DAMPER)
    if m.opt.disableflags & passive == passive or not (m.body_gravcomp > 0).any():
        m.body_gravcomp[:] = 0


def _check_bodies(count: int) -> None:
    if count > limits.LINKS:
        raise limits.LimitError(f"The robot passes the limit of {limits.LINKS:,} bodies.")


def _expanded_count(element: Element, tag: str = "") -> int:
    """Return about how many elements the compiler makes of one that may repeat: all, or only those with a tag."""
    repeats = element.tag in ("replicate", "composite", "flexcomp")
    counts = re.findall(r"\d{1,12}", element.get("count")) if repeats else []
    own = tag in ("", element.tag)
    return math.prod(map(int, counts[:3])) * (own + sum(_expanded_count(it, tag) for it in element.children))


def name_of(item: Any, kind: str) -> str:
    """Return the name of one of MuJoCo's objects, or its kind and number if it has none."""
    return str(item.name) or f"{kind}{item.id}"

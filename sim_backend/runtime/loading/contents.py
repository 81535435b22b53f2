"""What is loaded: a scene or a first robot, the robots added to it, and the one model that they make."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend import formats
from sim_backend.formats.reading import ReadResult
from sim_backend.model.bodies import Body
from sim_backend.model.compose import merged, moved, without_robot
from sim_backend.model.extent import bounds
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, vec3
from sim_backend.model.scene import Ground, Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.loading.open_loops import starting_state

_EMPTY = Model(ground=Ground(), sky=True)
_SUNKEN = 0.002
"""A robot that reaches further than this below its origin is lifted onto the ground."""


class Source(Struct, frozen=True, dict=True):
    """One file that was loaded, how, and what came of it."""

    file: Path
    name: str | None = None
    free: bool | None = None
    """Frees or fixes its base. None leaves that to its own files."""
    variables: Mapping[str, str] = {}
    trust: bool = False
    """Its plug-ins run without consent."""
    shift: Pose = IDENTITY
    """This offset moves the robot onto clear ground."""
    model: Model = _EMPTY
    problems: tuple[Problem, ...] = ()

    def read(self, texts: Mapping[str, str], into: Model | None = None, parsed: ReadResult | None = None) -> Source:
        """Read the file, for a scene that exists if `into` is given. Raises if it has errors.

        `parsed` is taken instead, if it is the result of reading this very file with no options.
        """
        up = into.up if into else None
        plain = not (up or self.variables) and self.free is None
        if parsed and plain and (Path(parsed.file), parsed.name) == (self.file, self.name):
            reading = parsed
        else:
            reading = formats.read(
                self.file, name=self.name, free=self.free, up=up, texts=texts, variables=self.variables
            )
        return replace(self, name=reading.name, model=reading.valid_model(), problems=reading.problems)

    @functools.cached_property
    def placed(self) -> Model:
        """Its model, moved onto clear ground."""
        return self.model if self.shift is IDENTITY else moved(self.model, self.shift)

    @functools.cached_property
    def start_bounds(self) -> dict[str, FloatArray]:
        """The bounding box of each body as it starts. Meshes make these slow to find, so they are found once."""
        return {body.path: bounds([(body, body.pose)], self.model.meshes) for body in self.placed.bodies}

    @property
    def is_scene(self) -> bool:
        return bool(self.model.file)


class Contents(Struct, frozen=True, dict=True):
    """The files that a simulation has loaded."""

    first: Source | None = None
    """The file that was loaded first gives the scene its gravity and its ground."""
    unloaded: tuple[str, ...] = ()
    """These robots of `first` have been unloaded."""
    added: tuple[Source, ...] = ()

    def __deepcopy__(self, _memo: object) -> Contents:
        """They never change, so snapshots share them."""
        return self

    @functools.cached_property
    def model(self) -> Model:
        model = self.first.model if self.first else _EMPTY
        for name in self.unloaded:
            model = without_robot(model, name) if name in model.robot else model
        for source in self.added:
            model = merged(model, source.placed)
        return model

    @property
    def trusted(self) -> set[str]:
        """The paths of the controllers that were loaded with `trust`."""
        return {
            controller.path
            for source in self.sources
            for controller in source.model.controllers
            if source.trust and not (source is self.first and controller.robot in self.unloaded)
        }

    @property
    def sources(self) -> list[Source]:
        gone = self.first is None or (self.unloaded and not self.first.is_scene)
        return [*([] if gone or self.first is None else [self.first]), *self.added]

    @functools.cached_property
    def problems(self) -> list[Problem]:
        return (
            list(dict.fromkeys(p for source in self.sources for p in source.problems)) + starting_state(self.model)[1]
        )

    def with_file(self, source: Source, texts: Mapping[str, str], present: Iterable[tuple[Body, Pose]]) -> Contents:
        """Return these contents with a robot added, clear of the bodies as they start and as `present` has them.

        A scene, or any file if nothing is loaded, replaces everything.
        """
        if not self.sources:
            return Contents(source.read(texts))
        model = self.model
        read = source.read(texts, model)
        if read.is_scene:
            return Contents(read)
        paths = (*model.body, *model.joint, *(controller.path for controller in model.controllers))
        taken = {*model.robot, *(path.partition("/")[0] for path in paths)}
        if read.name in taken:
            if source.name:
                raise LinkworkError(f'The name "{source.name}" is taken. Unload that robot, or choose another name.')
            name = next(name for count in itertools.count(2) if (name := f"{read.name}_{count}") not in taken)
            read = replace(source, name=name).read(texts, model)
        boxes = [box for it in self.sources for path, box in it.start_bounds.items() if path in model.body]
        boxes += [bounds([(body, pose)], model.meshes) for body, pose in present if _has_moved(body, pose)]
        added = replace(read, shift=_clear_ground(model, read.model, np.reshape(boxes, (-1, 2, 3))))
        contents = replace(self, added=(*self.added, added))
        vars(contents)["model"] = merged(model, added.placed)  # This saves merging the earlier robots again.
        return contents

    def without(self, robot: str) -> Contents:
        if any(source.name == robot for source in self.added):
            return replace(self, added=tuple(source for source in self.added if source.name != robot))
        return replace(self, unloaded=(*self.unloaded, robot))

    def reread(
        self, texts: Mapping[str, str], moves: Mapping[Path, Path], parsed: ReadResult | None = None
    ) -> Contents:
        """Read every file again, or the one that `moves` gives in its place. Raises with the problems of them all."""
        problems: list[Problem] = []

        def again(source: Source, into: Model | None) -> Source:
            try:
                source = replace(source, file=moves.get(source.file, source.file)).read(texts, into, parsed)
                problems.extend(source.problems)
            except LinkworkError as error:
                problems.extend(error.problems)
            return source

        first = again(self.first, None) if self.first and self.first in self.sources[:1] else self.first
        added = tuple(again(source, first.model if first else _EMPTY) for source in self.added)
        if any(problem.severity == "error" for problem in problems):
            raise LinkworkError(dict.fromkeys(problems))
        return Contents(first, self.unloaded, added)


def _has_moved(body: Body, pose: Pose) -> bool:
    return math.dist((*pose.trn, *pose.rot), (*body.pose.trn, *body.pose.rot)) > 1e-9


def _clear_ground(scene: Model, robot: Model, boxes: FloatArray) -> Pose:
    """Return the least shift sideways, across the way that robots face, that leaves room all round the robot."""
    up = "xyz".index(scene.up)
    side, shift = 3 - up, np.zeros(3)
    low, high = bounds(((body, body.pose) for body in robot.bodies), robot.meshes)
    floor = scene.ground.height if scene.ground else 0.0
    shift[up] = floor - (low[up] if low[up] < -_SUNKEN else 0.0) if scene.ground else 0.0
    stood_there = any(it.state_file for it in robot.robots)
    room = 0.0 if stood_there else 0.3 * float((high - low).max()) + 0.05
    in_line = (boxes[:, 1, up] > floor + 1e-6) & (boxes[:, 0, 0] < high[0] + room) & (boxes[:, 1, 0] > low[0] - room)
    blocking = boxes[in_line, :, side] - (high[side], low[side]) + (-room, room)
    for start, end in sorted(blocking.tolist()):
        if start < shift[side] < end:
            shift[side] = end
    return Pose(vec3(shift))

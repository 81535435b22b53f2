"""The shader programs, each compiled when first needed, and the uniforms that they share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from vispy import gloo

from sim_backend.folders import RESOURCES


class ShaderPrograms:
    """Compiles the shader programs on demand, and gives them their shared uniforms."""

    def __init__(self) -> None:
        self._programs: dict[tuple[str, str, tuple[tuple[str, int], ...]], Any] = {}
        self._uniforms: dict[str, Any] = {}
        self._given: dict[int, dict[str, Any]] = {}
        self.draft = False
        """In draft mode the shaders save time at some cost in quality."""
        self._square = gloo.VertexBuffer(np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)], dtype=np.float32))

    def set(self, **uniforms: Any) -> None:
        """Give uniforms, named without their `u_`, to whichever programs have them. Matrices act on columns."""
        for name, value in uniforms.items():
            if isinstance(value, gloo.Texture2D):
                self._uniforms["u_" + name] = value
            else:
                self._uniforms["u_" + name] = np.asarray(value, dtype=np.float32).T.tobytes()

    def forget(self, name: str) -> None:
        self._uniforms.pop("u_" + name, None)

    def get(self, vertex: str, fragment: str, **defines: int) -> Any:
        """Return a program that has the present uniforms."""
        key = vertex, fragment, (("DRAFT", int(self.draft)), *sorted(defines.items()))
        if key not in self._programs:
            head = "#version 120\n" + "".join(f"#define {name} {value}\n" for name, value in key[2])
            stages = ((vertex, ".vert"), (fragment, ".frag"))
            sources = (head + _source("common" + end) + _source(name + end) for name, end in stages)
            self._programs[key] = gloo.Program(*sources)
        program = self._programs[key]
        given = self._given.setdefault(id(program), {})
        for name, value in self._uniforms.items():
            # Setting a uniform through vispy costs far more than seeing that it has not changed.
            if given.get(name) != value and name in program:
                program[name] = np.frombuffer(value, np.float32) if isinstance(value, bytes) else value
                given[name] = value
        return program

    def fill(self, fragment: str, area: ArrayLike) -> None:
        """Run a fragment shader, at the greatest depth, between two corners that are given in clip space."""
        self.set(area=area)
        self.draw_square("screen", fragment)

    def draw_square(self, vertex: str, fragment: str) -> None:
        program = self.get(vertex, fragment)
        program["a_corner"] = self._square
        program.draw("triangle_strip")


def _source(name: str) -> str:
    return (RESOURCES / "shaders" / name).read_text(encoding="utf-8")

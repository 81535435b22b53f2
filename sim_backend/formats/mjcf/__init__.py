"""MuJoCo's MJCF files. MuJoCo compiles them, and the compiled model is translated to ours."""

from __future__ import annotations

import importlib.util

from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.interpreter import pip_command
from sim_backend.model.load_report import LoadReport
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

MJCF = "mujoco"
"""This is the tag of an MJCF file's root."""


def read_mjcf(context: LoadContext, document: Element, name: str) -> tuple[Model, LoadReport]:
    """Return a robot with z up, in MuJoCo's reference pose, or raise `LinkworkError`."""
    if not importlib.util.find_spec("mujoco"):
        raise LinkworkError(f"Reading MJCF needs MuJoCo. Add it with: {pip_command('mujoco')}")
    from sim_backend.formats.mjcf.robot import translate

    return translate(context, document, name)

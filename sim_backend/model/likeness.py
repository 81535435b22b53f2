"""Whether two readings describe the same thing, wherever and however their texts are written."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import astuple, replace

from sim_backend.model.scene import Model
from sim_backend.model.source import Origin


def simulate_alike(one: Model, other: Model) -> bool:
    """Whether two models differ only in what no run depends on, such as the names of their files or their comments."""
    # Most edits of a large scene move a body, and comparing the poses alone finds that at once.
    in_place = [it.pose for it in one.bodies] == [it.pose for it in other.bodies]
    return in_place and alike(_simulated(one), _simulated(other))


def _simulated(model: Model) -> object:
    # The values of the variables are in the parts that use them. Meshes are named by digests of their content.
    robots = tuple(replace(it, file="") for it in model.robots)
    unfiled = replace(model, file="", files=(), linked_files=(), robots=robots, meshes={}, images={})
    return replace(unfiled, description="", view=None, variables=(), studies=())


def alike(one: object, other: object) -> bool:
    """Whether two parts of models are equal, but for where they are written."""
    if type(one) is type(other) and isinstance(one, Struct) and isinstance(other, Struct):
        return isinstance(one, Origin) or alike(astuple(one), astuple(other))
    if isinstance(one, tuple) and isinstance(other, tuple):
        return one == other or (len(one) == len(other) and all(map(alike, one, other)))
    return one == other

"""What the renderer is given: many copies of one surface, each a row of numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from widgets.viewport.surfaces import Triangles

Rows = NDArray[np.float32]

# These are the columns of a row. Each four are one attribute of the shaders.
POSITION, ROUNDING = slice(0, 3), 3
ROTATION = slice(4, 8)
SIZE, TINT = slice(8, 11), 11
COLOR, ALPHA = slice(12, 15), 15
SPECULAR, SHININESS = slice(16, 19), 19
EMISSIVE = slice(20, 23)
MAPPING = slice(24, 28)
ATTRIBUTES = ("i_place", "i_turn", "i_size", "i_color", "i_gloss", "i_glow", "i_mapping")
COLUMNS = 4 * len(ATTRIBUTES)


@dataclass(frozen=True, eq=False)
class Batch:
    """The instances of one surface that are drawn with a single call."""

    surface: Triangles
    rows: Rows
    """The array has shape (instances, COLUMNS)."""
    texture: str | None = None
    projection: str = "mesh"

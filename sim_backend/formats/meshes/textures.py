"""A texture's pixels, which the view and the sensors must decode alike."""

from __future__ import annotations

import io

import numpy as np
from numpy.typing import NDArray

_LARGEST_SIDE = 4096
"""A larger image is scaled down to this many pixels a side."""


def texture_pixels(image_file: bytes) -> NDArray[np.uint8]:
    """Return RGBA rows from the bottom up. An image that cannot be read is white, which leaves the plain colour."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(image_file)).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        image = Image.new("RGB", (1, 1), "white")
    image.thumbnail((_LARGEST_SIDE, _LARGEST_SIDE))
    return np.ascontiguousarray(np.asarray(image.convert("RGBA"))[::-1])

"""Gaussian noise that depends only on a seed and a sample's number, whichever samples were read before."""

from __future__ import annotations

import functools

import numpy as np

from sim_backend.model.pose import FloatArray

_BLOCK = 1024
"""A random walk is drawn this many samples at a time."""
_WHITE, _WALK = range(2)


class Noise:
    """The noise of one sensor. Philox is a counter-based generator, so it can start at any sample at once."""

    def __init__(self, key: int) -> None:
        self.key, self._bits = key, np.random.Philox(key=key)
        self._generator, self._start = np.random.Generator(self._bits), self._bits.state
        self._block_starts: list[FloatArray] = [np.zeros((3, 3))]
        self._block = functools.lru_cache(1)(self._draw_block)

    def _at(self, stream: int, number: int) -> np.random.Generator:
        self._start["state"]["counter"][2:] = stream, number
        self._bits.state = self._start
        return self._generator

    def white(self, number: int) -> np.random.Generator:
        """Return the generator of a sample's noise. It holds until the next call."""
        return self._at(_WHITE, number)

    def walk(self, number: int) -> FloatArray:
        """Return nine independent sums of `number` standard normal steps, shape (3, 3)."""
        block, within = divmod(number, _BLOCK)
        while (known := len(self._block_starts)) <= block:
            self._block_starts.append(self._block_starts[-1] + self._block(known - 1)[-1])
        sums: FloatArray = self._block_starts[block] + self._block(block)[within]
        return sums

    def _draw_block(self, block: int) -> FloatArray:
        steps = self._at(_WALK, block).standard_normal((_BLOCK, 3, 3))
        return np.concatenate([np.zeros((1, 3, 3)), steps.cumsum(axis=0)])

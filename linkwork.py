"""Linkwork's Python API: simulate robots and scenes without a window. See docs/python.md."""

from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.simulator import Simulation

__all__ = ["LinkworkError", "Problem", "Simulation"]

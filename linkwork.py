"""Linkwork's Python API: simulate robots and scenes without a window. See docs/python.md."""

from sim_backend.api import Simulation
from sim_backend.learning import make_env
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.studies.api import study

__all__ = ["LinkworkError", "Problem", "Simulation", "make_env", "study"]

"""Rigid-body dynamics. This is the only package that imports pybullet."""

from sim_backend.physics.world import World

__all__ = ["World"]

"""Where joints put bodies: trees, gears and closed loops, with no forces."""

from sim_backend.kinematics.posing import posed

__all__ = ["posed"]

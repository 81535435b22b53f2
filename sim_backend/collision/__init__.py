"""Geometry: how far apart two shapes are, along which normal, and where they touch. Only this imports pybullet."""

"""Cables in motion: the rod, its contacts, the bodies that it pulls on, and grasping. docs/cables.md has the method.

Importing the package costs nothing. Its kernels, and numba with them, are imported when a model first has a cable.
"""

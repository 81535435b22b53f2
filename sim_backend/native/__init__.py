"""Compiled libraries: kernels that numba compiles once, and that later runs load without importing numba."""

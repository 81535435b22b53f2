"""Mesh files, their materials, and the geometry that is worked out from them."""

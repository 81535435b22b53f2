"""Sketching a planar linkage in the view."""

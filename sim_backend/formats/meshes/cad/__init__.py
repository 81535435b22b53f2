"""STEP files as parts: their conversion by OpenCASCADE, their triangles, and their bores and shafts."""

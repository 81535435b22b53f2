"""Cables in the window: looking along one, checking it against its limits, and laying, clamping and pulling it."""

"""Filling the solver's tables from a model and its state."""

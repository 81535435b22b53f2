"""Counts the load cycles of cables by rainflow, as the run goes and in bounded memory."""

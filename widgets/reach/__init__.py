"""Dragging a hand so that the arm follows: the Reach tool, and its panel."""

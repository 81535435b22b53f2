"""Driving by keyboard: which keys the controllers use, their hints, and the key presses."""

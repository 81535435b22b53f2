"""Driving robots by hand: the keyboard, and the panel that shows where its keys lead."""

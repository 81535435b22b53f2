"""Turning the steps of a program into joint positions over time, within the limits of the joints."""

"""Marking a class: each submission runs against the teacher's script, in a process of its own."""

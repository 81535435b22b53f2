"""The timeline: going back through the run, replaying it, and marks on it."""

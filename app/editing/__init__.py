"""The window's side of editing: saving, recovery, changes on disk, and what is done to a robot as a whole."""

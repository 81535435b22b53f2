"""The entry in the start menu."""

"""Documents, edits, undo and saving. Nothing here knows of Qt."""

"""Building a scene without typing. Each function makes small edits to the text, as one step to undo."""

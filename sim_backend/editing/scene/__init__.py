"""Building a scene without typing. Every function here makes small edits to the text, as one step that can be undone."""

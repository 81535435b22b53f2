"""Studies: many runs of one file, with other values of its variables. See docs/studies.md."""

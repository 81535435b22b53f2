"""The Study panel: setting a study up, running it, and looking at its runs."""

"""One step of the world: finding islands, dividing each one's step into substeps, and taking those."""

"""The middle of the window: the 3D view and the strips and overlays around it."""

"""What the tools that edit a scene with the mouse share."""

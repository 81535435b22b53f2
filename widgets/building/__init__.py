"""Building a scene with the mouse: the tree, the property form, the tools in the view and their dialogs."""

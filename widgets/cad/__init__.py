"""From a CAD assembly to a mechanism, in the window."""

"""From a CAD assembly to a mechanism: placing its parts, grouping them into links, and finding their joints."""

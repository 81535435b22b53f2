"""XML, values and units, and how the attributes of an element are described."""

"""The Sensors panel, the drawing of rays and fields of view, and the tool that adds a sensor."""

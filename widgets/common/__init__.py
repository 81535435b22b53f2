"""Small controls, the theme and the display units, which any panel may use."""

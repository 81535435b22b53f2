"""Small controls and the theme, which any panel may use."""

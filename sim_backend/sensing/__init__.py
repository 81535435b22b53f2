"""What sensors measure: compiled rays and pictures, and noise. Nothing here needs a display or OpenGL."""

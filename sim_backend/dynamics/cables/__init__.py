"""The kernels of cables: the elastic rod, and the rows of what holds it, touches it and flows past it."""

"""The commands that the console, the window and the service give to a simulation."""

"""The commands that the console, the window and the service give to a simulation.

A client imports these modules only to send commands. So each handler imports the part of the runtime that it needs.
"""

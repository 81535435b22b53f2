"""What every panel stands on: the client of the simulation, the selection, the inputs and the actions."""

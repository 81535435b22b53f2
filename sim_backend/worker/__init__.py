"""The simulation's own process, its protocol and its client."""

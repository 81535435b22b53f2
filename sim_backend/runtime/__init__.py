"""The running simulation, its commands, and the worker process with its client."""

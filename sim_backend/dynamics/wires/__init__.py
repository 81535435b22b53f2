"""The kernels of wires, which share the tables of cables and are solved with them."""

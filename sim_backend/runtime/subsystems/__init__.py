"""The parts of a simulation. `order.py` lists them."""

import numpy as np
import pytest
from inspection import InspectedSimulation


@pytest.fixture
def sim():
    with InspectedSimulation() as simulation:
        yield simulation


@pytest.fixture
def scene(sim, write):
    """Load a Y-up scene with this content, and return the simulation."""

    def load(content, gravity=True):
        weightless = "" if gravity else '<gravity accel="0 0 0"/>'
        sim.load(write("scene.xml", f'<scene format="1" up="y">{weightless}{content}</scene>'))
        return sim

    return load


@pytest.fixture
def trace():
    """Return a signal's value after each of that many steps."""

    def follow(simulation, signal, steps):
        values = []
        for _ in range(steps):
            simulation.step()
            values.append(simulation.get(signal))
        return np.array(values)

    return follow

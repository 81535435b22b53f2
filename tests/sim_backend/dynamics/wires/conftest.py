import pytest


@pytest.fixture
def opened(sim, write):
    """Load a whole scene from its text, and return the simulation."""

    def load(text):
        sim.load(write("scene.xml", text))
        return sim

    return load

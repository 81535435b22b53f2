import pytest


@pytest.fixture
def lab(sim, write):
    """Load a Z-up scene with this content, and return the simulation."""

    def load(*content, gravity=True):
        weightless = "" if gravity else '<gravity accel="0 0 0"/>'
        sim.load(write("lab.xml", f'<scene up="z">{weightless}{"".join(content)}</scene>'))
        return sim

    return load

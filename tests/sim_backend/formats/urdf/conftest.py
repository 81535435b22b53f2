import pytest
import trimesh
from urdf_text import robot

from sim_backend.formats import read


@pytest.fixture(autouse=True)
def without_ros(monkeypatch):
    for variable in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def reading(write):
    """Read the inside of a robot `r`. Its first line is line 1."""
    return lambda *inside, file="r.urdf", **options: read(write(file, robot(*inside)), **options)


@pytest.fixture
def load(sim, write):
    def load(*inside, **options):
        sim.load(write("r.urdf", robot(*inside)), alone=True, **options)
        return sim

    return load


@pytest.fixture
def cube(tmp_path):
    """Save a cube of some edge as a mesh file."""

    def cube(name, edge=1):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        trimesh.creation.box((edge,) * 3).export(tmp_path / name)
        return tmp_path / name

    return cube

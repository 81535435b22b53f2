import pytest

from sim_backend import formats
from sim_backend.formats.catalog import locate
from sim_backend.model.likeness import simulate_alike


@pytest.mark.parametrize("name", ["dress_pack", "retracting_dress_pack", "tower_crane", "moored_buoy", "joints"])
def test_a_comment_changes_no_run_but_gravity_does(name):
    file = locate(name)
    text = file.read_text(encoding="utf-8")

    def with_first(element):
        start = text.index(">", text.index("<scene")) + 1
        return formats.read(file, texts={str(file): text[:start] + element + text[start:]}).valid_model()

    assert simulate_alike(with_first(""), with_first("\n<!-- This moves every element. -->\n"))
    assert not simulate_alike(with_first(""), with_first('<gravity accel="0 -1 0"/>'))

import itertools

import pytest

from widgets.common.abbreviation import abbreviate
from widgets.common.search import ranked

WHEELS = [
    f"husky/{a}_{b}_wheel_joint.{c}" for a in ("front", "rear") for b in ("left", "right") for c in ("pos", "vel")
]
ARMS = [f"{a}/panda_joint{b}.{c}" for a, b, c in itertools.product(("left", "right"), "123", ("targetpos", "effort"))]


@pytest.mark.parametrize("names", [WHEELS, ARMS, ["a/b/very_long_name.pos", "b/a/very_long_name.pos"]])
@pytest.mark.parametrize("room", range(17, 36, 3))
def test_neighbours_stay_distinct_in_little_room(names, room):
    short = {abbreviate(name, names, lambda text: len(text) <= room) for name in names}
    assert len(short) == len(names)
    assert max(map(len, short)) <= room


def test_what_all_neighbours_share_goes_first():
    assert abbreviate(WHEELS[0], WHEELS, lambda text: len(text) <= 17) == "…front_left….pos"
    assert abbreviate(WHEELS[0], [], lambda text: len(text) <= 17) == "…wheel_joint.pos"
    assert abbreviate("", WHEELS, lambda text: False) == ""


def test_a_search_prefers_a_whole_name_then_the_start_of_a_word_then_the_description():
    items = [("Stop", "End the run"), ("Prune", ""), ("Run All", ""), ("Run", ""), ("Save", "Before pruning")]
    assert [name for name, _ in ranked(items, " RUN ", lambda it: it)] == ["Run", "Run All", "Prune", "Stop"]
    assert ranked(items, "all (run", lambda it: it) == [("Run All", "")]

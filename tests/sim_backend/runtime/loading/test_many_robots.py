import itertools

from sim_backend.model import extent


def test_adding_a_robot_measures_only_the_newcomer_and_leaves_it_clear_of_the_others(sim, monkeypatch):
    measured, measure, costs = [], extent.geometry_bounds, []
    monkeypatch.setattr(extent, "geometry_bounds", lambda *arguments: measured.append(1) or measure(*arguments))
    for _ in range(8):
        measured.clear()
        sim.load("lbr3")
        costs.append(len(measured))
    assert costs[-1] == costs[2]
    places = sorted(sim.get(f"{name}.com")[2] for name in sim.model.robot)
    assert all(right - left > 0.3 for left, right in itertools.pairwise(places))

"""Grids, tolerances and searches, against closed forms."""

import math

import pytest
from study_scenes import BALANCE, CRANK, STACK, THROW, G

import linkwork

TORQUE = {"torque": "final(drive.effort)"}


def test_a_grid_has_a_row_for_each_combination_in_si(write):
    result = linkwork.study(
        write("balance.xml", BALANCE), vary={"arm": "100mm:0.3:3", "counter": [1, "2500g"]}, measure=TORQUE,
        require="torque<4Nm", seconds=0.2, jobs=1,
    )  # fmt: skip
    assert [(it["arm"], it["counter"]) for it in result.rows] == [(a, c) for a in (0.1, 0.2, 0.3) for c in (1, 2.5)]
    for row in result.rows:
        torque = G * (2 * row["arm"] - 0.1 * row["counter"])
        assert (row["torque"], row["passed"], row["error"]) == (pytest.approx(torque, rel=1e-3), torque < 4, "")
    assert result.failed == 1


def test_each_statistic_of_a_steady_climb(write):
    names = ("min", "max", "peak", "mean", "rms", "range", "final")
    (row,) = linkwork.study(
        write("throw.xml", THROW), vary="angle=180deg", seconds=3, start=1,
        measure={name: f"{name}(ball.trn[0])" for name in names} | {"speed_peak": "peak(ball.vel)"},
    ).rows  # fmt: skip
    expected = (-15, -5, 15, -10, 5 * math.sqrt(13 / 3), 10, -15)
    assert [row[name] for name in names] == pytest.approx(expected, rel=2e-3)
    assert row["speed_peak"] == pytest.approx(math.hypot(5, 3 * G), rel=1e-6)


def test_bare_numbers_are_in_the_units_of_the_file_and_a_loop_that_cannot_close_is_a_row(write):
    short, long, _ = linkwork.study(
        write("crank.xml", CRANK), vary="rod=20,200,0.3m", measure="stroke=range(piston.pos)", seconds=1.2, jobs=1
    ).rows
    assert (short["rod"], short["stroke"]) == (0.02, None)
    assert "cannot be assembled" in short["error"]
    stroke = math.sqrt(0.25**2 - 0.1**2) - math.sqrt(0.15**2 - 0.1**2)
    assert (long["rod"], long["stroke"]) == (0.2, pytest.approx(stroke, rel=1e-3))


def test_a_tolerance_study_finds_the_spread_its_cause_and_the_share_that_fails(write):
    parts = (2 * G * 0.002, 0.1 * G * 0.02)
    mean, sigma = 0.5 * G, math.hypot(*parts)
    result = linkwork.study(
        write("balance.xml", BALANCE), vary={"arm": "0.3+-6mm", "counter": "+-6%"}, measure=TORQUE,
        require=f"torque<{mean + sigma}", seconds=0.1, runs=256,
    )  # fmt: skip
    spread = result.spread["torque"]
    assert (spread.mean, spread.std) == (pytest.approx(mean, rel=1e-3), pytest.approx(sigma, rel=0.01))
    assert spread.shares == pytest.approx({"arm": 0.8, "counter": 0.2}, abs=0.01)
    assert spread.matters_most == "arm"
    assert result.failed_share == pytest.approx(0.1587, abs=0.01)


def test_a_search_finds_an_optimum_on_a_requirement_by_the_same_runs_on_any_number_of_processes(write, tmp_path):
    """The slowest throw that is 3 m away and 1 m up after a second has the velocity (3, 1 + G / 2)."""
    tables = []
    for jobs in (1, 3):
        best = linkwork.study(
            write("throw.xml", THROW), vary={"angle": "0deg:90deg", "speed": "1:20"}, seconds=1, minimize="speed",
            measure={"x": "final(ball.trn[0])", "y": "final(ball.trn[1])"}, require=["x>3", "y>=1m"], jobs=jobs,
            runs=120, out=tmp_path / f"{jobs}.csv",
        ).best  # fmt: skip
        assert best["speed"] == pytest.approx(math.hypot(3, 1 + G / 2), rel=0.01)
        assert best["angle"] == pytest.approx(math.atan2(1 + G / 2, 3), rel=0.01)
        tables.append((tmp_path / f"{jobs}.csv").read_bytes())
    assert tables[0] == tables[1]


def test_a_search_finds_the_counterweight_that_balances(write):
    result = linkwork.study(
        write("balance.xml", BALANCE), vary="counter=-2:20", minimize="peak(drive.effort)", seconds=0.2, start=0.1,
        runs=50,
    )  # fmt: skip
    assert result.best["counter"] == pytest.approx(6, rel=0.01)
    assert result.runs <= 50


def test_a_search_that_nothing_passes_has_no_best(write):
    result = linkwork.study(
        write("balance.xml", BALANCE), vary="arm=0.2:0.3", measure=TORQUE, require="torque<1", seconds=0.1, runs=12
    )
    assert (result.best, result.ok, result.failed) == (None, False, 12)


def test_several_programs_give_their_worst(write):
    programs = """<var name="pause" value="1s"/><target name="up"><pose joint="drive" value="1"/></target>
        <program name="lift"><move to="up" seconds="0.5"/><wait seconds="0.25"/></program>
        <program name="rest"><wait seconds="$pause"/></program></scene>"""
    rows = linkwork.study(
        write("balance.xml", BALANCE.replace("</scene>", programs)), vary="pause=0.5,2", jobs=1,
        measure=["cycle_time", "lift=cycle_time(lift)", "height=max(drive.pos)"],
    ).rows  # fmt: skip
    found = [row[name] for row in rows for name in ("cycle_time", "lift", "height")]
    assert found == pytest.approx([0.75, 0.75, 1, 2, 0.75, 1], abs=0.02)


def test_the_study_of_the_dress_pack_finds_lengths_that_pass_also_more_finely():
    with linkwork.Simulation() as sim:
        result = linkwork.study("dress_pack")
        assert (result.rows[0]["wrist"], result.rows[0]["passed"]) == (0.172, False)
        sim.load("dress_pack", variables=result.table.variables(result.table.best()))
        findings = sim.check_cables(finer=True)
    assert findings.passed
    margins = [verdict.margin for it in (findings, findings.finer) for verdict in it.verdicts]
    assert min(margins) == pytest.approx(result.best["cable_margin"])


def test_a_variable_that_is_a_text_takes_a_list_of_texts(write):
    for name, radius in (("small", 20), ("large", 40)):
        write(f"{name}.xml", CRANK.replace('value="50"', f'value="{radius}"').replace("0 -100 0", "0 0 0"))
    scene = write("cell.xml", '<scene><var name="kind" value="small"/><robot name="a" source="$kind.xml"/></scene>')
    rows = linkwork.study(scene, vary="kind=small,large", measure="stroke=range(piston.pos)", seconds=1.1, jobs=1).rows
    assert {it["kind"]: it["stroke"] for it in rows} == pytest.approx({"small": 0.04, "large": 0.08}, rel=1e-3)


def stack_study(write, **options):
    energy = {"energy": "max(potential_energy)"}
    return linkwork.study(write("stack.xml", STACK), measure=energy, seconds=0.01, jobs=1, **options)


def test_a_grid_of_a_count_has_each_whole_number_once(write):
    rows = stack_study(write, vary={"count": "2:4:5", "gap": "1.5"}).rows
    assert [(it["count"], it["gap"], it["error"]) for it in rows] == [(n, 1.5, "") for n in (2, 3, 4)]
    assert [it["energy"] for it in rows] == pytest.approx([2 * G, 3 * G, 4 * G], rel=1e-3)


@pytest.mark.parametrize("others", [{}, {"gap": "1:2"}])
def test_a_search_tries_only_whole_counts(write, others):
    result = stack_study(write, vary={"count": "1:12"} | others, minimize="energy", require="energy>65", runs=60)
    assert (result.errors, result.best["count"]) == (0, 7)


@pytest.mark.parametrize("values", ["2,2.5", "1.5:4:3", "4+-1"])
def test_a_fraction_of_a_count_is_refused_before_the_first_run(write, values):
    with pytest.raises(linkwork.LinkworkError, match="whole number"):
        stack_study(write, vary={"count": values})

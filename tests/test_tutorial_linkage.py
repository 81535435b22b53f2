"""The slider-crank of the tutorial does what the page says."""

import math
import re
from pathlib import Path

import pytest
from inspection import InspectedSimulation

import linkwork

PAGE = (Path(__file__).resolve().parents[1] / "docs" / "tutorial-linkage.md").read_text(encoding="utf-8")
ROBOT, CONF = re.findall(r"```xml\n(.*?)```", PAGE, re.S)
MOVED = ROBOT.replace('name="rail" axis="x"', 'name="rail" axis="x" trn="0 0 40"', 1)
SPATIAL = re.sub(r'hinge( name="(?:crankpin|wrist)")', r"balljoint\1", MOVED)


@pytest.fixture
def engine(write):
    with InspectedSimulation() as sim:

        def load(text):
            write("engine/engine_conf.xml", CONF)
            sim.load(write("engine/engine.xml", text))
            return sim

        yield load


@pytest.mark.parametrize(("text", "offset"), [(ROBOT, 0), (SPATIAL, 0.04)], ids=["planar", "spatial"])
def test_the_piston_follows_the_formula_when_posed_and_when_driven(engine, text, offset):
    def stroke(angle):
        return 0.06 * math.cos(angle) + math.sqrt(0.2**2 - (0.06 * math.sin(angle)) ** 2 - offset**2)

    sim = engine(text)
    assert not sim.problems
    sim.assemble("engine")
    sim.set("drive.pos", math.pi / 2)
    assert f"{sim.get('stroke.pos') * 1000:.1f} mm" in PAGE
    sim.set("key.up", 1)
    for _ in range(40):
        sim.advance(0.05)
        assert sim.get("stroke.pos") == pytest.approx(stroke(sim.get("drive.pos")), abs=1e-4)
    assert sim.get("drive.pos") == pytest.approx(2.5 * math.pi, rel=0.01)


def test_the_moved_rail_leaves_the_loop_open(engine):
    (problem,) = engine(MOVED).problems
    assert "40 mm apart along the pins" in problem.message


def test_the_study_cuts_the_peak_torque_by_balancing_the_rod(engine, tmp_path):
    text = SPATIAL.replace('trn="0 0 -15"', 'trn="$offset 0 -15"')
    engine(text.replace("<attr", '<var name="offset" value="0"/><attr', 1)).assemble("engine")
    result = linkwork.study(
        tmp_path / "engine" / "engine.xml", vary="offset=-10:10", minimize="peak(drive.effort)", seconds=3, start=1,
        settings="key.up=1", runs=40,
    )  # fmt: skip
    before, after = (row["peak(drive.effort)"] for row in (result.rows[0], result.best))
    half_the_rod, disc = 216 * 16 * 10 / 2, math.pi * 70**2 * 10
    assert result.best["offset"] == pytest.approx(-0.06 * half_the_rod / disc, rel=0.01)
    assert f"from {before:.3f} N·m to {after:.3f} N·m" in " ".join(PAGE.split())

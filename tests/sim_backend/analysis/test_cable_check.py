"""Playing a program to try cables out."""

import math
from pathlib import Path

import pytest
from cable_scenes import G, body, cable, fixed, material

from sim_backend.analysis.report import report_html
from sim_backend.commands.cables import CheckCables
from sim_backend.model.findings import QUANTITIES
from sim_backend.model.source import LinkworkError
from sim_backend.model.spans import span_at, spans

RATED = material(young="10MPa", max_tension=1000, max_twist="100[rad/m]")


@pytest.fixture
def chuck(scene, write):
    """Half a metre of rod between a wall and a chuck that twists it. The drive would trail by 0.5 s."""

    def load(rows, torque=100):
        write("moves.csv", f"time,spindle [deg]\n{rows}")
        bodies = body("wall", (0, 2, 0)) + body("stand", (0.5, 2, 0)) + body("chuck", (0.5, 2, 0), 1, inertia=0.01)
        spindle = f'<hinge name="spindle" sock="stand/eye" plug="chuck/eye" spring="100" damper="50" flim="{torque}"/>'
        rod = cable(fixed("wall", "lock") + fixed("chuck", "lock"), segment_length=0.05)
        return scene(f'{bodies}{spindle}{RATED}{rod}<program filename="moves.csv"/>', gravity=False)

    return load


def checked(sim):
    for _ in sim.stepping(CheckCables()):
        pass
    return sim.findings()


def test_a_slow_drive_reaches_the_corners_of_the_program(chuck):
    findings = checked(chuck("0,0\n0.5,90\n1,0\n"))
    assert findings.cables[0].peak("twist").value == pytest.approx(math.pi / 2 / 0.5, rel=0.03)
    assert (findings.summary, findings.program, findings.following_error) == ("Passes all 2 limits", "moves.csv", "")


@pytest.mark.parametrize("name", ["dress_pack", "retracting_dress_pack"])
def test_reading_the_same_scene_again_leaves_a_running_check_as_it_would_have_been(sim, name):
    sim.load(name)
    undisturbed, end = checked(sim), sim.time
    text = Path(sim.model.file).read_text(encoding="utf-8")
    for step, _ in enumerate(sim.stepping(CheckCables())):
        if step % 400 == 100:
            sim.reread({sim.model.file: text.replace("<scene", f"<!-- {step} -->\n<scene", 1)})
    findings = sim.findings()
    assert (sim.time, findings.notes, findings.program) == (end, undisturbed.notes, undisturbed.program)
    peaks = [[it.peak.value for it in run.verdicts] for run in (findings, undisturbed)]
    assert peaks[0] == pytest.approx(peaks[1], rel=1e-6)


def test_a_check_that_is_saved_at_every_step_keeps_its_notes_and_gives_no_early_pass(chuck):
    sim = chuck("0,0\n0.1,5\n")
    for step, _ in enumerate(sim.stepping(CheckCables(finer=True))):
        if sim.running or step % 50 == 0:
            sim.reread()
        assert not sim.findings().summary.startswith("Passes") or sim.findings().program
    findings = sim.findings()
    assert findings.finer.passed
    assert ["settled" in findings.notes[0], "played" in findings.notes[1]] == [True, True]


def test_an_edit_that_alters_the_run_stops_the_check_and_says_so(chuck):
    sim = chuck("0,0\n1,90\n")
    steps = sim.stepping(CheckCables())
    next(steps)
    sim.reread({sim.model.file: Path(sim.model.file).read_text().replace('spring="100"', 'spring="200"')})
    with pytest.raises(LinkworkError, match="The scene was changed during the cable check"):
        next(steps)


def test_a_plugin_that_starts_afresh_stops_the_check_and_says_so(sim, chuck, write):
    code = "class Controller:\n    def step(self, inputs, outputs, dt):\n        pass\n"
    text = Path(chuck("0,0\n1,90\n").model.file).read_text()
    write("idle.py", code)
    controller = '<controllers><controller name="idle"/></controllers></scene>'
    sim.load(write("driven.xml", text.replace("</scene>", controller)), trust=True)
    steps = sim.stepping(CheckCables())
    next(steps)
    sim.reread()
    next(steps)
    write("idle.py", code + "# Edited.\n")
    sim.reread()
    with pytest.raises(LinkworkError, match="A plug-in was loaded again during the cable check"):
        next(steps)


def test_a_joint_that_cannot_follow_gets_no_pass(chuck):
    sim = chuck("0,0\n1,90\n1.5,90\n", torque=1e-5)
    findings = checked(sim)
    assert all(it.passed for it in findings.verdicts)
    assert (findings.passed, findings.summary) == (False, "No verdict: the program was not followed")
    assert findings.following_error.startswith("spindle was 90° off")
    assert findings.following_error in report_html(sim.model, findings)


def test_the_way_to_the_first_row_is_gentle_and_counts_for_nothing(chuck):
    sim, speeds, early = chuck("0,90\n0.2,90\n"), [], []
    for _ in sim.stepping(CheckCables()):
        speeds.append(sim.get("spindle.vel"))
        early += [sim.findings()] if len(speeds) == 240 else []
    assert max(speeds) < math.radians(45) * math.pi / 2  # The peak of half a cosine with that mean.
    assert (early[0].settling, early[0].verdicts) == (True, [])
    assert sim.findings().cables[0].since > 2
    assert not sim.findings().following_error
    assert sim.get("spindle.targetvel") == 0


@pytest.mark.parametrize("size", [{}, {"size": "0.01 0.004"}], ids=["round", "flat"])
def test_a_round_cable_is_fitted_without_twist_however_its_slack_was_laid(scene, write, size):
    write("moves.csv", "time,key.a\n0,0\n0.1,0\n")
    ends = body("first", (0, 2, 0), rot="60deg@y") + body("last", (0.3, 2, 0), rot="90deg@y*50deg@x")
    slack = '<node connector="last/eye" joint="lock" length="0.5" bulge="-1 1 0"/>'
    rope = cable(fixed("first", "lock") + slack, segment_length=0.02, linear_damping=10, **size)
    sim = scene(f'{ends}{RATED}{rope}<program filename="moves.csv"/>')
    sim.command("settle")
    held = abs(sim.get("rod.twist")).max()
    assert held > 0.2
    fitted = checked(sim).cables[0].peak("twist").value
    assert fitted > 0.9 * held if size else fitted < 0.02


def test_a_limp_arm_does_not_fall_while_its_cable_is_fitted(scene, write):
    write("moves.csv", "time,pivot\n0,0\n0.1,0\n")
    link = '<body name="link" inertia="0.01"><connector name="pin" trn="-0.3 0 0"/><connector name="eye"/></body>'
    arm = body("wall", (0, 2, 0), rot="0deg@y") + link + '<hinge name="pivot" sock="wall/eye" plug="link/pin"/>'
    rope = cable(fixed("wall") + fixed("link", length=0.5), segment_length=0.05, linear_damping=10)
    sim = scene(f'{arm}{RATED}{rope}<program filename="moves.csv"/>')
    assert max(abs(sim.get("pivot.pos")) for _ in sim.stepping(CheckCables())) < 0.01


def test_each_span_is_judged_by_itself(scene):
    ends = body("hook", (0, 2, 0)) + body("upper", (0, 1.5, 0), 10) + body("lower", (0, 1, 0), 1)
    rope = cable(fixed("hook") + fixed("upper") + fixed("lower"), segment_length=0.05)
    sim = scene(ends + material(young="1GPa", density=1, max_tension=50) + rope)
    sim.command("settle")
    sim.step()
    findings = sim.findings()
    upper, lower = spans(sim.model.cables[0], findings.cables[0], findings.materials)
    assert [upper.worst["tension"], lower.worst["tension"]] == pytest.approx([11 * G, G], rel=0.01)
    assert (upper.failed, lower.failed, lower.start) == ((QUANTITIES["tension"],), (), pytest.approx(0.5))


@pytest.mark.parametrize(("spinning", "number"), [("first", 1), ("last", 2)])
def test_twist_at_a_clamp_goes_with_the_span_that_is_twisted(scene, spinning, number):
    places = {"first": 0, "middle": 0.5, "last": 1}
    ends = "".join(body(it, (x, 2, 0), more='angvel="2 0 0"' * (it == spinning)) for it, x in places.items())
    rope = cable("".join(fixed(it, "lock") for it in places), segment_length=0.05)
    sim = scene(ends + material(young="1GPa", max_twist=1) + rope, gravity=False)
    sim.advance(0.5)
    findings, (rod,) = sim.findings(), sim.model.cables
    assert span_at(rod, findings.cables[0], QUANTITIES["twist"], 0.5) == number
    assert [bool(it.failed) for it in spans(rod, findings.cables[0], findings.materials)] == [number == 1, number == 2]

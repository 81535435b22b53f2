import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cell_scenes import block, cell_text, panda, poses, program

PROGRAM = Path(sys.executable).with_name("linkwork")


@pytest.fixture
def linkwork(tmp_path, monkeypatch):
    """Run the installed program with no display, in a folder whose names collide with our packages'."""
    monkeypatch.delenv("DISPLAY", raising=False)
    (tmp_path / "app.py").write_text("raise SystemExit('the wrong app')")
    for name in ("robots", "resources", "widgets"):
        (tmp_path / name).mkdir()

    def run(*arguments, program=PROGRAM):
        return subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_run_prints_one_json_object_and_nothing_else(linkwork):
    gets = ["--get", "Joint1.pos", "--get", "Segment6.trn", "--get", "time"]
    done = linkwork("run", "dominoes", "--seconds", "3", "--set", "Joint1.targetpos=50deg", *gets)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {
        "Joint1.pos": pytest.approx(math.radians(50), abs=1e-4),
        "Segment6.trn": pytest.approx([0.425, 0.567, -0.004], abs=2e-3),
        "time": 3,
    }


@pytest.mark.parametrize(("place", "status"), [("0 0.4 0.4", 0), ("0.22 0.22 0.55", 1)])
def test_a_collision_in_a_program_sets_the_status_and_the_loads_are_listed(linkwork, write, place, status):
    turn = f'<target name="t" robot="panda">{poses({1: 45})}</target>'
    post = block("post", place, "0.05 0.05 0.05")
    scene = write("cell.xml", cell_text(panda(), post, turn, program('<move to="t"/>')))
    done = linkwork("run", scene, "--program", "go")
    assert (done.returncode, "collided with post" in done.stderr) == (status, bool(status))
    collisions = re.findall(r"\S+ collided with post", done.stderr)
    assert len(collisions) == done.stderr.count("warning: cell.xml")
    assert "Cycle time" in done.stderr
    assert "N·m" in done.stderr


def test_the_api_works_from_that_folder_too_and_loads_no_qt(linkwork):
    code = "import sys, linkwork; print(linkwork.Simulation().load('rhex'), 'PySide6' in sys.modules)"
    assert linkwork("-c", code, program=sys.executable).stdout == "rhex False\n"


@pytest.mark.parametrize(("distance", "status"), [("10cm", 0), ("5m", 1)])
def test_a_script_as_windows_saves_it_runs_and_its_expectation_sets_the_status(linkwork, write, distance, status):
    script = write(
        "walk.txt", f"\ufeff# Walk.\r\nset key.up 1\r\n\r\nrun 2\r\nexpect body.trn[0] > {distance}\r\nq\r\nrun 9"
    )
    done = linkwork("run", "rhex", "--script", script, "--get", "time")
    assert (done.returncode, json.loads(done.stdout)) == (status, {"time": 2})
    assert ("walk.txt:5: Expected" in done.stderr) == bool(status)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "rhexx"], 'Did you mean "rhex"'),
        (["run", "rhex", "--get", "body.trm", "--seconds", "1e6"], 'Did you mean "body.trn"'),
        (["run", "rhex", "--set", "key.up"], "needs a value"),
        (["run", "lbr3", "--set", "Joint1.targetpos=5mm"], "wrong unit"),
        (["run", "rhex", "--seconds", "2mm"], "wrong unit"),
        (["run", "rhex", "--script", "none.txt"], "none.txt"),
        (["run", "rhex", "--script", "app.py"], "app.py:1: "),
    ],
)
def test_bad_input_gives_one_line_and_status_2(linkwork, arguments, cause):
    done = linkwork(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_recording_never_replaces_the_table_that_is_played(linkwork, write):
    table = write("moves.csv", "time,Joint1\n0,0\n1,0.5\n")
    done = linkwork("run", "lbr3", "--script", write("s.txt", "step\nplay moves.csv"), "--record", table)
    assert (done.returncode, table.read_text()) == (2, "time,Joint1\n0,0\n1,0.5\n")
    assert "would overwrite" in done.stderr


def test_check_lists_contents_and_every_problem(linkwork, write):
    good = linkwork("check", "rhex")
    assert (good.returncode, good.stdout.splitlines()[0]) == (0, "rhex: 7 bodies, 6 joints, 2.249 kg")
    bad = linkwork("check", "--json", write("bad.xml", '<namespace>\n<body mass="-1"/>\n<body trn="1 2"/></namespace>'))
    assert (bad.returncode, [problem["line"] for problem in json.loads(bad.stdout)["problems"]]) == (2, [2, 3])


def test_a_warning_fails_only_a_strict_check(linkwork, write):
    file = write("odd.xml", '<namespace><body mas="2"/></namespace>')
    assert [linkwork("check", file, *option).returncode for option in ([], ["--strict"])] == [0, 2]

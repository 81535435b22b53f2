import csv
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile

import psutil
import pytest

from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.bundle import export_bundle, extract_zip
from sim_backend.marking.supervisor import supervise

SCENE = """<scene>
  <body name="base" dynamical="false"><connector name="c"/></body>
  <body name="wheel"><connector name="c"/></body>
  <hinge name="axle" sock="base/c" plug="wheel/c" damper="1000"/>
  <controllers><controller name="spin"/></controllers>
</scene>"""
DAEMON = """import os, sys, time
if not os.fork():
    os.setsid()
    if not os.fork():
        open(sys.argv[1] + ".new", "w").write(str(os.getpid())); os.rename(sys.argv[1] + ".new", sys.argv[1])
        time.sleep(60)
    os._exit(0)
while not os.path.exists(sys.argv[1]): time.sleep(0.01)
"""


def code(line):
    return f"import os\nclass Controller:\n def setup(self, robot):\n  {line}\n def step(self, i, o, dt): pass\n"


def speed(value):
    return code(f"robot.set('axle.targetvel', {value})")


@pytest.fixture
def mark(write, tmp_path):
    write("lab/spin.py", speed(2))
    write("lab/lab.xml", SCENE)
    write("check.txt", "run 0.1\nexpect axle.vel > 1\nexpect axle.vel < 3\n")

    def run(*options):
        command = [sys.executable, "-m", "app", "mark", "class", "--script", "check.txt", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_class_gets_one_row_each_whatever_its_members_do(mark, write, tmp_path, home):
    write("class/Zoë.py", code("open('litter', 'w'); open(os.environ['LINKWORK_HOME'] + '.x', 'w'); print('hi')"))
    write("class/=cheat.py", code("robot.set('axle.vel', 2); robot.set('axle.targetvel', 2)"))
    write("class/crash.py", code("os.abort()"))
    write("class/essay.pdf", "")
    write("class/folder/main.py", "from gains import SPEED\n" + speed("SPEED"))
    write("class/folder/gains.py", "SPEED = 5")
    write("class/typo.py", "class Controller\n")
    write("class/.DS_Store", "")
    write("own/spin.py", speed(2.5))
    export_bundle(Documents(), write("own/lab.xml", SCENE.replace("1000", "0")), tmp_path / "class" / "zipped.zip")
    before = sorted(tmp_path.rglob("*"))
    done = mark("--scene", "lab/lab.xml", "--get", "axle.vel", "--jobs", "2", "--out", "marks.csv", "--trust")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as table:
        rows = {row["student"]: row for row in csv.DictReader(table)}
    assert {name: (row["result"], row["passed"], row["of"]) for name, row in rows.items()} == {
        "'=cheat": ("passed", "2", "2"),
        "crash": ("crashed", "0", "2"),
        "essay": ("error", "0", "2"),
        "folder": ("failed", "1", "2"),
        "typo": ("error", "0", "2"),
        "zipped": ("passed", "2", "2"),
        "Zoë": ("failed", "1", "2"),
    }
    assert rows["'=cheat"]["other_signals"] == "axle.vel"
    assert rows["typo"]["note"].startswith("typo.py:1: SyntaxError")
    assert rows["folder"]["line 3: axle.vel < 3"] == "0"
    assert float(rows["zipped"]["axle.vel"]) == pytest.approx(2.5, abs=0.01)  # It ran in the teacher's scene.
    assert sorted(tmp_path.rglob("*")) == sorted([*before, tmp_path / "marks.csv"])
    assert not home.with_suffix(".x").exists()


def test_submissions_count_as_windows_and_macos_pack_them(mark, write, tmp_path):
    write("class/Desktop.ini", "")
    write("class/ann/main.py", "import gains\r" + speed("gains.SPEED").replace("\n", "\r"))
    write("class/ann/gains.py", "\ufeffSPEED = 2\r\n")
    with zipfile.ZipFile(tmp_path / "class" / "bob.ZIP", "w") as packed:
        packed.writestr("work\\", "")
        packed.writestr("work\\Spin.py", "import gains\n" + speed("gains.SPEED"))
        packed.writestr("work\\gains.py", "SPEED = 2")
    (tmp_path / "class" / "cy.py").write_text(speed(2), encoding="utf-16")
    rows = list(csv.DictReader(mark("--scene", "lab/lab.xml", "--trust").stdout.splitlines()))
    assert {row["student"]: row["result"] for row in rows} == {"ann": "passed", "bob": "passed", "cy": "error"}
    assert "Save it as UTF-8" in rows[2]["note"]


def test_a_folder_is_the_top_of_a_zip_although_the_system_has_added_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "ann.zip", "w") as packed:
        for name in (".DS_Store", "Thumbs.db", "__MACOSX/._work", "work/lab.xml"):
            packed.writestr(name, "")
    assert extract_zip(tmp_path / "ann.zip", tmp_path / "top") == tmp_path / "top" / "work"


def test_without_a_scene_each_bundle_runs_as_it_is(mark, tmp_path):
    export_bundle(Documents(), tmp_path / "lab" / "lab.xml", tmp_path / "class" / "ann")
    shutil.copy(tmp_path / "lab" / "spin.py", tmp_path / "class" / "bob.py")
    rows = list(csv.DictReader(mark("--trust").stdout.splitlines()))
    assert [row["result"] for row in rows] == ["passed", "error"]
    assert "--scene" in rows[1]["note"]


def test_a_robot_can_be_the_lab(mark, write):
    write("class/ann.py", code("pass"))
    write("check.txt", "set chassis.angvel 0 0 1\nrun 1\nexpect chassis.trn[1] > 2cm")
    assert mark("--scene", "balancer", "--get", "balance.enabled", "--trust").stdout.endswith(
        "ann,passed,1,1,1,1.0,,\n"
    )


def test_nothing_runs_without_trust_or_after_a_mistake_of_the_teachers(mark, write, tmp_path):
    write("class/ann.py", code(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    refused = mark("--scene", "lab/lab.xml")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "your permissions" in refused.stderr
    write("check.txt", "run 1\nexpect axel.vel > 1")
    assert 'check.txt:2: There is no signal "axel.vel"' in mark("--scene", "lab/lab.xml", "--trust").stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
@pytest.mark.parametrize(
    ("last_line", "seconds", "cause"),
    [
        ("", 60, "exited"),
        ("time.sleep(60)", 2, "timeout"),
        ("hoard = b'x' * 150_000_000; time.sleep(60)", 60, "memory"),
        ("time.sleep(60)", 60, "cancelled"),
    ],
)
def test_however_a_command_ends_not_even_a_daemon_is_left(tmp_path, last_line, seconds, cause):
    note, cancelled = tmp_path / "pid", threading.Event()

    def cancel_once_started():
        while not note.exists():
            time.sleep(0.01)
        cancelled.set()

    if cause == "cancelled":
        threading.Thread(target=cancel_once_started, daemon=True).start()
    command = [sys.executable, "-c", DAEMON + last_line, str(note)]
    while not note.exists():  # On a loaded machine a short limit may pass before there is a daemon to end.
        assert supervise(command, tmp_path, os.environ, seconds, 100e6, cancelled).cause == cause
        seconds *= 2
    assert not psutil.pid_exists(int(note.read_text()))

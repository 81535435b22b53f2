"""What the command line does when an output is an input, or cannot be written."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sim_backend import formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.bundle import export_bundle

MOVES = "time,Joint1.targetpos\n0,0\n0.05,0.01\n"


@pytest.fixture
def linkwork(tmp_path):
    def run(*arguments, stdout=subprocess.PIPE, **environment):
        command, environment = [sys.executable, "-m", "app", *arguments], os.environ | environment
        return subprocess.run(
            command, cwd=tmp_path, env=environment, stdout=stdout, stderr=subprocess.PIPE, check=False
        )

    return run


@pytest.mark.parametrize("record", ["cell/moves.csv", "hard.csv"])
def test_a_recording_never_replaces_a_table_that_the_script_will_play(linkwork, write, tmp_path, record):
    write("cell/cell.xml", '<scene format="1"><robot source="lbr3"/></scene>')
    (tmp_path / "hard.csv").hardlink_to(moves := write("cell/moves.csv", MOVES))
    write("script.txt", "step\nload cell/cell.xml\nplay moves.csv\n")
    done = linkwork("run", "lbr3", "--script", "script.txt", "--record", record)
    assert (done.returncode, moves.read_text()) == (2, MOVES)
    assert b'would overwrite "moves.csv"' in done.stderr


def test_a_recording_follows_no_link_out_of_its_folder(linkwork, write, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "run.csv").symlink_to(thesis := write("thesis.txt", "mine"))
    done = linkwork("run", "lbr3", "--record", "theirs/run.csv")
    assert (done.returncode, thesis.read_text()) == (2, "mine")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="the system has no device that is always full")
@pytest.mark.parametrize("command", ["run", "check"])
def test_output_to_a_full_disk_gives_a_message_and_status_2(linkwork, command):
    with Path("/dev/full").open("wb") as full:
        done = linkwork(command, "lbr3", stdout=full)
    assert (done.returncode, done.stderr) == (2, b"The output cannot be written: No space left on device.\n")


def test_check_lists_names_that_the_terminal_cannot_show(linkwork, write):
    write("r.xml", '<namespace><body name="größe" mass="1" dynamical="false"/></namespace>')
    done = linkwork("check", "r.xml", PYTHONIOENCODING="cp1251")
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"r/gr\xf6\xdfe  body" in done.stdout


def test_the_cable_check_of_a_bundle_gives_the_verdicts_of_the_original(linkwork, tmp_path):
    export_bundle(Documents(), formats.locate("dress_pack"), tmp_path / "lbr3_conf.zip")
    runs = [linkwork("run", source, "--report", "report.html") for source in ("dress_pack", "lbr3_conf.zip")]
    verdicts = [[it for it in run.stderr.decode().splitlines() if not re.search("%$|^t = ", it)] for run in runs]
    assert runs[0].returncode == runs[1].returncode == 1
    assert runs[0].stdout == runs[1].stdout
    assert verdicts[0][-3:] == verdicts[1][-3:]


def test_a_run_that_is_refused_after_its_first_step_leaves_the_earlier_recording(linkwork, write, tmp_path):
    earlier = write("out/run.csv", MOVES)
    write("script.txt", "step\nstep\njump\n")
    done = linkwork("run", "lbr3", "--script", "script.txt", "--record", "out/run.csv")
    assert (done.returncode, earlier.read_text(), list(earlier.parent.iterdir())) == (2, MOVES, [earlier])
    assert linkwork("run", "lbr3", "--seconds", "0.1", "--record", "out/run.csv").returncode == 0
    assert (len(earlier.read_text().splitlines()), list(earlier.parent.iterdir())) == (26, [earlier])


@pytest.mark.parametrize("room", [100, 20_000], ids=["in the header", "in the rows"])
def test_a_recording_that_runs_out_of_room_leaves_the_earlier_one(write, room):
    resource = pytest.importorskip("resource")
    earlier = write("out/run.csv", MOVES)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "app", "run", "lbr3", "--seconds", "2", "--record", earlier],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        check=False,
    )
    assert (done.returncode, earlier.read_text(), list(earlier.parent.iterdir())) == (2, MOVES, [earlier])
    assert b"The recording cannot be written" in done.stderr


def test_a_run_that_is_killed_leaves_its_rows_under_the_name_that_was_given(write):
    file = write("out/run.csv", MOVES)
    command = [sys.executable, "-m", "app", "run", "lbr3", "--seconds", "3000", "--record", file]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (file.exists() and file.stat().st_size > 5000):
            time.sleep(0.05)
        process.kill()
    times = [float(line.partition(",")[0]) for line in file.read_text().splitlines()[1:3]]
    assert times == pytest.approx([0, 1 / 240])

"""No write loses what was there, or reaches outside the folder that it was meant for."""

import json
import os
import subprocess
import sys
import time

import pytest
from inspection import InspectedSimulation

from sim_backend import consent, formats
from sim_backend.editing import robots
from sim_backend.editing.documents import Documents
from sim_backend.formats.data.poses import PoseBook, write_poses
from sim_backend.model.pose import IDENTITY
from sim_backend.model.source import LinkworkError


@pytest.fixture
def robot(write):
    return write("theirs/block.xml", '<namespace><body name="a" mass="2" inertia="1"/></namespace>')


@pytest.mark.parametrize("link", ["block_asm.dat.bak", "block_asm.dat"])
@pytest.mark.parametrize("victim", ["thesis.txt", "theirs/notes.txt"])
def test_saving_a_state_changes_no_file_that_a_link_in_the_folder_points_to(robot, write, link, victim):
    precious = write(victim, "mine")
    (robot.parent / link).symlink_to(precious)
    if link.endswith(".bak"):
        write("theirs/block_asm.dat", "damaged")
    with InspectedSimulation() as sim:
        sim.load(robot)
        saved = sim.save("block")
    assert precious.read_text() == "mine"
    assert json.loads(saved.read_text())["format"] == 1


def test_a_conf_file_that_is_a_link_out_of_its_folder_is_not_saved_unasked(robot, tmp_path):
    formats.conf_file(robot).symlink_to(tmp_path / "profile")
    documents = Documents()
    with pytest.raises(LinkworkError, match="link leads out"):
        documents.save(robots.open_conf(documents, robot))
    assert not (tmp_path / "profile").exists()


@pytest.mark.parametrize("name", ["block_asm.dat", "block_poses.json"])
def test_a_read_only_state_or_poses_file_is_not_replaced(robot, name):
    file = robot.with_name(name)

    def save(position):
        if name.endswith(".dat"):
            formats.write_saved_state(robot, IDENTITY, {"hinge": position})
        else:
            write_poses(file, PoseBook(1, {"home": {"hinge": position}}))

    save(1.0)
    before = file.read_bytes()
    file.chmod(0o444)
    with pytest.raises(LinkworkError, match="read-only"):
        save(2.0)
    assert file.read_bytes() == before


def test_a_read_only_state_is_not_forgotten(robot):
    with InspectedSimulation() as sim:
        sim.load(robot)
        (file := sim.save("block")).chmod(0o444)
        with pytest.raises(LinkworkError, match="read-only"):
            sim.forget("block")
    assert file.exists()


def test_two_processes_that_give_consent_at_once_keep_every_entry():
    code = (
        "import sys, pathlib; from sim_backend import consent; print(flush=True); input()\n"
        "for count in range(100): consent.agree(pathlib.Path(f'{sys.argv[1]}{count}.py'), 'digest')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code, name], **pipes) for name in "ab"]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
    assert len(json.loads(consent.consent_file().read_text())["agreed"]) == 200


def test_what_a_process_left_as_it_died_while_saving_is_cleared_by_the_next_save(write, tmp_path):
    scene = write("lab.xml", '<scene format="1"><body mass="1"/></scene>')
    code = (
        "import os, sys, pathlib; from sim_backend.editing.documents import Documents\n"
        "from sim_backend.editing.scene.bundle import export_bundle\n"
        "os.fsync = lambda _: os._exit(9)\n"
        "export_bundle(Documents(), scene := pathlib.Path(sys.argv[1]), scene.with_suffix('.zip'))"
    )
    assert subprocess.run([sys.executable, "-c", code, scene], check=False).returncode == 9
    assert list(tmp_path.glob(".*"))
    formats.write_saved_state(tmp_path / "block.xml", IDENTITY, {})
    assert not list(tmp_path.glob(".*"))


def test_a_partial_file_of_unknown_origin_is_cleared_after_a_day_and_no_other_file_is(write, tmp_path):
    old, recent, mine = (write(name, "") for name in (f".{'a' * 32}.partial", f".{'b' * 32}.partial", ".my.partial"))
    for file in (old, mine):
        os.utime(file, (time.time() - 2 * 86400,) * 2)
    formats.write_saved_state(tmp_path / "block.xml", IDENTITY, {})
    assert set(tmp_path.glob(".*")) == {recent, mine}


def test_a_write_in_progress_is_not_cleared_by_another(tmp_path):
    from sim_backend.formats.storage import output

    with output.replacing(tmp_path / "slow.csv") as partial:
        partial.write_text("slow")
        output.write_output(tmp_path / "quick.csv", b"quick")
    assert (tmp_path / "slow.csv").read_text() == "slow"

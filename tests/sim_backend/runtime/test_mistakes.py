"""The slips that people make through the API and in scripts, and the files that other programs give them."""

import locale
import math
import shutil
import subprocess

import numpy as np
import pytest
from urdf_text import inertial, joint, link, robot, shape

from linkwork import LinkworkError, Simulation
from sim_backend.commands.scripts import script_lines
from sim_backend.service.signals import write_signals


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim: sim.load(None), "its name or its path"),
        (lambda sim: sim.load("rhex", name=3), "is a string"),
        (lambda sim: sim.load("rhex", trust="false"), "True or False"),
        (lambda sim: sim.load("rhex", variables=["a=1"]), "map names to values"),
        (lambda sim: sim.unload(None), "named by a string"),
        (lambda sim: sim.command(None), "is a string"),
        (lambda sim: sim.advance(1e308), "number of seconds"),
        (lambda sim: sim.hold("Joint1", "spring", 1), '"pos" or a "vel"'),
        (lambda sim: sim.command("set Joint1 50deg"), "needs an attribute.*targetpos"),
        (lambda sim: sim.command("reach Segment6 0 50deg 0"), "wrong unit"),
        (lambda sim: sim.command("expect time>1"), "Expected time > 1"),
    ],
)
def test_a_wrong_argument_is_a_linkwork_error(sim, call, cause):
    sim.load("lbr3")
    with pytest.raises(LinkworkError, match=cause):
        call(sim)


def test_a_variable_may_be_a_number_and_a_step_keeps_double_precision(write):
    with Simulation(np.float32(0.25)) as sim:
        sim.load(
            write("s.xml", '<scene><var name="m" value="1"/><body name="b" mass="$m"/></scene>'), variables={"m": 3}
        )
        assert (sim.get("b.mass"), type(sim.time)) == (3, float)


def test_a_refused_request_writes_none_of_its_signals(sim):
    sim.load("lbr3")
    with pytest.raises(LinkworkError, match="negative"):
        write_signals(sim, {"Joint1.targetpos": 1, "Joint1.spring": -1})
    assert sim.get("Joint1.targetpos") == 0


def test_a_misspelt_command_is_refused_before_the_script_starts(write):
    with pytest.raises(LinkworkError, match=r's\.txt:2: .*Did you mean "expect"'):
        script_lines(write("s.txt", "run 1hour\nexpcet time > 1"))
    assert script_lines(write("s.txt", "q\nnotes"), with_quit=True) == [(1, "q")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_tables_and_scripts_read_as_windows_programs_save_them(sim, tmp_path, encoding):
    (tmp_path / "t.csv").write_bytes("time;Joint1 [°]\r\n0;0\r\n0,1;22,5\r\n".encode(encoding))
    (tmp_path / "s.txt").write_bytes("set Joint1.pos 5°\r\n".encode(encoding))
    sim.load("lbr3")
    sim.command(f"play {tmp_path / 't.csv'}")
    assert sim.get("Joint1.targetpos") == pytest.approx(math.pi / 8)
    assert script_lines(tmp_path / "s.txt") == [(1, "set Joint1.pos 5°")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.xml", "<sdf><model/></sdf>", "r.xml:1: This is an SDF model"),
        ("r.urdf", "<!DOCTYPE html>\n<html><head/></html>", "r.urdf:2: This is a web page"),
        ("r.urdf", robot(link("a", shape('mesh filename="part.stl"'))), "git lfs pull"),
    ],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(sim, write, name, text, cause):
    write("part.stl", "version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(LinkworkError, match=cause):
        sim.load(write(name, text))


def test_gravity_of_one_number_is_doubted(scene):
    assert "along x, y and z alike" in str(scene('<gravity accel="-9.8"/>').problems[0])
    assert not scene('<gravity accel="0"/>').problems


def test_a_zip_loads_like_its_folder(sim, write, tmp_path):
    write("lesson/lesson.xml", '<scene><robot source="parts/weight.xml"/></scene>')
    write("lesson/parts/weight.xml", '<namespace><body name="b" mass="7"/></namespace>')
    sim.load(shutil.make_archive(str(tmp_path / "handout"), "zip", tmp_path, "lesson"))
    assert sim.get("weight.mass") == 7


def test_saving_a_mounted_robot_keeps_its_joints_but_not_its_ride(sim, scene):
    scene(
        '<body name="cart" dynamical="false" trn="3 1 0" rot="40deg@z" vel="1 0 0"><connector name="top"/></body>'
        '<robot source="lbr3" mount="cart/top" trn="0 0.2 0" rot="30deg@y"/>'
    )
    sim.advance(0.1)
    sim.set("Joint1.pos", 0.5)
    sim.save("lbr3")
    sim.load("lbr3", alone=True)
    assert [*sim.get("Base.trn"), *sim.get("Base.rot")] == pytest.approx([0, 0, 0, 1, 0, 0, 0], abs=1e-9)
    assert sim.get("Joint1.pos") == pytest.approx(0.5)


def test_two_copies_are_not_saved_over_each_other(sim, home):
    sim.load("lbr3")
    sim.load("lbr3")
    with pytest.raises(LinkworkError, match="Name the robot"):
        sim.command("save")
    assert not list(home.rglob("*_asm.dat"))


@pytest.fixture
def german_numbers(tmp_path, monkeypatch):
    """Give this process a locale with a decimal comma, as Qt does on a German desktop."""
    if not shutil.which("localedef"):
        pytest.skip("making a locale needs localedef")
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    subprocess.run(["localedef", "-c", tmp_path / "comma"], input=source.encode(), capture_output=True, check=False)
    if not (tmp_path / "comma" / "LC_NUMERIC").exists():
        pytest.skip("localedef has no character maps here")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "comma")
    yield
    locale.setlocale(locale.LC_NUMERIC, before)


@pytest.mark.parametrize("ending", ["stl", "obj", "ply", "dae"])
def test_numbers_read_the_same_under_a_german_locale(german_numbers, sim, write, ending):
    import trimesh

    assert locale.str(0.5) == "0,5"
    options = {"stl": {"file_type": "stl_ascii"}, "ply": {"encoding": "ascii"}}.get(ending, {})
    trimesh.creation.box((0.25, 0.25, 0.25)).export(write(f"cube.{ending}", ""), **options)
    slide = joint("j", "floating", "a", "b", '<origin xyz="0.5 0 ${1.5/10}"/>')
    sim.load(
        write("r.urdf", robot(link("a"), link("b", inertial(2.5), shape(f'mesh filename="cube.{ending}"')), slide))
    )
    sim.command("run 0.5")
    assert sim.get("b.trn") == pytest.approx([0.5, 0, 0.125], abs=2e-3)
    assert sim.command("get b.mass") == "r/b.mass = 2.5 kg"

"""What can be tried here of installing, and of the limits of Windows and macOS."""

import os
import runpy
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from packaging.specifiers import SpecifierSet

from sim_backend import interpreter
from sim_backend.collision import overlaps
from sim_backend.formats.meshes.solids import convex_hull
from sim_backend.model.shapes import Mesh

PROJECT = Path(__file__).resolve().parents[1]
REAL_PYTHON = os.path.realpath(sys.executable)


def program(file, script):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


def python_claiming(file, minor):
    """Write an interpreter that runs a script as this one does, and claims to be another version."""
    code = f"import runpy, sys; sys.version_info = (3, {minor}, 0); runpy.run_path(sys.argv[1], run_name='__main__')"
    program(file, f'exec "{REAL_PYTHON}" -c "{code}" "$@"')


@pytest.fixture
def setup(tmp_path):
    """Run lines of shell with the functions of setup.sh, in a checkout whose only Python is 3.14."""
    shutil.copytree(PROJECT / "scripts" / "lib", tmp_path / "scripts" / "lib")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(PROJECT / name, tmp_path)
    python_claiming(tmp_path / "bin" / "python3", 14)
    for minor in (11, 12, 13):
        program(tmp_path / "bin" / f"python3.{minor}", "exit 127")

    def run(lines, **variables):
        variables |= {"ROOT": str(tmp_path), "PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin"}
        script = f'set -eu; . "$ROOT/scripts/lib/setup.sh"; {lines}'
        return subprocess.run(["sh", "-c", script], env=variables, capture_output=True, text=True, check=False)

    return run


def test_every_python_that_the_scripts_accept_can_install_every_pin():
    bounds = runpy.run_path(str(PROJECT / "scripts" / "lib" / "suitable_python.py"))
    versions = [f"3.{minor}.0" for minor in range(bounds["OLDEST"][1], bounds["NEWEST"][1] + 1)]
    pins = (PROJECT / "constraints.txt").read_text(encoding="utf-8").lower().replace("_", "-").splitlines()
    pinned = [it for it in metadata.distributions() if f"{it.name}=={it.version}".lower().replace("_", "-") in pins]
    assert len(pinned) > 50
    needs = {it.name: SpecifierSet(it.metadata.get("Requires-Python") or "") for it in pinned}
    assert [(name, version) for name, need in needs.items() for version in versions if version not in need] == []


def test_a_python_that_is_too_new_is_passed_over(setup, tmp_path):
    python_claiming(tmp_path / "bin" / "python3.12", 12)
    assert setup('find_python; echo "$PYTHON"').stdout == "python3.12\n"


@pytest.mark.parametrize("variables", [{}, {"PYTHON": "python3"}], ids=["found", "named"])
def test_without_a_suitable_python_nothing_is_made_or_removed(setup, tmp_path, variables):
    python_claiming(tmp_path / ".venv" / "bin" / "python", 14)
    done = setup("install_linkwork program .", **variables)
    assert done.returncode == 1
    assert "3.11, 3.12 or 3.13" in done.stderr
    assert [it.name for it in (tmp_path / ".venv").rglob("*")] == ["bin", "python"]


def test_an_environment_of_the_wrong_python_is_replaced_and_a_sound_one_is_kept(setup, tmp_path):
    python_claiming(tmp_path / ".venv" / "bin" / "python", 14)
    done = setup("make_venv", PYTHON=REAL_PYTHON)
    assert (done.returncode, "is being replaced" in done.stderr) == (0, True)
    assert (tmp_path / ".venv" / "bin" / "python").resolve() == Path(REAL_PYTHON)
    done = setup("make_venv")
    assert (done.returncode, done.stderr) == (0, "")


def test_nothing_is_compiled_where_the_other_libraries_cannot_be_had(setup, tmp_path):
    program(tmp_path / ".venv" / "bin" / "python", 'echo "$@" >>"$ROOT/calls"; exit 1')
    assert "could not be installed" in setup("install_pybullet").stderr
    installs = [line for line in (tmp_path / "calls").read_text().splitlines() if "pip install" in line]
    assert ["--only-binary" in line for line in installs] == [True, True]


@pytest.mark.parametrize(
    ("system", "status", "flags"),
    [("Darwin", 0, ["-fno-define-target-os-macros"]), ("Darwin", 1, []), ("Linux", 0, [])],
)
def test_pybullet_gets_its_flag_on_macos_if_the_compiler_knows_it(setup, tmp_path, system, status, flags):
    program(tmp_path / "bin" / "uname", f"echo {system}")
    program(tmp_path / "bin" / "cc", f"exit {status}")
    assert setup("pybullet_flags").stdout.split() == flags


def test_no_mesh_has_more_than_pybullet_takes_in_one_call_on_macos():
    points = np.random.default_rng(0).normal(size=(12_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    soup = Mesh(points, np.arange(len(points), dtype=np.int32).reshape(-1, 3))
    for mesh in (convex_hull(points).mesh, *overlaps._chunks(soup)):
        assert len(mesh.vertices) <= 8192
        assert mesh.faces.size <= 32768


def test_a_helper_reads_its_requests_elsewhere_than_on_standard_input(write, monkeypatch):
    helper = write(
        "helper.py",
        "import os\nfrom sim_backend.streams import claim_stdin\n"
        "requests = claim_stdin()\nprint(os.read(0, 99), requests.read())\n",
    )
    monkeypatch.setenv("PYTHONPATH", str(helper.parent))
    with interpreter.start_module("helper") as process:
        assert process.communicate(b"request")[0].split() == [b"b''", b"b'request'"]


def test_under_pythonw_a_helper_runs_in_python_and_can_write_to_standard_error(tmp_path, monkeypatch):
    program(tmp_path / "python.exe", "readlink /proc/self/fd/2")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "pythonw.exe"))
    monkeypatch.setattr(sys, "__stderr__", None)
    with interpreter.start_module("helper") as process:
        assert process.communicate()[0] == b"/dev/null\n"


@pytest.mark.parametrize(
    ("package", "code"),
    [
        ("gymnasium", "linkwork.make_env('balancer', [], [], None)"),
        ("distributed", "linkwork.study('dress_pack', cluster='tcp://127.0.0.1:1')"),
        ("mujoco", "linkwork.Simulation().load('robot.xml')"),
        ("cascadio", "linkwork.Simulation().load('part.step')"),
    ],
)
def test_a_feature_whose_package_is_missing_names_the_command_for_this_environment(write, tmp_path, package, code):
    write("robot.xml", "<mujoco><worldbody/></mujoco>")
    write("part.step", "ISO-10303-21;\nHEADER;\nENDSEC;\nDATA;\nENDSEC;\nEND-ISO-10303-21;\n")
    command = [sys.executable, "-c", f"import sys; sys.modules['{package}'] = None; import linkwork; {code}"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stderr.splitlines()[-1]
    assert f"Add it with: {sys.executable} -m pip install" in said
    assert package in said

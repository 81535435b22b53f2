"""Controllers that take the robot in `setup`, and those that import modules beside them."""

import pickle
import sys

import pytest

from linkwork import LinkworkError, Simulation
from sim_backend import consent, folders
from sim_backend.editing.documents import Documents
from sim_backend.editing.new_controller import new_controller
from sim_backend.editing.scene import files
from sim_backend.editing.scene.bundle import export_bundle, unpack_bundle
from sim_backend.formats import read


def agree_to(*paths):
    for file in paths:
        consent.agree(file, consent.digest_of(file.read_bytes()))


@pytest.fixture
def lab(write):
    """Write a scene in which each scout runs law.py, which has these lines at its top, in setup and in step."""

    def make(step="pass", top="", setup="pass", robots=("a",), folder="lab"):
        methods = f" def setup(self, robot):\n  self.robot = robot; {setup}\n def step(self, i, o, dt):\n"
        write(f"{folder}/law.py", f"{top}\nclass Controller:\n{methods}  robot = self.robot; {step}\n")
        placed = (f'<robot name="{it}" source="scout" trn="{n} 0 0"/>' for n, it in enumerate(robots))
        laws = "".join(f'<controller name="law" robot="{it}"/>' for it in robots)
        return write(f"{folder}/lab.xml", f"<scene><ground/>{''.join(placed)}<controllers>{laws}</controllers></scene>")

    return make


def test_two_robots_run_the_same_code_on_their_own_signals_and_with_their_own_modules(sim, lab, write):
    write("lab/counting.py", "calls = []")
    step = "counting.calls.append(1); robot.set('left.targetvel', len(counting.calls) + robot.get('chassis.trn[0]'))"
    sim.load(lab(step, "import counting", robots="ab"), trust=True)
    sim.step(3)
    assert [sim.get(f"{it}/left.targetvel") for it in "ab"] == pytest.approx([3, 4], abs=0.01)
    assert "counting" not in sys.modules


def test_a_value_that_is_set_once_outlasts_the_robots_own_controller_and_is_zeroed_when_it_stops(sim, lab):
    sim.load(lab(setup="robot.set('left.targetvel', 4)"), trust=True)
    sim.step(5)
    assert sim.get("left.targetvel") == 4
    sim.set("tank.enabled", 0)
    sim.step()
    sim.set("law.enabled", 0)
    assert sim.get("left.targetvel") == 0


def test_a_joint_that_the_user_holds_is_left_alone(sim, lab):
    sim.load(lab("robot.set('left.targetvel', 4)"), trust=True)
    sim.hold("left", "vel", -1)
    sim.step(2)
    assert sim.get("left.targetvel") == -1


def test_a_controller_gets_its_own_cameras_picture(sim, lab):
    sim.load(lab("robot.set('left.targetvel', robot.image('camera').rgb.shape[1])", robots="ab"), trust=True)
    sim.step()
    assert sim.get("b/left.targetvel") == 160


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("robot.get('frnt.range')", 'law.py:6: There is no signal "frnt.range". Did you mean "front.range"?'),
        ("robot.set('left.targetvel', float('nan'))", "law.py:6: a/left.targetvel must be finite."),
        ("robot.set('front.range', 1)", "law.py:6: a/front.range can be read but not set."),
        ("helper.half(0)", "helper.py:2: ZeroDivisionError"),
    ],
)
def test_a_mistake_names_its_file_and_line(sim, lab, write, step, message):
    write("lab/helper.py", "def half(x):\n    return 1 / x")
    sim.load(lab(step, "import helper"), trust=True)
    sim.step()
    assert str(sim.problems[0]).startswith(message)


def test_packages_and_late_imports_work_and_an_installed_name_is_not_hidden(sim, lab, write, monkeypatch):
    monkeypatch.syspath_prepend(write("another_student/parts.py", "P = 100").parent)
    write("lab/parts/__init__.py", "from .gains import P")
    write("lab/parts/gains.py", "import loose.units\nP = 2 * loose.units.ONE")
    write("lab/loose/units.py", "ONE = 1")
    write("lab/math.py", "raise SystemExit")
    sim.load(lab("from parts import P; robot.set('left.targetvel', P + math.floor(1.5))", "import math"), trust=True)
    sim.step()
    assert sim.get("left.targetvel") == 3


def test_a_snapshot_holds_the_globals_of_imported_modules_for_another_simulation(sim, lab, write):
    write("lab/tally.py", "total = 0\nclass Adder:\n  def add(self):\n    global total; total += 1; return total")
    scene = lab("robot.set('left.targetvel', self.adder.add())", "import tally", "self.adder = tally.Adder()")
    sim.load(scene, trust=True)
    sim.step(3)
    moment = pickle.dumps(sim.snapshot())
    sim.step(4)
    with Simulation() as other:
        other.load(scene, trust=True)
        for each in (sim, other):
            each.restore(pickle.loads(moment))
            each.step()
            assert (each.get("left.targetvel"), each.problems) == (4, [])


def test_consent_covers_an_imported_module_and_what_runs_is_what_was_checked(sim, lab, write):
    helper = write("lab/helper.py", "SPEED = 2")
    scene = lab("import helper; robot.set('left.targetvel', helper.SPEED)")
    agree_to(scene.with_name("law.py"))
    sim.load(scene)
    with pytest.raises(LinkworkError, match=r"helper\.py is code"):
        sim.step()
    agree_to(helper)
    sim.step(0)
    helper.write_text("SPEED = 30")
    sim.tick(last=True)  # Unlike `step`, this does not look at the files first.
    assert sim.get("left.targetvel") == 2
    with pytest.raises(LinkworkError, match=r"helper\.py is code"):
        sim.step()


def test_in_an_allowed_folder_an_edit_just_reloads_until_that_is_withdrawn(sim, lab, write):
    helper = write("lab/helper.py", "SPEED = 2")
    scene = lab("robot.set('left.targetvel', SPEED)", "from helper import SPEED")
    consent.allow_folder(scene.parent)
    sim.load(scene)
    for speed in (3, 44):
        helper.write_text(f"SPEED = {speed}")
        sim.step()
        assert sim.get("left.targetvel") == speed
    consent.withdraw_folder(scene.parent)
    with pytest.raises(LinkworkError, match="not agreed"):
        sim.step()


@pytest.mark.parametrize("case", ["linked controller", "linked module", "subfolder", "bundle unpacked over it"])
def test_an_allowed_folder_does_not_cover(sim, lab, write, tmp_path, case):
    scene = lab(top="import helper")
    consent.allow_folder(scene.parent)
    write("lab/helper.py", "")
    if case.startswith("linked"):
        link = scene.with_name("law.py" if "controller" in case else "helper.py")
        link.symlink_to(link.rename(tmp_path / link.name))
    elif case == "subfolder":
        scene = lab(folder="lab/download")
    else:
        write("lab/linkwork-bundle.json", "{}")
    sim.load(scene)
    with pytest.raises(LinkworkError, match="not agreed"):
        sim.step()


def test_the_home_folder_and_unpacked_bundles_cannot_be_allowed(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "people" / "me"))
    (tmp_path / "shortcut").symlink_to(tmp_path / "people" / "me")
    export_bundle(Documents(), lab(), tmp_path / "lab.zip")
    unpacked = unpack_bundle(tmp_path / "lab.zip").parent
    for folder in (tmp_path / "people" / "me", tmp_path / "people", tmp_path / "shortcut", unpacked):
        with pytest.raises(LinkworkError, match="cannot be allowed"):
            consent.allow_folder(folder)
    assert consent.allowed_folders() == []


def test_save_as_takes_modules_and_consent_along_and_brings_no_strangers_code_into_an_allowed_folder(sim, lab, write):
    helper, scene, mine = write("lab/helper.py", ""), lab(top="import helper"), write("mine/notes.txt", "").parent
    consent.allow_folder(mine)
    documents = Documents()
    with pytest.raises(LinkworkError, match="runs unasked"):
        files.save_as(documents, documents.open(scene), mine / "lab.xml")
    assert [it.name for it in mine.iterdir()] == ["notes.txt"]
    agree_to(helper, scene.with_name("law.py"))
    files.save_as(documents, documents.open(scene), mine.parent / "copy" / "lab.xml")
    sim.load(mine.parent / "copy" / "lab.xml")
    sim.step()
    assert sim.problems == []


@pytest.mark.parametrize(
    ("robot", "placed", "signal"),
    [("scout", True, "chassis.trn[0]"), ("scout", False, "chassis.trn[0]"), ("lbr3", False, "Joint0.pos")],
)
def test_a_new_controller_runs_as_written_and_moves_its_robot_forwards(sim, write, capsys, robot, placed, signal):
    scene = write("lab.xml", f'<scene><ground/><robot source="{robot}"/></scene>')
    sim.load(scene if placed else robot)
    model, documents = read(scene if placed else folders.BUNDLED_ROBOTS / robot / f"{robot}.xml").model, Documents()
    file = new_controller(documents, model, model.robots[0])
    for document in documents.unsaved:
        documents.save(document)
    assert file.parent == (scene.parent if placed else folders.user_robots() / robot)
    assert all(f'"{it.path.partition("/")[2]}' in file.read_text() for it in model.sensors)
    sim.load(scene if placed else robot, alone=True)
    sim.advance(1.5)
    assert sim.problems == []
    assert sim.get(signal) > 0.09  # The scout's wheels have a radius of 32 mm, and turn at 2 rad/s.
    assert len(capsys.readouterr().out.splitlines()) == 2

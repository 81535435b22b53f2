"""What 0.1.0 stored opens whole. That release wrote the files in `data/released`, in a folder here called FOLDER.

Its settings, layout and poses are tested with the window, and its manual's examples in `test_manual.py`.
"""

import json
import math
import shutil
from pathlib import Path

import pytest

import linkwork
from sim_backend import consent
from sim_backend.editing import recovery
from sim_backend.editing.documents import Documents


@pytest.fixture
def stored(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "data" / "released", tmp_path.resolve() / "stored")
    for file in folder.glob("*.json"):
        file.write_text(file.read_text("utf-8").replace("FOLDER", json.dumps(str(folder))[1:-1]), "utf-8")
    return folder


@pytest.mark.parametrize("name", ["yard.xml", "yard.zip"])
def test_a_scene_and_its_bundle_open_in_the_robots_saved_state(stored, name):
    with linkwork.Simulation() as sim:
        sim.load(stored / name)
        assert not sim.problems
        assert sim.get("swing/arm.trn") == pytest.approx((1 + 0.3 * math.sin(0.5), 1 - 0.3 * math.cos(0.5), 0))
        assert sim.get("crate.trn") == pytest.approx((0, 0.1, 0))


def test_a_recording_plays(stored):
    with linkwork.Simulation() as sim:
        sim.load(stored / "yard.xml")
        sim.command(f'play "{(stored / "recording.csv").as_posix()}"')
        assert sim.get("swing/pivot.pos") == pytest.approx(0.987, abs=0.01)  # This is its last row.


def test_consent_still_holds_for_that_content_alone(stored, home):
    shutil.copy(stored / "consent.json", home)
    file = (stored / "law.txt").rename(stored / "law.py")
    assert not consent.unagreed({file: consent.digest_of(file.read_bytes())})
    assert consent.unagreed({file: consent.digest_of(b"GAIN = 3\n")})


def test_a_recovered_draft_comes_back(stored):
    documents = Documents()
    assert recovery.restore(recovery.read(stored / "draft.json"), documents) == []
    assert documents.open(stored / "yard.xml").text == (stored / "yard.xml").read_text("utf-8").replace('"2"', '"5"')

"""STEP files as robots and as meshes."""

import subprocess

import numpy as np
import psutil
import pytest
from step_text import Part, four_bar, step_text

from sim_backend import formats, progress
from sim_backend.editing.scene import bores
from sim_backend.formats import limits
from sim_backend.formats.meshes.cad import conversion
from sim_backend.model.extent import bounds

PIN = step_text([Part("pin", 4, 10)])


def read(file, **options):
    reading = formats.read(file, **options)
    assert reading.model, reading.problems
    return reading.model


def size(model):
    return np.ptp(bounds(((it, it.pose) for it in model.bodies), model.meshes), axis=0)


def refusal(file):
    reading = formats.read(file)
    assert reading.model is None
    return str(reading.problems[0])


@pytest.mark.parametrize(
    ("name", "parts", "millimetres", "volume"),
    [
        ("as1-tu-203.stp", 18, (200, 150, 84), 764.518e-6),
        ("cube-in.step", 1, (1000, 1000, 1000), 1.0),
        ("Upper_arm_SO101.step", 1, (142.2, 24.5, 67.3), 117.3e-6),
    ],
)
def test_the_public_files_have_the_sizes_and_volumes_of_their_sources(outside_cases, name, parts, millimetres, volume):
    model = read(outside_cases / "public/step" / name, variables={"material": "Aluminium"})
    assert len(model.bodies) == parts
    assert size(model) * 1000 == pytest.approx(millimetres, abs=0.06)
    assert sum(it.mass for it in model.bodies) == pytest.approx(2700 * volume, rel=2e-3)


def test_a_cylinder_that_is_written_as_splines_is_found_on_its_true_axis(outside_cases):
    model = read(outside_cases / "public/step/as1-tu-203.stp", name="as1")
    (rod,) = bores.cylinders_of(model, "as1/ROD", model.body["as1/ROD"].pose)
    assert (rod.radius, rod.length) == pytest.approx((0.005, 0.2), abs=2e-6)
    assert (*rod.center, *np.abs(rod.axis)) == pytest.approx((0.09, 0.075, 0.06, 1, 0, 0), abs=2e-6)
    assert not rod.bore


def test_an_assembly_has_its_names_colours_placements_masses_and_bores(write):
    model = read(write("linkage.STEP", step_text(four_bar())))
    for part in four_bar():
        body = model.body[f"linkage/{part.name}"]
        assert body.mass == pytest.approx(7850e-9 * part.volume, rel=3e-3)
        assert body.pose.trn == pytest.approx(np.array(part.at) / 1000, abs=1e-7)
        assert body.shapes[-1].appearance.diffuse == pytest.approx(part.color, abs=1e-3)
    holes = bores.cylinders_of(model, "linkage/rocker", model.body["linkage/rocker"].pose)
    assert [it.bore for it in holes] == [True, True]
    assert (*holes[1].center, holes[1].radius) == pytest.approx((0.12, 0, 0.0085, 0.004), abs=1e-7)
    assert "steel" in model.robots[0].report.assumed[0].message


def test_as_a_mesh_it_keeps_its_own_unit_and_one_part_can_be_chosen(write):
    write(
        "two.stp",
        "\ufeff" + step_text([Part("a", 1, 2), Part("b", 1, 3, at=(5, 0, 0))], ".CENTI.").replace("\n", "\r\n"),
    )
    text = """<namespace unit_length="mm"><body name="b"><connector name="c"/>
      <mesh name="m" filename="two.stp" {}/><attach connector="c" shape="m"/></body></namespace>"""
    assert size(read(write("whole.xml", text.format("")))) == pytest.approx((0.07, 0.02, 0.03), abs=1e-4)
    assert size(read(write("one.xml", text.format('part="a"')))) == pytest.approx((0.02, 0.02, 0.02), abs=1e-4)
    assert 'no part "bb". Did you mean "b"?' in refusal(write("none.xml", text.format('part="bb"')))


def test_a_truncated_huge_or_foreign_file_is_refused_without_a_conversion(write, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    assert "is cut short: it stops at line" in refusal(write("cut.step", PIN[: len(PIN) // 2]))
    assert "is not a STEP file" in refusal(write("other.step", "solid cube\n"))
    with (huge := write("huge.step", PIN)).open("ab") as stream:
        stream.truncate(limits.STEP_BYTES + 1)
    assert "larger than the limit of 128 MiB" in refusal(huge)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_refusal_gives_the_line_whatever_the_line_ends_and_the_title(write, end):
    lines = ["A title", "", "ISO-10303-21;", "#1=EDGE_LOOP('',(#2));"]
    assert "it stops at line 4," in refusal(write("cut.step", end.join(lines)))
    assert "line 4 refers to #2" in refusal(write("holed.step", end.join([*lines, "END-ISO-10303-21;"])))


def test_line_ends_and_a_title_make_no_difference(write):
    saved = write("old.step", f"A title\n\n{PIN}".replace("\n", "\r"))
    assert size(read(saved)) == pytest.approx(size(read(write("pin.step", PIN))))


def test_a_file_whose_middle_is_missing_is_refused(write):
    lines = step_text(four_bar()).splitlines()
    assert "which is not in the file" in refusal(write("holed.step", "\n".join(lines[:600] + lines[640:])))
    assert "no solid" in refusal(write("empty.step", "\n".join(lines[:7] + lines[-2:])))


@pytest.mark.parametrize(
    ("code", "cause"), [("import time; time.sleep(60)", "longer"), ("import os; os._exit(139)", "damaged")]
)
def test_a_converter_that_hangs_or_dies_gives_an_error_and_leaves_no_process(write, monkeypatch, code, cause):
    monkeypatch.setattr(conversion, "_CONVERTER", write("converter.py", code))
    monkeypatch.setattr(limits, "STEP_SECONDS", 0.3 if cause == "longer" else 60)
    before = psutil.Process().children()
    assert cause in refusal(write("pin.step", PIN))
    assert psutil.Process().children() == before


def test_a_conversion_shows_progress_and_is_cached_by_content(write, monkeypatch):
    told = []
    with progress.listening(lambda doing, done: told.append(doing)):
        first = read(write("a.step", PIN))
    assert "Converting a.step" in told
    monkeypatch.delattr(subprocess, "Popen")
    assert read(write("b.step", PIN)).bodies[0].mass == first.bodies[0].mass

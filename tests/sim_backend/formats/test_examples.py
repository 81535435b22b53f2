import math
import re

import numpy as np
import pytest

from sim_backend import folders
from sim_backend.formats import library, limits, locate, read
from sim_backend.formats.syntax.units import UNITS
from sim_backend.kinematics import posed
from sim_backend.model.pose import rotate

PROJECT = folders.BUNDLED_ROBOTS.parent


def test_everything_bundled_reads_without_a_problem_and_is_described():
    entries = library()
    assert {"rhex", "lbr3", "dominoes"} <= {entry.name for entry in entries}
    for entry in entries:
        assert (read(entry.file).problems, bool(entry.description)) == ((), True), entry.name


def test_rhex_has_its_masses_height_and_leg_phases():
    model = read(locate("rhex")).model
    assert [body.mass for body in model.bodies] == pytest.approx([2.160] + [0.01488] * 6, rel=1e-4)
    assert model.body["rhex/body"].pose.trn == pytest.approx((0, 0.15, 0))
    assert [axis.pos for axis in model.axis.values()] == pytest.approx([0, math.pi, 0] * 2)


@pytest.mark.parametrize(
    ("joint0", "joint1", "tip"),
    [(0, 0, (0, 0.765, -0.004)), (0, 50, (0.425, 0.567, -0.004)), (-90, 50, (0.004, 0.567, 0.425))],
)
def test_lbr3_reaches_where_its_dimensions_say(joint0, joint1, tip):
    model = posed(
        read(locate("lbr3")).model, {"lbr3/Joint0": math.radians(joint0), "lbr3/Joint1": math.radians(joint1)}
    )
    assert model.body["lbr3/Segment6"].pose.trn == pytest.approx(tip, abs=5e-4)
    assert [body.mass for body in model.bodies] == pytest.approx([1] * 7 + [0.1])


def test_the_dominoes_stand_in_a_row_and_face_along_it():
    model, along = read(locate("dominoes")).model, np.array([-1, 0, 1]) / math.sqrt(2)
    for i in range(10):
        body = model.body[f"domino{i}"]
        assert body.pose.trn == pytest.approx(0.25 * i * along + (0.3, 0.35, 0.3))
        assert (body.mass, *rotate(body.pose.rot, (0, 0, 1))) == pytest.approx((1, *along))


def test_the_bundled_rhex_is_the_same_machine_as_the_reference(outside_cases):
    def figures(model):
        bodies = [[it.mass, *it.center, *np.ravel(it.inertia), *it.pose.trn, *it.pose.rot] for it in model.bodies]
        frames = [[*it.pose.trn, *it.pose.rot] for it in (*model.connectors, *model.cameras)]
        return np.concatenate([*bodies, *frames, [axis.damper for axis in model.axis.values()]])

    def ports(model):
        return {(it.channel, it.signal, it.gain) for it in model.controllers[0].inputs + model.controllers[0].outputs}

    ours, theirs = read(locate("rhex")), read(locate(outside_cases / "rhex"))
    assert theirs.problems == ()
    assert figures(ours.model) == pytest.approx(figures(theirs.model), abs=1e-9)
    assert ports(ours.model) == ports(theirs.model)


def test_the_misprint_in_the_rhex_listing_is_found_on_its_line(outside_cases):
    file = locate(outside_cases / "rhex")
    (problem,) = read(file, texts={str(file): file.read_text().replace('" 130 0 -140"', '"130 0-140"')}).problems
    assert (problem.line, "three numbers needed, two found" in problem.message) == (15, True)


def test_the_fourbar_has_its_stages(outside_cases):
    first, second = read(locate(outside_cases / "fourbar")).model.robots[0].assembly.stages
    assert [(it.verb, it.path) for it in second.actions[:2]] == [("enable", "fourbar/knee"), ("free", "fourbar/pin")]
    assert [it.position for it in first.actions[1:]] == pytest.approx(np.radians([0, 45, 90]))


@pytest.mark.parametrize(
    ("file", "body", "place"),
    [
        ("pa10/pa10.xml", "pa10/body_link6", (0, 0, 1.1825)),
        ("scene_reaching3d.xml", "scene_reaching3d/robot0/body_link6", (0, 0, 1.1825)),
        ("robotarm.xml", "robotarm/robotarm/body_link4", (0, 3.25, 0)),
    ],
)
def test_real_scenebuilder_files_open(outside_cases, file, body, place):
    assert read(outside_cases / "public" / "dimp" / file).model.body[body].pose.trn == pytest.approx(place)


def test_the_manual_has_working_examples_and_the_real_units_and_limits(write):
    page = (PROJECT / "docs" / "files.md").read_text(encoding="utf-8")
    names = ("pendulum.xml", "chain.xml", "pendulum_conf.xml", "scene.xml")
    files = [write(name, text) for name, text in zip(names, re.findall(r"```xml\n(.*?)```", page, re.S), strict=True)]
    assert [read(locate(file)).problems for file in files] == [()] * 4
    assert set(UNITS) <= set(re.split(r"[\s`]", page))
    for limit in (limits.LOOP_COUNT, limits.ELEMENTS, limits.TRIANGLES, limits.VALUE_LENGTH, limits.TEXTURE_SIDE):
        assert f" {limit:,} " in page

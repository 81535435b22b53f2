"""Linkwork's own JSON files, after a user has saved them from an editor."""

import json

import pytest

from sim_backend import formats
from sim_backend.formats.catalog import MANIFEST
from sim_backend.formats.data.poses import read_poses
from sim_backend.model.source import LinkworkError

POSES = '{"format": 1,\r\n "poses": {\r\n  "Zoë": {"Joint1": 0.5}}}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_makes_no_difference(write, tmp_path, encoding):
    (tmp_path / "r_poses.json").write_bytes(POSES.encode(encoding))
    assert read_poses(tmp_path / "r_poses.json").poses == {"Zoë": {"Joint1": 0.5}}
    write("bundle/other.xml", "<scene/>")
    scene = write("bundle/yard.xml", "<scene/>")
    scene.with_name(MANIFEST).write_bytes(json.dumps({"format": 1, "scene": "yard.xml"}).encode(encoding))
    assert formats.locate(scene.parent) == scene


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("0,5", "r_poses.json:3: "),
        ("NaN", "NaN is not a finite"),
        ("1e999", "not a finite"),
        ('"a"', "Expected `float`"),
    ],
)
def test_a_slip_is_refused_with_its_line_or_its_value(write, value, message):
    with pytest.raises(LinkworkError, match=message):
        read_poses(write("r_poses.json", POSES.replace("0.5", value)))

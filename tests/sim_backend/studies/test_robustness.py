"""Bad input, runs that go wrong, and studies that are stopped."""

import csv
import functools
import json
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from study_scenes import BALANCE, MOODY, MOODY_PLUGIN, THROW, held_plugin

import linkwork
from sim_backend import formats
from sim_backend.formats.syntax.notation import Notation

GOOD = {"vary": "arm=0.1:0.3:3", "measure": "torque=final(drive.effort)", "seconds": 0.1, "jobs": 1}


def test_a_run_that_fails_crashes_or_hangs_is_a_row_with_its_cause(write):
    write("moody.py", MOODY_PLUGIN)
    arguments = GOOD | {"vary": "mode=1,2,3,0", "trust": True}
    for timeout in (3, 30):  # On a loaded machine a sound run may outlast the shorter limit too.
        failed, crashed, hung, fine = linkwork.study(write("scene.xml", MOODY), **arguments, timeout=timeout).rows
        if not any("it was not done in" in row["error"] for row in (failed, crashed, fine)):
            break
    assert "moody.py:10: ValueError: no good" in failed["error"]
    assert "crashed in the controller" in crashed["error"]
    assert "hung" in hung["error"]
    assert (fine["error"], hung["torque"]) == ("", None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vary": "arn=1,2"}, 'Did you mean "arm"'),
        ({"vary": "arm=1kg:2kg:3"}, "wrong unit"),
        ({"vary": "arm=0.1:0.3:0.05"}, "not a step"),
        ({"vary": "arm=0.3:0.1", "minimize": "torque"}, "lower end"),
        ({"vary": "arm=0.1:0.3"}, "no goal"),
        ({"vary": "arm=0,1:0,3:3"}, "decimals with a point"),
        ({"vary": "arm=0.3+-0"}, "must be positive"),
        ({"vary": ["arm=0.3+-1mm", "counter=1,2"]}, "one design"),
        ({"vary": ["arm=0:1:2000", "counter=1:2:2000"]}, "the limit is"),
        ({"vary": ["arm=1", "arm=2"]}, "twice"),
        ({"measure": "t=peek(drive.effort)"}, 'Did you mean "peak"'),
        ({"measure": "t=peak(drive.efort)"}, 'Did you mean "drive.effort"'),
        ({"measure": "t=mean(beam.trn)"}, "Pick one"),
        ({"measure": "error=mean(drive.pos)"}, "cannot be named"),
        ({"measure": "cable_margin"}, "there is none"),
        ({"minimize": "torqe"}, 'Did you mean "torque"'),
        ({"require": "torque=3"}, "no requirement"),
        ({"require": "torque<3mm"}, "wrong unit"),
        ({"seconds": None}, "how many seconds"),
        ({"start": 1}, "each run ends"),
        ({"runs": 0}, "number of runs"),
        ({"jobs": 0}, "number of jobs"),
        ({"programs": "cycle"}, 'no program "cycle"'),
        ({"settings": "drive.effort=1"}, "read but not set"),
    ],
)
def test_bad_input_is_refused_before_any_file_is_written(write, tmp_path, change, message):
    scene = write("balance.xml", BALANCE)
    with pytest.raises(linkwork.LinkworkError, match=message):
        linkwork.study(scene, **GOOD | change, out=tmp_path / "runs.csv")
    assert list(tmp_path.iterdir()) == [scene]


def test_a_plug_in_needs_consent(write):
    write("moody.py", MOODY_PLUGIN)
    with pytest.raises(linkwork.LinkworkError, match="--trust"):
        linkwork.study(write("scene.xml", MOODY), **GOOD)


def test_a_table_is_left_whole_if_the_files_or_arguments_have_changed(write, tmp_path):
    scene, out = write("balance.xml", BALANCE), tmp_path / "runs.csv"
    linkwork.study(scene, **GOOD, out=out)
    table = out.read_bytes()
    with pytest.raises(linkwork.LinkworkError, match=r"arguments have changed.*seconds"):
        linkwork.study(scene, **GOOD | {"seconds": 0.2}, out=out)
    write("balance.xml", BALANCE.replace('mass="2"', 'mass="3"'))
    with pytest.raises(linkwork.LinkworkError, match=r"files have changed.*balance\.xml"):
        linkwork.study(scene, **GOOD, out=out)
    with pytest.raises(linkwork.LinkworkError, match="left as it is"):
        linkwork.study(scene, **GOOD, out=write("mine.csv", "a,b\n"))
    assert (out.read_bytes(), (tmp_path / "mine.csv").read_text()) == (table, "a,b\n")
    linkwork.study(scene, **GOOD, out=out, overwrite=True)
    assert out.read_bytes() != table


def test_a_search_goes_on_from_a_table_that_ends_in_half_a_line(write, tmp_path):
    arguments = {"vary": "angle=0deg:180deg", "maximize": "final(ball.trn[1])", "seconds": 0.1, "runs": 30, "jobs": 1}
    scene, out = write("throw.xml", THROW), tmp_path / "runs.csv"
    linkwork.study(scene, **arguments, out=out)
    whole = out.read_bytes()
    out.write_bytes(b"".join(whole.splitlines(keepends=True)[:15])[:-7])
    linkwork.study(scene, **arguments, out=out)
    assert out.read_bytes() == whole


def test_a_study_goes_on_from_a_table_as_a_spreadsheet_saves_it(write, tmp_path):
    scene, out = write("balance.xml", BALANCE), tmp_path / "runs.csv"
    *_, last = linkwork.study(scene, **GOOD, out=out).rows
    for text, encoding, title in [
        (
            "sep=;\r\nZoë's runs;;\r\n;;\r\nTORQUE;Arm;error;\r\n−2,5;0,2;;\r\n;;\r\n1,5;0,1;;\r\n",
            "utf-8-sig",
            "Zoë's runs",
        ),
        ("arm\ttorque\terror\r0.1\t1.5\r0.2\t-2.5\r", "utf-16", "arm"),
    ]:
        out.write_bytes(text.encode(encoding))
        assert [row["torque"] for row in linkwork.study(scene, **GOOD, out=out).rows] == [1.5, -2.5, last["torque"]]
        lines = out.read_text(encoding="utf-8").splitlines()
        assert lines[0].startswith(title)
        assert lines[-4:] == ["arm,torque,error", "0.1,1.5,", "0.2,-2.5,", f"0.3,{last['torque']},"]


def test_a_table_that_cannot_be_gone_on_with_is_refused_with_its_line_and_cause(write, tmp_path):
    scene, out = write("balance.xml", BALANCE), tmp_path / "runs.csv"
    linkwork.study(scene, **GOOD, out=out)
    for text, message in {
        "arm,torque,error,remarks\n0.1,1,,mine\n": '1: The column "remarks" is not',
        "arm,error\n0.1,\n": '1: The column "torque" is missing',
        "a,b\n": "1: There is no header",
        "arm,torque,error\n0.1,1,,mine\n": "2: This row has a cell that is under no heading",
        "arm,torque,error\n\n0.1,NaN,\n": '3: "NaN", under "torque", is not a number',
        "arm;torque;error\n1;1.250;\n": '2: "1.250" could have decimals or thousands',
        "arm,torque,error\n0.1,1,\n0,1,\n": "3: This study makes no run with these values",
    }.items():
        with pytest.raises(linkwork.LinkworkError, match=f"runs.csv:{message}.*left as it is"):
            linkwork.study(scene, **GOOD, out=write("runs.csv", text))
        assert out.read_text() == text


@pytest.mark.skipif(sys.platform == "win32", reason="it sends Ctrl+C as a signal")
def test_the_command_goes_on_where_it_was_interrupted_and_repeats_no_run(write, tmp_path):
    out, report, gate = tmp_path / "runs.csv", tmp_path / "report.html", write("gate", "")
    write("moody.py", held_plugin(out, 2, gate))
    command = [sys.executable, "-m", "app", "study", write("scene.xml", MOODY), "--var", "mode=4", "--trust"]
    command += ["--vary", "arm=0.1:0.3:12", "--measure", "<b>=final(drive.effort)", "--minimize", "<b>"]
    command += ["--seconds", "100ms", "--out", out, "--report", report, "--jobs", "1"]
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job would ignore it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as first:
        while first.poll() is None and not (out.exists() and out.read_text().count("\n") > 2):
            time.sleep(0.01)
        first.send_signal(signal.SIGINT)
        assert "goes on from here" in first.communicate()[1]
    gate.unlink()
    header, kept, *rest = out.read_text().splitlines()
    assert len(rest) < 11
    out.write_text("\n".join([header, kept.split(",")[0] + ",-99.0,", *rest, ""]))
    found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert (found["runs"], found["best"]) == (12, {"arm": 0.1, "<b>": -99, "error": ""})
    arms = [float(row["arm"]) for row in csv.DictReader(out.read_text().splitlines())]
    assert arms == pytest.approx([0.1 + 0.2 * count / 11 for count in range(12)])
    assert "&lt;b&gt; −99 N·m" in report.read_text(encoding="utf-8")


@given(st.floats(0.001, 10), st.sampled_from(["$size", "${size}cm", "$alias"]), st.sampled_from(["m", "mm"]))
def test_a_value_in_si_reaches_the_model_whatever_the_units_of_the_file(tmp_path_factory, value, use, unit):
    file = tmp_path_factory.getbasetemp().resolve() / "notation.xml"
    text = f"""<scene unit_length="{unit}"><var name="size" value="2"/><var name="alias" value="$size"/>
        <body name="b" dynamical="false" trn="0 {use} 0"/></scene>"""
    size, _ = formats.read(file, texts={str(file): text}).model.variables
    model = formats.read(file, texts={str(file): text}, variables={"size": Notation.of(size).write(value)}).model
    assert model.body["b"].pose.trn[1] == pytest.approx(value, rel=1e-10)

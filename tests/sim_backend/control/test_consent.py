import json
import shutil
import subprocess
import sys

import pytest

from linkwork import LinkworkError
from sim_backend import consent, folders
from sim_backend.editing.bundled import user_copy


def agree_to(file):
    consent.agree(file, consent.digest_of(file.read_bytes()))


def linkwork(*arguments):
    return subprocess.run([sys.executable, "-m", "app", *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def telltale(wheel, tmp_path):
    """A robot whose plug-in leaves a mark as soon as any of it runs."""
    file, mark = wheel(), tmp_path / "mark"
    law = file.with_name("law.py")
    law.write_text(f"open({str(mark)!r}, 'w').close()\n{law.read_text()}")
    return file, mark


def test_without_consent_the_robot_opens_and_running_it_is_an_error_that_names_the_option(sim, telltale):
    file, mark = telltale
    sim.load(file)
    assert sim.get("law.enabled") == 0
    assert "have not agreed" in sim.problems[0].message
    with pytest.raises(LinkworkError, match=r"wheel_conf.xml:1: .*law.py.*--trust.*trust=True"):
        sim.step()
    with pytest.raises(LinkworkError, match="cannot be switched on"):
        sim.set("law.enabled", 1)
    sim.set("law.enabled", 0)
    sim.step()
    assert not mark.exists()


def test_trust_covers_only_what_was_loaded_with_it(sim, wheel):
    sim.load(wheel(), trust=True)
    sim.unload("wheel")
    sim.load(wheel())
    with pytest.raises(LinkworkError, match="--trust"):
        sim.step()


def test_consent_is_for_one_content_of_one_file(sim, wheel, tmp_path):
    file = wheel()
    sim.load(file)
    agree_to(file.with_name("law.py"))
    sim.step()
    assert sim.get("axle.targetvel") == 2
    elsewhere = shutil.copytree(tmp_path, tmp_path / "elsewhere")
    wheel("outputs[0] = 30")
    with pytest.raises(LinkworkError, match="--trust"):
        sim.step()
    assert sim.get("axle.targetvel") == 0
    sim.load(elsewhere / "wheel.xml", alone=True)
    assert sim.get("law.enabled") == 0


@pytest.mark.parametrize("native", [False, True])
def test_what_runs_is_what_was_checked_even_if_the_file_changes_in_between(sim, wheel, native):
    def version(speed):
        return wheel(f"outputs[0] = {speed}", c=native * f"void Step(double* in, double* out) {{ out[0] = {speed}; }}")

    file = version(2)
    agree_to(file.with_name("law.so" if native else "law.py"))
    sim.load(file)
    version(30)
    sim.tick(last=True)  # Unlike `step`, this does not look at the files first.
    assert sim.get("axle.targetvel") == 2


def test_a_changed_copy_of_a_bundled_plugin_needs_consent(sim):
    gait = user_copy(folders.BUNDLED_ROBOTS / "rhex_gait" / "gait.py")
    gait.write_text(gait.read_text() + "\n# Mine now.\n")
    sim.load("rhex_gait")
    assert sim.get("gait.enabled") == 0


def test_a_damaged_list_of_consents_allows_nothing_and_is_left_alone(sim, wheel):
    consent.consent_file().write_text('{"format": 2}')
    sim.load(file := wheel())
    assert sim.get("law.enabled") == 0
    with pytest.raises(LinkworkError, match=r"consent.json: .*cannot be read"):
        agree_to(file.with_name("law.py"))
    assert consent.consent_file().read_text() == '{"format": 2}'


def test_loading_and_checking_run_nothing_even_with_consent(sim, telltale):
    file, mark = telltale
    assert linkwork("check", file, "--strict").returncode == 0
    agree_to(file.with_name("law.py"))
    assert linkwork("check", file, "--strict").returncode == 0
    sim.load(file, trust=True)
    assert not mark.exists()
    sim.step()
    assert mark.exists()


def test_run_needs_trust_and_fails_if_its_controller_does(telltale, wheel):
    file, mark = telltale
    refused = linkwork("run", file, "--seconds", 0.1)
    assert (refused.returncode, refused.stdout, mark.exists()) == (2, "", False)
    assert "--trust" in refused.stderr
    trusted = linkwork("run", file, "--seconds", 0.1, "--trust", "--get", "axle.targetvel")
    assert (trusted.returncode, json.loads(trusted.stdout)) == (0, {"axle.targetvel": 2})
    failed = linkwork("run", wheel("1 / 0"), "--seconds", 0.1, "--trust")
    assert failed.returncode == 2
    assert "law.py:4: ZeroDivisionError" in failed.stderr
    assert "Traceback" not in failed.stderr


@pytest.mark.parametrize("options", [(), ("--trust",)])
def test_the_window_runs_a_plugin_unasked_only_with_trust(display, telltale, write, options):
    file, mark = telltale
    script = write("script.txt", "step 5\nq\n")
    window = subprocess.Popen([sys.executable, "-m", "app", file, "--script", script, *options])
    try:
        assert window.wait(timeout=120) == 0
    finally:
        window.kill()
    assert mark.exists() == bool(options)

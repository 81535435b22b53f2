"""The README and the manual: their links lead somewhere, their examples work, and the generated pages are current.

A console script is fenced as `linkwork`. Examples that need the reader's own files are checked but not run.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typer
from inspection import InspectedSimulation
from PIL import Image

from app import cli
from app.cli import commands
from sim_backend.formats import library, locate, read
from sim_backend.formats.elements import ELEMENTS

PROJECT = Path(__file__).resolve().parents[1]
DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.S | re.M)
RELEASED = PROJECT / "tests" / "data" / "released" / "examples.md"
REFERENCE = runpy.run_path(str(PROJECT / "scripts" / "make_reference.py"))["PAGES"]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [(language, re.sub(f"^{indent}", "", text, flags=re.M)) for indent, language, text in found]


def each_example(language, wanted=lambda text: True):
    """Run a test on the examples of this manual, and on those of the released one that it no longer has."""
    names = {
        text: f"{page.stem}-{number}"
        for page in (RELEASED, *PAGES)
        for number, (fence, text) in enumerate(blocks(page), 1)
        if fence == language and wanted(text)
    }
    examples = [pytest.param(text, id=name) for text, name in names.items()]
    assert examples, f"no {language} example was found"
    return pytest.mark.parametrize("example", examples)


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    parted = (target.partition("#") for target in targets if "://" not in target)
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parted]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True)


@pytest.mark.parametrize("name", REFERENCE)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == REFERENCE[name](), "run scripts/make_reference.py"


@each_page
def test_links_and_pictures_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)
        if file.suffix == ".png":
            with Image.open(file) as picture:
                picture.verify()


@each_page
def test_the_files_of_the_project_that_a_page_names_exist(page):
    named = re.findall(r"`((?:app|widgets|sim_backend|scripts|benchmarks|tests|\.ci)/[\w./]*)[` ]", prose(page))
    assert [name for name in named if not (PROJECT / name).exists()] == []


def test_the_index_lists_every_page_and_every_picture_is_shown():
    listed = {file for page in (PROJECT / "README.md", DOCS / "index.md") for file, _ in links(page)}
    assert set(DOCS.rglob("*.md")) <= listed
    assert set(DOCS.rglob("*.png")) <= {file for page in PAGES for file, _ in links(page)}


def test_every_benchmark_has_its_place_on_the_page():
    marks = re.findall(r"<!-- (\w+) -->", (DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    assert {file.stem for file in (PROJECT / "benchmarks").glob("[!_]*.py")} == set(marks) - {"machine", "end"}


def test_the_calls_on_the_page_on_python_exist():
    rows = re.findall(r"^\| (`.*?) \|", prose(DOCS / "python.md"), re.M)
    with InspectedSimulation() as sim:
        names = {name for row in rows for name in re.findall(r"`([a-z_]+)[(`.]", row)}
        assert "advance" in names
        assert names <= set(dir(sim))


@each_example("python")
def test_a_python_example_compiles_and_a_whole_one_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = compile(example, "example", "exec")
    if "import linkwork" in example:
        exec(code, {})


@each_example("linkwork")
def test_a_console_script_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with InspectedSimulation() as sim:
        for line in example.splitlines():
            sim.command(line)
        assert not sim.problems


@each_example("xml")
def test_an_xml_example_uses_real_elements_and_a_whole_one_reads(example, write):
    parts = list(ElementTree.fromstring(f"<example>{example}</example>"))
    for element in (element for part in parts for element in part.iter()):
        assert element.tag in ELEMENTS
        assert element.tag == "attr" or set(element.attrib) <= set(ELEMENTS[element.tag].attribute)
    if [part.tag for part in parts] in (["scene"], ["namespace"]) and not re.search(
        r'(source|filename)="[^"]*\.', example
    ):
        assert read(write("example.xml", example)).problems == ()


@each_example("json")
def test_a_json_example_parses(example):
    assert json.loads(example)


@each_example("sh")
def test_a_shell_example_has_real_commands_and_options_and_those_on_bundled_files_run(example, tmp_path):
    subprocess.run(["sh", "-n"], input=example, text=True, check=True)
    group, bundled = typer.main.get_group(commands.cli), {entry.name for entry in library()}
    for line in example.replace("\\\n", "").splitlines():
        program, *words = shlex.split(re.sub(r" [>|].*", "", line), comments=True) or [""]
        if program.startswith("scripts/"):
            assert os.access(PROJECT / program, os.X_OK)
        if program not in ("linkwork", "scripts/run"):
            continue
        name, *arguments = words if words and words[0] in cli.COMMANDS else ["open", *words]
        options = group.commands[name].make_context(name, list(arguments)).params
        # A report takes minutes, and has tests of its own.
        if name in ("run", "check") and options["source"] in bundled and not {"--script", "--report"} & {*arguments}:
            done = shell(shlex.join(["linkwork", *words]), tmp_path)
            assert done.returncode == 0, done.stderr


def test_the_loop_over_a_folder_of_robots_names_just_the_one_that_fails(tmp_path, write):
    examples = dict(blocks(DOCS / "tables.md"))  # The last of each kind.
    write("moves.csv", examples["csv"])
    write("check.txt", examples[""])
    for name in ("lbr3", "rhex"):
        shutil.copytree(locate(name).parent, tmp_path / "robots" / name)
    assert shell(examples["sh"], tmp_path).stdout == b"robots/rhex/ fails\n"

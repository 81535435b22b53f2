"""`linkwork run --report`, as a shell loop uses it."""

import math
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from browser_user import browsing
from cable_scenes import G, body, cable, fixed, material
from cell_scenes import block, cell_text, panda, poses
from cell_scenes import program as program_of

HANGING = (
    '<scene format="1"><var name="load" value="10"/>'
    + body("hook", (0, 2, 0))
    + '<body name="load" trn="0 1.5 0" mass="$load" inertia="0.001"><connector name="eye"/></body>'
    + material(young="1GPa", max_tension=150)
    + cable(fixed("hook") + fixed("load"), segment_length=0.05)
    + "</scene>"
)

CHARTS = """return [...document.querySelectorAll("figure")].map((it) => [it.querySelector("figcaption").textContent, {
  words: [...it.querySelectorAll("text")].map((text) => text.textContent),
  limits: [...it.querySelectorAll(".limit")].filter((path) => path.getBBox().width > 100).length}])"""
HEADS = "return [...document.querySelectorAll('thead')].map((it) => [it.textContent, getComputedStyle(it).display])"
OVERFLOWING = """return [...document.querySelectorAll(".table, td")]
  .filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.textContent)"""
BROKEN_WORDS = """const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
  const range = new Range();
  range.setStart(texts.currentNode, word.index), range.setEnd(texts.currentNode, word.index + word[0].length);
  if (range.getClientRects().length > 1) broken.push(word[0]);
}
return broken;"""


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.rows, self.text = [], set(), [], ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)
        self.rows += [[]] * (tag == "tr")

    def handle_data(self, data):
        self.text += data
        if self.rows and data.strip():
            self.rows[-1].append(data.strip())

    def row(self, *start):
        return next(row for row in self.rows if tuple(row[: len(start)]) == start)


@pytest.fixture
def run(tmp_path):
    def run(*arguments, report="report.html"):
        command = [sys.executable, "-m", "app", "run", *map(str, arguments), "--report", str(tmp_path / report)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        return done.returncode, done.stderr, Page(tmp_path / report) if (tmp_path / report).exists() else None

    return run


@pytest.mark.parametrize(("program", "status"), [("gentle", 0), ("jerk", 1)])
def test_a_report_covers_the_program_that_is_named(run, write, program, status):
    write("gentle.csv", "time,load.force[1]\n0,0\n0.5,-20\n")
    write("jerk.csv", "time,load.force[1]\n0,0\n0.5,-100\n")
    programs = "".join(f'<program name="{it}" filename="{it}.csv"/>' for it in ("gentle", "jerk"))
    scene = write("hanging.xml", HANGING.replace("</scene>", f"{programs}</scene>"))
    ended, said, page = run(scene, "--program", program)
    assert ended == status
    assert f"{program}.csv played" in said
    assert f"{program}.csv" in page.text


def test_a_collision_is_printed_once_and_stands_in_the_report(run, write):
    turn = f'<target name="t" robot="panda">{poses({1: 45})}</target>'
    post = block("post", "0.22 0.22 0.55", "0.05 0.05 0.05")
    rope = body("a", (2, 0, 1)) + body("b", (2.2, 0, 1)) + material(young="1MPa") + cable(fixed("a") + fixed("b"))
    scene = write("cell.xml", cell_text(panda(), post, turn, rope, program_of('<move to="t"/>')))
    status, said, page = run(scene, "--program", "go")
    collisions = [line for line in said.splitlines() if "collided with post" in line]
    assert status == 1
    assert collisions
    assert all(line.startswith("warning: cell.xml") for line in collisions)
    assert len(set(collisions)) == len(collisions)
    assert "collided with post" in page.text


def test_a_joint_that_lags_has_no_warning_and_so_is_named_in_the_summary(run, write):
    arm = body("post", (0, 2, 0)) + body("link", (0, 2, 0), 1, inertia=1)
    arm += '<hinge name="weak" sock="post/eye" plug="link/eye" spring="0.1" damper="0.1"/>'
    rope = body("a", (2, 0, 1)) + body("b", (2.2, 0, 1)) + material(young="1MPa") + cable(fixed("a") + fixed("b"))
    taught = '<target name="t"><pose joint="weak" value="1"/></target><program name="go"><move to="t"/></program>'
    status, said, page = run(write("lag.xml", f"<scene>{arm}{rope}{taught}</scene>"))
    assert (status, said.count("off the program at"), "off the program at" in page.text) == (1, 1, True)


def test_the_dress_pack_fails_at_its_short_wrist_span(run, tmp_path):
    status, said, page = run("dress_pack")
    assert status == 1
    assert "FAIL  pack: bend radius" in said
    bend = page.row("Fail", "pack", "control_cable", "Bend radius")
    assert bend[4] == "25.0 mm"
    assert bend[6].startswith("−")
    assert 770 <= int(bend[7].split()[0]) <= 942
    assert page.row("pack", "tool/eye")[2:4] == ["942 mm", "172 mm"]
    assert page.tags.count("svg") >= 8
    assert bend[8].splitlines() == ["span 3, at tool/eye", "length set by wrist"]
    assert page.row("3", "forearm/eye to tool/eye")[3:5] == ["172 mm", "wrist"]
    settled, when = (float(re.search(rf"{before} ([\d.]+) s", said)[1]) for before in ("settled by", "along at"))
    assert settled > 0.5
    assert float(bend[9].split()[0]) == pytest.approx(when - settled, abs=0.016)

    with browsing() as browser:
        browser.open((tmp_path / "report.html").as_uri())
        charts = browser.run(CHARTS)
        for title in ("Bend radius", "Twist, °/m", "Tension"):
            along, in_time = (chart for caption, chart in charts if caption.startswith(title))
            assert {"base", "upper_arm", "forearm", "tool"} < set(along["words"])
            assert along["limits"] == in_time["limits"] == 1
        assert browser.run(OVERFLOWING) == browser.run(BROKEN_WORDS) == []

        browser.open((tmp_path / "report.html").as_uri(), "phone")
        assert browser.width == 390
        assert browser.run(OVERFLOWING) == browser.run(BROKEN_WORDS) == []

        # A browser repeats a table's header group on every page that the table reaches.
        browser.devtools("Emulation.setEmulatedMedia", media="print")
        heads = [text for text, display in browser.run(HEADS) if display == "table-header-group"]
        assert len(heads) == page.tags.count("table") - 1  # The inputs have no headings.
        assert [text.count("not passed the check. Fails") for text in heads if "Cut" in text or "Mark at" in text] == [
            1,
            1,
        ]


def test_the_dress_pack_passes_with_a_longer_one_and_its_figures_hold_when_refined(run):
    status, _, page = run("dress_pack", "--var", "wrist=200mm", "--finer")
    assert status == 0
    assert "Passes all 3 limits" in page.text
    assert "not passed" not in page.text
    assert page.row("Variable wrist")[1] == "200mm"
    assert page.row("pack", "control_cable")[4] == "970 mm"
    assert "step of 2.08 ms" in page.text
    first, finer = (float(cell.split()[0]) for cell in page.row("pack", "Bend radius")[2:4])
    assert finer == pytest.approx(first, rel=0.1)


def test_a_post_is_compressed_by_its_weight_and_a_limit_that_is_far_off_is_still_shown(run, write):
    post = cable(fixed("foot", "lock") + '<node trn="0 1.2 0"/>', radius=0.01, segment_length=0.02)
    scene = (
        f'<scene format="1" up="y">{body("foot", (0, 1, 0), rot="-90deg@x")}{material(young="1GPa", max_tension=150)}'
    )
    _, said, page = run(
        write("scene.xml", f"{scene}{post}</scene>"), "--script", write("script.txt", "settle\nstep 24")
    )
    assert page, said
    above_the_lowest_segment = 1100 * math.pi * 0.01**2 * 0.19 * G
    assert float(page.row("Compression")[1].split()[0]) == pytest.approx(above_the_lowest_segment, rel=0.02)
    assert page.row("Compression")[2:4] == ["10.0 mm", "at foot/eye"]
    assert page.text.count("limit 150, off the scale") == 2


def test_a_script_is_repeated_in_the_finer_run_with_its_settings(run, write):
    script = write("script.txt", "settle\nset load.force 0 -20 0\nstep 240\nexpect time > 0\n")
    scene = write("scene.xml", HANGING.replace("1GPa", "10MPa"))  # Without the setting, its load would bounce.
    status, _, page = run(scene, "--script", script, "--set", "stuff.damping=0.2", "--finer")
    assert status == 0
    assert "rod in 20 segments" in page.text
    tensions = [float(cell.split()[0]) for cell in page.row("rod", "Tension")[2:4]]
    assert tensions == pytest.approx([10 * G + 20] * 2, rel=0.03)


@pytest.mark.parametrize("script", ["", "step 12\nrun 0.05\n"], ids=["seconds", "script"])
def test_a_shock_load_that_is_briefer_than_the_step_breaks_the_limit(run, write, script):
    scene = write("scene.xml", HANGING.replace('young="1GPa"', 'young="1MPa" stretch_stiffness="1e6"').replace(
        'damping="0.02"', 'damping="0"'
    ))  # fmt: skip
    status, _, page = run(scene, *(["--script", write("script.txt", script)] if script else ["--seconds", 0.1]))
    assert status == 1
    worst = page.row("Fail", "rod", "stuff", "Tension")[5]
    assert float(worst.split()[0]) == pytest.approx(2 * 10 * G, rel=0.03)  # A load let go suddenly counts twice.


def test_a_users_text_stays_text_and_the_page_needs_nothing_else(run, write):
    hostile = "<img src=x onerror=alert(1)>"
    text = HANGING.replace('name="rod"', 'name="&lt;i&gt;rod"').replace(
        "</scene>", '<var name="note" value=""/></scene>'
    )
    scene = write("<b>a&b.xml", text)
    script = write("script.txt", f"run 0.1 # {hostile}\n")
    _, said, page = run(scene, "--script", script, "--var", f"note={hostile}")
    assert page, said
    assert page.text.count(hostile) == 2
    assert "<b>a&b" in page.text
    assert "<i>rod" in page.text
    assert not {"script", "img", "link", "i"} & set(page.tags)
    assert not {"src", "href"} & page.attributes


@pytest.mark.parametrize(
    ("source", "report", "cause"),
    [
        ("dress_pack", "report.txt", "must end in .html"),
        ("dress_pack", "nowhere/report.html", "there is no folder"),
        ("lbr3", "report.html", "there is none"),
        (HANGING, "report.html", "Give --seconds"),
        (HANGING.replace("</scene>", '<program filename="lost.csv"/></scene>'), "report.html", "lost.csv"),
    ],
    ids=["ending", "folder", "no cable", "no time", "no program"],
)
def test_a_report_that_cannot_be_made_is_refused_with_its_cause(run, write, source, report, cause):
    status, said, page = run(write("scene.xml", source) if "<" in source else source, report=report)
    assert (status, page) == (2, None)
    assert cause in said
    assert "Traceback" not in said

"""The pages, in a real browser."""

import math
import signal

import pytest
from browser_user import SIZES, label
from service_user import eventually, serving

ARM = """<namespace>
  <body name="a" dynamical="false"><connector name="c"/></body><body name="b"><connector name="c"/></body>
  <hinge name="&lt;i&gt;j" sock="a/c" plug="b/c"/>
</namespace>"""
WHEEL = """<scene format="1">
  <body name="a" dynamical="false"><connector name="c"/></body>
  <body name="b" mass="1" inertia="0.01"><connector name="c"/></body>
  <hinge name="axle" sock="a/c" plug="b/c" spring="5" damper="0.5"/>
</scene>"""


@pytest.fixture(scope="module")
def joints(tmp_path_factory):
    """The scene of every kind of joint, once its weak one has broken."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINKWORK_HOME", str(tmp_path_factory.mktemp("home")))
        with serving("joints") as service:
            eventually(lambda: service.get("breakable.broken"))
            yield service


def card(path):
    return f'[data-path="{path}"]'


def type_target(browser, path, text):
    browser.enter(f"{card(path)} input", text)


def test_follow_the_arms_link_set_joint1_to_50_and_see_it_move(browser, service):
    browser.open(service.link)
    browser.follow("lbr3")
    browser.sees(f"{card('lbr3/Joint1')} .pos", "0.0°")
    browser.click("#run")
    browser.sees("#run", "Stop")
    type_target(browser, "lbr3/Joint1", "50")
    browser.sees(f"{card('lbr3/Joint1')} .pos", "50.0°")
    eventually(lambda: service.get("Joint1.pos") == pytest.approx(math.radians(50), abs=1e-3))
    assert browser.driver.get_log("browser") == []


@pytest.mark.parametrize("size", SIZES)
def test_a_scenes_joints_have_a_page_that_fits_and_names_its_controls(browser, joints, size):
    browser.open(joints.link, size)
    browser.follow("The scene")
    browser.sees(f"{card('breakable')} .state", "broken")
    assert browser.width == SIZES[size][0]
    controls = browser.run(
        "return [...document.querySelectorAll('.card :is(button, input, select)')]"
        ".map((it) => [it.ariaLabel, it.offsetHeight, it.inputMode])"
    )
    names, heights, keypads = zip(*controls, strict=True)
    assert len(set(names)) == len(names) > 100
    assert min(heights) >= (44 if size == "phone" else 24)
    assert set(keypads) == {""}  # The full keyboard has a minus.
    assert not browser.enabled(label("breakable target"))


@pytest.mark.parametrize("size", SIZES)
def test_a_target_may_have_a_unit_and_its_fault_shows_beside_it(browser, joints, size):
    browser.open(f"{joints.root}/scene?token={joints.token}", size)
    for path, text, target in (
        ("hinge", "50°", "50.0°"),
        ("hinge", "−0.5 rad", "−28.6°"),
        ("slider", "5cm", "50.0 mm"),
    ):
        type_target(browser, path, text)
        browser.sees(f"{card(path)} .target", target)
    type_target(browser, "slider", "900")
    browser.sees(f"{card('slider')} .message", "900.0 mm is past the limit of slider, so its target is 150.0 mm.")
    for text in ("0x10", "50mm", "12,5"):
        type_target(browser, "free/twist", text)
        browser.sees(f"{card('free/twist')} .message", f'"{text}"')
        assert browser.on_screen(f"{card('free/twist')} .message")
    assert browser.run("return scrollY") > 1000
    assert not joints.call("GET", "joints/free")["axes"][-1]["held"]


def test_a_broken_joint_takes_no_target(joints):
    for body in ({"pos": 0}, {"vel": 1}):
        assert joints.request("PUT", "/api/joints/breakable", body) == (
            400,
            {"error": '"breakable" is broken, so it moves nothing.'},
        )


def test_a_held_slider_with_an_undamped_spring_comes_to_rest_and_gets_its_spring_back(joints):
    joints.call("PUT", "joints/slider", {"pos": "-70mm"})
    joints.call("POST", "step", {"count": 480})
    assert (joints.get("slider.pos"), joints.get("slider.vel")) == pytest.approx((-0.07, 0), abs=1e-3)
    (axis,) = joints.call("DELETE", "joints/slider")["axes"]
    assert (axis["spring"], axis["damper"]) == (10, 0)


def test_the_other_axes_of_a_held_ball_say_that_they_are_held_too(browser, joints):
    browser.open(f"{joints.root}/scene?token={joints.token}")
    type_target(browser, "ball/swing1", "10")
    browser.sees(f"{card('ball/twist')} .state", "held with ball/swing1")
    browser.click(label("Release ball/swing1"))
    eventually(lambda: not browser.text(f"{card('ball/twist')} .state"))


def test_whole_turns_are_explained_and_failed_physics_shows_its_cause_and_no_figures(browser, write):
    with serving(write("wheel.xml", WHEEL)) as service:
        service.call("POST", "signals", {"axle.pos": "730deg", "axle.targetpos": "10deg"})
        browser.open(f"{service.root}/scene?token={service.token}")
        browser.sees(".detail", "It takes the shorter way, so its target is 730.0° on this turn.")
        assert (browser.text(".pos"), browser.text(".target")) == ("730.0°", "10.0°")

        service.call("POST", "signals", {"b.torque": [1e308, 1e308, 1e308]})
        browser.sees("#failure", 'the state of "b" is no longer finite')
        assert [browser.text(it) for it in (".pos", ".vel", ".effort")] == ["—"] * 3
        browser.click("#reset")
        browser.sees(".pos", "0.0°")
        assert not browser.text("#failure")


def test_the_page_says_when_the_service_hangs_stops_or_restarts(browser):
    with serving("lbr3") as service:
        browser.open(f"{service.root}/robots/lbr3?token={service.token}", "phone")
        browser.sees("#clock", "running")
        browser.run("scrollTo(0, 1e4)")
        service.process.send_signal(signal.SIGSTOP)
        try:
            browser.sees("#error", "does not answer")
        finally:
            clock = browser.text("#clock")
            service.process.send_signal(signal.SIGCONT)
        assert clock == "No connection"
        browser.sees("#clock", "running")
    browser.sees("#clock", "No connection")
    assert browser.on_screen("#error")
    assert not browser.enabled(label("Joint6 target"))
    with serving("lbr3", service.port):
        browser.sees("#error", "has restarted")


def test_a_wrong_link_gets_a_page_that_says_what_to_do(browser, service):
    for query in ("", "?token=old"):
        browser.open(f"{service.root}/directory{query}", "phone")
        assert browser.text("h1") == "This link no longer works"
        assert service.token not in browser.driver.page_source
    browser.open(f"{service.root}/robots/lbr?token={service.token}", "phone")
    assert 'Did you mean "lbr3"' in browser.text("p")
    browser.follow("Go to the directory")
    assert browser.text("h1") == "dominoes"


def test_names_show_as_text(browser, write):
    """A name cannot hold a slash, so its tag is left open. A description can."""
    write("arm.xml", ARM)
    write("arm_conf.xml", "<conf><desc>&lt;b&gt;x&lt;/b&gt;</desc></conf>")
    scene = '<scene format="1" up="y"><robot name="&lt;b&gt;x" source="arm.xml"/></scene>'
    with serving(write("<i>$y.xml", scene)) as service:
        browser.open(service.link)
        assert browser.text("h1") == "<i>$y"
        assert browser.run("return document.querySelectorAll('b, i').length") == 0
        assert "<b>x</b>" in browser.text("section")
        browser.follow("<b>x")
        assert (browser.text(".card h2"), browser.text("h1")) == ("<i>j", "<b>x")
        assert browser.run("return document.querySelectorAll('b, i').length") == 0


def test_both_pages_and_the_api_show_a_notice(browser, write):
    scene = '<scene format="1" up="y"><ground/><robot name="rhex" source="rhex" trn="0 -0.13 0"/></scene>'
    with serving(write("sunk.xml", scene)) as service:
        notice = eventually(lambda: service.call("GET", "robots")["notices"])[0]
        assert (notice["kind"], notice["time"], notice["serious"]) == ("overlap", 0, True)
        assert f'"{notice["bodies"][0]}" starts' in notice["message"]
        browser.open(service.link)
        assert notice["message"] in browser.text("#notices")
        browser.follow("rhex")
        browser.sees("#notices", notice["message"])

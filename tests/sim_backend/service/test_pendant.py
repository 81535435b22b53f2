"""A phone as a teach pendant: real touches in a real browser."""

import asyncio
import math
import signal

import aiohttp
import pytest
from browser_user import label
from selenium.webdriver import ActionChains, Keys
from service_user import eventually, serving

SCOUTS = """<scene format="1" up="z"><ground/>
  <robot name="one" source="scout"/><robot name="two" source="scout" trn="0 1 0"/>
  <box name="slab" size="0.1 0.8 0.5"/><vmat name="red" colorname="#ff0000"/>
  <body name="wall" dynamical="false" trn="0.6 0 0.25"><connector name="c"/>
    <attach connector="c" shape="slab" vmat="red"/></body>
</scene>"""
HOIST = """<scene format="1" up="y">
  <body name="top" dynamical="false" trn="0 10 0"><connector name="c"/></body>
  <body name="load" mass="20" inertia="1" trn="0 4 0"><connector name="c"/></body>
  <cable_material name="steel" density="7800" young="100GPa" damping="0.02"/>
  <wire name="rope" material="steel" radius="1mm">
    <winch name="drum" connector="top/c" stored="50"/><node connector="load/c"/>
  </wire>
</scene>"""


@pytest.fixture(scope="module")
def two_scouts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "scouts.xml").write_text(SCOUTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINKWORK_HOME", str(folder))
        with serving(folder / "scouts.xml") as service:
            yield service


@pytest.fixture
def scouts(two_scouts, browser):
    for verb in ("reset", "controls", "run"):
        two_scouts.call("POST", verb)
    browser.open(f"{two_scouts.root}/robots/one?token={two_scouts.token}", "phone")
    browser.sees("#clock", "running")
    return two_scouts


def wheels(service, robot="one"):
    names = [f"{robot}/{side}.targetvel" for side in ("left", "right")]
    return list(service.call("GET", f"signals?name={names[0]}&name={names[1]}").values())


def test_the_camera_shows_what_is_ahead_on_the_same_screen_as_the_controls(browser, scouts):
    middle = "return [...document.querySelector('canvas').getContext('2d').getImageData(80, 40, 1, 1).data]"
    red, green, blue, _ = eventually(lambda: (pixel := browser.run(middle))[3] and pixel)
    assert red > 3 * max(green, blue)
    assert all(browser.on_screen(it) for it in ("canvas", ".stick", ".arrows"))


def test_a_key_drives_while_it_is_touched_or_typed(browser, scouts):
    browser.touch("Key up", until=lambda: wheels(scouts) == [8, 8] and scouts.get("one/chassis.trn")[0] > 0.15)
    browser.lift()
    eventually(lambda: wheels(scouts) == [0, 0])

    def backing():
        if not browser.is_down("Key down"):  # The page lets go if the service is late.
            ActionChains(browser.driver).key_up(Keys.DOWN).key_down(Keys.DOWN).perform()
        return wheels(scouts) == [-8, -8]

    eventually(backing)
    ActionChains(browser.driver).key_up(Keys.DOWN).perform()
    eventually(lambda: wheels(scouts) == [0, 0])
    assert browser.driver.get_log("browser") == []


def test_a_stick_is_proportional_and_works_beside_another_finger(browser, scouts):
    travel = (150 - 56) / 2
    browser.touch(
        ("Left stick", 0, -0.55 * travel),
        "Key left",
        until=lambda: scouts.get("key.left") and scouts.get("joy.up1") == pytest.approx(0.5, abs=0.03),
    )
    browser.lift()
    eventually(lambda: wheels(scouts) == [0, 0])


def test_one_robot_can_take_the_controls(browser, scouts):
    browser.click("#take")
    browser.sees("#take", "Drive every robot")
    browser.touch("Key up", until=lambda: wheels(scouts) == [8, 8])
    assert wheels(scouts, "two") == [0, 0]
    browser.lift()


def test_a_frozen_phone_lets_go(browser, scouts):
    browser.touch("Key up", until=lambda: wheels(scouts) == [8, 8])
    browser.devtools("Emulation.setScriptExecutionDisabled", value=True)
    try:
        eventually(lambda: wheels(scouts) == [0, 0])
    finally:
        browser.devtools("Emulation.setScriptExecutionDisabled", value=False)
        browser.lift()


def test_after_a_stalled_link_a_finger_that_stayed_down_drives_nothing(browser, scouts):
    browser.touch("Key up", until=lambda: wheels(scouts) == [8, 8])
    scouts.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: not browser.is_down("Key up"))
    finally:
        scouts.process.send_signal(signal.SIGCONT)
    eventually(lambda: wheels(scouts) == [0, 0])  # What was sent before the page let go is still to be read.
    resumed = scouts.get("time")
    eventually(lambda: scouts.get("time") > resumed + 0.5)
    assert wheels(scouts) == [0, 0]
    browser.lift()


def test_a_joint_is_jogged_and_stays_where_it_is_left(browser, service):
    browser.open(f"{service.root}/robots/lbr3?token={service.token}", "phone")
    browser.touch("Jog − Joint0", until=lambda: "Press Run" in browser.text(".message"))
    browser.lift()
    service.call("POST", "run")
    browser.sees("#clock", "running")
    browser.touch("Jog − Joint0", until=lambda: service.get("Joint0.vel") == pytest.approx(math.radians(-30), rel=0.02))
    browser.lift()

    def at_rest_where_held():
        (axis,) = service.call("GET", "joints/Joint0")["axes"]
        still = axis["held"] == "pos" and abs(axis["vel"]) < 1e-3
        return still and axis["pos"] == pytest.approx(axis["held_at"], abs=2e-3) and axis

    assert eventually(at_rest_where_held)["pos"] < 0


@pytest.mark.parametrize("closes", [False, True], ids=["silent", "closed"])
def test_a_link_that_drops_lets_go_of_keys_and_jogs(service, closes):
    def stopped():
        return not service.get("key.w") and service.call("GET", "joints/Joint0")["axes"][0]["held"] == "pos"

    async def drive():
        async with aiohttp.ClientSession() as session:
            link = await session.ws_connect(f"{service.root}/api/pendant?token={service.token}")
            await link.send_json({"inputs": {"key.w": 2}})
            assert "error" in await link.receive_json()
            while service.get("Joint0.pos") < 0.05:
                await link.send_json({"inputs": {"key.w": 1}, "jog": {"Joint0": 1}})
                assert await link.receive_json() == {}
            if closes:
                await link.close()
            eventually(stopped, seconds=8)

    service.call("POST", "run")
    asyncio.run(drive())
    assert service.get("Joint1.targetpos") > 0


def test_a_winch_has_a_card_that_hauls_while_it_is_touched(browser, write):
    with serving(write("hoist.xml", HOIST)) as service:
        browser.open(f"{service.root}/scene?token={service.token}", "phone")
        browser.sees(".force", "197.")  # The load and 6 m of rope weigh 197.6 N.
        browser.touch("Haul in rope/drum", until=lambda: service.get("drum.paid_out") < -0.05)
        browser.lift()
        eventually(lambda: not service.call("GET", "winches/drum")["held"] and service.get("drum.targetvel") == 0)
        browser.enter(label("rope/drum target"), "20 cm/s")
        browser.sees(".target", "0.20 m/s")
        browser.click(label("Release rope/drum"))
        browser.sees(".target", "0.00 m/s")


def test_no_button_moves_from_under_a_finger_when_the_run_starts(browser, service):
    browser.open(f"{service.root}/robots/lbr3?token={service.token}", "phone")
    browser.sees("#pendant-state", "Press Run")
    before = browser.box(label("Jog − Joint0"))
    service.call("POST", "run")
    browser.sees("#clock", "running")
    assert browser.box(label("Jog − Joint0")) == before


def test_a_touch_lands_on_a_control_that_was_still_sliding_and_a_text_is_read_while_it_is_made_again(browser, scouts):
    browser.run(
        """let frames = 0;
        const note = document.body.appendChild(document.createElement("div"));
        (function move() {
          if (frames++ < 30) document.getElementById("controls").style.translate = `${90 - 3 * frames}px`;
          note.innerHTML = `<p id="remade">${frames < 30 ? "moving" : "still"}</p>`;
          if (frames < 60) requestAnimationFrame(move);
        })();"""
    )
    assert browser.text("#remade") in ("moving", "still")
    browser.touch("Key up", until=lambda: wheels(scouts) == [8, 8])
    browser.sees("#remade", "still")
    browser.lift()

"""The pages, in a real browser."""

import math
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from service_user import eventually, serving

ARM = """<namespace>
  <body name="a" dynamical="false"><connector name="c"/></body><body name="b"><connector name="c"/></body>
  <hinge name="&lt;i&gt;j" sock="a/c" plug="b/c"/>
</namespace>"""


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("this needs chromium and chromedriver, which scripts/test installs")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    quiet = ("background-networking", "component-update", "sync", "quic", "gpu")
    for flag in ("--headless", "--no-first-run", *(f"--disable-{what}" for what in quiet)):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")  # There is no internet.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        chromium.implicitly_wait(60)
        yield chromium


def test_follow_the_arms_link_set_joint1_to_50_and_see_it_move(browser, service):
    browser.get(service.link)
    browser.find_element(By.LINK_TEXT, "lbr3").click()
    row = browser.find_element(By.CSS_SELECTOR, '[data-path="lbr3/Joint1"]')
    position = row.find_element(By.CLASS_NAME, "pos")
    assert position.text == "0.0°"
    browser.find_element(By.ID, "run").click()
    eventually(lambda: browser.find_element(By.ID, "run").text == "Stop")
    entry = row.find_element(By.TAG_NAME, "input")
    entry.send_keys("50\n")
    eventually(lambda: position.text == "50.0°")
    assert service.get("Joint1.pos") == pytest.approx(math.radians(50), abs=1e-3)
    assert browser.get_log("browser") == []

    entry.send_keys("x\n")
    eventually(lambda: "type a number" in browser.find_element(By.ID, "error").text)


def test_names_show_as_text_and_the_page_says_when_the_service_has_gone(browser, write):
    """A name cannot hold a slash, so its tag is left open. A description can."""
    write("arm.xml", ARM)
    write("arm_conf.xml", "<conf><desc>&lt;b&gt;x&lt;/b&gt;</desc></conf>")
    scene = '<scene format="1" up="y"><robot name="&lt;b&gt;x" source="arm.xml"/></scene>'
    with serving(write("<i>$y.xml", scene)) as service:
        browser.get(service.link)
        assert browser.find_element(By.TAG_NAME, "h1").text == "<i>$y"
        assert browser.execute_script("return document.querySelectorAll('b, i').length") == 0
        assert "<b>x</b>" in browser.find_element(By.TAG_NAME, "section").text
        browser.find_element(By.LINK_TEXT, "<b>x").click()
        assert browser.find_element(By.CSS_SELECTOR, "tbody th").text.startswith("<i>j")
        assert browser.find_element(By.TAG_NAME, "h1").text == "<b>x"
        assert browser.execute_script("return document.querySelectorAll('b, i').length") == 0
    eventually(lambda: "does not answer" in browser.find_element(By.ID, "error").text)


def test_both_pages_and_the_api_show_a_notice(browser, write):
    scene = '<scene format="1" up="y"><ground/><robot name="rhex" source="rhex" trn="0 -0.13 0"/></scene>'
    with serving(write("sunk.xml", scene)) as service:
        notice = eventually(lambda: service.call("GET", "robots")["notices"])[0]
        assert (notice["kind"], notice["time"], notice["serious"]) == ("overlap", 0, True)
        assert f'"{notice["bodies"][0]}" starts' in notice["message"]
        browser.get(service.link)
        assert notice["message"] in browser.find_element(By.ID, "notices").text
        browser.find_element(By.LINK_TEXT, "rhex").click()
        eventually(lambda: notice["message"] in browser.find_element(By.ID, "notices").text)

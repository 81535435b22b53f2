"""A real browser, at the size of a desktop or of a phone with a touch screen."""

import contextlib
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from service_user import eventually

SIZES = {"desktop": (1366, 768), "phone": (390, 844)}


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.touching = False

    def open(self, url, size="desktop"):
        if self.touching:  # A test that failed has left its finger down, and the browser would take no new one.
            self.lift()
        (width, height), phone = SIZES[size], size == "phone"
        self.devtools(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=phone
        )
        self.devtools("Emulation.setTouchEmulationEnabled", enabled=phone, maxTouchPoints=5)
        self.driver.get(url)
        self.driver.get_log("browser")

    def devtools(self, command, **arguments):
        return self.driver.execute_cdp_cmd(command, arguments)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def named(self, name):
        return self.find(f'[aria-label="{name}"]')

    def follow(self, link):
        self.driver.find_element(By.LINK_TEXT, link).click()

    def text(self, selector):
        return self.find(selector).text

    def sees(self, selector, text):
        eventually(lambda: text in self.text(selector))

    def on_screen(self, element):
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
        return box["height"] > 0 and box["top"] >= 0 and box["bottom"] <= self.run("return innerHeight") + 1

    @property
    def width(self):
        """A phone's browser widens its view to fit a page that overflows."""
        return self.run("return Math.max(document.documentElement.scrollWidth, innerWidth)")

    def touch(self, *fingers):
        """Put down fingers, each an element and an offset from its middle."""
        self.run("arguments[0].scrollIntoView({block: 'center'})", fingers[0][0])
        boxes = [self.run("return arguments[0].getBoundingClientRect().toJSON()", it) for it, _, _ in fingers]
        points = [
            {"id": index, "x": box["x"] + box["width"] / 2 + x, "y": box["y"] + box["height"] / 2 + y}
            for index, (box, (_, x, y)) in enumerate(zip(boxes, fingers, strict=True))
        ]
        self.devtools("Input.dispatchTouchEvent", type="touchStart", touchPoints=points)
        self.touching = True

    def lift(self):
        self.devtools("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.touching = False


@contextlib.contextmanager
def browsing():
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
        yield Browser(chromium)

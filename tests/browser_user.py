"""A real browser, at the size of a desktop or of a phone with a touch screen."""

import contextlib
import os
import re
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    InvalidElementStateException,
    StaleElementReferenceException,
    WebDriverException,
)
from selenium.webdriver.common.by import By
from service_user import eventually

SIZES = {"desktop": (1366, 768), "phone": (390, 844)}
_MOST_PRESSES = 5
_PASSING = (StaleElementReferenceException, ElementClickInterceptedException, InvalidElementStateException)
_NAVIGATING = re.compile("does not belong to the document|execution context|by navigation|document unloaded", re.I)
# This gives null while anything moves. A camera's canvas takes its size from its first picture, and so moves the rest.
_AT_REST = """const [selectors, scroll, done] = arguments;
const elements = selectors.map((it) => document.querySelector(it));
if (elements.includes(null)) return done(null);
if (scroll) elements[0].scrollIntoView({ block: "center" });
const inView = ({ top, bottom }) => bottom > 0 && top < innerHeight;
const awaited = [...document.querySelectorAll("canvas:not([width])")].some((it) => inView(it.getBoundingClientRect()));
const unusable = scroll && elements.some((it) => it.closest("fieldset:disabled"));
const measure = () => JSON.stringify(elements.map((it) => it.isConnected && it.getBoundingClientRect()));
const before = measure();
requestAnimationFrame(() =>
  requestAnimationFrame(() => done(!awaited && !unusable && measure() === before ? JSON.parse(before) : null)),
);"""


def label(name):
    """Return the selector of the control that a screen reader calls by this name."""
    return f'[aria-label="{name}"]'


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

    def follow(self, link):
        """Click a link, and wait until its page has taken the place of this one."""
        self.run("window.left = true")
        self._steadily(lambda: self.driver.find_element(By.LINK_TEXT, link).click())
        eventually(lambda: self._steadily(lambda: self.run("return !window.left && document.readyState == 'complete'")))

    def click(self, selector):
        self._steadily(lambda: (self._boxes([selector], scroll=True), self.find(selector).click()))

    def enter(self, selector, text):
        self._steadily(lambda: self.find(selector).clear() or self.find(selector).send_keys(f"{text}\n"))

    def text(self, selector):
        return self._steadily(lambda: self.find(selector).text)

    def enabled(self, selector):
        return self._steadily(lambda: self.find(selector).is_enabled())

    def sees(self, selector, text):
        """Wait for a text. A figure does not count as the end of a longer one, as 0.0° is of 50.0°."""
        pattern = re.compile(r"(?<![\d.−])" * text[0].isdigit() + re.escape(text))
        eventually(lambda: pattern.search(self.text(selector)))

    def box(self, selector):
        """Return where an element is in the view, once the layout is at rest."""
        return self._boxes([selector])[0]

    def on_screen(self, selector):
        box = self.box(selector)
        return box["height"] > 0 and box["top"] >= 0 and box["bottom"] <= self.run("return innerHeight") + 1

    def is_down(self, name):
        return self.run("return !!document.querySelector(arguments[0])", f"{label(name)}.down")

    @property
    def width(self):
        """A phone's browser widens its view to fit a page that overflows."""
        return self.run("return Math.max(document.documentElement.scrollWidth, innerWidth)")

    def touch(self, *fingers, until):
        """Hold fingers down until a condition holds. Each is a control's name, or that and an offset from its middle.

        The page lets go if the service is a second late, as on a loaded machine. A person would then press again.
        """
        fingers = [(it, 0, 0) if isinstance(it, str) else it for it in fingers]
        names = [name for name, _, _ in fingers]

        def outcome():
            down = all(map(self.is_down, names))
            return "done" if until() else None if down else "let go"

        for _ in range(_MOST_PRESSES):
            boxes = self._boxes([*map(label, names)], scroll=True)
            points = [
                {"id": index, "x": box["x"] + box["width"] / 2 + x, "y": box["y"] + box["height"] / 2 + y}
                for index, (box, (_, x, y)) in enumerate(zip(boxes, fingers, strict=True))
            ]
            self.run("window.landed = 0; onpointerdown = () => { landed += 1 }")
            self.devtools("Input.dispatchTouchEvent", type="touchStart", touchPoints=points)
            self.touching = True
            eventually(lambda: self.run("return landed") == len(fingers))
            if eventually(outcome) == "done":
                return
            self.lift()
        pytest.fail(f"the page let go of {names} each time")

    def lift(self):
        self.devtools("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.touching = False

    def _boxes(self, selectors, scroll=False):
        return eventually(lambda: self._steadily(lambda: self.driver.execute_async_script(_AT_REST, selectors, scroll)))

    def _steadily(self, act):
        """Do something again for as long as it fails because the page is changing under it."""

        def attempt():
            try:
                return [act()]
            except WebDriverException as error:
                if not (isinstance(error, _PASSING) or _NAVIGATING.search(error.msg or "")):
                    raise
                return None

        return eventually(attempt)[0]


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
        chromium.set_script_timeout(60)
        yield Browser(chromium)

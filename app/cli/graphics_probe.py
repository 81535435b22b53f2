"""A program that tries what the window will, and prints one JSON object. Qt aborts a process that it cannot serve."""

from __future__ import annotations

import json


def probe() -> dict[str, str]:
    from PySide6.QtGui import QGuiApplication

    from widgets.viewport.graphics import driver, graphics_problem, prepare_graphics

    prepare_graphics()
    application = QGuiApplication(["linkwork"])
    found = {"platform": application.platformName(), "problem": graphics_problem()}
    return found if found["problem"] else found | driver()


if __name__ == "__main__":
    print(json.dumps(probe()))

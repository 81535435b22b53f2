"""Icons are read from QtAwesome's folder, which is no part of its API. These tests fail if its layout changes."""

import json
import os
import subprocess
import sys

from PySide6.QtGui import QIcon

from widgets.building.tree import ICONS
from widgets.common.glyphs import _font, glyph_icon

ASK_QTAWESOME = """
import json, sys
from PySide6.QtWidgets import QApplication
application = QApplication([])
import qtawesome
print(json.dumps([qtawesome.font("mdi6", 12).family(), [qtawesome.charmap("mdi6." + it) for it in sys.argv[1:]]]))
"""


def pixels(icon, mode=QIcon.Mode.Normal):
    image = icon.pixmap(32, 32, mode).toImage()
    return [image.pixelColor(x, y) for x in range(32) for y in range(32)]


def test_the_font_and_its_characters_are_those_of_qtawesomes_public_api(qapp):
    names, environment = sorted(set(ICONS.values())), os.environ | {"QT_API": "pyside6"}
    command = [sys.executable, "-c", ASK_QTAWESOME, *names]
    expected = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    family, codes = _font()
    assert [family, [chr(int(codes[name], 16)) for name in names]] == expected


def test_an_icon_is_drawn_in_the_colour_of_its_state(qapp):
    square = glyph_icon("square", "#ff0000", "#0000ff")
    assert {it.name() for it in pixels(square) if it.alpha() == 255} == {"#ff0000"}
    assert {it.name() for it in pixels(square, QIcon.Mode.Disabled) if it.alpha() == 255} == {"#0000ff"}
    assert pixels(square) != pixels(glyph_icon("circle", "#ff0000", "#0000ff"))

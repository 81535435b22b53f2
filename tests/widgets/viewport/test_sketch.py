"""What tools draw over the view."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, LIGHT


def test_a_label_is_the_same_whatever_was_drawn_before_it(view):
    def picture(*, after_an_arrow):
        image, target = QImage(400, 300, QImage.Format.Format_ARGB32), view.lens.ray(200, 150).at(2.0)
        with QPainter(image) as painter:
            sketch = Sketch(painter, view.lens, LIGHT, QRectF())
            if after_an_arrow:
                sketch.arrow(target + 0.2, target, HIGHLIGHT)
            image.fill(0)
            sketch.label(target, "part1")
        return image

    assert picture(after_an_arrow=True) == picture(after_an_arrow=False)

"""A QR code on the screen."""

from __future__ import annotations

import io

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel

_PIXELS_A_MODULE = 5


class QrCode(QLabel):
    """It is black on white in every theme, since many cameras read no other."""

    def set_text(self, text: str) -> None:
        import segno

        stream, picture = io.BytesIO(), QPixmap()
        segno.make_qr(text, error="m").save(stream, kind="png", scale=_PIXELS_A_MODULE)
        picture.loadFromData(stream.getvalue())
        self.setPixmap(picture)
        self.setAccessibleName(f"QR code of {text}")

"""Waiting while the window carries on."""

import sys

from PySide6.QtCore import QEventLoop, QTimer


def ask(link, command):
    loop = QEventLoop()
    link.send(command, lambda reply: loop.quit() if reply.ok else sys.exit(reply.text))
    loop.exec()


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()

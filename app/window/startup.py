"""Opens the window. Importing this module loads neither Qt nor numpy."""

from __future__ import annotations

import builtins
import contextlib
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from app.exit_status import BAD_INPUT
from app.window.diagnosis import no_display, why_no_window
from sim_backend.folders import cache
from sim_backend.model.source import LinkworkError, Problem

if TYPE_CHECKING:
    from PySide6.QtCore import QtMsgType

    from app.window.main_window import MainWindow
    from widgets.core.early_worker import EarlyWorker

_BLANK_MS = 400
_NEW_OBJECTS = 50_000
"""Python looks for garbage after this many. At its usual 700, each edit of a large scene would scan the whole heap."""


def open_window(
    files: list[str], script: Path | None, *, trust: bool = False, serve: tuple[int, str] | None = None
) -> int:
    """Show the window until it is closed. Return the exit status: 1 if an `expect` failed, 2 for bad input."""
    _ensure_streams()
    if absent := no_display():
        raise LinkworkError(absent)
    # Nearly all that the start makes lives to the end, so looking for garbage in it is wasted, now and later.
    gc.disable()
    from widgets.core.early_worker import EarlyWorker

    worker = EarlyWorker(trust=trust)  # The worker starts and loads while Qt and vispy are imported.
    try:
        from sim_backend.commands.files import Load

        if files and not files[0].lower().endswith(".zip"):  # The window unpacks a bundle first.
            worker.send_ahead(Load(files[0], alone=True))
        return _run(worker, files, script, serve)
    finally:
        worker.close()


def make_window(worker: EarlyWorker) -> MainWindow:
    gc.set_threshold(_NEW_OBJECTS)
    with _failure_explained():
        from PySide6.QtWidgets import QApplication

        from widgets.viewport import prepare_graphics

        prepare_graphics()
        application = QApplication(["linkwork"])
        application.setApplicationName("Linkwork")
        application.setDesktopFileName("linkwork")
        from app.window.main_window import MainWindow

        return MainWindow(worker)


@contextlib.contextmanager
def _failure_explained() -> Iterator[None]:
    """Give the cause and its remedy where Qt would abort, or where one of its libraries does not load."""
    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, text: str) -> None:
        said.append(text)
        if kind == kind.QtFatalMsg:
            print(why_no_window("\n".join(said)), file=sys.stderr, flush=True)
            os._exit(BAD_INPUT)  # Qt aborts if this returns. The worker ends when its pipe closes.

    try:
        # For `__feature__`, which is not used here, PySide would read the source of every module that is imported.
        plain_import = builtins.__import__
        from PySide6.QtCore import qInstallMessageHandler

        builtins.__import__ = plain_import
        qInstallMessageHandler(listen)
        try:
            yield
        finally:
            qInstallMessageHandler(None)
    except ModuleNotFoundError:
        raise
    except ImportError as error:
        raise LinkworkError(why_no_window(str(error))) from error
    sys.stderr.writelines(f"{text}\n" for text in said)


def _run(worker: EarlyWorker, files: list[str], script_file: Path | None, serve: tuple[int, str] | None) -> int:
    # Python's own handler would wait for Qt to call Python, which an idle window never does.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = make_window(worker)
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from app.actions.service import serve_from_the_start
    from app.window.script import WindowScript

    sys.excepthook = _exception_reporter(window.bench.messages.failed.emit)
    script = WindowScript(script_file, window.console) if script_file else None

    def on_opened(all_loaded: bool) -> None:
        window.setUpdatesEnabled(True)
        if script:
            script.start(all_loaded)

    if files:
        # Drawing the welcome page for a moment would flicker, and hold up the picture that was asked for.
        window.setUpdatesEnabled(False)
        QTimer.singleShot(_BLANK_MS, window, lambda: window.setUpdatesEnabled(True))
        window.files.open(files, then=on_opened)
    window.show_to_fit()
    if not files:
        on_opened(True)
    gc.freeze()
    gc.enable()
    if serve:
        serve_from_the_start(window.client, *serve)
    QApplication.exec()
    window.client.close()
    sys.excepthook = sys.__excepthook__
    if script and script.failure:
        print(script.failure, file=sys.stderr)
    return script.exit_status if script else 0


def _ensure_streams() -> None:
    """Started from a menu, a program may have no standard streams. The worker inherits the error stream."""
    if sys.stdout is None or sys.stderr is None:
        cache().mkdir(parents=True, exist_ok=True)
        sys.stdout = sys.stderr = (cache() / "window.log").open("w", buffering=1, encoding="utf-8")
        os.dup2(sys.stderr.fileno(), 2)
        os.set_inheritable(2, True)


def _exception_reporter(
    report: Callable[[Problem], None],
) -> Callable[[type[BaseException], BaseException, TracebackType | None], None]:
    """Qt carries on after an exception in a slot, and only a terminal would hear of it."""

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        places = [(frame.filename, frame.lineno or 0) for frame in traceback.extract_tb(trace)]
        file, line = places[-1] if places else ("", 0)
        report(Problem(f"A fault in Linkwork itself: {kind.__name__}: {error}", file, line))

    return hook

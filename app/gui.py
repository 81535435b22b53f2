"""Opens the window. Importing this module loads no Qt."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from sim_backend.folders import cache
from sim_backend.model.source import Problem
from widgets.worker import EarlyWorker


def open_window(
    files: list[str], script: Path | None, *, trust: bool = False, serve: tuple[int, str] | None = None
) -> int:
    """Show the window until it is closed. Return the exit status: 1 if an `expect` failed, 2 for bad input."""
    _ensure_streams()
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        print("There is no display to open a window on. `linkwork run` simulates without one.", file=sys.stderr)
        return 2
    worker = EarlyWorker(trust=trust)  # First, so that it starts while Qt and vispy are imported.
    try:
        return _run(worker, files, script, serve)
    finally:
        worker.close()


def _run(worker: EarlyWorker, files: list[str], script_file: Path | None, serve: tuple[int, str] | None) -> int:
    from PySide6.QtWidgets import QApplication

    from app.main_window import MainWindow
    from app.service_actions import serve_from_the_start
    from app.window_script import WindowScript
    from widgets.viewport import prepare_graphics

    prepare_graphics()
    application = QApplication(["linkwork"])
    application.setApplicationName("Linkwork")
    application.setDesktopFileName("linkwork")
    # Python's own handler would wait for Qt to call Python, which an idle window never does.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow(worker)
    sys.excepthook = _exception_reporter(window.bench.messages.failed.emit)
    window.show_to_fit()
    script = WindowScript(script_file, window.console) if script_file else None
    window.files.open(files, then=script.start if script else None)
    if serve:
        serve_from_the_start(window.link, *serve)
    application.exec()
    window.link.close()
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

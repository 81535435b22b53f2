"""The Python that runs Linkwork: how to start a helper process with it, and how to add a package to it."""

from __future__ import annotations

import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""These `creationflags` keep Windows from opening a console for a child process."""


def console_python() -> str:
    """Return this interpreter or, for `pythonw.exe`, the `python.exe` beside it, which has standard streams."""
    own = Path(sys.executable)
    return str(own.with_name("python.exe")) if own.name.lower() == "pythonw.exe" else sys.executable


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run a module in a process that has pipes for its standard input and output, and no console window."""
    return subprocess.Popen(
        # -P keeps the working folder, which may hold a user's own numpy.py, off the module path.
        [console_python(), "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Where the parent has no standard error, as under pythonw, Windows would give the child a closed pipe.
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        creationflags=NO_CONSOLE,
        **options,
    )


def pip_command(*arguments: str) -> str:
    """Return the command that installs into Linkwork's environment, which is seldom the one that `pip` names."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([console_python(), "-m", "pip", "install", *arguments])

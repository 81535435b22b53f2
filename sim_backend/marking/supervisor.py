"""Runs one command under limits on time and memory, and ends every process that the command has started.

The supervisor is a process of its own. On Linux it adopts orphans, so even a daemon stays its descendant. It also
outlives a caller that is killed: its standard input then closes, and it ends the command.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec
import psutil

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.05


class Ending(msgspec.Struct):
    """How a supervised command ended."""

    cause: Literal["exited", "timeout", "memory", "cancelled"]
    status: int = 0
    """This is the exit status, or the negated number of the signal that ended the command."""

    @property
    def description(self) -> str:
        if self.status < 0:
            return f"was ended by a signal ({signal.strsignal(-self.status)})"
        return f"exited ({self.status})"


def supervise(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    memory: float,
    cancelled: threading.Event,
) -> Ending:
    """Run a command in a folder, for at most `seconds` by the clock and in `memory` bytes. Its output is discarded."""
    arguments = [sys.executable, "-P", "-m", __name__, str(seconds), str(memory), *command]
    with subprocess.Popen(
        arguments, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as supervisor:
        while supervisor.poll() is None and not cancelled.wait(_POLL_SECONDS):
            pass
        report = supervisor.communicate()[0]
    return msgspec.json.decode(report, type=Ending) if report else Ending("exited", supervisor.returncode)


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _watch(child: subprocess.Popen[bytes], seconds: float, memory: float, seen: set[psutil.Process]) -> Ending:
    caller_gone, deadline = threading.Event(), time.monotonic() + seconds

    def await_caller() -> None:
        os.read(0, 1)
        caller_gone.set()

    threading.Thread(target=await_caller, daemon=True).start()
    while (status := child.poll()) is None:
        seen.update(descendants := psutil.Process().children(recursive=True))
        if sum(map(_resident_bytes, descendants)) > memory:
            return Ending("memory")
        if time.monotonic() > deadline:
            return Ending("timeout")
        if caller_gone.wait(_POLL_SECONDS):
            return Ending("cancelled")
    return Ending("exited", status)


def _end_descendants(group: int, seen: set[psutil.Process]) -> None:
    """Kill until none is left, since a process may fork while its family is being listed."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    while living := {it for it in (*seen, *psutil.Process().children(recursive=True)) if it.is_running()}:
        for process in living:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if len(psutil.wait_procs(living, timeout=2)[1]) == len(living):
            return  # These belong to another user now, and cannot be killed.


def _main() -> None:
    seconds, memory, *command = sys.argv[1:]
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    nowhere = subprocess.DEVNULL
    child = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    seen: set[psutil.Process] = set()
    try:
        ending = _watch(child, float(seconds), float(memory), seen)
    finally:
        _end_descendants(child.pid, seen)
    with contextlib.suppress(BrokenPipeError):
        os.write(1, msgspec.json.encode(ending))


if __name__ == "__main__":
    _main()

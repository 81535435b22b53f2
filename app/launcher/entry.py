"""The entry in the start menu, on Linux, Windows and macOS. It starts this very Python, with no terminal."""

from __future__ import annotations

import io
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from sim_backend import folders
from sim_backend.formats.storage.output import write_back
from sim_backend.interpreter import NO_CONSOLE
from sim_backend.model.source import LinkworkError

_ICON = folders.RESOURCES / "icons" / "linkwork.svg"
_ARGUMENTS = ("-P", "-m", "app")
"""-P keeps the working folder, which may hold a user's own app.py, off the module path."""
_PURPOSE = "A workbench for articulated machines"
_BUNDLE_ID = "org.linkwork.Linkwork"
_MAKE_SHORTCUT = (
    "$ErrorActionPreference = 'Stop'; $link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK_FILE); "
    "$link.TargetPath = $env:LINK_TARGET; $link.Arguments = $env:LINK_ARGUMENTS; $link.IconLocation = $env:LINK_ICON; "
    "$link.Description = $env:LINK_PURPOSE; $link.WorkingDirectory = $HOME; $link.Save()"
)


def entry(system: str = sys.platform) -> Path:
    if system == "win32":
        return Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "Linkwork.lnk")
    if system == "darwin":
        return Path.home() / "Applications" / "Linkwork.app"
    return platformdirs.user_data_path("applications") / "linkwork.desktop"


def install(system: str = sys.platform) -> Path:
    """Add the entry, or renew it, and return where it is."""
    place = entry(system)
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        {"win32": _write_shortcut, "darwin": _write_bundle}.get(system, _write_desktop_file)(place)
    except OSError as error:
        raise LinkworkError(f'The start-menu entry "{place}" cannot be made: {error.strerror}.') from error
    return place


def remove(system: str = sys.platform) -> Path | None:
    """Return where the entry was, if there was one."""
    place = entry(system)
    if not place.exists():
        return None
    try:
        shutil.rmtree(place) if system == "darwin" else place.unlink()
        _windows_icon().unlink(missing_ok=True)
    except OSError as error:
        raise LinkworkError(f'The start-menu entry "{place}" cannot be removed: {error.strerror}.') from error
    return place


def _write_desktop_file(place: Path) -> None:
    # Within quotes these four take a backslash. After that, the whole line is escaped like any other value.
    python = re.sub(r'(["`$\\])', r"\\\1", sys.executable).replace("%", "%%")
    values = {
        "Type": "Application",
        "Name": "Linkwork",
        "GenericName": "Robot Simulator",
        "Comment": _PURPOSE,
        "Exec": f'"{python}" {" ".join(_ARGUMENTS)} open %F',
        "TryExec": sys.executable,
        "Icon": str(_ICON),
        "Terminal": "false",
        "Categories": "Science;Robotics;",
        "Keywords": "robot;mechanism;cable;simulation;URDF;",
        "StartupWMClass": "Linkwork",
    }
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
    lines = "".join(f"{key}={value.translate(escapes)}\n" for key, value in values.items())
    write_back(place, os.fsencode(f"[Desktop Entry]\n{lines}"))


def _write_bundle(place: Path) -> None:
    from importlib.metadata import version

    program, icon = place / "Contents" / "MacOS" / "Linkwork", place / "Contents" / "Resources" / "Linkwork.icns"
    for file in (program, icon):
        file.parent.mkdir(parents=True, exist_ok=True)
    write_back(program, os.fsencode(f'#!/bin/sh\nexec {shlex.join((sys.executable, *_ARGUMENTS))} open "$@"\n'))
    program.chmod(0o755)
    write_back(icon, _icon_as("ICNS"))
    facts = {
        "CFBundleName": "Linkwork",
        "CFBundleIdentifier": _BUNDLE_ID,
        "CFBundleExecutable": program.name,
        "CFBundleIconFile": icon.name,
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": version("linkwork"),
        "NSHighResolutionCapable": True,
    }
    write_back(place / "Contents" / "Info.plist", plistlib.dumps(facts))


def _windows_icon() -> Path:
    return folders.home() / "linkwork.ico"


def _write_shortcut(place: Path) -> None:
    write_back(_windows_icon(), _icon_as("ICO"))
    values = {  # Passed in the environment, where no character of a path can be taken for PowerShell.
        "LINK_FILE": str(place),
        "LINK_TARGET": str(Path(sys.executable).with_name("pythonw.exe")),
        "LINK_ARGUMENTS": " ".join(_ARGUMENTS),
        "LINK_ICON": f"{_windows_icon()},0",
        "LINK_PURPOSE": _PURPOSE,
    }
    done = subprocess.run(
        ["powershell", "-NoProfile", "-NonInteractive", "-Command", _MAKE_SHORTCUT],
        env=os.environ | values,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        creationflags=NO_CONSOLE,
    )
    if done.returncode:
        raise LinkworkError(f'The start-menu entry "{place}" cannot be made: {done.stderr.strip()}')


def _icon_as(image_format: str) -> bytes:
    from PIL import Image
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    side = 1024
    image = QImage(side, side, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(_ICON)).render(painter)
    stream = io.BytesIO()
    Image.frombytes("RGBA", (side, side), bytes(image.constBits())).save(stream, image_format)
    return stream.getvalue()

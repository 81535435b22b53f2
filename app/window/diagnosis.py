"""Why Qt cannot open a window here, and the command that mends it. Importing this module loads no Qt."""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from sim_backend.interpreter import pip_command

_WINDOW_BINARIES = ("platforms/libqxcb.so", "xcbglintegrations/libqxcb-glx-integration.so")
_ODD_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libz.so.1": "zlib1g", "libbrotlidec.so.1": "libbrotli1"}
_MESA = {
    "apt-get": "install libgl1-mesa-dri libglx-mesa0",
    "dnf": "install mesa-dri-drivers mesa-libGL",
    "pacman": "-S mesa",
}
_WITHOUT_WINDOW = "`linkwork run` and `linkwork serve` simulate without one."


def no_display() -> str:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        return (
            f"There is no display to open a window on. Start from a desktop, or log in with `ssh -X`. {_WITHOUT_WINDOW}"
        )
    return ""


def why_no_window(said: str) -> str:
    """Return the cause and its remedy, given what Qt or Python `said` as it failed.

    Qt blames libxcb-cursor for every failure on X11, so its words are the last resort.
    """
    if libraries := missing_libraries():
        return f"The window needs system libraries that are missing: {', '.join(libraries)}. {_install(libraries)}"
    if "could not connect to display" in said:
        display = os.environ.get("DISPLAY", "")
        return f'The display "{display}" does not answer. Start from a desktop, or set DISPLAY. {_WITHOUT_WINDOW}'
    if "Could not find the Qt platform plugin" in said:
        return f"Qt has no such platform. Run: unset QT_QPA_PLATFORM QT_QPA_PLATFORM_PLUGIN_PATH\n{said}"
    if re.search("GLX|EGL|OpenGL", said):
        return f"OpenGL did not start. {graphics_remedy()}\n{said}"
    return f"Qt did not start. Run: {pip_command('--force-reinstall', 'PySide6-Essentials')}\n{said}"


def graphics_remedy() -> str:
    for manager, words in _MESA.items():
        if shutil.which(manager):
            return f"Install your graphics card's driver, or run: sudo {manager} {words}"
    return "Install the driver from your graphics card's maker. In a virtual machine, turn on 3D acceleration."


def missing_libraries() -> list[str]:
    """Return the file names of what Qt's X11 plug-ins link to and this machine lacks."""
    spec = importlib.util.find_spec("PySide6")
    if not (spec and spec.origin and shutil.which("ldd")):
        return []
    binaries = [Path(spec.origin).parent / "Qt" / "plugins" / name for name in _WINDOW_BINARIES]
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=False).stdout
    return sorted(set(re.findall(r"(\S+) => not found", listing)))


def debian_package(library: str) -> str:
    """Debian names a library's package after its file, with a hyphen where two numbers would meet."""
    name, _, number = library.lower().partition(".so.")
    return _ODD_PACKAGES.get(library, name + "-" * name[-1].isdigit() + number)


def _install(libraries: list[str]) -> str:
    if shutil.which("apt-get"):
        return f"Run: sudo apt-get install {' '.join(map(debian_package, libraries))}"
    if shutil.which("dnf"):
        return f"Run: sudo dnf install {shlex.join(f'{library}()(64bit)' for library in libraries)}"
    return "Install the packages that hold them."

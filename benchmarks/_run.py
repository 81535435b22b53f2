"""Run the benchmarks one by one, and print their figures as docs/benchmarks.md has them.

The exit status is 1 if a benchmark failed or missed a target.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import psutil
from _figures import HEADER, MISSED

FOLDER = Path(__file__).resolve().parent
PAGE = FOLDER.parent / "docs" / "benchmarks.md"
NAMES = sorted(file.stem for file in FOLDER.glob("[!_]*.py"))


def machine():
    probe = subprocess.run([sys.executable, "-P", "-m", "app.cli.graphics_probe"], capture_output=True, check=False)
    renderer = json.loads(probe.stdout or "{}").get("renderer", "no OpenGL")
    system = platform.freedesktop_os_release()["PRETTY_NAME"] if sys.platform == "linux" else platform.platform()
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("pybullet", "PySide6-Essentials", "vispy"))
    return [
        f"- {system} on {platform.machine()}, {os.cpu_count()} cores, {psutil.virtual_memory().total >> 30} GiB",
        f"- Graphics: {renderer}",
        f"- Python {platform.python_version()}, {versions}",
        f"- Other programs used {psutil.cpu_percent(2):.0f}% of the processors as the run began",
    ]


def run(name):
    """Print what a benchmark says as it says it. Return that as Markdown, or None if the benchmark failed."""
    lines = []
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-u", "-X", "utf8", FOLDER / f"{name}.py"]
        environment = os.environ | {"LINKWORK_HOME": home, "PYTHONUTF8": "1"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
            for line in filter(None, map(str.strip, process.stdout)):
                is_row, after_row = line.startswith("|"), bool(lines) and lines[-1].startswith("|")
                new = [""] if lines and is_row != after_row else []
                if is_row and not after_row and line.count("|") == HEADER[0].count("|"):
                    new += HEADER  # A table of another width brings its own.
                new.append(line if is_row else f"- {line}")
                print(*new, sep="\n", flush=True)
                lines += new
    return None if process.returncode else lines


def with_block(page, name, lines):
    """Return the page with new lines between a benchmark's two marks, or under a new heading if it has none."""
    block = "\n".join([f"<!-- {name} -->", "", *lines, "", "<!-- end -->"])
    page, found = re.subn(rf"<!-- {name} -->.*?<!-- end -->", lambda _: block, page, flags=re.S)
    return page if found else f"{page}\n## {name.capitalize()}\n\n{block}\n"


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all if there is none")
    parser.add_argument("--write", action="store_true", help="put the figures into docs/benchmarks.md")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")

    def keep(name, lines):
        if arguments.write:
            PAGE.write_text(with_block(PAGE.read_text(encoding="utf-8"), name, lines), encoding="utf-8")

    print(*(lines := machine()), sep="\n")
    keep("machine", lines)
    trouble = []
    for name in arguments.names or NAMES:
        print(f"\n## {name}\n", flush=True)
        if (lines := run(name)) is None:
            trouble.append(f"{name} failed.")
        else:
            keep(name, lines)
            trouble += [f"{name} missed a target."] if any(MISSED in line for line in lines) else []
    return " ".join(trouble) or None


if __name__ == "__main__":
    sys.exit(main())

import subprocess
import sys

import pytest

from linkwork import LinkworkError
from sim_backend.commands.base import Command
from sim_backend.commands.cables import ClampCable
from sim_backend.commands.console import Console
from sim_backend.commands.files import Load
from sim_backend.commands.run import Run
from sim_backend.commands.signals import Expect, SetSignal
from sim_backend.commands.table import ALL_COMMANDS, COMMANDS, parse_line
from sim_backend.worker import wire
from sim_backend.worker.messages import Request
from sim_backend.worker.requests import ReceivedRequest


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("RUN 500ms", Run(0.5)),
        ("load my robots/arm.xml", Load("my robots/arm.xml")),
        ("set b.trn 1, 2 3", SetSignal("b.trn", "1, 2 3")),
        ("expect time>2", Expect("time", ">", "2")),
        ('clamp "a rope" 25cm b/c LOCK', ClampCable("a rope", 0.25, "b/c", "lock")),
    ],
)
def test_a_console_line_is_the_typed_command_that_the_window_would_send(line, command):
    assert parse_line(line) == Console(line).resolved() == command
    assert wire.decode(wire.encode(Request(7, command)), ReceivedRequest).command == command


def test_no_command_is_left_out_of_the_table_or_lacks_its_help_or_handler(sim):
    ours = {kind for kind in Command.__subclasses__() if kind.__module__.startswith("sim_backend")}
    assert ours == {*ALL_COMMANDS, Console}
    assert len(COMMANDS) == sum(bool(kind.usage) for kind in ALL_COMMANDS)
    assert all(kind.help for kind in ALL_COMMANDS)
    listed = sim.command("help")
    assert all(kind.usage in listed and kind.help in listed for kind in COMMANDS.values())


def test_a_command_that_needs_a_client_says_so(sim):
    with pytest.raises(LinkworkError, match="screenshot needs the window"):
        sim.command("screenshot a.png")


def test_a_client_can_import_every_command_without_loading_a_solver():
    program = "import sys, sim_backend.commands.table; sys.exit(bool({'pybullet', 'numba'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

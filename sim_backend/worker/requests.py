"""The type as which a request is decoded. Importing it imports every command, which a client need not wait for."""

from __future__ import annotations

import functools
import operator

import msgspec

from sim_backend.commands.console import Console
from sim_backend.commands.table import ALL_COMMANDS
from sim_backend.worker.messages import Request

_ANY_COMMAND = functools.reduce(operator.or_, (Console, *ALL_COMMANDS))
ReceivedRequest = msgspec.defstruct("ReceivedRequest", [("command", _ANY_COMMAND)], bases=(Request,), frozen=True)

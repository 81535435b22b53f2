"""Commands that concern a client and the pace of the run, and not what is simulated."""

from __future__ import annotations

from sim_backend.commands.base import Command, Session


class SetSpeed(Command, frozen=True):
    """Set how many simulated seconds pass in a real one. Infinity is as fast as possible."""

    network = True
    factor: float

    def serve(self, session: Session) -> str:
        session.set_speed(self.factor)
        return ""


class Inputs(Command, frozen=True):
    """Give the inputs that are not zero, such as `{"key.up": 1.0}`. They lapse after `INPUT_LIFETIME`."""

    network, replies = True, False
    values: dict[str, float]

    def serve(self, session: Session) -> str:
        session.hold_inputs(self.values)
        return ""


class GiveWay(Command, frozen=True):
    """For `INPUT_LIFETIME`, have a run that goes flat out leave most of its core to the window."""

    replies = False

    def serve(self, session: Session) -> str:
        session.give_way()
        return ""


class LookBack(Command, frozen=True):
    """Have this client's next command act at a past time, from which the run then goes on."""

    network, replies = True, False
    time: float

    def serve(self, session: Session) -> str:
        session.look_back(self.time)
        return ""


class WatchSignals(Command, frozen=True):
    """Send `Samples` of these signals, each a single number, in place of those watched so far."""

    network = True
    signals: tuple[str, ...]

    def serve(self, session: Session) -> str:
        session.watch_signals(self.signals)
        return ""


class WatchContacts(Command, frozen=True):
    """Have frames carry the contacts, or leave them out."""

    network = True
    on: bool

    def serve(self, session: Session) -> str:
        session.watch_contacts(self.on)
        return ""


class Serve(Command, frozen=True):
    """Start the web service, or end it if there is no port. The reply's text is its link. Port 0 is any free one."""

    port: int | None
    listen: str = "127.0.0.1"

    def serve(self, session: Session) -> str:
        return session.serve_web(self.port, self.listen)


class Screenshot(Command, frozen=True):
    """Save a picture of the view (window only)."""

    usage, argument = "screenshot FILE.png", "file"
    file: str

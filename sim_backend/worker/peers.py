"""What the server knows of each of its clients."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable

from sim_backend.model.signals import INPUT_LIFETIME, INPUTS
from sim_backend.runtime.sampling import Sampler
from sim_backend.worker import messages as m


class Peer:
    """`send` is called from the simulation's thread, and must not keep it waiting."""

    def __init__(self, send: Callable[[m.Event], object], *, draws: bool = True) -> None:
        self.send = send
        self.draws = draws
        """Whether it is sent models and frames."""
        self.revision = 0
        self.contacts = False
        self.moment: float | None = None
        """Its next command is to act at this past time."""
        self.notices: tuple[m.NoticeEvent, ...] = ()
        """These are the notices of the run as it last heard them."""
        self.sampler: Sampler | None = None
        self.inputs: dict[str, float] = {}
        self.inputs_lapse = math.inf

    def hold_inputs(self, values: dict[str, float]) -> None:
        self.inputs = {name: min(value, 1.0) for name, value in values.items() if name in INPUTS and value > 0}
        self.inputs_lapse = time.monotonic() + INPUT_LIFETIME if self.inputs else math.inf

    def watch(self, sampler: Sampler | None) -> None:
        self.send_samples()
        if self.sampler:
            self.sampler.close()
        self.sampler = sampler

    def send_samples(self) -> None:
        if self.sampler and len(rows := self.sampler.take()):
            self.send(m.Samples(self.sampler.names, rows))


def merged_inputs(peers: Iterable[Peer]) -> dict[str, float]:
    """Where several clients hold one input, the largest value counts."""
    merged: dict[str, float] = {}
    for peer in peers:
        for name, value in peer.inputs.items():
            merged[name] = max(value, merged.get(name, 0.0))
    return merged

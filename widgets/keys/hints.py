"""The hints that a controller's file words for itself, as rows of caps and text for the view."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from sim_backend.model.scene import Model
from sim_backend.runtime.frames import Frame
from widgets.keys.caps import cap_text

Row = tuple[tuple[str, ...], str]
_DIRECTED = re.compile(r"joy\d?\.(dpad_)?(?:up|down|left|right)([12])?")
_GROUPS = {"1": "Left stick", "2": "Right stick", "dpad_": "D-pad"}
_TRIGGERS = {"l2": "Left trigger", "r2": "Right trigger"}


def worded_hints(model: Model, frame: Frame | None, gamepad: bool, held: Collection[str]) -> tuple[list[Row], set[str]]:
    """Return the rows that apply now, and the caps in them that are pressed. A row has one device's caps."""
    rows, lit = [], set()
    for index, controller in enumerate(model.controllers):
        state = frame.controllers[index] if frame else None
        if state and not (state.enabled and state.listening):
            continue
        outputs = state.outputs if state else {}
        for hint in controller.hints:
            if hint.channel is None or outputs.get(hint.channel, 0.0) == hint.value:
                own = [signal for signal in hint.inputs if signal.startswith("joy") == gamepad]
                caps = dict(_caps(own or hint.inputs))
                rows.append((tuple(caps), hint.text))
                lit |= {cap for cap, signals in caps.items() if any(signal in held for signal in signals)}
    return rows, lit


def _caps(signals: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each cap and the inputs that it stands for. The directions of a stick share one."""
    groups: dict[str, list[str]] = {}
    for signal in signals:
        device, _, control = signal.partition(".")
        parts = _DIRECTED.fullmatch(signal)
        alone = control if device == "key" else _TRIGGERS.get(control) or cap_text(signal)
        groups.setdefault(_GROUPS[parts[1] or parts[2]] if parts else alone, []).append(signal)
    for name, members in groups.items():
        some_ways = name in _GROUPS.values() and len(members) < 4
        yield f"{name} {''.join(cap_text(it)[-1] for it in members)}" if some_ways else name, members

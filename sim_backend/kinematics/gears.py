"""Which axes move together through gears."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sim_backend.model.joints import Gear


def followers(gears: Iterable[Gear], leaders: Iterable[str]) -> Iterator[tuple[str, str, float, float | None]]:
    """Yield (follower, leader, ratio, offset) for each axis geared to the leaders, a leader before its followers.

    The follower is at `ratio * leader + offset`. The offset is None where a gear couples only speeds.
    """
    couplings: dict[str, list[tuple[str, float, float | None]]] = {}
    for gear in gears:
        couplings.setdefault(gear.up, []).append((gear.down, gear.ratio, gear.offset if gear.positional else None))
        if gear.ratio:
            back = -gear.offset / gear.ratio if gear.positional else None
            couplings.setdefault(gear.down, []).append((gear.up, 1 / gear.ratio, back))
    reached = list(leaders)
    seen = set(reached)
    for leader in reached:
        for follower, ratio, offset in couplings.get(leader, ()):
            if follower not in seen:
                seen.add(follower)
                reached.append(follower)
                yield follower, leader, ratio, offset


def train_heads(gears: Iterable[Gear]) -> list[str]:
    """Return one axis of each gear train: the first that no gear drives, where there is one."""
    gears = list(gears)
    driven = {gear.down for gear in gears}
    heads, seen = [], set()
    for axis in sorted((gear.up for gear in gears), key=lambda axis: axis in driven):
        if axis not in seen:
            heads.append(axis)
            seen |= {axis, *(tie[0] for tie in followers(gears, [axis]))}
    return heads


def leaders(gears: Iterable[Gear], axes: Iterable[str]) -> list[str]:
    """Return those of some axes that are geared to none before them."""
    gears, found, led = list(gears), [], set[str]()
    for axis in axes:
        if axis not in led:
            found.append(axis)
            led.update(tie[0] for tie in followers(gears, [axis]))
    return found

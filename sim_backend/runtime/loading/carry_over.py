"""Carrying the state of a run over to a changed model."""

from __future__ import annotations

import copy

from sim_backend.model.scene import Model
from sim_backend.model.state import AxisState, State
from sim_backend.runtime.loading.open_loops import restarted_axes, starting_state


def carried_over(old: Model, present: State, new: Model) -> State:
    """Return the state for `new`: as in `present`, but for what is new or is now written differently.

    An axis that is written as it was keeps its very `AxisState`, which running drives refer to.
    """
    was, state = starting_state(old)[0], starting_state(new)[0]
    restarted = restarted_axes(new, state, was)
    for path, motion in state.bodies.items():
        if was.bodies.get(path) == motion:
            state.bodies[path] = present.bodies[path]
    for path, written in state.axes.items():
        if path in was.axes and old.axis[path].name == new.axis[path].name:
            changed = [
                name for name in AxisState.__struct_fields__ if getattr(written, name) != getattr(was.axes[path], name)
            ]
            changed += ["pos", "vel", "targetpos"] if path in restarted else []
            state.axes[path] = copy.copy(present.axes[path]) if changed else present.axes[path]
            for name in changed:
                setattr(state.axes[path], name, getattr(written, name))
    same = {path for path in new.joint if path in old.joint and (path in state.loose) == (path in was.loose)}
    state.loose = (state.loose - same) | (present.loose & same)
    state.broken = present.broken & same
    state.pushes = {path: push for path, push in present.pushes.items() if path in new.body}
    return state


def with_addition(present: State, addition: Model) -> State:
    """Return the state after a robot has joined. Unlike `carried_over`, this looks only at the newcomer."""
    new = starting_state(addition)[0]
    loose = present.loose | new.loose
    return State(present.bodies | new.bodies, present.axes | new.axes, present.pushes, loose, present.broken)

"""The cables of a running simulation, and what a user can do to them."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend.collision.shapes import sunk
from sim_backend.dynamics.cabling.bedding import bed_in, keep_wound_misfits
from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.cabling.division import Entwining, divide
from sim_backend.dynamics.cabling.equilibrium import equilibrate
from sim_backend.dynamics.cabling.gathering import gather, renumber_shapes
from sim_backend.dynamics.cabling.grasping import Grasp, GripState
from sim_backend.dynamics.cabling.parts import Parts
from sim_backend.dynamics.cabling.posing import Displacement
from sim_backend.dynamics.cabling.wire_laying import carried_over, lay_wire
from sim_backend.dynamics.cabling.wire_state import WireState
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.dynamics.world import World
from sim_backend.model.cables import Anchor, Cable, CableFrame, CableMaterial, Fixing, GripFrame
from sim_backend.model.names import full_name
from sim_backend.model.pose import FloatArray, Pose
from sim_backend.model.scene import STANDARD_GRAVITY, Model
from sim_backend.model.source import NOWHERE, LinkworkError
from sim_backend.native.layout import Table

_CLEARANCE = 4.0
"""A cable passes through the body that it is fixed to for this many radii round the anchor."""
_PULL_SAG = 0.02
"""A pull's spring stretches this far, in metres, under the weight of the cable and its loads."""
_LEAP = 0.02
"""A body that is placed further off than this, in metres, has been put there. A shorter move counts as motion."""
_FOLLOWING = ("cables", "points", "fixings", "touches", "bodies", "motions")
"""Following changes these tables. The last two change only for the loads on wires."""


class CablesSnapshot(Struct, frozen=True):
    """What a snapshot of the world leaves out of its cables. It shares nothing with them, and can be pickled."""

    anchors: dict[str, tuple[list[Anchor], list[tuple[float, float]]]]
    materials: dict[str, CableMaterial]
    holds: dict[str, GripState | None]
    displaced: dict[str, FloatArray]
    wires: dict[str, WireState]
    parts: dict[str, Parts]
    entwined: Entwining | None


class _Laying:
    """Some cables alone, while they are drawn from where they were laid to where their bodies are now."""

    def __init__(self, cables: Sequence[CableState]) -> None:
        self._cables = cables

    def fill(self, tables: SolverTables) -> None:
        gather(tables, self._cables, (), 0)

    def carry_on(self, old: SolverTables, shapes: Table) -> None:
        """They are new, so there is nothing to take over."""


class Cables:
    """A world's cables, wires and grippers.

    If there are any, call `before_step` and `after_step` round each of its steps.
    """

    def __init__(self, world: World) -> None:
        self.strands: dict[str, CableState] = {}
        self.wires: dict[str, WireState] = {}
        """Cutting and merging make these differ from the model's. Call `rewire` to change them."""
        self.materials: dict[str, CableMaterial] = {}
        """Signals may have made these different from the model's."""
        self._grasps: dict[str, Grasp] = {}
        self._world, self._model = world, Model()
        self._before_reading: tuple[dict[str, Table], dict[str, FloatArray]] | None = None
        self._writes_at_reading = 0
        self._entwined: Entwining | None = None
        """The last step found this, and the next will divide the segments there."""

    @property
    def touchable(self) -> list[str]:
        """The names that `Touches.touched` counts in: the bodies, the ground, the cables and the wires."""
        return [*self._model.body, "ground", *self.names]

    @property
    def names(self) -> list[str]:
        return [*self.strands, *(it.wire.path for it in self.wires.values())]

    @property
    def timestep(self) -> float:
        return self._world.timestep

    def adopt(self) -> None:
        """Go over to the world's present model. A cable that is laid as it was keeps its state."""
        world, old, model = self._world, self._model, self._world.model
        written = {it.path: replace(it, origin=NOWHERE) for it in old.cable_materials}
        self.materials = {
            it.path: self.materials[it.path] if written.get(it.path) == replace(it, origin=NOWHERE) else it
            for it in model.cable_materials
        }
        self.forget_reading()
        self._model, earlier, self.strands, self._entwined = model, self.strands, {}, None
        start, fresh = {body.path: body.pose for body in model.bodies} if model.cables else {}, []
        for cable in model.cables:
            state = earlier.get(cable.path)
            if state and _laid_alike(state.cable, cable):
                self._carry_over(state, cable)
            else:
                state = CableState(cable, start)
                state.clearances = [self._clearance(state, anchor, start[anchor.body]) for anchor in state.anchors]
                fresh.append(state)
            self.strands[cable.path] = state
            state.set_materials(self.materials, world.timestep)
        for grasp in self._grasps.values():
            if grasp.hold and self.strands.get(grasp.hold.cable) is not earlier[grasp.hold.cable]:
                grasp.hold = None
        if any(world.motion(it.body).pose != start[it.body] for state in fresh for it in state.anchors):
            # They start from where the other cables last saw the bodies, and then all are drawn on together.
            tables = world.new_tables(_Laying(fresh))
            for path in world.displaced.keys() & model.body.keys():
                tables.motions[model.body_index[path], :7] = world.displaced[path]
            Displacement(tables, {path: np.array([*it.trn, *it.rot]) for path, it in start.items()}).follow(
                world.forest
            )
        self._adopt_wires(old)
        if self.names or world.attachment:
            world.attach(self if self.names else None)
        if self.names:
            self._follow(0.0)
        else:
            self._grasps = {}

    def _adopt_wires(self, old: Model) -> None:
        """Keep the pieces of each wire that is reeved as it was, and lay the others where their bodies are now."""
        model, earlier, self.wires = self._model, self.wires, {}
        kept = carried_over(old, model, list(earlier.values()))
        poses = {path: self._world.motion(path).pose for path in model.body} if model.wires else {}
        laid = {path for it in kept for path in it.sources}
        for state in (*kept, *(lay_wire(model, it, poses) for it in model.wires if it.path not in laid)):
            state.set_material(self.materials[state.wire.material])
            self.wires[state.path] = state

    def equilibrate(self) -> None:
        """Put the cables, the wires and the bodies that they hold at rest."""
        self._follow(0.0)
        at_rest, divided = False, True
        while divided or not at_rest:
            self._world.tables.take_up_inputs(self._world.all_pushes())
            at_rest = equilibrate(self._world.tables, self._world.forest, until_entwined=divided)
            self._world.take_up_tables()
            self._note_entwining()
            divided = self._divide()
        self._world.writes += 1

    def rewire(self, wires: Sequence[WireState]) -> None:
        self.wires = {it.path: it for it in wires}
        self._world.attach(self)
        self._world.writes += 1

    def _carry_over(self, state: CableState, cable: Cable) -> None:
        # Anchors are matched by place and connector, since a lock may have rolled since it was laid.
        dropped = {(it.at, it.connector) for it in set(state.cable.route.anchors) - set(cable.route.anchors)}
        kept = [
            i
            for i, it in enumerate(state.anchors)
            if it.body in self._model.body and (it.at, it.connector) not in dropped
        ]
        state.cable, state.fixings = cable, state.fixings[[0, *(i + 1 for i in kept)]]
        state.anchors, state.clearances = [state.anchors[i] for i in kept], [state.clearances[i] for i in kept]

    def fill(self, tables: SolverTables) -> None:
        cables, grippers = list(self.strands.values()), self._model.grippers
        holds = {path: grasp.hold for path, grasp in self._grasps.items()}
        self._grasps = {}
        for gripper, fixing in zip(
            grippers, gather(tables, cables, list(self.wires.values()), len(grippers)), strict=True
        ):
            grasp = self._grasps[gripper.path] = Grasp(gripper, self._world.forest, tables, fixing, cables)
            grasp.resume(holds.get(gripper.path))
        self._tables = tables

    def carry_on(self, old: SolverTables, shapes: Table) -> None:
        tables = self._tables
        renumber_shapes(tables, shapes)
        for row, path in enumerate(self.strands, len(tables["bodies"])):
            if path in old.model.cable and self.strands[path].summary["last_h"]:
                earlier = old["members"][len(old["bodies"]) + list(old.model.cable).index(path)]
                tables["members"][["level", "patience"]][row] = earlier["level"], earlier["patience"]

    def _clearance(self, state: CableState, anchor: Anchor, body: Pose) -> tuple[float, float]:
        """Return the stretch round an anchor that lies in or beside its body, and so must not be pushed out of it."""
        if anchor.joint == "slide":  # What is in a guide changes, so the solver works this out.
            return math.inf, -math.inf
        radii = state.parts.spread(np.array([min(it.width, it.height) / 2 for _, it in state.cable.makeup]))
        radii, places = np.append(radii, radii[-1]), state.places
        margin = _CLEARANCE * float(np.interp(anchor.at, places, radii))
        inside = sunk(self._model, self._model.body[anchor.body], body, state.points["x"], 0.9 * radii)
        clear, buried = places[~inside], places[inside]
        before = clear[clear < anchor.at - margin].max(initial=-math.inf)
        after = clear[clear > anchor.at + margin].min(initial=math.inf)
        buried = buried[(before < buried) & (buried < after)]
        return buried.min(initial=anchor.at) - margin, buried.max(initial=anchor.at) + margin

    def before_step(self) -> None:
        if self._world.displaced or self._before_reading:
            self.follow_leaps()
        if self._entwined:
            self._divide()
        if self._world.displaced:
            Displacement(self._world.tables, self._world.displaced).trail()

    def after_step(self) -> None:
        for grasp in self._grasps.values():
            grasp.step()
        self._note_entwining()

    def _note_entwining(self) -> None:
        control = self._tables.control
        if control["entwined"] >= 0:
            self._entwined = Entwining({}, bool(control["entwined_finely"]))
            for point in self._tables["points"][[control["entwined"], control["entwined_with"]]]:
                path = self._tables.strands[point["cable"]]
                self._entwined.places.setdefault(path, []).append(float(point["place"]))

    def _divide(self) -> bool:
        """Divide the segments of the cables that are entwined. Return whether any were."""
        found, self._entwined = self._entwined, None
        changed = divide(list(self.strands.values()), found, self._world.tables["fixings"]) if found else []
        for state in changed:
            state.set_materials(self.materials, self.timestep)
            state.summary["calm"] = 0
        if changed:
            self._world.attach(self)
            bed_in(self._world.tables, changed, self._world.displaced)
        for state in changed:
            keep_wound_misfits(state)
        return bool(changed)

    def _follow(self, least: float) -> None:
        """Draw the cables after the bodies that were placed by hand, if any of those went further than `least`."""
        world = self._world
        if self._before_reading and self._writes_at_reading == world.writes:
            self._before_reading = None  # A reading has done the same already.
        self.forget_reading()
        tables = world.tables
        if world.displaced and (displacement := Displacement(tables, world.displaced)).distances.max() > least:
            world.displaced = {}
            world.read_all()
            if (failed := displacement.follow(world.forest)) >= 0:
                world.runaway = self.touchable[failed]
            elif self.wires:
                world.take_up_tables()

    def forget_reading(self) -> None:
        """Undo the following that was done only so that a signal could be read, since that must not change the run."""
        if self._before_reading:
            (rows, displaced), self._before_reading = self._before_reading, None
            self._world.displaced |= displaced
            for name, saved in rows.items():
                self._tables[name][:] = saved
            if self.wires:
                self._world.take_up_tables()

    def strand(self, name: str) -> CableState:
        """Return a cable by its path or a tail of it, having followed any body that was placed far off."""
        self.follow_for_reading()
        return self.strands.get(name) or self.strands[full_name(name, self.strands, "cable")]

    def follow_for_reading(self) -> None:
        world = self._world
        if world.displaced:
            self.forget_reading()
            before = (
                {name: world.tables[name].copy() for name in _FOLLOWING[: 6 if self.wires else 4]},
                world.displaced,
            )
            self.follow_leaps()
            self._before_reading, self._writes_at_reading = None if world.displaced else before, world.writes

    def follow_leaps(self) -> None:
        """Draw the cables after any body that has been put far off. Call this before changing a cable or a wire."""
        self._follow(_LEAP)

    def _to_change(self, name: str) -> CableState:
        self.follow_leaps()
        return self.strand(name)

    def frames(self, *, running: bool) -> tuple[CableFrame, ...]:
        if self.names and not running and self._world.displaced:
            self._follow(0.0)
        return tuple(state.frame() for state in self.strands.values())

    def grip(self, path: str) -> GripFrame:
        return self._grasps[path].frame() if path in self._grasps else GripFrame()

    def set_material(self, material: CableMaterial) -> None:
        self.materials[material.path] = material
        if self.names:
            self.follow_leaps()
        for wire in self.wires.values():
            if wire.wire.material == material.path:
                wire.set_material(material)
        for state in self.strands.values():
            if any(name == material.path for name, _ in state.cable.makeup):
                state.set_materials(self.materials, self._world.timestep)
                state.summary["calm"] = 0

    def rebind(self, name: str) -> None:
        """Make a cable's present bends and twists those of rest."""
        state = self._to_change(name)
        state.rebind({anchor.body: self._world.motion(anchor.body).pose for anchor in state.anchors})

    def clamp(self, name: str, at: float, connector: str, joint: Fixing = "ball") -> None:
        """Tie a connector's body to a place on a cable, as both lie."""
        state, model = self._to_change(name), self._model
        found = model.connector[full_name(connector, model.connector, "connector")]
        at, body = _on(state.cable, at), self._world.motion(found.body).pose
        anchor = Anchor(at, found.path, found.body, body.inverse() @ state.pose_at(at), joint)
        state.add_anchor(anchor)
        state.clearances.append(self._clearance(state, anchor, body))
        state.set_materials(self.materials, self._world.timestep)
        state.summary["calm"] = 0
        self._world.attach(self)
        self._follow(_LEAP)

    def pull(self, name: str, at: float, target: Sequence[float] | None, stiffness: float | None = None) -> None:
        """Pull a place on a cable towards a point, on a damped spring. Without a `target`, let go."""
        state, model = self._to_change(name), self._model
        fixing = state.fixings[0]
        if target is None:
            fixing["on"] = 0
            return
        if len(target) != 3 or not all(abs(value) < 1e6 for value in target):
            raise LinkworkError("A cable is pulled towards a point: three finite numbers.")
        if stiffness is None:
            roots = self._world.forest.root_of
            loose = {roots[it.body] for it in state.anchors if model.body[roots[it.body]].dynamical}
            mass = state.points["mass"].sum() + sum(body.mass for body in model.bodies if roots[body.path] in loose)
            stiffness = mass * STANDARD_GRAVITY / _PULL_SAG
        if not 0 < stiffness < 1e15:
            raise LinkworkError("The stiffness of a pull must be a positive number.")
        state.place(fixing, _on(state.cable, at))
        fixing["on"], fixing["trn"], fixing["stiffness"] = 1, target, stiffness

    def snapshot(self) -> CablesSnapshot:
        """Return what the world's own snapshot leaves out. Take this one first."""
        self.forget_reading()
        anchors = {path: (list(it.anchors), list(it.clearances)) for path, it in self.strands.items()}
        holds = {path: copy.copy(grasp.hold) for path, grasp in self._grasps.items()}
        wires = {path: it.outline() for path, it in self.wires.items()}
        parts, displaced = {path: it.parts for path, it in self.strands.items()}, dict(self._world.displaced)
        return CablesSnapshot(anchors, dict(self.materials), holds, displaced, wires, parts, self._entwined)

    def prepare_to_restore(self, moment: CablesSnapshot) -> None:
        """Give the cables the anchors and holds of a moment. Restore the world next, and then call `restore`."""
        self._before_reading, self.materials, resized = None, dict(moment.materials), False
        for path, (anchors, clearances) in moment.anchors.items():
            state = self.strands[path]
            state.anchors, state.clearances = list(anchors), list(clearances)
            if len(state.fixings) != len(anchors) + 1:
                state.fixings, resized = np.resize(state.fixings, len(anchors) + 1), True
            if not np.array_equal(state.parts.counts, moment.parts[path].counts):
                state.make_room(moment.parts[path])
                resized = True
        if [it.layout for it in self.wires.values()] != [it.layout for it in moment.wires.values()]:
            self.wires, resized = {path: it.blank() for path, it in moment.wires.items()}, True
        if resized:
            self._world.attach(self)
        for path, hold in moment.holds.items():
            self._grasps[path].hold = copy.copy(hold)

    def restore(self, moment: CablesSnapshot) -> None:
        self._world.displaced, self._entwined = dict(moment.displaced), moment.entwined


def _laid_alike(old: Cable, new: Cable) -> bool:
    lays = [(it.rebind, it.route.points, it.route.frames, it.route.lengths) for it in (old, new)]
    return lays[0] == lays[1] and set(new.route.anchors) <= set(old.route.anchors)


def _on(cable: Cable, at: float) -> float:
    if not 0 <= at <= cable.rest_length * (1 + 1e-4):
        raise LinkworkError(f'"{cable.path}" is {cable.rest_length:.6g} m long, so it has no place at {at:.6g} m.')
    return min(at, cable.rest_length)

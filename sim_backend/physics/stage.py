"""Keeping what exists in pybullet in line with the model, by building again only what has changed."""

from __future__ import annotations

import itertools
from collections.abc import Collection

import numpy as np

from sim_backend.kinematics.forest import Forest
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, scale
from sim_backend.model.scene import Model
from sim_backend.model.state import Motion, State
from sim_backend.physics.colliders import ShapeStore, colliders_of
from sim_backend.physics.darts import Darts
from sim_backend.physics.engine import Engine, Site
from sim_backend.physics.friction import Friction
from sim_backend.physics.island import Island
from sim_backend.physics.layout import layouts_of
from sim_backend.physics.pairs import PairFilter
from sim_backend.physics.plans import plans_of
from sim_backend.physics.restitution import Restitution
from sim_backend.physics.scenery import GROUND, Scenery
from sim_backend.physics.tumbling import Tumbling


class Stage:
    def __init__(self, engine: Engine) -> None:
        self.islands: list[Island] = []
        self.scenery: dict[str, Scenery] = {}
        self.island_of: dict[str, Island] = {}
        """By moving body."""
        self.owners: dict[Site, str] = {}
        self.fixed_sites: set[Site] = set()
        self.friction = Friction(engine)
        self.restitution = Restitution(engine.timestep)
        self.tumbling = Tumbling(engine, ())
        self.darts = Darts(engine)
        self._engine = engine
        self._shapes = ShapeStore(engine)
        self._pairs = PairFilter(engine)

    def build(self, forest: Forest, state: State, slack: Collection[str], stale: Collection[Island] = ()) -> None:
        """Make what is new or `stale` from `state`. If that is refused, nothing has changed."""
        model = forest.model
        plans = plans_of(forest, slack)
        keep = [self.island_of.get(plan.bodies[0].path) for plan in plans]
        keep = [
            old if old and old not in stale and old.plan == plan else None
            for old, plan in zip(keep, plans, strict=True)
        ]
        layouts = [[] if old else layouts_of(model, plan, state) for old, plan in zip(keep, plans, strict=True)]

        self._shapes.meshes = model.meshes
        kept: set[Island | Scenery | None] = {*keep}
        for island in self.islands:
            if island not in kept:
                island.remove()
        kept |= self._build_scenery(model, state)
        self.islands = [
            old or Island(self._engine, self._shapes, model, plan, layout, state)
            for old, plan, layout in zip(keep, plans, layouts, strict=True)
        ]
        self.island_of = {body.path: island for island in self.islands for body in island.plan.bodies}

        holders: list[Island | Scenery] = [*self.scenery.values(), *self.islands]
        colliders = [collider for holder in holders for collider in holder.colliders()]
        new = {site for holder in holders if holder not in kept for _, site, _ in holder.colliders()}
        self.owners = {site: body for body, site, _ in colliders}
        self.fixed_sites = {site for site, body in self.owners.items() if body in self.scenery}
        lump_of = {body: part.body for island in self.islands for body, part in island.part_of.items()}
        boxy = {site for island in self.islands for site in island.boxy_sites()}
        self._pairs.update(model, [(body, site) for body, site, _ in colliders], new, lump_of, boxy)
        self.friction.update({site: surface for _, site, surface in colliders}, new)
        self._index_parts(model)
        self.restitution.keep_only(set(self._multibodies))
        self.tumbling = Tumbling(self._engine, self._multibodies)
        self.darts.update(model, self._multibodies, self.owners)

    def _build_scenery(self, model: Model, state: State) -> set[Scenery]:
        """Return what was kept."""
        sources: dict[str, object] = {body.path: colliders_of(body) for body in model.bodies if not body.dynamical}
        if model.ground:
            sources[GROUND] = (model.up, model.ground.surface, model.ground.height)
        for path, scenery in list(self.scenery.items()):
            if sources.get(path) != scenery.source:
                self.scenery.pop(path).remove()
        kept = set(self.scenery.values())
        for path, source in sources.items():
            if path in self.scenery:
                continue
            if path == GROUND and model.ground:
                shapes = [
                    (it, model.ground.surface) for it in self._shapes.ground(model.up_vector, model.ground.surface)
                ]
                motion = Motion(Pose(scale(model.up_vector, model.ground.height)))
            else:
                shapes = [(self._shapes.shape(c, IDENTITY), c.surface) for c in colliders_of(model.body[path])]
                motion = state.bodies[path]
            self.scenery[path] = Scenery(self._engine, path, source, shapes)
            self.scenery[path].write(motion)
        return kept

    def _index_parts(self, model: Model) -> None:
        self._multibodies = [multibody for island in self.islands for multibody in island.multibodies]
        parts = [part for multibody in self._multibodies for _, part in multibody.parts]
        self._real = np.array([index for index, part in enumerate(parts) for _ in part.members], dtype=int)
        self.rows = [model.body_index[body] for part in parts for body in part.members]
        """The place in the model of each body that `moving_poses` reports."""
        offsets = [pose for part in parts for pose in part.members.values()]
        self._offsets = np.array([(*offset.trn, *offset.rot) for offset in offsets]).reshape(-1, 7)

    def moving_poses(self) -> FloatArray:
        """Return `x y z w x y z` of each moving body, shape (n, 7)."""
        records = itertools.chain.from_iterable(multibody.raw_poses() for multibody in self._multibodies)
        raw = np.array([record[0] + record[1] for record in records]).reshape(-1, 7)[self._real]
        w, v = raw[:, 6:], raw[:, 3:6]
        shift, offset_w, offset_v = self._offsets[:, :3], self._offsets[:, 3:4], self._offsets[:, 4:]
        twice = 2 * np.cross(v, shift)
        trn = raw[:, :3] + shift + w * twice + np.cross(v, twice)
        real = w * offset_w - (v * offset_v).sum(axis=1, keepdims=True)
        return np.hstack([trn, real, w * offset_v + offset_w * v + np.cross(v, offset_v)])

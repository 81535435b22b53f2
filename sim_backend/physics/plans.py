"""Dividing a model into islands: sets of moving bodies that joints and gears tie together."""

from __future__ import annotations

from collections.abc import Collection

from msgspec import Struct

from sim_backend.kinematics.forest import Branch, Forest, Partition
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.joints import Gear
from sim_backend.model.scene import Model


class Plan(Struct):
    """All that an island is built from, so an island whose plan has not changed need not be built again.

    A loop is closed by cutting a body, not a joint. The closing joint is an ordinary branch that ends in a twin of
    the body, which takes a share of its mass and is welded to it. So that joint can have drives, limits and gears.
    """

    bodies: list[Body] = []
    branches: list[Branch] = []
    closers: list[Branch] = []
    """Branches that end in a twin of their child."""
    gears: list[Gear] = []
    connectors: list[Connector] = []


def plans_of(forest: Forest, slack: Collection[str]) -> list[Plan]:
    """Return a plan for each island, leaving out the `slack` joints. Fixed bodies belong to none."""
    model = forest.model
    branches = list(forest.branch_to.values())
    closers = [_closer(model, joint.path) for joint in forest.loops if joint.path not in slack]
    child_of = {path: branch.child for branch in (*branches, *closers) for path in branch.joint.axis_paths}
    gears = [gear for gear in model.gears if gear.up in child_of and gear.down in child_of]

    islands = Partition()
    for branch in (*branches, *closers):
        if model.body[branch.parent].dynamical:
            islands.join(branch.parent, branch.child)
    for gear in gears:
        islands.join(child_of[gear.up], child_of[gear.down])

    plans: dict[str, Plan] = {}
    for body in model.bodies:
        if body.dynamical:
            plans.setdefault(islands.find(body.path), Plan()).bodies.append(body)
    for branch in branches:
        plans[islands.find(branch.child)].branches.append(branch)
    for branch in closers:
        plans[islands.find(branch.child)].closers.append(branch)
    for branch in (*branches, *closers):
        ends = (model.connector[branch.joint.sock], model.connector[branch.joint.plug])
        plans[islands.find(branch.child)].connectors.extend(ends)
    for gear in gears:
        plans[islands.find(child_of[gear.up])].gears.append(gear)
    return list(plans.values())


def _closer(model: Model, path: str) -> Branch:
    joint = model.joint[path]
    sock, plug = model.ends(joint)
    return Branch(joint, sock, plug, False) if model.body[plug].dynamical else Branch(joint, plug, sock, True)

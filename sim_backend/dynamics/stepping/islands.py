"""Islands: the sets of bodies and cables that joints, gears, fixings and nearness connect. Each is stepped alone.

Fixed bodies connect nothing. An island's lists are in the order of the model, so its run does not depend on the others.
"""

from __future__ import annotations

from sim_backend.dynamics.cable_records import PULL, TOUCHES
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Table, Tables


@kernel
def root_of(s: Tables, member: int) -> int:
    while s.members[member].parent != member:
        s.members[member].parent = s.members[s.members[member].parent].parent
        member = s.members[member].parent
    return member


@inlined
def _moves(s: Tables, member: int) -> bool:
    return bool(member >= len(s.bodies) or not s.bodies[member].fixed)


@kernel
def _join(s: Tables, one: int, two: int) -> None:
    if _moves(s, one) and _moves(s, two):
        one, two = root_of(s, one), root_of(s, two)
        s.members[max(one, two)].parent = min(one, two)


@inlined
def _moving_end(s: Tables, joint: Row) -> int:
    return int(joint.a if s.bodies[joint.b].fixed else joint.b)


@inlined
def _holds(s: Tables, joint: Row) -> bool:
    return bool(joint.on and _moves(s, _moving_end(s, joint)))


@inlined
def _meshes(s: Tables, gear: Row) -> bool:
    return _holds(s, s.joints[gear.up // 6]) and _holds(s, s.joints[gear.down // 6])


@kernel
def form_islands(s: Tables) -> None:
    members, bodies = s.members, len(s.bodies)
    for index in range(len(members)):
        member = members[index]
        member.parent = index
        member.first_member = member.first_joint = member.first_gear = member.first_pair = member.first_fixing = -1
    for index in range(len(s.joints)):
        if s.joints[index].on:
            _join(s, s.joints[index].a, s.joints[index].b)
    for index in range(len(s.gears)):
        gear = s.gears[index]
        if _meshes(s, gear):
            _join(s, _moving_end(s, s.joints[gear.up // 6]), _moving_end(s, s.joints[gear.down // 6]))
    for index in range(len(s.pairs)):
        if s.pairs[index].used and s.pairs[index].near:
            _join(s, s.shapes[s.pairs[index].a].body, s.shapes[s.pairs[index].b].body)
    for index in range(len(s.fixings) - 1, -1, -1):
        fixing = s.fixings[index]
        if fixing.on:
            cable = bodies + s.points[fixing.segment].cable
            s.next_fixing[index], members[cable].first_fixing = members[cable].first_fixing, index
            if fixing.kind != PULL:
                _join(s, cable, fixing.body)
    for cable in range(bodies, len(members)):
        link = members[cable].first_neighbour
        while link >= 0:
            other = s.neighbours[link].other
            _join(s, cable, s.shapes[other].body if other >= 0 else bodies - 1 - other)
            link = s.neighbours[link].next
    _make_lists(s)


@kernel
def _make_lists(s: Tables) -> None:
    members = s.members
    for index in range(len(members) - 1, -1, -1):
        if _moves(s, index):
            island = members[root_of(s, index)]
            members[index].next, island.first_member = island.first_member, index
    for index in range(len(s.joints) - 1, -1, -1):
        if _holds(s, s.joints[index]):
            island = members[root_of(s, _moving_end(s, s.joints[index]))]
            s.next_joint[index], island.first_joint = island.first_joint, index
    for index in range(len(s.gears) - 1, -1, -1):
        if _meshes(s, s.gears[index]):
            island = members[root_of(s, _moving_end(s, s.joints[s.gears[index].up // 6]))]
            s.next_gear[index], island.first_gear = island.first_gear, index
    for shape in range(len(s.shapes) - 1, -1, -1):
        index = s.shapes[shape].first_pair
        while index >= 0:
            if s.pairs[index].near:
                moving = s.shapes[shape].body if _moves(s, s.shapes[shape].body) else s.shapes[s.pairs[index].a].body
                if _moves(s, moving):
                    island = members[root_of(s, moving)]
                    s.next_pair[index], island.first_pair = island.first_pair, index
            index = s.pair_siblings[index]


@inlined
def _copy(live: Table, saved: Table, first: int, count: int, back: bool) -> None:
    for index in range(first, first + count):
        if back:
            live[index] = saved[index]
        else:
            saved[index] = live[index]


@kernel
def copy_state(s: Tables, island: Row, back: bool) -> None:
    """Save an island's state at the start of the step, or bring it `back` so that the step can be taken again."""
    index = island.first_member
    while index >= 0:
        member = s.members[index]
        member.stepped, member.travel = not back, 0.0
        if index < len(s.bodies):
            prefetch(s.bodies, index + 8, 9)
            _copy(s.bodies, s.saved_bodies, index, 1, back)
        else:
            cable, fixing = s.cables[index - len(s.bodies)], member.first_fixing
            _copy(s.cables, s.saved_cables, index - len(s.bodies), 1, back)
            _copy(s.points, s.saved_points, cable.first, cable.points, back)
            for point in range(cable.first, cable.first + cable.points):
                _copy(s.touches, s.saved_touches, TOUCHES * point, s.points[point].touches, back)
            while fixing >= 0:
                _copy(s.fixings, s.saved_fixings, fixing, 1, back)
                fixing = s.next_fixing[fixing]
        index = member.next
    index = island.first_joint
    while index >= 0:
        _copy(s.joints, s.saved_joints, index, 1, back)
        _copy(s.coordinates, s.saved_coordinates, 6 * index, 6, back)
        index = s.next_joint[index]
    index = island.first_gear
    while index >= 0:
        _copy(s.gears, s.saved_gears, index, 1, back)
        index = s.next_gear[index]
    index = island.first_pair
    while index >= 0:
        prefetch(s.pairs, index + 8, 12)  # The next island's pairs usually follow.
        prefetch(s.saved_contacts, index + 8, 9)
        _copy(s.pairs, s.saved_pairs, index, 1, back)
        _copy(s.pairs[index].contacts, s.saved_contacts[index].contacts, 0, s.pairs[index].count, back)
        index = s.next_pair[index]

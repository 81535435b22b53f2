"""The tables on which the solver works.

Positions are known at the ends of substeps, and velocities at their middles, as in the leapfrog method. A substep of
length `h` finds the impulses that act at its start, over the `kick` from the last middle to the next.

A large island does not fit the processor's cache, so its step takes as long as its tables take to read. That is why the
records that it has most of are narrow, and keep together the fields that are used together.
"""

from __future__ import annotations

from sim_backend.collision import records as geometry
from sim_backend.collision.records import BOUNDS, PATCH_POINTS
from sim_backend.dynamics.cable_records import (
    BALL_IN_GROOVE,
    CABLE,
    CLASP,
    FIXING,
    FLUID,
    GROOVE,
    POINT,
    TOUCH,
    WALL,
    WRAP,
)
from sim_backend.native.layout import (
    BYTE,
    INDEX,
    INT,
    QUAT,
    REAL,
    SINGLE,
    VEC2,
    VEC3,
    VEC6,
    Fields,
    array,
    in_cache_lines,
    record,
)

STEP, MAKE_ROWS = range(2)
"""The commands of the compiled library."""
DONE, EVENTFUL, NEEDS_ROWS, NEEDS_BLOCKS, NEEDS_PAIRS, NEEDS_NEIGHBOURS = range(6)
"""How a command ends. After the second, `control` has something to report. After the later ones nothing has moved."""
FRAME, DISTANCE, CONE = range(3)
"""Kinds of joint. The first has six coordinates. The others limit one, which stands as their x or their swing1."""
SCALAR, DISC, DISC_PARTNER = range(3)
"""The laws of rows, which `constraints/laws.py` states."""
AT_LOW, BELOW_SLOWEST, WITHIN, ABOVE_FASTEST, AT_HIGH, UNKNOWN = range(-2, 4)
"""The linear pieces of a law. Friction is `WITHIN` while it sticks, and `AT_HIGH` while it slips."""

PULLING = 6
"""The role of the row of a wire's segment. It is so stiff that its last impulse, not its rate, shows if it is taut."""

ROUGH_GRAVITY = 10.0
"""Tolerances and thresholds are scaled by weights at this gravity, in m/s², whatever that of the scene."""

USUAL_STEP = 1 / 240
"""Some stiffnesses and tolerances are scaled by this time, in seconds, so that a shorter step solves the same model."""

MATRIX3 = array(VEC3, 3)

CONTROL = record(
    step=REAL,
    gravity=VEC3,
    up=VEC3,
    sleeping=INT,  # Loose bodies that have come to rest may stop being stepped.
    posing=INT,  # Cables are being drawn after bodies that were placed by hand, so accuracy in time is of no account.
    # The following hold for one step.
    status=INT,
    failed=INT,  # This member's state stopped being finite, or else it is -1.
    unsolved=INT,  # This member's island did not converge in its shortest substep, or else it is -1.
    crushed=INT,  # The shapes of this pair are pressed deep into each other, or else it is -1.
    squashed=INT,  # This segment of a cable is pressed flat, or else it is -1.
    squashed_by=INT,  # This is a shape, or -1 - another segment.
    entwined=INT,  # This segment and the next named need shorter ones near them, or else it is -1.
    entwined_with=INT,
    entwined_finely=INT,  # They are short already, and need halving.
    contradicted=INT,  # This joint's locks, stops or gear cannot hold with the others, or else it is -1.
    overloaded=INT,  # Some joint has passed its break force or torque.
    free_pair=INT,
    neighbours=INT,
    coasting=INT,
    # The following hold for one island in one substep.
    h=REAL,
    kick=REAL,
    kicks=REAL,  # This is the sum over the substeps so far.
    struck=INT,  # One of those had an impact.
    elapsed=REAL,  # This share of the step has been taken.
    mass=REAL,
    change=REAL,  # This is the greatest change of speed, to which tolerances are proportional.
    nodes=INT,
    body_nodes=INT,  # The first nodes are bodies, and the rest are points of cables, and then clasps.
    rows=INT,
    first_direct=INT,  # Earlier rows are contacts within a heap, which are solved by iteration.
    first_touch=INT,  # Later rows are the contacts of cables.
    contacts=INT,
    touches=INT,
    wraps=INT,
    clasps=INT,
    searches=INT,
    heap=INT,
    loops=INT,
    powered=INT,  # A damper or a contact governs the motion, so a small error of energy does not build up.
    impact=INT,
    needs_mobility=INT,
    frictional=INT,  # Some rows are a disc. Otherwise none is carried either.
    springy=INT,  # Some drive is so lightly damped that it may ring.
    # The sparse factor is laid out for this graph.
    graph_nodes=INT,
    graph_edges=INT,
    blocks=INT,
    # These count the work since the tables were made.
    substeps=INT,
    rejections=INT,
    iterations=INT,
    factorisations=INT,
)

MOTION = record(trn=VEC3, rot=QUAT, vel=VEC3, angvel=VEC3)
"""A body's origin at the end of the last step."""
BODY_STATE: Fields = {
    "held_force": VEC3,  # The last step's force and torque act until the end of the lag.
    "held_torque": VEC3,
    "momentum": VEC3,  # This is the angular momentum.
    "still": REAL,
    "present_vel": VEC3,
    "present_spin": VEC3,
    "x": VEC3,  # This is the centre of mass.
    "q": QUAT,
    "lag": REAL,  # `vel`, `spin` and `momentum` are from this many seconds ago.
    "trial_x": VEC3,
    "trial_q": QUAT,
    "vel": VEC3,
    "spin": VEC3,
    "placed": INDEX,  # Its motion has been written, and its state is to start afresh from that.
    "asleep": INDEX,
}
BODY = in_cache_lines(
    record(
        **BODY_STATE,
        node=INDEX,
        fixed=INDEX,
        mechanism=INDEX,  # Bodies that joints connect share this number. For a loose body it is -1.
        grounded=INDEX,  # Its mechanism is joined to a fixed body.
        first_shape=INDEX,
        shapes=INDEX,
        mass=REAL,
        gravity_compensation=REAL,  # This share of its weight is cancelled.
        least_moment=REAL,
        radius=REAL,  # Its shapes lie within this distance of its centre of mass.
        damping=VEC2,
        force=VEC3,
        torque=VEC3,
        centre=VEC3,
        inertia=MATRIX3,
        weld=INDEX,  # Bodies that fixed joints hold together share this number, and do not collide.
        meets_ground=INDEX,
        first_group=INDEX,
        groups=INDEX,
        first_float=INDEX,
        floats=INDEX,
        holding=INT,  # It is a jaw that grips this cable, or else this is -1.
        # Cables pressed on it with this sum of normal forces at the end of the last step, and this mean force over it.
        pressed=REAL,
        cable_force=VEC3,
    )
)
GROUP = record(index=INT, enable=INT)
FLOAT = record(
    centre=VEC3,  # The centre of its volume lies here from its body's centre of mass, and its facets lie round that.
    rot=QUAT,
    radius=REAL,
    volume=REAL,
    share=REAL,  # It has this share of its body's volume.
    first_facet=INT,
    facets=INT,
    drag=VEC6,
    added=VEC6,
)
"""A shape as fluids see it, which `immersion.py` explains."""

JOINT_STATE: Fields = {
    "last_force": VEC3,  # This is of the last substep, while `force` and `torque` are means over the step.
    "force": VEC3,
    "torque": VEC3,
    "gap": REAL,
    "placed": INT,
}
JOINT = in_cache_lines(
    record(
        **JOINT_STATE,
        break_force=REAL,
        break_torque=REAL,
        free=INT,  # Bit k is set if its coordinate k is free.
        kind=BYTE,
        on=BYTE,
        ball=BYTE,
        closes_loop=BYTE,
        overloaded=BYTE,
        turns=BYTE,  # It turns about this many axes, of which the next two fields are the first and the last.
        first_turn=BYTE,
        last_turn=BYTE,
        a=INDEX,  # The socket is on body a, and the plug on body b.
        b=INDEX,
        first_row=INDEX,
        rows=INDEX,
        size=REAL,  # This length of its mechanism turns a mass into a moment of inertia.
        sock_arm=VEC3,  # The plug lies here from the centre of body a, and at `plug_arm` from that of body b.
        plug_arm=VEC3,
        sock_trn=VEC3,  # Connectors are placed from their body's centre of mass.
        sock_rot=QUAT,
        plug_trn=VEC3,
        plug_rot=QUAT,
    )
)
COORDINATE_STATE: Fields = {
    "pos": REAL,
    "vel": REAL,
    "rate": REAL,  # This is its mean speed over the last substep.
    "effort": REAL,
    "misfit": REAL,  # The geometry of an overconstrained loop leaves this error, which no force opposes.
    "inertia": REAL,  # The drive moves at least this inertia. It is worked out again when `inertia_age` runs out.
    "mobility": REAL,  # This is its change of speed for a unit impulse, with joints and gears alone.
    "inertia_age": INDEX,
    "probe": BYTE,  # Its `mobility` is wanted.
    "drive_piece": BYTE,
    "stop_piece": BYTE,
    "friction_piece": BYTE,
}
COORDINATE = record(
    **COORDINATE_STATE,
    direction=VEC3,  # Within a substep it is measured along or about this, and reaches `trial`.
    trial=REAL,
    curve=REAL,
    impulse=REAL,
)
"""One of a joint's six ways to move. Those of joint j are rows 6j to 6j + 5."""
AXIS = record(
    cyclic=INT,
    range=VEC2,
    vrange=VEC2,
    damping=REAL,
    friction=REAL,
    spring=REAL,
    damper=REAL,
    flim=REAL,
    no_load_speed=REAL,
    armature=REAL,
    passive_spring=REAL,
    passive_rest=REAL,
)
"""The settings of a free coordinate, in the row of the same number."""
GEAR = record(
    up=INT,
    down=INT,
    ratio=REAL,
    offset=REAL,
    positional=INT,
    backlash=REAL,
    efficiency=REAL,
    placed=INT,
    load=REAL,  # This acted on `down` in the last substep, and `loss` was lost from it.
    loss=REAL,
    row=INT,
)

CONTACT = record(
    point=VEC3,
    arm=VEC3,  # The point lies here from the centre of body b.
    normal=VEC3,
    gap=REAL,
    force=VEC3,  # This acted on body b in the last substep.
    bearing=REAL,  # This is the normal force from when it last had no overlap.
    rebound=REAL,  # It is due to part at this speed.
    approach=REAL,
    allowance=REAL,  # This is added to its gap if joints forbid its normal motion, which is known once it is `tested`.
    tested=BYTE,
    loaded=BYTE,
    slipping=BYTE,
    row=INDEX,
)
_PAIR_HEAD: Fields = {
    "used": BYTE,
    "seen": BYTE,
    "near": BYTE,
    "count": INDEX,
    "a": INDEX,  # These are shapes. The body of b can move.
    "b": INDEX,
    "axis": VEC3,  # This normal last showed how far apart the shapes are, and `normal` last gave their contacts.
    "normal": VEC3,
    "clearance": REAL,
    "rolling_torque": VEC3,
    "force": VEC3,  # This is the mean force on b over the last step.
    "first_found": INDEX,
    "found": INDEX,
    "rolling_row": INT,
}
PAIR = record(**_PAIR_HEAD, contacts=array(CONTACT, PATCH_POINTS))

MEMBER = record(
    reach=REAL,  # No point of it is expected to move further in this step.
    travel=REAL,
    active=BYTE,
    stepped=BYTE,
    level=BYTE,  # Its island's step was last divided by two to this power.
    next_level=BYTE,
    strayed=BYTE,
    redo=BYTE,
    patience=INDEX,  # Substeps may not grow for this many more.
    next_patience=INDEX,
    parent=INDEX,
    next=INDEX,
    first_neighbour=INDEX,
    first_fixing=INDEX,
    # The member that stands for an island heads its lists.
    first_member=INDEX,
    first_joint=INDEX,
    first_gear=INDEX,
    first_pair=INDEX,
)
"""What belongs to an island: the bodies, and after them the cables."""
NEIGHBOUR = record(other=INT, next=INT, force=VEC3)
"""A cable may touch the shape `other`, or the cable -1 - `other`. `force` is its mean on that shape in a step."""

NODE = record(
    body=INDEX,
    held=BYTE,  # It is part of a mechanism or touches one, so its contacts are not left to iteration.
    iterated=BYTE,
    mass=REAL,
    least_moment=REAL,
    inertia=MATRIX3,
    added_inertia=MATRIX3,
    load=REAL,
    swing_stiffness=REAL,  # This is ωᵀ·K·ω of its last angular velocity and its geometric stiffness.
    decay=VEC2,
    momentum=VEC6,  # It would have this momentum and angular momentum after the kick, with no constraint.
    before=VEC6,
    planned=VEC6,
)
"""A body as the solve of one substep sees it."""
ROW = in_cache_lines(
    record(
        law=BYTE,
        piece=BYTE,
        count=BYTE,
        role=BYTE,
        carried=BYTE,
        rigid=BYTE,
        lands=BYTE,
        normals=BYTE,
        rate=REAL,
        curve=REAL,
        impulse=REAL,
        step=REAL,
        factored_slope=REAL,
        penalty=REAL,
        offset=REAL,
        base=REAL,
        slope=REAL,
        nodes=array(INDEX, 8),
        imposed=REAL,
        source=INDEX,
        slack=SINGLE,
        coupling=REAL,
        mass=REAL,
        factored_coupling=REAL,
        play=SINGLE,
        faint=SINGLE,
        jacobian=array(VEC6, 8),
        first_normal=INDEX,
        dual=REAL,
        low=REAL,
        high=REAL,
        slowest=REAL,
        fastest=REAL,
        wall=REAL,
        droop=REAL,
        friction=REAL,
        direction=VEC3,
    )
)
"""One scalar constraint. `constraints/rows.py` says what the fields mean."""
COLUMN = record(
    size=INT,
    rank=INT,
    first_block=INT,
    blocks=INT,
    degree=INT,
    first_link=INT,
    mark=INT,
    earlier=INT,
    later=INT,
)
"""A node in the sparse factor, with the lists that finding an order needs."""
LINK = record(node=INT, next=INT)

SAVED = {"bodies": record(**BODY_STATE), "joints": record(**JOINT_STATE), "coordinates": record(**COORDINATE_STATE)}
SAVED |= {"pairs": record(**_PAIR_HEAD), "gears": GEAR}
SAVED |= {"cables": CABLE, "points": POINT, "fixings": FIXING, "touches": TOUCH}
"""The state of an island. Each table has a twin that holds the start of the step, so that it can be taken again."""
LAYOUT = {
    "control": CONTROL,
    **geometry.LAYOUT,
    **SAVED | {"bodies": BODY, "joints": JOINT, "coordinates": COORDINATE, "pairs": PAIR},
    **{f"saved_{name}": row for name, row in SAVED.items()},
    "saved_contacts": record(contacts=PAIR["contacts"]),
    "motions": MOTION,
    "axes": AXIS,
    "targets": VEC2,  # These are the target position and speed of each coordinate.
    "groups": GROUP,
    "exclusions": INT,  # These are sorted keys of pairs of bodies that never collide.
    "fluids": FLUID,
    "floats": FLOAT,
    "facets": record(corners=array(VEC3, 3)),
    "threaded": INT,  # This has a row for each cable and a column for each shape, with 1 where a wire runs through it.
    "apart": INT,  # This has a row for each cable and a column for each member, with 1 where they make no contact.
    "members": MEMBER,
    "neighbours": NEIGHBOUR,
    "coasting": INT,
    "next_joint": INT,
    "next_gear": INT,
    "next_pair": INT,
    "next_fixing": INT,
    "pair_siblings": INT,
    "shape_leaves": INT,
    "shape_boxes": BOUNDS,
    "segment_boxes": BOUNDS,
    "hits": INT,
    "trial_touches": TOUCH,
    "found_touches": TOUCH,
    "wraps": WRAP,
    "clasps": CLASP,
    "spare_grooves": GROOVE,
    "walls": WALL,
    "balls": BALL_IN_GROOVE,
    "contacts": CONTACT,
    "nodes": NODE,
    "rows": ROW,
    "spare_rows": ROW,  # This serves to add to the matrix what is no row of the solve.
    # These have six reals a node.
    "velocity": REAL,
    "residual": REAL,
    "direction": REAL,
    "pivots": REAL,
    "columns": COLUMN,
    "order": INT,
    "buckets": INT,
    "graph": INT,
    "links": LINK,
    "block_nodes": INT,
    "matrix": REAL,
}

"""The tables of cables and wires.

A point has four unknowns. Three are its velocity. In a cable the fourth is the spin of the segment that starts at it,
and in a wire it is the speed at which rope runs through it.
"""

from __future__ import annotations

from sim_backend.collision.records import BOUNDS, PEGS
from sim_backend.native.layout import INT, QUAT, REAL, VEC2, VEC3, VEC6, array, record

BALL, LOCK, GRIP, PULL = range(4)
"""Kinds of fixing."""
NODE, WINCH, SHEAVE, LEAVING, EYE = range(5)
"""Kinds of a wire's element. A sheave is two: the point at which the wire meets it, and that at which it leaves."""
SHORT = 1.5
"""A segment of no more than this many radii is short enough to take the shape of a knot."""
KINKED = 0.75
"""The short segments of an entwined cable must be shorter still if it turns by this much at a point, in radians."""
RUNNING = 0.005
"""A rope runs over something if it slips faster than this, in m/s."""
TAUT = 10.0
"""A rope is taut under this many times its own weight."""
TOUCHES = 24
"""Each point has this many rows of `touches`, for the contacts of its segment. A finely divided knot takes about 20."""

CABLE = record(
    first=INT,
    points=INT,
    first_fixing=INT,
    fixings=INT,
    guides=INT,
    wire=INT,
    flat=INT,  # Some of it has a rectangular section.
    capacity=INT,  # A wire may have up to this many points.
    resolution=REAL,
    line_density=REAL,
    first_box=INT,  # The tree of boxes round its segments starts at this row of `segment_boxes`.
    leaves=INT,
    friction_rule=INT,
    mass=REAL,
    length=REAL,
    damping=VEC2,
    drag=REAL,
    friction=VEC2,
    calm=INT,  # Its tension has changed smoothly for this many substeps.
    last_h=REAL,
    peak_tension=REAL,  # The peaks fade with time, and are the scale against which errors are judged.
    peak_energy=REAL,
    entwined=INT,  # It bore on the curve of a segment in the last substep, or was pinched on a body.
    entwined_tension=REAL,  # This is the mean of late of its greatest tension, or of nothing while it was not entwined.
    catching=REAL,  # Long segments in its island have been taut round each other for this long (`entwining.py`).
    dragged=REAL,  # A short segment in its island has been dragged through a pinch by this many radii.
    bounds=BOUNDS,
    node=INT,
    weight=REAL,  # The rod's force at the end of the substep has this weight in the one that acts.
    least_slack=REAL,
    curled=INT,  # It may touch itself.
    rough=INT,
    trial_peaks=VEC2,
)
CLASP_STATE = record(
    on=INT,
    x=VEC3,
    vel=VEC3,
    normal=VEC3,
    segments=array(INT, 2),  # Each cable has this segment and this direction at its apex.
    tangents=array(VEC3, 2),
    slips=VEC2,  # Each has been slipping at this speed of late.
)
"""A place where two cables are bent round each other (`clasps.py`)."""
GROOVE = record(
    on=INT,
    shape=INT,
    seat=VEC3,  # The cable's centre line goes through here and round this centre and axis, all in the body's frame.
    centre=VEC3,
    axis=VEC3,
    centred=INT,  # It rests on two walls, whose normal forces add up to `wedging` times its load.
    wedging=REAL,
)
"""The circle that stands for a groove beneath a segment (`grooves.py`)."""
POINT = record(
    # The following are its state. `strain` and `rest` are rotation vectors from the previous segment's frame.
    x=VEC3,
    vel=QUAT,
    q=QUAT,
    strain=VEC3,
    rest=VEC3,
    strain_step=VEC3,
    # The rod's force on it, and its segment's tension, are kept as `rod.py` needs them.
    force=QUAT,
    earlier_force=QUAT,
    force_memory=QUAT,
    pull=VEC3,
    bow=REAL,  # Its segment is this much longer than its chord, since it is bent round `wrap_shape` (`wraps.py`).
    easing=REAL,  # The part of it that no motion accounts for is being taken up at this speed.
    misfit=REAL,  # Since it was divided, its segment counts as this much longer still, which fades at this rate.
    misfit_rate=REAL,
    lasting_misfit=REAL,  # It fades to this (`cabling/bedding.py`).
    wound=REAL,  # Twist has made its segment's fibres this much longer since it was laid (`trapeze.py`).
    usual_tension=REAL,  # This is its segment's mean tension of late.
    lift=VEC3,  # Its chord cuts so deep that the shape is looked for from this far outside it.
    wrap_shape=INT,  # This is -1 for none, and -2 - the segment if it is bent round another cable.
    wrenches=array(VEC6, 3),  # These are the history of its wrench on that, as the three forces above are its own.
    seat=VEC3,  # That allows these curvatures at an edge and in the mean, and shares the bend among so many edges.
    groove=GROOVE,  # Its segment is taut in this.
    clasp=CLASP_STATE,  # This keeps a clasp that is near it from one substep to the next.
    # The following describe the segment that starts here. A cable's last point has none, and a `length` of 0.
    mass=REAL,
    spin=REAL,
    length=REAL,
    stiffness=QUAT,  # These are EI about x, EI about y, GJ and EA.
    trapeze=REAL,  # Each newton of tension adds this much to its GJ.
    lag=VEC3,  # These are the damping times of bend, twist and stretch.
    # The hinge between the previous segment and this one is zero at the ends and within a lock.
    hinge=VEC3,
    hinge_lag=VEC3,
    hinge_yields=VEC2,
    # The following hold within a substep.
    trial_q=QUAT,
    tangent=VEC3,
    span=REAL,
    start_span=REAL,
    trial_bow=REAL,
    trial_easing=REAL,
    trial_wound=REAL,
    wrap=INT,  # This is its segment's row of `wraps`, or -1.
    trial_tension=REAL,
    trial_strain=VEC3,
    known_force=QUAT,
    planned=VEC3,  # Contacts were sought for this displacement, give or take `slack`.
    slack=REAL,
    control=VEC3,  # These are its control point (`centre_line.py`), and the planned displacement of that.
    planned_control=VEC3,
    planned_q=QUAT,  # A flat segment is planned to have this frame, and to stay within `stray` of its box till then.
    stray=REAL,
    # The last step found the following.
    tension=REAL,
    moment=VEC3,
    sharper=VEC3,  # At a load, the cable bends as if its hinge had this much more strain (`sharp_bends.py`).
    contact_force=REAL,
    hardest=REAL,
    slip=REAL,
    substep_slip=REAL,
    touched=INT,
    touches=INT,
    trial_touches=INT,
    start=VEC3,
    cable=INT,
    round=INT,
    clear_a=INT,  # The segment passes through these two bodies.
    clear_b=INT,
    sunk=INT,  # It has been laid or posed, and has overlapped something ever since.
    still_sunk=INT,
    entwined=INT,  # Its segment is curved, and bore on a cable in the last substep.
    halvable=INT,  # Its segment could be divided if it were kinked.
    near_long=INT,  # Its segment, or one nearby, is long and could be divided.
    place=REAL,
    half=VEC2,
    radius=REAL,  # This is half its thickness, and `outer` is the radius of the circle round its section.
    outer=REAL,
    core=VEC2,  # To other cables its section is all within `rounding` of a rectangle of these half sides.
    rounding=REAL,
    area=REAL,
    contact_stiffness=REAL,
    squash=REAL,
    yields=VEC2,
    # The following are for wires alone, and `wires/` explains them.
    fixing=INT,  # This counts from its wire's first fixing, and is -1 for a point that is not pinned.
    flows=INT,
    arc=INT,
    row=INT,
    kink=REAL,
    held=REAL,
    idle=REAL,
    drift=VEC3,
    sway=VEC3,
    edge_shape=INT,  # A point that flows and is not pinned rides on an edge of this shape, unless this is -1.
    edge_place=VEC3,  # The edge runs through here, from its body's centre of mass and in that body's axes.
    edge_axis=VEC3,
    edge_radius=REAL,  # A bar is an edge too: its axis, with this radius round it.
)
TOUCH = record(
    segment=INT,
    other=INT,  # This is a shape, or -1 - the other segment.
    key=INT,
    clasp=INT,  # It acts on the node of this clasp in place of the other segment, or else this is -1.
    body=INT,
    share=REAL,
    normal=VEC3,
    gap=REAL,
    load=REAL,
    earlier_load=REAL,  # It bore this in the substep before.
    elastic=REAL,  # Its spring alone bears this, of which a contact that is `parting` gives back only the `load`.
    parting=INT,
    gentle=INT,  # It closes too slowly to be an impact, however quickly it takes over the load of a neighbour.
    friction=VEC3,
    slipping=INT,  # This is 1 for a creep, and 2 for a slide that has dynamic friction.
    slip=REAL,
    row=INT,
)
"""A contact of a cable's segment."""
WRAP = record(
    segment=INT,
    support=INT,  # This is a shape, or -1 - another cable's segment.
    clasp=INT,  # The node of this clasp stands for that segment, or else this is -1.
    distance=REAL,
    count=INT,
    pegs=array(VEC3, PEGS),  # These and the two directions are as in a rounding, but in the support's frame.
    direction=VEC3,
    outward=VEC3,
    radius=REAL,  # The cable's centre line goes round each peg at this radius.
    seat=VEC3,  # This is as in a point, but for a way that is square to the pegs.
    groove=GROOVE,
    stiffening=REAL,  # The cable's stiffness resists the bow as much as this extra tension would.
    unexplained=REAL,  # This much of the bow does not count yet.
    touch=INT,
    friction=REAL,
    last=VEC6,  # The support bore this wrench in the last substep, and `known` is the past's part of the next.
    known=VEC6,
    # The following describe the trial, in world axes. Each pair is for the segment's two ends.
    taut=INT,
    axis=VEC3,
    centres=array(VEC3, 2),
    levers=array(VEC3, 2),
    tangents=array(VEC3, 2),
    normals=array(VEC3, 2),
    legs=VEC2,
    chord=VEC3,
    span=REAL,
    length=REAL,
    shortest=VEC2,  # These are the shortest that its legs have been.
    tension=REAL,
    wrench=VEC6,
)
"""A cable's segment that is bent round something, within one substep."""
WALL = record(shape=INT, normal=VEC3, gap=REAL)
BALL_IN_GROOVE = record(
    centre=VEC3,
    outward=VEC3,
    shape=INT,
    hollow=INT,  # The surface beneath it rises to one side.
    centred=INT,  # These two are as in a groove.
    wedging=REAL,
)
CLASP = record(
    state=CLASP_STATE,
    node=INT,
    first=array(INT, 2),  # It answers for the contact between these two ranges of segments.
    last=array(INT, 2),
    ties=array(INT, 2),  # These are rows.
    headings=array(VEC3, 2),  # The cables run along these, which the state's tangents slowly follow.
    loads=VEC2,
    rubbing=VEC2,  # This sums each contact's load times its speed of slip.
)
"""A clasp within one substep."""
ELEMENT = record(
    kind=INT,
    centre=VEC3,  # This is in the body's frame. A sheave's pinned point lies at `bearing` round its connector's z.
    bearing=REAL,
    radius=REAL,
    wrap=INT,
    thrown=INT,  # Its leg has swung clear of the groove, or right round it.
    efficiency=REAL,
    inertia=REAL,
    friction=REAL,
    targetvel=REAL,
    flim=REAL,
    brake=REAL,
    stored=REAL,
    paid_out=REAL,
    rim_speed=REAL,
    load=REAL,  # Its first row put this force on the flow in the last substep, and was on that `piece`.
    piece=INT,
    force=REAL,  # A winch pulled with this mean force in the last step, on a rope whose peak was `tension`.
    tension=REAL,
    row=INT,
)
"""What a wire's fixing does besides pinning a point."""
FIXING = record(
    kind=INT,
    slides=INT,  # It is a guide, which the cable runs through.
    element=ELEMENT,
    on=INT,
    body=INT,
    segment=INT,  # It lies `share` of the way along this segment, and nearest to `point`.
    share=REAL,
    point=INT,
    trn=VEC3,  # Its pose is in its body's frame.
    rot=QUAT,
    trail=VEC3,  # Its body was placed by hand, and the cable starts the step this far behind.
    stiffness=REAL,
    lag=REAL,  # This is its damper over its spring.
    angular_stiffness=REAL,
    slip_force=REAL,
    rest=array(VEC3, 2),  # A lock has half a hinge before it and half a hinge after it.
    strain=array(VEC3, 2),
    sharper=array(VEC3, 2),
    moment=array(VEC3, 2),
    force=VEC3,  # The force and the torque are the cable's on the body.
    torque=VEC3,
    peak_force=REAL,  # This is the greatest in any substep of the last step.
    slid=REAL,
    limpness=REAL,  # These two shape the curve that a guide holds (`guides.py`).
    half_turn=REAL,
    ring=VEC3,  # This is where the guide holds that curve in this substep.
    misfit=VEC3,  # The curve was laid this far from the ring, `age` steps ago.
    age=REAL,
    first_row=INT,
    rows=INT,
    arm=VEC3,
)
FLUID = record(density=REAL, velocity=VEC3, level=REAL, bodies=INT)

RUBBED_BY = 8
"""A segment remembers up to this many of the things that have rubbed it furthest."""
PLACE_PEAKS = record(
    zone=INT,  # This numbers its segment's material.
    against=array(INT, RUBBED_BY),
    rubbed=array(REAL, RUBBED_BY),
    worst=QUAT,  # These are its greatest curvature, twist, tension and contact force, and when each was.
    when=QUAT,
    compression=VEC2,  # This is the furthest that its tension has been below zero, and when.
)
"""The worst that a point, and the segment that starts at it, have been through."""
RUBBING = record(step=INT, slip=REAL, distance=REAL, force=REAL, start=REAL, end=REAL)
CLAMP_PEAKS = record(force=REAL, time=REAL, torque=REAL)
PEAKS_CONTROL = record(time=REAL, steps=INT, stretch=INT, stretches=INT, first=INT)
PEAKS_LAYOUT = {
    "control": PEAKS_CONTROL,
    "points": POINT,
    "marks": INT,  # These are the rows in `points` of the points of the model, each of which has a row of `places`.
    "fixings": FIXING,
    "places": PLACE_PEAKS,
    "peaks": VEC3,  # For each zone, quantity and stretch of time, these are the worst value, its time and its place.
    "rubbings": RUBBING,
    "rubbing_rows": INT,
    "clamps": CLAMP_PEAKS,
    "bends": VEC3,  # These are the strains at the inner points of the model, and then on both sides of each fixing.
}
"""The tables of the library that keeps one cable's peak loads."""

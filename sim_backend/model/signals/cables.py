"""The rows of the table of signals that belong to cables, their materials and grippers: name, unit, help."""

from __future__ import annotations

from sim_backend.model.cables import DIRECTIONS, Cable

_UNROUTED = 10**5
"""Stands for the number of segments while a file is being read."""

MATERIAL = (
    ("density", "kg/m³", "Density. Writing it overrules mass_per_length"),
    ("young", "Pa", "Young's modulus. Writing it sets every direction"),
    ("poisson", "", "Poisson's ratio"),
    ("damping", "s", "Viscous stress over modulus times rate of strain. Writing it sets every direction"),
    *((f"young_{way}", "Pa", f"Young's modulus in {way}") for way in DIRECTIONS),
    *((f"damping_{way}", "s", f"Damping in {way}") for way in DIRECTIONS),
    ("yield_bend", "N·m", "The torque past which it bends for good; 0 for none"),
    ("yield_twist", "N·m", "The torque past which it twists for good; 0 for none"),
    ("mass_per_length", "kg/m", "Mass per length"),
    ("bend_stiffness", "N·m²", "EI"),
    ("twist_stiffness", "N·m²", "GJ"),
    ("stretch_stiffness", "N", "EA"),
    ("min_bend_radius", "m", "The tightest bend that it is rated for; 0 for no limit"),
    ("max_twist", "rad/m", "The most twist that it is rated for; 0 for no limit"),
    ("max_tension", "N", "The most tension that it is rated for; 0 for no limit"),
)
GRIPPER = (
    ("holding", "", "1 while it holds a cable", 1),
    ("at", "m", "The length along the cable at which it holds", 1),
    ("force", "N", "The cable's force on it, in world axes", 3),
)


def cable_rows(cable: Cable) -> tuple[tuple[str, str, str, int, int], ...]:
    """Return name, unit, help, the number of components, and how many of them make a row (0 for a plain list)."""
    n = cable.segments or _UNROUTED
    return (
        ("points", "m", "The ends of its segments, in the world frame", 3 * (n + 1), 3),
        ("tension", "N", "The tension of each segment", n, 0),
        ("curvature", "1/m", "The curvature between each two segments", n - 1, 0),
        ("twist", "rad/m", "The twist between each two segments", n - 1, 0),
        ("bend_torque", "N·m", "The bending torque between each two segments", n - 1, 0),
        ("twist_torque", "N·m", "The twisting torque between each two segments", n - 1, 0),
        ("contact_force", "N", "The sum of the normal forces on each segment", n, 0),
        ("nodes", "m", "Where each of its nodes is now, in the world frame", 3 * len(cable.nodes), 3),
        ("length", "m", "Its present length", 1, 0),
        ("rest_length", "m", "Its length without tension", 1, 0),
        ("mass", "kg", "Mass", 1, 0),
        ("min_bend_radius", "m", "The radius of its tightest bend", 1, 0),
    )

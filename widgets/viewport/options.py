"""What the user chooses to see."""

import enum


class ViewMode(enum.Enum):
    """Which shapes are drawn: the visual ones, the collision ones or both."""

    VISUAL = "visual"
    PHYSICS = "physics"
    BOTH = "both"


class Overlay(enum.Enum):
    """A kind of marker that can be drawn over the bodies."""

    JOINT_AXES = "joint_axes"
    FRAMES = "frames"
    CONTACTS = "contacts"
    CENTRES_OF_MASS = "centres_of_mass"

"""What the user chooses to see."""

import enum


class ViewMode(enum.Enum):
    VISUAL = "visual"
    PHYSICS = "physics"
    BOTH = "both"


class Overlay(enum.Enum):
    JOINT_AXES = "joint_axes"
    FRAMES = "frames"
    CONTACTS = "contacts"
    CENTRES_OF_MASS = "centres_of_mass"

"""URDF and xacro files, as ROS packages and CAD exporters have them."""

from pathlib import Path

from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.drives import with_speed_drives
from sim_backend.formats.urdf.located import remember_location
from sim_backend.formats.urdf.robot import read_urdf
from sim_backend.formats.urdf.xacro.expansion import PREFIX

__all__ = ["is_urdf", "read_urdf", "remember_location", "with_speed_drives"]

_ENDINGS = (".urdf", ".xacro")


def is_urdf(root: Element) -> bool:
    telling = any(child.tag == "link" or child.tag.startswith(PREFIX) for child in root.children)
    return Path(root.span.file).suffix.lower() in _ENDINGS or (root.tag == "robot" and telling)

"""Every element and attribute of robot, conf and scene files. The reader, the editor and the manual all go by this."""

from sim_backend.formats.elements.bodies import BODY_ELEMENTS
from sim_backend.formats.elements.cables import CABLE_ELEMENTS
from sim_backend.formats.elements.common import ANYWHERE, AXES, JOINTS, MESH_ENDINGS, SENSORS, SHAPES, UNIT_ATTRIBUTES
from sim_backend.formats.elements.conf import CONF_ELEMENTS
from sim_backend.formats.elements.joints import AXIS_ATTRIBUTES, JOINT_ELEMENTS
from sim_backend.formats.elements.programs import PROGRAM_ELEMENTS
from sim_backend.formats.elements.reuse import REUSE_ELEMENTS
from sim_backend.formats.elements.scenes import SCENE_ELEMENTS
from sim_backend.formats.elements.sensors import SENSOR_ELEMENTS
from sim_backend.formats.elements.studies import STUDY_ELEMENTS
from sim_backend.formats.elements.wires import WIRE_ELEMENTS

__all__ = [
    "ANYWHERE",
    "AXES",
    "AXIS_ATTRIBUTES",
    "ELEMENTS",
    "JOINTS",
    "MESH_ENDINGS",
    "SECTIONS",
    "SENSORS",
    "SHAPES",
    "UNIT_ATTRIBUTES",
]

SECTIONS = {
    "Bodies and shapes": BODY_ELEMENTS,
    "Joints": JOINT_ELEMENTS,
    "Sensors": SENSOR_ELEMENTS,
    "Reuse": REUSE_ELEMENTS,
    "Scenes": SCENE_ELEMENTS,
    "Targets and programs": PROGRAM_ELEMENTS,
    "Conf files": CONF_ELEMENTS,
    "Cables": CABLE_ELEMENTS,
    "Studies": STUDY_ELEMENTS,
    "Wires": WIRE_ELEMENTS,
}
ELEMENTS = {spec.tag: spec for section in SECTIONS.values() for spec in section}

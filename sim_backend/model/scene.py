"""The frozen description of everything that is loaded, in SI units, whatever files it came from."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from msgspec import Struct

from sim_backend.model.bodies import Body, Camera, Connector, Light
from sim_backend.model.cables import Cable, CableMaterial, CrossSection, Fluid, Gripper
from sim_backend.model.joints import Axis, Gear, Joint
from sim_backend.model.pose import UNIT_VECTORS, Pose, Vec3
from sim_backend.model.programs import Program, SuctionCup, Target
from sim_backend.model.robots import Controller, Robot
from sim_backend.model.sensors import Sensor
from sim_backend.model.shapes import Appearance, Mesh, Surface
from sim_backend.model.source import NOWHERE, Origin
from sim_backend.model.studies import Study, Variable
from sim_backend.model.wires import Wire, WireElement

STANDARD_GRAVITY = 9.80665
DEFAULT_TIMESTEP = 1 / 240


class Ground(Struct, frozen=True):
    """An infinite plane normal to the up axis."""

    height: float = 0.0
    surface: Surface = Surface(static_friction=1.0, dynamic_friction=1.0)
    appearance: Appearance | None = None
    """If this is None, the viewport's theme decides how the ground looks."""
    origin: Origin = NOWHERE


class View(Struct, frozen=True):
    """The camera position with which a scene opens."""

    eye: Vec3
    target: Vec3


class ContactGroup(Struct, frozen=True):
    """Turns contact on or off between every two of its bodies. A later group overrules an earlier one."""

    bodies: tuple[str, ...]
    enable: bool = True


class Model(Struct, frozen=True, dict=True):
    """The immutable description of everything that is loaded.

    Paths are unique, and each names one body, connector, joint, camera, light or controller.
    """

    file: str = ""
    """This is the scene's file. It is empty where robots stand in the default scene."""
    files: tuple[str, ...] = ()
    """The model depends on these files: texts, meshes, materials, textures, saved states, tables and plug-ins."""
    linked_files: tuple[str, ...] = ()
    """These `files` are reached through a symbolic link that leads out of the folder in which they are named."""
    description: str = ""
    up: Literal["y", "z"] = "y"
    gravity: Vec3 = (0.0, -STANDARD_GRAVITY, 0.0)
    timestep: float | None = None
    ground: Ground | None = None
    sky: bool = False
    equilibrate: bool = False
    """If true, a run starts with the cables, the wires and what hangs on them at rest."""
    view: View | None = None
    robots: tuple[Robot, ...] = ()
    bodies: tuple[Body, ...] = ()
    connectors: tuple[Connector, ...] = ()
    joints: tuple[Joint, ...] = ()
    gears: tuple[Gear, ...] = ()
    cameras: tuple[Camera, ...] = ()
    lights: tuple[Light, ...] = ()
    sensors: tuple[Sensor, ...] = ()
    contact_groups: tuple[ContactGroup, ...] = ()
    controllers: tuple[Controller, ...] = ()
    meshes: dict[str, Mesh] = {}
    images: dict[str, bytes] = {}
    """This holds the bytes of each texture file, by a digest of its content."""
    cable_materials: tuple[CableMaterial, ...] = ()
    cables: tuple[Cable, ...] = ()
    wires: tuple[Wire, ...] = ()
    fluids: tuple[Fluid, ...] = ()
    grippers: tuple[Gripper, ...] = ()
    suction_cups: tuple[SuctionCup, ...] = ()
    targets: tuple[Target, ...] = ()
    programs: tuple[Program, ...] = ()
    program: str = ""
    """This is the file of the table that a cable check plays."""
    variables: tuple[Variable, ...] = ()
    """These belong to the file that was opened first, and to what it brings in."""
    studies: tuple[Study, ...] = ()

    @property
    def empty(self) -> bool:
        """Whether there is nothing to simulate."""
        return not (self.bodies or self.cables or self.wires)

    @property
    def up_vector(self) -> Vec3:
        return UNIT_VECTORS["xyz".index(self.up)]

    @cached_property
    def body_index(self) -> dict[str, int]:
        return {body.path: index for index, body in enumerate(self.bodies)}

    @cached_property
    def body(self) -> dict[str, Body]:
        return {body.path: body for body in self.bodies}

    @cached_property
    def connector(self) -> dict[str, Connector]:
        return {connector.path: connector for connector in self.connectors}

    @cached_property
    def joint(self) -> dict[str, Joint]:
        return {joint.path: joint for joint in self.joints}

    @cached_property
    def sensor(self) -> dict[str, Sensor]:
        return {sensor.path: sensor for sensor in self.sensors}

    @cached_property
    def robot(self) -> dict[str, Robot]:
        return {robot.name: robot for robot in self.robots}

    @cached_property
    def axis(self) -> dict[str, Axis]:
        """Return every moving axis by path, in the order that frames use."""
        return {path: axis for joint in self.joints for path, axis in zip(joint.axis_paths, joint.axes, strict=True)}

    @cached_property
    def joint_of_axis(self) -> dict[str, Joint]:
        return {path: joint for joint in self.joints for path in joint.axis_paths}

    @cached_property
    def cable(self) -> dict[str, Cable]:
        return {cable.path: cable for cable in self.cables}

    @cached_property
    def wire(self) -> dict[str, Wire]:
        return {wire.path: wire for wire in self.wires}

    @cached_property
    def wire_element(self) -> dict[str, WireElement]:
        return {element.path: element for wire in self.wires for element in wire.elements}

    @cached_property
    def winch(self) -> dict[str, WireElement]:
        return {path: element for path, element in self.wire_element.items() if element.kind == "winch"}

    def wire_poses(self, wire: Wire, bodies: Mapping[str, Pose] | None = None) -> list[Pose]:
        """Return the world pose of each of a wire's elements, with the bodies at these poses or else as they start."""
        poses = []
        for element in wire.elements:
            if connector := self.connector.get(element.connector):
                poses.append((bodies[connector.body] if bodies else self.body[connector.body].pose) @ connector.pose)
            else:
                poses.append(Pose(element.point))
        return poses

    @cached_property
    def cable_material(self) -> dict[str, CableMaterial]:
        return {material.path: material for material in self.cable_materials}

    @cached_property
    def target(self) -> dict[str, Target]:
        return {target.path: target for target in self.targets}

    @property
    def checked_program(self) -> Program | None:
        """Return the program that a cable check runs unless told otherwise.

        That is the last table, or else the last program of a robot that holds a cable or a wire, or else the last.
        """
        holders = [anchor.body for cable in self.cables for anchor in cable.route.anchors]
        holders += [self.connector[it.connector].body for it in self.wire_element.values() if it.connector]

        def rank(program: Program) -> tuple[bool, ...]:
            moves_one = not program.robot or any(body.startswith(f"{program.robot}/") for body in holders)
            return bool(program.file), bool(program.instructions), bool(program.file or (holders and moves_one))

        return max(reversed(self.programs), key=rank, default=None)

    @cached_property
    def spring_axes(self) -> frozenset[str]:
        """The axes along which `spring` elements act. Their force follows from the state, with no step."""
        springs = (joint for joint in self.joints if joint.kind == "spring")
        return frozenset(path for joint in springs for path in joint.axis_paths if not self.axis[path].turns)

    def teaches(self, robot: str) -> bool:
        """Whether the scene has targets or programs for a robot. They then take the place of its poses file."""
        return any(it.robot == robot for it in self.targets) or any(it.robot == robot for it in self.programs)

    @property
    def cable_makeups(self) -> list[tuple[str, CrossSection]]:
        """Return the material and the cross-section of each cable's segments, and then of each wire."""
        of_cables = [makeup for cable in self.cables for makeup in cable.makeup]
        return of_cables + [(wire.material, wire.section) for wire in self.wires]

    @property
    def robot_prefix(self) -> str:
        """Return the start of the only robot's paths, which labels leave out. It is empty if there are several."""
        return f"{self.robots[0].name}/" if len(self.robots) == 1 else ""

    def ends(self, joint: Joint) -> tuple[str, str]:
        """Return the bodies that hold a joint's socket and its plug."""
        return self.connector[joint.sock].body, self.connector[joint.plug].body

"""Making one model out of others: moving, joining and taking apart."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.model.pose import Pose, rotate
from sim_backend.model.scene import ContactGroup, Model
from sim_backend.model.sensors import Encoder
from sim_backend.model.shapes import MeshShape
from sim_backend.model.wires import Wire, WireElement, taut_path


def moved(model: Model, pose: Pose) -> Model:
    """Return the model with every body carried by `pose`. Gravity and the ground stay as they are."""
    bodies = tuple(
        replace(body, pose=pose @ body.pose, vel=rotate(pose.rot, body.vel), angvel=rotate(pose.rot, body.angvel))
        for body in model.bodies
    )
    cables, wires = tuple(it.moved(pose) for it in model.cables), tuple(it.moved(pose) for it in model.wires)
    return replace(model, bodies=bodies, cables=cables, wires=wires)


def merged(scene: Model, addition: Model) -> Model:
    """Return `scene` with the parts of `addition`, whose paths must be new to it. Its settings stay its own."""
    return replace(
        scene,
        files=tuple(dict.fromkeys(scene.files + addition.files)),
        linked_files=scene.linked_files + addition.linked_files,
        robots=scene.robots + addition.robots,
        bodies=scene.bodies + addition.bodies,
        connectors=scene.connectors + addition.connectors,
        joints=scene.joints + addition.joints,
        gears=scene.gears + addition.gears,
        cameras=scene.cameras + addition.cameras,
        lights=scene.lights + addition.lights,
        sensors=scene.sensors + addition.sensors,
        contact_groups=scene.contact_groups + addition.contact_groups,
        controllers=scene.controllers + addition.controllers,
        meshes=scene.meshes | addition.meshes,
        images=scene.images | addition.images,
        cable_materials=scene.cable_materials + addition.cable_materials,
        cables=scene.cables + addition.cables,
        wires=scene.wires + addition.wires,
        fluids=scene.fluids + addition.fluids,
        grippers=scene.grippers + addition.grippers,
        suction_cups=scene.suction_cups + addition.suction_cups,
        targets=scene.targets + addition.targets,
        programs=scene.programs + addition.programs,
    )


def _released(model: Model, wire: Wire, connectors: set[str]) -> Wire:
    """Return a wire of the same length in which the elements on these connectors are points that it starts through."""
    path = taut_path(wire.elements, model.wire_poses(wire))
    elements, legs, arcs = list(wire.elements), list(wire.legs), list(wire.arcs)
    for i, element in enumerate(wire.elements):
        if element.connector in connectors:
            elements[i] = WireElement("node", element.path, point=path.arrivals[i], origin=element.origin)
            if arcs[i]:
                legs[i], arcs[i] = legs[i] + arcs[i], 0.0
    return replace(wire, elements=tuple(elements), legs=tuple(legs), arcs=tuple(arcs))


def without_robot(model: Model, name: str) -> Model:
    """Return the model with neither that robot nor the joints, gears and controller ports that refer to it."""
    owns = model.robot[name].owns
    bodies = tuple(body for body in model.bodies if not owns(body.path))
    joints = tuple(joint for joint in model.joints if not any(map(owns, model.ends(joint))))
    lost = {joint.path for joint in model.joints} - {joint.path for joint in joints}
    lost |= {path for joint in lost for path in model.joint[joint].axis_paths} | {name}

    gone = {path for path in model.body if owns(path)}
    connectors = {connector.path for connector in model.connectors if connector.body in gone}
    cables = tuple(cable.without(gone, connectors) for cable in model.cables if not owns(cable.path))
    wires = tuple(_released(model, wire, connectors) for wire in model.wires if not owns(wire.path))
    lost |= model.wire_element.keys() - {it.path for wire in wires for it in wire.elements if it.connector}
    used = {material for cable in cables for material, _ in cable.makeup} | {wire.material for wire in wires}
    lost |= {it.path for it in model.grippers if it.frame in connectors or {it.jaw_a, it.jaw_b} & gone}
    lost |= {it.path for it in model.sensors if it.body in gone or (isinstance(it, Encoder) and it.axis in lost)}

    def stays(signal: str) -> bool:
        path = signal.rpartition(".")[0]
        return not owns(path) and path not in lost

    shapes = [shape for body in bodies for shape in body.shapes]
    meshes = {key for s in shapes if isinstance(s.geometry, MeshShape) for key in (s.geometry.mesh, *s.geometry.hulls)}
    textures = {shape.appearance.texture for shape in shapes}
    if model.ground and model.ground.appearance:
        textures.add(model.ground.appearance.texture)
    groups = (ContactGroup(tuple(b for b in g.bodies if not owns(b)), g.enable) for g in model.contact_groups)
    return replace(
        model,
        robots=tuple(robot for robot in model.robots if robot.name != name),
        bodies=bodies,
        connectors=tuple(connector for connector in model.connectors if not owns(connector.body)),
        joints=joints,
        gears=tuple(gear for gear in model.gears if gear.up not in lost and gear.down not in lost),
        cameras=tuple(camera for camera in model.cameras if not owns(camera.body)),
        lights=tuple(light for light in model.lights if not owns(light.body)),
        sensors=tuple(it for it in model.sensors if it.path not in lost),
        contact_groups=tuple(group for group in groups if group.bodies),
        controllers=tuple(
            replace(
                controller,
                inputs=tuple(port for port in controller.inputs if stays(port.signal)),
                outputs=tuple(port for port in controller.outputs if stays(port.signal)),
            )
            for controller in model.controllers
            if controller.robot != name
        ),
        meshes={key: mesh for key, mesh in model.meshes.items() if key in meshes},
        images={key: image for key, image in model.images.items() if key in textures},
        cable_materials=tuple(it for it in model.cable_materials if it.path in used or not owns(it.path)),
        cables=cables,
        wires=wires,
        grippers=tuple(it for it in model.grippers if it.path not in lost and not owns(it.path)),
        suction_cups=tuple(it for it in model.suction_cups if it.path not in connectors),
        targets=tuple(it for it in model.targets if it.robot != name and it.frame not in gone | connectors),
        programs=tuple(it for it in model.programs if it.robot != name),
    )

"""The poses file of a robot that a scene places. The scene shows it until it has targets of its own. No Qt."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.editing.scene import programming
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats.data.poses import PoseBook, as_programs
from sim_backend.model.programs import JointMove, Program, Target


def copy_into_scene(editor: SceneEditor, robot: str, book: PoseBook) -> tuple[dict[str, str], dict[str, str]]:
    """Write a robot's own poses and sequences into the scene, and return the names that each got there."""
    programs, targets = as_programs(book, robot)
    taken: set[str] = set()

    def named(wanted: str) -> str:
        taken.add(name := programming.free_name(editor.outline, wanted, robot, taken))
        return name

    poses, sequences = ({name: named(name) for name in group} for group in (targets, programs))
    # The file may be older than the robot. What could not run is left out of the copy, and stays in the file.
    new_targets = [
        Target(poses[name], robot, {axis: at for axis, at in it.joints.items() if axis in editor.model.axis})
        for name, it in targets.items()
    ]
    new_programs = []
    for name, program in programs.items():
        steps = (it for it in program.instructions if not isinstance(it, JointMove) or it.to in poses)
        renamed = tuple(replace(it, to=poses[it.to]) if isinstance(it, JointMove) else it for it in steps)
        new_programs.append(Program(sequences[name], robot, renamed))
    programming.add_all(editor, new_targets, new_programs)
    editor.refresh()
    return poses, sequences

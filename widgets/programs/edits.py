"""What the Program panel's buttons do to the scene's text. Each public method is one undo step."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from sim_backend.editing.scene import deleting, naming, programming, properties
from sim_backend.model import programs as p
from sim_backend.model.pose import Pose
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.frames import Frame
from widgets.programs import teaching
from widgets.programs.state import ProgramState
from widgets.scene_tools.tool_frames import approach_axis, moved_with


class ProgramEdits:
    """Edits the chosen program, and the selected steps and target."""

    def __init__(self, state: ProgramState) -> None:
        self._state, self._editor, self._client = state, state.session.editor, state.bench.client

    def teach(self, *, joints: bool) -> None:
        state = self._state
        if state.change("Teach Target", lambda: setattr(state, "target", self._add(self._taught(joints=joints)))):
            state.select_target(state.target)

    def reteach(self) -> None:
        """Move the selected target to where the robot is. It keeps its kind and its frame."""
        state = self._state

        def edit() -> None:
            old = state.targets[state.target]
            if old.pose:
                pose = self._tool_pose(old.frame)
                programming.set_pose(self._editor, old.path, pose, old.frame, oriented=old.oriented)
            if old.joints:
                everything = teaching.present_pose(self._client.model, self._frame, state.robot)
                kept = {axis: value for axis, value in everything.items() if axis in old.joints}
                self._editor.refresh()
                programming.set_joints(self._editor, old.path, self._arm_pose() | kept)

        state.change("Teach Target", edit)

    def place_target(self, pose: Pose, frame: str, *, turned: bool = False) -> None:
        """Put the selected target at a pose in a frame."""
        state = self._state

        def edit() -> None:
            oriented = turned or state.targets[state.target].oriented
            programming.set_pose(self._editor, state.target, teaching.rounded(pose), frame, oriented=oriented)

        state.change("Move Target", edit)

    def attach_target(self, frame: str) -> None:
        """Have the selected target move with a body, or stay in the world, from where it is shown."""
        target, model = self._state.targets[self._state.target], self._client.model
        if target.pose:
            old, new = (teaching.shown_pose(model, self._frame, it) for it in (target.frame, frame))
            self.place_target(new.inverse() @ old @ target.pose, frame)

    def rename_target(self, name: str) -> None:
        state, name = self._state, programming.element_name(name)
        state.change("Rename", lambda: setattr(state, "target", naming.rename(self._editor, state.target, name)))

    def delete_target(self) -> None:
        state = self._state
        if state.change("Delete Target", lambda: programming.delete_target(self._editor, state.target)):
            state.select_steps([])

    def add_move(self, kind: type[p.Move]) -> None:
        """Add a move to the selected target or, if there is none, to a new one where the robot is."""

        def steps() -> list[p.Instruction]:
            return [kind(self._state.target or self._add(self._taught(joints=kind is p.JointMove)))]

        self._insert("Add Move", steps)

    def add_visit(self, action: p.Grip | p.Release) -> None:
        """Add the steps that pick or place at the selected target, or where the tool is."""
        state, word = self._state, "pick" if isinstance(action, p.Grip) else "place"

        def steps() -> list[p.Instruction]:
            at = state.targets.get(state.target) or self._taught(joints=False)
            if not (at.pose and at.oriented):
                raise LinkworkError(f'"{at.path}" is no full pose in space, so there is no line on which to come in.')
            name = state.target or self._add(replace(at, path=f"{word}_{at.frame}", joints={}))
            pose = teaching.backed_off(at.pose, approach_axis(state.model, state.tool), state.approach)
            above = self._add(replace(at, path=f"above_{name.removeprefix(word + '_')}", pose=teaching.rounded(pose)))
            return teaching.visit(above, name, action)

        self._insert(f"Add {word.title()}", steps)

    def add_step(self, step: p.Instruction) -> None:
        self._insert("Add Step", lambda: [step])

    def add_set(self) -> None:
        """Add a step that writes a likely signal with the value that it starts with, for the user to change."""
        model, state = self._state.model, self._state
        axis = next(iter(teaching.jaw_axes(model, state.tool)), teaching.axes_of(model, state.robot)[-1])
        self.add_step(p.SetValue(f"{axis}.targetpos", model.axis[axis].targetpos))

    def repeat(self) -> None:
        """Put the selected steps, or else all, in a repeat."""
        state = self._state
        steps = state.steps or list(range(len(state.program.steps)))
        if state.change("Repeat", lambda: programming.repeat_instructions(self._editor, state.program_name, steps, 2)):
            state.select_steps(steps[:1])

    def revise(self, revised: Callable[[p.Instruction], p.Instruction]) -> None:
        """Replace each selected step by what `revised` makes of it."""
        state = self._state

        def edit() -> None:
            for index in state.steps:
                if (new := revised(old := state.program.steps[index])) != old:
                    programming.replace_instruction(self._editor, state.program_name, index, new)

        state.change("Change Step", edit)

    def remove_steps(self) -> None:
        state, steps = self._state, self._state.steps
        if state.change(
            "Remove Step", lambda: programming.remove_instructions(self._editor, state.program_name, steps)
        ):
            count = len(state.program.steps)
            state.select_steps([min(steps[0], count - 1)] if count else [])

    def neighbour(self, direction: int) -> int | None:
        """Return the step just before or after the selected ones, if it is in the same repeat as they are."""
        steps, depths = self._state.steps, [depth for depth, _ in p.outlined(self._state.program.instructions)]
        if not steps or min(depths[index] for index in steps) < depths[steps[0]]:
            return None
        onward = range(steps[0] - 1, -1, -1) if direction < 0 else range(steps[-1] + 1, len(depths))
        found = next((index for index in onward if depths[index] <= depths[steps[0]]), None)
        return found if found is not None and depths[found] == depths[steps[0]] else None

    def shift_steps(self, direction: int) -> None:
        state, steps = self._state, self._state.steps
        if (other := self.neighbour(direction)) is not None:
            runs, passed = sorted([steps, [other]]), _size(state.program.steps[other])
            if state.change("Reorder", lambda: programming.swap_instructions(self._editor, state.program_name, *runs)):
                state.select_steps(index + direction * passed for index in steps)

    def new_program(self) -> None:
        if self._state.change("Add Program", self._state.add_program):
            self._state.select_steps([])

    def rename_program(self, name: str) -> None:
        state, name = self._state, programming.element_name(name)
        self._in_program(lambda path: setattr(state, "program_name", naming.rename(self._editor, path, name)))

    def delete_program(self) -> None:
        self._state.change("Delete Program", lambda: deleting.delete(self._editor, [self._state.program_name]))

    def set_tool(self, tool: str) -> None:
        if self._in_program(lambda path: programming.set_tool(self._editor, path, tool)):
            self._state.ik.choose(tool)

    def set_acceleration(self, share: float) -> None:
        self._in_program(lambda path: properties.set_value(self._editor, [path], "acceleration", [f"{share * 100:g}%"]))

    def add_suction_cup(self) -> None:
        """Put a cup on the tool, and make it the tool."""
        state, cups = self._state, []

        def edit(program: str) -> None:
            cups.append(teaching.mount_suction_cup(self._editor, self._tool))
            programming.set_tool(self._editor, program, cups[0])

        if self._in_program(edit, "Add Suction Cup"):
            state.bench.sync.flush(lambda: state.ik.choose(cups[0]))
            state.bench.selection.set(cups)
            state.bench.messages.said.emit(f'"{cups[0]}" is now the tool of "{state.program_name}".')

    def _in_program(self, edit: Callable[[str], object], label: str = "Change Program") -> bool:
        state = self._state

        def run() -> None:
            if not state.program.path:
                state.add_program()
            edit(state.program_name)

        return state.change(label, run)

    def _insert(self, label: str, make: Callable[[], Sequence[p.Instruction]]) -> None:
        """Add steps after the selected one, or last in a selected repeat, or else at the end. Select the last."""
        state, places = self._state, []

        def edit(program: str) -> None:
            steps, outline = state.program.steps, p.outlined(state.program.instructions)
            top_level = [index for index, (depth, _) in enumerate(outline) if not depth]
            after, inside = (state.steps or top_level or [-1])[-1], bool(state.steps)
            place = after + _size(steps[after]) if steps else 0
            for step in make():
                programming.insert_instruction(self._editor, program, after + 1, step, inside=inside)
                places.append(place)
                after, place = place, place + 1

        if self._in_program(edit, label):
            state.target = ""
            state.select_steps(places[-1:])

    @property
    def _frame(self) -> Frame:
        if not self._client.frame:
            raise LinkworkError("There is no simulation to take a pose from.")
        return self._client.frame

    @property
    def _tool(self) -> str:
        if not self._state.tool:
            raise LinkworkError("This robot has no tool frame. Teach it joint positions.")
        return self._state.tool

    def _arm_pose(self) -> dict[str, float]:
        return teaching.arm_pose(self._client.model, self._frame, self._state.robot, self._state.tool)

    def _tool_pose(self, frame: str) -> Pose:
        model = self._client.model
        base, tool = (teaching.shown_pose(model, self._frame, it) for it in (frame, self._tool))
        return teaching.rounded(base.inverse() @ tool)

    def _taught(self, *, joints: bool) -> p.Target:
        """Return a target where the robot is. One in space belongs to the Reach panel's frame."""
        state = self._state
        if joints:
            return p.Target("pose", state.robot, self._arm_pose())
        frame = "" if state.ik.part in moved_with(state.model, self._tool) else state.ik.part
        return p.Target("target", state.robot, self._arm_pose(), pose=self._tool_pose(frame), frame=frame)

    def _add(self, target: p.Target) -> str:
        name = self._state.unused_name(target.path)
        programming.add_all(self._editor, [replace(target, path=name)], [])
        return name


def _size(step: p.Instruction) -> int:
    """Return how many rows a step takes, with all that it holds."""
    return sum(1 for _ in p.outlined([step]))

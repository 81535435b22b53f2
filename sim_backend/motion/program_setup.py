"""What a program needs of a model: its tool, its axes and its grippers. Finding them shows most faults in it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from sim_backend.kinematics.chain import Chain, end_frame
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.tools import Jaw, jaws_of, tool_frames
from sim_backend.model import programs as p
from sim_backend.model.names import full_name
from sim_backend.model.source import LinkworkError, Problem


class StepRefusedError(LinkworkError):
    """A step cannot be carried out. `step` is its index."""

    def __init__(self, program: p.Program, step: int, cause: object) -> None:
        instruction, self.step, text = program.steps[step], step, str(cause)
        text = text[:1].lower() + text[1:] if text.startswith(("The ", "At ", "No ", "A ", "There ")) else text
        message = f'"{program.path}", {p.step_title(step, instruction)}: {text}'
        super().__init__(Problem.at(instruction.origin.span, message))


@dataclass(frozen=True)
class ProgramSetup:
    """A program, with all that it refers to."""

    program: p.Program
    steps: list[p.Instruction]
    targets: Mapping[str, p.Target]
    tool: str
    """This is empty if the program needs none and its robot has none."""
    axes: list[str]
    """These are all the axes that it moves."""
    commanded: list[str]
    """These are the `axes` whose drives it sets. The others follow through gears or loops."""
    jaws: list[Jaw]
    cups: list[p.SuctionCup]
    """These are on the tool's body, or welded to it."""

    def __deepcopy__(self, _memo: object) -> ProgramSetup:
        """It never changes, so snapshots share it."""
        return self

    def devices(self, step: p.Grip | p.Release) -> tuple[list[Jaw], list[str]]:
        """Return the jaws and the cups on which a step acts. A cup that is the tool comes before the jaws."""
        cups = [cup.path for cup in self.cups]
        if device := step.device or (self.tool if self.tool in cups else ""):
            jaws = [jaw for jaw in self.jaws if jaw.axis == device]
            return jaws, [] if jaws else [device]
        return (self.jaws, []) if self.jaws else ([], cups)


def set_up(forest: Forest, program: p.Program, targets: Mapping[str, p.Target]) -> ProgramSetup:
    model, steps = forest.model, program.steps
    if not 0 < (length := p.run_length(program.instructions)) <= p.MOST_STEPS:
        fault = f"runs more than {p.MOST_STEPS} steps." if length > 0 else "is empty. Add a move to it first."
        raise LinkworkError(Problem.at(program.origin.span, f'"{program.path}" {fault}'))
    if not 0 < program.acceleration <= 1:
        raise LinkworkError(f'The acceleration of "{program.path}" must be a share from 0 to 1.')
    tool = _tool(forest, program, targets)
    jaws, named, in_space = jaws_of(forest, tool) if tool else [], dict[str, None](), False
    cups = [cup for cup in model.suction_cups if tool and _welded(forest, cup.path, tool)]
    for index, step in enumerate(steps):
        try:
            _check_numbers(step)
            if isinstance(step, p.Move):
                in_space |= _check_move(forest, step, targets, tool)
                named |= dict.fromkeys(targets[step.to].joints)
            elif isinstance(step, p.Grip | p.Release):
                if step.device in model.axis and all(jaw.axis != step.device for jaw in jaws):
                    jaws.append(_named_jaw(forest, step))
                if not (step.device or jaws or cups):
                    raise LinkworkError('the tool has no jaws and no suction cup. Name a joint in "with".')
                if step.device and step.device not in model.axis:
                    full_name(step.device, [cup.path for cup in model.suction_cups], "jaw or suction cup")
                named |= dict.fromkeys(jaw.axis for jaw in jaws if step.device in ("", jaw.axis))
            elif isinstance(step, p.SetValue):
                named |= dict.fromkeys(it.axis for it in jaws if f"/{it.axis}.targetpos".endswith(f"/{step.signal}"))
        except LinkworkError as error:
            raise StepRefusedError(program, index, error) from None
    moving, following = [], {gear.down for gear in model.gears if not model.axis[gear.down].spring}
    if in_space:
        chain = Chain(forest, tool)
        moving, following = chain.moving, following | chain.passive
    axes = list(dict.fromkeys([*moving, *named]))
    commanded = [path for path in axes if path in named or path not in following]
    used = {step.to: targets[step.to] for step in steps if isinstance(step, p.Move)}
    return ProgramSetup(program, steps, used, tool, axes, commanded, jaws, cups)


def _tool(forest: Forest, program: p.Program, targets: Mapping[str, p.Target]) -> str:
    model = forest.model
    if program.tool:
        return full_name(program.tool, model.body.keys() | model.connector.keys(), "body or connector")
    moves = (step for step in program.steps if isinstance(step, p.Move) and step.to in targets)
    owners = {program.robot} if program.robot else {targets[move.to].robot for move in moves} - {""}
    robots = list(owners or (robot.name for robot in model.robots if f"{robot.name}/mount" not in model.joint))
    return next(iter(tool_frames(model, robots[0])), "") if len(robots) == 1 and robots[0] in model.robot else ""


def _welded(forest: Forest, one: str, other: str) -> bool:
    joints = (
        [branch.joint for branch in forest.to_root(end_frame(forest.model, frame).body) if branch.joint.axes]
        for frame in (one, other)
    )
    return next(joints) == next(joints)


def _check_numbers(step: p.Instruction) -> None:
    """A program that a client sent has not been through the reader."""
    amounts = [getattr(step, name, 0.0) for name in ("seconds", "blend", "clearance", "times")]
    fastest = 1e3 if isinstance(step, p.LineMove) else 1.0
    if not (all(0 <= it <= p.MOST_STEPS for it in amounts) and 0 < getattr(step, "speed", 1.0) <= fastest):
        raise LinkworkError("its time, speed, blend or clearance is out of range.")


def _check_move(forest: Forest, move: p.Move, targets: Mapping[str, p.Target], tool: str) -> bool:
    """Return whether a move needs inverse kinematics."""
    model = forest.model
    if not (target := targets.get(move.to)):
        raise LinkworkError("there is no such target.")
    if missing := next((axis for axis in target.joints if axis not in model.axis), None):
        raise LinkworkError(f'the target sets "{missing}", and there is no such joint.')
    if target.frame and target.frame not in model.body and target.frame not in model.connector:
        raise LinkworkError(f'the target is on "{target.frame}", and there is no such frame.')
    in_space = bool(target.pose) or isinstance(move, p.LineMove)
    if in_space and not (tool and any(it.joint.axes for it in forest.to_root(end_frame(model, tool).body))):
        raise LinkworkError(f'no joint moves "{tool}".' if tool else 'the program needs a "robot" or a "tool".')
    return in_space


def _named_jaw(forest: Forest, step: p.Grip | p.Release) -> Jaw:
    """Return a joint that is no finger of the tool as a jaw, which closes towards its lower limit."""
    axis = forest.model.axis[step.device]
    if not axis.limited:
        raise LinkworkError(f'"{step.device}" has no range, so it cannot serve as a jaw.')
    moved = (it for it in forest.branch_to if any(step.device in b.joint.axis_paths for b in forest.to_root(it)))
    return Jaw(step.device, axis.range[1], axis.range[0], frozenset(moved))

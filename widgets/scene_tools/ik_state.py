"""What the Reach tool, its panel and teaching share: the end effector, its goal, and the user's options."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.ik import Reach, WatchEnd
from sim_backend.kinematics.ik_records import IkGoal, Support
from sim_backend.model.pose import Pose, Vec3
from sim_backend.model.rotations import row_pose
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import EndFrame, Frame
from sim_backend.worker.messages import Loaded, Reply
from widgets.core.panel import Workbench
from widgets.scene_tools.tool_frames import degrees_of_freedom, tool_frames

TOOL_FRAME = "/tool"
"""As a reference frame, this stands for the end effector's own. No path starts with a slash."""
_STRIDE_MS = 16


class IkState(QObject):
    """Holds the end effector and its goal. Only one goal is in flight at a time, so a drag builds no queue."""

    changed = Signal()
    wanted = Signal()
    """The Reach tool is to become the active tool."""

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self.bench = bench
        self.end = ""
        self.watching = False
        self.full_pose = self.through_end = self.ellipsoid = False
        self.reference = ""
        """Poses are shown in the frame of this body. It is empty for the world, or else `TOOL_FRAME`."""
        self.handles_yielded = False
        self.to_faces = False
        """Whether a click puts the end effector on a face, and not on the upright plane."""
        self.stand_off = 0.0
        self.on_face: Vec3 | None = None
        """The last click on a face gave the goal this position."""
        self.support: Support | None = None
        self.ends: tuple[EndFrame, ...] = ()
        self._sent: Reach | None = None
        self._waiting: Reach | None = None
        self._stride = QTimer(self)
        self._stride.setSingleShot(True)
        self._stride.timeout.connect(self._go_on)
        bench.client.loaded.connect(self._on_loaded)
        bench.client.frame_arrived.connect(self._on_frame)
        bench.selection.watch(self._on_selection)

    @property
    def state(self) -> EndFrame | None:
        return next((each for each in self.ends if each.end == self.end), None)

    @property
    def busy(self) -> bool:
        """Whether the worker has yet to answer, or a posed robot has yet to catch up."""
        return self._sent is not None or self._stride.isActive()

    @property
    def goal(self) -> IkGoal | None:
        newest = self._waiting or self._sent
        if newest and newest.end == self.end:
            return newest.target
        return self.state.goal if self.state else None

    @property
    def goal_pose(self) -> Pose | None:
        """The goal as a full pose. If it fixes no orientation, the end effector's own is used."""
        state, goal = self.state, self.goal
        if state is None:
            return None
        return Pose(goal.position, goal.rotation or state.pose.rot) if goal else state.pose

    @property
    def part(self) -> str:
        """The body that is the reference frame, if one is."""
        return self.reference if self.reference in self.bench.client.model.body else ""

    @property
    def part_pose(self) -> Pose:
        """Where that body is now, or else the world's frame."""
        model, frame = self.bench.client.model, self.bench.client.frame
        if not self.part:
            return Pose()
        return row_pose(frame.poses[model.body_index[self.part]]) if frame else model.body[self.part].pose

    def refer_to(self, reference: str) -> None:
        self.reference = reference
        self.changed.emit()

    def yield_handles(self, yielded: bool) -> None:
        """Hide the goal's handles while something else, such as a selected target, shows its own."""
        if yielded != self.handles_yielded:
            self.handles_yielded = yielded
            self.changed.emit()

    def aim_at_faces(self, on: bool) -> None:
        self.to_faces = on
        self.wanted.emit()
        self.changed.emit()

    def watch(self, on: bool) -> None:
        self.watching = on
        self.choose(self._selected(self.bench.selection.paths) or self.end if on else self.end)

    def choose(self, end: str) -> None:
        model = self.bench.client.model
        known = end in model.body or end in model.connector
        self.end = end if known else next(iter(tool_frames(model)), "") if self.watching else ""
        self._tell_worker()
        self.changed.emit()

    def _tell_worker(self) -> None:
        if self.bench.client.alive:
            self.bench.client.send(WatchEnd(self.end if self.watching else "", self.full_pose))

    def hold_orientation(self, on: bool) -> None:
        """The worker is told too, so that the choice also holds for `reach` and for the goal signals."""
        if on != self.full_pose:
            self.full_pose = on
            self._tell_worker()

    def move_to(self, pose: Pose, *, dragged: bool) -> None:
        self._send(Reach(self.end, IkGoal(pose.trn, pose.rot if self.full_pose else None, self.support), dragged))

    def drop(self) -> None:
        self._send(Reach(self.end, None))

    def reconsider(self) -> None:
        """Solve again for the same goal, after a choice has changed."""
        if (self.goal or self.support) and self.goal_pose:
            self.move_to(self.goal_pose, dragged=True)
        self.changed.emit()

    def _send(self, command: Reach) -> None:
        if self._sent:
            # A click that is overtaken by its own drag must still be free to change branch.
            leap = self._waiting and not self._waiting.dragged
            self._waiting = Reach(command.end, command.target, dragged=False) if leap else command
        else:
            self._sent = command
            self.bench.client.send(command, self._on_reply)
        self.changed.emit()

    def _on_reply(self, reply: Reply) -> None:
        waiting, self._sent, self._waiting = self._waiting, None, None
        if not reply.ok:
            self.bench.messages.failed.emit(Problem(reply.text))
        elif waiting:
            self._send(waiting)
        else:
            self._stride.start(_STRIDE_MS)

    def _go_on(self) -> None:
        state = self.state
        if state and state.goal and state.on_its_way and not self._sent and not self.bench.client.running:
            self._send(Reach(self.end, state.goal, dragged=True))

    def _on_frame(self, frame: Frame) -> None:
        if frame.ends != self.ends:
            self.ends = frame.ends
            self.changed.emit()

    def _on_loaded(self, loaded: Loaded) -> None:
        self.ends, self._waiting = (), None
        if loaded.fresh:
            self.end, self.support, self.full_pose = "", None, False
            self.to_faces, self.stand_off = False, 0.0
        if loaded.fresh or self.reference not in (TOOL_FRAME, *loaded.model.body):
            self.reference = ""
        if self.watching:
            self.choose(self.end)
        self.changed.emit()

    def _on_selection(self) -> None:
        if self.watching and (end := self._selected(self.bench.selection.paths)):
            self.choose(end)

    def _selected(self, paths: Iterable[str]) -> str:
        """Return the first path that a joint can move, since a loose body cannot be an end effector."""
        ends = degrees_of_freedom(self.bench.client.model)
        return next((path for path in paths if ends.get(path)), "")

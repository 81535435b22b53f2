"""The strip above the view that shows a load's progress and then its report, with the buttons that act on it."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sim_backend.commands.files import FreeBase, Locate
from sim_backend.editing.robots import set_gltf_up
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.model.load_report import MissingMesh
from sim_backend.model.robots import Robot
from sim_backend.model.source import LinkworkError
from sim_backend.model.wording import counted
from sim_backend.worker.messages import Loaded, Progress
from widgets.common.text import ElidedLabel, Label
from widgets.common.theme import colours, set_icon
from widgets.core.actions import Action
from widgets.core.panel import Workbench

_PROGRESS_DELAY_MS = 200
"""A load that ends within this time shows no progress, so that nothing flickers."""
_DETAIL_LINES = 6


class LoadReportBar(QWidget):
    """Shows a load's progress, and then what was assumed or is missing."""

    meshes_turned = Signal()
    """A robot was read again with its glTF meshes another way up, and may no longer be in view."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._client = bench, bench.client
        self._shown = ""
        self._compiling = False
        """A compilation is going on in the background. Its progress stays on show, whatever else is done."""
        self._known: dict[str, str] = {}
        """This maps each robot that has a load report to the up axis of its glTF meshes."""
        self.doing, self.bar = ElidedLabel(), QProgressBar()
        self.bar.setFixedSize(180, 8)
        self.bar.setTextVisible(False)
        self.summary, self.details = ElidedLabel(), QPlainTextEdit()
        self.assumed, self.free = QPushButton(), QPushButton()
        self.assumed.setToolTip("Show what the file leaves open, and what was taken for it")
        self.assumed.clicked.connect(lambda: self.details.setVisible(self.details.isHidden()))
        self.free.clicked.connect(lambda: self._toggle_base(self._robot()))
        self.turn = QPushButton()
        self.turn.clicked.connect(self._turn_gltf)
        dismiss = QToolButton()
        dismiss.setToolTip("Dismiss")
        set_icon(dismiss, "close")
        dismiss.clicked.connect(lambda: self._show(""))
        self.details.setReadOnly(True)
        self.details.setFrameShape(QFrame.Shape.NoFrame)
        self.details.setFixedHeight(_DETAIL_LINES * self.fontMetrics().lineSpacing() + 10)
        self.missing, self.locate = Label(wrap=True), QPushButton("Locate…")
        self.missing.setMinimumWidth(1)
        self.locate.setToolTip("Point out one missing mesh, and those around it are found too")
        self.locate.clicked.connect(self._locate)
        for button in (self.assumed, self.turn, self.free, self.locate, dismiss):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self._progress_row = _row("sheet", self.doing, self.bar)
        self._report_row = _row("sheet", self.summary, self.assumed, self.turn, self.free, dismiss)
        self._gap_row = _row("alert", self.missing, self.locate)
        for part in (self._progress_row, self._report_row, self.details, self._gap_row):
            layout.addWidget(part)
            part.hide()
        self._progress_delay = QTimer(self)
        self._progress_delay.setSingleShot(True)
        self._progress_delay.timeout.connect(self._progress_row.show)

        bench.client.progressed.connect(self._on_progress)
        bench.client.loaded.connect(self._on_loaded)
        bench.client.replied.connect(self._end_progress)
        bench.client.transport_ended.connect(self._on_transport_ended)

    def action_records(self) -> list[Action]:
        # fmt: off
        return [
            Action("free_base", lambda: "Fix Ba&se" if self._is_free(self._chosen()) else "Free Ba&se",
                   lambda: self._toggle_base(self._chosen()), "Simulation", "base", "anchor",
                   help="Let the selected robot's base move, or fix it again", enabled=lambda: bool(self._chosen())),
            Action("load_report", "Loa&d Report", self._show_chosen, "File", "export", "text-box-check-outline",
                   help="What a URDF robot holds, and what was assumed",
                   enabled=lambda: bool((robot := self._chosen()) and robot.report)),
        ]
        # fmt: on

    def _robot(self) -> Robot | None:
        return self._client.model.robot.get(self._shown)

    def _chosen(self) -> Robot | None:
        robots, paths = self._client.model.robots, self._bench.selection.paths
        selected = (robot for robot in robots if any(path == robot.name or robot.owns(path) for path in paths))
        return next(selected, self._robot() or next(iter(robots), None))

    def _is_free(self, robot: Robot | None) -> bool:
        return bool(robot and self._client.model.body[robot.root].dynamical)

    def _toggle_base(self, robot: Robot | None) -> None:
        """A scene says in its text how its robots stand. One that was opened alone changes only for this run."""
        if not robot:
            return
        free, documents = not self._is_free(robot), self._bench.documents
        if not robot.origin.span.file or not self._client.editable:
            self._client.send(FreeBase(robot.name, free))
            return
        editor = SceneEditor(documents, self._client.model)
        with editor.change("Free Base" if free else "Fix Base") as outline:
            node = outline[robot.name]
            if "mount" in node.written:
                raise LinkworkError(f'"{robot.name}" is mounted. Set its Mount to none in Properties first.')
            editor.apply(editor.setting(node, {"free": str(free).lower()}))

    def _turn_gltf(self) -> None:
        if (robot := self._robot()) and robot.report:
            set_gltf_up(self._bench.documents, Path(robot.file), "z" if robot.report.gltf_up == "y" else "y")

    def _on_progress(self, progress: Progress) -> None:
        if progress.background:
            self._compiling = progress.done < 1
        elif self._compiling:
            return
        if progress.done >= 1 and not self._client.loading:
            self._end_progress()
            return
        self.doing.setText(f"{progress.doing}…")
        self.bar.setValue(round(100 * progress.done))
        if self._progress_row.isHidden() and not self._progress_delay.isActive():
            theme = colours()
            self.bar.setStyleSheet(
                f"QProgressBar {{ background: {theme.line}; border: none; border-radius: 4px; }}"
                f"QProgressBar::chunk {{ background: {theme.accent}; border-radius: 4px; }}"
            )
            self._progress_delay.start(_PROGRESS_DELAY_MS)

    def _on_transport_ended(self) -> None:
        self._compiling = False
        self._end_progress()

    def _end_progress(self) -> None:
        if not self._compiling:
            self._progress_delay.stop()
            self._progress_row.hide()

    def _on_loaded(self, loaded: Loaded) -> None:
        self._end_progress()
        reported = {robot.name: robot.report.gltf_up for robot in loaded.model.robots if robot.report}
        # A scene's robots have been looked over before, so on opening one they speak up only if they have cause.
        quiet = {it.name for it in loaded.model.robots if it.report and not it.report.assumed and it.origin.span.file}
        new = [name for name in reported if (name not in quiet if loaded.fresh else name not in self._known)]
        if not loaded.fresh and any(self._known.get(name, up) != up for name, up in reported.items()):
            self.meshes_turned.emit()
        self._known = reported
        if new:
            self.details.hide()
        self._show(new[-1] if new else "" if loaded.fresh else self._shown)
        self._show_gaps()

    def _show_chosen(self) -> None:
        if robot := self._chosen():
            self.details.show()
            self._show(robot.name)

    def _show(self, name: str) -> None:
        self._shown = name
        robot = self._robot()
        report = robot.report if robot else None
        self._report_row.setVisible(report is not None)
        if not report or not report.assumed:
            self.details.hide()
        if robot and report:
            self.summary.setText(f"{robot.name}: {report}")
            self.assumed.setVisible(bool(report.assumed))
            self.assumed.setText(counted(len(report.assumed), "Assumption"))
            self.details.setPlainText("\n".join(f"• {problem.message}" for problem in report.assumed))
            turned = report.gltf_up == "y"
            self.turn.setVisible(bool(report.gltf_up) and self._client.editable)
            self.turn.setText("Turn glTF Back" if turned else "Turn glTF Meshes")
            self.turn.setToolTip(
                "Its glTF meshes are turned from Y-up to Z-up. Leave them as they are stored"
                if turned
                else "Its glTF meshes are taken to be Z-up. Turn them from Y-up, as the newest RViz does"
            )
            free = self._is_free(robot)
            self.free.setText("Fix Base" if free else "Free Base")
            self.free.setToolTip("Fix the base where it started" if free else "Let the base fall, roll or walk")
            self.free.setVisible(not robot.origin.span.file)

    def _gaps(self) -> list[tuple[Robot, MissingMesh]]:
        return [
            (robot, gap) for robot in self._client.model.robots if robot.report for gap in robot.report.missing_meshes
        ]

    def _show_gaps(self) -> None:
        """This row cannot be dismissed, since what is in the view is not the whole robot."""
        gaps = [gap for _, gap in self._gaps()]
        names = [_file_name(name) for name in dict.fromkeys(gap.name for gap in gaps)]
        self._gap_row.setVisible(bool(gaps))
        some = list(dict.fromkeys(names))
        listed = ", ".join(name[:60] for name in some[:3]) + (", …" if len(some) > 3 else "")
        count = "1 mesh is" if len(names) == 1 else f"{len(names)} meshes are"
        harm = " Collisions or masses are wrong until then." if any(gap.needed for gap in gaps) else ""
        self.missing.setText(f"{count} missing or unreadable ({listed}). Pink cubes stand in until found.{harm}")

    def _locate(self) -> None:
        robot, gap = self._gaps()[0]
        name = _file_name(gap.name)
        filters = f"{Path(name).suffix.upper()[1:]} files (*{Path(name).suffix});;All files (*)"
        if file := QFileDialog.getOpenFileName(self, f"Locate {gap.name}", str(Path(robot.file).parent), filters)[0]:
            self._client.send(Locate(robot.name, gap.name, file))


def _file_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]


def _row(style: str, text: QWidget, *others: QWidget) -> QFrame:
    row = QFrame()
    row.setObjectName(style)
    layout = QHBoxLayout(row)
    layout.setContentsMargins(10, 4, 5, 4)
    layout.addWidget(text, 1)
    for widget in others:
        layout.addWidget(widget)
    return row

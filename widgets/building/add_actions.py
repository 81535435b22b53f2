"""The Add menu, and what is dropped on the view. A new kind of thing needs only another record in `action_records`."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent

from sim_backend import formats
from sim_backend.commands.files import Unload
from sim_backend.editing.bundled import is_bundled
from sim_backend.editing.document import Document
from sim_backend.editing.scene import adding, files
from sim_backend.formats.catalog import ENDINGS, is_scene
from sim_backend.formats.elements import MESH_ENDINGS
from sim_backend.formats.step import is_step
from sim_backend.model.pose import Pose, Vec3, add, matrix_rotation, scale, vec3
from sim_backend.model.robots import Robot
from sim_backend.worker.messages import Reply
from widgets.building.tree import ICONS
from widgets.core.actions import Action, literal
from widgets.scene_tools.dialogs import MeshDialog, ask_for_file
from widgets.scene_tools.free_space import free_spot
from widgets.scene_tools.pointing import box_line, ground_under
from widgets.scene_tools.session import EditSession
from widgets.viewport.tools import Pointer

_ROBOT_WIDTHS = 3
"""A new robot is given this many typical body widths of free space."""


class AddActions(QObject):
    """The actions that add things to a scene, and the handler of files dropped on the view."""

    step_wanted = Signal(Path, object)
    """A STEP file is to be added, over that point if one is given."""

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session = session
        session.view.setAcceptDrops(True)
        session.view.installEventFilter(self)
        session.bench.documents.on_save.append(self._on_saved)

    def action_records(self) -> list[Action]:
        session = self._session
        record = partial(Action, menu="Add", enabled=lambda: session.usable)
        # fmt: off
        return [
            *(record(f"add_{kind}", f"&{kind.title()}".replace("&Cap", "Ca&p"), partial(self._add_primitive, kind),
                     group="bodies", icon=ICONS[kind], help=f"Add a {kind}") for kind in adding.PRIMITIVES),
            record("add_mesh", "&Mesh…", self._ask_mesh, group="bodies", icon=ICONS["mesh"],
                   help="Add a mesh from a file"),
            record("place_robot", "&Robot", group="robots", icon=ICONS["robot"], help="Add a robot",
                   choices=self._robot_choices),
            record("add_light", "&Light", self._add_light, group="devices", icon=ICONS["light"], help="Add a light"),
            record("add_camera", "C&amera", self._add_camera, group="devices", icon=ICONS["camera"],
                   help="Add a camera that sees what you see now"),
        ]
        # fmt: on

    def free_spot(self, widths: float = 1) -> Vec3:
        """Return a clear place in sight, for something that is so many usual bodies wide."""
        model = self._session.editor.model
        return free_spot(self._session.view, model, widths * adding.usual_size(model))

    def take_robot(self, source: str, asked_to_add: bool) -> bool:
        """Place a robot in the user's scene, if that is what a click in the library means now."""
        session, file = self._session, self._session.bench.client.model.file
        if not file or not session.usable or is_scene(Path(source)):
            return False
        building = files.is_untitled(Path(file)) or session.bench.documents.open(file).modified
        if taken := building or (asked_to_add and not is_bundled(Path(file))):
            self.add_robot(source)
        return taken

    def add_robot(self, source: str | Path, foot: Vec3 | None = None) -> None:
        session = self._session
        if is_step(Path(source)):
            self.step_wanted.emit(Path(source), foot)
        else:
            session.add(lambda: adding.add_robot(session.editor, str(source), foot or self.free_spot(_ROBOT_WIDTHS)))

    def add_mesh(self, file: Path, foot: Vec3 | None = None) -> None:
        session = self._session
        if is_step(file):
            self.step_wanted.emit(file, foot)
        else:
            session.in_scene(partial(session.attempt, lambda: MeshDialog(session, file, foot).open()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        session = self._session
        if event.type() == QEvent.Type.DragLeave:
            session.show_preview([])
        if not isinstance(event, QDropEvent):
            return False
        dropped = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if event.type() == QEvent.Type.DragEnter and not self._places(dropped, event):
            return False  # The window opens it.
        foot = ground_under(
            Pointer((event.position().x(), event.position().y()), session.view.lens, session.view.graph)
        )
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        flat = 18 * session.view.lens.metres_per_pixel(foot) * (1 - np.array(session.editor.model.up_vector))
        session.show_preview(
            [] if event.type() == QEvent.Type.Drop else [box_line(np.array([-flat, flat]), Pose(vec3(foot)))]
        )
        if event.type() == QEvent.Type.Drop:
            session.in_scene(partial(self._place, dropped, vec3(foot)))
        return True

    def _on_saved(self, document: Document) -> None:
        """The console's `load` edits nothing, so what it has added to a scene is not in the saved file."""
        session, model = self._session, self._session.bench.client.model
        guests = [robot for robot in model.robots if not robot.origin.span.file]

        def place(robot: Robot, _reply: Reply) -> None:
            up = np.array(model.up_vector)
            self.add_robot(robot.file, vec3(model.body[robot.root].pose.trn * (1 - up)))

        def take_in() -> None:
            for robot in guests:
                session.bench.client.send(Unload(robot.name), partial(place, robot))

        if guests and model.file and session.bench.documents.get(model.file) is document:
            text = f"Loaded beside the scene, and so not saved in it: {', '.join(it.name for it in guests)}."
            session.bench.sync.flush(
                partial(session.notice.offer, text, {"Add to the Scene": take_in, "OK": lambda: None})
            )

    def _places(self, dropped: list[Path], event: QDropEvent) -> bool:
        """With no scene open, a robot from the desktop is opened, as a scene always is."""
        meshes = [it for it in dropped if it.suffix.lower() in MESH_ENDINGS]
        wanted = meshes or event.source() or self._session.bench.client.model.file
        return bool(dropped and wanted and self._session.usable and not any(map(is_scene, dropped)))

    def _place(self, dropped: list[Path], foot: Vec3) -> None:
        for index, file in enumerate(dropped):
            (self.add_mesh if file.suffix.lower() in MESH_ENDINGS else self.add_robot)(file, None if index else foot)

    def _add_primitive(self, kind: str) -> None:
        self._session.add(lambda: adding.add_primitive(self._session.editor, kind, self.free_spot()))

    def _add_light(self) -> None:
        session = self._session

        def edit() -> str:
            model = session.editor.model
            above = add(self.free_spot(), scale(model.up_vector, 4 * adding.usual_size(model)))
            return adding.add_device(session.editor, "light", Pose(above))

        session.add(edit)

    def _add_camera(self) -> None:
        lens = self._session.view.lens
        pose = Pose(vec3(np.round(lens.eye, 4)), matrix_rotation(lens.axes.T))
        self._session.add(partial(adding.add_device, self._session.editor, "camera", pose, fov=f"{lens.fov:.4g}"))

    def _ask_mesh(self) -> None:
        ask_for_file(
            self._session.view, "Add a Mesh", MESH_ENDINGS, files.folder_for(self._session.editor.model), self.add_mesh
        )

    def _robot_choices(self) -> list[Action]:
        entries = [entry for entry in formats.library() if entry.kind == "robot"]
        folder = files.folder_for(self._session.editor.model)
        browse = partial(ask_for_file, self._session.view, "Add a Robot", ENDINGS, folder, self.add_robot)
        return [
            *(
                Action("robot", literal(it.name), partial(self.add_robot, it.file), help=it.description)
                for it in entries
            ),
            Action("robot_file", "From a &File…", browse, group="file"),
        ]

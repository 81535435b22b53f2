"""The way from a STEP file to a mechanism: adding its parts, grouping them into links, and suggesting joints."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from sim_backend.commands.files import Check, Load
from sim_backend.editing.scene import files
from sim_backend.formats.elements.common import STEP_ENDINGS
from sim_backend.formats.step import is_step
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.notice import NoticeBar
from widgets.core.actions import Action
from widgets.scene_tools.dialogs import ask_for_file
from widgets.scene_tools.free_space import free_spot
from widgets.scene_tools.session import EditSession

if TYPE_CHECKING:
    from widgets.cad.import_dialog import ImportDialog

MAKE_MECHANISM = "Make a Mechanism…"


class CadActions(QObject):
    """The actions for CAD parts, and the offer that follows opening a STEP file."""

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session = session
        self.notice = NoticeBar()
        session.bench.client.loaded.connect(self._on_loaded)

    def action_records(self) -> list[Action]:
        session = self._session

        def ask() -> None:
            ask_for_file(
                session.view, "Add a STEP File", STEP_ENDINGS, files.folder_for(session.editor.model), self.add
            )

        # fmt: off
        return [
            Action("add_step", "STEP Assembly…", ask, "Add", "cad", "cog-outline",
                   help="Add the parts of a STEP file, each as a body", enabled=lambda: session.usable),
            Action("group_link", "Group into a Link", self._group, "Edit", "cad", "group",
                   help="Make one rigid body of the selected ones",
                   enabled=lambda: session.usable and len(session.bench.selection.paths) > 1),
            Action("suggest_joints", "Suggest Links and Joints…", self.suggest, "Edit", "cad", "auto-fix",
                   help="Find the links and joints of STEP parts, from the bores and shafts that line up",
                   enabled=lambda: session.usable and bool(session.bench.client.model.file)),
        ]
        # fmt: on

    def add(self, file: Path, foot: Vec3 | None = None, *, alone: bool = False) -> None:
        """Have the simulation's process convert a file, with its progress shown, and then ask how to add it."""
        from widgets.cad.import_dialog import ImportDialog

        def ask() -> None:
            dialog = ImportDialog(self._session, file)
            dialog.accepted.connect(partial(self._place, dialog, file, foot, alone))
            if alone:
                dialog.rejected.connect(partial(self._offer, file))
            dialog.open()

        def on_converted(reply: Reply) -> None:
            if reply.ok:
                self._session.attempt(ask)
            else:
                self._session.bench.messages.show_first_error(reply)

        self._session.bench.client.send(Check(str(file)), on_converted)

    def suggest(self, within: str = "") -> None:
        """Suggest for one assembly: that at `within`, or else the selected one, or else the last."""
        from sim_backend.editing.cad import mechanism
        from widgets.cad.mechanism_dialog import MechanismDialog

        session = self._session

        def ask() -> None:
            session.editor.refresh()
            if not (parts := mechanism.cad_bodies(session.outline)):
                raise LinkworkError("The scene has no parts from a STEP file. Add some with Add > STEP Assembly.")
            wanted = [within] if within else session.paths
            chosen = [it for it in parts if any(it == path or it.startswith(f"{path}/") for path in wanted)]
            home = (chosen or parts)[-1].rpartition("/")[0]
            MechanismDialog(session, [it for it in parts if it.rpartition("/")[0] == home]).open()

        session.attempt(ask)

    def _place(self, dialog: ImportDialog, file: Path, foot: Vec3 | None, alone: bool) -> None:
        from sim_backend.editing.cad import importing

        session, several, width = self._session, dialog.parts > 1, float(dialog.extent.max())
        material, up = dialog.material.currentData(), dialog.up.currentData()

        def add() -> None:
            model = session.editor.model
            spot = foot or (ZERO if model.empty else free_spot(session.view, model, width))
            if session.attempt(partial(importing.add_assembly, session.editor, file, material, up, spot), selects=True):
                session.bench.sync.flush(partial(show, session.paths[0]))

        def show(path: str) -> None:
            session.view.frame_selection()
            session.bench.selection.set([])
            if several:
                self.suggest(path)

        def add_if_loaded(reply: Reply) -> None:
            if reply.ok:
                add()

        def start_scene() -> None:
            scene = files.new_scene(session.bench.documents, Model(up=up))
            session.bench.client.send(Load(str(scene), alone=True), add_if_loaded)

        session.attempt(start_scene) if alone else session.in_scene(add)

    def _group(self) -> None:
        from sim_backend.editing.cad import grouping

        session = self._session
        bodies = [it.path for node in session.selected if (it := session.outline.body_of(node))]

        def edit() -> str:
            session.refuse_locked(bodies)
            return grouping.group(session.editor, bodies)

        session.attempt(edit, selects=True)

    def _offer(self, file: Path) -> None:
        text = f"The parts of {file.name} are held together as they stand."
        self.notice.offer(text, {MAKE_MECHANISM: partial(self.add, file, alone=True), "Not Now": lambda: None})

    def _on_loaded(self, loaded: Loaded) -> None:
        robots = loaded.model.robots
        if loaded.model.file or len(robots) != 1 or not is_step(Path(robots[0].file)) or not self._session.usable:
            self.notice.hide()
        elif loaded.fresh and len(loaded.model.bodies) > 1:
            self._offer(Path(robots[0].file))

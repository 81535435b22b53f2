"""The rows of the form for the scene itself. Each writes the element that states it, or takes that out."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QPushButton

from sim_backend.editing.scene import files, properties, value_text
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.conf import Up
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.schema import AttributeSpec
from sim_backend.model.pose import vec3
from sim_backend.model.scene import DEFAULT_TIMESTEP
from widgets.building.fields import AttributeField, ChoiceField, FlagField, TextField
from widgets.scene_tools.session import EditSession


def settings_rows(session: EditSession) -> list[AttributeField]:
    return [
        _UpAxis(session, [""], ELEMENTS["scene"].attribute["up"]),
        _Gravity(session, [""], ELEMENTS["gravity"].attribute["accel"]),
        _TimeStep(session, [""], ELEMENTS["scene"].attribute["timestep"]),
        *(_Presence(session, [""], AttributeSpec(tag, "boolean", ELEMENTS[tag].help)) for tag in ("ground", "sky")),
        _OpeningView(
            session, [""], AttributeSpec("opening_view", "text", "Where the camera stands when the scene opens.")
        ),
    ]


class _UpAxis(ChoiceField):
    def refresh(self) -> None:
        super().refresh()
        self.picker.setEnabled(self.session.outline.model.empty)

    def commit(self, *texts: str | None) -> bool:
        up: Up = "z" if texts == ("z",) else "y"
        if done := self.session.attempt(partial(files.set_up_axis, self.session.editor, up)):
            self.session.up_axis = up
        return done


class _Gravity(TextField):
    def texts_of(self, node: Node) -> list[str]:
        size = properties.shown_unit(node, self.spec)[1]
        return [value_text.number(component, size) for component in self.session.outline.model.gravity]

    def commit(self, *texts: str | None) -> bool:
        root = self.session.outline.root
        filled = (old if new is None else new for new, old in zip(texts, self.texts_of(root), strict=True))
        return self.session.attempt(partial(properties.set_gravity, self.session.editor, list(filled)))


class _TimeStep(TextField):
    def texts_of(self, node: Node) -> list[str]:
        stated = properties.shown(node, self.spec)
        return stated if stated[0] else [f"1/{properties.shown_unit(node, self.spec)[1] / DEFAULT_TIMESTEP:g}"]


class _Presence(FlagField):
    def refresh(self) -> None:
        self.box.setChecked(bool(getattr(self.session.outline.model, self.spec.name)))

    def commit(self, *texts: str | None) -> bool:
        attributes: dict[str, str] | None = {} if texts == ("true",) else None
        return self.session.attempt(
            partial(properties.set_scene_element, self.session.editor, self.spec.name, attributes)
        )


class _OpeningView(AttributeField):
    def __init__(self, session: EditSession, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(session, paths, spec)
        self.take, self.clear = QPushButton("As It Is Now"), QPushButton("Frame All")
        self.take.clicked.connect(self._take)
        self.clear.clicked.connect(
            lambda: session.attempt(partial(properties.set_scene_element, session.editor, "view", None))
        )
        self.row.addWidget(self.take)
        self.row.addWidget(self.clear)
        self.row.addStretch()

    def refresh(self) -> None:
        self.clear.setEnabled(self.session.outline.model.view is not None)

    def _take(self) -> None:
        lens, session = self.session.view.lens, self.session
        eye, target = vec3(lens.eye), vec3(lens.eye - lens.focus * lens.axes[2])
        if session.attempt(partial(properties.set_view, session.editor, eye, target)):
            session.bench.messages.said.emit("The scene will open with this view.")

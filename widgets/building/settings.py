"""The rows of the form for the scene itself. Each writes the element that states it, or takes that out."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QPushButton

from sim_backend.editing.scene import properties, value_text
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.schema import AttributeSpec
from sim_backend.model.pose import vec3
from sim_backend.model.scene import DEFAULT_TIMESTEP
from widgets.building.fields import Field, FlagField, TextField
from widgets.scene_tools.context import Workshop


def settings_rows(shop: Workshop) -> list[Field]:
    return [
        _Gravity(shop, [""], ELEMENTS["gravity"].attribute["accel"]),
        _TimeStep(shop, [""], ELEMENTS["scene"].attribute["timestep"]),
        *(_Presence(shop, [""], AttributeSpec(tag, "boolean", ELEMENTS[tag].help)) for tag in ("ground", "sky")),
        _OpeningView(
            shop, [""], AttributeSpec("opening_view", "text", "Where the camera stands when the scene opens.")
        ),
    ]


class _Gravity(TextField):
    def texts_of(self, node: Node) -> list[str]:
        size = properties.shown_unit(node, self.spec)[1]
        return [value_text.number(component, size) for component in self.shop.outline.model.gravity]

    def commit(self, *texts: str | None) -> bool:
        root = self.shop.outline.root
        filled = (old if new is None else new for new, old in zip(texts, self.texts_of(root), strict=True))
        return self.shop.attempt(partial(properties.set_gravity, self.shop.editor, list(filled)))


class _TimeStep(TextField):
    def texts_of(self, node: Node) -> list[str]:
        stated = properties.shown(node, self.spec)
        return stated if stated[0] else [f"1/{properties.shown_unit(node, self.spec)[1] / DEFAULT_TIMESTEP:g}"]


class _Presence(FlagField):
    def refresh(self) -> None:
        self.box.setChecked(bool(getattr(self.shop.outline.model, self.spec.name)))

    def commit(self, *texts: str | None) -> bool:
        attributes: dict[str, str] | None = {} if texts == ("true",) else None
        return self.shop.attempt(partial(properties.set_scene_element, self.shop.editor, self.spec.name, attributes))


class _OpeningView(Field):
    def __init__(self, shop: Workshop, paths: list[str], spec: AttributeSpec) -> None:
        super().__init__(shop, paths, spec)
        self.take, self.clear = QPushButton("As It Is Now"), QPushButton("Frame All")
        self.take.clicked.connect(self._take)
        self.clear.clicked.connect(
            lambda: shop.attempt(partial(properties.set_scene_element, shop.editor, "view", None))
        )
        self.row.addWidget(self.take)
        self.row.addWidget(self.clear)
        self.row.addStretch()

    def refresh(self) -> None:
        self.clear.setEnabled(self.shop.outline.model.view is not None)

    def _take(self) -> None:
        lens, shop = self.shop.view.lens, self.shop
        eye, target = vec3(lens.eye), vec3(lens.eye - lens.focus * lens.axes[2])
        if shop.attempt(partial(properties.set_view, shop.editor, eye, target)):
            shop.bench.messages.said.emit("The scene will open with this view.")

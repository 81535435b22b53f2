"""The Properties panel: a form for the selection, made from the table of elements, or the scene's settings."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from sim_backend.editing.drives import tunable
from sim_backend.editing.scene import naming
from sim_backend.editing.scene.properties import label_of
from sim_backend.editing.scene.unrolling import unroll
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.schema import AttributeSpec
from widgets.common.text import ElidedLabel, Label, tooltip
from widgets.core.panel import LazyPanel
from widgets.scene_tools.session import EditSession

if TYPE_CHECKING:
    from widgets.building.fields import AttributeField

_RARE = frozenset((
    "inertia", "center", "stationary", "auto_tree", "vel", "angvel", "linear_damping", "angular_damping", "axis",
    "normal", "auto_texcoord", "texture_scale", "texture_offset", "mirror", "prism", "prismdir", "ambient", "emissive",
    "diffuse", "color", "vrange", "cyclic", "rest", "ik_stiffness", "ik_locked", "break_torque", "collision", "visual",
    "armature", "no_load_speed", "part", "gravity_compensation", "passive_spring", "passive_rest",
))  # fmt: skip
"""These attributes are shown only where the file states them, or on request."""
_GEARINGS = ("ratio", "radius", "lead")
"""A gear states only one of these."""
_MOST_SHAPES = 3


class FormSection(NamedTuple):
    """A titled group of attributes in the property form."""

    title: str
    paths: tuple[str, ...]
    specs: tuple[AttributeSpec, ...]


class PropertiesPanel(LazyPanel):
    """Shows and edits the attributes of the selection, or the scene's settings."""

    layout_key = "PropertiesPanel"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session.bench, "Properties")
        self._session = session
        self.fields: dict[str, AttributeField] = {}
        """The fields are keyed by attribute. Where several sections share a name, the first is kept."""
        self.buttons: dict[str, QPushButton] = {}
        self._all_fields: list[AttributeField] = []
        self._plan: object = None
        self.title = ElidedLabel(tone="strong", cut=Qt.TextElideMode.ElideLeft)
        self.show_all = QCheckBox("Show all")
        self.show_all.setToolTip("Show the attributes that are seldom needed too")
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        head = QHBoxLayout()
        head.setContentsMargins(8, 3, 8, 3)
        head.addWidget(self.title, 1)
        head.addWidget(self.show_all)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(head)
        layout.addWidget(self._scroll, 1)
        self.show_all.toggled.connect(self._refresh)
        session.changed.connect(self._refresh)
        session.bench.selection.watch(self._refresh)

    def _fill(self) -> None:
        from widgets.building.fields import align_units

        selected = self._session.selected
        nodes = [node for node in selected if node.tag == selected[0].tag]
        sections, note = self._sections(nodes), self._note(nodes)
        plan = (sections, note, [node.path for node in nodes], self._session.outline.model.file)
        if plan != self._plan:  # Otherwise the widgets stay, and with them the focus.
            self._plan = plan
            self._build(nodes, sections, note)
        for field in self._all_fields:
            field.refresh()
        align_units(self._all_fields)

    def _sections(self, nodes: list[Node]) -> list[FormSection]:
        outline = self._session.outline
        if not nodes or not all(node.element for node in nodes):
            return []
        sections = [self._section("", nodes)]
        if nodes[0].tag != "body":
            return sections
        for bars in zip(*(node.each("bar") for node in nodes), strict=False):
            sizes = (ELEMENTS["bar"].attribute[name] for name in ("length", "width", "thickness", "layer", "pmat"))
            colour = ELEMENTS["vmat"].attribute["colorname"]
            sections.insert(0, FormSection("Link", tuple(it.path for it in bars), (*sizes, colour)))
        attached = outline.attachments(nodes)
        for pairs in list(zip(*attached, strict=False))[:_MOST_SHAPES]:
            attaches, shapes = zip(*pairs, strict=True)
            if len({shape.tag for shape in shapes}) == 1:
                sections.append(self._section(shapes[0].tag.title(), list(shapes), named=False))
            specs = (ELEMENTS["vmat"].attribute["colorname"], ELEMENTS["attach"].attribute["pmat"])
            sections.append(FormSection("", tuple(it.path for it in attaches), specs))
        devices = nodes[0].each("light", "camera") if len(nodes) == 1 else []
        return sections + [self._section(it.tag.title(), [it], named=False) for it in devices]

    def _section(self, title: str, nodes: list[Node], *, named: bool = True) -> FormSection:
        placed_by_joint = all(node.path in self._session.outline.forest.branch_to for node in nodes)
        bodies = [self._session.outline.model.body.get(node.path) for node in nodes]
        weightless = all(body and not body.shapes and not body.dynamical for body in bodies)

        def wanted(spec: AttributeSpec) -> bool:
            if spec.type == "name" and naming.is_named(nodes[0]):
                return named and len(nodes) == 1
            if nodes[0].tag == "gear" and spec.name in _GEARINGS and not self.show_all.isChecked():
                return spec.name == next((it for it in _GEARINGS if nodes[0].states(it)), "ratio")
            if spec.name in ("trn", "rot") and placed_by_joint:
                return False
            if spec.name == "along" and not all(node.parent and node.parent.tag == "bar" for node in nodes):
                return False
            if spec.name == "free" and all("mount" in node.written for node in nodes):
                return False
            rare = (
                spec.name in _RARE
                or (weightless and spec.name in ("mass", "auto_mass"))
                or (spec.name == "mass" and spec.type == "boolean")
            )
            return not rare or self.show_all.isChecked() or any(node.states(spec.name) for node in nodes)

        specs = (spec for spec in ELEMENTS[nodes[0].tag].attributes if wanted(spec))
        return FormSection(title, tuple(dict.fromkeys(node.path for node in nodes)), tuple(specs))

    def _note(self, nodes: list[Node]) -> str:
        outline = self._session.outline
        if not nodes:
            return "" if outline.model.file else "Select something to see its properties, or choose File > New Scene."
        if source := outline.source(nodes[0]):
            return f"This {source.sentence}."
        branch = outline.forest.branch_to.get(nodes[0].path)
        return f'The joint "{branch.joint.path}" places it.' if branch else ""

    def _build(self, nodes: list[Node], sections: list[FormSection], note: str) -> None:
        from widgets.building.fields import field_for
        from widgets.building.settings import settings_rows

        session, sheet = self._session, QWidget()
        sheet.setObjectName("sheet")
        form = QFormLayout(sheet)
        form.setContentsMargins(8, 6, 6, 6)
        form.setVerticalSpacing(3)
        self.fields, self.buttons, self._all_fields = {}, {}, []
        if len(nodes) > 1:
            self.title.setText(f"{len(nodes)} × {nodes[0].tag}")
        else:
            self.title.setText(f"{nodes[0].path}  ({self._kind(nodes[0])})" if nodes else "Scene settings")
        self.show_all.setVisible(bool(sections))
        if note:
            form.addRow(Label(note, "faint", wrap=True))
        if nodes and (buttons := self._buttons_for(nodes[0])).count() > 1:
            form.addRow(buttons)
        for section in sections:
            if section.title:
                heading = Label(section.title)
                heading.setStyleSheet("font-weight: 600; padding-top: 5px")
                form.addRow(heading)
            for spec in section.specs:
                field = field_for(session, list(section.paths), spec)
                field.setEnabled(not any(session.outline.is_foreign(node) for node in field.nodes))
                self._add_row(form, field)
        for field in settings_rows(session) if not nodes and session.outline.model.file else ():
            self._add_row(form, field)
        if old := self._scroll.takeWidget():  # One of its fields may be in the middle of a signal.
            old.setParent(self)
            old.hide()
            old.deleteLater()
        self._scroll.setWidget(sheet)

    def _add_row(self, form: QFormLayout, field: AttributeField) -> None:
        spec = field.spec
        label = Label(label_of(field.nodes[0].tag if field.nodes else "", spec.name))
        turns = " The three angles turn about x, then the new y, then the new z." if spec.type == "rotation" else ""
        about = "The camera's vertical angle of view." if spec.name == "fov" else spec.help
        for widget in (label, field):
            widget.setToolTip(tooltip(f"{spec.name}: {about}{turns}"))
        field.take_label(label)
        form.addRow(label, field)
        self.fields.setdefault(spec.name, field)
        self._all_fields.append(field)

    def _kind(self, node: Node) -> str:
        model = self._session.outline.model
        return (
            "robot"
            if node.path in model.robot
            else model.joint[node.path].kind
            if node.path in model.joint
            else node.tag
        )

    def _buttons_for(self, node: Node) -> QHBoxLayout:
        session, row, source = self._session, QHBoxLayout(), self._session.outline.source(node)
        answers: dict[str, Callable[[], object]] = {}
        if tunable(session.outline.model, node.path):
            answers["Tune"] = lambda: session.bench.messages.tune_wanted.emit(node.path)
        if source:
            answers["Go to Source"] = lambda: session.go_to_source(session.outline[node.path])
        if source and source.kind != "robot":
            answers["Expand It"] = lambda: session.attempt(partial(unroll, session.editor, node.path))
        for text, run in answers.items():
            button = self.buttons[text] = QPushButton(text)
            button.clicked.connect(run)
            row.addWidget(button)
        row.addStretch()
        return row

"""The Cables panel: a plot along one cable, and the check of them all."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.findings import QUANTITIES
from widgets.cables.inspector import CableInspector
from widgets.common.text import Label, placeholder, tooltip
from widgets.common.theme import colours
from widgets.core.actions import Action
from widgets.core.panel import Panel
from widgets.scene_tools.session import EditSession

if TYPE_CHECKING:
    from widgets.cables.plot import LengthPlot


class CablesPanel(Panel):
    """Plots a quantity along one cable, beside the cable check."""

    layout_key = "CablesPanel"

    def __init__(self, inspector: CableInspector, session: EditSession) -> None:
        super().__init__(inspector.bench, "Cables")
        self._inspector, self._session = inspector, session
        self.plot: LengthPlot | None = None
        """The plot is made when it is first seen, since pyqtgraph is slow to import."""

    def action_records(self) -> list[Action]:
        client = self.bench.client
        # fmt: off
        return [
            Action("check_cables", "C&heck the Cables", self.check, "Simulation", "cables",
                   "clipboard-check-outline", help="Reset, let the cables settle, and play the scene's program",
                   enabled=lambda: bool(client.model.cables or client.model.wires) and self._session.usable),
            Action("cable_report", "Save a Cable Report…", self._ask_for_report, "Simulation", "cables",
                   "file-chart-outline", enabled=lambda: self._inspector.findings.recorded),
        ]
        # fmt: on

    def check(self, program: str = "") -> None:
        """Check the cables over a program, as `CableCheckPane.start` does."""
        self.build()
        self.check_pane.start(program)

    def plot_when_visible(self) -> None:
        """Call this when its dock is shown or its tab chosen, which Qt reports before it has put the dock in place."""
        QTimer.singleShot(0, self, self._plot)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.plot:
            self.plot.restyle()
            self.check_pane.refresh()
            self._show()

    def _make_widgets(self) -> None:
        from widgets.cables.check_pane import CableCheckPane, button

        inspector, session = self._inspector, self._session
        self.cables, self.quantities, self.colour = QComboBox(), QComboBox(), QCheckBox("Colour")
        self.cables.setAccessibleName("Cable")
        self.cables.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.cables.setMinimumContentsLength(6)
        self.cables.textActivated.connect(lambda path: self.bench.selection.set([path]))
        self.quantities.setAccessibleName("Quantity")
        for quantity in QUANTITIES.values():
            self.quantities.addItem(quantity.title, quantity.name)
        self.colour.setToolTip(tooltip("Colour the cables in the view by this"))
        for chosen in (self.quantities.activated, self.colour.clicked):
            chosen.connect(lambda: inspector.show(self.quantities.currentData(), coloured=self.colour.isChecked()))
        self.spans = button("Spans…", "Change the length of cable between its nodes", self._ask_spans)
        self.data_sheet = button("Data Sheet…", "Change its mass, stiffnesses and limits", self._ask_sheet)
        self.key = Label()
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.check_pane = CableCheckPane(inspector, session)
        self._idle, self._sheet = placeholder("Nothing has a cable. Add > Cable lays one."), QWidget()
        self._scroll, self._along = QScrollArea(), QWidget()
        self._lay_out()
        inspector.changed.connect(self._show)
        inspector.found.connect(self._plot)
        self.bench.client.readouts_due.connect(self._plot)
        self._listed: object = None
        self._show()
        self.check_pane.refresh()

    def _lay_out(self) -> None:
        top, self._plotted, left = QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        for widget in (self.cables, self.quantities, self.colour, self.spans, self.data_sheet):
            top.addWidget(widget)
        top.insertStretch(3)
        self._plotted.addWidget(self.key, alignment=Qt.AlignmentFlag.AlignTop)
        self._along.setLayout(left)
        left.setContentsMargins(0, 0, 0, 0)
        left.setSpacing(2)
        left.addLayout(top)
        left.addLayout(self._plotted, 1)
        self._sheet.setObjectName("sheet")
        self._scroll.setWidget(self._sheet)  # Unscrolled, the buttons would widen a narrow window too far.
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        halves = QHBoxLayout(self._sheet)
        halves.setContentsMargins(6, 4, 6, 2)
        halves.setSpacing(14)
        halves.addWidget(self._along, 1)
        halves.addWidget(self.check_pane, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._idle)
        layout.addWidget(self._scroll)

    def _show(self) -> None:
        inspector, model, theme = self._inspector, self.bench.client.model, colours()
        self._idle.setVisible(not (inspector.cable or model.wires))
        self._scroll.setVisible(bool(inspector.cable or model.wires))
        self._along.setVisible(bool(inspector.cable))
        if not inspector.cable:
            return
        if self._listed is not model:
            self._listed = model
            self.cables.clear()
            self.cables.addItems(list(model.cable))
        self.cables.setCurrentIndex(list(model.cable).index(inspector.cable.path))
        self.quantities.setCurrentIndex(self.quantities.findData(inspector.quantity.name))
        self.colour.setChecked(inspector.coloured)
        self.spans.setEnabled(self._session.usable and inspector.cable.routing != "direct")
        self.data_sheet.setEnabled(self._session.usable)
        self.cables.setToolTip(tooltip(f"{inspector.cable.path}: {summarize_cable(model, inspector.cable)}"))
        lines = (("now", theme.accent), ("worst", theme.warning), ("limit", theme.error))
        self.key.setText("<br>".join(f'<span style="color: {hue}">{word}</span>' for word, hue in lines))
        self._plot()

    def _plot(self) -> None:
        if not (self.built and self._inspector.cable and self.in_sight):
            return
        if not self.plot:
            from widgets.cables.plot import LengthPlot

            self.plot = LengthPlot(self._inspector)
            self._plotted.insertWidget(0, self.plot, 1)
            self.plot.show()
            self._scroll.setMinimumHeight(self._sheet.minimumSizeHint().height())
        self.plot.refresh()

    def _ask_for_report(self) -> None:
        self.build()
        self.check_pane.ask_for_report()

    def _ask_spans(self) -> None:
        from widgets.cables.dialogs import SpansDialog

        if self._inspector.cable:
            SpansDialog(self._inspector, self._session, self._inspector.cable).open()

    def _ask_sheet(self) -> None:
        from widgets.cables.dialogs import SheetDialog

        if self._inspector.cable:
            SheetDialog(self._session, self._inspector.cable).open()

"""The list of what a run found: each limit with its margin, and then what has no limit. A row leads to its place."""

from __future__ import annotations

import math
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from sim_backend.model.cables import Cable
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.fatigue import WAYS
from sim_backend.model.findings import QUANTITIES, CableFindings, Findings, Peak, Quantity, Verdict
from sim_backend.model.spans import has_spans, span_at
from widgets.cables.inspector import CableInspector
from widgets.common.text import tooltip
from widgets.common.theme import colours, icon

_TITLE, _WORST, _LIMIT, _MARGIN, _SPAN, _COMPARED = _COLUMNS = range(6)
_MOST_RUBBINGS = 5
_LEAST_RUBBED, _LEAST_SET = 1e-4, 1e-4


class FindingsList(QTreeWidget):
    """Lists each limit of the cables with its margin. A click on a row shows that place and time."""

    def __init__(self, inspector: CableInspector) -> None:
        super().__init__()
        self._inspector = inspector
        self.listed: list[Verdict] = []
        self.earlier = Findings()
        """These are the findings of the previous check."""
        self.setAccessibleName("Findings")
        self.setColumnCount(len(_COLUMNS))
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setStyleSheet("QTreeView::item { padding: 0 2px; }")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(3 * self.fontMetrics().height())
        header = self.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(0)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_TITLE, QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(self._go)
        self.itemActivated.connect(self._go)

    def refresh(self) -> None:
        inspector, theme = self._inspector, colours()
        found = inspector.cable and inspector.findings_of(inspector.cable.path)
        self.listed = [
            *inspector.verdicts,
            *(_unrated(inspector.cable, found, inspector.verdicts) if inspector.cable and found else ()),
            *(_flexing(inspector.cable, inspector.findings, found.until) if inspector.cable and found else ()),
            *_unrated_wires(inspector.findings, inspector.verdicts),
        ]
        while self.topLevelItemCount() > len(self.listed):
            self.takeTopLevelItem(self.topLevelItemCount() - 1)
        rows = [self._texts(it) for it in self.listed]
        for index, (it, texts) in enumerate(zip(self.listed, rows, strict=True)):
            item, rated = self.topLevelItem(index) or QTreeWidgetItem(self), math.isfinite(it.limit)
            tip = (
                f"{it}, in {it.material}"
                if rated
                else f"{texts[_TITLE]}, {MILLIMETRE.text(it.peak.at, 0)} along {it.cable}"
            )
            for column, text in enumerate(texts):
                item.setText(column, text)
                item.setToolTip(column, tooltip(f"{tip}. Click to go there."))
                item.setForeground(column, QColor(theme.faint if column in (_LIMIT, _SPAN, _COMPARED) else theme.text))
                if column != _TITLE:
                    item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            mark = icon("check", theme.accent) if it.passed else icon("close-circle", theme.error)
            item.setIcon(_TITLE, mark if rated else icon("circle-small", theme.faint))
        for column in _COLUMNS[_LIMIT:]:
            self.setColumnHidden(column, not any(texts[column] for texts in rows))

    def _texts(self, it: Verdict) -> tuple[str, ...]:
        inspector, quantity, rated = self._inspector, it.quantity, math.isfinite(it.limit)
        cable, found = inspector.bench.client.model.cable.get(it.cable), inspector.findings_of(it.cable)
        several = len({(other.cable, other.material) for other in inspector.verdicts}) > 1
        whose = it.cable if len(inspector.findings.cables) + len(inspector.findings.wires) > 1 else it.material
        in_span = cable and has_spans(cable) and quantity.name in QUANTITIES and it.peak.value > 0
        return (
            quantity.rated_title + f" of {whose}" * (several and rated),
            it.worst_text,
            f"{'≥' if quantity.name == 'curvature' else '≤'} {quantity.text(it.limit)}" if rated else "",
            it.margin_text if rated else "",
            f"span {span_at(cable, found, quantity, it.peak.at)}" if cable and found and in_span else "",
            self._compared(it),
        )

    def _compared(self, it: Verdict) -> str:
        """Return the same figure in the finer run if there is one, and else in the check before."""
        findings = self._inspector.findings
        word, other = ("finer", findings.finer) if findings.finer else ("was", self.earlier)
        alike = [trace for cable in other.cables if cable.cable == it.cable for trace in cable.traces]
        alike += (trace for wire in other.wires if wire.wire == it.cable for trace in wire.traces)
        peaks = [t.peak().value for t in alike if t.quantity == it.quantity.name and it.material in ("", t.material)]
        return f"{word} {it.quantity.text(max(peaks))}" if peaks else ""

    def _go(self, item: QTreeWidgetItem, _column: int) -> None:
        self._inspector.go_to(self.listed[self.indexOfTopLevelItem(item)])


def _flexing(cable: Cable, findings: Findings, until: float) -> Iterator[Verdict]:
    """Yield a row for the cable's life, and for its cycles at the place where each kind has the largest range."""
    if not (found := findings.cycles_of(cable.path)):
        return
    rows = [("life", "Life", found.life, found.weakest_point)] if found.damage.any() else []
    for way, point in enumerate(found.largest.argmax(axis=0).tolist()):
        rows.append(("cycles", f"{WAYS[way]} cycles", float(found.cycles[point, way]), point))
    for name, title, value, point in (row for row in rows if row[2]):
        peak = Peak(value, until, float(cable.places[point]))
        yield Verdict(cable.path, "", Quantity(name, title, "", 1.0), math.inf, peak, ())


def _unrated_wires(findings: Findings, verdicts: list[Verdict]) -> Iterator[Verdict]:
    tension = QUANTITIES["tension"]
    rated = {it.cable for it in verdicts if it.quantity == tension}
    for it in (it for it in findings.wires if it.wire not in rated):
        yield Verdict(it.wire, "", tension._replace(title=f"Tension of {it.wire}"), math.inf, it.traces[0].peak(), ())


def _unrated(cable: Cable, found: CableFindings, verdicts: list[Verdict]) -> Iterator[Verdict]:
    def row(quantity: Quantity, peak: Peak) -> Verdict:
        return Verdict(cable.path, "", quantity, math.inf, peak, ())

    rated = {it.quantity for it in verdicts if it.cable == cable.path}
    yield from (row(it, found.peak(it.name)) for it in QUANTITIES.values() if it not in rated)
    if clamp := max(found.clamps, key=lambda it: it.force, default=None):
        yield row(Quantity("clamp", "Clamp load", "N", 1.0), Peak(clamp.force, clamp.time, clamp.anchor.at))
    middles, pressed_at = QUANTITIES["contact_force"].places(cable), found.worst["contact_force"][1]
    for it in found.rubbings[:_MOST_RUBBINGS]:
        if it.distance > _LEAST_RUBBED:
            most, title = (
                it.rubbed.argmax(),
                "Rubs " + ("itself" if it.against == cable.path else it.against.rpartition("/")[2]),
            )
            yield row(
                Quantity("rubbed", title, MILLIMETRE.symbol, MILLIMETRE.size),
                Peak(it.distance, pressed_at[most], middles[most]),
            )
    for title, values, like in (("bend", found.set_bend, "curvature"), ("twist", found.set_twist, "twist")):
        if values.max() > _LEAST_SET:
            quantity = QUANTITIES[like]._replace(name="set", title=f"Permanent {title}")
            yield row(quantity, Peak(float(values.max()), found.until, cable.places[values.argmax()]))

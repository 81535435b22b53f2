"""Saving the plots as a table or as a picture. Each function returns the file, or None if the user gives up."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from sim_backend.formats.data.tables import write_table
from widgets.common.save_dialogs import ask_where_to_save, save_picture
from widgets.plots.traces import table_of

if TYPE_CHECKING:
    from widgets.plots.chart import Chart


def export_table(sheet: QWidget, charts: Sequence[Chart]) -> Path | None:
    if file := ask_where_to_save(sheet, "Export the Plots as a Table", "CSV tables", "csv"):
        write_table(file, table_of([entry.trace for chart in charts for entry in chart.entries.values()]))
    return file


def export_picture(sheet: QWidget, charts: Sequence[Chart]) -> Path | None:
    if file := ask_where_to_save(sheet, "Export the Plots as a Picture", "PNG pictures", "png"):
        buttons = [entry.remove for chart in charts for entry in chart.entries.values()]
        for button in buttons:
            button.hide()
        image = sheet.grab().toImage()
        for button in buttons:
            button.show()
        save_picture(image, file)
    return file

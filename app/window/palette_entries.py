"""Gathers what the command palette offers, anew each time that it opens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from app.actions.menus import Menus
from app.window.focus import focus_within
from sim_backend.formats import library
from widgets.common.library_cards import open_alone
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench


def palette_action(window: QWidget, bench: Workbench, panels: Sequence[Panel], menus: Callable[[], Menus]) -> Action:
    def show() -> None:
        from app.actions.palette import CommandPalette, PaletteEntry, menu_entries

        entries = list(menu_entries(it for it in menus().records if it.name not in ("palette", "panels")))
        for panel in panels:
            action = Action("panel", "", partial(_bring_up, panel), icon="dock-window", help="Show this panel")
            entries.append(PaletteEntry(panel.windowTitle(), "Panel", action))
        for entry in library():
            run = partial(open_alone, bench, str(entry.file), run=True)
            action = Action("example", "", run, icon="play-box-outline", help=entry.description)
            entries.append(PaletteEntry(entry.name, "Library", action))
        CommandPalette(window, entries, menus().run).show()

    keys = ("Ctrl+Shift+P", "Ctrl+P")
    return Action("palette", "&Find a Command…", show, "Help", icon="magnify", shortcuts=keys)


def _bring_up(panel: Panel) -> None:
    panel.wants_showing.emit()
    QTimer.singleShot(0, panel, partial(focus_within, panel))  # Some fill themselves only once on show.

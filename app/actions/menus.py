"""Makes the menu bar and the toolbar out of action records, and keeps them true to those."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import get_args

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from app.actions.toolbar import Toolbar
from sim_backend.model.source import LinkworkError, Problem
from widgets.common.text import tooltip
from widgets.common.theme import set_icon
from widgets.core.actions import Action, MenuName, now


def plain_text(record: Action) -> str:
    """Return an action's text without its mnemonic and its ellipsis."""
    return "&".join(part.replace("&", "") for part in now(record.text).split("&&")).removesuffix("…")


def shortcut_text(record: Action) -> str:
    return " or ".join(QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in record.shortcuts)


class Menus(QObject):
    """Builds the menu bar and the toolbar from action records.

    An action that raises `LinkworkError` has it passed to `report`.
    """

    def __init__(self, window: QMainWindow, records: Sequence[Action], report: Callable[[Problem], None]) -> None:
        super().__init__(window)
        self.records = records
        self._report = report
        self.actions = {record.name: self._make(record, window) for record in records}
        self.toolbar = Toolbar()
        window.addToolBar(self.toolbar)
        for name in get_args(MenuName):
            if groups := _grouped(record for record in records if record.menu == name):
                menu = window.menuBar().addMenu(f"&{name}")
                menu.aboutToShow.connect(self.refresh)
                for group in groups:
                    menu.addSeparator()
                    menu.addActions([self.actions[record.name] for record in group])
                    self.toolbar.add_group([(it, self.actions[it.name]) for it in group if it.toolbar])
        self.refresh()

    def refresh(self) -> None:
        for record in self.records:
            _update(self.actions[record.name], record)

    def _make(self, record: Action, parent: QMainWindow | QMenu) -> QAction:
        if record.choices:
            menu = QMenu(parent)
            menu.setToolTipsVisible(True)
            menu.aboutToShow.connect(partial(self._fill, menu, record.choices))
            return menu.menuAction()
        action = QAction(parent)
        action.setShortcuts([QKeySequence(key) for key in record.shortcuts])
        action.setAutoRepeat(record.repeats)
        action.setCheckable(record.checked is not None)
        action.setIconVisibleInMenu(record.checked is None)
        action.triggered.connect(partial(self.run, record))
        return action

    def _fill(self, menu: QMenu, choices: Callable[[], Sequence[Action]]) -> None:
        menu.clear()
        for group in _grouped(choices()):
            menu.addSeparator()
            for record in group:
                action = self._make(record, menu)
                _update(action, record)
                action.setToolTip(tooltip(record.help))
                menu.addAction(action)

    def run(self, record: Action, *_checked: bool) -> None:
        try:
            record.run()
        except LinkworkError as error:
            self._report(error.problems[0])
        self.refresh()


def _grouped(records: Iterable[Action]) -> list[list[Action]]:
    groups: dict[str, list[Action]] = {}
    for record in records:
        groups.setdefault(record.group, []).append(record)
    return list(groups.values())


def _update(action: QAction, record: Action) -> None:
    """This runs for every action at each change of the selection, so words that cannot change are set only once."""
    if not action.text() or any(map(callable, (record.text, record.button_text, record.icon))):
        keys = shortcut_text(record)
        action.setText(now(record.text))
        action.setIconText(now(record.button_text) or plain_text(record))
        action.setToolTip(tooltip((record.help or plain_text(record)) + (f" ({keys})" if keys else "")))
        set_icon(action, now(record.icon))
    action.setEnabled(record.enabled())
    if record.checked:
        action.setChecked(record.checked())
